//! The ops that the engine has no nodes for, because the compiler kit's passes write them as others.

use std::borrow::Cow;

use stablehlo_ir::replica_groups::Grid;
use stablehlo_ir::{Module, Op, Operation};
use stablehlo_passes::{DecomposeOptions, decompose_functions};

use crate::error::Result;
use crate::options::Options;
use crate::plan::Planner;

pub(super) fn decomposed<'m>(module: &'m Module, options: &Options) -> Result<Cow<'m, Module>> {
    // What the evaluator refuses stays, to be refused in its words if it is ever reached.
    let selects = |module: &Module, operation: &Operation| {
        is_rare(operation.op(), options)
            && Planner::new(module, options).prepare_alone(operation).is_ok()
    };
    Ok(decompose_functions(module, &DecomposeOptions::new(Grid::new(1, 1)?), &selects)?)
}

/// The passes have more rules, such as for FFT and Cholesky, but there the CPU has better kernels.
fn is_rare(op: &Op, options: &Options) -> bool {
    match op {
        Op::BatchNormGrad(_) | Op::BatchNormInference(_) | Op::BatchNormTraining(_) => true,
        Op::Broadcast(_) | Op::Dot(_) | Op::RngBitGenerator(_) | Op::SelectAndScatter(_) => true,
        Op::CustomCall(call) => {
            matches!(&*call.call_target_name, "ApproxTopK" | "mhlo.topk")
                && !options.external_targets.contains(&call.call_target_name)
        }
        // The passes change only one that has an algorithm, or a region of a wider type.
        Op::DotGeneral(_) | Op::Scatter(_) => true,
        _ => false,
    }
}
