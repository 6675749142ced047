use std::sync::Arc;

use super::{Group, HostChannels};
use crate::NamedValues;

/// All of a [`Launch`](super::Launch) but its buffers. Cheap to clone, and free to move to the
/// thread that does the work.
#[derive(Clone)]
pub struct LaunchContext {
    pub(crate) device: usize,
    /// `replica_id * partition_count + partition_id`
    pub(crate) position: usize,
    pub(crate) replica_count: usize,
    pub(crate) partition_count: usize,
    pub(crate) group: Group,
    pub(crate) host: HostChannels,
    pub(crate) options: Option<Arc<NamedValues>>,
}

impl LaunchContext {
    /// The context of a program that runs alone on `device`, for tests and for wrappers.
    pub fn alone(device: usize) -> Self {
        Self {
            device,
            position: 0,
            replica_count: 1,
            partition_count: 1,
            group: Group::none(),
            host: HostChannels::none(),
            options: None,
        }
    }

    /// An index into [`Client::devices`](crate::Client::devices).
    pub fn device(&self) -> usize {
        self.device
    }

    /// The value of `stablehlo.replica_id`.
    pub fn replica_id(&self) -> usize {
        self.position / self.partition_count
    }

    /// The value of `stablehlo.partition_id`.
    pub fn partition_id(&self) -> usize {
        self.position % self.partition_count
    }

    /// How many replicas the program has.
    pub fn replica_count(&self) -> usize {
        self.replica_count
    }

    /// How many partitions the program has.
    pub fn partition_count(&self) -> usize {
        self.partition_count
    }

    /// The way to the other devices that run the program, for collectives.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The way to the host, for `stablehlo.send` and `stablehlo.recv`.
    pub fn host(&self) -> &HostChannels {
        &self.host
    }

    /// Options that the host gave for this execution alone.
    pub fn options(&self) -> &NamedValues {
        static NONE: NamedValues = NamedValues::new();
        self.options.as_deref().unwrap_or(&NONE)
    }
}
