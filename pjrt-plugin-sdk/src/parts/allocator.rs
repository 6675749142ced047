//! A caching allocator over a driver's own.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::segments::{Block, SegmentId, Segments};
use crate::{Code, Error, MemoryStats, Result};

/// How a [`CachingAllocator`] uses a device's memory. All sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AllocatorOptions {
    limit: usize,
    alignment: usize,
    segment_size: usize,
}

/// Keeps the device memory that buffers give up, and hands it out again. Cheap to clone.
///
/// It gets segments `S` from the driver, and frees one by dropping it. Small blocks share a
/// segment, and a large one has its own. When the limit is reached or the driver is out of memory,
/// it frees the segments that are not in use and tries again.
///
/// A block may be handed out as soon as it is dropped. The SDK drops a buffer only after the work
/// that uses it, so that is safe on any number of streams. Scratch memory of a launch can be
/// dropped earlier only if all work is on one stream.
///
/// ```
/// use pjrt_plugin_sdk::parts::{AllocatorOptions, CachingAllocator};
///
/// let allocator = CachingAllocator::new(AllocatorOptions::new(64 << 20), |size| {
///     Ok(vec![0_u8; size]) // The driver's `malloc`.
/// });
/// let (first, second) = (allocator.allocate(1000)?, allocator.allocate(1000)?);
/// assert!(std::ptr::eq(first.segment(), second.segment()));
/// assert_eq!((first.offset(), second.offset()), (0, 1024));
/// assert!(allocator.allocate(64 << 20).is_err());
/// # Ok::<(), pjrt_plugin_sdk::Error>(())
/// ```
pub struct CachingAllocator<S>(Arc<Shared<S>>);

/// Device memory from a [`CachingAllocator`]. Dropping it gives it back.
pub struct Allocation<S> {
    // The fields drop in this order, so that a trim that follows frees the segment at once.
    memory: Arc<S>,
    lease: Lease<S>,
}

struct Lease<S> {
    segment: SegmentId,
    range: Range<usize>,
    allocator: Arc<Shared<S>>,
}

struct Shared<S> {
    options: AllocatorOptions,
    state: Mutex<State<S>>,
    allocate_segment: Box<dyn Fn(usize) -> Result<S> + Send + Sync>,
}

struct State<S> {
    segments: Segments<S>,
    in_use: usize,
    peak: usize,
    allocations: u64,
    largest: usize,
}

impl AllocatorOptions {
    /// At most `limit` bytes, in blocks that are aligned to 256 and share segments of 2 MiB.
    pub fn new(limit: usize) -> Self {
        Self { limit, alignment: 256, segment_size: 2 << 20 }
    }

    /// What every offset and size is a multiple of.
    #[must_use]
    pub fn alignment(self, bytes: usize) -> Self {
        Self { alignment: bytes.max(1), ..self }
    }

    /// The size of the segments that blocks share. With zero, every block has a segment of its
    /// own. With the limit, one segment is the whole memory, as on a device without a `malloc`.
    #[must_use]
    pub fn segment_size(self, bytes: usize) -> Self {
        Self { segment_size: bytes, ..self }
    }
}

impl<S> CachingAllocator<S> {
    /// `allocate_segment` gives so many bytes of the driver's memory, or RESOURCE_EXHAUSTED. It is
    /// called on any thread, but never on two at once, and must not use the allocator.
    pub fn new(
        options: AllocatorOptions,
        allocate_segment: impl Fn(usize) -> Result<S> + Send + Sync + 'static,
    ) -> Self {
        let state =
            State { segments: Segments::new(), in_use: 0, peak: 0, allocations: 0, largest: 0 };
        let allocate_segment = Box::new(allocate_segment);
        Self(Arc::new(Shared { options, state: Mutex::new(state), allocate_segment }))
    }

    /// At least `bytes` bytes, whose contents are whatever was there, or RESOURCE_EXHAUSTED.
    pub fn allocate(&self, bytes: usize) -> Result<Allocation<S>> {
        let state = &mut *self.0.state.lock();
        let size = bytes.max(1).checked_next_multiple_of(self.0.options.alignment);
        let block = match size {
            Some(size) => self.0.find_block(&mut state.segments, size)?,
            None => None,
        };
        let Some(Block { memory, segment, range }) = block else {
            return Err(Error::resource_exhausted(format_args!(
                "out of device memory for {bytes} bytes: {} of {} are in use, and the largest free \
                 block has {}",
                state.in_use,
                self.0.options.limit,
                state.segments.largest_gap()
            )));
        };
        state.in_use += range.len();
        state.peak = state.peak.max(state.in_use);
        state.largest = state.largest.max(range.len());
        state.allocations += 1;
        Ok(Allocation { memory, lease: Lease { segment, range, allocator: self.0.clone() } })
    }

