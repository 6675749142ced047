//! What the runtime keeps for each device of this process.

use once_cell::sync::OnceCell;

use super::backend::AnyIssuer;
use crate::{MemoryStats, Result, WorkQueue};

pub(crate) struct LocalDevice {
    /// The position in `Client::devices`.
    pub(crate) index: usize,
    /// Unique across the processes of a job.
    pub(crate) id: usize,
    /// Starts this device's launches with collectives.
    lane: OnceCell<WorkQueue>,
    pub(super) issuer: Box<dyn AnyIssuer>,
}

impl LocalDevice {
    pub(super) fn new(issuer: Box<dyn AnyIssuer>, index: usize, id: usize) -> Self {
        issuer.trace_as(id);
        Self { index, id, lane: OnceCell::new(), issuer }
    }

    pub(super) fn lane(&self) -> Result<&WorkQueue> {
        self.lane.get_or_try_init(|| WorkQueue::new(format!("pjrt-lane-{}", self.id)))
    }

    pub(crate) fn memory_stats(&self) -> Result<MemoryStats> {
        self.issuer.memory_stats()
    }

    pub(crate) fn clear_memory_stats(&self) -> Result<()> {
        self.issuer.clear_memory_stats()
    }
}
