use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use crate::runtime::Switchboard;
use crate::{Error, Result};

/// Carries the messages of [`Group`](crate::Group)s from this process to the others.
///
/// The SDK has one over MPI. [`Client::connect`](crate::Client::connect) may give another.
pub trait Transport: Send + Sync + 'static {
    /// Sees to it that the [`Inbox`] of `process` gets `message`, after all that this process sent
    /// there before. It is called on any thread, and must not wait for the other process.
    fn send(&self, process: usize, message: Bytes) -> Result<()>;
}

/// Where a [`Transport`] puts what arrives. Its methods do not block, and suit any thread.
#[derive(Clone)]
pub struct Inbox(pub(crate) Arc<Switchboard>);

impl Inbox {
    /// Hands over a message that `process` sent.
    pub fn deliver(&self, process: usize, message: Bytes) {
        if let Err(error) = self.0.deliver(process, message) {
            self.disconnect(process, error);
        }
    }

    /// Says that no more will come from `process`. Devices that wait for it fail with `error`.
    pub fn disconnect(&self, process: usize, error: Error) {
        self.0.disconnect(process, error);
    }
}

impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").finish_non_exhaustive()
    }
}
