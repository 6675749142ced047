//! The wrapper's buffer.

use std::sync::{Arc, OnceLock};

use pjrt_plugin_sdk::{
    Buffer, Completion, Error, Event, HostDestination, MemoryKind, Result, tracing,
};

use crate::PartialClient;
use crate::datum::Datum;
use crate::link::{Link, Resident};

/// The buffer of a [`WithFallback`](crate::WithFallback): an array that is wherever it was last needed.
pub struct FallbackBuffer<C: PartialClient> {
    /// Empty until the launch that produces it has been run through.
    slot: Slot<C>,
    memory: MemoryKind,
    link: Arc<Link<C>>,
}

pub(crate) type Slot<C> = Arc<OnceLock<Arc<Datum<C>>>>;

impl<C: PartialClient> FallbackBuffer<C> {
    pub(crate) fn new(slot: Slot<C>, memory: MemoryKind, link: &Arc<Link<C>>) -> Self {
        Self { slot, memory, link: link.clone() }
    }

    fn datum(&self) -> Result<&Arc<Datum<C>>> {
        self.slot
            .get()
            .ok_or_else(|| Error::internal("the launch that makes the buffer has failed"))
    }

    pub(crate) fn resident(&self) -> Option<&Resident<C>> {
        self.slot.get()?.resident()
    }

    /// The value for one launch.
    pub(crate) fn to_argument(&self) -> Result<Arc<Datum<C>>> {
        let datum = self.datum()?;
        match self.memory {
            MemoryKind::Device => Ok(datum.clone()),
            // The user put it here to save device memory, so no copy may stay there.
            _ => Ok(Datum::on_host(datum.to_host(None)?.clone(), None)),
        }
    }
}

impl<C: PartialClient> Buffer for FallbackBuffer<C> {
    fn download(&self, mut to: HostDestination) -> Result<Completion> {
        let datum = self.datum()?;
        if let Some(bytes) = datum.host_bytes() {
            return to.write(bytes).map(|()| Completion::ready());
        }
        let event = datum.to_device(&self.link)?.buffer().download(to)?;
        let done = event.completion();
        done.keep_alive((event, self.link.clone()));
        Ok(done)
    }

    fn host_view(&self) -> Option<&[u8]> {
        let datum = self.slot.get()?;
        match datum.is_from_host() {
            true => datum.host_bytes().filter(|_| C::SHARES_HOST_MEMORY),
            false => datum.resident()?.buffer().host_view(),
        }
    }

    /// Whoever asks means to use the device's memory, so the array moves there if it can.
    fn address(&self) -> Option<usize> {
        let datum = self.slot.get()?;
        if datum.is_from_host() {
            if C::SHARES_HOST_MEMORY || self.memory != MemoryKind::Device {
                return Some(datum.host_bytes()?.as_ptr().expose_provenance());
            }
            if !self.link.client.holds(&datum.to_array(None).ok()?.tensor_type()) {
                return None;
            }
        }
        let resident = datum.to_device(&self.link);
        let resident = resident.inspect_err(|error| tracing::warn!("no device address: {error}"));
        resident.ok()?.buffer().address()
    }
}
