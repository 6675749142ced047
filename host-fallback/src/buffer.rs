//! The wrapper's buffer.

use std::sync::{Arc, OnceLock};

use pjrt_plugin_sdk::{
    Buffer, Completion, Event, HostDestination, MemoryKind, Pending, Result, tracing,
};

use crate::PartialClient;
use crate::datum::Datum;
use crate::link::Link;

/// The buffer of a [`WithFallback`](crate::WithFallback): an array that is wherever it was last needed.
pub struct FallbackBuffer<C: PartialClient> {
    slot: Slot<C>,
    /// Succeeds once `slot` has its datum, which may itself be unfinished on the device.
    filled: Completion,
    pub(crate) memory: MemoryKind,
    link: Arc<Link<C>>,
}

pub(crate) type Slot<C> = Arc<OnceLock<Arc<Datum<C>>>>;

impl<C: PartialClient> FallbackBuffer<C> {
    pub(crate) fn new(
        slot: Slot<C>,
        filled: Completion,
        memory: MemoryKind,
        link: &Arc<Link<C>>,
    ) -> Self {
        Self { slot, filled, memory, link: link.clone() }
    }

    /// A buffer of `datum`, with the event of its contents.
    pub(crate) fn of(
        datum: Arc<Datum<C>>,
        memory: MemoryKind,
        link: &Arc<Link<C>>,
    ) -> Pending<Self> {
        let ready = ready(&datum);
        Pending::new(Self::new(Arc::new(datum.into()), Completion::ready(), memory, link), ready)
    }

    /// Blocks for the value, as one launch is to have it.
    pub(crate) fn to_argument(&self) -> Result<Arc<Datum<C>>> {
        self.filled.wait()?;
        let datum = self.slot.wait();
        match self.memory {
            MemoryKind::Device => Ok(datum.clone()),
            // The user put it here to save device memory, so no copy may stay there.
            _ => Ok(Datum::on_host(datum.to_host(&self.link, None)?, None)),
        }
    }

    /// A copy in the device memory behind `to`. It is made on the side that has the value.
    pub(crate) fn copy(&self, to: &Arc<Link<C>>) -> Pending<Self> {
        let (slot, (fill, filled)) = (Slot::default(), Completion::pending());
        let copy = Self::new(slot.clone(), filled, MemoryKind::Device, to);
        let (from, to) = (self.link.clone(), to.clone());
        let done = self.when_filled(move |source| {
            let datum = source.and_then(|source| match source.resident() {
                Some(array) => Ok(Datum::on_device(to.issuer.copy(array, MemoryKind::Device))),
                None => source.host_only(&from),
            });
            let done = datum.map(|datum| ready(slot.get_or_init(|| datum)));
            fill.complete(done.clone().map(drop));
            done
        });
        Pending::new(copy, done)
    }

    /// Starts a transfer once the buffer has its datum, and gives the end of that transfer.
    fn when_filled(
        &self,
        start: impl FnOnce(Result<&Datum<C>>) -> Result<Completion> + Send + 'static,
    ) -> Completion {
        let (slot, (promise, done)) = (self.slot.clone(), Completion::pending());
        self.filled.then(move |outcome| {
            let started = start(outcome.map(|()| &**slot.wait()));
            // First, so that whoever hears of the end may be the value's last holder.
            drop(slot);
            started.unwrap_or_else(Completion::failed).on_ready(promise);
        });
        done
    }
}

fn ready<C: PartialClient>(datum: &Datum<C>) -> Completion {
    datum.resident().map_or(Completion::ready(), |array| array.ready().clone())
}

#[deny(clippy::missing_trait_methods)]
impl<C: PartialClient> Buffer for FallbackBuffer<C> {
    fn download(&self, mut to: HostDestination) -> Result<Completion> {
        let link = self.link.clone();
        Ok(self.when_filled(move |datum| {
            let datum = datum?;
            match datum.host_bytes() {
                Some(bytes) => Ok(to.write(bytes).into()),
                None => Ok(datum.to_device(&link)?.download(to)),
            }
        }))
    }

    /// The datum has the backend's own event to follow.
    fn download_after(&self, _: &Arc<Completion>, to: HostDestination) -> Result<Completion> {
        self.download(to)
    }

    fn host_view(&self) -> Option<&[u8]> {
        let datum = self.slot.get()?;
        match datum.is_from_host() {
            true => datum.host_bytes().filter(|_| C::SHARES_HOST_MEMORY),
            false => datum.resident()?.host_view(),
        }
    }

    /// Whoever asks means to use the device's memory, so the array moves there if it can.
    fn address(&self) -> Option<usize> {
        let datum = self.slot.get()?;
        if datum.is_from_host() {
            if C::SHARES_HOST_MEMORY || self.memory != MemoryKind::Device {
                return Some(datum.host_bytes()?.as_ptr().expose_provenance());
            }
            if !self.link.issuer.client().holds(&datum.to_array(&self.link).ok()?.tensor_type()) {
                return None;
            }
        }
        let array = datum.to_device(&self.link);
        array.inspect_err(|error| tracing::warn!("no device address: {error}")).ok()?.address().ok()
    }
}
