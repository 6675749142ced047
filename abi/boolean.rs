//! C's `bool`, in a struct that the other side fills.

/// One byte, true unless it is zero.
///
/// A Rust `bool` would not do: hosts leave any byte in a field that is only for output, and a
/// `bool` that is neither 0 nor 1 is undefined behaviour even if it is never read.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default)]
pub struct PJRT_Bool(u8);

impl From<bool> for PJRT_Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<PJRT_Bool> for bool {
    fn from(value: PJRT_Bool) -> Self {
        value.0 != 0
    }
}
