use crate::{Health, InFlightLimit, MemoryKind, MemoryStats, NamedValues};

/// One accelerator.
///
/// All but [`memory_stats`](Self::memory_stats) are called once, right after
/// [`Client::create`](crate::Client::create) and on its thread; hosts get the stored answers.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a client's `Device`",
    note = "implement `pjrt_plugin_sdk::Device` for it; only `kind` is required"
)]
pub trait Device: Send + Sync + 'static {
    /// The model of the device, such as `MyChip v2`.
    fn kind(&self) -> &str;

    /// Facts that a user may want, such as `coords`. JAX makes each an attribute of its device.
    fn attributes(&self) -> NamedValues {
        NamedValues::new()
    }

    /// The memories that buffers may be placed in. It must include [`MemoryKind::Device`].
    ///
    /// The default is all of them, so that programs which offload to the host run. A backend that
    /// ignores [`Placement::memory`](crate::Placement::memory) saves no device memory by that.
    fn memory_kinds(&self) -> &[MemoryKind] {
        &MemoryKind::ALL
    }

    /// A handle through which the backend can later declare the device lost.
    fn health(&self) -> Option<Health> {
        None
    }

    /// How much unfinished work the device may have. A user can override the count of launches.
    fn in_flight_limit(&self) -> InFlightLimit {
        InFlightLimit::default()
    }

    /// Corrects or adds to the SDK's own count of the device's memory. Called on any thread.
    fn memory_stats(&self, stats: &mut MemoryStats) {
        let _ = stats;
    }
}
