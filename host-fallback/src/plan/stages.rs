//! Reorders a region's ops into the fewest, and so the largest, pieces for the device.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pjrt_plugin_sdk::TensorType;
use pjrt_plugin_sdk::ir::{Module, Value};

use super::sides::{Node, Side};

/// A round is the host's work, in laps around the control flow that it steers, and then one piece
/// on the device.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stage {
    round: usize,
    lap: usize,
    side: Side,
}

impl Stage {
    const FIRST: Self = Self { round: 0, lap: 0, side: Side::Host };

    /// The first stage on `side` that is not before this one.
    fn next_on(self, side: Side) -> Self {
        match (self.side, side) {
            (_, Side::Device) => Self { lap: usize::MAX, side, ..self },
            (Side::Device, _) => Self { round: self.round + 1, lap: 0, side },
            (Side::Both, Side::Host) => Self { lap: self.lap + 1, side, ..self },
            _ => Self { side, ..self },
        }
    }
}

/// The nodes in an order in which they can run, with those of one piece side by side.
pub(super) fn schedule(module: &Module, nodes: Vec<Node>) -> Vec<Node> {
    let results = nodes.iter().enumerate().flat_map(|(position, node)| {
        module[node.id].results().iter().map(move |&result| (result, position))
    });
    let producers: HashMap<_, _> = results.collect();
    let mut stages = earliest_stages(module, &nodes, &producers);
    delay_growth(module, &nodes, &producers, &mut stages);

    let mut staged: Vec<_> = stages.into_iter().zip(nodes).collect();
    staged.sort_by_key(|&(stage, _)| stage);
    staged.into_iter().map(|(_, node)| node).collect()
}

/// There are as many rounds as the longest chain of ops forces.
fn earliest_stages(
    module: &Module,
    nodes: &[Node],
    producers: &HashMap<Value, usize>,
) -> Vec<Stage> {
    let mut stages: Vec<Stage> = Vec::with_capacity(nodes.len());
    let mut last_ordered = Stage::FIRST;
    for node in nodes {
        let inputs = node.reads(module).filter_map(|value| Some(stages[*producers.get(&value)?]));
        let after = inputs.chain(node.is_ordered.then_some(last_ordered)).max();
        let stage = after.unwrap_or(Stage::FIRST).next_on(node.side);
        if node.is_ordered {
            last_ordered = stage;
        }
        stages.push(stage);
    }
    stages
}

/// Moves an op towards its readers if its results are no smaller than what it keeps alive.
/// Otherwise the first piece would broadcast every bias of a model, and hold them all.
fn delay_growth(
    module: &Module,
    nodes: &[Node],
    producers: &HashMap<Value, usize>,
    stages: &mut [Stage],
) {
    let mut in_use = BTreeMap::<Side, BTreeSet<Stage>>::new();
    for &stage in &*stages {
        in_use.entry(stage.side).or_default().insert(stage);
    }
    let size = |value| module.ty(value).as_tensor().map_or(0, TensorType::byte_size) as u128;
    let mut first_readers: Vec<Option<Stage>> = vec![None; nodes.len()];
    for (position, node) in nodes.iter().enumerate().rev() {
        let inputs = || node.reads(module).filter(|value| producers.contains_key(value));
        let made: u128 = module[node.id].results().iter().copied().map(size).sum();
        if !node.is_ordered
            && made >= inputs().map(size).sum()
            && let Some(reader) = first_readers[position]
            && let Some(&latest) = in_use[&node.side].range(..=reader).next_back()
        {
            stages[position] = latest;
        }
        for value in inputs() {
            let first = first_readers[producers[&value]].get_or_insert(stages[position]);
            *first = stages[position].min(*first);
        }
    }
}
