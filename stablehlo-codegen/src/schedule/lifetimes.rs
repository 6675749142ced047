//! Ends each array's name at its last use, so that its memory is reused or updated in place.

use rustc_hash::FxHashSet;

use super::steps::{Array, Block, Operand, Step};

/// Gives the arrays of outer blocks that `block` reads.
pub(super) fn end_names(block: &mut Block) -> Vec<Array> {
    let own: FxHashSet<_> =
        block.steps.iter().flat_map(defined).chain(block.params.iter().copied()).collect();
    let mut seen = FxHashSet::default();
    // Going backwards, the first sight of an array is its last use.
    let mut is_last = |array: Array| seen.insert(array) && own.contains(&array);
    block.results.iter_mut().rev().for_each(|result| result.is_moved = is_last(result.array));

    let mut steps = Vec::new();
    for mut step in std::mem::take(&mut block.steps).into_iter().rev() {
        let made = defined(&step);
        let (read, passed) = uses(&mut step);
        steps.extend(made.into_iter().chain(read).filter(|&array| is_last(array)).map(Step::Free));
        passed.iter_mut().rev().for_each(|operand| operand.is_moved = is_last(operand.array));
        steps.push(step);
    }
    steps.extend(block.params.iter().copied().filter(|&param| is_last(param)).map(Step::Free));
    steps.reverse();
    block.steps = steps;
    let mut outer: Vec<_> = seen.difference(&own).copied().collect();
    outer.sort_by_key(|array| array.index());
    outer
}

fn defined(step: &Step) -> Vec<Array> {
    match step {
        Step::Allocate(array, _)
        | Step::Constant(array, _)
        | Step::Alias(array, _)
        | Step::Own(array, ..) => vec![*array],
        Step::Repeat { outputs, .. }
        | Step::While { outputs, .. }
        | Step::Branch { outputs, .. } => outputs.clone(),
        Step::Free(_) | Step::Launch { .. } | Step::Library { .. } | Step::Exchange { .. } => {
            Vec::new()
        }
    }
}

/// The arrays that a step needs until its end, and those that it is handed at its start.
fn uses(step: &mut Step) -> (Vec<Array>, &mut [Operand]) {
    match step {
        Step::Allocate(..) | Step::Constant(..) | Step::Free(_) => (Vec::new(), &mut []),
        Step::Alias(_, operand) | Step::Own(_, operand, _) => {
            (Vec::new(), std::slice::from_mut(operand))
        }
        Step::Launch { arguments, .. } => (arguments.clone(), &mut []),
        Step::Library { inputs, outputs, .. } => ([&inputs[..], outputs].concat(), &mut []),
        Step::Exchange { input, output, .. } => {
            (input.iter().map(|&(array, _)| array).chain([*output]).collect(), &mut [])
        }
        Step::Repeat { inputs, body, .. } => (end_names(body), inputs),
        Step::While { inputs, condition, body, .. } => {
            ([end_names(condition), end_names(body)].concat(), inputs)
        }
        Step::Branch { selector, branches, .. } => {
            (branches.iter_mut().flat_map(end_names).chain([selector.0]).collect(), &mut [])
        }
    }
}
