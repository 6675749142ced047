//! A graph in the form in which it runs: steps over numbered slots.

use std::mem;
use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::Threads;

use super::graph::{Graph, Id};
use crate::environment::Environment;
use crate::error::Result;
use crate::plan::Source;
use crate::storage::Storage;

/// What a step takes besides its work.
pub(super) const STEP_NANOSECONDS: usize = 100;

pub(super) struct Context<'a> {
    pub(super) environment: &'a dyn Environment,
    pub(super) threads: Threads,
    /// How long something runs before it is compiled.
    pub(super) hot_nanoseconds: usize,
}

/// Replaces its inputs by its outputs. It may overwrite an input that nothing else shares.
pub(super) type Task = Arc<dyn Fn(&mut Vec<Storage>, &Context) -> Result<()> + Send + Sync>;

/// A step whose values are still named by node.
pub(super) struct Planned {
    pub(super) task: Task,
    pub(super) inputs: SmallVec<[Id; 3]>,
    pub(super) outputs: SmallVec<[Id; 3]>,
    pub(super) source: Option<Source>,
}

/// A value leaves its slot at its last use, which frees it or lets it be overwritten.
pub(super) struct Routine {
    slot_count: usize,
    /// Nowhere for one that is unused.
    parameters: Vec<Option<u32>>,
    steps: Vec<Step>,
    results: SmallVec<[Use; 4]>,
    /// A rough bound on the time of a run; `usize::MAX` if there is none.
    pub(super) nanoseconds: usize,
}

struct Step {
    task: Task,
    inputs: SmallVec<[Use; 4]>,
    outputs: SmallVec<[Option<u32>; 2]>,
    source: Option<Source>,
}

#[derive(Clone, Copy)]
struct Use {
    slot: u32,
    is_last: bool,
}

impl Routine {
    pub(super) fn new(
        graph: &Graph,
        parameters: usize,
        plan: Vec<Planned>,
        nanoseconds: usize,
    ) -> Self {
        let mut slots =
            Slots { of_node: vec![None; graph.nodes.len()], free: Vec::new(), count: 0 };
        let results = slots.read(&graph.results);
        let steps = plan.into_iter().rev().map(|Planned { task, inputs, outputs, source }| Step {
            task,
            outputs: outputs.iter().map(|&id| slots.write(id)).collect(),
            inputs: slots.read(&inputs),
            source,
        });
        let mut steps: Vec<_> = steps.collect();
        steps.reverse();
        let parameters = (0..parameters).map(|id| slots.write(id)).collect();
        Self { slot_count: slots.count as usize, parameters, steps, results, nanoseconds }
    }

    #[cfg(feature = "cranelift")]
    pub(super) fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// Replaces the arguments by the results. `frame` is room that a loop need allocate only once.
    pub(super) fn run(
        &self,
        values: &mut Vec<Storage>,
        frame: &mut Vec<Storage>,
        context: &Context,
    ) -> Result<()> {
        frame.resize_with(self.slot_count, Storage::default);
        store(frame, &self.parameters, values);
        self.run_steps(values, frame, context)
    }

    /// As [`run`](Self::run), leaving the arguments to the caller.
    pub(super) fn run_on(
        &self,
        arguments: &[Storage],
        results: &mut Vec<Storage>,
        frame: &mut Vec<Storage>,
        context: &Context,
    ) -> Result<()> {
        frame.resize_with(self.slot_count, Storage::default);
        for (slot, argument) in self.parameters.iter().zip(arguments) {
            if let Some(slot) = *slot {
                frame[slot as usize] = argument.clone();
            }
        }
        results.clear();
        self.run_steps(results, frame, context)
    }

    fn run_steps(
        &self,
        values: &mut Vec<Storage>,
        frame: &mut [Storage],
        context: &Context,
    ) -> Result<()> {
        for step in &self.steps {
            load(frame, &step.inputs, values);
            (step.task)(values, context).map_err(|error| match &step.source {
                Some(source) => error.in_op(|| source.describe()),
                None => error,
            })?;
            store(frame, &step.outputs, values);
        }
        load(frame, &self.results, values);
        Ok(())
    }
}

#[inline]
fn store(frame: &mut [Storage], slots: &[Option<u32>], values: &mut Vec<Storage>) {
    debug_assert_eq!(slots.len(), values.len());
    for (slot, value) in slots.iter().zip(values.iter_mut()) {
        if let Some(slot) = *slot {
            mem::swap(&mut frame[slot as usize], value);
        }
    }
    values.clear();
}

#[inline]
fn load(frame: &mut [Storage], uses: &[Use], values: &mut Vec<Storage>) {
    values.extend(uses.iter().map(|&Use { slot, is_last }| match is_last {
        true => mem::take(&mut frame[slot as usize]),
        false => frame[slot as usize].clone(),
    }));
}

/// Gives slots to nodes from the last step to the first, so the first use met is the last.
struct Slots {
    of_node: Vec<Option<u32>>,
    free: Vec<u32>,
    count: u32,
}

impl Slots {
    fn read(&mut self, ids: &[Id]) -> SmallVec<[Use; 4]> {
        let uses = ids.iter().rev().map(|&id| {
            let is_last = self.of_node[id].is_none();
            let slot = *self.of_node[id].get_or_insert_with(|| {
                self.free.pop().unwrap_or_else(|| {
                    self.count += 1;
                    self.count - 1
                })
            });
            Use { slot, is_last }
        });
        let mut uses: SmallVec<_> = uses.collect();
        uses.reverse();
        uses
    }

    fn write(&mut self, id: Id) -> Option<u32> {
        self.of_node[id].take().inspect(|&slot| self.free.push(slot))
    }
}
