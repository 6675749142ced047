//! Inlines calls, so that a piece can span them.

use std::collections::HashMap;

use pjrt_plugin_sdk::ir::{FunctionId, Module, Op, Operation, Result};

use super::copier::Copier;
use super::sides::Abilities;

/// Inlining may double a program at each level of calls. It may add this many ops.
const MAX_GROWTH: usize = 1 << 22;

/// Why the program must run on the host as a whole, if it must.
pub(super) fn obstacle(module: &Module) -> Result<Option<&'static str>> {
    if module.walk().any(|id| matches!(module[id].op(), Op::AsyncStart)) {
        return Ok(Some("a future cannot pass between pieces"));
    }
    let size = inlined_size(module, module.main()?, &mut HashMap::new())?;
    Ok((size > module.op_count() + MAX_GROWTH).then_some("too large to inline"))
}

/// The program with no dead code, no call, and only the composites that the backend takes.
pub(super) fn flatten(module: &Module, abilities: Abilities) -> Result<Module> {
    let expands = |operation: &Operation| abilities.refusal(module, operation, None).is_some();
    let (mut flat, main) = (Module::new(), &module[module.main()?]);
    Copier::expanding(module, &expands).whole_function(&mut flat, "main", main.body())?;
    flat.remove_dead_code();
    Ok(flat)
}

/// The verifier has bounded the depth of calls.
fn inlined_size(
    module: &Module,
    function: FunctionId,
    known: &mut HashMap<FunctionId, usize>,
) -> Result<usize> {
    if let Some(&size) = known.get(&function) {
        return Ok(size);
    }
    let mut size = 0_usize;
    for id in module.walk_region(module[function].body()) {
        size = size.saturating_add(1);
        for callee in module[id].op().callees() {
            size = size.saturating_add(inlined_size(module, module.function(callee)?, known)?);
        }
    }
    known.insert(function, size);
    Ok(size)
}
