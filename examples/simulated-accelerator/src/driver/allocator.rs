//! First-fit allocation of a card's words.

use std::collections::BTreeMap;
use std::ops::Range;

use pjrt_plugin_sdk::{Error, Result};

use crate::hardware::WORD_BYTES;

pub(super) struct Allocator {
    /// The end of each free range, by its start. No two touch.
    free: BTreeMap<usize, usize>,
    capacity: usize,
    in_use: usize,
    peak: usize,
}

/// In bytes, padding included.
pub(crate) struct Usage {
    pub(crate) capacity: usize,
    pub(crate) in_use: usize,
    pub(crate) peak: usize,
    pub(crate) largest_free: usize,
}

impl Allocator {
    pub(super) fn new(capacity: usize) -> Self {
        Self { free: [(0, capacity)].into(), capacity, in_use: 0, peak: 0 }
    }

    pub(super) fn allocate(&mut self, words: usize) -> Result<usize> {
        if words == 0 {
            return Ok(0);
        }
        let Some((&start, &end)) = self.free.iter().find(|&(start, end)| end - start >= words)
        else {
            let Usage { capacity, in_use, largest_free, .. } = self.usage();
            return Err(Error::resource_exhausted(format_args!(
                "out of device memory for {} bytes: {in_use} of {capacity} are in use, and the \
                 largest free block has {largest_free}",
                words.saturating_mul(WORD_BYTES)
            )));
        };
        self.free.remove(&start);
        if start + words < end {
            self.free.insert(start + words, end);
        }
        self.in_use += words;
        self.peak = self.peak.max(self.in_use);
        Ok(start)
    }

    pub(super) fn free(&mut self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        self.in_use -= range.len();
        let end = self.free.remove(&range.end).unwrap_or(range.end);
        let below = self.free.range(..range.start).next_back();
        let start =
            below.filter(|&(_, &end)| end == range.start).map_or(range.start, |(&start, _)| start);
        self.free.insert(start, end);
    }

    pub(super) fn usage(&self) -> Usage {
        let largest_free = self.free.iter().map(|(start, end)| end - start).max().unwrap_or(0);
        let [capacity, in_use, peak, largest_free] =
            [self.capacity, self.in_use, self.peak, largest_free].map(|words| words * WORD_BYTES);
        Usage { capacity, in_use, peak, largest_free }
    }
}
