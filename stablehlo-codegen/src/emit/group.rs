//! Chooses a group's kernels by its main op.

use stablehlo_ir::{Op, Operation, Result, Value};

use super::launcher::{Launcher, Outputs};
use super::memory::Stored;
use super::reduction::Reduction;
use super::{map, product, sort, update};
use crate::classify::tensor;

/// The outputs are not empty. Those of an update hold its targets already.
pub(crate) fn emit(
    launcher: &mut Launcher,
    main: Option<&Operation>,
    outputs: &[(Value, Stored)],
) -> Result<()> {
    let arrays: Vec<_> = outputs.iter().map(|&(_, array)| array).collect();
    let Some(operation) = main else {
        let dims = tensor(launcher.module, outputs[0].0).dims();
        return map::fill(
            launcher,
            &arrays,
            dims.last().copied().unwrap_or(1),
            |elements, index| {
                outputs.iter().map(|&(value, _)| elements.get(value, index)).collect()
            },
        );
    };
    match operation.op() {
        Op::DotGeneral(_) | Op::Convolution(_) => {
            product::emit(launcher, operation, Outputs(outputs))
        }
        Op::DynamicUpdateSlice => update::update_slice(launcher, operation, arrays[0]),
        Op::Scatter(scatter) => update::scatter(launcher, operation, scatter, &arrays),
        Op::Sort(sort) => sort::emit(launcher, operation, sort.dimension, Outputs(outputs)),
        _ => Reduction::of(launcher, operation).emit(launcher, Outputs(outputs)),
    }
}
