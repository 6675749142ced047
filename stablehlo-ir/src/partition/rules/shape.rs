//! Rules of the ops that rearrange elements.

use super::rule::{Kind, Rule};
use crate::op;
use crate::types::TensorType;

pub fn broadcast(
    mut rule: Rule,
    op: &op::BroadcastInDim,
    operand: &TensorType,
    result: &TensorType,
) -> Rule {
    for (dim, &size) in result.dims().iter().enumerate() {
        let source = op.broadcast_dimensions.iter().position(|&target| target == dim);
        let source = source.filter(|&source| operand.dims()[source] == size);
        rule.link(size, Kind::Parallel, source.map(|source| (0, source)), [(0, dim)]);
    }
    rule
}

pub fn transpose(mut rule: Rule, op: &op::Transpose, result: &TensorType) -> Rule {
    for (dim, &source) in op.permutation.iter().enumerate() {
        rule.link(result.dims()[dim], Kind::Parallel, [(0, source)], [(0, dim)]);
    }
    rule
}

pub fn pad(rule: Rule, op: &op::Pad, result: &TensorType) -> Rule {
    rule.aligned(result.dims(), |dim| {
        (op.edge_padding_low[dim], op.edge_padding_high[dim], op.interior_padding[dim]) == (0, 0, 0)
    })
}

/// A window of a split dimension is in a few shards at most, so it is best left whole.
pub fn dynamic_slice(mut rule: Rule, operand: &TensorType, result: &TensorType) -> Rule {
    for (dim, &size) in operand.dims().iter().enumerate() {
        match size == result.dims()[dim] {
            true => rule.link_all(dim, size, Kind::Parallel),
            false => rule.link(size, Kind::Whole, [(0, dim)], []),
        }
    }
    rule
}

/// Whether `count` windows tile a dimension, so that they can be shared out with no halo.
pub fn windows_tile(op: &op::SelectAndScatter, dim: usize, size: usize, count: usize) -> bool {
    op.window_dimensions[dim] <= op.window_strides[dim]
        && op.padding[dim] == (0, 0)
        && count.checked_mul(op.window_strides[dim]) == Some(size)
}

pub fn select_and_scatter(
    mut rule: Rule,
    op: &op::SelectAndScatter,
    operands: &[&TensorType],
) -> Rule {
    for (dim, (&size, &count)) in operands[0].dims().iter().zip(operands[1].dims()).enumerate() {
        let (stride, is_tiled) = (op.window_strides[dim], windows_tile(op, dim, size, count));
        rule.link_all(dim, count, if is_tiled { Kind::Parallel } else { Kind::Whole });
        if is_tiled && stride > 1 {
            rule.link(stride, Kind::Whole, [(0, dim)], [(0, dim)]);
        }
    }
    rule
}

/// Walks a shape from the outside in, a factor at a time.
struct Walk<'a> {
    sizes: &'a [usize],
    next: usize,
    /// What is left of dimension `next - 1`.
    left: usize,
}

impl Walk<'_> {
    /// What is left of the current dimension, or else the next one above size 1.
    fn peek(&mut self) -> Option<usize> {
        while self.left == 1 {
            self.left = *self.sizes.get(self.next)?;
            self.next += 1;
        }
        Some(self.left)
    }

    /// Takes a factor off the current dimension, and names that dimension.
    fn take(&mut self, factor: usize) -> [(usize, usize); 1] {
        self.left /= factor;
        [(0, self.next - 1)]
    }
}

/// The two shapes share the factors that lie at the same place in both.
pub fn reshape(mut rule: Rule, operand: &TensorType, result: &TensorType) -> Option<Rule> {
    if result.element_count() == 0 {
        return None;
    }
    let [mut from, mut to] =
        [operand, result].map(|ty| Walk { sizes: ty.dims(), next: 0, left: 1 });
    while let (Some(a), Some(b)) = (from.peek(), to.peek()) {
        let common = gcd(a, b);
        if common > 1 {
            rule.link(common, Kind::Parallel, from.take(common), to.take(common));
            continue;
        }
        // Nothing corresponds until both shapes have covered equally many elements again.
        let (mut covered_from, mut covered_to) = (1, 1);
        while covered_from == 1 || covered_from != covered_to {
            if covered_from <= covered_to {
                let size = from.peek()?;
                rule.link(size, Kind::Whole, from.take(size), []);
                covered_from *= size;
            } else {
                let size = to.peek()?;
                rule.link(size, Kind::Whole, [], to.take(size));
                covered_to *= size;
            }
        }
    }
    Some(rule)
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
