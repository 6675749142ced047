use std::collections::BTreeMap;
use std::sync::Arc;

use stablehlo_ir::Op;
use stablehlo_ir::replica_groups::{DeviceGroups, DevicePairs};

use super::assignment::{Assignment, Peer};
use super::host_channels::HostChannels;
use crate::{Completion, Group, NamedValues, Result};

/// The addresses that a host gives to the handlers of custom calls, by the ids of their types.
pub(crate) type UserData = BTreeMap<i64, usize>;

/// All of a [`Launch`](super::Launch) but its buffers. Cheap to clone, and free to move to the
/// thread that does the work.
#[derive(Clone)]
pub struct LaunchContext {
    pub(crate) assignment: Arc<Assignment>,
    pub(crate) rank: usize,
    pub(crate) group: Group,
    pub(crate) host: HostChannels,
    pub(crate) options: Option<Arc<NamedValues>>,
    pub(crate) user_data: Option<Arc<UserData>>,
}

impl LaunchContext {
    /// The context of a program that runs alone on `device`, for tests and for wrappers.
    pub fn alone(device: usize) -> Self {
        let peer = Peer { rank: 0, id: device, process: 0, index: device };
        Self {
            assignment: Assignment::alone("main", peer).into(),
            rank: 0,
            group: Group::none(),
            host: HostChannels::none(),
            options: None,
            user_data: None,
        }
    }

    /// An index into [`Client::devices`](crate::Client::devices).
    pub fn device(&self) -> usize {
        self.this_peer().index
    }

    /// This device among the others: its rank, its global id and its process.
    pub fn this_peer(&self) -> Peer {
        self.assignment.peers[self.rank]
    }

    /// The device assignment: every device that runs the program, in any process, by rank.
    pub fn peers(&self) -> &[Peer] {
        &self.assignment.peers
    }

    /// The devices with which this one does the collective `op`, itself included, in the order of
    /// the op's replica group. Empty if it is in no group.
    ///
    /// It looks through all groups, so a backend with many devices keeps the answer.
    pub fn replica_group(&self, op: &Op) -> Result<Vec<Peer>> {
        let groups = DeviceGroups::of(op, self.assignment.grid)?;
        let ranks = groups.find(self.rank).map_or(&[][..], |member| member.ranks);
        Ok(ranks.iter().map(|&rank| self.peers()[rank]).collect())
    }

    /// For a `collective_permute`, the device that sends to this one and the device that this one
    /// sends to.
    pub fn source_and_target(&self, op: &Op) -> Result<(Option<Peer>, Option<Peer>)> {
        let pairs = DevicePairs::of(op, self.assignment.grid)?;
        let peer = |rank: Option<usize>| Some(self.peers()[rank?]);
        Ok((peer(pairs.source_of(self.rank)), peer(pairs.target_of(self.rank))))
    }

    /// The value of `stablehlo.replica_id`.
    pub fn replica_id(&self) -> usize {
        self.rank / self.partition_count()
    }

    /// The value of `stablehlo.partition_id`.
    pub fn partition_id(&self) -> usize {
        self.rank % self.partition_count()
    }

    /// How many replicas the program has.
    pub fn replica_count(&self) -> usize {
        self.assignment.grid.replicas()
    }

    /// How many partitions the program has.
    pub fn partition_count(&self) -> usize {
        self.assignment.grid.partitions()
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

    pub(crate) fn program_name(&self) -> &str {
        &self.assignment.program_name
    }

    /// Whether the launch may wait, while it runs, for other devices or for the host.
    pub(crate) fn is_interactive(&self) -> bool {
        self.group.exists() || self.host.exists()
    }

    /// Closes the channels once `launch` has ended, and gives the end that the host is told of.
    pub(crate) fn end_after(self, launch: Completion) -> Completion {
        let done = self.host.close_after(launch);
        self.group.leave_after(&done);
        done
    }
}
