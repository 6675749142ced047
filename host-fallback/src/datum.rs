//! A value that is on the host, on the device or on both.

use std::sync::{Arc, OnceLock};

use pjrt_plugin_sdk::{Argument, Client, Result};
use stablehlo_cpu::Value;

use crate::HostBuffer;
use crate::host_program::to_buffer;
use crate::link::{Link, Resident};
use crate::site::Site;

/// It never changes, so a copy that is made on the other side is kept for as long as it lives: a
/// weight crosses once. Only its sole owner may overwrite it, which ends it.
pub(crate) struct Datum<C: Client> {
    host: OnceLock<Value>,
    device: OnceLock<Resident<C>>,
    is_from_host: bool,
    /// The host op that made it.
    origin: Option<Arc<Site>>,
}

impl<C: Client> Datum<C> {
    pub(crate) fn on_host(value: impl Into<Value>, origin: Option<Arc<Site>>) -> Arc<Self> {
        let (host, device) = (value.into().into(), OnceLock::new());
        Arc::new(Self { host, device, is_from_host: true, origin })
    }

    pub(crate) fn on_device(resident: Resident<C>) -> Arc<Self> {
        let (host, device) = (OnceLock::new(), resident.into());
        Arc::new(Self { host, device, is_from_host: false, origin: None })
    }

    pub(crate) fn is_from_host(&self) -> bool {
        self.is_from_host
    }

    /// The elements, if the host has them now.
    pub(crate) fn host_bytes(&self) -> Option<&[u8]> {
        match self.host.get()? {
            Value::Tensor(tensor) => Some(tensor.bytes()),
            Value::Token => Some(&[]),
            _ => None,
        }
    }

    /// The device's copy, if it has one now.
    pub(crate) fn resident(&self) -> Option<&Resident<C>> {
        self.device.get()
    }

    /// The host's copy, downloaded for `reader` if need be.
    pub(crate) fn to_host(&self, reader: Option<&Arc<Site>>) -> Result<&Value> {
        if let Some(value) = self.host.get() {
            return Ok(value);
        }
        let array = self.resident().expect("a datum is on one side at least").download(reader)?;
        Ok(self.host.get_or_init(|| array.0.into()))
    }

    pub(crate) fn to_array(&self, reader: Option<&Arc<Site>>) -> Result<HostBuffer> {
        to_buffer(self.to_host(reader)?.clone())
    }

    /// The device's copy, uploaded if need be.
    pub(crate) fn to_device(&self, link: &Arc<Link<C>>) -> Result<&Resident<C>> {
        if let Some(resident) = self.resident() {
            return Ok(resident);
        }
        let resident = link.upload(&self.to_array(None)?, self.origin.as_ref())?;
        Ok(self.device.get_or_init(|| resident))
    }

    /// The device's copy, which [`to_device`](Self::to_device) has made.
    pub(crate) fn into_argument(self: Arc<Self>) -> Argument<C::Buffer> {
        let missing = "an argument is on the device";
        match Arc::try_unwrap(self) {
            Ok(owned) => owned.device.into_inner().expect(missing).into_argument(),
            Err(shared) => Argument::Shared(shared.resident().expect(missing).buffer().clone()),
        }
    }

    /// The same value in memory that nothing else has, as a program's result must be.
    pub(crate) fn unshared(mut self: Arc<Self>) -> Result<Arc<Self>> {
        if let Some(owned) = Arc::get_mut(&mut self) {
            if owned.is_from_host
                && let Some(Value::Tensor(tensor)) = owned.host.get_mut()
            {
                tensor.bytes_mut().map_err(crate::from_cpu)?;
            }
            return Ok(self);
        }
        if let Some(resident) = self.resident().filter(|_| !self.is_from_host)
            && let Some(copy) = resident.duplicate()?
        {
            return Ok(Self::on_device(copy));
        }
        self.host_only()
    }

    /// The same value in fresh memory of the host's.
    pub(crate) fn host_only(&self) -> Result<Arc<Self>> {
        Ok(Self::on_host(self.to_array(None)?.unshared()?.0, self.origin.clone()))
    }
}
