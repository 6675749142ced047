//! Kernels that fold many elements into one.
//!
//! A fold that is too long for one invocation, or has too few results to fill the device, is split
//! into runs. Their results are folded by a further kernel, which alone uses the initial value.

use stablehlo_ir::op::ReduceWindow;
use stablehlo_ir::{BinaryOp, ElementType, Op, Operation, RegionId, Result, Value};

use super::elements::Elements;
use super::grid::{for_each_invocation, run_length};
use super::index::Index;
use super::launcher::{Launcher, Outputs};
use super::memory::Stored;
use crate::Target;
use crate::classify::{count, tensor};
use crate::kernel::Word;
use crate::scalar::{self, Element};

/// Longer runs of floats would lose digits.
const LONGEST_RUN: usize = 2048;
/// A shorter run is not worth a second kernel.
const SHORTEST_RUN: usize = 32;

pub(super) struct Reduction<'a> {
    source: Source<'a>,
    /// The body and the initial values. Without them it is a sum from zero.
    body: Option<(RegionId, &'a [Value])>,
    types: Vec<ElementType>,
    results: &'a [Value],
    outputs: usize,
    length: usize,
}

enum Source<'a> {
    Axes {
        operands: &'a [Value],
        kept: Vec<usize>,
        reduced: Vec<usize>,
    },
    Window {
        operands: &'a [Value],
        window: &'a ReduceWindow,
    },
    /// The results of runs, with the strides of the output and of the run.
    Runs(Vec<Stored>, [usize; 2]),
}

impl<'a> Reduction<'a> {
    pub(super) fn of(launcher: &Launcher, operation: &'a Operation) -> Self {
        let (module, results) = (launcher.module, operation.results());
        let (operands, initial) = operation.operands().split_at(results.len());
        let dims = tensor(module, operands[0]).dims();
        let (source, length) = match operation.op() {
            Op::Reduce(reduce) => {
                let (reduced, kept): (Vec<_>, _) =
                    (0..dims.len()).partition(|axis| reduce.dimensions.contains(axis));
                let length = reduced.iter().map(|&axis| dims[axis]).product();
                (Source::Axes { operands, kept, reduced }, length)
            }
            Op::ReduceWindow(window) => {
                (Source::Window { operands, window }, window.window_dimensions.iter().product())
            }
            op => unreachable!("{} is no reduction", op.name()),
        };
        let types = results.iter().map(|&result| tensor(module, result).element()).collect();
        Self {
            source,
            body: Some((operation.regions()[0], initial)),
            types,
            results,
            outputs: count(module, results[0]),
            length,
        }
    }

    /// The sum of the `length` arrays of partial sums that lie one after another in `sums`.
    pub(super) fn of_sums(sums: Stored, length: usize, results: &'a [Value]) -> Self {
        let outputs = sums.count / length;
        Self {
            source: Source::Runs(vec![sums], [1, outputs]),
            body: None,
            types: vec![sums.element],
            results,
            outputs,
            length,
        }
    }

    pub(super) fn emit(self, launcher: &mut Launcher, outputs: Outputs) -> Result<()> {
        let is_interleaved =
            launcher.target.tuning.invocations_cooperate && self.runs_along_memory(launcher);
        let runs = self.run_count(launcher.target, is_interleaved);
        if runs == 1 {
            return launcher.launch(|elements| self.write_last(elements, outputs));
        }
        let longest = self.length.div_ceil(runs);
        let runs = if is_interleaved { runs } else { self.length.div_ceil(longest) };
        let partial: Vec<_> =
            self.types.iter().map(|&ty| launcher.temporary(ty, runs * self.outputs)).collect();
        launcher.launch(|elements| {
            let builder = elements.builder;
            for_each_invocation(builder, runs * self.outputs, |position| {
                let (output, start, step, length) = if is_interleaved {
                    let [output, run] = position.split([self.outputs, runs]);
                    let has_more =
                        run.to_word(builder).below(((self.length - 1) % runs + 1) as u32);
                    (output, run, runs, has_more.word(longest as u32, longest as u32 - 1))
                } else {
                    let [run, output] = position.split([runs, self.outputs]);
                    let start = run * longest as i64;
                    let length = run_length(builder, &start, longest, self.length);
                    (output, start, 1, length)
                };
                let results = self.fold(length, longest, self.zeros(elements), |turn, so_far| {
                    let next = self.load(
                        elements,
                        &output,
                        &(Index::of(turn, longest) * step as i64 + start),
                    );
                    let combined = self.combine(elements, so_far, &next);
                    next.into_iter()
                        .zip(combined)
                        .map(|(next, combined)| Element::select(turn.equals(0), next, combined))
                        .collect()
                });
                partial
                    .iter()
                    .zip(results)
                    .for_each(|(array, result)| array.store(&position, result));
            });
        })?;
        let strides = if is_interleaved { [runs, 1] } else { [1, self.outputs] };
        Self { source: Source::Runs(partial, strides), length: runs, ..self }
            .emit(launcher, outputs)
    }

