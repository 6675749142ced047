//! Follows a loop's routines with spans in place of memory, and writes down the calls.

use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::Transfer;

use super::buffers::Buffers;
use super::program::{Buffer, Call, Program, Span};
use crate::engine::context::{Context, Task};
use crate::engine::fusion::Fusion;
use crate::engine::graph::{Action, Body, Graph, Kind, Loop, Node};
#[cfg(feature = "cranelift")]
use crate::engine::native::Code;
use crate::engine::origin::Label;
use crate::engine::routine::{Step, Work};
use crate::engine::tiering::Tiering;
use crate::slots::Use;
use crate::storage::Storage;

/// Functions that are called from several places are written out at each.
const MAX_CALLS: usize = 20_000;
/// The evaluator takes and gives arrays of its own, which are copied up to this size.
const MAX_EVALUATED_BYTES: usize = 64 << 10;
/// A buffer is reused only for its own size, so a plan may hold this much more than a routine does.
const SPARE_BYTES: usize = 4 << 20;

/// Threads share a longer copy.
const MAX_COPIED_BYTES: usize = 64 << 10;

/// What each input gives to a node, if that is one run of elements.
fn runs_of(node: &Node) -> Option<Vec<[usize; 3]>> {
    match &node.kind {
        Kind::Assemble(transfers) => transfers.iter().map(Transfer::as_run).collect(),
        Kind::View(layout) => Transfer::packing(layout).as_run().map(|run| vec![run]),
        _ => None,
    }
}

/// Whether a node takes or replaces one short run of elements, as a scan does in each step.
fn moves_one_run(graph: &Graph, node: &Node) -> bool {
    let (Kind::Take(windows) | Kind::Put(windows, None)) = &node.kind else { return false };
    graph[node.inputs[1]].count == 1
        && windows.layout().is_contiguous()
        && windows.layout().count() * node.width() <= MAX_COPIED_BYTES
}

struct Planner<'a> {
    tiering: &'a Tiering,
    buffers: Buffers,
    calls: Vec<Call>,
    labels: Vec<Option<Arc<Label>>>,
}

/// `None` if the loop is better left to its routines.
pub(in crate::engine) fn plan(repeated: &Loop, tiering: &Tiering) -> Option<Program> {
    let mut planner =
        Planner { tiering, buffers: Buffers::default(), calls: Vec::new(), labels: Vec::new() };
    let (count, parameters) = (repeated.state_count(), repeated.body.graph.parameters());
    let values =
        parameters.iter().enumerate().map(|(position, node)| match position.checked_sub(count) {
            None => planner.buffers.add(Buffer::Own(node.bytes())),
            Some(position) => planner.buffers.add(Buffer::Captured(position, node.bytes())),
        });
    let values: Vec<_> = values.collect();
    let state_bytes = planner.buffers.own_bytes();
    planner.repeat(repeated, values)?;
    let needed = state_bytes.saturating_add(repeated.body.routine.footprint.temporary_bytes);
    let Planner { buffers, calls, labels, .. } = planner;
    (buffers.own_bytes() <= needed.saturating_add(SPARE_BYTES))
        .then(|| Program::new(calls, labels, buffers.all, count))
}

