use crate::{Completion, Promise};

/// The end of some work on a device: a fence. The SDK keeps it until that work has ended.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a client's `Event`",
    note = "use `pjrt_plugin_sdk::Completion`, or implement `Event` for the hardware's fence"
)]
pub trait Event: Send + Sync + 'static {
    /// Arranges for `promise` to be completed when the work has ended, or completes it now.
    /// It is called on any thread, and must not block.
    ///
    /// The promise may be completed on any thread, a driver's callback thread included.
    fn on_ready(&self, promise: Promise);

    /// A [`Completion`] that ends as this event does.
    fn completion(&self) -> Completion {
        let (promise, completion) = Completion::pending();
        self.on_ready(promise);
        completion
    }
}

impl Event for Completion {
    fn on_ready(&self, promise: Promise) {
        self.forward_to(promise);
    }

    fn completion(&self) -> Completion {
        self.clone()
    }
}
