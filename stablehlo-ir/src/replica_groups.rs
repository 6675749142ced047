//! Which devices take part together in a collective.
//!
//! The ids in an op's `replica_groups` stand for replicas, partitions or devices, according to its
//! [`Mode`]. This module turns them into ranks. The rank of a device is
//! `replica * partitions + partition`.
//!
//! ```
//! use stablehlo_ir::op::{AllReduce, ReplicaGroups};
//! use stablehlo_ir::replica_groups::{DeviceGroups, Grid};
//! use stablehlo_ir::Op;
//!
//! // Without a channel the ids are replicas, and each partition reduces by itself.
//! let ids = ReplicaGroups::Ids(vec![vec![1, 0]]);
//! let op = Op::AllReduce(AllReduce::default().replica_groups(ids));
//! let groups = DeviceGroups::of(&op, Grid::new(2, 2)?)?;
//! assert_eq!(groups.groups(), [[2, 0], [3, 1]]);
//!
//! let member = groups.find(1).expect("every device is in a group");
//! assert_eq!((member.group, member.position, member.ranks), (1, 1, &[3, 1][..]));
//! # Ok::<(), stablehlo_ir::Error>(())
//! ```

use crate::error::{Error, Result};
use crate::limits::MAX_DEVICES;
use crate::op::Op;

/// The devices that run a program: so many replicas of so many partitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    replicas: usize,
    partitions: usize,
}

impl Grid {
    /// Fails if the grid has no device, or more than [`MAX_DEVICES`].
    pub fn new(replicas: usize, partitions: usize) -> Result<Self> {
        if !(1..=MAX_DEVICES).contains(&replicas.saturating_mul(partitions)) {
            return Err(Error::invalid(format!(
                "{replicas} replicas of {partitions} partitions are not 1 to {MAX_DEVICES} devices"
            )));
        }
        Ok(Self { replicas, partitions })
    }

    /// The number of replicas.
    pub fn replicas(self) -> usize {
        self.replicas
    }

    /// The number of partitions of each replica.
    pub fn partitions(self) -> usize {
        self.partitions
    }

    /// The number of devices.
    pub fn device_count(self) -> usize {
        self.replicas * self.partitions
    }

    /// The rank of the device that runs this partition of this replica.
    pub fn rank(self, replica: usize, partition: usize) -> usize {
        replica * self.partitions + partition
    }
}

/// What the ids of a collective stand for. The names are those of the StableHLO specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Replicas. Each partition communicates by itself.
    CrossReplica,
    /// Partitions. Each replica communicates by itself.
    CrossPartition,
    /// Replicas, each with all of its partitions. A group lists the first partition of its
    /// replicas, then the second, and so on.
    CrossReplicaAndPartition,
    /// Ranks.
    FlattenedIds,
}

impl Mode {
    /// The mode that an op's channel and `use_global_device_ids` select, if it is a collective.
    pub fn of(op: &Op) -> Option<Self> {
        use Mode::*;
        let spanning = |global| if global { FlattenedIds } else { CrossReplicaAndPartition };
        let (channel, with_channel) = match op {
            Op::AllGather(op) => (op.channel_id, spanning(op.use_global_device_ids)),
            Op::AllReduce(op) => (op.channel_id, spanning(op.use_global_device_ids)),
            Op::ReduceScatter(op) => (op.channel_id, spanning(op.use_global_device_ids)),
            Op::CollectiveReduce(op) if op.use_global_device_ids => (op.channel_id, FlattenedIds),
            Op::CollectiveReduce(op) => (op.channel_id, CrossPartition),
            Op::AllToAll(op) => (op.channel_id, CrossPartition),
            Op::CollectiveBroadcast(op) => (op.channel_id, CrossPartition),
            Op::CollectivePermute(op) => (op.channel_id, CrossPartition),
            Op::CrossReplicaSum(_) => return Some(CrossReplica),
            _ => return None,
        };
        Some(if channel > 0 { with_channel } else { CrossReplica })
    }

    /// How many ids there are on a grid, and what they count.
    fn id_range(self, grid: Grid) -> (usize, &'static str) {
        match self {
            Self::CrossReplica | Self::CrossReplicaAndPartition => (grid.replicas, "replicas"),
            Self::CrossPartition => (grid.partitions, "partitions"),
            Self::FlattenedIds => (grid.device_count(), "devices"),
        }
    }

    fn check_ids(self, list: &str, ids: impl Iterator<Item = usize>, grid: Grid) -> Result<()> {
        let (count, unit) = self.id_range(grid);
        let mut seen = vec![false; count];
        for id in ids {
            let Some(was_seen) = seen.get_mut(id) else {
                return Err(Error::invalid(format!(
                    "id {id} is out of range in {list}: the number of {unit} is {count}"
                )));
            };
            if std::mem::replace(was_seen, true) {
                return Err(Error::invalid(format!("id {id} appears twice in {list}")));
            }
        }
        Ok(())
    }

