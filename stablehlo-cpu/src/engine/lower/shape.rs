//! The ops that move elements. Most only change strides.

use stablehlo_ir::{ElementType, Op, TensorType};

use crate::engine::array::Array;
use crate::engine::graph::{Graph, Kind};
use crate::ops::shape::Padding;

impl Graph {
    pub(super) fn rearrange(&mut self, op: &Op, x: &[Array], result: &TensorType) -> Option<Array> {
        let shape = result.dims();
        Some(match op {
            Op::BroadcastInDim(op) => x[0].broadcast(&op.broadcast_dimensions, shape),
            Op::Concatenate(_) if x.len() == 1 => x[0].clone(),
            Op::Concatenate(op) => self.concatenate(x, op.dimension, shape),
            Op::Iota(op) => self.iota(result.element(), shape, op.iota_dimension)?,
            Op::Pad(op) => self.pad(&x[0], &x[1], &Padding::of(op))?,
            Op::Reshape => self.reshape(&x[0], shape),
            Op::Reverse(op) => {
                let mut reversed = x[0].clone();
                op.dimensions.iter().for_each(|&axis| reversed.reverse(axis));
                reversed
            }
            Op::Slice(op) => {
                let mut part = x[0].clone();
                for (axis, &size) in shape.iter().enumerate() {
                    part.narrow(axis, op.start_indices[axis], size, op.strides[axis] as isize);
                }
                self.detach_if_small(self.unassembled(part))
            }
            Op::Transpose(op) => x[0].permuted(&op.permutation),
            _ => return None,
        })
    }

    pub(super) fn concatenate(&mut self, parts: &[Array], axis: usize, shape: &[usize]) -> Array {
        let (mut target, mut start) = (Array::dense(0, parts[0].element, shape), 0);
        let parts = parts.iter().map(|part| {
            target.narrow(axis, start, part.shape[axis], 1);
            start = part.shape[axis];
            (part.clone(), target.clone())
        });
        self.assemble(&parts.collect::<Vec<_>>(), shape)
    }

    /// The operand of a concatenation, if `x` is just where that went.
    pub(super) fn unassembled(&self, x: Array) -> Array {
        const MAX_PARTS: usize = 16;
        let node = &self[x.node];
        let Kind::Assemble(transfers) = &node.kind else { return x };
        let (wanted, mut parts) = (x.layout(), transfers.iter().zip(&node.inputs).take(MAX_PARTS));
        let source = parts.find_map(|(transfer, &node)| {
            let [from, to] = transfer.layouts();
            let axes = from.axes().iter().rev().map(|axis| (axis.size, axis.stride));
            // What covers the whole is padding, which another part overwrites.
            let is_wanted = to == wanted && to.count() < self[x.node].count;
            is_wanted.then(|| Array { node, offset: from.offset(), ..x.with_axes(axes) })
        });
        source.and_then(|source| source.reshaped(&x.shape)).unwrap_or(x)
    }

    /// Gives a small part of an array a node here, so that it can be read before the whole changes.
    pub(super) fn detach_if_small(&mut self, part: Array) -> Array {
        match part.count() <= self[part.node].count / 8 {
            true => Array::dense(self.flat(&part), part.element, &part.shape),
            false => part,
        }
    }

    pub(super) fn reshape(&mut self, x: &Array, shape: &[usize]) -> Array {
        x.reshaped(shape).unwrap_or_else(|| Array::dense(self.flat(x), x.element, shape))
    }

    /// The position of each element in row-major order.
    pub(super) fn positions(&mut self, element: ElementType, shape: &[usize]) -> Array {
        self.array(Kind::Counting, &[], element, shape)
    }

    pub(super) fn iota(
        &mut self,
        element: ElementType,
        shape: &[usize],
        axis: usize,
    ) -> Option<Array> {
        use ElementType::*;
        let counted = match element {
            I32 | I64 | U32 | U64 => element,
            _ if i32::try_from(shape[axis]).is_ok() => I32,
            _ => I64,
        };
        let line = self.positions(counted, &shape[axis..=axis]);
        Some(self.convert(&line, element)?.broadcast(&[axis], shape))
    }

    /// A new array, into a part of which each source is copied.
    pub(super) fn assemble(&mut self, parts: &[(Array, Array)], shape: &[usize]) -> Array {
        let transfers = parts.iter().map(|(source, target)| source.transfer_to(target));
        let inputs: Vec<_> = parts.iter().map(|(source, _)| source.node).collect();
        self.array(Kind::Assemble(transfers.collect()), &inputs, parts[0].0.element, shape)
    }
}
