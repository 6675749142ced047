//! `reduce_window` and `select_and_scatter`.

use std::sync::Arc;

use stablehlo_cpu_kernels::{Combiner, Fold};
use stablehlo_ir::op::ComparisonDirection::{Ge, Lt};
use stablehlo_ir::op::{ReduceWindow, SelectAndScatter};
use stablehlo_ir::{BinaryOp, ElementType, RegionId};

use super::reductions::{MAX_UNROLLED_TERMS, combiner};
use super::{Arrays, Lowerer};
use crate::engine::array::Array;
use crate::engine::context::Fill;
use crate::engine::fusion::UNCACHED_BYTES;
use crate::engine::graph::{Graph, Kind};
use crate::ops::window::{WindowAxis, cumulative_axis, window_strides};
use crate::tensor::{Dims, byte_size};

impl Lowerer<'_> {
    pub(super) fn reduce_window(
        &mut self,
        op: &ReduceWindow,
        region: RegionId,
        x: &[Array],
        shape: &[usize],
    ) -> Option<Arrays> {
        let (inputs, initial) = x.split_at(x.len() / 2);
        let (inputs, initial) = (self.promote(region, inputs)?, self.promote(region, initial)?);
        let window = WindowAxis::of_reduction(op);
        if let Some((axis, backwards)) = cumulative_axis(&window, &inputs[0].shape) {
            let op = self
                .module
                .lone_op(region)
                .filter(|&op| self.graph.is_identity(op, &initial[0]))?;
            return Some([self.graph.scan(op, &inputs[0], axis, backwards)?].into());
        }
        self.reduce_inside_and_edges(region, [&inputs, &initial], &window, shape)
    }

    /// Pooling is much smaller than its input, so joining its parts beats padding all of that.
    fn reduce_inside_and_edges(
        &mut self,
        region: RegionId,
        [inputs, initial]: [&[Array]; 2],
        window: &[WindowAxis],
        shape: &[usize],
    ) -> Option<Arrays> {
        let input = &inputs[0];
        let shrinks = input.count() * input.element.byte_width() >= UNCACHED_BYTES
            && shape.iter().product::<usize>() <= input.count() / 2;
        let cuts = |axis: usize| {
            let inside = window[axis].unpadded_windows(input.shape[axis], shape[axis]);
            (shrinks && (1..shape[axis]).contains(&inside.len()))
                .then_some((axis, [0, inside.start, inside.end, shape[axis]]))
        };
        let Some((axis, cuts)) = (0..shape.len()).find_map(cuts) else {
            return self.reduce_windows(region, [inputs, initial], window, shape);
        };
        let (mut window, mut part_shape, mut parts) =
            (window.to_vec(), Dims::from(shape), Vec::new());
        let whole = window[axis];
        for (n, ends) in cuts.windows(2).enumerate().filter(|(_, ends)| ends[0] < ends[1]) {
            window[axis] = whole.only(ends[0]..ends[1], input.shape[axis]);
            part_shape[axis] = ends[1] - ends[0];
            let reduce = if n == 1 { Self::reduce_inside_and_edges } else { Self::reduce_windows };
            parts.push(reduce(self, region, [inputs, initial], &window, &part_shape)?);
        }
        let joined = (0..inputs.len()).map(|result| {
            let parts: Vec<_> = parts.iter().map(|part| part[result].clone()).collect();
            self.graph.concatenate(&parts, axis, shape)
        });
        Some(joined.collect())
    }

    fn reduce_windows(
        &mut self,
        region: RegionId,
        [inputs, initial]: [&[Array]; 2],
        window: &[WindowAxis],
        shape: &[usize],
    ) -> Option<Arrays> {
        let windows = inputs
            .iter()
            .zip(initial)
            .map(|(input, value)| self.graph.windows(input, value, window, shape));
        let windows: Arrays = windows.collect::<Option<_>>()?;
        let within: Dims = (shape.len()..2 * shape.len()).collect();
        self.unroll(region, &windows, initial.iter().cloned().collect(), shape.len()).or_else(
            || Some([self.fold_with_lone_op(region, &windows[0], &initial[0], &within)?].into()),
        )
    }

    /// Finds the position that each window selects, and scatters to those.
    pub(super) fn select_and_scatter(
        &mut self,
        op: &SelectAndScatter,
        regions: &[RegionId],
        x: &[Array],
    ) -> Option<Array> {
        let (operand, source, initial) = (&x[0], &x[1], &x[2]);
        let combiner = Combiner::new(self.module.lone_op(regions[1])?, source.element)?;
        let is_promoted = self.promote(regions[1], &x[1..2])?[0].element != source.element;
        i32::try_from(operand.count()).ok().filter(|_| !is_promoted)?;

        let (window, rank) = (WindowAxis::of_selection(op), operand.rank());
        let (zero, nowhere) = (
            self.graph.scalar(ElementType::I32, 0),
            self.graph.scalar(ElementType::I32, u32::MAX.into()),
        );
        let positions = self.graph.positions(ElementType::I32, &operand.shape);
        let windows = [
            self.graph.windows(operand, initial, &window, &source.shape)?,
            self.graph.windows(&positions, &nowhere, &window, &source.shape)?,
        ];
        let (between, within): (Dims, Dims) = ((0..rank).collect(), (rank..2 * rank).collect());
        let count = Some(windows[0].permuted(&within).count())
            .filter(|&count| count <= MAX_UNROLLED_TERMS)?;
        let at = |term| {
            windows.each_ref().map(|x| Array {
                offset: x.permuted(&within).layout().at(term),
                ..x.permuted(&between)
            })
        };
        let mut best = at(0);
        for next in (1..count).map(at) {
            let mut keep = self
                .lift(regions[0], &[best[0].clone(), next[0].clone()], &source.shape)?
                .remove(0);
            if windows[1].node != positions.node {
                let (is_padding, has_one) = (
                    self.graph.compare(Lt, &next[1], &zero)?,
                    self.graph.compare(Ge, &best[1], &zero)?,
                );
                keep = self.graph.binary(BinaryOp::Or, &keep, &is_padding)?;
                keep = self.graph.binary(BinaryOp::And, &keep, &has_one)?;
            }
            best = [
                self.graph.select(&keep, &best[0], &next[0])?,
                self.graph.select(&keep, &best[1], &next[1])?,
            ];
        }
        Some(self.graph.put(
            &initial.spread(&operand.shape),
            &best[1],
            source,
            &Dims::from_elem(1, rank),
            Some(combiner),
        ))
    }
}

