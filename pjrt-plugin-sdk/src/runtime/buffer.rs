//! A host's buffer: its type, its place, and whether it has been deleted or donated.

use std::sync::Arc;

use parking_lot::Mutex;
use stablehlo_ir::TensorType;

use super::contents::Contents;
use super::device::LocalDevice;
use super::value_type::ValueType;
use crate::error::require;
use crate::{Completion, Error, MemoryKind, Result};

pub(crate) struct BufferState {
    pub(crate) ty: ValueType,
    pub(crate) memory: MemoryKind,
    state: Mutex<State>,
    pub(crate) device: Arc<LocalDevice>,
}

struct State {
    contents: Result<Arc<Contents>, Gone>,
    /// One for each external reference. They outlast deletion.
    pins: Vec<Arc<Contents>>,
}

#[derive(Clone, Copy)]
pub(super) enum Gone {
    Deleted,
    Donated,
}

impl BufferState {
    pub(super) fn new(
        ty: ValueType,
        device: &Arc<LocalDevice>,
        memory: MemoryKind,
        contents: Arc<Contents>,
    ) -> Self {
        let state = Mutex::new(State { contents: Ok(contents), pins: Vec::new() });
        Self { ty, memory, state, device: device.clone() }
    }

    pub(crate) fn tensor_type(&self) -> &TensorType {
        self.ty.tensor()
    }

    pub(super) fn contents(&self) -> Result<Arc<Contents>> {
        self.state.lock().contents.clone().map_err(|gone| {
            Error::invalid_argument(match gone {
                Gone::Deleted => "the buffer has been deleted",
                Gone::Donated => "the buffer has been deleted or donated to an earlier execution",
            })
        })
    }

    pub(crate) fn is_deleted(&self) -> bool {
        self.state.lock().contents.is_err()
    }

    pub(crate) fn delete(&self) {
        self.give_up(Gone::Deleted);
    }

    pub(super) fn give_up(&self, why: Gone) {
        let mut state = self.state.lock();
        if state.contents.is_ok() {
            let contents = std::mem::replace(&mut state.contents, Err(why));
            // Dropping the contents runs vendor code.
            drop(state);
            drop(contents);
        }
    }

    pub(crate) fn ready_event(&self) -> Completion {
        self.contents().map_or_else(Completion::failed, |contents| contents.defined.clone())
    }

    /// Keeps the memory in place and unchanged, for a host that has its address.
    pub(crate) fn pin(&self) -> Result<()> {
        let contents = self.contents()?;
        self.state.lock().pins.push(contents);
        Ok(())
    }

    pub(crate) fn unpin(&self) -> Result<()> {
        let pin = self.state.lock().pins.pop();
        require!(pin.is_some(), "the buffer has no external reference to give up");
        Ok(())
    }

    /// Whether a host may read the value at its address.
    ///
    /// An unfinished buffer says no. A host would otherwise wait for the address, perhaps holding
    /// Python's lock, which the work may need for a callback.
    pub(crate) fn is_readable_in_place(&self) -> bool {
        self.contents().is_ok_and(|contents| {
            contents.defined.has_succeeded() && {
                let view = self.device.backend.host_view(contents.stored().buffer());
                matches!(view, Ok(Some(bytes)) if bytes.len() == self.tensor_type().byte_size())
            }
        })
    }

    /// Blocks until the value is ready.
    pub(crate) fn address(&self) -> Result<usize> {
        let pinned = self.state.lock().pins.last().cloned();
        let contents = pinned.map_or_else(|| self.contents(), Ok)?;
        contents.defined.wait()?;
        let address = self.device.backend.address(contents.stored().buffer())?;
        address.ok_or_else(|| Error::unimplemented("the backend gives no address for its buffers"))
    }
}
