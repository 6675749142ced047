//! CHLO's elementwise ops, with and without broadcasting.

use super::formula::{Formula, Term};
use super::{attributes, error_function, exact, gamma, trigonometry};
use crate::attribute::{Attribute, Attributes};
use crate::builder::Builder;
use crate::element_type::{ElementKind, ElementType};
use crate::error::{Error, Result, require};
use crate::module::{Operation, Value};
use crate::op::{self, ComparisonDirection, ComparisonType, Op};
use crate::types::TensorType;

/// `name` is without `chlo.`. Gives `None` if there is no such function.
pub(super) fn function(b: &mut Builder, name: &str, operands: &[Value]) -> Result<Option<Value>> {
    let Some(&first) = operands.first() else { return Ok(None) };
    let ty = b.module().tensor_type(first)?.clone();
    require!(
        operands.iter().all(|&operand| b.module().ty(operand).as_tensor() == Some(&ty)),
        "the operands must have one type"
    );
    let formula = Formula::default();
    let terms: Vec<_> =
        operands.iter().map(|&operand| formula.input(operand, ty.element())).collect();
    let Some((kinds, term)) =
        exact_function(name, &terms).or_else(|| rounded_function(name, &terms))
    else {
        return Ok(None);
    };
    require!(kinds.contains(&ty.element().kind()), "it is not defined for {}", ty.element());
    term.emit(b, ty.dims()).map(Some)
}

type Domain = &'static [ElementKind];

const FLOAT: Domain = &[ElementKind::Float];
const INEXACT: Domain = &[ElementKind::Float, ElementKind::Complex];
const INTEGER: Domain = &[ElementKind::Signed, ElementKind::Unsigned];
const NUMBER: Domain =
    &[ElementKind::Signed, ElementKind::Unsigned, ElementKind::Float, ElementKind::Complex];

fn exact_function<'f>(name: &str, terms: &[Term<'f>]) -> Option<(Domain, Term<'f>)> {
    Some(match (name, terms) {
        ("conj", &[z]) => (INEXACT, exact::conj(z)),
        ("mulhi", &[x, y]) => (INTEGER, exact::mulhi(x, y)),
        ("next_after", &[x, y]) => (FLOAT, exact::next_after(x, y)?),
        ("square", &[z]) => (NUMBER, exact::square(z)),
        ("tan", &[z]) => (INEXACT, z.tan()),
        _ => return None,
    })
}

/// A function that narrow floats compute in `f32`.
fn rounded_function<'f>(name: &str, terms: &[Term<'f>]) -> Option<(Domain, Term<'f>)> {
    let element = terms[0].element;
    let working = if element.bit_width() < 32 { ElementType::F32 } else { element };
    let terms: Vec<_> = terms.iter().map(|term| term.convert(working)).collect();
    let (domain, term) = match (name, &terms[..]) {
        ("is_inf", &[x]) => return Some((FLOAT, x.is_infinite())),
        ("is_neg_inf", &[x]) => return Some((FLOAT, x.eq(f64::NEG_INFINITY))),
        ("is_pos_inf", &[x]) => return Some((FLOAT, x.eq(f64::INFINITY))),
        ("acos", &[z]) => (INEXACT, trigonometry::acos(z)),
        ("acosh", &[z]) => (INEXACT, trigonometry::acosh(z)),
        ("asin", &[z]) => (INEXACT, trigonometry::asin(z)),
        ("asinh", &[z]) => (INEXACT, trigonometry::asinh(z)),
        ("atan", &[z]) => (INEXACT, trigonometry::atan(z)),
        ("atanh", &[z]) => (INEXACT, trigonometry::atanh(z)),
        ("cosh", &[z]) => (INEXACT, trigonometry::cosh(z)),
        ("sinh", &[z]) => (INEXACT, trigonometry::sinh(z)),
        ("erf", &[x]) => (FLOAT, error_function::erf(x)),
        ("erfc", &[x]) => (FLOAT, error_function::erfc(x)),
        ("erf_inv", &[x]) => (FLOAT, error_function::erf_inv(x)),
        ("bessel_i1e", &[x]) => (FLOAT, gamma::bessel_i1e(x)),
        ("digamma", &[x]) => (FLOAT, gamma::digamma(x)),
        ("lgamma", &[x]) => (FLOAT, gamma::lgamma(x)),
        ("polygamma", &[n, x]) => (FLOAT, gamma::polygamma(n, x)),
        ("zeta", &[s, q]) => (FLOAT, gamma::zeta(s, q)),
        _ => return None,
    };
    Some((domain, term.convert(element)))
}

/// `chlo.broadcast_NAME`.
pub(super) fn broadcasting(
    b: &mut Builder,
    name: &str,
    operation: &Operation,
) -> Result<Option<Value>> {
    let operands = broadcast_operands(b, operation)?;
    let op = match name {
        "compare" => Op::Compare(compare(&operation.attributes)?),
        "select" => Op::Select,
        _ => match Op::from_attributes(&format!("stablehlo.{name}"), &mut Attributes::new()) {
            Ok(op @ Op::Binary(_)) => op,
            _ => return function(b, name, &operands),
        },
    };
    b.op(op, &operands).map(Some)
}

/// Broadcasts as NumPy does, unless `broadcast_dimensions` places the operand of lower rank.
fn broadcast_operands(b: &mut Builder, operation: &Operation) -> Result<Vec<Value>> {
    let types = operation.operands.iter().map(|&operand| b.module().tensor_type(operand).cloned());
    let types = types.collect::<Result<Vec<_>>>()?;
    let rank = types.iter().map(|ty| ty.rank()).max().unwrap_or(0);
    let placed = attributes::dims(&operation.attributes, "broadcast_dimensions")?;
    let mapping = |own_rank: usize| {
        if own_rank < rank && placed.len() == own_rank {
            placed.clone()
        } else {
            (rank - own_rank..rank).collect()
        }
    };
    let mut dims = vec![1; rank];
    for ty in &types {
        for (&size, dim) in ty.dims().iter().zip(mapping(ty.rank())) {
            require!(
                dims.get(dim).is_some_and(|&common| common == 1 || size == 1 || common == size),
                "{ty} cannot be broadcast together with the other operands"
            );
            dims[dim] = if size == 1 { dims[dim] } else { size };
        }
    }
    let broadcast = |(&operand, ty): (&Value, &TensorType)| {
        if ty.dims() == dims {
            Ok(operand)
        } else {
            b.broadcast_in_dim(operand, &dims, &mapping(ty.rank()))
        }
    };
    operation.operands.iter().zip(&types).map(broadcast).collect()
}

fn compare(attributes: &Attributes) -> Result<op::Compare> {
    // CHLO's enums are kept as their text, `#chlo<comparison_direction EQ>`.
    let case = |name| match attributes.get(name)? {
        Attribute::Opaque(text) => text.trim_end_matches('>').split_whitespace().next_back(),
        _ => None,
    };
    let direction = case("comparison_direction").and_then(ComparisonDirection::from_name);
    let order =
        case("compare_type").map_or(Some(ComparisonType::NoType), ComparisonType::from_name);
    let (Some(comparison_direction), Some(compare_type)) = (direction, order) else {
        return Err(Error::invalid("it needs a valid comparison_direction and compare_type"));
    };
    Ok(op::Compare { comparison_direction, compare_type })
}
