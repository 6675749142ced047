//! The `dynamic_*` ops that take a shape as an operand. Their result types must be static, so all
//! that is left to do at run time is to see that the operand agrees.

use stablehlo_ir::op::Gather;
use stablehlo_ir::{Op, TensorType};

use super::routine::Action;
use super::site::{Site, simple};
use crate::error::{Error, Result};
use crate::ops::shape::{self, Padding};
use crate::ops::{convolution, indexing};
use crate::strided::{other_axes, pick};
use crate::tensor::{Dims, Tensor};

pub(super) fn action(site: &Site) -> Result<Option<Action>> {
    Ok(Some(match site.op() {
        Op::DynamicBroadcastInDim(op) => {
            let (axes, result) = (op.broadcast_dimensions.clone(), site.result(0)?);
            simple(move |[x, shape]| {
                check_shape(&sizes(&shape)?, &result)?;
                shape::broadcast_in_dim(x, &axes, result.dims())
            })
        }
        Op::DynamicConv(op) => {
            let (op, result) = (op.clone(), site.result(0)?);
            simple(move |[input, kernel, padding]| {
                let padding: Vec<_> =
                    padding.integers().chunks_exact(2).map(|p| (p[0], p[1])).collect();
                convolution::convolution([input, kernel], &op, &padding, &result)
            })
        }
        Op::DynamicGather(op) => {
            let (op, result) = (op.clone(), site.result(0)?);
            simple(move |[x, indices, slice]| {
                check_slice(&sizes(&slice)?, x.shape(), &op, &result)?;
                indexing::gather(&x, &indices, &op, result.dims())
            })
        }
        Op::DynamicIota(op) => {
            let (axis, result) = (op.iota_dimension, site.result(0)?);
            simple(move |[shape]| {
                check_shape(&sizes(&shape)?, &result)?;
                shape::iota(result.element(), result.dims(), axis)
            })
        }
        Op::DynamicPad => {
            let result = site.result(0)?;
            simple(move |operands| pad(operands, &result))
        }
        Op::DynamicReshape => {
            let result = site.result(0)?;
            simple(move |[x, shape]| {
                check_shape(&sizes(&shape)?, &result)?;
                Ok(x.reshape(result.dims()))
            })
        }
        Op::RealDynamicSlice => {
            let result = site.result(0)?;
            simple(move |operands| slice(operands, &result))
        }
        _ => return Ok(None),
    }))
}

fn sizes(operand: &Tensor) -> Result<Dims> {
    let negative = |_| Error::invalid(format!("{:?} has a negative entry", operand.integers()));
    operand.integers().into_iter().map(|size| usize::try_from(size).map_err(negative)).collect()
}

fn check_shape(shape: &[usize], result: &TensorType) -> Result<()> {
    if shape != result.dims() {
        return Err(Error::invalid(format!(
            "the operands give the shape {shape:?}, not a {result}"
        )));
    }
    Ok(())
}

fn check_slice(slice: &[usize], operand: &[usize], op: &Gather, result: &TensorType) -> Result<()> {
    let kept = other_axes(slice.len(), &[&op.collapsed_slice_dims, &op.operand_batching_dims]);
    let limit = |axis| if kept.contains(&axis) { operand[axis] } else { operand[axis].min(1) };
    if slice.iter().enumerate().any(|(axis, &size)| size > limit(axis))
        || pick(slice, &kept) != pick(result.dims(), &op.offset_dims)
    {
        return Err(Error::invalid(format!(
            "slices of {slice:?} from {operand:?} do not give a {result}"
        )));
    }
    Ok(())
}

fn pad([x, value, low, high, interior]: [Tensor; 5], result: &TensorType) -> Result<Tensor> {
    let paddings = sizes(&interior)?.into_iter().enumerate().map(|(axis, interior)| Padding {
        low: low.integer_at(axis),
        high: high.integer_at(axis),
        interior,
    });
    let paddings: Vec<_> = paddings.collect();
    let shape: Dims = paddings.iter().zip(x.shape()).map(|(p, &size)| p.apply(size)).collect();
    check_shape(&shape, result)?;
    shape::pad(x, &value, &paddings)
}

fn slice([x, starts, limits, steps]: [Tensor; 4], result: &TensorType) -> Result<Tensor> {
    let (starts, limits, steps) = (sizes(&starts)?, sizes(&limits)?, sizes(&steps)?);
    let shape = x.shape().iter().enumerate().map(|(axis, &size)| {
        let (start, limit, step) = (starts[axis], limits[axis], steps[axis]);
        if start > limit || limit > size || step == 0 {
            return Err(Error::invalid(format!(
                "{start}:{limit}:{step} does not slice {size} elements"
            )));
        }
        Ok((limit - start).div_ceil(step))
    });
    check_shape(&shape.collect::<Result<Dims>>()?, result)?;
    shape::slice(&x, &starts, &steps, result.dims())
}
