//! Forwards to the plugin that `DEFECT_PLUGIN` names, with the one defect that `DEFECT` names.
//!
//! A defect has the id of the check that must catch it. With no `DEFECT`, nothing is wrong.

#![allow(unsafe_op_in_unsafe_fn, reason = "every hook is raw C, and many are unsound on purpose")]

/// Replaces a slot. The body sees the arguments, and `forward` calls the good plugin with them.
macro_rules! hook {
    ($api:ident.$slot:ident, |$args:ident: $ty:ty, $forward:pat_param| $body:expr) => {{
        unsafe extern "C" fn hook(args: *mut $ty) -> *mut PJRT_Error {
            let $forward = |args: &mut $ty| $crate::GOOD.0.$slot.expect("a full table")(args);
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

mod abi;
mod manners;
mod programs;
mod runtime;

use std::ffi::{CString, c_char};
use std::ptr::null_mut;

use once_cell::sync::Lazy;
use pjrt_abi::*;

/// The check that must catch it, the status that this must get, and how to plant it.
type Defect = (&'static str, &'static str, fn(&mut PJRT_Api));

struct Table(PJRT_Api);

// SAFETY: a table is constant, and its slots may be called from any thread.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

static GOOD: Lazy<Table> = Lazy::new(|| {
    let path = std::env::var_os("DEFECT_PLUGIN").expect("DEFECT_PLUGIN names a good plugin");
    // SAFETY: the library is a plugin with a full table, and is never unloaded.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(path).expect("it loads")));
        Table(*library.get::<PJRT_GetPjrtApi>(c"GetPjrtApi").expect("it is a plugin")())
    }
});

fn defects() -> impl Iterator<Item = &'static Defect> {
    [abi::DEFECTS, runtime::DEFECTS, programs::DEFECTS, manners::DEFECTS].into_iter().flatten()
}

/// The table, with the defect planted.
#[unsafe(no_mangle)]
pub extern "C" fn GetPjrtApi() -> *const PJRT_Api {
    static FAULTY: Lazy<Table> = Lazy::new(|| {
        let mut api = GOOD.0;
        if let Ok(name) = std::env::var("DEFECT") {
            let mut all = defects()
                .map(|&(id, _, plant)| (id, plant))
                .chain(manners::DISASTERS.iter().copied());
            all.find(|(id, _)| *id == name).expect("DEFECT names a defect").1(&mut api);
        }
        Table(api)
    });
    &FAULTY.0
}

/// A line of `id status` for each defect.
#[unsafe(no_mangle)]
pub extern "C" fn ListDefects() -> *const c_char {
    let lines: String = defects().map(|(id, status, _)| format!("{id} {status}\n")).collect();
    CString::new(lines).expect("ids hold no NUL").into_raw()
}

const SUCCESS: *mut PJRT_Error = null_mut();

/// One of the good plugin's own errors, which only it can make.
unsafe fn error(code: PJRT_Error_Code, message: &str) -> *mut PJRT_Error {
    let event = event(code, message);
    GOOD.0.PJRT_Event_Await.expect("a full table")(&mut PJRT_Event_Await_Args {
        event,
        ..Versioned::new()
    })
}

/// An event that has already ended in this way.
unsafe fn event(error_code: PJRT_Error_Code, message: &str) -> *mut PJRT_Event {
    let mut created = PJRT_Event_Create_Args::new();
    GOOD.0.PJRT_Event_Create.expect("a full table")(&mut created);
    GOOD.0.PJRT_Event_Set.expect("a full table")(&mut PJRT_Event_Set_Args {
        event: created.event,
        error_code,
        error_message: message.as_ptr().cast(),
        error_message_size: message.len(),
        ..Versioned::new()
    });
    created.event
}

unsafe fn ready_event() -> *mut PJRT_Event {
    event(PJRT_Error_Code::OK, "")
}

fn hang() {
    loop {
        std::thread::park();
    }
}
