//! The driver's own event.

use std::sync::Arc;

use parking_lot::Mutex;
use pjrt_plugin_sdk::{Event, Promise};

/// A point in a card's queue. It holds those who wait for it, or `None` once it has been passed.
#[derive(Clone)]
pub(crate) struct Fence(Arc<Mutex<Option<Vec<Promise>>>>);

impl Fence {
    pub(super) fn new() -> Self {
        Self(Arc::new(Some(Vec::new()).into()))
    }

    /// Runs on the chip's thread, which is safe: a promise only wakes other threads.
    pub(super) fn signal(&self) {
        let waiting = self.0.lock().take();
        waiting.into_iter().flatten().for_each(|promise| promise.complete(Ok(())));
    }
}

impl Event for Fence {
    fn on_ready(&self, promise: Promise) {
        match &mut *self.0.lock() {
            Some(waiting) => waiting.push(promise),
            None => promise.complete(Ok(())),
        }
    }
}
