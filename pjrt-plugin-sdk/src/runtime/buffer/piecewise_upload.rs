//! Buffers that a host gets first and fills afterwards, a piece at a time.
//!
//! The pieces gather in host memory, and the backend sees one ordinary upload.

use parking_lot::Mutex;

use super::creation::{Memory, Placeholder};
use super::state::BufferState;
use crate::runtime::value_type::ValueType;
use crate::{Code, Completion, Error, Result, host_memory};

pub(crate) struct PiecewiseUpload {
    pub(crate) ty: ValueType,
    buffer: Mutex<Option<BufferState>>,
    unfinished: Mutex<Option<Unfinished>>,
}

struct Unfinished {
    placeholder: Placeholder,
    /// Empty until the first piece.
    bytes: Vec<u8>,
}

impl PiecewiseUpload {
    pub(crate) fn new(ty: ValueType, to: Memory) -> Self {
        let (buffer, placeholder) = to.reserve(ty.clone());
        let unfinished = Unfinished { placeholder, bytes: Vec::new() };
        Self { ty, buffer: Mutex::new(Some(buffer)), unfinished: Mutex::new(Some(unfinished)) }
    }

    pub(crate) fn take_buffer(&self) -> Result<BufferState> {
        let buffer = self.buffer.lock().take();
        buffer.ok_or_else(|| Error::invalid_argument("the buffer has been retrieved already"))
    }

    /// Copies `piece`, whose place the caller has checked. The last gives the upload's event.
    pub(crate) fn write(&self, offset: usize, piece: &[u8], is_last: bool) -> Result<Completion> {
        let size = self.ty.tensor().byte_size();
        let mut guard = self.unfinished.lock();
        let bytes = &mut guard.as_mut().ok_or_else(finished)?.bytes;
        if bytes.len() != size {
            *bytes = host_memory::zeroed(size)?;
        }
        bytes[offset..offset + piece.len()].copy_from_slice(piece);
        let Some(Unfinished { placeholder, bytes }) = guard.take_if(|_| is_last) else {
            return Ok(Completion::ready());
        };
        drop(guard);
        Ok(placeholder.fill(bytes.into()))
    }

    pub(crate) fn fail(&self, error: Error) -> Result<()> {
        let unfinished = self.unfinished.lock().take();
        unfinished.ok_or_else(finished)?.placeholder.fail(error);
        Ok(())
    }
}

impl Drop for PiecewiseUpload {
    fn drop(&mut self) {
        if let Some(unfinished) = self.unfinished.get_mut().take() {
            let message = "the transfer manager was destroyed before the buffer's last transfer";
            unfinished.placeholder.fail(Error::new(Code::Cancelled, message));
        }
    }
}

fn finished() -> Error {
    Error::invalid_argument("the buffer has had its last transfer, or has been given an error")
}
