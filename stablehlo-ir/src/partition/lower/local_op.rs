//! An op on its way to running on shards.

use super::along::{self, dims_of};
use super::collectives::Collectives;
use super::halo::Line;
use crate::builder::Builder;
use crate::error::Result;
use crate::module::{Module, Operation, RegionId, Value};
use crate::op::Op;
use crate::partition::layout::{Axis, Layout};
use crate::partition::plain::Copier;
use crate::partition::rules::{Kind, Rule, identity, localize};
use crate::types::Type;

pub struct LocalOp<'a, 'm> {
    pub b: &'a mut Builder<'m>,
    pub collectives: &'a mut Collectives,
    pub copier: &'a Copier<'a>,
    pub source: &'a Module,
    /// The op on whole arrays.
    pub operation: &'a Operation,
    pub rule: &'a Rule,
    pub operands: Vec<Value>,
    pub operand_layouts: Vec<Layout>,
    pub regions: Vec<RegionId>,
    /// The layout of the first result, and the types of the shards of all.
    pub layout: Layout,
    pub types: Vec<Type>,
    /// All axes of the operands, the results and the manual regions around.
    pub in_use: Vec<Axis>,
}

impl LocalOp<'_, '_> {
    pub fn run(mut self) -> Result<Vec<Value>> {
        self.mask_padding()?;
        match self.operation.op().clone() {
            Op::Concatenate(op) => self.concatenate(op),
            Op::Convolution(op) => self.convolution(op),
            Op::DynamicSlice(op) => self.dynamic_slice(op),
            Op::DynamicUpdateSlice => self.dynamic_update_slice(),
            Op::Gather(op) => self.gather(op),
            Op::Iota(op) if !self.layout.dims[op.iota_dimension].is_empty() => {
                self.iota(op.iota_dimension)
            }
            Op::Pad(op) => self.pad(op),
            Op::ReduceWindow(op) => self.reduce_window(op),
            Op::Reverse(op) => self.reverse(op),
            Op::Scatter(op) => self.scatter(op),
            Op::SelectAndScatter(op) => self.select_and_scatter(op),
            Op::Slice(op) => self.slice(op),
            op => self.emit(op),
        }
    }

    /// Emits the op on the operands as they now are.
    pub(super) fn emit(&mut self, op: Op) -> Result<Vec<Value>> {
        let first =
            self.operands.first().and_then(|&operand| self.b.module().ty(operand).as_tensor());
        let op = localize(op, first, self.types[0].tensor()?)?;
        let id = self.copier.push(
            self.b,
            self.operation,
            op,
            &self.operands,
            &self.regions,
            self.types.clone(),
        )?;
        Ok(self.b.module()[id].results().to_vec())
    }

    /// The size of a dimension of an operand, as a whole.
    pub(super) fn size(&self, operand: usize, dim: usize) -> Result<usize> {
        Ok(self.source.tensor_type(self.operation.operands()[operand])?.dims()[dim])
    }

    pub(super) fn shard_size(&self, operand: usize, dim: usize) -> Result<usize> {
        Ok(dims_of(self.b, self.operands[operand])?[dim])
    }

    pub(super) fn result_shard_size(&self, dim: usize) -> Result<usize> {
        Ok(self.types[0].tensor()?.dims()[dim])
    }

    /// `first`, `first + step` and so on, for each position along some axes.
    pub(super) fn steps(&self, along: &[Axis], first: i64, step: i64) -> Vec<i64> {
        (0..self.collectives.axes.size(along) as i64)
            .map(|position| first + position * step)
            .collect()
    }

    /// Where this partition's shard of an operand starts along a dimension.
    pub(super) fn origin(&mut self, operand: usize, dim: usize) -> Result<Value> {
        let size = self.shard_size(operand, dim)?;
        Ok(self.collectives.origin(self.b, &[&self.operand_layouts[operand].dims[dim]], &[size])?
            [0])
    }

    /// Replaces an operand by a [range](Collectives::range) of one of its dimensions, or with a
    /// dilation and a fill by a [padded one](Collectives::padded_range).
    pub(super) fn take_range(
        &mut self,
        (operand, dim): (usize, usize),
        along: &[Axis],
        (starts, width): (&[i64], usize),
        padding: Option<(usize, Value)>,
    ) -> Result<()> {
        let (value, size) = (self.operands[operand], self.size(operand, dim)?);
        let is_split = !self.operand_layouts[operand].dims[dim].is_empty();
        let line = Line { value, dim, size, along, is_split, in_use: &self.in_use };
        self.operands[operand] = match padding {
            Some(padding) => {
                self.collectives.padded_range(self.b, line, (starts, width), padding)?
            }
            None => self.collectives.range(self.b, line, starts, width)?,
        };
        Ok(())
    }

    /// Makes the padding of dimensions that are reduced count for nothing.
    fn mask_padding(&mut self) -> Result<()> {
        let (rule, op) = (self.rule, self.operation.op());
        if !matches!(op, Op::Convolution(_) | Op::DotGeneral(_) | Op::Reduce(_)) {
            return Ok(());
        }
        let is_reduced = |factors: &Vec<usize>| {
            factors.iter().any(|&factor| rule.factors[factor].kind == Kind::Reduced)
        };
        for (operand, dims) in rule.operands.iter().enumerate() {
            for dim in (0..dims.len()).filter(|&dim| is_reduced(&dims[dim])) {
                let (value, size) = (self.operands[operand], self.size(operand, dim)?);
                if size.is_multiple_of(
                    self.collectives.axes.size(&self.operand_layouts[operand].dims[dim]),
                ) {
                    continue;
                }
                let is_known = rule.accumulator.is_some() || !matches!(op, Op::Reduce(_));
                let nothing = match identity(rule.combiner).filter(|_| is_known) {
                    Some(identity) => along::filled(self.b, value, identity)?,
                    None => {
                        along::spread(self.b, self.operands[self.types.len() + operand], value)?
                    }
                };
                let origin = self.origin(operand, dim)?;
                self.operands[operand] =
                    along::keep_inside(self.b, value, dim, (origin, size), nothing)?;
            }
        }
        Ok(())
    }
}
