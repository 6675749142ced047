//! An event that follows a value's life.

use crate::{Completion, Promise};

/// Completes its event, in success, when it is dropped.
pub(crate) struct Release(Option<Promise>);

impl Release {
    pub(crate) fn new() -> (Self, Completion) {
        let (promise, released) = Completion::pending();
        (Self(Some(promise)), released)
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        if let Some(promise) = self.0.take() {
            promise.complete(Ok(()));
        }
    }
}
