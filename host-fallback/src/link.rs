//! The way to one of the backend's devices, and an array in its memory.

use std::sync::Arc;
use std::time::Instant;

use pjrt_plugin_sdk::{
    Argument, Buffer, Client, Code, Completion, Event, Health, HostArray, HostDestination,
    MemoryKind, Pending, Placement, Result, TensorType, tracing,
};

use crate::HostBuffer;
use crate::report::{Direction, Report};
use crate::site::Site;

pub(crate) struct Link<C> {
    pub(crate) client: Arc<C>,
    pub(crate) device: usize,
    pub(crate) health: Option<Health>,
    pub(crate) report: Option<Arc<Report>>,
}

/// A buffer of the backend's, which is kept until the work that writes it has ended.
pub(crate) struct Resident<C: Client> {
    pub(crate) ty: TensorType,
    /// Only `drop` and donation take it.
    buffer: Option<Arc<C::Buffer>>,
    pub(crate) event: Arc<C::Event>,
    /// Fails if `event` or any work before it does.
    pub(crate) defined: Completion,
    link: Arc<Link<C>>,
}

impl<C: Client> Link<C> {
    pub(crate) fn placement(&self) -> Placement {
        Placement::new(self.device, MemoryKind::Device)
    }

    /// Ends as `event` does, or when the device is lost.
    pub(crate) fn follow(&self, event: &C::Event) -> Completion {
        let Some(health) = &self.health else { return event.completion() };
        let (promise, done) = Completion::pending();
        event.on_ready(promise);
        health.watch(&done);
        done
    }

    pub(crate) fn adopt(
        self: &Arc<Self>,
        ty: TensorType,
        pending: Pending<C::Buffer, C::Event>,
    ) -> Resident<C> {
        let (buffer, event) = pending.into_parts();
        let defined = self.follow(&event);
        Resident::new(self, ty, buffer, event.into(), defined)
    }

    /// Blocks until the array has arrived. The report charges that to `cause`.
    pub(crate) fn upload(
        self: &Arc<Self>,
        array: &HostBuffer,
        cause: Option<&Arc<Site>>,
    ) -> Result<Resident<C>> {
        let ty = array.tensor_type();
        let _span = tracing::info_span!("fallback upload", device = self.device, %ty).entered();
        self.counted(Direction::ToDevice, &ty, cause, || {
            // `bytes` outlives the transfer, for a backend that reads it by its address.
            let bytes = array.0.clone().into_bytes();
            let from = HostArray::new(ty.clone(), bytes.clone())?;
            let resident = self.adopt(ty.clone(), self.client.upload(from, self.placement())?);
            resident.defined.wait().map(|()| resident)
        })
    }

    fn counted<T>(
        &self,
        direction: Direction,
        ty: &TensorType,
        cause: Option<&Arc<Site>>,
        transfer: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        let arrived = transfer()?;
        if let Some(report) = &self.report {
            report.moved(direction, ty.byte_size(), start.elapsed(), cause);
        }
        Ok(arrived)
    }
}

impl<C: Client> Resident<C> {
    pub(crate) fn new(
        link: &Arc<Link<C>>,
        ty: TensorType,
        buffer: C::Buffer,
        event: Arc<C::Event>,
        defined: Completion,
    ) -> Self {
        Self { ty, buffer: Some(buffer.into()), event, defined, link: link.clone() }
    }

    pub(crate) fn buffer(&self) -> &Arc<C::Buffer> {
        self.buffer.as_ref().expect("a buffer is taken only with its resident")
    }

    /// Donated, unless unfinished work still reads it.
    pub(crate) fn into_argument(mut self) -> Argument<C::Buffer> {
        let buffer = self.buffer.take().expect("a buffer is taken only with its resident");
        Arc::try_unwrap(buffer).map_or_else(Argument::Shared, Argument::Donated)
    }

    /// Blocks until the array is defined and has arrived. The report charges that to `cause`.
    pub(crate) fn download(&self, cause: Option<&Arc<Site>>) -> Result<HostBuffer> {
        let Self { ty, link, .. } = self;
        self.defined.wait()?;
        let _span = tracing::info_span!("fallback download", device = link.device, %ty).entered();
        link.counted(Direction::ToHost, ty, cause, || {
            let (to, staged) = HostDestination::staged(ty.clone())?;
            let event = self.buffer().download(to)?;
            HostBuffer::from_bytes(ty, staged.wait(link.follow(&event))?)
        })
    }

    /// Blocks for a copy on the same device. `None` if the backend cannot make one.
    pub(crate) fn duplicate(&self) -> Result<Option<Self>> {
        self.defined.wait()?;
        match self.link.client.copy(self.buffer(), self.link.placement()) {
            Ok(pending) => {
                let copy = self.link.adopt(self.ty.clone(), pending);
                copy.defined.wait().map(|()| Some(copy))
            }
            Err(error) if error.code() == Code::Unimplemented => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl<C: Client> Drop for Resident<C> {
    fn drop(&mut self) {
        self.defined.keep_alive((self.buffer.take(), self.event.clone(), self.link.clone()));
    }
}
