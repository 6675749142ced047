//! Folds and scatters with any elementwise region: one term or window after another, as vectors.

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
        let turns = count / shape.iter().product::<usize>();
        let totals = initial.iter().map(|x| x.spread(shape)).collect();
        self.counted_loop(region, turns, totals, terms, |this, turn, totals, terms| {
            let next = terms.iter().map(|all| this.graph.nth_part(all, turn, shape));
            let next = next.collect::<Option<Vec<_>>>()?;
            this.lift(region, &[totals, &next].concat(), shape)
        })
    }

    /// Combines the windows of `updates` with those of `targets` at `offsets`, unless negative.
    pub(super) fn scatter_in_loop(
        &mut self,
        region: RegionId,
        [targets, updates]: [&[Array]; 2],
        offsets: &Array,
        window: &[usize],
    ) -> Option<Arrays> {
        (FEWEST_LOOPED_ELEMENTS..=i32::MAX as usize).contains(&updates[0].count()).then_some(())?;
        let captured = [std::slice::from_ref(offsets), updates].concat();
        self.counted_loop(
            region,
            offsets.count(),
            targets.into(),
            &captured,
            |this, turn, targets, x| {
                let graph = &mut this.graph;
                let offset = graph.nth_part(&x[0], turn, &[])?;
                let inside = graph.binary_with(BinaryOp::Maximum, &offset, 0)?;
                let mut arguments: Vec<_> = targets
                    .iter()
                    .map(|target| graph.take(target, &inside, window, window))
                    .collect();
                for all in &x[1..] {
                    arguments.push(graph.nth_part(all, turn, window)?);
                }
                let combined = targets.iter().zip(this.lift(region, &arguments, window)?);
                Some(
                    combined
                        .map(|(target, new)| this.graph.put(target, &offset, &new, window, None))
                        .collect(),
                )
            },
        )
    }

    /// `step` is given the turn, the state and what is captured, and gives the next state.
    fn counted_loop(
        &mut self,
        reducer: RegionId,
        turns: usize,
        mut state: Vec<Array>,
        captured: &[Array],
        step: impl FnOnce(&mut Self, &Array, &[Array], &[Array]) -> Option<Arrays>,
    ) -> Option<Arrays> {
        state.insert(0, self.graph.scalar(ElementType::I32, 0));
        let inputs = [&state, captured].concat();
        let condition = self.loop_region(reducer, &inputs, |this, x| {
            let end = this.graph.scalar(ElementType::I32, turns as Bits);
            Some(vec![this.graph.compare(Lt, &x[0], &end)?])
        })?;
        let body = self.loop_region(reducer, &inputs, |this, x| {
            let next = this.graph.binary_with(BinaryOp::Add, &x[0], 1)?;
            let results = step(this, &x[0], &x[1..state.len()], &x[state.len()..])?;
            Some([next].into_iter().chain(results).collect())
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
        let constants = captures.map(|value| Some((value, self.constant_of(value)?)));
        let constants: Vec<_> = constants.collect::<Option<_>>()?;
        let (origin, outer) = (self.graph.origin.clone(), self.enter_graph(&[], &constants));
        self.graph.origin = origin;
        let parameters =
            inputs.iter().map(|x| self.graph.array(Kind::Parameter, &[], x.element, &x.shape));
        let parameters: Vec<_> = parameters.collect();
        self.define_constants(&constants);
        let results = build(self, &parameters);
        let mut graph = self.leave_graph(outer);
        let results = results?.iter().map(|x| graph.flat(x)).collect();
        graph.finish(results);
        Some(Body { routine: schedule::routine(&graph, self.module), graph })
    }
}

impl Graph {
    /// Of a whole node that is one array of `shape` after another.
    fn nth_part(&mut self, all: &Array, n: &Array, shape: &[usize]) -> Option<Array> {
        let length: usize = shape.iter().product();
        let offset = self.binary_with(BinaryOp::Multiply, n, length as Bits)?;
        Some(self.take(&all.reshaped(&[all.count()])?, &offset, &[length], shape))
    }
}
