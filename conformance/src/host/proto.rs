//! The few fields of XLA's protocol buffers that a host must write or read.

use prost::Message;

use super::error::{Error, Result};

/// `CompileOptionsProto`.
#[derive(Clone, PartialEq, Message)]
pub struct CompileOptions {
    #[prost(message, required, tag = "3")]
    pub build: BuildOptions,
    #[prost(bool, tag = "4")]
    pub portable: bool,
}

/// `ExecutableBuildOptionsProto`.
#[derive(Clone, PartialEq, Message)]
pub struct BuildOptions {
    #[prost(int64, tag = "1")]
    pub device_ordinal: i64,
    #[prost(int64, tag = "4")]
    pub replicas: i64,
    #[prost(int64, tag = "5")]
    pub partitions: i64,
    #[prost(bool, tag = "6")]
    pub use_spmd: bool,
    #[prost(message, optional, tag = "9")]
    pub assignment: Option<DeviceAssignment>,
    #[prost(bool, repeated, tag = "12")]
    pub plugin_shards_outputs: Vec<bool>,
    #[prost(bool, tag = "19")]
    pub use_shardy: bool,
}

/// `DeviceAssignmentProto`.
#[derive(Clone, PartialEq, Message)]
pub struct DeviceAssignment {
    #[prost(int32, tag = "1")]
    replicas: i32,
    #[prost(int32, tag = "2")]
    partitions: i32,
    #[prost(message, repeated, tag = "3")]
    by_partition: Vec<ReplicaDevices>,
}

#[derive(Clone, PartialEq, Message)]
struct ReplicaDevices {
    #[prost(int64, repeated, tag = "1")]
    ids: Vec<i64>,
}

impl CompileOptions {
    /// Options for the devices `ids`, listed replica by replica.
    pub fn new(ids: &[i32], partitions: usize) -> Self {
        let replicas = ids.len() / partitions;
        let column = |partition| ReplicaDevices {
            ids: ids.iter().skip(partition).step_by(partitions).map(|&id| id.into()).collect(),
        };
        let assignment = DeviceAssignment {
            replicas: replicas as i32,
            partitions: partitions as i32,
            by_partition: (0..partitions).map(column).collect(),
        };
        let build = BuildOptions {
            device_ordinal: -1,
            replicas: replicas as i64,
            partitions: partitions as i64,
            use_spmd: partitions > 1,
            assignment: Some(assignment),
            ..Default::default()
        };
        Self { build, portable: false }
    }
}

/// `OpSharding`.
#[derive(Clone, PartialEq, Message)]
pub struct OpSharding {
    #[prost(int32, tag = "1")]
    pub kind: i32,
    #[prost(int64, repeated, tag = "3")]
    pub tile_dims: Vec<i64>,
    /// Empty when the order is given as an iota.
    #[prost(int64, repeated, tag = "4")]
    pub devices: Vec<i64>,
}

impl OpSharding {
    pub const REPLICATED: i32 = 0;
    pub const TILED: i32 = 3;
}

/// `HloModuleProtoWithConfig`.
#[derive(Clone, PartialEq, Message)]
pub struct HloWithConfig {
    #[prost(message, required, tag = "1")]
    pub module: HloModule,
}

/// `HloModuleProto`.
#[derive(Clone, PartialEq, Message)]
pub struct HloModule {
    #[prost(bytes = "vec", repeated, tag = "3")]
    pub computations: Vec<Vec<u8>>,
    #[prost(message, optional, tag = "12")]
    pub output_sharding: Option<OpSharding>,
}

/// The dimensions in a serialized `ShapeProto`.
pub(super) fn dims_of_shape(bytes: &[u8]) -> Result<Vec<i64>> {
    #[derive(Clone, PartialEq, Message)]
    struct Shape {
        #[prost(int64, repeated, tag = "3")]
        dims: Vec<i64>,
    }
    Ok(Shape::decode(bytes)?.dims)
}

impl From<prost::DecodeError> for Error {
    fn from(error: prost::DecodeError) -> Self {
        Self::Broken(format!("the plugin gave a malformed protocol buffer: {error}"))
    }
}
