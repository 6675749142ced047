//! The memory that a routine's steps touch and hold.

use rustc_hash::FxHashSet;

use super::graph::{Action, Body, Graph, Kind};
use super::node_id::Id;
use super::routine::Footprint;

/// One step. Its `root` is the node that it is there for.
pub(super) struct Access<'a> {
    pub(super) root: Id,
    pub(super) inputs: &'a [Id],
    pub(super) outputs: &'a [Id],
    /// The bytes that it holds only while it runs.
    pub(super) buffer: usize,
}

impl Footprint {
    pub(super) fn of<'a>(
        graph: &Graph,
        steps: impl DoubleEndedIterator<Item = Access<'a>>,
    ) -> Self {
        let results: FxHashSet<Id> = graph.results.iter().copied().collect();
        let is_made = |id: &&Id| !matches!(graph[**id].kind, Kind::Parameter | Kind::Constant(_));
        let is_temporary = |id: &&Id| is_made(id) && !results.contains(id);
        let size = |id: &Id| graph[*id].bytes() as u128;
        let bounded = |bytes: u128| usize::try_from(bytes).unwrap_or(usize::MAX);
        let mut total = Self::default();
        // Going backwards, an array is live from its last use to the step that makes it.
        let (mut live, mut held, mut unmade_results) = (FxHashSet::default(), 0u128, 0);
        for step in steps.rev() {
            let made: u128 = step.outputs.iter().filter(|id| live.remove(*id)).map(size).sum();
            let inputs = step.inputs.iter().filter(is_temporary);
            let ended: u128 = inputs.filter(|&&id| live.insert(id)).map(size).sum();
            held = held - made + ended;
            let made_results: u128 =
                step.outputs.iter().filter(|id| results.contains(id)).map(size).sum();
            let own = Self::of_step(graph, &step);
            let reused =
                |made: u128| if overwrites(graph, step.root) { made.min(ended) } else { 0 };
            let peak = held + made + own.temporary_bytes as u128;
            total.temporary_bytes = total.temporary_bytes.max(bounded(peak - reused(made)));
            let beyond = (peak - reused(made + made_results)).saturating_sub(unmade_results);
            total.bytes_beyond_results = total.bytes_beyond_results.max(bounded(beyond));
            total.bytes_accessed = total.bytes_accessed.saturating_add(own.bytes_accessed);
            unmade_results += made_results;
        }
        total
    }

    fn of_step(graph: &Graph, step: &Access) -> Self {
        let sum =
            |ids: &[Id]| ids.iter().map(|&id| graph[id].bytes()).fold(0, usize::saturating_add);
        let written = sum(step.outputs);
        let bytes_accessed = match &graph[step.root].kind {
            Kind::Action(Action::Loop(repeated), _) => {
                return Self::either([&repeated.condition, &repeated.body], usize::saturating_add);
            }
            Kind::Action(Action::Branch(bodies), _) => return Self::either(&**bodies, usize::max),
            Kind::Constant(_) => 0,
            // These touch only a part of their first input.
            Kind::View(_) | Kind::Take(_) => sum(step.inputs.get(1..).unwrap_or_default())
                .saturating_add(written.saturating_mul(2)),
            Kind::Put(..) => {
                sum(&step.inputs[1..]).saturating_add(sum(&graph[step.root].inputs[2..]))
            }
            _ => sum(step.inputs).saturating_add(written),
        };
        Self { bytes_accessed, temporary_bytes: step.buffer, ..Self::default() }
    }

    /// Of bodies that run one at a time.
    fn either<'a>(
        bodies: impl IntoIterator<Item = &'a Body>,
        join: fn(usize, usize) -> usize,
    ) -> Self {
        bodies.into_iter().map(|body| body.routine.footprint).fold(Self::default(), |a, b| Self {
            bytes_accessed: join(a.bytes_accessed, b.bytes_accessed),
            temporary_bytes: a.temporary_bytes.max(b.temporary_bytes),
            bytes_beyond_results: 0,
        })
    }
}

/// Whether a step's results take over the memory of inputs that end there.
fn overwrites(graph: &Graph, root: Id) -> bool {
    matches!(graph[root].kind, Kind::Map(_) | Kind::Put(..) | Kind::Action(Action::Loop(_), _))
}
