//! Rewriting only the ops that a caller chooses.

use rustc_hash::FxHashSet;
use stablehlo_ir::{Builder, Module, OpId, Operation, Result, Value};

/// Says which ops a pass may replace.
pub type Selector<'a> = &'a dyn Fn(&Module, &Operation) -> bool;

/// Offers `rule` each op of the entry point that `applies` to, and gives whether it replaced any.
pub(crate) fn rewrite_main(
    module: &mut Module,
    applies: impl Fn(&Module, &Operation) -> bool,
    rule: impl FnMut(&mut Builder, &Operation) -> Result<Option<Vec<Value>>>,
) -> Result<bool> {
    let ops = module.walk_region(module[module.main()?].body());
    let chosen = ops.filter(|&id| applies(module, &module[id])).collect();
    rewrite_chosen(module, &chosen, rule)
}

/// As [`rewrite_main`], for these ops of any function.
pub(crate) fn rewrite_chosen(
    module: &mut Module,
    chosen: &FxHashSet<OpId>,
    mut rule: impl FnMut(&mut Builder, &Operation) -> Result<Option<Vec<Value>>>,
) -> Result<bool> {
    let mut has_changed = false;
    if !chosen.is_empty() {
        module.rewrite(|builder, id| {
            let Some(operation) = chosen.contains(&id).then(|| builder.module()[id].clone()) else {
                return Ok(None);
            };
            rule(builder, &operation).inspect(|values| has_changed |= values.is_some())
        })?;
    }
    Ok(has_changed)
}