impl Planner<'_> {
    /// The position of the call.
    fn push(&mut self, call: Call) -> usize {
        self.calls.push(call);
        self.labels.push(None);
        self.calls.len() - 1
    }

    /// The same elements in a buffer that may be overwritten.
    fn own(&mut self, span: Span) -> Span {
        if self.buffers.is_exclusive(span) {
            return span;
        }
        let copy = self.buffers.allocate(span.bytes);
        self.push(Call::Copy(copy, span));
        self.buffers.release([&span]);
        copy
    }

    /// Room for a call whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.push(Call::Jump(0, SmallVec::new()))
    }

    /// The swaps that put each value into its home. Nothing but the values may refer to a home.
    fn move_to(&mut self, homes: &[Span], values: Vec<Span>) -> SmallVec<[[usize; 2]; 4]> {
        let mut swaps = SmallVec::new();
        let mut values: Vec<_> = values.into_iter().map(|value| self.own(value)).collect();
        self.buffers.release(&values);
        for (position, home) in homes.iter().enumerate() {
            let from = values[position].buffer;
            if from != home.buffer {
                swaps.push([home.buffer, from]);
                values
                    .iter_mut()
                    .filter(|value| value.buffer == home.buffer)
                    .for_each(|value| value.buffer = from);
            }
            self.buffers.share(*home);
        }
        swaps
    }

    /// Each function here takes over the references that it is given, and gives new ones.
    fn repeat(&mut self, repeated: &Loop, mut values: Vec<Span>) -> Option<Vec<Span>> {
        let captures = values.split_off(repeated.state_count());
        let state: Vec<_> = values.into_iter().map(|value| self.own(value)).collect();
        let head = self.calls.len();
        let shared = state.iter().chain(&captures).map(|&span| self.buffers.share(span)).collect();
        let answer = self.body(&repeated.condition, shared)?[0];
        self.buffers.release([&answer]);
        let exit = self.reserve();

        let shared = captures.iter().map(|&span| self.buffers.share(span));
        let arguments = state.iter().copied().chain(shared).collect();
        let results = self.body(&repeated.body, arguments)?;
        let swaps = self.move_to(&state, results);
        self.push(Call::Jump(head, swaps));
        self.calls[exit] = Call::Unless(answer, self.calls.len());
        self.buffers.release(&captures);
        Some(state)
    }

    fn branch(&mut self, bodies: &[Body], mut arguments: Vec<Span>) -> Option<Vec<Span>> {
        let selector = arguments.remove(0);
        self.buffers.release([&selector]);
        if let [only] = bodies {
            return self.body(only, arguments);
        }
        let graph = &bodies[0].graph;
        let homes: Vec<_> =
            graph.results.iter().map(|&id| self.buffers.allocate(graph[id].bytes())).collect();
        self.buffers.release(&homes);
        let (switch, before) = (self.reserve(), self.buffers.references.clone());
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for body in bodies {
            self.buffers.references.fill(0);
            self.buffers.references[..before.len()].copy_from_slice(&before);
            starts.push(self.calls.len());
            let results = self.body(body, arguments.clone())?;
            ends.push((self.move_to(&homes, results), self.reserve()));
        }
        self.calls[switch] = Call::Switch(selector, starts.into());
        ends.into_iter()
            .for_each(|(swaps, end)| self.calls[end] = Call::Jump(self.calls.len(), swaps));
        Some(homes)
    }

    fn body(&mut self, body: &Body, arguments: Vec<Span>) -> Option<Vec<Span>> {
        let routine = &body.routine;
        let mut frame = vec![None; routine.slot_count];
        self.store(&mut frame, &routine.parameters, arguments);
        for step in &routine.steps {
            let inputs = self.load(&frame, &step.inputs)?;
            let outputs = self.step(body, step, inputs)?;
            self.store(&mut frame, &step.outputs, outputs);
            (self.calls.len() <= MAX_CALLS).then_some(())?;
        }
        self.load(&frame, &routine.results)
    }

    fn store(&mut self, frame: &mut [Option<Span>], slots: &[Option<usize>], values: Vec<Span>) {
        for (slot, value) in slots.iter().zip(values) {
            match *slot {
                Some(slot) => frame[slot] = Some(value),
                None => self.buffers.release([&value]),
            }
        }
    }

    fn load(&mut self, frame: &[Option<Span>], uses: &[Use]) -> Option<Vec<Span>> {
        let each = |&Use { slot, is_last }: &Use| {
            frame[slot].map(|span| if is_last { span } else { self.buffers.share(span) })
        };
        uses.iter().map(each).collect()
    }

    fn step(&mut self, body: &Body, step: &Step, mut inputs: Vec<Span>) -> Option<Vec<Span>> {
        let (first, node) = (self.calls.len(), &body.graph[step.root]);
        let outputs = match &step.work {
            Work::Constant(storage) => vec![self.buffers.add(Buffer::Constant(storage.clone()))],
            Work::Fill(_, bytes)
                if let Some(runs) = runs_of(node).filter(|_| *bytes <= MAX_COPIED_BYTES) =>
            {
                let (out, width) = (self.buffers.allocate(*bytes), node.width());
                for ([from, to, count], input) in runs.into_iter().zip(&inputs) {
                    let part = |span: Span, start: usize| {
                        span.part(start * width..(start + count) * width)
                    };
                    self.push(Call::Copy(part(out, to), part(*input, from)));
                }
                vec![out]
            }
            Work::Fill(_, bytes) if moves_one_run(&body.graph, node) => {
                let (inputs, source) = ([inputs[0], inputs[1]], inputs[0].buffer);
                let (out, call): (_, fn(_, _, _) -> _) = match self.buffers.all[source].is_own() {
                    true => (self.buffers.allocate(*bytes), Call::Slice),
                    false => (self.buffers.add(Buffer::Window(source, *bytes)), Call::Look),
                };
                self.push(call(out, inputs, node.width()));
                vec![out]
            }
            Work::Fill(fill, bytes) => {
                let out = self.buffers.allocate(*bytes);
                self.push(Call::Fill(fill.clone(), out, inputs[..].into()));
                vec![out]
            }
            Work::Update(update) => {
                let target = self.own(inputs.remove(0));
                self.push(match moves_one_run(&body.graph, node) {
                    true => Call::Update(target, [inputs[1], inputs[0]], node.width()),
                    false => Call::Fill(update.clone(), target, inputs[..].into()),
                });
                vec![target]
            }
            Work::BatchedPut(put) => {
                let (put, target) = (put.clone(), self.own(inputs.remove(0)));
                let buffer = self.buffers.allocate(put.buffer_bytes());
                let run = move |written: &mut [&mut [u8]], inputs: &[&[u8]], context: &Context| {
                    let [target, buffer] = written else { unreachable!("it was given these") };
                    put.run(target, buffer, inputs, context);
                    Ok(())
                };
                self.push(Call::Several(Box::new(run), [target, buffer].into(), inputs[..].into()));
                self.buffers.release([&buffer]);
                vec![target]
            }
            Work::Fusion(fusion) => self.fusion(fusion, &inputs),
            Work::Action(task) => match &node.kind {
                #[cfg(feature = "cranelift")]
                Kind::Action(Action::Loop(repeated), count)
                    if let Some(code) = Code::compile(repeated) =>
                {
                    let state: Vec<_> = inputs.drain(..*count).map(|x| self.own(x)).collect();
                    let run = Box::new(
                        move |state: &mut [&mut [u8]], captures: &[&[u8]], _: &Context| {
                            code.run_on(state, captures);
                            Ok(())
                        },
                    );
                    self.push(Call::Several(run, state[..].into(), inputs[..].into()));
                    state
                }
                Kind::Action(Action::Loop(repeated), _) => return self.repeat(repeated, inputs),
                Kind::Action(Action::Branch(bodies), _) => return self.branch(bodies, inputs),
                Kind::Action(Action::Evaluated(..), count) => {
                    let sizes = (1..=*count).map(|result| body.graph[step.root + result].bytes());
                    self.evaluated(task, sizes, &inputs)?
                }
                _ => unreachable!("only an action has a task"),
            },
        };
        self.labels[first..].fill(step.label.clone());
        self.buffers.release(&inputs);
        Some(outputs)
    }

    fn fusion(&mut self, fusion: &Arc<Fusion>, inputs: &[Span]) -> Vec<Span> {
        let outputs: Vec<_> =
            fusion.output_sizes().map(|bytes| self.buffers.allocate(bytes)).collect();
        let mut scratch = Vec::new();
        let calls = fusion.calls(self.tiering, inputs, &outputs, &mut |bytes| {
            scratch.push(self.buffers.allocate(bytes));
            scratch[scratch.len() - 1]
        });
        self.buffers.release(&scratch);
        calls.into_iter().for_each(|call| _ = self.push(call));
        outputs
    }

    fn evaluated(
        &mut self,
        task: &Task,
        sizes: impl Iterator<Item = usize>,
        inputs: &[Span],
    ) -> Option<Vec<Span>> {
        let outputs: Vec<_> = sizes.map(|bytes| self.buffers.allocate(bytes)).collect();
        inputs.iter().chain(&outputs).all(|span| span.bytes <= MAX_EVALUATED_BYTES).then_some(())?;
        let task = task.clone();
        self.push(Call::Several(
            Box::new(move |outputs, inputs, context| {
                let mut values =
                    inputs.iter().map(|bytes| Storage::copy_of(bytes)).collect::<Result<_, _>>()?;
                task(&mut values, context)?;
                outputs
                    .iter_mut()
                    .zip(values)
                    .for_each(|(out, value)| out.copy_from_slice(value.bytes()));
                Ok(())
            }),
            outputs[..].into(),
            inputs.into(),
        ));
        Some(outputs)
    }
}
