//! The ops that index with values. Elementwise nodes turn the indices into one offset for each
//! window, so the arithmetic is fused with whatever computes them.

use std::sync::Arc;

use stablehlo_cpu_kernels::{Combiner, Layout, Windows};
use stablehlo_ir::op::ComparisonDirection::Eq;
use stablehlo_ir::op::{Gather, Scatter};
use stablehlo_ir::{BinaryOp, ElementKind, ElementType, Op, RegionId, UnaryOp};

use super::reductions::is_by_parts;
use super::{Arrays, Lowerer};
use crate::engine::array::Array;
use crate::engine::graph::{Graph, Kind};
use crate::scalar::Bits;
use crate::strided::{other_axes, pick, row_major};
use crate::tensor::Dims;

/// The evaluator takes as long for one update as parting and joining this many complex numbers.
const PARTED_PER_UPDATE: usize = 128;

/// Where the windows of an operand start.
struct Starts {
    /// The `i32` offsets, with each start moved so that its window is inside.
    offsets: Array,
    /// Whether it had to be.
    is_inside: Array,
}

/// The dimension numbers that say what an array of indices means.
struct IndexAxes<'a> {
    vector_axis: usize,
    /// The axis of the operand for each entry of an index vector.
    map: &'a [usize],
    batch_axes: &'a [usize],
    operand_batch_axes: &'a [usize],
}

impl Lowerer<'_> {
    pub(super) fn scatter(
        &mut self,
        op: &Scatter,
        region: RegionId,
        x: &[Array],
    ) -> Option<Arrays> {
        let (targets, rest) = x.split_at(x.len() / 2);
        let (operand, indices, updates) = (&targets[0], &rest[0], &rest[1]);
        let mut window = Dims::from_elem(1, operand.rank());
        let spanned =
            other_axes(operand.rank(), &[&op.inserted_window_dims, &op.input_batching_dims]);
        spanned
            .iter()
            .zip(&op.update_window_dims)
            .for_each(|(&axis, &of)| window[axis] = updates.shape[of]);
        let can_straddle = op.scatter_dims_to_operand_dims.iter().any(|&axis| window[axis] > 1);
        if can_straddle && !self.options.drop_partial_windows {
            return None;
        }
        let axes = IndexAxes {
            vector_axis: op.index_vector_dim,
            map: &op.scatter_dims_to_operand_dims,
            batch_axes: &op.scatter_indices_batching_dims,
            operand_batch_axes: &op.input_batching_dims,
        };
        let graph = &mut self.graph;
        let Starts { offsets, is_inside } =
            graph.indexed_starts(operand, &window, indices, &axes)?;
        let nowhere = graph.scalar(ElementType::I32, u32::MAX.into());
        let offsets = graph.select(&is_inside, &offsets, &nowhere)?;
        let order =
            [&other_axes(updates.rank(), &[&op.update_window_dims])[..], &op.update_window_dims]
                .concat();
        let updates: Arrays = rest[1..].iter().map(|updates| updates.permuted(&order)).collect();
        let body = &self.module[region];
        if body.results() == &body.params()[targets.len()..] && body.ops().is_empty() {
            let put = |(target, updates)| graph.put(target, &offsets, updates, &window, None);
            return Some(targets.iter().zip(&updates).map(put).collect());
        }
        let with_combiner = |op| graph.accumulate(op, [operand, &offsets, &updates[0]], &window);
        match self.module.lone_op(region).and_then(with_combiner) {
            Some(totals) => Some([totals].into()),
            None => self.scatter_in_loop(region, [targets, &updates], &offsets, &window),
        }
    }
}

