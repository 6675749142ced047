//! Removes ops that need not run.

use rustc_hash::FxHashMap;
use stablehlo_ir::{Module, Op, OpId, Operation, RegionId, Result, Value};

use crate::fold::{Evaluate, fold};
use crate::select::{Selector, rewrite_main};

/// Folds small constants, merges equal ops, takes tuples apart, and drops what does nothing or is
/// not used. `stablehlo_cpu::simplify` is this, with its engine to evaluate the constants.
pub fn simplify(module: &mut Module, evaluate: Evaluate) -> Result<()> {
    module.rewrite(|builder, id| {
        let (module, operation) = (builder.module(), &builder.module()[id]);
        if let Some(value) = same_value(module, operation) {
            return Ok(Some(vec![value]));
        }
        let is_known = |&value: &Value| {
            module
                .producer(value)
                .is_some_and(|op| matches!(op.op(), Op::Constant(_) | Op::BroadcastInDim(_)))
        };
        match operation.operands().iter().all(is_known).then(|| operation.clone()) {
            Some(operation) => Ok(fold(builder, &operation, evaluate)?.map(|value| vec![value])),
            None => Ok(None),
        }
    })?;
    merge_equal_ops(module)?;
    module.remove_dead_code();
    Ok(())
}

fn merge_equal_ops(module: &mut Module) -> Result<()> {
    let regions: Vec<_> = module
        .walk()
        .flat_map(|id| module[id].regions())
        .copied()
        .chain(module.functions().map(|id| module[id].body()))
        .collect();
    let homes: FxHashMap<OpId, RegionId> = regions
        .iter()
        .flat_map(|&region| module[region].ops().iter().map(move |&id| (id, region)))
        .collect();
    let mut earlier = FxHashMap::<_, OpId>::default();
    module.rewrite(|builder, id| {
        let (module, operation) = (builder.module(), &builder.module()[id]);
        if is_repeatable(operation) {
            // Ops have no hash of their own, and a constant's text is not all of it.
            let (literal, text) = match operation.op() {
                Op::Constant(constant) => (Some(constant.value.clone()), String::new()),
                op => (None, format!("{op:?}")),
            };
            let types: Vec<_> = operation
                .results()
                .iter()
                .map(|&result| module.ty(result).as_tensor().cloned())
                .collect();
            let first = &module[*earlier
                .entry((homes[&id], literal, text, operation.operands().to_vec(), types))
                .or_insert(id)];
            if first.results() != operation.results()
                && (first.op(), first.attributes()) == (operation.op(), operation.attributes())
            {
                return Ok(Some(first.results().to_vec()));
            }
        }
        Ok(None)
    })
}

/// Removes each `optimization_barrier` that `selects`. Do it after [`simplify`], which would merge
/// the ops that a barrier is there to keep apart.
pub fn drop_barriers(module: &mut Module, selects: Selector) -> Result<()> {
    let applies = |module: &Module, operation: &Operation| {
        *operation.op() == Op::OptimizationBarrier && selects(module, operation)
    };
    rewrite_main(module, applies, |_, barrier| Ok(Some(barrier.operands().to_vec()))).map(drop)
}

/// A value that the op only gives back.
fn same_value(module: &Module, operation: &Operation) -> Option<Value> {
    let operand = *operation.operands().first()?;
    let keeps_order = match operation.op() {
        Op::GetTupleElement(element) => {
            return module
                .producer(operand)
                .filter(|tuple| *tuple.op() == Op::Tuple)
                .map(|tuple| tuple.operands()[element.index]);
        }
        Op::Convert | Op::BitcastConvert | Op::Reshape | Op::Slice(_) => true,
        Op::BroadcastInDim(broadcast) => broadcast.broadcast_dimensions.is_sorted(),
        Op::Transpose(transpose) => transpose.permutation.is_sorted(),
        _ => false,
    };
    (keeps_order && module.ty(operand) == module.ty(operation.results()[0])).then_some(operand)
}

/// Whether a second op like this one would give the same results.
fn is_repeatable(operation: &Operation) -> bool {
    let op = operation.op();
    operation.regions().is_empty()
        && !op.has_side_effect()
        && !op.is_collective()
        && op.callees().is_empty()
        && !matches!(
            op,
            Op::Rng(_)
                | Op::CustomCall(_)
                | Op::OptimizationBarrier
                | Op::AfterAll
                | Op::CreateToken
                | Op::AsyncDone
        )
}
