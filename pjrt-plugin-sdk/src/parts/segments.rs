//! The bookkeeping of an allocator: which ranges of the driver's allocations are free.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

pub(super) type SegmentId = u64;

/// The driver's allocations `S`.
pub(super) struct Segments<S> {
    all: HashMap<SegmentId, Segment<S>>,
    /// The free ranges of shared segments, as their size, segment and start.
    gaps: BTreeSet<(usize, SegmentId, usize)>,
    /// The unused segments that serve one block each, by size.
    idle: BTreeSet<(usize, SegmentId)>,
    next_id: SegmentId,
    bytes: usize,
}

struct Segment<S> {
    memory: Arc<S>,
    size: usize,
    /// For a shared segment, the end of each free range by its start. No two touch.
    free: Option<BTreeMap<usize, usize>>,
}

/// A range of a segment that is in use.
pub(super) struct Block<S> {
    pub(super) memory: Arc<S>,
    pub(super) segment: SegmentId,
    pub(super) range: Range<usize>,
}

impl<S> Segments<S> {
    pub(super) fn new() -> Self {
        let (all, gaps, idle) = Default::default();
        Self { all, gaps, idle, next_id: 0, bytes: 0 }
    }

    /// Of all segments, in use or not.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The bytes that [`remove_unused`](Self::remove_unused) would remove.
    pub(super) fn unused_bytes(&self) -> usize {
        self.unused().map(|(size, _)| size).sum()
    }

    pub(super) fn largest_gap(&self) -> usize {
        self.gaps.last().map_or(0, |&(size, ..)| size)
    }

    /// Takes `size` bytes from the smallest gap that has them.
    pub(super) fn take_gap(&mut self, size: usize) -> Option<Block<S>> {
        let &(room, id, start) = self.gaps.range((size, 0, 0)..).next()?;
        self.remove_gap(id, start..start + room);
        self.add_gap(id, start + size..start + room);
        Some(self.block(id, start..start + size))
    }

    /// Takes the smallest idle segment whose size is within these bounds.
    pub(super) fn take_idle(&mut self, smallest: usize, largest: usize) -> Option<Block<S>> {
        let &(size, id) = self.idle.range((smallest, 0)..=(largest, SegmentId::MAX)).next()?;
        self.idle.remove(&(size, id));
        Some(self.block(id, 0..size))
    }

    /// Adds a segment and takes its start: `first` bytes if it is to be shared, or else all of it.
    pub(super) fn add(&mut self, memory: S, size: usize, first: Option<usize>) -> Block<S> {
        let id = self.next_id;
        (self.next_id, self.bytes) = (id + 1, self.bytes + size);
        let free = first.map(|_| BTreeMap::new());
        self.all.insert(id, Segment { memory: Arc::new(memory), size, free });
        let taken = first.unwrap_or(size);
        self.add_gap(id, taken..size);
        self.block(id, 0..taken)
    }

    pub(super) fn give_back(&mut self, id: SegmentId, range: Range<usize>) {
        let Some(free) = &self.all[&id].free else {
            self.idle.insert((range.len(), id));
            return;
        };
        let below = free.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        let start = below.map_or(range.start, |(&start, _)| start);
        let end = free.get(&range.end).copied().unwrap_or(range.end);
        self.remove_gap(id, start..range.start);
        self.remove_gap(id, range.end..end);
        self.add_gap(id, start..end);
    }

    /// Removes the segments that hold no block. Dropping them frees them.
    pub(super) fn remove_unused(&mut self) -> Vec<Arc<S>> {
        let unused: Vec<_> = self.unused().collect();
        self.idle.clear();
        let removed = unused.into_iter().filter_map(|(size, id)| {
            self.gaps.remove(&(size, id, 0));
            self.bytes -= size;
            Some(self.all.remove(&id)?.memory)
        });
        removed.collect()
    }

    fn unused(&self) -> impl Iterator<Item = (usize, SegmentId)> {
        let whole = self.gaps.iter().filter(|(size, id, _)| self.all[id].size == *size);
        whole.map(|&(size, id, _)| (size, id)).chain(self.idle.iter().copied())
    }

    fn block(&self, segment: SegmentId, range: Range<usize>) -> Block<S> {
        Block { memory: self.all[&segment].memory.clone(), segment, range }
    }

    fn add_gap(&mut self, id: SegmentId, range: Range<usize>) {
        if let Some(free) = self.free_ranges(id, &range) {
            free.insert(range.start, range.end);
            self.gaps.insert((range.len(), id, range.start));
        }
    }

    fn remove_gap(&mut self, id: SegmentId, range: Range<usize>) {
        if let Some(free) = self.free_ranges(id, &range) {
            free.remove(&range.start);
            self.gaps.remove(&(range.len(), id, range.start));
        }
    }

    /// `None` if `range` is empty, and so no gap.
    fn free_ranges(
        &mut self,
        id: SegmentId,
        range: &Range<usize>,
    ) -> Option<&mut BTreeMap<usize, usize>> {
        self.all.get_mut(&id)?.free.as_mut().filter(|_| !range.is_empty())
    }
}
