//! The value behind a buffer, which may not exist yet and may outlive the buffer.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use stablehlo_ir::TensorType;

use super::backend::{Issued, Opaque};
use super::device::LocalDevice;
use crate::{Completion, Event, MemoryKind, Promise, panics};

/// Whatever will read the value holds a reference, so the only holder may overwrite it.
/// The work that writes it holds none.
pub(super) struct Contents {
    /// Succeeds once the vendor's buffer exists.
    pub(super) issued: Completion,
    /// Succeeds once it holds the value.
    pub(super) defined: Completion,
    stored: OnceLock<Stored>,
}

pub(super) struct Stored {
    /// Only `drop` and donation take it.
    buffer: Option<Opaque>,
    pub(super) event: Option<Opaque>,
    pub(super) host_memory_released: Completion,
    footprint: Footprint,
    /// Keeps the client alive, and so comes last.
    device: Arc<LocalDevice>,
}

/// The bytes that a value adds to a device's usage, if it is in the device's own memory.
#[derive(Clone, Copy)]
pub(super) struct Footprint(Option<u64>);

impl Footprint {
    pub(super) fn of(ty: &TensorType, memory: MemoryKind) -> Self {
        Self((memory == MemoryKind::Device).then_some(ty.byte_size() as u64))
    }
}

pub(super) type ContentsList = SmallVec<[Arc<Contents>; 2]>;

impl Contents {
    /// The contents of each buffer of work that has been issued.
    pub(super) fn of(
        issued: Issued,
        device: &Arc<LocalDevice>,
        footprints: impl Iterator<Item = Footprint>,
    ) -> ContentsList {
        let defined = issued.done.clone();
        let exists = if issued.buffers.is_some() { Completion::ready() } else { defined.clone() };
        let mut store_next = Stored::each_of(issued, device);
        let contents = footprints.map(|footprint| {
            let stored = store_next(footprint).map(OnceLock::from).unwrap_or_default();
            Arc::new(Self { issued: exists.clone(), defined: defined.clone(), stored })
        });
        contents.collect()
    }

    /// Call it only after `issued` or `defined` has succeeded.
    pub(super) fn stored(&self) -> &Stored {
        self.stored.get().expect("the buffer was stored before its event succeeded")
    }

    /// The vendor's buffer, and whether the caller may overwrite it.
    pub(super) fn into_buffer(self: Arc<Self>, donated: bool) -> (Opaque, bool) {
        let may_overwrite = donated && self.stored().host_memory_released.is_ready();
        match if may_overwrite { Arc::try_unwrap(self) } else { Err(self) } {
            Ok(mut contents) => {
                let buffer = contents.stored.take().and_then(|mut stored| stored.buffer.take());
                (buffer.expect("a stored buffer"), true)
            }
            Err(shared) => (shared.stored().buffer().clone(), false),
        }
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        // The device may still be writing.
        if let Some(stored) = self.stored.take() {
            self.defined.keep_alive(stored);
        }
    }
}

impl Stored {
    /// A function that stores the next of the issued buffers, if there are any.
    fn each_of(issued: Issued, device: &Arc<LocalDevice>) -> impl FnMut(Footprint) -> Option<Self> {
        let mut buffers = issued.buffers.into_iter().flatten();
        move |footprint| {
            let buffer = Some(buffers.next()?);
            footprint.0.inspect(|&bytes| device.usage.add(bytes));
            Some(Self {
                buffer,
                event: issued.event.clone(),
                host_memory_released: issued.host_memory_released.clone(),
                footprint,
                device: device.clone(),
            })
        }
    }

    pub(super) fn buffer(&self) -> &Opaque {
        self.buffer.as_ref().expect("a stored buffer")
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        panics::contain(|| drop(self.buffer.take()));
        self.footprint.0.inspect(|&bytes| self.device.usage.remove(bytes));
    }
}

/// Contents whose work has yet to be issued. Dropping it fails them.
pub(super) struct Reservation {
    contents: SmallVec<[(Arc<Contents>, Footprint); 2]>,
    pub(super) device: Arc<LocalDevice>,
    issued: Promise,
    defined: Promise,
}

impl Reservation {
    /// Also gives the contents, and the event that defines them.
    pub(super) fn new(
        device: &Arc<LocalDevice>,
        footprints: impl Iterator<Item = Footprint>,
    ) -> (Self, ContentsList, Completion) {
        let ((issued, exists), (defined, done)) = (Completion::pending(), Completion::pending());
        let empty =
            || Contents { issued: exists.clone(), defined: done.clone(), stored: OnceLock::new() };
        let contents: SmallVec<[_; 2]> =
            footprints.map(|footprint| (Arc::new(empty()), footprint)).collect();
        let shared = contents.iter().map(|(contents, _)| contents.clone()).collect();
        (Self { contents, device: device.clone(), issued, defined }, shared, done)
    }

    pub(super) fn is_for(&self, other: &Arc<Contents>) -> bool {
        self.contents.iter().any(|(contents, _)| Arc::ptr_eq(contents, other))
    }

    pub(super) fn fulfil(self, issued: Issued) {
        let (done, has_buffers) = (issued.done.clone(), issued.buffers.is_some());
        let mut store_next = Stored::each_of(issued, &self.device);
        for (contents, footprint) in self.contents {
            if let Some(stored) = store_next(footprint) {
                contents.stored.get_or_init(|| stored);
            }
        }
        done.on_ready(self.defined);
        if has_buffers { self.issued.complete(Ok(())) } else { done.on_ready(self.issued) }
    }
}
