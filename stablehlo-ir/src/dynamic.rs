//! Static forms for ops that take shapes as operands.

use std::collections::HashMap;

use crate::builder::Builder;
use crate::element_type::ElementType::{I32, I64};
use crate::error::{Result, require};
use crate::limits::MAX_RANK;
use crate::literal::Literal;
use crate::module::{Module, Operation, Value};
use crate::op::{self, Op};

impl Op {
    /// Whether operands give what the op's static form has as attributes or as its result type.
    pub(crate) fn has_shape_operands(&self) -> bool {
        use Op::*;
        matches!(
            self,
            DynamicBroadcastInDim(_)
                | DynamicConv(_)
                | DynamicGather(_)
                | DynamicIota(_)
                | DynamicPad
                | DynamicReshape
                | RealDynamicSlice
        )
    }
}

/// Makes ops with shape operands static where it can, and returns whether there were any.
pub(crate) fn resolve_dynamic_ops(module: &mut Module) -> Result<bool> {
    if !module.walk().any(|id| module[id].op.has_shape_operands()) {
        return Ok(false);
    }
    let mut shapes = Shapes::default();
    module.rewrite(|b, id| {
        let operation = b.module()[id].clone();
        if operation.op.has_shape_operands() {
            return shapes.resolve(b, operation);
        }
        let Some(sizes) = shapes.fold(b.module(), &operation) else { return Ok(None) };
        // No backend has MLIR's `index` type, which shapes are often written in.
        let replacement = match &operation.op {
            Op::Constant(op::Constant { value }) if value.is_index() => {
                Some(b.constant(Literal::from_slice(value.ty().dims(), &sizes)?))
            }
            _ => None,
        };
        shapes.0.insert(replacement.unwrap_or(operation.results[0]), sizes);
        Ok(replacement.map(|value| vec![value]))
    })?;
    Ok(true)
}

/// The elements of small integer tensors that are known before the program runs.
#[derive(Default)]
struct Shapes(HashMap<Value, Vec<i64>>);

impl Shapes {
    /// The result of an op with which hosts assemble shapes.
    fn fold(&self, module: &Module, operation: &Operation) -> Option<Vec<i64>> {
        let first = || self.0.get(operation.operands.first()?).cloned();
        match &operation.op {
            Op::Constant(constant) => {
                Some(constant.value.integers().filter(|sizes| sizes.len() <= MAX_RANK)?.collect())
            }
            Op::GetDimensionSize(op) => {
                let operand = module.ty(operation.operands[0]).as_tensor()?;
                Some(vec![*operand.dims().get(op.dimension)? as i64])
            }
            Op::Reshape => first(),
            Op::Convert => match module.ty(operation.results[0]).as_tensor()?.element() {
                I32 => Some(first()?.into_iter().map(|size| (size as i32).into()).collect()),
                I64 => first(),
                _ => None,
            },
            Op::Concatenate(op) if op.dimension == 0 => {
                let parts =
                    operation.operands.iter().map(|part| self.0.get(part).map(Vec::as_slice));
                Some(parts.collect::<Option<Vec<_>>>()?.concat())
                    .filter(|sizes| sizes.len() <= MAX_RANK)
            }
            _ => None,
        }
    }

    fn resolve(&self, b: &mut Builder, operation: Operation) -> Result<Option<Vec<Value>>> {
        let Some(ty) = b.module().ty(operation.results[0]).as_tensor().cloned() else {
            return Ok(None);
        };
        let operands = &operation.operands;
        let known: Vec<_> = operands.iter().map(|operand| self.0.get(operand)).collect();
        let (op, kept) = match (operation.op, &known[..]) {
            (Op::DynamicConv(conv), [_, _, Some(padding)]) => {
                let pairs = padding.as_chunks().0.iter().map(|&[low, high]| (low, high));
                (Op::Convolution(conv.padding(pairs.collect())), 2)
            }
            (Op::DynamicGather(gather), [_, _, Some(sizes)]) => {
                (Op::Gather(gather.slice_sizes(unsigned(sizes)?)), 2)
            }
            (Op::DynamicPad, [_, _, Some(low), Some(high), Some(interior)]) => {
                let pad = op::Pad {
                    edge_padding_low: low.to_vec(),
                    edge_padding_high: high.to_vec(),
                    interior_padding: unsigned(interior)?,
                };
                (Op::Pad(pad), 2)
            }
            (Op::RealDynamicSlice, [_, Some(start), Some(limit), Some(strides)]) => {
                let slice = op::Slice {
                    start_indices: unsigned(start)?,
                    limit_indices: unsigned(limit)?,
                    strides: unsigned(strides)?,
                };
                (Op::Slice(slice), 1)
            }
            (op, [.., shape]) => {
                let op = match op {
                    Op::DynamicBroadcastInDim(op) => Op::BroadcastInDim(op::BroadcastInDim {
                        broadcast_dimensions: op.broadcast_dimensions,
                    }),
                    Op::DynamicIota(iota) => Op::Iota(iota),
                    Op::DynamicReshape => Op::Reshape,
                    _ => return Ok(None),
                };
                if let Some(shape) = shape {
                    require!(
                        unsigned(shape)? == ty.dims(),
                        "the shape is {shape:?}, but the result is {ty}"
                    );
                }
                (op, operands.len() - 1)
            }
            _ => return Ok(None),
        };
        let id = b.push(op, &operands[..kept], &[], [ty.into()]);
        b.module_mut()[id].attributes = operation.attributes;
        Ok(Some(b.module()[id].results.clone()))
    }
}

fn unsigned(sizes: &[i64]) -> Result<Vec<usize>> {
    require!(sizes.iter().all(|&size| size >= 0), "the sizes {sizes:?} cannot be negative");
    Ok(sizes.iter().map(|&size| size as usize).collect())
}
