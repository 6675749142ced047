//! The functions of complex numbers, which are pairs of floats.

use std::f64::consts::LN_2;

use stablehlo_ir::BinaryOp::{Add, Divide, Multiply, Subtract};
use stablehlo_ir::UnaryOp::{
    self, Abs, Exp2, Exponential, ExponentialMinusOne, Imag, Negate, Sign, Tan, Tanh,
};
use stablehlo_ir::op::ComparisonDirection::{Eq, Ne};

use super::macros::{binary, unary};
use super::{math, trigonometry};
use crate::elementwise::element::{Boolean, Consumer};
use crate::elementwise::function::Function::{self, Binary, Compare, Unary};
use crate::elementwise::lanes::{Lane, Machine, Real};

macro_rules! by_parts {
    ($c:ident, $function:expr, $part:ty) => {
        match $function {
            Unary(Imag) => unary!($c, [$part; 2] => $part, |[_, b]| b),
            Unary(Negate) => unary!($c, [$part; 2] => [$part; 2], |[a, b]| [-a, -b]),
            Unary(UnaryOp::Real) => unary!($c, [$part; 2] => $part, |[a, _]| a),
            Binary(Add) => binary!($c, [$part; 2] => [$part; 2], |[a, b], [c, d]| [a + c, b + d]),
            Binary(Multiply) => binary!($c, [$part; 2] => [$part; 2], |z, w| product(z, w)),
            Binary(Subtract) => binary!($c, [$part; 2] => [$part; 2], |[a, b], [c, d]| [a - c, b - d]),
            Compare(Eq) => binary!($c, [$part; 2] => Boolean, |[a, b], [c, d]| a.equals(c) & b.equals(d)),
            Compare(Ne) => binary!($c, [$part; 2] => Boolean, |[a, b], [c, d]| !(a.equals(c) & b.equals(d))),
            _ => None,
        }
    };
}

/// In double precision, products of the parts are exact and cannot overflow.
pub(super) fn single<C: Consumer>(c: C, function: Function) -> Option<C::Output> {
    type Single = [f32; 2];
    macro_rules! in_double {
        ($function:ident) => {
            unary!(c, Single => Single, |z, fma| {
                demote::<C::Machine>($function(promote::<C::Machine>(z), fma))
            })
        };
    }
    match function {
        Unary(Exp2) => in_double!(exp2),
        Unary(ExponentialMinusOne) => in_double!(exp_m1),
        Unary(Sign) => in_double!(sign),
        Unary(Tan) => in_double!(tan),
        Unary(Tanh) => in_double!(tanh),
        Unary(Abs) => unary!(c, Single => f32, |z| magnitude::<C::Machine>(z)),
        Unary(Exponential) => unary!(c, Single => Single, |z, fma| exp::<C::Machine>(z, fma)),
        Binary(Divide) => binary!(c, Single => Single, |z, w| {
            demote::<C::Machine>(quotient(promote::<C::Machine>(z), promote::<C::Machine>(w)))
        }),
        _ => by_parts!(c, function, f32),
    }
}

pub(super) fn double<C: Consumer>(c: C, function: Function) -> Option<C::Output> {
    type Double = [f64; 2];
    match function {
        Unary(Exponential) => unary!(c, Double => Double, |z, fma| {
            polar(math::exp(z[0], fma), moderate(z), fma)
        }),
        Unary(Sign) => unary!(c, Double => Double, |z, fma| sign(moderate(z), fma)),
        Unary(Tan) => unary!(c, Double => Double, |z, fma| tan(moderate(z), fma)),
        Unary(Tanh) => unary!(c, Double => Double, |z, fma| tanh(moderate(z), fma)),
        Binary(Divide) => binary!(c, Double => Double, |z, w| quotient(moderate(z), moderate(w))),
        _ => by_parts!(c, function, f64),
    }
}

/// NaN unless products of a few such parts can neither overflow nor underflow.
#[inline(always)]
fn moderate<T: Real>([a, b]: [T; 2]) -> [T; 2] {
    #[inline(always)]
    fn is_moderate<T: Real>(x: T) -> T::Mask {
        x.equals(T::of(0.0)) | T::of(1e-70).less(x.magnitude()) & x.magnitude().less(T::of(1e70))
    }
    Lane::select(is_moderate(a) & is_moderate(b), [a, b], [T::of(f64::NAN); 2])
}

