//! A value on a device, which may not exist yet.

use std::fmt;
use std::sync::{Arc, OnceLock};

use stablehlo_ir::TensorType;

use super::issuer::Issuer;
use crate::panics::{self, catch};
use crate::{Buffer, Client, Completion, Error, MemoryKind, Result};

/// An array on a device of the backend `C`, perhaps unfinished. Clones are the same array.
///
/// The backend's buffer is dropped once every clone is gone and no work uses it. Whatever will read
/// the array holds a clone, so only a [donated](super::Input::donated) last one is overwritten.
pub struct DeviceArray<C: Client>(pub(crate) Arc<Contents<C>>);

/// The work that writes the value holds no reference to this.
pub(crate) struct Contents<C: Client> {
    pub(super) ty: TensorType,
    pub(super) memory: MemoryKind,
    pub(crate) progress: Progress,
    storage: OnceLock<Storage<C>>,
    /// Keeps the client alive, and so comes last.
    pub(super) issuer: Issuer<C>,
}

/// The events in the making of a value, in their order.
#[derive(Clone)]
pub(crate) struct Progress {
    /// Ends, in either way, once the value needs no further call of the host's.
    pub(crate) supplied: Completion,
    /// Succeeds once the backend's buffer exists.
    pub(super) issued: Completion,
    /// Succeeds once it holds the value.
    pub(crate) defined: Completion,
}

pub(super) enum Storage<C: Client> {
    Own(Allocation<C>),
    /// That of a finished array whose storage is its own.
    Shared(DeviceArray<C>),
}

pub(super) struct Allocation<C: Client> {
    pub(super) buffer: Arc<C::Buffer>,
    /// The backend's event of the work that writes it, if a stream may have to follow that.
    pub(super) producer: Option<Arc<C::Event>>,
    /// Ends when the buffer no longer uses memory of the host's.
    pub(super) host_memory_released: Completion,
    /// Where the host was told that it can read. The first answer stands, whatever comes later.
    readable_at: OnceLock<usize>,
}

/// Work that has been handed to the backend, or has failed.
pub(super) struct Issued<C: Client> {
    /// `None` if `done` has failed or will.
    pub(super) buffers: Option<std::vec::IntoIter<C::Buffer>>,
    producer: Option<Arc<C::Event>>,
    pub(super) done: Completion,
    pub(super) host_memory_released: Completion,
}

impl<C: Client> Issued<C> {
    /// Keeps `event` and `in_use` until `done` has ended.
    pub(super) fn new(
        buffers: Vec<C::Buffer>,
        event: C::Event,
        done: Completion,
        in_use: impl Send + 'static,
    ) -> Self {
        let producer = if C::STREAM_ORDERED && !done.is_ready() {
            let event = Arc::new(event);
            done.keep_alive((event.clone(), in_use));
            Some(event)
        } else {
            done.keep_alive((event, in_use));
            None
        };
        let (buffers, host_memory_released) = (Some(buffers.into_iter()), Completion::ready());
        Self { buffers, producer, done, host_memory_released }
    }

    /// Fails once `earlier` has ended.
    pub(super) fn failed_after(earlier: Completion, error: Error) -> Self {
        let done = Completion::all([earlier, Completion::failed(error)]);
        Self { buffers: None, producer: None, done, host_memory_released: Completion::ready() }
    }

    pub(super) fn failed(error: Error) -> Self {
        Self::failed_after(Completion::ready(), error)
    }

    /// Gives `array` the next of the buffers, if there are any.
    pub(super) fn store_next(&mut self, array: &DeviceArray<C>) {
        let Some(buffer) = self.buffers.as_mut().and_then(Iterator::next) else { return };
        array.0.footprint().inspect(|&bytes| array.0.issuer.usage().add(bytes));
        array.store(Storage::Own(Allocation {
            buffer: Arc::new(buffer),
            producer: self.producer.clone(),
            host_memory_released: self.host_memory_released.clone(),
            readable_at: OnceLock::new(),
        }));
    }

    /// An array of the next of the buffers.
    pub(super) fn next_array(
        &mut self,
        issuer: &Issuer<C>,
        ty: TensorType,
        memory: MemoryKind,
    ) -> DeviceArray<C> {
        let defined = self.done.clone();
        let issued = if self.buffers.is_some() { Completion::ready() } else { defined.clone() };
        let progress = Progress { supplied: Completion::ready(), issued, defined };
        let array = DeviceArray::empty(issuer, ty, memory, progress);
        self.store_next(&array);
        array
    }
}

impl<C: Client> DeviceArray<C> {
    pub(super) fn empty(
        issuer: &Issuer<C>,
        ty: TensorType,
        memory: MemoryKind,
        progress: Progress,
    ) -> Self {
        Self(Arc::new(Contents {
            ty,
            memory,
            progress,
            storage: OnceLock::new(),
            issuer: issuer.clone(),
        }))
    }

