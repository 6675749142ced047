//! Decides which of the dimensions that an op acts along stay split all the same.
//!
//! A rule marks those as whole. Whether a halo or a mask moves less than gathering does depends on
//! the layouts, so it is decided only here.

use super::Lowering;
use crate::element_type::ElementType;
use crate::error::Result;
use crate::module::Operation;
use crate::op::{self, Op};
use crate::partition::layout::{Axes, Axis, Layout};
use crate::partition::rules::{Kind, Rule, constant_indices};
use crate::types::TensorType;

/// Each operand costs a pass over the result's shard.
const MAX_CONCATENATED: usize = 8;

struct Refiner<'a> {
    rule: Rule,
    axes: &'a Axes,
    operands: Vec<(&'a TensorType, &'a Layout)>,
    result: (&'a TensorType, Layout),
}

/// The number of elements that a window spans.
pub fn dilated(size: usize, dilation: usize) -> usize {
    (size - 1).saturating_mul(dilation).saturating_add(1)
}

impl Lowering<'_> {
    pub(super) fn refine(&self, operation: &Operation, rule: &Rule) -> Result<Rule> {
        let operand = |&x: &_| Ok((self.source.tensor_type(x)?, &self.shard(x)?.layout));
        let operands: Vec<_> = operation.operands().iter().map(operand).collect::<Result<_>>()?;
        let result = operation.results()[0];
        let result = (self.source.tensor_type(result)?, self.planned(result));
        if operands.iter().map(|(ty, _)| ty).chain([&result.0]).any(|ty| ty.element_count() == 0) {
            return Ok(rule.clone());
        }
        let constant =
            |position: usize| constant_indices(self.source, operation.operands()[position]);
        let (rank, count) = (result.0.rank(), operation.results().len());
        let mut refiner =
            Refiner { rule: rule.clone(), axes: &self.collectives.axes, operands, result };
        match operation.op() {
            Op::Concatenate(_) if operation.operands().len() > MAX_CONCATENATED => {}
            Op::Pad(op) => (0..rank).for_each(|dim| {
                if op.interior_padding[dim] < refiner.result.0.dims()[dim] {
                    refiner.allow(dim, Kind::Parallel);
                }
            }),
            Op::Concatenate(_) | Op::Reverse(_) => {
                (0..rank).for_each(|dim| refiner.allow(dim, Kind::Parallel))
            }
            Op::Slice(op) => (0..rank).for_each(|dim| refiner.slice(op, dim)),
            Op::DynamicSlice(op) => {
                (0..rank).for_each(|dim| _ = refiner.mask_window(dim, op.slice_sizes[dim]))
            }
            Op::DynamicUpdateSlice => {
                (0..rank).for_each(|dim| refiner.update(dim, constant(2 + dim).is_some()))
            }
            Op::Convolution(op) => refiner.convolution(op),
            Op::ReduceWindow(op) => (0..rank).for_each(|dim| {
                let span = dilated(op.window_dimensions[dim], op.window_dilations[dim]);
                refiner.slide([dim, dim], span.max(op.window_strides[dim]), op.base_dilations[dim]);
            }),
            Op::SelectAndScatter(op) => (0..rank).for_each(|dim| {
                if op.padding[dim].0 >= 0 && op.padding[dim].1 >= 0 {
                    refiner.slide(
                        [dim, dim],
                        op.window_dimensions[dim].max(op.window_strides[dim]),
                        1,
                    );
                }
            }),
            Op::Reduce(op) => {
                op.dimensions.iter().for_each(|&dim| refiner.allow(dim, Kind::Reduced))
            }
            Op::Gather(op) => refiner.gather(op),
            Op::Scatter(op) => refiner.scatter(op, count, constant(count)),
            _ => {}
        }
        Ok(refiner.rule)
    }
}

