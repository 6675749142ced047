//! Allocations as large as a constant, whose failure must be an error rather than an abort.

use crate::error::{Error, Result};

/// Makes room for `more` bytes.
pub(crate) fn reserve(bytes: &mut Vec<u8>, more: usize) -> Result<()> {
    let needed = bytes.len().saturating_add(more);
    bytes.try_reserve(more).map_err(|_| Error::out_of_memory(needed))
}

pub(crate) fn with_capacity(length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reserve(&mut bytes, length).map(|()| bytes)
}

pub(crate) fn copy(source: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = with_capacity(source.len())?;
    bytes.extend_from_slice(source);
    Ok(bytes)
}
