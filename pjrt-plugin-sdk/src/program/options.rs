//! The few fields of XLA's `CompileOptionsProto` that concern a plugin.

use std::collections::{BTreeMap, HashSet};

use bytes::Bytes;
use prost::Message;

use crate::error::require;
use crate::stored_values::{StoredValue, restore_values};
use crate::{Error, NamedValues, Result};
use stablehlo_ir::limits::MAX_DEVICES;

#[derive(Message)]
struct OptionsMessage {
    #[prost(message, optional, tag = 3)]
    build: Option<BuildMessage>,
    #[prost(bool, tag = 4)]
    portable: bool,
    #[prost(btree_map = "string, message", tag = 7)]
    overrides: BTreeMap<String, StoredValue>,
}

#[derive(Message)]
struct BuildMessage {
    #[prost(int64, tag = 1)]
    device_ordinal: i64,
    #[prost(int64, tag = 4)]
    replicas: i64,
    #[prost(int64, tag = 5)]
    partitions: i64,
    #[prost(message, optional, tag = 9)]
    assignment: Option<AssignmentMessage>,
    #[prost(bool, repeated, tag = 12)]
    open_results: Vec<bool>,
    #[prost(bool, repeated, tag = 18)]
    open_parameters: Vec<bool>,
}

#[derive(Message)]
struct AssignmentMessage {
    #[prost(int32, tag = 1)]
    replicas: i32,
    #[prost(int32, tag = 2)]
    partitions: i32,
    #[prost(message, repeated, tag = 3)]
    by_partition: Vec<ReplicaIds>,
}

#[derive(Message)]
struct ReplicaIds {
    #[prost(int64, repeated, tag = 1)]
    ids: Vec<i64>,
}

/// The fields of the host's `CompileOptionsProto` that concern a plugin.
#[derive(Debug)]
pub struct CompileOptions {
    pub(crate) replicas: usize,
    pub(crate) partitions: usize,
    /// Device ids, at `replica * partitions + partition`. `None` if any one device will do.
    pub(crate) assignment: Option<Vec<usize>>,
    /// Whether the plugin may choose each sharding. One flag stands for all.
    pub(super) open_parameters: Vec<bool>,
    pub(super) open_results: Vec<bool>,
    pub(super) overrides: NamedValues,
    bytes: Bytes,
}

impl CompileOptions {
    /// `declared` is the program's own count of replicas and partitions, for options that have none.
    pub(super) fn parse(bytes: &[u8], declared: (usize, usize)) -> Result<Self> {
        let message = OptionsMessage::decode(bytes).map_err(|error| {
            Error::invalid_argument(format_args!(
                "the compile options are no CompileOptionsProto: {error}"
            ))
        })?;
        let build = message.build.unwrap_or_default();
        let assigned = build.assignment.as_ref().map_or((0, 0), |a| (a.replicas, a.partitions));
        let replicas = count("replicas", [build.replicas, assigned.0.into()], declared.0)?;
        let partitions = count("partitions", [build.partitions, assigned.1.into()], declared.1)?;
        let devices = replicas.saturating_mul(partitions);
        require!(
            devices <= MAX_DEVICES,
            "{replicas} replicas of {partitions} partitions exceed the limit of {MAX_DEVICES} devices"
        );
        let assignment = match &build.assignment {
            _ if message.portable => {
                require!(devices == 1, "a portable executable has one device, not {devices}");
                None
            }
            Some(assignment) => Some(assignment.ids(replicas, partitions)?),
            None if devices == 1 => Some(vec![build.device_ordinal.max(0) as usize]),
            None => Some((0..devices).collect()),
        };
        Ok(Self {
            replicas,
            partitions,
            assignment,
            open_parameters: build.open_parameters,
            open_results: build.open_results,
            overrides: restore_values(message.overrides),
            bytes: Bytes::copy_from_slice(bytes),
        })
    }

    /// How many copies of the whole program run side by side.
    pub fn replica_count(&self) -> usize {
        self.replicas
    }

    /// Over how many devices each replica is split.
    pub fn partition_count(&self) -> usize {
        self.partitions
    }

    /// The global id of each device, at `replica * partition_count + partition`. `None` for a
    /// portable program, which runs on whichever one device the host names at each launch.
    ///
    /// A stored executable may be loaded with another assignment, so compiled code should take
    /// the devices from [its launch](crate::LaunchContext::peers).
    pub fn device_assignment(&self) -> Option<&[usize]> {
        self.assignment.as_deref()
    }

    /// Whether a backend that partitions for itself may choose how each parameter is split. One
    /// flag stands for all, and none for no.
    pub fn open_parameters(&self) -> &[bool] {
        &self.open_parameters
    }

    /// The same for the results.
    pub fn open_results(&self) -> &[bool] {
        &self.open_results
    }

    /// The user's options for this compilation, such as `compiler_options` in `jax.jit`.
    pub fn overrides(&self) -> &NamedValues {
        &self.overrides
    }

    /// The whole message, serialized, for its other fields.
    pub fn as_bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// All that the compiled code may depend on, in a form that is the same in every process.
    pub(crate) fn describe_compilation(&self) -> String {
        let Self { replicas, partitions, open_parameters, open_results, overrides, .. } = self;
        format!("{replicas} {partitions} {open_parameters:?} {open_results:?} {overrides:?}")
    }

    /// A `DeviceAssignmentProto`, or nothing for a portable executable.
    pub(crate) fn encode_assignment(&self) -> Vec<u8> {
        let Some(ids) = &self.assignment else { return Vec::new() };
        let by_partition = (0..self.partitions).map(|partition| ReplicaIds {
            ids: ids[partition..].iter().step_by(self.partitions).map(|&id| id as i64).collect(),
        });
        let (replicas, partitions) = (self.replicas as i32, self.partitions as i32);
        AssignmentMessage { replicas, partitions, by_partition: by_partition.collect() }
            .encode_to_vec()
    }
}

/// The first of `stated` that is set, or else `declared`.
fn count(what: &str, stated: [i64; 2], declared: usize) -> Result<usize> {
    let Some(count) = stated.into_iter().find(|&count| count != 0) else {
        return Ok(declared.max(1));
    };
    require!(count > 0, "the compile options ask for {count} {what}");
    Ok(count as usize)
}

impl AssignmentMessage {
    fn ids(&self, replicas: usize, partitions: usize) -> Result<Vec<usize>> {
        require!(
            self.by_partition.len() == partitions
                && self.by_partition.iter().all(|column| column.ids.len() == replicas),
            "the device assignment is not for {replicas} replicas of {partitions} partitions"
        );
        let mut seen = HashSet::new();
        let positions = (0..replicas)
            .flat_map(|replica| self.by_partition.iter().map(move |column| column.ids[replica]));
        let ids = positions.map(|id| {
            require!(id >= 0, "the device assignment names device {id}");
            require!(seen.insert(id), "the device assignment names device {id} twice");
            Ok(id as usize)
        });
        ids.collect()
    }
}
