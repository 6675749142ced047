use crate::{Client, Description, Launch, Pending, Result};

/// A program compiled by the client `C`, tied to no device.
///
/// Methods are called on any thread, and `launch` on several at once. The executable outlives its
/// launches. It may be dropped on a thread that holds Python's lock, so `drop` should not wait for
/// other work.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the `Executable` of `{C}`",
    note = "write `impl Executable<{C}> for {Self}`; only `launch` is required"
)]
pub trait Executable<C: Client>: Send + Sync + 'static {
    /// Runs the program on one device, and gives one buffer for each of
    /// [`Launch::result_types`].
    ///
    /// The arguments have the right count, types and device. They outlive the returned event, and
    /// are ready unless the client is [`STREAM_ORDERED`](Client::STREAM_ORDERED).
    ///
    /// It may do the work and then return, or queue it and return at once. Launches with
    /// collectives come to all devices in the same order, each on a thread of its own; a backend
    /// that queues them must keep that order, and must not make transfers wait behind them.
    fn launch(
        &self,
        client: &C,
        launch: &mut Launch<C::Buffer, C::Event>,
    ) -> Result<Pending<Vec<C::Buffer>, C::Event>>;

    /// Prepares to run on the device at index `device`. Called before the first launch there, and
    /// again if the host loads the executable anew.
    fn load(&self, client: &C, device: usize) -> Result<()> {
        let _ = (client, device);
        Ok(())
    }

    /// Overrides what the SDK would tell hosts from the program alone. Called once.
    fn describe(&self, description: &mut Description) {
        let _ = description;
    }

    /// Bytes from which [`Client::deserialize`] restores this faster than compiling.
    ///
    /// The SDK stores the program in any case, so with `None`, the default, hosts' caches work too.
    fn serialize(&self) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}
