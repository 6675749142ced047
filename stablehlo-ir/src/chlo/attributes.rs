//! Reads the attributes of CHLO ops, which are opaque and so have only generic ones.

use crate::attribute::{Attribute, Attributes};
use crate::element_type::ElementType;
use crate::error::{Error, Result};
use crate::literal::Literal;
use crate::types::{TensorType, Type};

pub(super) fn index(attributes: &Attributes, name: &str) -> Result<usize> {
    let value = attributes.get(name).and_then(|value| value.as_i64()?.try_into().ok());
    value
        .ok_or_else(|| Error::invalid(format!("attribute `{name}` must be a non-negative integer")))
}

/// A list of dimensions, which is empty if it is absent.
pub(super) fn dims(attributes: &Attributes, name: &str) -> Result<Vec<usize>> {
    let integers = attributes.get(name).map_or(Some(Vec::new()), Attribute::to_integers);
    let dims = integers.and_then(|dims| dims.into_iter().map(|dim| dim.try_into().ok()).collect());
    dims.ok_or_else(|| Error::invalid(format!("attribute `{name}` must be a list of dimensions")))
}

/// The attribute `value`, a tensor or a number.
pub(super) fn literal(attributes: &Attributes) -> Result<Literal> {
    let scalar = |element: ElementType, bits: u64| {
        Literal::new(
            TensorType::scalar(element),
            &bits.to_le_bytes()[..element.byte_width().min(8)],
        )
    };
    match attributes.get("value") {
        Some(Attribute::Literal(literal)) => Ok(literal.clone()),
        Some(&Attribute::Bool(value)) => Ok(Literal::scalar(value)),
        Some(&Attribute::Float(bits, element)) => scalar(element, bits),
        Some(&Attribute::Integer(value, Type::Scalar(element))) => scalar(element, value as u64),
        _ => Err(Error::invalid("attribute `value` must be a dense tensor or a real number")),
    }
}
