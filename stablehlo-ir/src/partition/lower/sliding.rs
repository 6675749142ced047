//! The ops whose shard of the result comes from a known range of a split dimension.

use super::along::{self, keep_inside};
use super::local_op::LocalOp;
use super::refine::dilated;
use crate::error::Result;
use crate::literal::Literal;
use crate::module::Value;
use crate::op::{self, Op};
use crate::partition::layout::Axis;
use crate::partition::rules::windows_tile;
use crate::types::TensorType;

impl LocalOp<'_, '_> {
    /// Each split dimension of the result, with its axes and the size of its shards.
    fn split_dims(&self) -> Result<Vec<(usize, Vec<Axis>, usize)>> {
        let split = self.layout.dims.iter().enumerate().filter(|(_, along)| !along.is_empty());
        split.map(|(dim, along)| Ok((dim, along.clone(), self.result_shard_size(dim)?))).collect()
    }

    pub(super) fn slice(&mut self, mut op: op::Slice) -> Result<Vec<Value>> {
        let result = self.source.tensor_type(self.operation.results()[0])?.dims();
        for (dim, &count) in result.iter().enumerate() {
            let (along, start, stride) =
                (self.layout.dims[dim].clone(), op.start_indices[dim] as i64, op.strides[dim]);
            if count == self.size(0, dim)?
                || along.is_empty() && self.operand_layouts[0].dims[dim].is_empty()
            {
                continue;
            }
            let shard = self.result_shard_size(dim)?;
            // A stride may be anything if there is one element.
            let step = if count > 1 { shard * stride } else { 1 };
            let width = dilated(shard, stride);
            if along.is_empty() {
                let start = self.b.constant(Literal::scalar(start));
                self.keep_own_part(dim, start, width)?;
            } else {
                self.take_range(
                    (0, dim),
                    &along,
                    (&self.steps(&along, start, step as i64), width),
                    None,
                )?;
            }
            (op.start_indices[dim], op.limit_indices[dim]) = (0, width);
        }
        self.emit(Op::Slice(op))
    }

    pub(super) fn reverse(&mut self, op: op::Reverse) -> Result<Vec<Value>> {
        for (dim, along, shard) in
            self.split_dims()?.into_iter().filter(|(dim, ..)| op.dimensions.contains(dim))
        {
            let starts =
                self.steps(&along, self.size(0, dim)? as i64 - shard as i64, -(shard as i64));
            self.take_range((0, dim), &along, (&starts, shard), None)?;
        }
        self.emit(Op::Reverse(op))
    }

    pub(super) fn concatenate(&mut self, op: op::Concatenate) -> Result<Vec<Value>> {
        let (dim, along) = (op.dimension, self.layout.dims[op.dimension].clone());
        if along.is_empty() {
            return self.emit(Op::Concatenate(op));
        }
        let operands = self.operation.operands();
        let sizes = (0..operands.len()).map(|n| self.size(n, dim)).collect::<Result<Vec<_>>>()?;
        // What the program has computed goes first, since its memory may then be freed.
        let (mut order, mut joined) = (Vec::from_iter(0..operands.len()), None);
        order.sort_by_key(|&n| self.source.producer(operands[n]).is_none());
        for operand in order {
            let offset: usize = sizes[..operand].iter().sum();
            let start = self.align((operand, dim), dim, offset as i64)?;
            let (part, size) = (self.operands[operand], sizes[operand]);
            joined =
                Some(joined.map_or(Ok(part), |rest| {
                    keep_inside(self.b, part, dim, (start, size), rest)
                })?);
        }
        Ok(Vec::from_iter(joined))
    }

    /// Lines up an operand that starts at `offset` in the result with the result's shards. Gives the
    /// operand's index at which this partition's starts.
    pub(super) fn align(
        &mut self,
        operand: (usize, usize),
        dim: usize,
        offset: i64,
    ) -> Result<Value> {
        let (along, shard) = (self.layout.dims[dim].clone(), self.result_shard_size(dim)?);
        let starts = self.steps(&along, -offset, shard as i64);
        self.take_range(operand, &along, (&starts, shard), None)?;
        self.collectives.lookup(self.b, &along, starts)
    }

    pub(super) fn pad(&mut self, mut op: op::Pad) -> Result<Vec<Value>> {
        for (dim, along, shard) in self.split_dims()? {
            let (low, interior) = (op.edge_padding_low[dim], op.interior_padding[dim]);
            if (low, op.edge_padding_high[dim], interior) != (0, 0, 0) {
                let (starts, padding) =
                    (self.steps(&along, -low, shard as i64), (interior + 1, self.operands[1]));
                self.take_range((0, dim), &along, (&starts, shard), Some(padding))?;
                (op.edge_padding_low[dim], op.edge_padding_high[dim], op.interior_padding[dim]) =
                    (0, 0, 0);
            }
        }
        self.emit(Op::Pad(op))
    }

