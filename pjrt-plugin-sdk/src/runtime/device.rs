//! What the SDK keeps for each device of this process.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use once_cell::sync::OnceCell;

use super::backend::{Backend, Issued};
use crate::{Completion, Event, Health, MemoryKind, MemoryStats, Placement, Result, WorkQueue};

pub(crate) struct LocalDevice {
    /// The position in `Client::devices`.
    pub(crate) index: usize,
    /// Unique across the processes of a job.
    pub(crate) id: usize,
    pub(super) usage: Usage,
    health: Option<Health>,
    /// Starts this device's launches with collectives.
    lane: OnceCell<WorkQueue>,
    pub(super) backend: Arc<dyn Backend>,
}

/// The bytes of the live buffers in a device's own memory.
#[derive(Default)]
pub(super) struct Usage {
    in_use: AtomicU64,
    peak: AtomicU64,
    allocations: AtomicU64,
    largest: AtomicU64,
}

impl LocalDevice {
    pub(super) fn new(
        backend: Arc<dyn Backend>,
        index: usize,
        id: usize,
        health: Option<Health>,
    ) -> Self {
        Self { index, id, usage: Usage::default(), health, lane: OnceCell::new(), backend }
    }

    pub(super) fn placement(&self, memory: MemoryKind) -> Placement {
        Placement::new(self.index, memory)
    }

    pub(super) fn check_health(&self) -> Result<()> {
        self.health.as_ref().map_or(Ok(()), Health::check)
    }

    /// Makes `work`, which belongs to this device alone, fail if the device is lost.
    pub(super) fn watch(&self, work: &Completion) {
        if let Some(health) = &self.health {
            health.watch(work);
        }
    }

    /// An event that follows `gate`, but fails early if the device is lost.
    pub(super) fn unless_lost(&self, gate: Completion) -> Completion {
        if self.health.is_none() || gate.is_ready() {
            return gate;
        }
        let (promise, follower) = Completion::pending();
        gate.on_ready(promise);
        self.watch(&follower);
        follower
    }

    /// Starts work, unless the device is lost.
    pub(super) fn issue(
        &self,
        start: impl FnOnce(&dyn Backend) -> Result<Issued>,
    ) -> Result<Issued> {
        self.check_health()?;
        start(&*self.backend).inspect(|issued| self.watch(&issued.done))
    }

    pub(super) fn lane(&self) -> Result<&WorkQueue> {
        self.lane.get_or_try_init(|| WorkQueue::new(format!("pjrt-lane-{}", self.id)))
    }

    pub(crate) fn memory_stats(&self) -> Result<MemoryStats> {
        let mut stats = MemoryStats {
            in_use: self.usage.in_use.load(Relaxed),
            peak_in_use: Some(self.usage.peak.load(Relaxed)),
            allocations: Some(self.usage.allocations.load(Relaxed)),
            largest_allocation: Some(self.usage.largest.load(Relaxed)),
            ..MemoryStats::default()
        };
        self.backend.memory_stats(self.index, &mut stats).map(|()| stats)
    }

    /// Starts the peak and the counts afresh.
    pub(crate) fn clear_memory_stats(&self) {
        self.usage.peak.store(self.usage.in_use.load(Relaxed), Relaxed);
        self.usage.allocations.store(0, Relaxed);
        self.usage.largest.store(0, Relaxed);
    }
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
}