    /// Whether the elements of one result are neighbours.
    fn runs_along_memory(&self, launcher: &Launcher) -> bool {
        match &self.source {
            Source::Axes { operands, reduced, .. } => {
                let last =
                    tensor(launcher.module, operands[0]).dims().iter().rposition(|&size| size > 1);
                last.is_some_and(|axis| reduced.contains(&axis))
            }
            Source::Window { .. } | Source::Runs(..) => false,
        }
    }

    fn run_count(&self, target: &Target, is_interleaved: bool) -> usize {
        let tuning = &target.tuning;
        let wanted = (tuning.parallelism / self.outputs).max(if is_interleaved {
            tuning.min_group_size
        } else {
            1
        });
        // A few elements take less time than a launch.
        let is_brief = self.length <= 2 * SHORTEST_RUN
            || self.length * self.outputs < 64 * tuning.min_group_size.max(32);
        let useful = if is_brief { 1 } else { wanted.min(self.length / SHORTEST_RUN) };
        let fitting = (target.max_binding_bytes / 8 / self.outputs).max(1);
        let accurate = useful.max(self.length.div_ceil(LONGEST_RUN)).min(fitting);
        accurate.max(self.length.div_ceil(target.longest_loop())).max(1)
    }

    fn write_last(&self, elements: &Elements, outputs: Outputs) {
        let builder = elements.builder;
        for_each_invocation(builder, self.outputs, |output| {
            let initial = self.initial(elements);
            let folded = self.fold(
                builder.word(self.length as u32),
                self.length,
                initial,
                |turn, so_far| {
                    self.combine(
                        elements,
                        so_far,
                        &self.load(elements, &output, &Index::of(turn, self.length)),
                    )
                },
            );
            let results = self.results.iter().zip(folded);
            outputs.store(
                elements,
                &output,
                results.map(|(&value, element)| {
                    (value, scalar::convert(element, tensor(elements.module, value).element()))
                }),
            );
        });
    }

    fn fold<'k>(
        &self,
        count: Word<'k>,
        most: usize,
        first: Vec<Element<'k>>,
        step: impl FnOnce(Word<'k>, &[Element<'k>]) -> Vec<Element<'k>>,
    ) -> Vec<Element<'k>> {
        let to_words = |elements: Vec<Element<'k>>| {
            elements.into_iter().flat_map(Element::words).collect::<Vec<_>>()
        };
        let from_words = |words: &[Word<'k>]| {
            let mut words = words.iter().copied();
            self.types.iter().map(|&ty| Element::from_words(ty, &mut words)).collect::<Vec<_>>()
        };
        from_words(
            &count.fold(most, &to_words(first), |turn, words| {
                to_words(step(turn, &from_words(words)))
            }),
        )
    }

    fn zeros<'k>(&self, elements: &Elements<'k>) -> Vec<Element<'k>> {
        self.types.iter().map(|&ty| Element::zero(elements.builder, ty)).collect()
    }

    fn initial<'k>(&self, elements: &Elements<'k>) -> Vec<Element<'k>> {
        match self.body {
            Some((_, initial)) => self.promoted(initial.iter().map(|&value| elements.first(value))),
            None => self.zeros(elements),
        }
    }

    fn promoted<'k>(&self, elements: impl Iterator<Item = Element<'k>>) -> Vec<Element<'k>> {
        elements.zip(&self.types).map(|(element, &ty)| scalar::convert(element, ty)).collect()
    }

    fn combine<'k>(
        &self,
        elements: &Elements<'k>,
        so_far: &[Element<'k>],
        next: &[Element<'k>],
    ) -> Vec<Element<'k>> {
        match self.body {
            Some((body, _)) => elements.call(body, [so_far, next].concat()),
            None => vec![scalar::binary(BinaryOp::Add, so_far[0], next[0])],
        }
    }

    fn load<'k>(&self, elements: &Elements<'k>, output: &Index, turn: &Index) -> Vec<Element<'k>> {
        match &self.source {
            Source::Axes { operands, kept, reduced } => {
                let dims = elements.dims(operands[0]);
                let index = output.along(kept, dims) + turn.along(reduced, dims);
                self.promoted(operands.iter().map(|&operand| elements.get(operand, &index)))
            }
            Source::Window { operands, window } => {
                let (corner, within) = (
                    output.coordinates(elements.dims(self.results[0])),
                    turn.coordinates(&window.window_dimensions),
                );
                let axis = |axis: usize| {
                    let position = corner[axis].clone() * window.window_strides[axis] as i64
                        + within[axis].clone() * window.window_dilations[axis] as i64;
                    (position + -window.padding[axis].0, window.base_dilations[axis])
                };
                let operands =
                    operands.iter().zip(self.initial(elements)).map(|(&operand, padding)| {
                        let (is_inside, element) =
                            elements.get_padded(operand, (0..corner.len()).map(axis));
                        Element::select(is_inside, scalar::convert(element, padding.ty), padding)
                    });
                operands.collect()
            }
            Source::Runs(arrays, [by_output, by_run]) => {
                let index = output.clone() * *by_output as i64 + turn.clone() * *by_run as i64;
                arrays.iter().map(|array| array.load(elements.builder, &index)).collect()
            }
        }
    }
}
