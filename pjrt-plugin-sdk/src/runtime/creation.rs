//! The ways in which a host makes a buffer.

use std::iter;
use std::sync::Arc;

use bytes::Bytes;

use super::backend::Issued;
use super::buffer::{BufferState, Gone};
use super::contents::{Contents, ContentsList, Footprint, Reservation};
use super::device::LocalDevice;
use super::value_type::ValueType;
use crate::error::require;
use crate::{Completion, DeviceMemory, Error, HostArray, MemoryKind, Result};

/// One memory of a device of this process.
#[derive(Clone, Copy)]
pub(crate) struct Memory<'a> {
    pub(crate) device: &'a Arc<LocalDevice>,
    pub(crate) kind: MemoryKind,
}

/// The means to give a buffer its value later. Dropping it fails the buffer.
pub(crate) struct Placeholder {
    ty: ValueType,
    pub(super) memory: MemoryKind,
    pub(super) reservation: Reservation,
}

impl Memory<'_> {
    /// Also gives the event after which the host has its memory back. `released` ends when the
    /// memory behind `array` is let go.
    pub(crate) fn upload(
        self,
        ty: ValueType,
        array: HostArray,
        released: Completion,
    ) -> Result<(BufferState, Completion)> {
        let _span = tracing::info_span!("upload", device = self.device.id, %ty).entered();
        let to = self.device.placement(self.kind);
        let mut issued = match self.device.issue(|backend| backend.upload(array, to)) {
            Ok(issued) => issued,
            // After an error a host frees its memory at once, so not while the backend holds it.
            Err(error) if released.is_ready() => return Err(error),
            Err(error) => Issued::failed(error),
        };
        let host_is_free = Completion::all([issued.done.clone(), released.clone()]);
        issued.host_memory_released = released;
        Ok((self.adopt(ty, issued), host_is_free))
    }

    pub(crate) fn allocate(self, ty: ValueType) -> Result<BufferState> {
        let to = self.device.placement(self.kind);
        let issued = self.device.issue(|backend| backend.allocate(ty.tensor(), to))?;
        Ok(self.adopt(ty, issued))
    }

    pub(crate) fn failed(self, ty: ValueType, error: Error) -> BufferState {
        self.adopt(ty, Issued::failed(error))
    }

    /// `released` ends when `memory` is dropped.
    pub(crate) fn view_device_memory(
        self,
        memory: DeviceMemory,
        released: Completion,
    ) -> Result<BufferState> {
        let (ty, at) = (memory.tensor_type().clone(), self.device.placement(self.kind));
        let mut issued = self.device.issue(|backend| backend.view(memory, at))?;
        issued.host_memory_released = released;
        Ok(self.adopt(ty.into(), issued))
    }

    /// A buffer that is the memory at `address` itself, and so sees what is written there later.
    pub(crate) fn view_host_memory(
        self,
        array: HostArray,
        address: usize,
        released: Completion,
    ) -> Result<BufferState> {
        let ty = array.tensor_type().clone();
        let (buffer, host_is_free) = self.upload(ty.clone().into(), array, released)?;
        let kept = buffer.address();
        if kept == Ok(address) || ty.byte_size() == 0 {
            return Ok(buffer);
        }
        drop(buffer);
        host_is_free.wait()?;
        kept?;
        Err(Error::invalid_argument(format_args!(
            "the backend cannot use the {ty} at {address:#x} in place; it may need more alignment"
        )))
    }

    /// A buffer now, whose value comes later.
    pub(crate) fn reserve(self, ty: ValueType) -> (BufferState, Placeholder) {
        let footprint = Footprint::of(ty.tensor(), self.kind);
        let (reservation, contents, _) = Reservation::new(self.device, iter::once(footprint));
        (self.wrap(ty.clone(), contents), Placeholder { ty, memory: self.kind, reservation })
    }

    fn adopt(self, ty: ValueType, issued: Issued) -> BufferState {
        let footprint = Footprint::of(ty.tensor(), self.kind);
        self.wrap(ty, Contents::of(issued, self.device, iter::once(footprint)))
    }

    fn wrap(self, ty: ValueType, mut contents: ContentsList) -> BufferState {
        BufferState::new(ty, self.device, self.kind, contents.swap_remove(0))
    }
}

impl Placeholder {
    pub(crate) fn fail(self, error: Error) {
        self.reservation.fulfil(Issued::failed(error));
    }

    /// Uploads `bytes`, and gives the event of that.
    pub(super) fn fill(self, bytes: Result<Bytes>) -> Completion {
        let device = &self.reservation.device;
        let issued = bytes.and_then(|bytes| {
            let array = HostArray::new(self.ty.tensor().clone(), bytes)?;
            device.issue(|backend| backend.upload(array, device.placement(self.memory)))
        });
        let issued = issued.unwrap_or_else(Issued::failed);
        let done = issued.done.clone();
        self.reservation.fulfil(issued);
        done
    }

    /// Gives the buffer the value of `source`, without a copy. On an error the buffer fails too.
    pub(crate) fn alias(self, source: Result<&BufferState>) -> Result<()> {
        let contents = source.and_then(|source| {
            let (expected, given) = (&self.ty, &source.ty);
            require!(expected.accepts(given), "a {given} cannot stand in for a {expected}");
            let same_device = Arc::ptr_eq(&source.device, &self.reservation.device);
            require!(
                same_device && source.memory == self.memory,
                "the buffer is in another memory"
            );
            let contents = source.contents()?;
            require!(!self.reservation.is_for(&contents), "a buffer cannot stand in for itself");
            Ok(contents)
        });
        match &contents {
            Ok(contents) => self.share_after(contents.clone(), Completion::ready()),
            Err(error) => self.fail(error.clone()),
        }
        contents.map(drop)
    }

    fn share_after(self, source: Arc<Contents>, gate: Completion) {
        Completion::all([source.defined.clone(), gate]).then(move |outcome| match outcome {
            Err(error) => self.fail(error),
            Ok(()) => {
                let host_memory_released = source.stored().host_memory_released.clone();
                let buffers = Some(smallvec::smallvec![source.into_buffer(false).0]);
                let done = Completion::ready();
                self.reservation.fulfil(Issued {
                    buffers,
                    event: None,
                    done,
                    host_memory_released,
                });
            }
        });
    }
}

impl BufferState {
    pub(crate) fn location(&self) -> Memory<'_> {
        Memory { device: &self.device, kind: self.memory }
    }

    /// Moves the value to a new buffer, which is not ready before `gate` has ended.
    pub(crate) fn donate_after(&self, gate: Completion) -> Result<Self> {
        let contents = self.contents()?;
        self.give_up(Gone::Donated);
        let (buffer, placeholder) = self.location().reserve(self.ty.clone());
        placeholder.share_after(contents, gate);
        Ok(buffer)
    }
}