impl Graph {
    pub(super) fn gather(
        &mut self,
        op: &Gather,
        operand: &Array,
        indices: &Array,
    ) -> Option<Array> {
        let axes = IndexAxes {
            vector_axis: op.index_vector_dim,
            map: &op.start_index_map,
            batch_axes: &op.start_indices_batching_dims,
            operand_batch_axes: &op.operand_batching_dims,
        };
        let window: Dims = op.slice_sizes.iter().map(|&size| size.max(1)).collect();
        let offsets = self.indexed_starts(operand, &window, indices, &axes)?.offsets;
        let spanned =
            other_axes(operand.rank(), &[&op.collapsed_slice_dims, &op.operand_batching_dims]);
        let shape = [&offsets.shape[..], &pick(&window, &spanned)].concat();
        let order = [&other_axes(shape.len(), &[&op.offset_dims])[..], &op.offset_dims].concat();
        // The axes of a window that come last in the result too.
        let kept = order.iter().rev().zip((0..shape.len()).rev()).take_while(|(a, b)| *a == b);
        let (leading, trailing) = spanned.split_at(spanned.len().saturating_sub(kept.count()));
        let mut part = window.clone();
        leading.iter().for_each(|&axis| part[axis] = 1);
        // Taking whole windows would read across the rows, and then need a transposition.
        let [whole, run] = [&window, &part].map(|x| windows(operand, x).layout().clone());
        let is_scattered = match run.count() {
            1 => whole.axes()[0].stride > 1,
            _ => !whole.is_contiguous() && run.is_contiguous(),
        };
        if offsets.count() > 1 && run.count() < whole.count() && is_scattered {
            let (between, within) = order[..order.len() - trailing.len()].split_at(offsets.rank());
            let shape = Array::dense(0, operand.element, &shape).unpermuted(&order).shape;
            let outer = &shape[..shape.len() - trailing.len()];
            let positions =
                Array { shape: window, ..self.positions(ElementType::I32, &operand.shape) };
            let steps = positions.permuted(leading).broadcast(within, outer);
            let offsets = self.binary(BinaryOp::Add, &offsets.broadcast(between, outer), &steps)?;
            return Some(self.take(operand, &offsets, &part, &shape));
        }
        Some(self.take(operand, &offsets, &window, &shape).unpermuted(&order))
    }

    pub(super) fn dynamic_slice(
        &mut self,
        operand: &Array,
        starts: &[Array],
        shape: &[usize],
    ) -> Option<Array> {
        let offset = self.starts(operand, shape, starts.iter().cloned().enumerate())?.offsets;
        let Some(offset) = self.uniform_array(&offset) else {
            return Some(self.take(operand, &offset, shape, shape));
        };
        let whole = Array::dense(self.flat(operand), operand.element, &operand.shape);
        Some(self.detach_if_small(Array { offset: offset as isize, shape: shape.into(), ..whole }))
    }

    pub(super) fn dynamic_update_slice(
        &mut self,
        operand: &Array,
        update: &Array,
        starts: &[Array],
    ) -> Option<Array> {
        if update.shape == operand.shape {
            return Some(update.clone());
        }
        let offset =
            self.starts(operand, &update.shape, starts.iter().cloned().enumerate())?.offsets;
        Some(self.put(operand, &offset, update, &update.shape, None))
    }

    /// The windows at `offsets`, one after another, seen with `shape`.
    pub(super) fn take(
        &mut self,
        source: &Array,
        offsets: &Array,
        window: &[usize],
        shape: &[usize],
    ) -> Array {
        let inputs = [self.flat(source), self.flat(offsets)];
        self.array(Kind::Take(windows(source, window)), &inputs, source.element, shape)
    }

    pub(super) fn put(
        &mut self,
        target: &Array,
        offsets: &Array,
        updates: &Array,
        window: &[usize],
        combiner: Option<Combiner>,
    ) -> Array {
        let inputs = [target, offsets, updates].map(|array| self.flat(array));
        self.array(
            Kind::Put(windows(target, window), combiner),
            &inputs,
            target.element,
            &target.shape,
        )
    }

    /// A [`put`](Self::put) that combines, if the type has loops for `op`.
    fn accumulate(
        &mut self,
        op: BinaryOp,
        [target, offsets, updates]: [&Array; 3],
        window: &[usize],
    ) -> Option<Array> {
        if op == BinaryOp::Subtract {
            let negated = self.apply(&Op::Unary(UnaryOp::Negate), &[updates], updates.element)?;
            return self.accumulate(BinaryOp::Add, [target, offsets, &negated], window);
        }
        let is_worth_parting = target.count() / PARTED_PER_UPDATE <= updates.count();
        if is_by_parts(op, target.element) && is_worth_parting {
            return self.by_parts(target.element, |graph, part| {
                let [target, updates] = [graph.unary(part, target)?, graph.unary(part, updates)?];
                graph.accumulate(op, [&target, offsets, &updates], window)
            });
        }
        let combiner = Combiner::new(op, target.element)?;
        Some(self.put(target, offsets, updates, window, Some(combiner)))
    }