    /// Gives the driver back every segment that is not in use.
    pub fn trim(&self) {
        self.0.state.lock().segments.remove_unused();
    }

    /// What [`Device::memory_stats`](crate::Device::memory_stats) reports. Sizes include padding.
    pub fn stats(&self) -> MemoryStats {
        let (state, limit) = (self.0.state.lock(), self.0.options.limit);
        let segments = &state.segments;
        let obtainable = limit - (segments.bytes() - segments.unused_bytes());
        let obtainable = obtainable - obtainable % self.0.options.alignment;
        MemoryStats {
            in_use: state.in_use as u64,
            peak_in_use: Some(state.peak as u64),
            allocations: Some(state.allocations),
            largest_allocation: Some(state.largest as u64),
            limit: Some(limit as u64),
            largest_free_block: Some(obtainable.max(segments.largest_gap()) as u64),
            pool: Some(segments.bytes() as u64),
        }
    }

    /// Starts the peak and the counts afresh, for
    /// [`Client::clear_memory_stats`](crate::Client::clear_memory_stats).
    pub fn clear_stats(&self) {
        let state = &mut *self.0.state.lock();
        (state.peak, state.allocations, state.largest) = (state.in_use, 0, 0);
    }
}

impl<S> Shared<S> {
    /// `None` if memory has run out. `size` is aligned.
    fn find_block(&self, segments: &mut Segments<S>, size: usize) -> Result<Option<Block<S>>> {
        let AllocatorOptions { limit, alignment, segment_size } = self.options;
        let shared_size = segment_size.min(limit) / alignment * alignment;
        let is_shared = size <= shared_size;
        // Eight sizes for each power of two let a segment serve arrays of nearly the same size.
        let step = (1_usize << size.ilog2().saturating_sub(3)).next_multiple_of(alignment);
        let rounded = size.checked_next_multiple_of(step).unwrap_or(size);
        let cached = is_shared.then(|| segments.take_gap(size)).flatten();
        if let Some(block) = cached.or_else(|| segments.take_idle(size, rounded)) {
            return Ok(Some(block));
        }

        let roomy = if is_shared { (shared_size, Some(size)) } else { (rounded, None) };
        if let Some(block) = self.grow(segments, roomy)? {
            return Ok(Some(block));
        }
        segments.remove_unused();
        match self.grow(segments, roomy)? {
            None if roomy.0 > size => self.grow(segments, (size, None)),
            block => Ok(block),
        }
    }

    /// Takes a new segment's size, and that of its first block if it is to be shared.
    fn grow(
        &self,
        segments: &mut Segments<S>,
        (size, first): (usize, Option<usize>),
    ) -> Result<Option<Block<S>>> {
        if size > self.options.limit - segments.bytes() {
            return Ok(None);
        }
        match (self.allocate_segment)(size) {
            Ok(memory) => Ok(Some(segments.add(memory, size, first))),
            Err(error) if error.code() == Code::ResourceExhausted => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl<S> Allocation<S> {
    /// The driver's allocation that this is a part of.
    pub fn segment(&self) -> &S {
        &self.memory
    }

    /// Where this starts in its segment.
    pub fn offset(&self) -> usize {
        self.lease.range.start
    }

    /// The bytes that may be used, which are at least those that were asked for.
    pub fn size(&self) -> usize {
        self.lease.range.len()
    }
}

impl<S> Drop for Lease<S> {
    fn drop(&mut self) {
        let mut state = self.allocator.state.lock();
        state.in_use -= self.range.len();
        state.segments.give_back(self.segment, self.range.clone());
    }
}

impl<S> Clone for CachingAllocator<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S> fmt::Debug for CachingAllocator<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CachingAllocator").field(&self.stats()).finish()
    }
}

impl<S> fmt::Debug for Allocation<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Allocation({:?} of segment {})", self.lease.range, self.lease.segment)
    }
}