impl Graph {
    /// A view whose first axes, of `shape`, go from window to window, and the rest within one.
    fn windows(
        &mut self,
        x: &Array,
        padding: &Array,
        window: &[WindowAxis],
        shape: &[usize],
    ) -> Option<Array> {
        let padded =
            self.pad(x, padding, &window.iter().map(|axis| axis.padding).collect::<Vec<_>>())?;
        let [between, within] = window_strides(window, &padded.strides);
        let sizes = shape.iter().copied().chain(window.iter().map(|axis| axis.size));
        let windows = padded.with_axes(sizes.zip(between.into_iter().chain(within)));
        byte_size(ElementType::C128, &windows.shape).ok().map(|_| windows)
    }

    fn scan(&mut self, op: BinaryOp, x: &Array, axis: usize, backwards: bool) -> Option<Array> {
        let (combiner, wide) = combiner(op, x.element)?;
        let directed = |mut array: Array| {
            backwards.then(|| array.reverse(axis));
            array
        };
        let terms = self.convert(&directed(x.clone()), wide)?;
        let (length, inner) = (x.shape[axis], x.shape[axis + 1..].iter().product());
        let fold = Fold { combiner, length, inner, block: length };
        let task: Fill = Arc::new(move |out, terms, threads| {
            fold.scan(out, terms[0], threads);
            Ok(())
        });
        let terms = self.flat(&terms);
        let totals = self.array(Kind::Kernel(task, x.count()), &[terms], wide, &x.shape);
        self.convert(&directed(totals), x.element)
    }
}
