//! Host memory that waits for a buffer's contents.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use stablehlo_ir::TensorType;

use super::allocation::zeroed;
use super::lent::LentSpace;
use crate::{Completion, Error, Promise, Result, panics};

/// The target of a [`download`](crate::Buffer::download): room for the elements in row-major
/// order, laid out as [`ElementType`](stablehlo_ir::ElementType) describes.
///
/// It owns its right to the memory, so it can move to another thread. The memory may be
/// uninitialised, and cannot be read. The host learns of the result once this is dropped and the
/// download's event has ended; dropping it before all of it is written fails the download.
pub struct HostDestination {
    ty: TensorType,
    space: Space,
    written: usize,
    /// Completes `released`.
    filled: Option<Promise>,
    released: Completion,
    /// The backend's own event of the download, which a lost device does not end.
    transfer: Completion,
}

enum Space {
    Lent(LentSpace),
    /// The bytes move to `delivery` when the destination is dropped.
    Owned {
        bytes: Vec<u8>,
        delivery: Arc<Mutex<Vec<u8>>>,
    },
}

/// The receiving end of [`HostDestination::staged`]. It owns the memory, so keep it until the
/// download has ended.
#[derive(Debug)]
pub struct Staged {
    filled: Completion,
    delivery: Arc<Mutex<Vec<u8>>>,
}

impl HostDestination {
    /// A destination in fresh memory, through which a wrapper reads another backend's buffer.
    pub fn staged(ty: TensorType) -> Result<(Self, Staged)> {
        let delivery = Arc::new(Mutex::new(Vec::new()));
        let space = Space::Owned { bytes: zeroed(ty.byte_size())?, delivery: delivery.clone() };
        let destination = Self::new(ty, space);
        let filled = destination.released.clone();
        Ok((destination, Staged { filled, delivery }))
    }

    pub(crate) fn lent(ty: TensorType, space: LentSpace) -> Self {
        Self::new(ty, Space::Lent(space))
    }

    fn new(ty: TensorType, space: Space) -> Self {
        let (promise, released) = Completion::pending();
        let (filled, transfer) = (Some(promise), Completion::ready());
        Self { ty, space, written: 0, filled, released, transfer }
    }

    /// Gives the promise of the transfer's true end. If the backend takes the address, the memory
    /// stays lent until then. Also gives the event of the memory being let go.
    pub(crate) fn follow_transfer(&mut self) -> (Promise, Completion) {
        let promise;
        (promise, self.transfer) = Completion::pending();
        (promise, self.released.clone())
    }

    /// The element type and shape of the buffer.
    pub fn tensor_type(&self) -> &TensorType {
        &self.ty
    }

    /// Writes the next bytes: all at once, or piece by piece, such as row by row.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let end = self.written + bytes.len();
        if end > self.ty.byte_size() {
            let ty = &self.ty;
            return Err(Error::internal(format_args!("the backend wrote {end} bytes of a {ty}")));
        }
        match &mut self.space {
            Space::Lent(space) => space.write(self.written, bytes)?,
            Space::Owned { bytes: all, .. } => all[self.written..end].copy_from_slice(bytes),
        }
        self.written = end;
        Ok(())
    }

    /// Gives up the destination for its address, for DMA. The backend promises to have written all
    /// [`byte_size`](TensorType::byte_size) bytes if the download's event succeeds. The address is
    /// valid until that event ends, and the host waits for that even if the device is lost.
    pub fn into_raw(mut self) -> *mut u8 {
        if let Some(filled) = self.filled.take() {
            self.transfer.forward_to(filled);
        }
        match &mut self.space {
            Space::Lent(space) => space.as_mut_ptr(),
            Space::Owned { bytes, delivery } => {
                self.transfer.keep_alive(delivery.clone());
                bytes.as_mut_ptr()
            }
        }
    }
}

impl Drop for HostDestination {
    fn drop(&mut self) {
        if let Space::Owned { bytes, delivery } = &mut self.space {
            *delivery.lock() = std::mem::take(bytes);
        }
        let Some(filled) = self.filled.take() else { return };
        filled.complete(if self.written == self.ty.byte_size() {
            Ok(())
        } else {
            Err(panics::in_progress().unwrap_or_else(|| {
                Error::internal(format_args!(
                    "the backend wrote only {} of the {} bytes of a {}",
                    self.written,
                    self.ty.byte_size(),
                    self.ty
                ))
            }))
        });
    }
}

impl Staged {
    /// Blocks until `download` has ended and the destination is dropped, and gives the elements.
    pub fn wait(self, download: Completion) -> Result<Bytes> {
        self.after(download).wait()?;
        Ok(std::mem::take(&mut *self.delivery.lock()).into())
    }

    /// The event after which [`wait`](Self::wait) does not block.
    pub fn after(&self, download: Completion) -> Completion {
        Completion::all([download, self.filled.clone()])
    }
}

impl fmt::Debug for HostDestination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostDestination({})", self.ty)
    }
}