impl Refiner<'_> {
    /// Whether the op needs a dimension of the first operand whole.
    fn is_whole(&self, dim: usize) -> bool {
        self.rule.operands[0][dim]
            .iter()
            .all(|&factor| self.rule.factors[factor].kind == Kind::Whole)
    }

    /// Lets a dimension of the first operand that was whole be split.
    fn allow(&mut self, dim: usize, kind: Kind) {
        if let (true, &[factor]) = (self.is_whole(dim), &self.rule.operands[0][dim][..]) {
            self.rule.factors[factor].kind = kind;
        }
    }

    fn size(&self, dim: usize) -> usize {
        self.operands[0].0.dims()[dim]
    }

    fn held(&self, dim: usize) -> &[Axis] {
        &self.operands[0].1.dims[dim]
    }

    /// The size of a shard of the first operand, if it is split as finely as it or the result is.
    fn shard_size(&self, [from, to]: [usize; 2]) -> usize {
        self.size(from)
            .div_ceil(self.axes.size(self.held(from)).max(self.axes.size(&self.result.1.dims[to])))
    }

    /// Each partition reads what it has of a dimension, and the results are added.
    fn mask(&mut self, dim: usize) -> bool {
        let has_zero = self.result.0.element() != ElementType::F8E8M0FNU;
        let is_possible =
            has_zero && self.size(dim) > 1 && self.is_whole(dim) && !self.held(dim).is_empty();
        if is_possible {
            self.rule.operands[0][dim].clear();
            self.rule.link(self.size(dim), Kind::Reduced, [(0, dim)], []);
        }
        is_possible
    }

    /// An all-reduce moves its operand twice.
    fn mask_window(&mut self, dim: usize, span: usize) -> bool {
        2 * span <= self.size(dim) && self.mask(dim)
    }

    fn slice(&mut self, op: &op::Slice, dim: usize) {
        let span = dilated(self.result.0.dims()[dim], op.strides[dim]);
        if !(self.result.1.dims[dim].is_empty() && self.mask_window(dim, span)) {
            self.allow(dim, Kind::Parallel);
        }
    }

    /// A large update at a known place stays split. Any other goes to every partition.
    fn update(&mut self, dim: usize, is_constant: bool) {
        let is_large = self.operands[1].0.dims()[dim] >= self.shard_size([dim, dim]);
        if self.is_whole(dim) && !(is_constant && is_large) {
            self.rule.operands[1][dim].clear();
        }
        self.allow(dim, Kind::Parallel);
    }

    /// A wide halo would cost as much as gathering, and spoil the pattern of a running total.
    fn slide(&mut self, dims: [usize; 2], span: usize, dilation: usize) {
        if self.size(dims[0]) > 1
            && span <= self.shard_size(dims).saturating_mul(dilation).saturating_add(2)
        {
            self.allow(dims[0], Kind::Parallel);
        }
    }

    fn convolution(&mut self, op: &op::Convolution) {
        for (n, &from) in op.input_spatial_dimensions.iter().enumerate() {
            let (taps, to) = (op.kernel_spatial_dimensions[n], op.output_spatial_dimensions[n]);
            if self.rule.operands[1][taps].is_empty() {
                let span = dilated(self.operands[1].0.dims()[taps], op.rhs_dilation[n]);
                self.slide([from, to], span.max(op.window_strides[n]), op.lhs_dilation[n]);
            } else if !op.window_reversal[n] && !self.operands[1].1.dims[taps].is_empty() {
                self.allow(from, Kind::Reduced);
            }
        }
    }

    fn gather(&mut self, op: &op::Gather) {
        let is_smaller = self.result.0.element_count() <= self.operands[0].0.element_count();
        for &dim in op.start_index_map.iter().filter(|&&dim| op.slice_sizes[dim] == 1) {
            // Masking leaves a whole result on each partition, which the same axes might have split.
            if is_smaller || self.result.1.axes().all(|axis| !self.held(dim).contains(&axis)) {
                self.mask(dim);
            }
        }
    }

    /// There are `count` inputs. `start` is the one index vector, if that is constant.
    fn scatter(&mut self, op: &op::Scatter, count: usize, start: Option<Vec<i64>>) {
        let (input, updates) = (self.operands[0].0, self.operands[count + 1].0);
        let window = window_sizes(op, input, updates);
        let map = &op.scatter_dims_to_operand_dims;
        let is_inside =
            |(&at, &dim): (&i64, &usize)| at >= 0 && at as usize + window[dim] <= input.dims()[dim];
        let is_one_window = count == 1 && updates.rank() == op.update_window_dims.len();
        let is_fixed =
            is_one_window && start.is_some_and(|start| start.iter().zip(map).all(is_inside));
        for (dim, &width) in window.iter().enumerate() {
            let wanted = self.result.1.dims[dim].clone();
            if !self.is_whole(dim) || wanted.is_empty() {
                continue;
            } else if width > 1 || !map.contains(&dim) {
                if is_fixed && width > 1 {
                    self.allow(dim, Kind::Parallel);
                }
                continue;
            }
            // Either the updates go to every partition, or each makes a whole result of its own.
            let rivals = self.operands[count..].iter().zip(&self.rule.operands[count..]);
            let rivals = rivals.flat_map(|((_, layout), dims)| layout.dims.iter().zip(dims));
            let rivals: Vec<usize> = rivals
                .filter(|(axes, _)| axes.iter().any(|axis| wanted.contains(axis)))
                .flat_map(|(_, factors)| factors.clone())
                .filter(|&factor| self.rule.factors[factor].kind == Kind::Reduced)
                .collect();
            if rivals.is_empty() || updates.element_count() <= input.element_count() {
                rivals.into_iter().for_each(|factor| self.rule.factors[factor].kind = Kind::Whole);
                self.allow(dim, Kind::Parallel);
                let own = self.rule.operands[0][dim].clone();
                self.rule.operands[count..]
                    .iter_mut()
                    .flatten()
                    .filter(|factors| **factors == own)
                    .for_each(Vec::clear);
            }
        }
    }
}

/// For each dimension of a scatter's input, the dimension of the updates that spans it.
pub fn window_dims(op: &op::Scatter, rank: usize) -> impl Iterator<Item = Option<usize>> {
    let mut spanning = op.update_window_dims.iter().copied();
    (0..rank).map(move |dim| {
        let is_absent =
            op.inserted_window_dims.contains(&dim) || op.input_batching_dims.contains(&dim);
        if is_absent { None } else { spanning.next() }
    })
}

fn window_sizes(op: &op::Scatter, input: &TensorType, updates: &TensorType) -> Vec<usize> {
    window_dims(op, input.rank()).map(|dim| dim.map_or(1, |dim| updates.dims()[dim])).collect()
}
