//! Inlines calls, so that a piece can span them, and rewrites what would needlessly fall back.

use pjrt_plugin_sdk::ir::limits::MAX_OPS;
use pjrt_plugin_sdk::ir::{Module, Op, Operation, Result};
use stablehlo_passes::{DecomposeOptions, decompose, decomposed_alone, drop_barriers, inline};

use super::sides::Abilities;

/// Why the program must run on the CPU as a whole, if it must.
pub(super) fn obstacle(module: &Module) -> Result<Option<&'static str>> {
    Ok((module.inlined_op_count(module.main()?) > MAX_OPS).then_some("too large to inline"))
}

/// The program with no dead code, no call, and only the composites that the backend takes.
pub(super) fn flatten(module: &Module, abilities: Abilities) -> Result<Module> {
    let is_refused = |module: &Module, operation: &Operation| {
        abilities.refusal(module, operation, None).is_some()
    };
    let options = DecomposeOptions::new(abilities.grid);
    let gains = |module: &Module, operation: &Operation| {
        let is_all_taken = |alone: Module| {
            let mut ops = alone.walk().map(|id| &alone[id]);
            ops.all(|part| matches!(part.op(), Op::Constant(_)) || !is_refused(&alone, part))
        };
        // The host may have a function of the vendor's for a custom call.
        !matches!(operation.op(), Op::CustomCall(_))
            && is_refused(module, operation)
            && decomposed_alone(module, operation, &options, &is_refused).is_some_and(is_all_taken)
    };
    let mut flat = module.clone();
    inline(&mut flat, &is_refused)?;
    stablehlo_cpu::simplify(&mut flat, abilities.flushes_subnormals)?;
    decompose(&mut flat, &options, &gains)?;
    drop_barriers(&mut flat, &is_refused)?;
    Ok(flat)
}
