//! Kernels that change an array in place.

use stablehlo_ir::op::Scatter;
use stablehlo_ir::{Operation, Result, Value};

use super::elements::{Elements, clamped};
use super::grid::for_each_invocation;
use super::index::Index;
use super::launcher::Launcher;
use super::memory::Stored;
use crate::classify::{count, tensor};
use crate::kernel::Bit;
use crate::scalar::{self, Element};

/// Fewer updates than this are quicker in turn than with atomics.
const FEW_UPDATES: usize = 64;

pub(super) fn update_slice(
    launcher: &mut Launcher,
    operation: &Operation,
    target: Stored,
) -> Result<()> {
    let (whole, update, starts) =
        (operation.operands()[0], operation.operands()[1], &operation.operands()[2..]);
    let length = count(launcher.module, update);
    launcher.launch(|elements| {
        for_each_invocation(elements.builder, length, |index| {
            let sizes = elements.dims(update);
            target.store(
                &elements.within(whole, starts, index.coordinates(sizes), sizes),
                elements.get(update, &index),
            );
        });
    })
}

/// Updates that cannot meet run side by side, and the others in the order of their indices. Only
/// where that would leave a GPU idle do all run at once, with atomics, in no fixed order.
pub(super) fn scatter(
    launcher: &mut Launcher,
    operation: &Operation,
    scatter: &Scatter,
    targets: &[Stored],
) -> Result<()> {
    let (module, tuning) = (launcher.module, &launcher.target.tuning);
    let updates = &operation.operands()[targets.len() + 1..];
    let scattering = Scattering {
        operation,
        scatter,
        dims: tensor(module, operation.operands()[0]).dims(),
        update_dims: tensor(module, updates[0]).dims(),
    };
    let dims = scattering.update_dims;
    let (apart, meeting): (Vec<_>, Vec<_>) =
        (0..dims.len()).partition(|&axis| scattering.keeps_apart(axis));
    let [width, length] =
        [&apart, &meeting].map(|axes| axes.iter().map(|&axis| dims[axis]).product::<usize>());
    let uses_atomics = launcher.target.atomics
        && tuning.invocations_cooperate
        && (width < tuning.parallelism && length > FEW_UPDATES)
        && matches!(targets, [only] if only.element.byte_width() <= 4);
    if uses_atomics || length == 1 {
        return launcher.launch(|elements| {
            for_each_invocation(elements.builder, width * length, |index| {
                scattering.apply(elements, targets, &index, uses_atomics)
            });
        });
    }
    let longest = launcher.target.longest_loop().min(length);
    (0..length).step_by(longest.max(1)).try_for_each(|start| {
        let run = (length > longest)
            .then(|| launcher.parameters(&[start as u32, longest.min(length - start) as u32]));
        launcher.launch(|elements| {
            let builder = elements.builder;
            let parameter = |position: usize, otherwise| {
                run.map_or(builder.word(otherwise), |run| {
                    run.load(builder, &position.into()).bits.low
                })
            };
            for_each_invocation(builder, width, |own| {
                parameter(1, length as u32).times(longest, |turn| {
                    let turn = Index::of(parameter(0, 0) + turn, length);
                    scattering.apply(
                        elements,
                        targets,
                        &(own.along(&apart, dims) + turn.along(&meeting, dims)),
                        false,
                    );
                });
            });
        })
    })
}

struct Scattering<'a> {
    operation: &'a Operation,
    scatter: &'a Scatter,
    dims: &'a [usize],
    update_dims: &'a [usize],
}

impl Scattering<'_> {
    /// The axis of the updates that runs along an axis of the target, within a window.
    fn window_axis(&self, axis: usize) -> Option<usize> {
        let Scatter { inserted_window_dims, input_batching_dims, update_window_dims, .. } =
            self.scatter;
        let has_window = |axis: &usize| {
            !inserted_window_dims.contains(axis) && !input_batching_dims.contains(axis)
        };
        has_window(&axis).then(|| update_window_dims[(0..axis).filter(has_window).count()])
    }

    /// The axes of the updates that run along the indices.
    fn index_axes(&self) -> Vec<usize> {
        (0..self.update_dims.len())
            .filter(|axis| !self.scatter.update_window_dims.contains(axis))
            .collect()
    }

    /// The axis of the updates that a batching axis of the target is paired with.
    fn batch_axis(&self, axis: usize) -> Option<usize> {
        let pair =
            self.scatter.input_batching_dims.iter().position(|&batching| batching == axis)?;
        let theirs = self.scatter.scatter_indices_batching_dims[pair];
        Some(self.index_axes()[theirs - usize::from(theirs > self.scatter.index_vector_dim)])
    }

    /// Whether updates that differ along this axis of theirs always go to different places.
    fn keeps_apart(&self, update_axis: usize) -> bool {
        let is_one_window = self.index_axes().iter().all(|&axis| self.update_dims[axis] == 1);
        let decides = |axis: usize| {
            let can_move = self.scatter.scatter_dims_to_operand_dims.contains(&axis)
                && self.update_dims[update_axis] < self.dims[axis];
            self.batch_axis(axis) == Some(update_axis)
                || (self.window_axis(axis) == Some(update_axis) && !can_move)
        };
        self.scatter.unique_indices || is_one_window || (0..self.dims.len()).any(decides)
    }

    /// Where an update goes, and whether all of its window fits. As in XLA, one that does not is dropped.
    fn destination<'k>(
        &self,
        elements: &Elements<'k>,
        indices: Value,
        update: &Index,
    ) -> (Bit<'k>, Index) {
        let (at, mut fits) = (update.coordinates(self.update_dims), elements.builder.bit(true));
        let batch: Vec<_> = self.index_axes().into_iter().map(|axis| at[axis].clone()).collect();
        let coordinates = (0..self.dims.len()).map(|axis| {
            let along = self.window_axis(axis).or(self.batch_axis(axis));
            let offset = along.map(|axis| at[axis].clone()).unwrap_or_default();
            let Some(entry) =
                self.scatter.scatter_dims_to_operand_dims.iter().position(|&mapped| mapped == axis)
            else {
                return offset;
            };
            let start = elements.index_entry(indices, self.scatter.index_vector_dim, &batch, entry);
            let limit = self.dims[axis] - along.map_or(1, |axis| self.update_dims[axis]);
            fits = fits & start.is_within(limit);
            offset + clamped(start, limit)
        });
        let index = Index::join(coordinates, self.dims);
        (fits, index)
    }

    fn apply<'k>(
        &self,
        elements: &Elements<'k>,
        targets: &[Stored],
        update: &Index,
        is_atomic: bool,
    ) {
        let (builder, operands) = (elements.builder, self.operation.operands());
        let (fits, index) = self.destination(elements, operands[targets.len()], update);
        fits.then(|| {
            let updates: Vec<_> = operands[targets.len() + 1..]
                .iter()
                .map(|&value| elements.get(value, update))
                .collect();
            let combine = |old: Vec<Element<'k>>| {
                let new =
                    elements.call(self.operation.regions()[0], [old, updates.clone()].concat());
                new.into_iter()
                    .zip(targets)
                    .map(|(new, target)| scalar::convert(new, target.element))
                    .collect::<Vec<_>>()
            };
            if is_atomic {
                return targets[0].update_atomically(builder, &index, &|old| combine(vec![old])[0]);
            }
            let new = combine(
                targets.iter().map(|target| target.load_current(builder, &index)).collect(),
            );
            targets.iter().zip(new).for_each(|(target, new)| target.store(&index, new));
        });
    }
}