#[inline(always)]
fn promote<M: Machine>([a, b]: [M::F32; 2]) -> [M::F64; 2] {
    [M::promote(a), M::promote(b)]
}

#[inline(always)]
fn demote<M: Machine>([a, b]: [M::F64; 2]) -> [M::F32; 2] {
    [M::demote(a), M::demote(b)]
}

#[inline(always)]
fn product<T: Real>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a * c - b * d, a * d + b * c]
}

/// NaN for an infinite or zero divisor, and in some part for most infinite dividends.
#[inline(always)]
fn quotient<T: Real>(z: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    let ([a, b], scale) = (product(z, [c, -d]), T::of(1.0) / (c * c + d * d));
    [a * scale, b * scale]
}

#[inline(always)]
fn magnitude<M: Machine>(z: [M::F32; 2]) -> M::F32 {
    let ([a, b], infinity) = (promote::<M>(z), Real::of(f64::INFINITY));
    let is_infinite = z[0].magnitude().equals(infinity) | z[1].magnitude().equals(infinity);
    Lane::select(is_infinite, infinity, M::demote((a * a + b * b).root()))
}

/// NaN where the length alone is near overflow.
#[inline(always)]
fn exp<M: Machine>([a, b]: [M::F32; 2], fma: bool) -> [M::F32; 2] {
    let length = Lane::select(a.less(Real::of(88.0)), math::exp(a, fma), Real::of(f64::NAN));
    let (turns, angle) = trigonometry::quarter_turns(M::promote(b), 2, fma);
    let (turns, angle) = (M::low_half(turns), M::demote(angle));
    [
        length * trigonometry::cosine(turns, angle, fma),
        length * trigonometry::sine(turns, angle, fma),
    ]
}

/// The largest real part whose exponential can be squared in double precision.
const LARGEST_EXPONENT: f64 = 300.0;

/// `T` is double precision, here and below.
#[inline(always)]
fn cosine_and_sine<T: Real>(x: T, fma: bool) -> [T; 2] {
    let (turns, angle) = trigonometry::quarter_turns(x, 3, fma);
    [trigonometry::cosine(turns, angle, fma), trigonometry::sine(turns, angle, fma)]
}

/// `length` is the exponential of the real part of `z`.
#[inline(always)]
fn polar<T: Real>(length: T, [a, b]: [T; 2], fma: bool) -> [T; 2] {
    let length = T::select(a.magnitude().less(T::of(LARGEST_EXPONENT)), length, T::of(f64::NAN));
    let [cosine, sine] = cosine_and_sine(b, fma);
    [length * cosine, length * sine]
}

#[inline(always)]
fn exp2<T: Real>([a, b]: [T; 2], fma: bool) -> [T; 2] {
    polar(math::exp2(a, fma), [a, b * T::of(LN_2)], fma)
}

/// Half the angle gives the cosine less one without cancellation.
#[inline(always)]
fn exp_m1<T: Real>([a, b]: [T; 2], fma: bool) -> [T; 2] {
    let [cosine, sine] = cosine_and_sine(b * T::of(0.5), fma);
    let length = T::select(a.less(T::of(LARGEST_EXPONENT)), math::exp(a, fma), T::of(f64::NAN));
    let twice = (length + length) * sine;
    [math::exp_m1(a, fma) - twice * sine, twice * cosine]
}

#[inline(always)]
fn sign<T: Real>([a, b]: [T; 2], _: bool) -> [T; 2] {
    let length = (a * a + b * b).root();
    let zero = T::of(0.0);
    Lane::select(length.equals(zero), [a * zero, b * zero], [a / length, b / length])
}

#[inline(always)]
fn tanh<T: Real>([a, b]: [T; 2], fma: bool) -> [T; 2] {
    let size =
        T::select(a.magnitude().less(T::of(LARGEST_EXPONENT)), a.magnitude(), T::of(f64::NAN));
    let grown = math::exp_m1(size, fma);
    let decay = T::of(1.0) / (grown + T::of(1.0));
    let sinh = grown.times_plus(decay, grown, fma) * T::of(0.5);
    let [cosine, sine] = cosine_and_sine(b, fma);
    let divisor = sinh * sinh + cosine * cosine;
    [(sinh * (sinh + decay) / divisor).with_sign_of(a), sine * cosine / divisor]
}

#[inline(always)]
fn tan<T: Real>([a, b]: [T; 2], fma: bool) -> [T; 2] {
    let [c, d] = tanh([b, a], fma);
    [d, c]
}
