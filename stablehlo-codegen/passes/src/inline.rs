//! Replaces calls by the ops of their functions.

use stablehlo_ir::limits::MAX_OPS;
use stablehlo_ir::{Error, Module, Op, Operation, Result};

use crate::select::{Selector, rewrite_main};

/// Inlines into the entry point every call, and each composite that `expands` selects. It also
/// removes dead code.
pub fn inline(module: &mut Module, expands: Selector) -> Result<()> {
    if module.inlined_op_count(module.main()?) > MAX_OPS {
        return Err(Error::unsupported(format!(
            "with its calls inlined, the program would have over {MAX_OPS} ops"
        )));
    }
    let is_inlined = |module: &Module, operation: &Operation| match operation.op() {
        Op::Call(_) => true,
        Op::Composite(_) => expands(module, operation),
        _ => false,
    };
    while rewrite_main(module, is_inlined, |builder, call| {
        let module = builder.module();
        let body = module[module.function(&call.op().callees()[0])?].body();
        builder.inline(body, call.operands()).map(Some)
    })? {}
    module.remove_dead_code();
    Ok(())
}
