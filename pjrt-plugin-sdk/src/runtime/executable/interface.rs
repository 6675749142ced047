//! The parameters and results of an executable, as one device sees them.

use std::collections::HashSet;
use std::sync::Arc;

use prost::Message;
use stablehlo_ir::{Op, Operation, Sharding, Type};

use crate::error::require;
use crate::launch::Results;
use crate::runtime::value_type::ValueType;
use crate::xla_data::OpSharding;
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
        let mut results = ports("result", signature.results(), result_shardings, partitions)?;
        follow_constraints(&mut results, program);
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
        let stored = stablehlo_ir::storage_type(declared.ty());
        let global = stored.as_ref().unwrap_or(declared.ty());
        global.check_supported()?;
        let ty: ValueType = match global {
            Type::Tensor(global) => sharding.shard_type(global)?.into(),
            Type::Token => ValueType::token(),
            other => {
                let message =
                    format!("a buffer cannot hold a {other}; give `main` tensors and tokens only");
                return Err(Error::unimplemented(message));
            }
        };
        let ty = with_layout(ty, declared.layout_mode())?;
        let name = declared.memory_kind().filter(|name| !name.is_empty()).unwrap_or("device");
        let memory = MemoryKind::from_name(name)
            .ok_or_else(|| Error::invalid_argument(format_args!("unknown memory kind {name:?}")))?;
        Ok(Self { ty, memory, sharding, donated: declared.is_donated() })
    }

    /// The sharding as a serialized `OpSharding`.
    pub(crate) fn encode_sharding(&self) -> Vec<u8> {
        OpSharding::of(&self.sharding).encode_to_vec()
    }
}

/// `ty` with the layout that a port states, in XLA's notation: `{0,1}` is column-major.
fn with_layout(ty: ValueType, mode: Option<&str>) -> Result<ValueType> {
    let Some(layout) = mode.filter(|mode| !["default", "auto"].contains(mode)) else {
        return Ok(ty);
    };
    let list = layout.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(layout);
    let order = list.split_terminator(',').rev().map(|axis| axis.trim().parse());
    let Ok(order) = order.collect::<Result<Vec<usize>, _>>() else {
        return Err(Error::unimplemented(format_args!(
            "a layout may only order the dimensions, so {layout} is not supported"
        )));
    };
    require!(ty.is_order(&order), "{layout} is not an order of the dimensions of a {ty}");
    Ok(ty.in_order(order))
}

/// A result whose layout is left to us gets that of the constraint that made it, if one did.
fn follow_constraints(results: &mut [Port], program: &Program) -> Option<()> {
    let declared = program.signature().results();
    let is_open = |index: &usize| declared[*index].layout_mode() == Some("auto");
    for index in (0..results.len()).filter(is_open) {
        let module = program.module().ok()?;
        let value = module[module[module.main().ok()?].body()].results()[index];
        if let Some(Op::CustomCall(call)) = module.producer(value).map(Operation::op)
            && let ("LayoutConstraint", [layout]) =
                (&call.call_target_name[..], &call.result_layouts[..])
        {
            results[index].ty =
                results[index].ty.clone().in_order(layout.iter().rev().copied().collect());
        }
    }
    Some(())
}
