//! Inlines calls, so that a piece can span them.

use pjrt_plugin_sdk::ir::limits::MAX_OPS;
use pjrt_plugin_sdk::ir::{Module, Op, Operation, Result};

use super::copier::Copier;
use super::sides::Abilities;

/// Why the program must run on the host as a whole, if it must.
pub(super) fn obstacle(module: &Module) -> Result<Option<&'static str>> {
    if module.walk().any(|id| matches!(module[id].op(), Op::AsyncStart)) {
        return Ok(Some("a future cannot pass between pieces"));
    }
    Ok((module.inlined_op_count(module.main()?) > MAX_OPS).then_some("too large to inline"))
}

/// The program with no dead code, no call, and only the composites that the backend takes.
pub(super) fn flatten(module: &Module, abilities: Abilities) -> Result<Module> {
    let expands = |operation: &Operation| abilities.refusal(module, operation, None).is_some();
    let (mut flat, main) = (Module::new(), &module[module.main()?]);
    Copier::expanding(module, &expands).whole_function(&mut flat, "main", main.body())?;
    flat.remove_dead_code();
    Ok(flat)
}
