//! The one path by which a slot is called.

use std::ops::Range;

use pjrt_abi::*;

use super::activity::Step;
use super::{Api, Error, Result};

/// Calls a slot with the given fields set and the others zero, and gives back its arguments.
///
/// The fields after `=>` are outputs that a successful call must write. `table: Slot` calls into an
/// extension. The macro is private to this module tree, whose wrappers own the handles they pass
/// and borrow what their pointers point to.
macro_rules! call {
    ($api:expr, $slot:ident $fields:tt $(=> $($out:ident),+)?) => {
        call!($api, $api.table => $slot $fields $(=> $($out),+)?)
    };
    ($api:expr, $table:expr => $slot:ident { $($field:ident: $value:expr),* $(,)? }
        $(=> $($out:ident),+)?) => {{
        let slot = $table.$slot;
        #[allow(unused_mut, reason = "some slots take no input")]
        let mut args = $crate::host::call::blank_args(slot);
        $(args.$field = $value;)*
        let outputs = [$($((stringify!($out), $crate::host::call::span(&args, &args.$out))),+)?];
        $api.call(stringify!($slot), slot, args, &outputs)
    }};
}

/// Calls a slot that returns a pointer and a length, and copies the list out.
macro_rules! call_for_list {
    ($api:expr, $slot:ident $fields:tt => $pointer:ident, $length:ident) => {
        call!($api, $slot $fields => $length).and_then(|args| {
            // SAFETY: the list belongs to an object that the caller still holds.
            unsafe { $crate::host::call::list(stringify!($slot), args.$pointer, args.$length) }
        })
    };
}

/// As `call_for_list`, for a string.
macro_rules! call_for_text {
    ($api:expr, $slot:ident $fields:tt => $pointer:ident, $length:ident) => {
        call!($api, $slot $fields => $length).and_then(|args| {
            // SAFETY: the string belongs to an object that the caller still holds.
            unsafe { $crate::host::call::text(stringify!($slot), args.$pointer, args.$length) }
        })
    };
}

/// Calls a slot that returns a handle, which must not be null.
macro_rules! call_for_handle {
    ($api:expr, $slot:ident $fields:tt => $handle:ident) => {
        call!($api, $slot $fields => $handle)
            .and_then(|args| $crate::host::call::non_null(stringify!($slot), args.$handle))
    };
}

/// Calls a slot that returns bytes with a deleter, and copies and frees them.
macro_rules! call_for_bytes {
    ($api:expr, $slot:ident $fields:tt => $owner:ident, $deleter:ident) => {
        call_for_bytes!($api, $api.table => $slot $fields => $owner, $deleter)
    };
    ($api:expr, $table:expr => $slot:ident $fields:tt => $owner:ident, $deleter:ident) => {
        call!($api, $table => $slot $fields => serialized_bytes_size, $deleter).and_then(|args| {
            let name = stringify!($slot);
            let (start, size) = (args.serialized_bytes.cast::<u8>(), args.serialized_bytes_size);
            // SAFETY: the bytes live until the deleter is called.
            let bytes = unsafe { $crate::host::call::list(name, start, size) }?;
            let deleter = $crate::host::call::required(name, "deleter", args.$deleter)?;
            // SAFETY: this is the one call to the deleter, with its own object.
            $api.outside_table(concat!("the deleter of ", stringify!($slot)), || unsafe {
                deleter(args.$owner)
            })?;
            Ok(bytes)
        })
    };
}

/// Lets a wrapper cross threads: the C API ties no handle to the thread that made it.
macro_rules! thread_safe {
    ($($wrapper:ty),+) => {$(
        // SAFETY: see the macro's comment.
        unsafe impl Send for $wrapper {}
        // SAFETY: see the macro's comment.
        unsafe impl Sync for $wrapper {}
    )+};
}

/// What a slot returns: an error, or for two of them nothing.
pub(super) trait Returned {
    fn error(self) -> *mut PJRT_Error;
}

impl Returned for () {
    fn error(self) -> *mut PJRT_Error {
        std::ptr::null_mut()
    }
}

impl Returned for *mut PJRT_Error {
    fn error(self) -> *mut PJRT_Error {
        self
    }
}

type Slot<A, R> = Option<unsafe extern "C" fn(*mut A) -> R>;

/// The name and byte range of each output field.
pub(super) type Outputs<'a> = &'a [(&'static str, Range<usize>)];

pub(super) fn blank_args<A: Versioned, R>(_: Slot<A, R>) -> A {
    A::new()
}

pub(super) fn span<A, F>(args: &A, field: &F) -> Range<usize> {
    let start = std::ptr::from_ref(field).addr() - std::ptr::from_ref(args).addr();
    start..start + size_of::<F>()
}

impl Api {
    pub(super) fn call<A: Versioned, R: Returned>(
        &self,
        name: &'static str,
        slot: Slot<A, R>,
        args: A,
        outputs: Outputs,
    ) -> Result<A> {
        let (args, error) = self.call_raw(name, slot, args, outputs)?;
        // SAFETY: a returned error belongs to the caller.
        let outcome = unsafe { self.take_error(name, error) };
        self.probe.answered(name, outcome.as_ref().err().and_then(Error::code));
        outcome.map(|()| args)
    }

    /// As `call`, leaving the error unread.
    pub(super) fn call_raw<A: Versioned, R: Returned>(
        &self,
        name: &'static str,
        slot: Slot<A, R>,
        args: A,
        outputs: Outputs,
    ) -> Result<(A, *mut PJRT_Error)> {
        let slot = slot.ok_or(Error::Missing(name))?;
        let mut frame = self.probe.frame(name, args, outputs, self.version().1);
        // SAFETY: the frame holds the arguments that the wrapper made for this slot.
        let error = self.step(Step::Call(name), || unsafe { slot(frame.as_args()) })?.error();
        Ok((self.probe.unframe(frame, error.is_null()), error))
    }

    /// Calls plugin code that is no slot, such as a deleter.
    pub(super) fn outside_table<T>(
        &self,
        name: &'static str,
        work: impl FnOnce() -> T,
    ) -> Result<T> {
        self.step(Step::Call(name), work)
    }
}

pub(super) fn non_null<T>(source: &str, handle: *mut T) -> Result<*mut T> {
    required(source, "handle", (!handle.is_null()).then_some(handle))
}

pub(super) fn required<T>(source: &str, what: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::Broken(format!("{source} gave a null {what}")))
}

/// Copies a list that the plugin owns.
///
/// # Safety
/// Unless the plugin is at fault, `start` must point to `length` items.
pub(super) unsafe fn list<T: Copy>(source: &str, start: *const T, length: usize) -> Result<Vec<T>> {
    const LONGEST: usize = 1 << 31;
    if length == 0 {
        return Ok(Vec::new());
    }
    if start.is_null() || !start.is_aligned() || length > LONGEST {
        return Err(Error::Broken(format!("{source} gave {length} items at address {start:p}")));
    }
    // SAFETY: the caller vouches for the list.
    Ok(unsafe { std::slice::from_raw_parts(start, length) }.to_vec())
}

/// Copies a string that the plugin owns. Python hosts cannot take one that is not UTF-8.
///
/// # Safety
/// As for [`list`].
pub(super) unsafe fn text(
    source: &str,
    start: *const std::ffi::c_char,
    length: usize,
) -> Result<String> {
    // SAFETY: passed on to the caller.
    String::from_utf8(unsafe { list(source, start.cast::<u8>(), length) }?).map_err(|error| {
        let shown = error.as_bytes().escape_ascii();
        Error::Broken(format!("{source} gave a string that is not UTF-8: {shown}"))
    })
}
