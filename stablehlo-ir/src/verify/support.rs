//! What is valid StableHLO, but beyond a backend with static shapes.

use crate::error::{Error, Result};
use crate::module::{Module, Operation, Value};
use crate::op::Op;

/// Refuses dynamic shapes, quantized types, infeed and outfeed by name, with an error of kind
/// [`Unsupported`](crate::ErrorKind::Unsupported).
///
/// Call it after [`load`](crate::load), which makes `dynamic_*` ops static where it can, and after
/// [`normalize`](crate::normalize), which leaves no quantized type.
pub fn check_supported(module: &Module) -> Result<()> {
    for function in module.functions().map(|id| &module[id]) {
        check_types(module, &module[function.body].params)
            .map_err(|error| error.in_op("func.func").at(&function.location))?;
        for operation in module.walk_region(function.body).map(|id| &module[id]) {
            check_operation(module, operation).map_err(|error| operation.blame(error))?;
        }
    }
    Ok(())
}

fn check_operation(module: &Module, operation: &Operation) -> Result<()> {
    match &operation.op {
        Op::Infeed(_) | Op::Outfeed(_) => {
            Err(Error::unsupported("infeed and outfeed are not supported"))
        }
        op if op.has_shape_operands() || matches!(op, Op::SetDimensionSize(_)) => {
            Err(Error::unsupported("dynamic shapes are not supported"))
        }
        _ => {
            operation
                .regions
                .iter()
                .try_for_each(|&body| check_types(module, &module[body].params))?;
            check_types(module, &operation.results)
        }
    }
}

fn check_types(module: &Module, values: &[Value]) -> Result<()> {
    values.iter().try_for_each(|&value| module.ty(value).check_supported())
}