    fn indexed_starts(
        &mut self,
        operand: &Array,
        window: &[usize],
        indices: &Array,
        axes: &IndexAxes,
    ) -> Option<Starts> {
        let entry = |n| {
            if axes.vector_axis < indices.rank() {
                self.unassembled(indices.at(axes.vector_axis, n))
            } else {
                indices.clone()
            }
        };
        let entries: Vec<_> =
            axes.map.iter().enumerate().map(|(n, &axis)| (axis, entry(n))).collect();
        let Starts { mut offsets, is_inside } =
            self.starts(operand, window, entries.into_iter())?;
        let positions =
            self.positions(ElementType::I32, &operand.shape).permuted(axes.operand_batch_axes);
        let batches = positions.broadcast(axes.batch_axes, &indices.shape);
        let batches = batches.permuted(&other_axes(indices.rank(), &[&[axes.vector_axis]]));
        if !axes.batch_axes.is_empty() {
            offsets = self.binary(BinaryOp::Add, &offsets, &batches)?;
        }
        Some(Starts { offsets: offsets.spread(&batches.shape), is_inside })
    }

    /// `None` if an offset in the operand may not fit in 32 bits.
    fn starts(
        &mut self,
        operand: &Array,
        window: &[usize],
        starts: impl Iterator<Item = (usize, Array)>,
    ) -> Option<Starts> {
        i32::try_from(operand.count()).ok()?;
        let strides = row_major(&operand.shape);
        let (mut offsets, mut is_inside) =
            (self.scalar(ElementType::I32, 0), self.scalar(ElementType::Bool, 1));
        for (axis, start) in starts {
            let (position, stays) =
                self.clamped_start(&start, operand.shape[axis] - window[axis])?;
            is_inside = self.combine(BinaryOp::And, &is_inside, &stays, 1)?;
            let stride = self.scalar(ElementType::I32, strides[axis] as Bits);
            if operand.shape[axis] > window[axis] {
                let offset = self.combine(BinaryOp::Multiply, &position, &stride, 1)?;
                offsets = self.combine(BinaryOp::Add, &offsets, &offset, 0)?;
            }
        }
        Some(Starts { offsets, is_inside })
    }

    /// The nearest `i32` from 0 to `highest`, and whether `start` is that already.
    pub(super) fn clamped_start(
        &mut self,
        start: &Array,
        highest: usize,
    ) -> Option<(Array, Array)> {
        let start = match start.element.bit_width() < 32 {
            true => self.convert(start, ElementType::I32)?,
            false => start.clone(),
        };
        let mut moved = self.binary_with(BinaryOp::Minimum, &start, highest as Bits)?;
        if start.element.kind() == ElementKind::Signed {
            moved = self.binary_with(BinaryOp::Maximum, &moved, 0)?;
        }
        let stays = self.compare(Eq, &moved, &start)?;
        Some((self.convert(&moved, ElementType::I32)?, stays))
    }

    /// Leaves out an operand that is the op's identity. The result may have rank 0 for any shape.
    fn combine(&mut self, op: BinaryOp, lhs: &Array, rhs: &Array, identity: Bits) -> Option<Array> {
        match [lhs, rhs].map(|operand| self.uniform_array(operand) == Some(identity)) {
            [true, _] => Some(rhs.clone()),
            [_, true] => Some(lhs.clone()),
            _ => self.binary(op, lhs, rhs),
        }
    }
}

fn windows(array: &Array, window: &[usize]) -> Arc<Windows> {
    let layout = Layout::new(0, window.iter().copied().zip(row_major(&array.shape)));
    Arc::new(Windows::new(layout, array.element.byte_width()))
}
