//! `reduce_window`.

use std::sync::Arc;

use stablehlo_cpu_kernels::{Combiner, Fold};
use stablehlo_ir::op::ReduceWindow;
use stablehlo_ir::{BinaryOp, ElementType, RegionId};

use super::arithmetic::is_half;
use super::reductions::{combiner, is_by_parts};
use super::sequential::MAX_UNROLLED_TERMS;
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
        let (between, within): (Dims, Dims) =
            ((0..shape.len()).collect(), (shape.len()..2 * shape.len()).collect());
        if windows[0].permuted(&within).count() > MAX_UNROLLED_TERMS {
            // The fold reads along whichever of the two has the longer runs of neighbours.
            let run = |axes: &[usize]| {
                let inner = windows[0].permuted(axes).layout().axes()[0];
                if inner.stride == 1 { inner.size } else { 0 }
            };
            let (terms, axes) = match run(&between) > run(&within) {
                true => (windows[0].permuted(&[&within[..], &between].concat()), &between),
                false => (windows[0].clone(), &within),
            };
            if let Some(totals) = self.fold_with_lone_op(region, &terms, &initial[0], axes) {
                return Some([totals].into());
            }
        }
        self.fold_in_turn(region, &windows, initial.iter().cloned().collect(), shape.len())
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
        if is_by_parts(op, x.element) {
            return self.by_parts(x.element, |graph, part| {
                graph.unary(part, x).and_then(|x| graph.scan(op, &x, axis, backwards))
            });
        }
        // A sum starts afresh in each block, so it can afford to round to a narrow type.
        let (combiner, wide) = match op {
            BinaryOp::Add if is_half(x.element) => (Combiner::new(op, x.element)?, x.element),
            _ => combiner(op, x.element)?,
        };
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