    pub(super) fn reduce_window(&mut self, mut op: op::ReduceWindow) -> Result<Vec<Value>> {
        let count = self.types.len();
        for (dim, along, shard) in self.split_dims()? {
            let (stride, dilation) = (op.window_strides[dim], op.base_dilations[dim]);
            let span = dilated(op.window_dimensions[dim], op.window_dilations[dim]);
            if (span, stride, dilation, op.padding[dim]) == (1, 1, 1, (0, 0)) {
                continue;
            }
            let starts = self.steps(&along, -op.padding[dim].0, (shard * stride) as i64);
            for input in 0..count {
                let (width, padding) =
                    (dilated(shard, stride) + span - 1, (dilation, self.operands[count + input]));
                self.take_range((input, dim), &along, (&starts, width), Some(padding))?;
            }
            (op.padding[dim], op.base_dilations[dim]) = ((0, 0), 1);
        }
        self.emit(Op::ReduceWindow(op))
    }

    /// Padding is never selected, so no value can stand for it. Each partition runs the op, padding
    /// and all, on its shard with a margin. A window that meets false padding is within that margin.
    pub(super) fn select_and_scatter(&mut self, op: op::SelectAndScatter) -> Result<Vec<Value>> {
        let mut kept = Vec::new();
        for (dim, along, shard) in self.split_dims()? {
            let (size, count) = (self.size(0, dim)?, self.size(1, dim)?);
            if windows_tile(&op, dim, size, count) {
                continue;
            }
            let (margin, stride) = (op.window_dimensions[dim] - 1, op.window_strides[dim]);
            // The strides by which a range is shorter than the whole.
            let spare = size.saturating_sub(shard + 2 * margin + stride - 1) / stride;
            let origins = self.steps(&along, 0, shard as i64);
            let first =
                |origin: &i64| ((origin - margin as i64) / stride as i64).clamp(0, spare as i64);
            let firsts: Vec<_> = origins.iter().map(first).collect();
            let starts: Vec<_> = firsts.iter().map(|first| first * stride as i64).collect();
            self.take_range((0, dim), &along, (&starts, size - spare * stride), None)?;
            self.take_range((1, dim), &along, (&firsts, count - spare), None)?;
            let offsets: Vec<_> =
                origins.iter().zip(starts).map(|(origin, start)| origin - start).collect();
            let end = offsets.iter().fold(0, |end, &offset| end.max(offset as usize + shard));
            kept.push((dim, self.collectives.lookup(self.b, &along, offsets)?, shard, end));
        }
        let (element, dims) =
            (self.types[0].tensor()?.element(), along::dims_of(self.b, self.operands[0])?);
        self.types[0] = TensorType::new(element, dims).into();
        let mut result = self.emit(Op::SelectAndScatter(op))?[0];
        for (dim, start, shard, end) in kept {
            result = along::resize(self.b, result, dim, end)?;
            result = along::slice_from(self.b, result, dim, start, shard)?;
        }
        Ok(vec![result])
    }

    pub(super) fn convolution(&mut self, mut op: op::Convolution) -> Result<Vec<Value>> {
        for n in 0..op.padding.len() {
            let dim = op.input_spatial_dimensions[n];
            let along = self.operand_layouts[0].dims[dim].clone();
            if along.is_empty() {
                continue;
            }
            let (taps, outputs) =
                (op.kernel_spatial_dimensions[n], op.output_spatial_dimensions[n]);
            let (taps, stride, spacing) =
                (self.shard_size(1, taps)?, op.window_strides[n], op.rhs_dilation[n]);
            let (is_summed, outputs) =
                (self.layout.dims[outputs].is_empty(), self.result_shard_size(outputs)?);
            let step = if is_summed { taps * spacing } else { outputs * stride };
            let starts = self.steps(&along, -op.padding[n].0, step as i64);
            let width = dilated(outputs, stride) + dilated(taps, spacing) - 1;
            let zero = along::scalar(self.b, self.operands[0], 0.0)?;
            self.take_range((0, dim), &along, (&starts, width), Some((op.lhs_dilation[n], zero)))?;
            (op.padding[n], op.lhs_dilation[n]) = ((0, 0), 1);
        }
        let parts = self.collectives.axes.size(&self.layout.dims[op.output_feature_dimension]);
        for groups in [&mut op.batch_group_count, &mut op.feature_group_count] {
            *groups = groups.div_ceil(parts);
        }
        self.emit(Op::Convolution(op))
    }
}
