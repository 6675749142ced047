//! Elementwise ops and random numbers.

use super::dims::listed;
use super::site::{Kinds, Site, common_shape, expect_type, scalar};
use crate::attribute::Attribute;
use crate::element_type::{ElementKind, ElementType};
use crate::error::{Result, require};
use crate::op::{
    self, BinaryOp, ComparisonType, Op, ResultAccuracyMode, RngAlgorithm, RngDistribution, UnaryOp,
};
use crate::types::TensorType;

pub(super) fn unary(site: &Site, op: UnaryOp) -> Result<()> {
    use UnaryOp::*;
    let kinds = match op {
        Abs | Sign => Kinds::SIGNED,
        Ceil | Floor | IsFinite | RoundNearestAfz | RoundNearestEven => Kinds::FLOAT,
        CountLeadingZeros | Popcnt => Kinds::INTEGER,
        Negate => Kinds::NUMBER,
        Not => Kinds::BITS,
        Cbrt | Cosine | Exp2 | Exponential | ExponentialMinusOne | Imag | Log | Log2
        | LogPlusOne | Logistic | Real | Rsqrt | Sine | Sqrt | Tan | Tanh => Kinds::INEXACT,
    };
    kinds.check("the operand", site.operand(0)?)?;
    site.operation.attributes.get("result_accuracy").map_or(Ok(()), result_accuracy)?;
    site.expect_inferred()
}

fn result_accuracy(accuracy: &Attribute) -> Result<()> {
    let field = |name| accuracy.as_dictionary()?.get(name);
    let number = |name| {
        field(name).and_then(|value| value.as_f64().or(value.as_i64().map(|ulps| ulps as f64)))
    };
    let tolerances = ["atol", "rtol", "ulps"].map(number);
    require!(
        tolerances.iter().all(|tolerance| tolerance.is_some_and(|tolerance| tolerance >= 0.0)),
        "result_accuracy must have tolerances that are not negative"
    );
    require!(
        (field("mode") == Some(&ResultAccuracyMode::Tolerance.into()))
            == (tolerances != [Some(0.0); 3]),
        "result_accuracy must have a tolerance if and only if its mode is TOLERANCE"
    );
    Ok(())
}

pub(super) fn binary(site: &Site, op: BinaryOp) -> Result<()> {
    use BinaryOp::*;
    let kinds = match op {
        Add | Maximum | Minimum | Multiply => return site.expect_inferred(),
        And | Or | Xor => Kinds::BITS,
        Atan2 => Kinds::INEXACT,
        Complex => Kinds::FLOAT,
        Divide | Power | Remainder | Subtract => Kinds::NUMBER,
        ShiftLeft | ShiftRightArithmetic | ShiftRightLogical => Kinds::INTEGER,
    };
    kinds.check("each operand", site.operand(0)?)?;
    site.expect_inferred()
}

pub(super) fn fma(site: &Site) -> Result<()> {
    let operands = site.operands()?;
    require!(
        operands.iter().all(|ty| *ty == operands[0]),
        "the operands must have one type, but are {}",
        listed(&operands)
    );
    Kinds::NUMBER.check("each operand", operands[0])?;
    site.expect_inferred()
}

pub(super) fn compare(site: &Site, compare: &op::Compare) -> Result<()> {
    use ElementKind::*;
    let (order, element) = (compare.compare_type, site.operand(0)?.element());
    let fits = match order {
        ComparisonType::NoType => true,
        ComparisonType::Float => matches!(element.kind(), Float | Complex),
        ComparisonType::TotalOrder => element.kind() == Float,
        ComparisonType::Signed => element.kind() == Signed,
        ComparisonType::Unsigned => matches!(element.kind(), Unsigned | Bool),
    };
    require!(fits, "compare_type {order} does not apply to {element}");
    site.expect_inferred()
}

/// Checks an operand that is either a scalar or has the shape `dims`.
fn scalar_or_shaped(
    what: &str,
    ty: &TensorType,
    element: ElementType,
    dims: &[usize],
) -> Result<()> {
    expect_type(what, ty, element, if ty.rank() == 0 { &[] } else { dims })
}

