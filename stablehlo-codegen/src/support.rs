//! What the kit can compile.

use stablehlo_ir::{Module, Op, Operation, Type};

use crate::classify::{Kind, bytes, classify, count};
use crate::{Target, scalar};

/// Whether [`compile`](crate::compile) takes an op, apart from those in its regions. `parent` is
/// the op in whose region it is. What is refused should run elsewhere: nothing is approximated.
pub fn supports(
    target: &Target,
    module: &Module,
    operation: &Operation,
    parent: Option<&Op>,
) -> bool {
    let (op, values) = (operation.op(), || operation.operands().iter().chain(operation.results()));
    let is_held =
        |ty: &Type| *ty == Type::Token || ty.as_tensor().is_some_and(|ty| target.holds(ty));
    let elements = || values().filter_map(|&value| Some(module.ty(value).as_tensor()?.element()));
    if !values().all(|&value| is_held(module.ty(value)))
        || !elements().all(|ty| scalar::is_exact_on(target, op, ty))
    {
        return false;
    }
    let kind = classify(module, operation);
    if parent.is_some_and(|parent| !matches!(parent, Op::While | Op::If | Op::Case)) {
        // The body of a reduction or a sort, which runs in registers.
        return matches!(kind, Some(Kind::Generator | Kind::Reshape | Kind::Elementwise))
            && values().all(|&value| count(module, value) == 1)
            && !elements().any(|ty| scalar::has_loop(op, ty));
    }
    match kind {
        // One kernel reads all of their operands and writes all of their results.
        Some(Kind::Reduction | Kind::Update) if !matches!(op, Op::DynamicUpdateSlice) => {
            let bindings = values().map(|&value| bytes(module, value)).filter(|&bytes| bytes > 8);
            bindings.map(|bytes| target.bindings_for(bytes)).sum::<usize>() <= target.max_bindings
        }
        Some(_) => true,
        None => stablehlo_passes::can_decompose(module, operation),
    }
}
