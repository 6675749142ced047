use std::sync::Arc;

use crate::{Completion, HostDestination, Result};

/// An array in one device's memory. `E` is the client's [`Event`](crate::Client::Event).
///
/// The SDK keeps the array's type, place and state, so this need hold only the memory. Methods are
/// called on any thread, and all but `download_after` only once the contents are ready. The buffer
/// is dropped when the host and all work that uses it are done with it. That may be on a thread
/// that holds Python's lock, so `drop` should not wait for other work.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the `Buffer` of a client whose `Event` is `{E}`",
    note = "write `impl Buffer<{E}> for {Self}`; only `download` is required"
)]
pub trait Buffer<E = Completion>: Send + Sync + 'static {
    /// Writes the contents to `to`. It may return before they have arrived; the buffer outlives
    /// the returned event.
    fn download(&self, to: HostDestination) -> Result<E>;

    /// As [`download`](Self::download), for contents that are ready only after `producer`, in a
    /// client that [orders transfers](crate::Client::ORDERS_TRANSFERS). The default suits a device
    /// with one queue.
    fn download_after(&self, producer: &Arc<E>, to: HostDestination) -> Result<E> {
        let _ = producer;
        self.download(to)
    }

    /// The contents, in row-major order, if they lie in memory of this process. Hosts then read
    /// them without a copy. Give the same slice on every call.
    fn host_view(&self) -> Option<&[u8]> {
        None
    }

    /// The address that other libraries on the device know the memory by. A host is told that it
    /// can read there only if this is where [`host_view`](Self::host_view) lies.
    fn address(&self) -> Option<usize> {
        self.host_view().map(|bytes| bytes.as_ptr().expose_provenance())
    }
}