pub(super) fn clamp(site: &Site) -> Result<()> {
    let operand = site.operand(1)?;
    scalar_or_shaped("min", site.operand(0)?, operand.element(), operand.dims())?;
    scalar_or_shaped("max", site.operand(2)?, operand.element(), operand.dims())?;
    site.expect_inferred()
}

pub(super) fn select(site: &Site) -> Result<()> {
    let on_true = site.operand(1)?;
    scalar_or_shaped("the predicate", site.operand(0)?, ElementType::Bool, on_true.dims())?;
    expect_type("on_false", site.operand(2)?, on_true.element(), on_true.dims())?;
    site.expect_inferred()
}

pub(super) fn bitcast_convert(site: &Site) -> Result<()> {
    let (operand, result) = (site.operand(0)?, site.result(0)?);
    let is_complex = |ty: &TensorType| ty.element().kind() == ElementKind::Complex;
    require!(
        is_complex(operand) == is_complex(result),
        "it cannot convert between real and complex types"
    );
    let width = |ty: &TensorType| ty.element().bit_width();
    let (narrow, wide) =
        if width(operand) < width(result) { (operand, result) } else { (result, operand) };
    let parts = Some(width(wide) / width(narrow)).filter(|&parts| parts > 1);
    require!(
        width(wide).is_multiple_of(width(narrow))
            && narrow.dims().iter().eq(wide.dims().iter().chain(&parts)),
        "the bits of {operand} do not make {result}"
    );
    Ok(())
}

pub(super) fn reduce_precision(site: &Site, format: &op::ReducePrecision) -> Result<()> {
    require!(format.exponent_bits >= 1, "exponent_bits must be at least 1");
    Kinds::FLOAT.check("the operand", site.operand(0)?)?;
    site.expect_inferred()
}

pub(super) fn map(site: &Site, map: &op::Map) -> Result<()> {
    let inputs = site.operands()?;
    let dims = common_shape("the inputs", &inputs)?;
    require!(
        map.dimensions.iter().copied().eq(0..dims.len()),
        "dimensions must list every dimension in order"
    );
    let params: Vec<_> = inputs.iter().map(|ty| scalar(ty.element())).collect();
    site.expect_region(0, &params, &[scalar(site.result(0)?.element())])?;
    site.expect_shape(dims)
}

pub(super) fn rng(site: &Site, rng: &op::Rng) -> Result<()> {
    let (result, shape) = (site.result(0)?, site.operand(2)?);
    let kinds =
        if rng.rng_distribution == RngDistribution::Normal { Kinds::FLOAT } else { Kinds::REAL };
    kinds.check("the result", result)?;
    expect_type("a", site.operand(0)?, result.element(), &[])?;
    expect_type("b", site.operand(1)?, result.element(), &[])?;
    Kinds::INTEGER.check("the shape", shape)?;
    expect_type("the shape", shape, shape.element(), &[result.rank()])?;
    let producer = site.module.producer(site.operation.operands[2]);
    if let Some(Op::Constant(constant)) = producer.map(|producer| &producer.op) {
        let dims = constant.value.integers().into_iter().flatten().map(|size| size as usize);
        site.expect_shape(dims.collect::<Vec<_>>())?;
    }
    Ok(())
}

pub(super) fn rng_bit_generator(site: &Site, generator: &op::RngBitGenerator) -> Result<()> {
    let (state, output) = (site.operand(0)?, site.result(1)?);
    Kinds::INTEGER.check("the state", state)?;
    Kinds::REAL.check("the output", output)?;
    // XLA also takes the state as twice as many 32-bit words.
    let sizes: &[usize] =
        if generator.rng_algorithm == RngAlgorithm::ThreeFry { &[16] } else { &[16, 24] };
    require!(
        state.rank() == 1 && sizes.contains(&state.byte_size()),
        "{state} is not a state of {}, which has two 64-bit words, or three for PHILOX",
        generator.rng_algorithm
    );
    site.expect_results([state, output])
}
