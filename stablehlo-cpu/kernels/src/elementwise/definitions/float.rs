//! The functions of `f32` and `f64`.

use stablehlo_ir::BinaryOp::*;
use stablehlo_ir::UnaryOp::{
    self, Abs, Ceil, Cosine, Exp2, Exponential, ExponentialMinusOne, Floor, IsFinite, Log, Log2,
    LogPlusOne, Logistic, Negate, RoundNearestAfz, RoundNearestEven, Rsqrt, Sign, Sine, Sqrt, Tan,
    Tanh,
};
use stablehlo_ir::op::ComparisonDirection::{Eq, Le, Lt, Ne};

use super::macros::{binary, ternary, unary};
use super::{math, trigonometry};
use crate::elementwise::element::{Boolean, Consumer, Element, MaskOf, Value};
use crate::elementwise::function::Function::{self, Binary, Compare, Erf, Fma, Unary};
use crate::elementwise::lanes::{Machine, Real};
use crate::elementwise::primitive::Rounding;

/// Some functions of `f32` are easy in double precision.
pub(super) fn single<C: Consumer>(c: C, function: Function) -> Option<C::Output> {
    macro_rules! periodic {
        ($function:ident) => {
            unary!(c, f32 => f32, |a, fma| {
                let (turns, angle) = trigonometry::quarter_turns(C::Machine::promote(a), 2, fma);
                let (turns, angle) = (C::Machine::low_half(turns), C::Machine::demote(angle));
                trigonometry::$function(turns, angle, fma)
            })
        };
    }
    match function {
        Binary(Complex) => binary!(c, f32 => [f32; 2], |a, b| [a, b]),
        Binary(Power) => binary!(c, f32 => f32, |a, b, fma| math::power::<C::Machine>(a, b, fma)),
        Binary(Remainder) => binary!(c, f32 => f32, |a, b| math::remainder::<C::Machine>(a, b)),
        Erf => unary!(c, f32 => f32, |a, fma| math::erf(a, fma)),
        Unary(Cosine) => periodic!(cosine),
        Unary(Sine) => periodic!(sine),
        Unary(Tan) => periodic!(tangent),
        _ => of_either::<C, f32>(c, function),
    }
}

pub(super) fn double<C: Consumer>(c: C, function: Function) -> Option<C::Output> {
    macro_rules! periodic {
        ($function:ident) => {
            unary!(c, f64 => f64, |a, fma| {
                let (turns, angle) = trigonometry::quarter_turns(a, 3, fma);
                trigonometry::$function(turns, angle, fma)
            })
        };
    }
    match function {
        Binary(Complex) => binary!(c, f64 => [f64; 2], |a, b| [a, b]),
        Unary(Cosine) => periodic!(cosine),
        Unary(Sine) => periodic!(sine),
        Unary(Tan) => periodic!(tangent),
        _ => of_either::<C, f64>(c, function),
    }
}

fn of_either<C: Consumer, E: Element>(c: C, function: Function) -> Option<C::Output>
where
    Value<C, E>: Real<Mask = MaskOf<C>>,
{
    match function {
        Unary(op) => of_one::<C, E>(c, op),
        Binary(Add) => binary!(c, E => E, |a, b| a + b),
        Binary(Atan2) => binary!(c, E => E, |a, b, fma| trigonometry::atan2(a, b, fma)),
        Binary(Divide) => binary!(c, E => E, |a, b| a / b),
        Binary(Maximum) => binary!(c, E => E, |a, b| a.maximum(b)),
        Binary(Minimum) => binary!(c, E => E, |a, b| a.minimum(b)),
        Binary(Multiply) => binary!(c, E => E, |a, b| a * b),
        Binary(Subtract) => binary!(c, E => E, |a, b| a - b),
        Compare(Eq) => binary!(c, E => Boolean, |a, b| a.equals(b)),
        Compare(Le) => binary!(c, E => Boolean, |a, b| a.at_most(b)),
        Compare(Lt) => binary!(c, E => Boolean, |a, b| a.less(b)),
        Compare(Ne) => binary!(c, E => Boolean, |a, b| !a.equals(b)),
        Fma => ternary!(c, E, |a, b, term| a.fused(b, term)),
        Function::FusedProductMinus => ternary!(c, E, |a, b, term| a.fused(b, -term)),
        Function::FusedMinusProduct => ternary!(c, E, |a, b, term| a.fused(-b, term)),
        _ => None,
    }
}

fn of_one<C: Consumer, E: Element>(c: C, op: UnaryOp) -> Option<C::Output>
where
    Value<C, E>: Real<Mask = MaskOf<C>>,
{
    match op {
        Abs => unary!(c, E => E, |a| a.magnitude()),
        Ceil => unary!(c, E => E, |a| a.rounded(Rounding::Up)),
        Exp2 => unary!(c, E => E, |a, fma| math::exp2(a, fma)),
        Exponential => unary!(c, E => E, |a, fma| math::exp(a, fma)),
        ExponentialMinusOne => unary!(c, E => E, |a, fma| math::exp_m1(a, fma)),
        Floor => unary!(c, E => E, |a| a.rounded(Rounding::Down)),
        IsFinite => unary!(c, E => Boolean, |a| a.magnitude().less(Real::of(f64::INFINITY))),
        Log => unary!(c, E => E, |a, fma| math::ln(a, fma)),
        Log2 => unary!(c, E => E, |a, fma| math::log2(a, fma)),
        LogPlusOne => unary!(c, E => E, |a, fma| math::ln_1p(a, fma)),
        Logistic => unary!(c, E => E, |a, fma| math::logistic(a, fma)),
        Negate => unary!(c, E => E, |a| -a),
        RoundNearestAfz => unary!(c, E => E, |a| round_away(a)),
        RoundNearestEven => unary!(c, E => E, |a| a.rounded(Rounding::NearestEven)),
        Rsqrt => unary!(c, E => E, |a| <Value<C, E> as Real>::of(1.0) / a.root()),
        Sign => unary!(c, E => E, |a| sign(a)),
        Sqrt => unary!(c, E => E, |a| a.root()),
        Tanh => unary!(c, E => E, |a, fma| math::tanh(a, fma)),
        _ => None,
    }
}

/// Adding a half itself would round the largest number below one half up.
#[inline(always)]
fn round_away<T: Real>(x: T) -> T {
    let under_half = if T::IS_SINGLE { 0.5f32.next_down().into() } else { 0.5f64.next_down() };
    (x + T::of(under_half).with_sign_of(x)).rounded(Rounding::TowardZero)
}

#[inline(always)]
fn sign<T: Real>(x: T) -> T {
    let zero = T::of(0.0);
    T::select(zero.less(x.magnitude()), T::of(1.0).with_sign_of(x), x * zero)
}
