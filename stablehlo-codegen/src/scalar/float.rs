//! Ops on real floating-point numbers, all computed in `f32`.

use stablehlo_ir::op::ReducePrecision;
use stablehlo_ir::{BinaryOp, UnaryOp};

use super::{exponential, trigonometry};
use crate::kernel::{Bit, Float, MathFunction, Operator, Word};

/// The target's own function if that is accurate, and otherwise ours.
pub(super) fn math<'k>(function: MathFunction, operands: &[Float<'k>]) -> Float<'k> {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    if x.builder.target.accurate_math.contains(&function) {
        let values: Vec<_> = operands.iter().map(|operand| operand.value).collect();
        return Float { value: x.builder.apply(Operator::Math(function), &values), ..x };
    }
    match function {
        MathFunction::Atan2 => trigonometry::atan2(x, y),
        MathFunction::Cbrt => exponential::cbrt(x),
        MathFunction::Cos => trigonometry::sin_cos(x).1,
        MathFunction::Exp => exponential::exp(x),
        MathFunction::Exp2 => exponential::exp2(x),
        MathFunction::Expm1 => exponential::expm1(x),
        MathFunction::Fmod => exponential::fmod(x, y),
        MathFunction::Log => exponential::log(x),
        MathFunction::Log1p => exponential::log1p(x),
        MathFunction::Log2 => exponential::log2(x),
        MathFunction::Pow => exponential::pow(x, y),
        MathFunction::Sin => trigonometry::sin_cos(x).0,
        MathFunction::Tan => trigonometry::sin_cos(x).0 / trigonometry::sin_cos(x).1,
        MathFunction::Tanh => exponential::tanh(x),
    }
}

/// A driver that assumes finite numbers would take `x * 0` and `x - x` for zero.
pub(super) fn guarded(x: Float<'_>) -> Float<'_> {
    if x.to_bits().known().is_some() { x.hidden() } else { x }
}

pub(super) fn sqrt(x: Float<'_>) -> Float<'_> {
    (x.has_sign() & !x.is_zero()).float(f32::NAN, x.unary::<Float>(Operator::Sqrt))
}

pub(super) fn unary<'k>(op: UnaryOp, x: Float<'k>) -> Float<'k> {
    let floor = |x: Float<'k>| x.unary::<Float>(Operator::Floor);
    let function = match op {
        UnaryOp::Abs => return x.abs(),
        UnaryOp::Negate => return -x,
        UnaryOp::Real => return x,
        UnaryOp::Imag => return x.builder.float(0.0),
        UnaryOp::Floor => return floor(x).with_sign_of(x),
        UnaryOp::Ceil => return floor(-x).with_sign_of(x),
        UnaryOp::RoundNearestEven => return x.round().with_sign_of(x),
        UnaryOp::RoundNearestAfz => {
            let whole = floor(x.abs()).hidden();
            return (whole + (x.abs() - whole).hidden().below(0.5).float(0.0, 1.0)).with_sign_of(x);
        }
        UnaryOp::Sign => {
            return (x.is_zero() | x.is_nan()).float(x, x.builder.float(1.0).with_sign_of(x));
        }
        UnaryOp::Sqrt => return sqrt(x),
        UnaryOp::Rsqrt => return x.builder.float(1.0) / sqrt(x),
        UnaryOp::Logistic => return exponential::logistic(x),
        UnaryOp::Cbrt => MathFunction::Cbrt,
        UnaryOp::Cosine => MathFunction::Cos,
        UnaryOp::Exp2 => MathFunction::Exp2,
        UnaryOp::Exponential => MathFunction::Exp,
        UnaryOp::ExponentialMinusOne => MathFunction::Expm1,
        UnaryOp::Log => MathFunction::Log,
        UnaryOp::Log2 => MathFunction::Log2,
        UnaryOp::LogPlusOne => MathFunction::Log1p,
        UnaryOp::Sine => MathFunction::Sin,
        UnaryOp::Tan => MathFunction::Tan,
        UnaryOp::Tanh => MathFunction::Tanh,
        _ => unreachable!("the verifier allows no {op:?} of floats"),
    };
    math(function, &[x])
}

pub(super) fn binary<'k>(op: BinaryOp, x: Float<'k>, y: Float<'k>) -> Float<'k> {
    let (a, b) = (guarded(x), if x.value == y.value { y.hidden() } else { guarded(y) });
    match op {
        BinaryOp::Add => (a + b).hidden(),
        BinaryOp::Subtract => (a - b).hidden(),
        BinaryOp::Multiply => (a * b).hidden(),
        BinaryOp::Divide => (a / b).hidden(),
        BinaryOp::Maximum => extreme(x, y, x.below(y), x.to_bits() & y.to_bits()),
        BinaryOp::Minimum => extreme(x, y, y.below(x), x.to_bits() | y.to_bits()),
        BinaryOp::Atan2 => math(MathFunction::Atan2, &[x, y]),
        BinaryOp::Power => math(MathFunction::Pow, &[x, y]),
        BinaryOp::Remainder => math(MathFunction::Fmod, &[x, y]),
        _ => unreachable!("the verifier allows no {op:?} of floats"),
    }
}

/// NaN wins, and `of_equals` settles the sign of zero.
fn extreme<'k>(x: Float<'k>, y: Float<'k>, prefers_y: Bit<'k>, of_equals: Word<'k>) -> Float<'k> {
    let ordered = x.equals(y).float(of_equals.as_float(), prefers_y.float(y, x));
    (x.is_nan() | y.is_nan()).float(f32::NAN, ordered)
}

/// Whether `x` is less than `y`, and whether they are equal. Neither holds of NaN.
pub(super) fn order<'k>(x: Float<'k>, y: Float<'k>) -> (Bit<'k>, Bit<'k>) {
    let is_trusted = x.builder.bit(x.builder.target.strict_floats);
    let are_numbers = is_trusted | !(x.is_nan() | y.is_nan());
    (x.below(y) & are_numbers, x.equals(y) & are_numbers)
}

/// On the bits of an IEEE format whose exponent and mantissa have these widths.
pub(super) fn reduce_precision<'k>(
    bits: Word<'k>,
    (exponent, mantissa): (u32, u32),
    to: &ReducePrecision,
) -> Word<'k> {
    let (sign, infinity) = (1 << (exponent + mantissa), ((1 << exponent) - 1) << mantissa);
    let mut magnitude = bits & (sign - 1);
    let is_nan = magnitude.above(infinity);
    if to.mantissa_bits < mantissa as usize {
        let dropped = mantissa - to.mantissa_bits as u32;
        magnitude = (magnitude + ((1 << (dropped - 1)) - 1) + ((magnitude >> dropped) & 1))
            & (u32::MAX << dropped);
    }
    if to.exponent_bits < exponent as usize {
        let (bias, new_bias) =
            ((1 << (exponent - 1)) - 1, (1 << to.exponent_bits.saturating_sub(1)) - 1);
        let field = magnitude >> mantissa;
        magnitude = field
            .above(bias + new_bias)
            .word(infinity, field.above(bias - new_bias).word(magnitude, 0));
    }
    // With no mantissa there is no NaN.
    is_nan.word(
        if to.mantissa_bits > 0 { bits } else { bits.builder.word(infinity) },
        magnitude | (bits & sign),
    )
}
