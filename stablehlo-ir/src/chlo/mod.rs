//! CHLO, the ops that hosts use for convenience, in terms of StableHLO.

mod attributes;
mod elementwise;
mod error_function;
mod exact;
mod formula;
mod gamma;
mod ragged_dot;
mod scan;
mod trigonometry;

use self::attributes::{index, literal};
use crate::builder::Builder;
use crate::display::joined;
use crate::element_type::{ElementKind, ElementType};
use crate::error::{Error, Result, require};
use crate::literal::Literal;
use crate::module::{Module, Operation, Value};
use crate::op::{self, ComparisonDirection, ComparisonType, Op};
use crate::types::{TensorType, Type};

/// Replaces each CHLO op by StableHLO ops, and returns whether there were any.
pub(crate) fn expand_chlo(module: &mut Module) -> Result<bool> {
    let is_chlo = |operation: &Operation| operation.op.name().starts_with("chlo.");
    if !module.walk().any(|id| is_chlo(&module[id])) {
        return Ok(false);
    }
    module.rewrite(|b, id| {
        if !is_chlo(&b.module()[id]) {
            return Ok(None);
        }
        let operation = b.module()[id].clone();
        let declared = b.module().types(&operation.results);
        declared.iter().try_for_each(Type::check_supported)?;
        let values = expand(b, &operation)?;
        let found = b.module().types(&values);
        require!(
            found == declared,
            "the results must be ({}), but are ({})",
            joined(&found, ", "),
            joined(&declared, ", ")
        );
        Ok(Some(values))
    })?;
    Ok(true)
}

fn expand(b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
    let attributes = &operation.attributes;
    let value = match (&operation.op.name()["chlo.".len()..], &operation.operands[..]) {
        ("top_k", &[operand]) => return top_k(b, operand, index(attributes, "k")?),
        ("scan", _) => return scan::expand(b, operation),
        ("ragged_dot", &[lhs, rhs, sizes]) => {
            Some(ragged_dot::expand(b, operation, [lhs, rhs, sizes])?)
        }
        ("constant", []) => Some(b.constant(literal(attributes)?)),
        ("constant_like", &[operand]) => {
            let (dims, scalar) =
                (b.module().tensor_type(operand)?.dims().to_vec(), literal(attributes)?);
            Some(b.constant(Literal::new(scalar.ty().with_dims(dims)?, scalar.bytes())?))
        }
        (name, operands) => match name.strip_prefix("broadcast_") {
            Some(name) => elementwise::broadcasting(b, name, operation)?,
            None => elementwise::function(b, name, operands)?,
        },
    };
    let operands = b.module().types(&operation.operands);
    let unknown = || {
        Error::unsupported(format!("this op has no expansion for ({})", joined(&operands, ", ")))
    };
    Ok(vec![value.ok_or_else(unknown)?])
}

/// A stable descending sort along the last dimension, in which NaN is the largest.
fn top_k(b: &mut Builder, operand: Value, k: usize) -> Result<Vec<Value>> {
    let ty = b.module().tensor_type(operand)?.clone();
    require!(
        ty.dims().last().is_some_and(|&size| k <= size),
        "the last dimension of {ty} does not have {k} elements"
    );
    let (element, last) = (ty.element(), ty.rank() - 1);
    let positions = b.iota(ty.with_element(ElementType::I32)?, last);
    let params = [element, element, ElementType::I32, ElementType::I32];
    let comparator =
        b.region(params.map(|element| TensorType::scalar(element).into()), |b, params| {
            let is_float = element.kind() == ElementKind::Float;
            let compare_type =
                if is_float { ComparisonType::TotalOrder } else { ComparisonType::NoType };
            let compare =
                op::Compare { comparison_direction: ComparisonDirection::Gt, compare_type };
            Ok(vec![b.op(Op::Compare(compare), &params[..2])?])
        })?;
    let sort = Op::Sort(op::Sort { dimension: last as i64, is_stable: true });
    let (start, limit) = (vec![0; ty.rank()], [&ty.dims()[..last], &[k]].concat());
    let sorted = b.inferred(sort, &[operand, positions], &[comparator])?;
    sorted.into_iter().map(|value| b.slice(value, &start, &limit)).collect()
}
