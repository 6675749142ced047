//! Turns panics into errors.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Error, Result};

thread_local! {
    static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Notes each panic's message and place, which unwinding does not carry to a destructor.
///
/// A plugin links its own copy of `std`, so this hook sees no panic of the host.
pub(crate) fn record_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let message = message_of(info.payload());
            let note = match info.location() {
                Some(place) => format!("{message} (at {place})"),
                None => message.to_owned(),
            };
            let _ = LAST_PANIC.try_with(|last| last.replace(Some(note)));
            print(info);
        }));
    });
}

/// The panic that this thread is unwinding from, if any.
pub(crate) fn in_progress() -> Option<Error> {
    std::thread::panicking().then(|| to_error(&last_panic().unwrap_or_default()))
}

/// Runs `body`, and gives an INTERNAL error if it panics.
pub(crate) fn catch<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let message = message_of(&*payload);
        let error = match last_panic() {
            Some(note) if note.starts_with(message) => to_error(&note),
            _ => to_error(message),
        };
        // A payload's own destructor may panic too.
        if let Err(again) = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            std::mem::forget(again);
        }
        Err(error)
    })
}

/// Runs `body` where there is nobody to give an error to.
pub(crate) fn contain(body: impl FnOnce()) {
    let outcome = catch(|| {
        body();
        Ok(())
    });
    if let Err(error) = outcome {
        tracing::error!("{error}");
    }
}

fn last_panic() -> Option<String> {
    LAST_PANIC.try_with(|last| last.borrow().clone()).ok().flatten()
}

fn to_error(message: &str) -> Error {
    Error::internal(format_args!("the plugin panicked: {message}"))
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
