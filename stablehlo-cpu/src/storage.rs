//! The memory behind a tensor. Every allocation that grows with the data goes through here, so
//! that running out of memory is an error.

use std::sync::Arc;

use bytemuck::Zeroable;
use bytes::Bytes;
use stablehlo_cpu_kernels::{Block, FloatMode};

use crate::error::{Error, Result};
use crate::scalar::Bits;

/// Hosts read results in place only if they are aligned to this.
const ALIGNMENT: usize = 64;
/// Below this, `malloc` is quicker than our heap, zeroing included.
const SMALLEST_BLOCK: usize = 4096;

/// Shared, copy-on-write bytes.
#[derive(Clone)]
pub(crate) enum Storage {
    /// Scalars and the like need no allocation.
    Inline { bits: [u64; 2], length: u8 },
    /// An allocation of ours, whose data begins at the first aligned byte.
    Owned { padded: Arc<Vec<u8>>, start: u8 },
    /// A large allocation of ours that nothing zeroed.
    Recycled(Arc<Block>),
    /// Someone else's memory, which is never written.
    Foreign(Arc<ForeignBytes>),
}

pub(crate) struct ForeignBytes {
    bytes: Bytes,
    /// Whether the owner cannot write it either.
    is_frozen: bool,
}

impl Drop for ForeignBytes {
    fn drop(&mut self) {
        // This may call the owner's code in the middle of a run that flushes subnormals.
        FloatMode::Ieee.run(|| self.bytes = Bytes::new());
    }
}

impl Default for Storage {
    #[inline]
    fn default() -> Self {
        Self::Inline { bits: [0; 2], length: 0 }
    }
}

impl Storage {
    pub(crate) fn scalar(width: usize, bits: Bits) -> Self {
        Self::Inline { bits: bytemuck::cast(bits), length: width as u8 }
    }

    pub(crate) fn foreign(bytes: Bytes) -> Self {
        Self::Foreign(Arc::new(ForeignBytes { bytes, is_frozen: false }))
    }

    /// For bytes that nobody can write.
    pub(crate) fn frozen(bytes: Bytes) -> Self {
        Self::Foreign(Arc::new(ForeignBytes { bytes, is_frozen: true }))
    }

    pub(crate) fn is_frozen(&self) -> bool {
        matches!(self, Self::Foreign(foreign) if foreign.is_frozen)
    }

    /// For a caller that writes every byte.
    #[inline]
    pub(crate) fn unspecified(length: usize) -> Result<Self> {
        if length < SMALLEST_BLOCK {
            return Self::zeroed(length);
        }
        let block = Block::new(length)
            .ok_or_else(|| Error::out_of_memory(format_args!("{length} bytes")))?;
        Ok(Self::Recycled(Arc::new(block)))
    }

    #[inline]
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
        let mut storage = Self::unspecified(bytes.len())?;
        storage.bytes_mut()?.copy_from_slice(bytes);
        Ok(storage)
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Inline { bits, length } => &bytemuck::bytes_of(bits)[..usize::from(*length)],
            Self::Owned { padded, start } => &padded[usize::from(*start)..],
            Self::Recycled(block) => block,
            Self::Foreign(foreign) => &foreign.bytes,
        }
    }

    /// Whether it is an allocation of ours that nothing else can read.
    #[inline]
    pub(crate) fn is_exclusive(&self) -> bool {
        match self {
            Self::Owned { padded, .. } => Arc::strong_count(padded) == 1,
            Self::Recycled(block) => Arc::strong_count(block) == 1,
            Self::Inline { .. } | Self::Foreign(_) => false,
        }
    }

    /// The bytes to write, copied first if anything else can read them.
    #[inline]
    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        if !matches!(self, Self::Inline { .. }) && !self.is_exclusive() {
            *self = Self::copy_of(self.bytes())?;
        }
        Ok(match self {
            Self::Inline { bits, length } => {
                &mut bytemuck::bytes_of_mut(bits)[..usize::from(*length)]
            }
            Self::Owned { padded, start } => &mut Arc::make_mut(padded)[usize::from(*start)..],
            Self::Recycled(block) => Arc::get_mut(block).expect("shared memory was copied above"),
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
