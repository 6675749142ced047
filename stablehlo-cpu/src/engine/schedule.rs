//! Decides which nodes are stored, and in which step.
//!
//! Elementwise nodes and views are put off until something needs one in memory. That one is then
//! computed together with all that it waits for, in one fusion, which also stores whatever else of
//! those is needed later and is not cheap to compute again. Other nodes run in program order.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use stablehlo_cpu_kernels::Transfer;
use stablehlo_ir::Module;

use super::fusion::{self, Fusion};
use super::graph::{Action, Graph, Kind};
use super::node_id::{Id, Inputs};
use super::origin::Label;
use super::planned::Planned;
use super::routine::{Routine, STEP_NANOSECONDS, Work};
use super::tasks;

/// A node is stored instead of put off once it would keep more temporary arrays than this alive.
const MAX_HELD: usize = 6;
/// The most picoseconds per element that are spent again to save storing a node.
const MAX_RECOMPUTATION: usize = 360;
/// How many nodes that are needed together with one may join its fusion.
const MAX_SIBLINGS: usize = 12;

#[derive(Clone, Default)]
struct State {
    is_stored: bool,
    /// Something that cannot be fused with it reads it.
    must_be_stored: bool,
    /// Some node would like to update it in place.
    is_overwritten: bool,
    /// How many of its readers may still be computed.
    readers: usize,
    /// While it is put off, the temporary arrays that it depends on.
    held: SmallVec<[Id; 2]>,
}

struct Scheduler<'a> {
    graph: &'a Graph,
    module: &'a Module,
    states: Vec<State>,
    plan: Vec<Planned>,
    nanoseconds: usize,
}

pub(super) fn routine(graph: &Graph, module: &Module) -> Routine {
    let live = graph.live();
    let live = || (0..graph.nodes.len()).filter(|&id| live[id]);
    let states = vec![State::default(); graph.nodes.len()];
    let mut scheduler = Scheduler { graph, module, states, plan: Vec::new(), nanoseconds: 0 };
    live().for_each(|id| scheduler.note_inputs(id));
    graph.results.iter().for_each(|&id| scheduler.states[id].must_be_stored = true);
    scheduler.fuse_leading_scalars();
    live().for_each(|id| scheduler.visit(id));
    scheduler.store_all(&graph.results);
    Routine::new(graph, scheduler.plan, scheduler.nanoseconds)
}