    /// The element type and shape.
    pub fn tensor_type(&self) -> &TensorType {
        &self.0.ty
    }

    /// Ends when the array holds its value. It fails if any work that led to it does.
    pub fn ready(&self) -> &Completion {
        &self.0.progress.defined
    }

    /// The elements, if they are ready and [the backend shows](Buffer::host_view) all of them.
    pub fn host_view(&self) -> Option<&[u8]> {
        let buffer = self.ready().has_succeeded().then(|| &self.allocation().buffer)?;
        let view = catch(|| Ok(buffer.host_view())).ok()??;
        (view.len() == self.0.ty.byte_size()).then_some(view)
    }

    /// Whether the array is ready, and its [`address`](Self::address) is one that this process can
    /// read. Once true it stays so.
    pub fn is_readable_in_place(&self) -> bool {
        self.readable_at().is_some()
    }

    /// Blocks until the array is ready, and gives the [address](Buffer::address) of its memory.
    pub fn address(&self) -> Result<usize> {
        self.ready().wait()?;
        let address = match self.readable_at() {
            None if !addresses_are_the_hosts::<C>() => self.device_address()?,
            readable => readable,
        };
        address.ok_or_else(|| Error::unimplemented("the backend gives no address for its buffers"))
    }

    /// Only a borrow vouches for memory: [`Buffer::address`] is any number that safe code likes.
    fn readable_at(&self) -> Option<usize> {
        let known = self.ready().has_succeeded().then(|| &self.allocation().readable_at)?;
        known.get().copied().or_else(|| {
            let viewed = self.host_view()?.as_ptr().expose_provenance();
            let agrees = addresses_are_the_hosts::<C>()
                || self.device_address().ok()?.is_none_or(|address| address == viewed);
            agrees.then(|| *known.get_or_init(|| viewed))
        })
    }

    /// The array must be ready.
    pub(super) fn device_address(&self) -> Result<Option<usize>> {
        catch(|| Ok(self.allocation().buffer.address()))
    }

    pub(super) fn store(&self, storage: Storage<C>) {
        self.0.storage.get_or_init(|| storage);
    }

    /// The array whose allocation this one uses. It must have been issued.
    pub(super) fn owner(&self) -> &Self {
        match self.0.storage.get() {
            Some(Storage::Shared(owner)) => owner,
            _ => self,
        }
    }

    /// The array must have been issued.
    pub(super) fn allocation(&self) -> &Allocation<C> {
        match self.owner().0.storage.get() {
            Some(Storage::Own(allocation)) => allocation,
            _ => unreachable!("the buffer was stored before its event succeeded"),
        }
    }

    /// The backend's buffer, and whether the backend may have it. It must have been issued.
    pub(super) fn into_buffer(self, donated: bool) -> (Arc<C::Buffer>, bool) {
        if !(donated && self.allocation().host_memory_released.is_ready()) {
            return (self.allocation().buffer.clone(), false);
        }
        let mut contents = match Arc::try_unwrap(self.0) {
            Ok(contents) => contents,
            Err(shared) => return (Self(shared).allocation().buffer.clone(), false),
        };
        match contents.storage.take().expect("it was issued") {
            Storage::Shared(owner) => owner.into_buffer(true),
            Storage::Own(allocation) => {
                contents.footprint().inspect(|&bytes| contents.issuer.usage().remove(bytes));
                (allocation.buffer, true)
            }
        }
    }
}

/// Whether a host may take any address of this backend for one of its own.
fn addresses_are_the_hosts<C: Client>() -> bool {
    C::SHARES_HOST_MEMORY || C::PLATFORM == "cpu"
}

impl<C: Client> Contents<C> {
    /// The bytes that the value takes of the device's own memory, if it is there.
    fn footprint(&self) -> Option<u64> {
        (self.memory == MemoryKind::Device).then(|| self.ty.byte_size() as u64)
    }
}

impl<C: Client> Drop for Contents<C> {
    fn drop(&mut self) {
        let Some(Storage::Own(allocation)) = self.storage.take() else { return };
        let footprint = self.footprint();
        let free = move |issuer: &Issuer<C>| {
            panics::contain(|| drop(allocation));
            footprint.inspect(|&bytes| issuer.usage().remove(bytes));
        };
        if self.progress.defined.is_ready() {
            return free(&self.issuer);
        }
        // The device may still be writing.
        let issuer = self.issuer.clone();
        self.progress.defined.then(move |_| free(&issuer));
    }
}

impl<C: Client> Clone for DeviceArray<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C: Client> fmt::Debug for DeviceArray<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceArray({} on device {})", self.0.ty, self.0.issuer.index())
    }
}
