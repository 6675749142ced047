//! The SDK's own count of a device's memory.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::MemoryStats;

/// The bytes of the live buffers in a device's own memory.
#[derive(Default)]
pub(super) struct Usage {
    in_use: AtomicU64,
    peak: AtomicU64,
    allocations: AtomicU64,
    largest: AtomicU64,
}

impl Usage {
    pub(super) fn add(&self, bytes: u64) {
        let raise = |record: &AtomicU64, value: u64| {
            if record.load(Relaxed) < value {
                record.fetch_max(value, Relaxed);
            }
        };
        raise(&self.peak, self.in_use.fetch_add(bytes, Relaxed).wrapping_add(bytes));
        raise(&self.largest, bytes);
        self.allocations.fetch_add(1, Relaxed);
    }

    pub(super) fn remove(&self, bytes: u64) {
        self.in_use.fetch_sub(bytes, Relaxed);
    }

    pub(super) fn stats(&self) -> MemoryStats {
        MemoryStats {
            in_use: self.in_use.load(Relaxed),
            peak_in_use: Some(self.peak.load(Relaxed)),
            allocations: Some(self.allocations.load(Relaxed)),
            largest_allocation: Some(self.largest.load(Relaxed)),
            ..MemoryStats::default()
        }
    }

    pub(super) fn clear(&self) {
        self.peak.store(self.in_use.load(Relaxed), Relaxed);
        self.allocations.store(0, Relaxed);
        self.largest.store(0, Relaxed);
    }
}