    /// The groups of ranks that one group of ids stands for.
    fn expand(self, ids: &[usize], grid: Grid) -> Vec<Vec<usize>> {
        let in_partition = |partition| ids.iter().map(move |&id| grid.rank(id, partition));
        let in_replica = |replica| ids.iter().map(move |&id| grid.rank(replica, id));
        let (replicas, partitions) = (0..grid.replicas, 0..grid.partitions);
        match self {
            Self::CrossReplica => partitions.map(in_partition).map(Vec::from_iter).collect(),
            Self::CrossPartition => replicas.map(in_replica).map(Vec::from_iter).collect(),
            Self::CrossReplicaAndPartition => vec![partitions.flat_map(in_partition).collect()],
            Self::FlattenedIds => vec![ids.to_vec()],
        }
    }
}

/// The groups of a collective, as ranks. No device is in two of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceGroups(Vec<Vec<usize>>);

/// A device's place in [`DeviceGroups`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member<'a> {
    /// The index of its group in [`DeviceGroups::groups`].
    pub group: usize,
    /// Its index in `ranks`.
    pub position: usize,
    /// The devices of its group.
    pub ranks: &'a [usize],
}

impl DeviceGroups {
    /// The groups of any collective but `collective_permute`, which has [`DevicePairs`].
    ///
    /// Fails for any other op, for groups that are still given by mesh axes, and as
    /// [`new`](Self::new) does.
    pub fn of(op: &Op, grid: Grid) -> Result<Self> {
        let Some((mode, groups)) = Mode::of(op).zip(op.replica_groups()) else {
            return Err(Error::invalid(format!("{} has no replica groups", op.name())));
        };
        Self::new(mode, groups.ids()?, grid)
    }

    /// Resolves groups of ids. Fails if an id is out of range or repeated.
    ///
    /// Groups may differ in size: the readers drop the -1 that pads the shorter ones. An empty
    /// group is ignored, and no ids at all stand for one group of every id.
    pub fn new(mode: Mode, ids: &[Vec<usize>], grid: Grid) -> Result<Self> {
        mode.check_ids("replica_groups", ids.iter().flatten().copied(), grid)?;
        if ids.iter().all(Vec::is_empty) {
            return Ok(Self(mode.expand(&Vec::from_iter(0..mode.id_range(grid).0), grid)));
        }
        let stated = ids.iter().filter(|group| !group.is_empty());
        Ok(Self(stated.flat_map(|group| mode.expand(group, grid)).collect()))
    }

    /// Every group. The ranks of each are in the op's order, in which `all_gather` concatenates.
    ///
    /// The groups are in the op's order too. Where one group of ids stands for several, those
    /// follow each other by partition or by replica.
    pub fn groups(&self) -> &[Vec<usize>] {
        &self.0
    }

    /// The place of a device, or `None` if it is in no group.
    ///
    /// `collective_broadcast` may leave a device out, which then gets zeros. The other ops of the
    /// specification must name every device.
    pub fn find(&self, rank: usize) -> Option<Member<'_>> {
        self.0.iter().enumerate().find_map(|(group, ranks)| {
            let position = ranks.iter().position(|&member| member == rank)?;
            Some(Member { group, position, ranks })
        })
    }
}

/// Who sends to whom in a `collective_permute`, as ranks. No device sends or receives twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DevicePairs(Vec<(usize, usize)>);

impl DevicePairs {
    /// Fails for any other op, and if a source or a target is out of range or repeated.
    pub fn of(op: &Op, grid: Grid) -> Result<Self> {
        let (Op::CollectivePermute(permute), Some(mode)) = (op, Mode::of(op)) else {
            return Err(Error::invalid(format!("{} is not a collective_permute", op.name())));
        };
        let ids = &permute.source_target_pairs;
        mode.check_ids("the sources", ids.iter().map(|&(source, _)| source), grid)?;
        mode.check_ids("the targets", ids.iter().map(|&(_, target)| target), grid)?;
        let pairs = ids.iter().flat_map(|&(source, target)| mode.expand(&[source, target], grid));
        Ok(Self(pairs.map(|pair| (pair[0], pair[1])).collect()))
    }

    /// Every source with its target, in the order of [`DeviceGroups::groups`].
    pub fn pairs(&self) -> &[(usize, usize)] {
        &self.0
    }

    /// The device that `rank` sends to, which may be itself.
    pub fn target_of(&self, rank: usize) -> Option<usize> {
        self.0.iter().find(|&&(source, _)| source == rank).map(|&(_, target)| target)
    }

    /// The device that `rank` receives from. A device that has none gets zeros.
    pub fn source_of(&self, rank: usize) -> Option<usize> {
        self.0.iter().find(|&&(_, target)| target == rank).map(|&(source, _)| source)
    }
}
