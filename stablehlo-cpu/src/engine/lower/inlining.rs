//! Which functions are inlined at their calls.

use stablehlo_ir::Module;

use crate::error::Result;
use crate::plan::callees_first;

/// A function that is called twice is inlined up to this many ops, so inlining stays linear.
const MAX_INLINED_OPS: usize = 600;

/// Whether to inline each function.
pub(super) fn choose_inlined(module: &Module) -> Result<Vec<bool>> {
    let count = module.functions().len();
    let (mut calls, mut sizes, mut is_inlined) =
        (vec![0; count], vec![0usize; count], vec![true; count]);
    if count == 1 {
        return Ok(is_inlined);
    }
    for name in module.walk().flat_map(|id| module[id].op().callees()) {
        calls[module.function(name)?.index()] += 1;
    }
    for function in callees_first(module, module.functions(), |_| false)? {
        let mut size = 0;
        for id in module.walk_region(module[function].body()) {
            size += 1;
            for name in module[id].op().callees() {
                let callee = module.function(name)?.index();
                size += if is_inlined[callee] { sizes[callee] } else { 0 };
            }
        }
        let function = function.index();
        (sizes[function], is_inlined[function]) =
            (size, size <= MAX_INLINED_OPS || calls[function] == 1);
    }
    Ok(is_inlined)
}
