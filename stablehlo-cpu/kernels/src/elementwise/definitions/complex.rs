//! The functions of complex numbers, which are pairs of floats.

use stablehlo_ir::BinaryOp::{Add, Divide, Multiply, Subtract};
use stablehlo_ir::UnaryOp::{self, Abs, Exponential, Imag, Negate};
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
    match function {
        Unary(Abs) => unary!(c, Single => f32, |z| magnitude::<C::Machine>(z)),
        Unary(Exponential) => unary!(c, Single => Single, |z, fma| exp::<C::Machine>(z, fma)),
        Binary(Divide) => binary!(c, Single => Single, |z, w| {
            demote::<C::Machine>(quotient(promote::<C::Machine>(z), promote::<C::Machine>(w)))
        }),
        _ => by_parts!(c, function, f32),
    }
}

pub(super) fn double<C: Consumer>(c: C, function: Function) -> Option<C::Output> {
    by_parts!(c, function, f64)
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
