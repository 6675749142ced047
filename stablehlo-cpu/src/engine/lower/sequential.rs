//! Folds with any elementwise reducer: one term after another, for all totals at once.

use std::mem;
use std::sync::Arc;

use stablehlo_ir::op::ComparisonDirection::Lt;
use stablehlo_ir::{BinaryOp, ElementType, RegionId};

use super::{Arrays, Lowerer};
use crate::engine::array::Array;
use crate::engine::graph::{Action, Body, Graph, Kind, Loop};
use crate::engine::schedule;
use crate::scalar::Bits;
use crate::tensor::Dims;

/// A reducer is written out for up to this many terms, and is otherwise the body of a loop.
pub(super) const MAX_UNROLLED_TERMS: usize = 32;
/// The evaluator is done with fewer elements before a loop has become hot.
const FEWEST_LOOPED_ELEMENTS: usize = 2048;
/// A loop needs its terms in memory, where overlapping windows take this many times their source.
const MAX_REPEATS: usize = 16;

impl Lowerer<'_> {
    /// Folds all axes from `rank` on.
    pub(super) fn fold_in_turn(
        &mut self,
        region: RegionId,
        inputs: &[Array],
        mut totals: Arrays,
        rank: usize,
    ) -> Option<Arrays> {
        let (kept, folded): (Dims, Dims) =
            ((0..rank).collect(), (rank..inputs[0].rank()).collect());
        let (count, shape) = (inputs[0].permuted(&folded).count(), &inputs[0].shape[..rank]);
        if count > MAX_UNROLLED_TERMS {
            let order = [&folded[..], &kept].concat();
            let terms: Arrays = inputs.iter().map(|input| input.permuted(&order)).collect();
            return self.fold_in_loop(region, &terms, &totals, shape);
        }
        for term in 0..count {
            let at = |input: &Array| Array {
                offset: input.permuted(&folded).layout().at(term),
                ..input.permuted(&kept)
            };
            totals.extend(inputs.iter().map(at));
            totals = self.lift(region, &totals, shape)?;
        }
        Some(totals)
    }

    /// Each of `terms` is one array of `shape` after another.
    fn fold_in_loop(
        &mut self,
        region: RegionId,
        terms: &[Array],
        initial: &[Array],
        shape: &[usize],
    ) -> Option<Arrays> {
        let (count, largest) =
            (terms[0].count(), terms.iter().map(|x| self.graph[x.node].count).max()?);
        let most = largest.saturating_mul(MAX_REPEATS).min(i32::MAX as usize);
        (FEWEST_LOOPED_ELEMENTS..=most).contains(&count).then_some(())?;
        let totals = initial.iter().map(|x| x.spread(shape));
        let state: Vec<_> =
            [self.graph.scalar(ElementType::I32, 0)].into_iter().chain(totals).collect();
        let inputs = [&state, terms].concat();

        let condition = self.loop_region(region, &inputs, |this, x| {
            let end = this.graph.scalar(ElementType::I32, count as Bits);
            Some(vec![this.graph.compare(Lt, &x[0], &end)?])
        })?;
        let body = self.loop_region(region, &inputs, |this, x| {
            let (offset, (totals, terms)) = (&x[0], x[1..].split_at(initial.len()));
            let length = shape.iter().product();
            let next = terms.iter().map(|all| {
                this.graph.take(
                    &Array::dense(all.node, all.element, &[count]),
                    offset,
                    &[length],
                    shape,
                )
            });
            let arguments: Vec<_> = totals.iter().cloned().chain(next).collect();
            let offset = this.graph.binary_with(BinaryOp::Add, offset, length as Bits)?;
            Some([offset].into_iter().chain(this.lift(region, &arguments, shape)?).collect())
        })?;

        let inputs: Vec<_> = inputs.iter().map(|x| self.graph.flat(x)).collect();
        let action = Kind::Action(Action::Loop(Arc::new(Loop { condition, body })), state.len());
        let id = self.graph.add(action, &inputs, ElementType::Bool, 0);
        let results =
            state.iter().map(|x| self.graph.array(Kind::Result, &[id], x.element, &x.shape));
        Some(results.collect::<Arrays>()[1..].into())
    }

    /// A region with parameters like `inputs`. `None` if `reducer` captures more than constants.
    fn loop_region(
        &mut self,
        reducer: RegionId,
        inputs: &[Array],
        build: impl FnOnce(&mut Self, &[Array]) -> Option<Vec<Array>>,
    ) -> Option<Body> {
        let captures = self.module.captures(reducer).into_iter();
        let captures = captures.map(|value| Some((value.index(), self.constant_of(value)?)));
        let captures: Vec<_> = captures.collect::<Option<_>>()?;
        let mut graph = Graph::new(self.graph.flush);
        graph.origin.clone_from(&self.graph.origin);
        let parameters: Vec<_> =
            inputs.iter().map(|x| graph.array(Kind::Parameter, &[], x.element, &x.shape)).collect();
        let shadowed = captures.into_iter().map(|(index, bits)| {
            let array = &mut self.values[index][0];
            (index, mem::replace(array, graph.scalar(array.element, bits).spread(&array.shape)))
        });
        let shadowed: Vec<_> = shadowed.collect();

        let outer = mem::replace(&mut self.graph, graph);
        let results = build(self, &parameters);
        let mut graph = mem::replace(&mut self.graph, outer);
        shadowed.into_iter().for_each(|(index, array)| self.values[index][0] = array);
        let results = results?.iter().map(|x| graph.flat(x)).collect();
        graph.finish(results);
        Some(Body { routine: schedule::routine(&graph, self.module), graph })
    }
}
