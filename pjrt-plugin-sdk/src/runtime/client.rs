//! A plugin before and after it has opened the hardware.

use std::sync::Arc;

use parking_lot::Mutex;

use super::backend::Backend;
use super::device::LocalDevice;
use super::exchange::Exchange;
use super::start_up::{Opened, open};
use crate::panics::catch;
use crate::{Client, CreateOptions, Error, NamedValues, Program, Result, Topology};

/// What a vendor's [`Client`] type offers without an instance.
pub(crate) struct Plugin {
    pub(crate) platform: &'static str,
    /// Of the plugin and the SDK.
    pub(crate) version: String,
    pub(super) open: fn(&CreateOptions) -> Result<Opened>,
    topology: fn(&str, &NamedValues) -> Result<Topology>,
    compile_ahead: fn(&Program, &Topology) -> Result<Option<Vec<u8>>>,
    pub(super) stream_ordered: bool,
    pub(crate) shares_host_memory: bool,
}

/// The SDK's side of a client.
pub(crate) struct Runtime {
    pub(crate) plugin: &'static Plugin,
    /// Of the plugin, the SDK and the driver.
    pub(crate) version: String,
    pub(crate) process: usize,
    pub(crate) topology: Topology,
    /// Those of this process. Their ids are consecutive.
    pub(crate) devices: Vec<Arc<LocalDevice>>,
    pub(super) exchange: Arc<Exchange>,
    /// Held while an execution with collectives joins its devices' lanes.
    pub(super) launch_order: Mutex<()>,
    pub(super) backend: Arc<dyn Backend>,
}

impl Plugin {
    pub(crate) fn of<C: Client>(package: &str) -> Self {
        Self {
            platform: C::PLATFORM,
            version: format!("{package} (pjrt-plugin-sdk {})", env!("CARGO_PKG_VERSION")),
            open: open::<C>,
            topology: C::topology,
            compile_ahead: C::compile_ahead,
            stream_ordered: C::STREAM_ORDERED,
            shares_host_memory: C::SHARES_HOST_MEMORY,
        }
    }

    pub(crate) fn topology(&self, name: &str, options: &NamedValues) -> Result<Topology> {
        let topology = catch(|| (self.topology)(name, options))?;
        topology.validate().map(|()| topology)
    }

    pub(super) fn compile_ahead(
        &self,
        program: &Program,
        topology: &Topology,
    ) -> Result<Option<Vec<u8>>> {
        catch(|| (self.compile_ahead)(program, topology))
    }
}

impl Runtime {
    /// Fails the collectives that wait for `process`, now and later.
    pub(crate) fn disconnect(&self, process: usize, error: Error) {
        if process != self.process {
            self.exchange.switchboard.disconnect(process, error);
        }
    }

    pub(crate) fn local_device(&self, id: usize) -> Option<&Arc<LocalDevice>> {
        self.devices.get(id.checked_sub(self.devices.first()?.id)?)
    }
}