impl Scheduler<'_> {
    /// Whether a view needs no memory, since a fusion can make up its elements.
    fn is_generated(&self, view: Id) -> bool {
        let source = &self.graph[self.graph[view].inputs[0]];
        matches!(source.kind, Kind::Counting) || self.graph.uniform(view).is_some()
    }

    fn note_inputs(&mut self, id: Id) {
        let node = &self.graph[id];
        for (position, &input) in node.inputs.iter().enumerate() {
            let fuses = match &node.kind {
                Kind::Result => true,
                Kind::View(_) => self.is_generated(id),
                _ => fusion::fused_inputs(self.graph, id).contains(&position),
            };
            let state = &mut self.states[input];
            state.readers += 1;
            state.must_be_stored |= !fuses;
            state.is_overwritten |= match node.kind {
                Kind::Put(..) => position == 0,
                Kind::Action(Action::Loop(_) | Action::Branch(_), _) => true,
                _ => false,
            };
        }
    }

    /// Computes in one step the scalars that depend on nothing but the parameters, such as a
    /// loop's next counter and the offsets of its slices.
    fn fuse_leading_scalars(&mut self) {
        let (graph, mut is_leading) = (self.graph, Vec::new());
        for (node, state) in graph.nodes.iter().zip(&mut self.states) {
            state.is_stored = matches!(node.kind, Kind::Parameter);
            let is_known = match node.kind {
                Kind::Parameter | Kind::Constant(_) => true,
                Kind::Map(_) => node.inputs.iter().all(|&input| is_leading[input]),
                _ => false,
            };
            is_leading.push(is_known && node.count == 1);
        }
        let needed = (0..is_leading.len()).filter(|&id| is_leading[id] && self.is_waiting(id));
        if let [siblings @ .., root] = &needed.take(MAX_SIBLINGS).collect::<Vec<_>>()[..] {
            self.fuse(*root, siblings);
        }
    }

    fn visit(&mut self, id: Id) {
        let node = &self.graph[id];
        match &node.kind {
            Kind::Parameter => {}
            Kind::Result => self.states[id].is_stored = true,
            Kind::Constant(_) | Kind::Counting => {}
            Kind::View(_) if self.is_generated(id) => {}
            Kind::View(layout) => {
                let source = node.inputs[0];
                self.store(source);
                // Reading a small part later would keep the whole from being updated in place.
                let is_in_the_way = self.states[source].is_overwritten
                    && node.count <= self.graph[source].count / 8;
                if is_in_the_way || node.count >= 4096 && Transfer::packing(layout).transposes() {
                    self.store(id);
                } else if node.count <= self.graph[source].count {
                    self.put_off(id);
                }
            }
            Kind::Map(_) => self.put_off(id),
            Kind::Fold(_) | Kind::Assemble(_)
                if !fusion::fused_inputs(self.graph, id).is_empty() =>
            {
                self.fuse(id, &[])
            }
            // Reading it later would keep the source from being updated in place.
            Kind::Take(_) if fusion::is_member(self.graph, id) => {
                let fused = fusion::fused_inputs(self.graph, id).start.min(node.inputs.len());
                self.store_all(&node.inputs[..fused]);
                if self.states[node.inputs[0]].is_overwritten {
                    self.store(id)
                } else {
                    self.put_off(id)
                }
            }
            Kind::Assemble(_)
                if fusion::is_member(self.graph, id)
                    && !self.states[id].must_be_stored
                    && node.inputs.iter().all(|&input| !self.states[input].is_overwritten) =>
            {
                self.store_all(&node.inputs);
                self.put_off(id)
            }
            Kind::Put(..) if self.takes_updates_in_batches(id) => self.put_in_batches(id),
            _ => {
                self.store_all(&node.inputs);
                self.run_alone(id);
            }
        }
    }

    fn put_off(&mut self, id: Id) {
        let mut held = SmallVec::<[Id; 2]>::new();
        for input in &self.graph[id].inputs {
            match (&self.states[*input], &self.graph[*input]) {
                (_, node) if matches!(node.kind, Kind::Parameter) || node.bytes() < 4096 => {}
                (State { is_stored: true, .. }, _) => held.push(*input),
                (state, _) => held.extend_from_slice(&state.held),
            }
        }
        held.sort_unstable();
        held.dedup();
        match held.len() > MAX_HELD {
            true => self.store(id),
            false => self.states[id].held = held,
        }
    }

    /// Latest first, since computing that may store the others on the way.
    fn store_all(&mut self, ids: &[Id]) {
        let mut ids = SmallVec::<[Id; 4]>::from_slice(ids);
        ids.sort_unstable();
        while let Some(id) = ids.pop() {
            match self.is_waiting(id) {
                true => self.fuse(id, &ids[ids.len().saturating_sub(MAX_SIBLINGS)..]),
                false => self.store(id),
            }
        }
    }

    /// Whether it is an elementwise node that has been put off, and has to be stored in the end.
    fn is_waiting(&self, id: Id) -> bool {
        let State { is_stored, must_be_stored, .. } = self.states[id];
        must_be_stored && !is_stored && matches!(self.graph[id].kind, Kind::Map(_))
    }

    fn store(&mut self, id: Id) {
        match self.graph[id].kind {
            _ if self.states[id].is_stored => {}
            Kind::Constant(_) => self.run_alone(id),
            Kind::View(_) if !self.is_generated(id) => self.run_alone(id),
            Kind::Take(_) | Kind::Assemble(_)
                if self.graph[id].inputs.iter().all(|&input| self.states[input].is_stored) =>
            {
                self.run_alone(id)
            }
            _ => self.fuse(id, &[]),
        }
    }

    fn run_alone(&mut self, id: Id) {
        let node = &self.graph[id];
        let outputs = match node.kind {
            Kind::Action(_, results) => (id + 1..=id + results).collect(),
            _ => SmallVec::from_slice(&[id]),
        };
        node.inputs.iter().for_each(|&input| self.states[input].readers -= 1);
        self.push(&[id], tasks::work(self.graph, id), node.inputs.clone(), outputs);
    }

    /// The last of `members` is the one that the step is there for.
    fn push(
        &mut self,
        members: &[Id],
        (work, nanoseconds): (Work, usize),
        inputs: SmallVec<[Id; 3]>,
        outputs: SmallVec<[Id; 3]>,
    ) {
        outputs.iter().for_each(|&output| self.states[output].is_stored = true);
        self.nanoseconds =
            self.nanoseconds.saturating_add(nanoseconds).saturating_add(STEP_NANOSECONDS);
        let root = members[members.len() - 1];
        let node = &self.graph[root];
        let origin = node.origin.as_ref().filter(|_| !matches!(node.kind, Kind::Constant(_)));
        let label = origin.map(|origin| Label::new(self.module, origin, members.len()).into());
        self.plan.push(Planned { root, work, inputs, outputs, label });
    }

    /// Adds `root` and all that it waits for to a fusion. `reads` counts the members' uses of nodes.
    fn gather(&mut self, root: Id, members: &mut Vec<Id>, reads: &mut FxHashMap<Id, usize>) {
        let (graph, mut next) = (self.graph, members.len());
        members.push(root);
        reads.insert(root, 0);
        while let Some(&member) = members.get(next) {
            next += 1;
            for &input in &graph[member].inputs[fusion::fused_inputs(graph, member)] {
                let is_new = !reads.contains_key(&input);
                *reads.entry(input).or_default() += 1;
                match graph[input].kind {
                    _ if !is_new || self.states[input].is_stored => {}
                    _ if fusion::is_member(graph, input) => members.push(input),
                    Kind::Constant(_) if graph[input].count > 1 => self.store(input),
                    _ => {}
                }
            }
        }
    }

    /// Whether a node, or a waiting one up to `depth` steps before it, reads an array in `reads`.
    fn reads_any(&self, id: Id, reads: &FxHashMap<Id, usize>, depth: usize) -> bool {
        self.graph[id].inputs.iter().filter(|&&input| self.graph.uniform(input).is_none()).any(
            |&input| {
                let is_put_off =
                    !self.states[input].is_stored && matches!(self.graph[input].kind, Kind::Map(_));
                reads.contains_key(&input)
                    || depth > 0 && is_put_off && self.reads_any(input, reads, depth - 1)
            },
        )
    }

    /// The members of a fusion in order, and their uses of nodes. Those of the earlier `siblings` that
    /// read the same arrays as `root`, or are scalars as it is, are computed in the same pass.
    fn gather_with_siblings(
        &mut self,
        root: Id,
        siblings: &[Id],
    ) -> (Vec<Id>, FxHashMap<Id, usize>) {
        let graph = self.graph;
        let (mut members, mut reads) = (Vec::new(), FxHashMap::default());
        self.gather(root, &mut members, &mut reads);
        for &sibling in siblings.iter().rev() {
            let fits = self.is_waiting(sibling) && graph[sibling].count == graph[root].count;
            let gains = graph[root].count == 1 || self.reads_any(sibling, &reads, 2);
            if fits && gains && !reads.contains_key(&sibling) {
                self.gather(sibling, &mut members, &mut reads);
            }
        }
        reads.retain(|_, count| *count > 0);
        members.sort_unstable();
        (members, reads)
    }

    fn fuse(&mut self, root: Id, siblings: &[Id]) {
        let graph = self.graph;
        let (members, reads) = self.gather_with_siblings(root, siblings);
        let outputs = self.choose_outputs(&members, &reads);
        // A fold down columns goes through its terms in another order than they are stored in.
        if matches!(graph[root].kind, Kind::Fold(fold) if fold.inner > 1) {
            if self.states[graph[root].inputs[0]].is_stored {
                return self.run_alone(root);
            } else if let [others @ .., _] = &outputs[..]
                && !others.is_empty()
            {
                self.store_all(others);
                return self.fuse(root, &[]);
            }
        }
        let (fusion, inputs) = self.compile(&members, &outputs, &reads);
        let nanoseconds = fusion.nanoseconds;
        self.push(&members, (Work::Fusion(Arc::new(fusion)), nanoseconds), inputs, outputs);
    }

    /// The fusion and its inputs. What it is the last to compute no longer counts as a reader.
    fn compile(
        &mut self,
        members: &[Id],
        outputs: &[Id],
        reads: &FxHashMap<Id, usize>,
    ) -> (Fusion, Inputs) {
        let graph = self.graph;
        for &member in members.iter().rev() {
            if outputs.binary_search(&member).is_ok() || self.states[member].readers == 0 {
                graph[member].inputs.iter().for_each(|&input| self.states[input].readers -= 1);
            }
        }
        fusion::compile(graph, members, outputs, reads, &|id| self.states[id].is_stored)
    }

    /// Whether a scatter's updates are large, not yet computed, and needed for nothing else.
    fn takes_updates_in_batches(&self, id: Id) -> bool {
        let (graph, states) = (self.graph, &self.states);
        let [target, offsets, updates] = graph[id].inputs[..] else { return false };
        // If the updates were computed from the target, it could not change in place meanwhile.
        let is_target_free = states[target].readers == 1 || graph.uniform(target).is_some();
        graph[updates].bytes() >= 2 * fusion::BATCH_BYTES
            && graph[updates].bytes() / graph[offsets].count < fusion::BATCH_BYTES
            && self.is_waiting(updates)
            && states[updates].readers == 1
            && !graph.results.contains(&updates)
            && is_target_free
    }

    fn put_in_batches(&mut self, id: Id) {
        let graph = self.graph;
        let (stored, updates) = (&graph[id].inputs[..2], graph[id].inputs[2]);
        self.store_all(stored);
        let (mut members, reads) = self.gather_with_siblings(updates, &[]);
        if let [others @ .., _] = &self.choose_outputs(&members, &reads)[..]
            && !others.is_empty()
        {
            self.store_all(others);
            return self.put_in_batches(id);
        }
        let (fusion, mut inputs) = self.compile(&members, &[updates], &reads);
        graph[id].inputs.iter().for_each(|&input| self.states[input].readers -= 1);
        inputs.insert_from_slice(0, stored);
        members.push(id);
        let work = tasks::put_in_batches(graph, id, fusion);
        self.push(&members, work, inputs, SmallVec::from_slice(&[id]));
    }

    /// The members to store, in order. `reads` counts the uses of each node among them.
    fn choose_outputs(&self, members: &[Id], reads: &FxHashMap<Id, usize>) -> SmallVec<[Id; 3]> {
        let is_read_later = |id: Id| self.states[id].readers > reads.get(&id).copied().unwrap_or(0);
        // What each member costs to get again from arrays that stay in memory anyway.
        let mut costs = Vec::<usize>::with_capacity(members.len());
        let mut outputs = SmallVec::new();
        for &member in members {
            let input_cost = |&input: &Id| match members.binary_search(&input) {
                Ok(position) => costs[position],
                Err(_) if is_read_later(input) || self.is_free_to_keep(input) => 0,
                Err(_) => usize::MAX,
            };
            let cost = match &self.graph[member].kind {
                Kind::Map(mapper) => self.graph[member]
                    .inputs
                    .iter()
                    .map(input_cost)
                    .fold(mapper.cost(), usize::saturating_add),
                _ => usize::MAX,
            };
            let is_output = Some(&member) == members.last()
                || self.states[member].must_be_stored
                || is_read_later(member) && cost > MAX_RECOMPUTATION;
            costs.push(if is_output { 0 } else { cost });
            outputs.extend(is_output.then_some(member));
        }
        outputs
    }

    fn is_free_to_keep(&self, id: Id) -> bool {
        let node = &self.graph[id];
        match node.kind {
            Kind::Parameter => !self.states[id].is_overwritten,
            Kind::Constant(_) | Kind::Counting => true,
            Kind::View(_) => {
                self.is_generated(id) || self.graph[node.inputs[0]].count <= node.count / 8
            }
            _ => false,
        }
    }
}
