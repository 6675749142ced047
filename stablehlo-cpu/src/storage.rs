//! The memory behind a tensor. Every allocation that grows with the data goes through here, so
//! that running out of memory is an error.

use std::sync::Arc;

use bytemuck::Zeroable;
use bytes::Bytes;

use crate::error::{Error, Result};

/// Hosts read results in place only if they are aligned to this.
const ALIGNMENT: usize = 64;

/// Shared, copy-on-write bytes.
#[derive(Clone)]
pub(crate) enum Storage {
    /// Scalars and the like need no allocation.
    Inline { bits: [u64; 2], length: u8 },
    /// An allocation of ours, whose data begins at the first aligned byte.
    Owned { padded: Arc<Vec<u8>>, start: u8 },
    /// Someone else's memory, which is never written.
    Foreign(Bytes),
}

impl Storage {
    pub(crate) fn zeroed(length: usize) -> Result<Self> {
        if length <= size_of::<[u64; 2]>() {
            return Ok(Self::Inline { bits: [0; 2], length: length as u8 });
        }
        let mut padded = zeroed_vec::<u8>(length.saturating_add(ALIGNMENT - 1))?;
        let start = padded.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        padded.truncate(start + length);
        Ok(Self::Owned { padded: Arc::new(padded), start: start as u8 })
    }

    pub(crate) fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut storage = Self::zeroed(bytes.len())?;
        storage.bytes_mut()?.copy_from_slice(bytes);
        Ok(storage)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Inline { bits, length } => &bytemuck::bytes_of(bits)[..usize::from(*length)],
            Self::Owned { padded, start } => &padded[usize::from(*start)..],
            Self::Foreign(bytes) => bytes,
        }
    }

    /// The bytes to write, copied first if anything else can read them.
    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        let shared = match self {
            Self::Inline { .. } => false,
            Self::Owned { padded, .. } => Arc::strong_count(padded) > 1,
            Self::Foreign(_) => true,
        };
        if shared {
            *self = Self::copy_of(self.bytes())?;
        }
        Ok(match self {
            Self::Inline { bits, length } => {
                &mut bytemuck::bytes_of_mut(bits)[..usize::from(*length)]
            }
            Self::Owned { padded, start } => &mut Arc::make_mut(padded)[usize::from(*start)..],
            Self::Foreign(_) => unreachable!("foreign memory was copied above"),
        })
    }
}

/// Scratch space.
pub(crate) fn zeroed_vec<T: Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(length).map_err(|()| {
        Error::out_of_memory(format_args!("{} bytes", length.saturating_mul(size_of::<T>())))
    })
}
