//! Structs that say how long they are.

/// A struct whose first word is its own size, so that two versions of the API can share it.
///
/// # Safety
///
/// The type is `repr(C)`, starts with a `usize`, and is valid whatever its bytes are.
pub unsafe trait Versioned: Copy {
    /// What this version puts in `struct_size`: the end of the last field, without padding.
    const STRUCT_SIZE: usize;

    /// A value with `struct_size` set and all else zero.
    fn new() -> Self {
        // SAFETY: the implementer promises that zero is valid and that a `usize` comes first.
        unsafe {
            let mut value: Self = std::mem::zeroed();
            (&raw mut value).cast::<usize>().write(Self::STRUCT_SIZE);
            value
        }
    }
}

pub(crate) const fn size_of_field<S, F>(_select: fn(&S) -> &F) -> usize {
    size_of::<F>()
}

/// Implements [`Versioned`] for each `Struct => last_field`.
macro_rules! declare {
    ($($name:ident => $last:ident,)*) => {$(
        // SAFETY: these structs hold only integers, raw pointers and nullable function pointers.
        unsafe impl $crate::versioned::Versioned for $name {
            const STRUCT_SIZE: usize = std::mem::offset_of!($name, $last)
                + $crate::versioned::size_of_field(|value: &$name| &value.$last);
        }
    )*};
}
pub(crate) use declare;
