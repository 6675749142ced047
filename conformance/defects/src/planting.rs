//! What a defect is, and the ways to put one into a slot.

use pjrt_abi::PJRT_Api;

/// The check that must catch it, the status that this must get, and how to plant it.
pub type Defect = (&'static str, &'static str, fn(&mut PJRT_Api));

/// Replaces a slot. The body sees the arguments, and `forward` calls the good plugin with them.
macro_rules! hook {
    ($api:ident.$slot:ident, |$args:ident: $ty:ty, $forward:pat_param| $body:expr) => {{
        unsafe extern "C" fn hook(args: *mut $ty) -> *mut PJRT_Error {
            let $forward = |args: &mut $ty| $crate::good::GOOD.0.$slot.expect("a full table")(args);
            let $args = &mut *args;
            $body
        }
        $api.$slot = Some(hook);
    }};
}

/// Tampers with the arguments before the good plugin sees them.
macro_rules! before {
    ($api:ident.$slot:ident, |$args:ident: $ty:ty| $body:expr) => {
        hook!($api.$slot, |$args: $ty, forward| {
            $body;
            forward($args)
        })
    };
}

/// Tampers with the answer of a call that succeeded.
macro_rules! after {
    ($api:ident.$slot:ident, |$args:ident: $ty:ty| $body:expr) => {
        hook!($api.$slot, |$args: $ty, forward| {
            let error = forward($args);
            if error.is_null() {
                $body;
            }
            error
        })
    };
}

pub fn hang() {
    loop {
        std::thread::park();
    }
}
