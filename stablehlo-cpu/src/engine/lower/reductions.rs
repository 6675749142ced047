//! `reduce`.

use stablehlo_cpu_kernels::{Combiner, Fold};
use stablehlo_ir::{BinaryOp, ElementType, Operation, RegionId};

use super::arithmetic::is_half;
use super::{Arrays, Lowerer, Readers};
use crate::engine::array::Array;
use crate::engine::graph::{Graph, Kind};
use crate::strided::{other_axes, pick};
use crate::tensor::Dims;

/// Longer folds go in blocks of half as many terms, and then over the blocks' totals. That bounds
/// the rounding error, and gives threads parts to share.
const LONGEST_ROW: usize = 2048;
const LONGEST_COLUMN: usize = 256;

impl Lowerer<'_> {
    pub(super) fn reduce(
        &mut self,
        operation: &Operation,
        axes: &[usize],
        x: &[Array],
    ) -> Option<Arrays> {
        let region = operation.regions()[0];
        let (inputs, initial) = x.split_at(x.len() / 2);
        let (inputs, initial) = (self.promote(region, inputs)?, self.promote(region, initial)?);
        if let Some(total) = self.fold_with_lone_op(region, &inputs[0], &initial[0], axes) {
            return Some([total].into());
        }
        let kept = other_axes(inputs[0].rank(), &[axes]);
        let is_value_read = !matches!(self.readers[operation.results()[0].index()], Readers::None);
        if let [axis] = *axes
            && let Some(op) = self.position_reducer(region)
            && let Some(best) =
                self.graph.best_position(op, [&inputs[0], &inputs[1]], axis, is_value_read)
        {
            let shape = pick(&inputs[0].shape, &kept);
            return self.lift(region, &[&initial[..], &best].concat(), &shape);
        }
        let order = [&kept[..], &other_axes(inputs[0].rank(), &[&kept])].concat();
        let inputs: Arrays = inputs.iter().map(|input| input.permuted(&order)).collect();
        self.fold_in_turn(region, &inputs, initial, kept.len())
    }

    pub(super) fn fold_with_lone_op(
        &mut self,
        region: RegionId,
        x: &Array,
        initial: &Array,
        axes: &[usize],
    ) -> Option<Array> {
        let op = self.module.lone_op(region)?;
        let total = self.graph.fold(op, x, axes)?;
        match total.count() < x.count() && self.graph.is_identity(op, initial) {
            true => Some(total),
            false => self.graph.binary(op, initial, &total),
        }
    }
}

/// The loops for an op, and the type in which they work.
pub(super) fn combiner(op: BinaryOp, element: ElementType) -> Option<(Combiner, ElementType)> {
    let wide = if is_half(element) { ElementType::F32 } else { element };
    Some((Combiner::new(op, wide)?, wide))
}

/// Whether the op acts on the real and the imaginary parts apart.
pub(super) fn is_by_parts(op: BinaryOp, element: ElementType) -> bool {
    op == BinaryOp::Add && element.real() != element
}

impl Graph {
    pub(super) fn is_identity(&mut self, op: BinaryOp, x: &Array) -> bool {
        if is_by_parts(op, x.element) {
            return self.uniform_array(x) == Some(0);
        }
        let Some((combiner, wide)) = combiner(op, x.element) else { return false };
        self.convert(x, wide).and_then(|x| self.uniform_array(&x)) == Some(combiner.identity.into())
    }

    /// The totals over `axes`, with no initial value.
    pub(super) fn fold(&mut self, op: BinaryOp, x: &Array, axes: &[usize]) -> Option<Array> {
        let order = x.memory_order();
        if x.layout().is_contiguous() || !x.permuted(&order).layout().is_contiguous() {
            return self.fold_in_order(op, x, axes);
        }
        let folded: Dims = (0..order.len()).filter(|&n| axes.contains(&order[n])).collect();
        let kept: Dims = order.iter().copied().filter(|axis| !axes.contains(axis)).collect();
        Some(self.fold_in_order(op, &x.permuted(&order), &folded)?.unpermuted(&kept))
    }

    fn fold_in_order(&mut self, op: BinaryOp, x: &Array, axes: &[usize]) -> Option<Array> {
        if is_by_parts(op, x.element) {
            return self.by_parts(x.element, |graph, part| {
                graph.unary(part, x).and_then(|x| graph.fold_in_order(op, &x, axes))
            });
        }
        let (combiner, wide) = combiner(op, x.element)?;
        let terms = self.convert(x, wide)?;
        let (mut node, mut count) = (self.flat(&terms), x.count());
        let (mut inner, mut length) = (1, 1);
        let sizes = (0..x.rank()).rev().map(|axis| (x.shape[axis], axes.contains(&axis)));
        for (size, is_folded) in sizes.filter(|&(size, _)| size > 1).chain([(1, false)]) {
            if is_folded {
                length *= size;
                continue;
            }
            while length > 1 {
                let longest = if inner == 1 { LONGEST_ROW } else { LONGEST_COLUMN };
                let fold = Fold {
                    combiner,
                    length,
                    inner,
                    block: if length <= longest { length } else { longest / 2 },
                };
                (count, length) = (count / length * fold.blocks(), fold.blocks());
                node = self.add(Kind::Fold(fold), &[node], wide, count);
            }
            inner *= size;
        }
        self.convert(
            &Array::dense(node, wide, &pick(&x.shape, &other_axes(x.rank(), &[axes]))),
            x.element,
        )
    }
}
