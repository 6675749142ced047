//! A graph in the form in which it runs: steps over numbered slots.

use std::sync::Arc;

use smallvec::SmallVec;

use super::context::{Context, Fill, Task};
use super::fusion::{BatchedPut, Fusion};
use super::node_id::Id;
use super::origin::Label;
use crate::error::Result;
use crate::slots::{Use, load, store};
use crate::storage::Storage;

/// What a step takes besides its work.
pub(super) const STEP_NANOSECONDS: usize = 100;

/// What a step does.
pub(super) enum Work {
    Constant(Storage),
    /// Makes one array of this many bytes.
    Fill(Fill, usize),
    /// Changes its first input, which is copied first if anything else has it.
    Update(Fill),
    Fusion(Arc<Fusion>),
    /// As an update.
    BatchedPut(Arc<BatchedPut>),
    /// A loop, a branch, or an op of the evaluator's.
    Action(Task),
}

impl Work {
    /// Replaces the inputs by the outputs.
    #[inline]
    fn run(&self, values: &mut Vec<Storage>, context: &Context) -> Result<()> {
        let (fill, mut out) = match self {
            Self::Constant(storage) => {
                values.push(storage.clone());
                return Ok(());
            }
            Self::Fill(fill, bytes) => (fill, Storage::unspecified(*bytes)?),
            Self::Update(update) => (update, values.remove(0)),
            Self::Fusion(fusion) => return fusion.run(values, context),
            Self::BatchedPut(put) => {
                let (mut target, mut buffer) =
                    (values.remove(0), Storage::unspecified(put.buffer_bytes())?);
                let inputs: SmallVec<[_; 8]> = values.iter().map(Storage::bytes).collect();
                put.run(target.bytes_mut()?, buffer.bytes_mut()?, &inputs, context);
                drop(inputs);
                *values = vec![target];
                return Ok(());
            }
            Self::Action(task) => return task(values, context),
        };
        let inputs: SmallVec<[_; 4]> = values.iter().map(Storage::bytes).collect();
        fill(out.bytes_mut()?, &inputs, context.threads)?;
        drop(inputs);
        values.clear();
        values.push(out);
        Ok(())
    }
}

/// What a run does with memory once its ops are fused.
///
/// A loop's body counts once, and of branches the largest, as in XLA's analyses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// The bytes of arrays that are read and written.
    pub bytes_accessed: usize,
    /// The most bytes that are held at once, beside parameters, constants and results.
    pub temporary_bytes: usize,
    /// By how much the peak exceeds the parameters, constants and results. It can be less than
    /// `temporary_bytes`, since a result takes no memory before it is made.
    pub bytes_beyond_results: usize,
}

/// A value leaves its slot at its last use, which frees it or lets it be overwritten.
pub(super) struct Routine {
    pub(super) slot_count: usize,
    /// Nowhere for one that is unused.
    pub(super) parameters: Vec<Option<usize>>,
    pub(super) steps: Vec<Step>,
    pub(super) results: Vec<Use>,
    /// A rough bound on the time of a run; `usize::MAX` if there is none.
    pub(super) nanoseconds: usize,
    pub(super) footprint: Footprint,
    /// Whether it may wait for its environment.
    pub(super) may_block: bool,
}

pub(super) struct Step {
    pub(super) root: Id,
    pub(super) work: Work,
    pub(super) inputs: Vec<Use>,
    pub(super) outputs: Vec<Option<usize>>,
    pub(super) label: Option<Arc<Label>>,
}

impl Routine {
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
                frame[slot] = argument.clone();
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
        let is_traced = tracing::span_enabled!(tracing::Level::DEBUG);
        for step in &self.steps {
            let _span = step.label.as_ref().filter(|_| is_traced).map(|x| x.span().entered());
            load(frame, &step.inputs, values);
            step.work
                .run(values, context)
                .map_err(|error| Label::blame(step.label.as_deref(), error))?;
            store(frame, &step.outputs, values);
        }
        load(frame, &self.results, values);
        Ok(())
    }
}
