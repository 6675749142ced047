//! The loops on `f32` and `f64`.

use bytemuck::{cast_slice, cast_slice_mut};
use stablehlo_ir::BinaryOp::*;
use stablehlo_ir::ElementType;
use stablehlo_ir::UnaryOp::*;

use super::function::Function::{self, Binary, Compare, Erf, Unary};
use super::function::Map;
use super::math::{self, Real};

macro_rules! functions {
    ($function:expr, $ty:ty) => {
        match $function {
            Unary(Abs) => unary!(|a: $ty| a.abs()),
            Unary(Ceil) => unary!(|a: $ty| a.flushed().ceil()),
            Unary(Exponential) => unary!(|a: $ty, fma| math::exp(a, fma)),
            Unary(ExponentialMinusOne) => unary!(|a: $ty, fma| math::exp_m1(a, fma)),
            Unary(Floor) => unary!(|a: $ty| a.flushed().floor()),
            Unary(IsFinite) => unary!(|a: $ty| u8::from(a.is_finite())),
            Unary(Log) => unary!(|a: $ty, fma| math::ln(a, fma)),
            Unary(LogPlusOne) => unary!(|a: $ty, fma| math::ln_1p(a, fma)),
            Unary(Logistic) => unary!(|a: $ty, fma| math::logistic(a, fma)),
            Unary(Negate) => unary!(|a: $ty| -a),
            Unary(RoundNearestAfz) => unary!(|a: $ty| a.round()),
            Unary(RoundNearestEven) => unary!(|a: $ty| a.round_ties_even()),
            Unary(Rsqrt) => unary!(|a: $ty| 1.0 / a.sqrt()),
            Unary(Sign) => unary!(|a: $ty| if a == 0.0 { a * 0.0 } else { a.signum() }),
            Unary(Sqrt) => unary!(|a: $ty| a.sqrt()),
            Unary(Tanh) => unary!(|a: $ty, fma| math::tanh(a, fma)),
            Binary(Add) => binary!(|a: $ty, b| a + b),
            Binary(Complex) => binary!(|a: $ty, b| [a, b]),
            Binary(Divide) => binary!(|a: $ty, b| a / b),
            Binary(Maximum) => binary!(|a: $ty, b| a.larger(b).flushed()),
            Binary(Minimum) => binary!(|a: $ty, b| a.smaller(b).flushed()),
            Binary(Multiply) => binary!(|a: $ty, b| a * b),
            Binary(Power) => binary!(|a: $ty, b| a.flushed().powf(b.flushed())),
            Binary(Subtract) => binary!(|a: $ty, b| a - b),
            Compare(direction) => comparison!(direction, $ty),
            _ => return None,
        }
    };
}

pub(super) fn function(function: Function, element: ElementType) -> Option<Map> {
    Some(match (element, function) {
        (ElementType::F32, Erf) => unary!(|a: f32, fma| math::erf(a, fma)),
        (ElementType::F32, Unary(Cosine)) => |out, operands| {
            periodic(unary!(|a: f32, fma| math::cos(a, fma)), f64::cos, out, operands);
        },
        (ElementType::F32, Unary(Sine)) => |out, operands| {
            periodic(unary!(|a: f32, fma| math::sin(a, fma)), f64::sin, out, operands);
        },
        (ElementType::F32, _) => functions!(function, f32),
        (ElementType::F64, _) => functions!(function, f64),
        _ => return None,
    })
}

/// Applies `quick`, and then `exact` where the angle is too large for it.
fn periodic(quick: Map, exact: fn(f64) -> f64, out: &mut [u8], operands: &[&[u8]; 3]) {
    quick(out, operands);
    let (angles, is_large) =
        (cast_slice(operands[0]), |angle: &f32| angle.abs() > math::LARGEST_ANGLE);
    if angles.iter().fold(false, |any, angle| any | is_large(angle)) {
        let pairs = cast_slice_mut::<u8, f32>(out).iter_mut().zip(angles);
        pairs
            .filter(|(_, angle)| is_large(angle))
            .for_each(|(out, &x)| *out = exact(x.into()) as f32);
    }
}

macro_rules! chains {
    ($first:expr, $second:expr, $ty:ty) => {
        match ($first, $second) {
            (Binary(Add), Binary(Add)) => ternary!(|a: $ty, b: $ty, c| a + b + c),
            (Binary(Add), Binary(Multiply)) => ternary!(|a: $ty, b: $ty, c| (a + b) * c),
            (Binary(Multiply), Binary(Add)) => ternary!(|a: $ty, b: $ty, c| a * b + c),
            (Binary(Multiply), Binary(Multiply)) => ternary!(|a: $ty, b: $ty, c| a * b * c),
            (Binary(Subtract), Binary(Multiply)) => ternary!(|a: $ty, b: $ty, c| (a - b) * c),
            _ => return None,
        }
    };
}

pub(super) fn chain(first: Function, second: Function, element: ElementType) -> Option<Map> {
    Some(match element {
        ElementType::F32 => chains!(first, second, f32),
        _ => chains!(first, second, f64),
    })
}
