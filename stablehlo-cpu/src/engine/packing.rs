//! Between values and the bare memory that the engine works on. Tuples are flattened, and tokens
//! vanish, since steps with effects keep their order anyway.

use stablehlo_ir::{TensorType, Type};

use crate::error::Result;
use crate::storage::Storage;
use crate::tensor::Tensor;
use crate::value::Value;

pub(super) fn unpack(value: Value, memory: &mut Vec<Storage>) {
    match value {
        Value::Tensor(tensor) => memory.push(tensor.into_storage()),
        Value::Token => {}
        Value::Tuple(values) => values.into_iter().for_each(|value| unpack(value, memory)),
    }
}

/// Takes from `memory` one item for each of the [`tensors`] of `types`.
pub(super) fn pack(types: &[Type], memory: &mut impl Iterator<Item = Storage>) -> Vec<Value> {
    let values = types.iter().map(|ty| match ty {
        Type::Tensor(ty) => Tensor::over(ty, memory.next().expect("memory for each tensor")).into(),
        Type::Tuple(types) | Type::Future(types) => Value::Tuple(pack(types, memory)),
        _ => Value::Token,
    });
    values.collect()
}

/// Appends the tensors in a type, or refuses the type.
pub(super) fn tensors<'a>(ty: &'a Type, found: &mut Vec<&'a TensorType>) -> Result<()> {
    match ty {
        Type::Tensor(tensor) => found.push(tensor),
        Type::Tuple(types) | Type::Future(types) => {
            types.iter().try_for_each(|ty| tensors(ty, found))?;
        }
        other => other.check_supported()?,
    }
    Ok(())
}
