//! Makes a routine of scheduled steps, by giving their values slots.

use std::sync::Arc;

use smallvec::SmallVec;

use super::footprint::Access;
use super::graph::{Action, Graph, Kind};
use super::node_id::Id;
use super::origin::Label;
use super::routine::{Footprint, Routine, Step, Work};
use crate::slots::Slots;

/// A step whose values are still named by node.
pub(super) struct Planned {
    pub(super) root: Id,
    pub(super) work: Work,
    pub(super) inputs: SmallVec<[Id; 3]>,
    pub(super) outputs: SmallVec<[Id; 3]>,
    pub(super) label: Option<Arc<Label>>,
}

impl Routine {
    pub(super) fn new(graph: &Graph, plan: Vec<Planned>, nanoseconds: usize) -> Self {
        let accesses = plan.iter().map(|Planned { root, work, inputs, outputs, .. }| Access {
            root: *root,
            inputs,
            outputs,
            buffer: if let Work::BatchedPut(put) = work { put.buffer_bytes() } else { 0 },
        });
        let footprint = Footprint::of(graph, accesses);
        let may_block = plan.iter().any(|step| match &graph[step.root].kind {
            Kind::Action(Action::Evaluated(_, nanoseconds), _) => *nanoseconds == usize::MAX,
            Kind::Action(Action::Loop(x), _) => {
                x.condition.routine.may_block || x.body.routine.may_block
            }
            Kind::Action(Action::Branch(bodies), _) => {
                bodies.iter().any(|body| body.routine.may_block)
            }
            _ => false,
        });
        let mut slots = Slots::new();
        let results = slots.read(&graph.results);
        let steps = plan.into_iter().rev().map(|Planned { root, work, inputs, outputs, label }| {
            Step { root, work, outputs: slots.write(&outputs), inputs: slots.read(&inputs), label }
        });
        let mut steps: Vec<_> = steps.collect();
        steps.reverse();
        let parameters = slots.write(&(0..graph.parameters().len()).collect::<Vec<_>>());
        Self {
            slot_count: slots.count(),
            parameters,
            steps,
            results,
            nanoseconds,
            footprint,
            may_block,
        }
    }
}
