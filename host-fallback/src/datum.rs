//! A value that is on the host, on the device or on both.

use std::sync::{Arc, OnceLock};

use pjrt_cpu_backend::HostValue;
use pjrt_plugin_sdk::issue::{DeviceArray, Input};
use pjrt_plugin_sdk::{Client, Code, MemoryKind, Result};

use crate::HostBuffer;
use crate::link::Link;
use crate::site::Site;

/// It never changes, so a copy that is made on the other side is kept for as long as it lives: a
/// weight crosses once. Only its sole owner may overwrite it, which ends it.
pub(crate) struct Datum<C: Client> {
    host: OnceLock<HostValue>,
    device: OnceLock<DeviceArray<C>>,
    is_from_host: bool,
    /// The host op that made it.
    origin: Option<Arc<Site>>,
}

impl<C: Client> Datum<C> {
    pub(crate) fn on_host(value: impl Into<HostValue>, origin: Option<Arc<Site>>) -> Arc<Self> {
        let (host, device) = (value.into().into(), OnceLock::new());
        Arc::new(Self { host, device, is_from_host: true, origin })
    }

    pub(crate) fn on_device(array: DeviceArray<C>) -> Arc<Self> {
        let (host, device) = (OnceLock::new(), array.into());
        Arc::new(Self { host, device, is_from_host: false, origin: None })
    }

    pub(crate) fn is_from_host(&self) -> bool {
        self.is_from_host
    }

    /// The elements, if the host has them now.
    pub(crate) fn host_bytes(&self) -> Option<&[u8]> {
        self.host.get()?.bytes()
    }

    /// The device's copy, if it has one now.
    pub(crate) fn resident(&self) -> Option<&DeviceArray<C>> {
        self.device.get()
    }

    /// The host's copy, downloaded for `reader` if need be.
    pub(crate) fn to_host(&self, link: &Link<C>, reader: Option<&Arc<Site>>) -> Result<HostValue> {
        if let Some(value) = self.host.get() {
            return Ok(value.clone());
        }
        let array =
            link.download(self.resident().expect("a datum is on one side at least"), reader)?;
        Ok(self.host.get_or_init(|| array.into()).clone())
    }

    pub(crate) fn to_array(&self, link: &Link<C>) -> Result<HostBuffer> {
        self.to_host(link, None)?.into_buffer()
    }

    /// The device's copy, uploaded if need be.
    pub(crate) fn to_device(&self, link: &Link<C>) -> Result<&DeviceArray<C>> {
        if let Some(array) = self.resident() {
            return Ok(array);
        }
        let array = link.upload(self.to_array(link)?, self.origin.as_ref())?;
        Ok(self.device.get_or_init(|| array))
    }

    /// The device's copy for a launch, donated if nothing else has the value.
    pub(crate) fn into_input(self: Arc<Self>, link: &Link<C>) -> Result<Input<C>> {
        let array = self.to_device(link)?.clone();
        Ok(match Arc::into_inner(self) {
            Some(_) => Input::donated(array),
            None => Input::shared(array),
        })
    }

    /// The same value in memory that nothing else can write, as a program's result must be.
    pub(crate) fn unshared(mut self: Arc<Self>, link: &Link<C>) -> Result<Arc<Self>> {
        if let Some(owned) = Arc::get_mut(&mut self) {
            if owned.is_from_host
                && let Some(value) = owned.host.take()
            {
                owned.host = HostValue::from(value.into_buffer()?.unshared()?).into();
            }
            return Ok(self);
        }
        if let Some(array) = self.resident().filter(|_| !self.is_from_host) {
            let copy = link.issuer.copy_directly(array, MemoryKind::Device);
            match copy.ready().wait() {
                Err(refusal) if refusal.code() == Code::Unimplemented => {}
                outcome => return outcome.map(|()| Self::on_device(copy)),
            }
        }
        self.host_only(link)
    }

    /// The same value in fresh memory of the host's.
    pub(crate) fn host_only(&self, link: &Link<C>) -> Result<Arc<Self>> {
        Ok(Self::on_host(self.to_array(link)?.unshared()?, self.origin.clone()))
    }
}
