//! Changing the types of all values at once.

use crate::builder::Builder;
use crate::module::{Module, Operation, Value};
use crate::types::Type;

/// Replaces each type for which `new` gives another, also within tuples. The ops stay as they are.
pub(super) fn retype(module: &mut Module, new: &dyn Fn(&Type) -> Option<Type>) {
    for value in module.values() {
        module.set_type(value, replaced(module.ty(value), new));
    }
    for function in module.functions() {
        module[function].result_types.iter_mut().for_each(|ty| *ty = replaced(ty, new));
    }
}

fn replaced(ty: &Type, new: &dyn Fn(&Type) -> Option<Type>) -> Type {
    match new(ty).unwrap_or_else(|| ty.clone()) {
        Type::Tuple(elements) => Type::tuple(elements.iter().map(|ty| replaced(ty, new))),
        ty => ty,
    }
}

/// Appends the op of `model`, with its regions and attributes, for other operands and result types.
pub(super) fn repeat(
    b: &mut Builder,
    model: &Operation,
    operands: &[Value],
    types: impl IntoIterator<Item = Type>,
) -> Vec<Value> {
    let id = b.push(model.op.clone(), operands, &model.regions, types);
    b.module_mut()[id].attributes.clone_from(&model.attributes);
    b.module()[id].results.clone()
}
