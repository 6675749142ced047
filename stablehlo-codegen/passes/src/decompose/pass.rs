//! Applies the rules until none is left to apply.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use stablehlo_ir::{Builder, Copier, Module, OpId, Operation, Result, Value};

use super::rules::{DecomposeOptions, apply, has_rule};
use super::writer::Writer;
use crate::inline::inline;
use crate::select::{Selector, rewrite_chosen, rewrite_main};

/// Whether [`decompose`] always replaces the op. It also changes some forms of common ops.
pub fn can_decompose(module: &Module, operation: &Operation) -> bool {
    has_rule(module, operation)
}

/// Decomposes each op of the entry point that has a rule and that `selects`, and then in turn the
/// ops that come of it. Calls must have been [inlined](inline).
pub fn decompose(module: &mut Module, options: &DecomposeOptions, selects: Selector) -> Result<()> {
    let applies = |module: &Module, operation: &Operation| {
        options.changes(module, operation) && selects(module, operation)
    };
    while rewrite_main(module, applies, |builder, op| expand(builder, op, options).map(Some))? {
        inline(module, selects)?;
    }
    Ok(())
}

/// As [`decompose`], in every function, for a backend that runs calls. The module is copied only if
/// it changes.
pub fn decompose_functions<'m>(
    module: &'m Module,
    options: &DecomposeOptions,
    selects: Selector,
) -> Result<Cow<'m, Module>> {
    let mut module = Cow::Borrowed(module);
    loop {
        let applies =
            |&id: &OpId| options.changes(&module, &module[id]) && selects(&module, &module[id]);
        let chosen: FxHashSet<_> = module.walk().filter(applies).collect();
        if chosen.is_empty() {
            return Ok(module);
        }
        rewrite_chosen(module.to_mut(), &chosen, |builder, op| {
            expand(builder, op, options).map(Some)
        })?;
    }
}

fn expand(
    builder: &mut Builder,
    operation: &Operation,
    options: &DecomposeOptions,
) -> Result<Vec<Value>> {
    Writer::run(builder, operation, |writer| apply(writer, operation, options))
}

/// A module whose entry point is what [`decompose`] would make of this op, if it would change it.
/// A caller can look at that before it selects the op.
pub fn decomposed_alone(
    module: &Module,
    operation: &Operation,
    options: &DecomposeOptions,
    selects: Selector,
) -> Option<Module> {
    if !options.changes(module, operation) || !operation.op().callees().is_empty() {
        return None;
    }
    let captured = operation.regions().iter().flat_map(|&region| module.captures(region));
    let inputs: Vec<_> = operation.operands().iter().copied().chain(captured).collect();
    let mut alone = Module::new();
    let body = |builder: &mut Builder, params: &[Value]| {
        let mut copier = Copier::new(module);
        copier.bind(&inputs, params);
        let results = copier.operation(builder, operation)?;
        let copy = results.first().and_then(|&result| builder.module().producer(result)).cloned();
        copy.map_or(Ok(results), |copy| expand(builder, &copy, options))
    };
    alone.build_function("main", module.types(&inputs), body).ok()?;
    alone.remove_dead_code();
    decompose(&mut alone, options, selects).ok().map(|()| alone)
}
