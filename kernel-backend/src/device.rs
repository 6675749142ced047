//! A device.

use std::sync::Arc;

use pjrt_plugin_sdk::ir::{Module, Operation};
use pjrt_plugin_sdk::{Device, Health, MemoryStats, Result};
use stablehlo_codegen::Target;

use crate::Driver;
use crate::queue::Queue;

/// The device of a driver.
pub struct KernelDevice<D: Driver> {
    name: String,
    pub(crate) target: Target,
    pub(crate) queue: Arc<Queue<D>>,
}

impl<D: Driver> KernelDevice<D> {
    pub(crate) fn new(driver: D, index: usize) -> Result<Self> {
        Ok(Self {
            name: driver.name(),
            target: driver.target(),
            queue: Queue::new(driver, index)?.into(),
        })
    }

    /// Its driver.
    pub fn driver(&self) -> &D {
        &self.queue.driver
    }

    pub(crate) fn claims(&self, module: &Module, operation: &Operation) -> bool {
        operation.regions().is_empty() && self.driver().claims(module, operation)
    }

    /// Whether the two run the same schedules.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.name, &self.target) == (&other.name, &other.target)
    }
}

impl<D: Driver> Device for KernelDevice<D> {
    fn kind(&self) -> &str {
        &self.name
    }

    fn health(&self) -> Option<Health> {
        self.driver().health()
    }

    fn memory_stats(&self, stats: &mut MemoryStats) {
        *stats = self.queue.allocator.stats();
        if self.queue.memory_limit.is_none() {
            (stats.limit, stats.largest_free_block) = (None, None);
        }
    }
}
