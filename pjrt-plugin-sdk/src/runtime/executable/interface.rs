//! The parameters and results of an executable, as one device sees them.

use std::collections::HashSet;
use std::sync::Arc;

use prost::Message;
use stablehlo_ir::{Sharding, Type};

use crate::error::require;
use crate::launch::Results;
use crate::runtime::value_type::ValueType;
use crate::{Description, Error, MemoryKind, Program, Result, Topology};

pub(crate) struct Interface {
    pub(crate) parameters: Vec<Port>,
    pub(crate) results: Vec<Port>,
    pub(super) launch_results: Arc<Results>,
}

pub(crate) struct Port {
    pub(crate) ty: ValueType,
    pub(crate) memory: MemoryKind,
    pub(super) sharding: Sharding,
    pub(super) donated: bool,
}

impl Interface {
    pub(super) fn new(program: &Program, description: &Description) -> Result<Self> {
        let signature = program.signature();
        let replicated = |count| vec![Sharding::Replicated; count];
        let (parameter_shardings, result_shardings) =
            match (&description.parameter_shardings, &description.result_shardings) {
                (Some(parameters), Some(results)) => (parameters.clone(), results.clone()),
                (Some(_), None) | (None, Some(_)) => {
                    let message =
                        "the backend must describe the shardings of both parameters and results";
                    return Err(Error::internal(message));
                }
                (None, None) if program.partition_count() == 1 => {
                    (replicated(signature.params().len()), replicated(signature.results().len()))
                }
                (None, None) => {
                    let per_device = program.per_device()?;
                    (per_device.parameter_shardings().into(), per_device.result_shardings().into())
                }
            };
        let partitions = program.partition_count();
        let mut parameters =
            ports("parameter", signature.params(), parameter_shardings, partitions)?;
        let results = ports("result", signature.results(), result_shardings, partitions)?;
        keep_useless_donors(&mut parameters, signature.params(), &results);
        let places = results.iter().map(|port| (port.ty.tensor().clone(), port.memory));
        Ok(Self { parameters, launch_results: Results::new(places).into(), results })
    }

    pub(super) fn check_memories(&self, topology: &Topology, device: usize) -> Result<()> {
        let present = &topology.devices[device].memory_kinds;
        for Port { memory, .. } in self.parameters.iter().chain(&self.results) {
            require!(present.contains(memory), "device {device} has no {memory} memory");
        }
        Ok(())
    }
}

/// As with XLA, the host keeps a parameter that it offers for any result if none is of its size.
fn keep_useless_donors(parameters: &mut [Port], declared: &[stablehlo_ir::Port], results: &[Port]) {
    let sizes: HashSet<_> = results.iter().map(|result| result.ty.tensor().byte_size()).collect();
    for (parameter, declared) in parameters.iter_mut().zip(declared) {
        parameter.donated &= declared.aliased_result().is_some()
            || sizes.contains(&parameter.ty.tensor().byte_size());
    }
}

fn ports(
    what: &str,
    declared: &[stablehlo_ir::Port],
    shardings: Vec<Sharding>,
    partitions: usize,
) -> Result<Vec<Port>> {
    let (given, expected) = (shardings.len(), declared.len());
    if given != expected {
        let message = format!("the backend described {given} shardings for {expected} {what}s");
        return Err(Error::internal(message));
    }
    let ports = declared.iter().zip(shardings).enumerate().map(|(index, (declared, sharding))| {
        Port::new(declared, sharding, partitions)
            .map_err(|error| error.context(format_args!("{what} {index}")))
    });
    ports.collect()
}

impl Port {
    fn new(declared: &stablehlo_ir::Port, sharding: Sharding, partitions: usize) -> Result<Self> {
        let fits = match &sharding {
            Sharding::Maximal(partition) => *partition < partitions,
            Sharding::Tiled(tiling) => tiling.partitions().len() == partitions,
            _ => true,
        };
        require!(fits, "the sharding {sharding} is not one of {partitions} partitions");
        declared.ty().check_supported()?;
        let ty: ValueType = match declared.ty() {
            Type::Tensor(global) => sharding.shard_type(global)?.into(),
            Type::Token => ValueType::token(),
            other => {
                let message =
                    format!("a buffer cannot hold a {other}; give `main` tensors and tokens only");
                return Err(Error::unimplemented(message));
            }
        };
        check_layout(declared.layout_mode(), ty.dims().len())?;
        let name = declared.memory_kind().filter(|name| !name.is_empty()).unwrap_or("device");
        let memory = MemoryKind::from_name(name)
            .ok_or_else(|| Error::invalid_argument(format_args!("unknown memory kind {name:?}")))?;
        Ok(Self { ty, memory, sharding, donated: declared.is_donated() })
    }

    /// The sharding as a serialized `OpSharding`.
    pub(crate) fn encode_sharding(&self) -> Vec<u8> {
        let numbers = |list: &[usize]| list.iter().map(|&number| number as i64).collect();
        let mut message = OpSharding::default();
        match &self.sharding {
            Sharding::Maximal(partition) => {
                (message.kind, message.tiles, message.partitions) =
                    (MAXIMAL, vec![1], numbers(&[*partition]));
            }
            Sharding::Tiled(tiling) => {
                message.kind = TILED;
                message.tiles = numbers(&tiling.assignment_dims());
                message.partitions = numbers(tiling.partitions());
                match (tiling.unreduced() > 1, tiling.replication() > 1) {
                    (false, replicates) => message.last_dimension_replicates = replicates,
                    (true, false) => message.last_dimensions = vec![UNREDUCED],
                    (true, true) => message.last_dimensions = vec![UNREDUCED, REPLICATED],
                }
            }
            _ => message.kind = REPLICATED,
        }
        message.encode_to_vec()
    }
}

fn check_layout(mode: Option<&str>, rank: usize) -> Result<()> {
    match mode {
        None | Some("default" | "auto") => Ok(()),
        Some(layout) if layout == row_major_layout(rank) => Ok(()),
        Some(layout) => Err(Error::unimplemented(format_args!(
            "buffers are row-major, so the layout {layout} is not supported"
        ))),
    }
}

/// In XLA's notation, which lists the fastest dimension first: `{1,0}`.
pub(crate) fn row_major_layout(rank: usize) -> String {
    let order: Vec<_> = (0..rank).rev().map(|axis| axis.to_string()).collect();
    format!("{{{}}}", order.join(","))
}

const REPLICATED: i32 = 0;
const MAXIMAL: i32 = 1;
const TILED: i32 = 3;
const UNREDUCED: i32 = 6;

#[derive(Message)]
struct OpSharding {
    #[prost(int32, tag = 1)]
    kind: i32,
    #[prost(int64, repeated, tag = 3)]
    tiles: Vec<i64>,
    #[prost(int64, repeated, tag = 4)]
    partitions: Vec<i64>,
    #[prost(bool, tag = 6)]
    last_dimension_replicates: bool,
    #[prost(int32, repeated, tag = 8)]
    last_dimensions: Vec<i32>,
}
