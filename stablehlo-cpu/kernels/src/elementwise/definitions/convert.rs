//! `convert`: integers wrap, floats round to nearest, and a float saturates as an integer.
//!
//! Conversions from and to narrow types are defined only for a type of 32 bits on the other side.

use stablehlo_ir::ElementType::{self, *};

use super::bits::{bfloat_of_single, double_of_long, double_of_word, extended, word_of_double};
use super::macros::unary;
use super::math::{clamp, saturate};
use super::moves;
use crate::elementwise::element::{Boolean, Consumer};
use crate::elementwise::function::Function;
use crate::elementwise::lanes::{Lane, Machine, Real, Word};
use crate::elementwise::primitive::Rounding;

pub(super) fn define<C: Consumer>(c: C, from: ElementType, to: ElementType) -> Option<C::Output> {
    type M<C> = <C as Consumer>::Machine;
    /// From 0 and 1 of the result's type.
    macro_rules! of_boolean {
        ($ty:ty, $lane:ident, $one:expr, $zero:expr) => {
            unary!(c, Boolean => $ty, |a| Lane::select(a, $lane::of($one), $lane::of($zero)))
        };
    }
    /// To a signed integer whose range `f32` holds exactly.
    macro_rules! narrow {
        ($stored:ty, $ty:ty) => {
            unary!(c, f32 => $stored, |a| M::<C>::signed_of_single(clamp(a, <$ty>::MIN.into(), <$ty>::MAX.into())))
        };
    }
    match (from, to) {
        (I8, U8)
        | (U8, I8)
        | (I16, U16)
        | (U16, I16)
        | (I32, U32)
        | (U32, I32)
        | (I64, U64)
        | (U64, I64) => moves::define(c, Function::Bitcast(to), from),
        (Bool, F32) => of_boolean!(f32, Real, 1.0, 0.0),
        (Bool, F64) => of_boolean!(f64, Real, 1.0, 0.0),
        (Bool, I8 | U8) => of_boolean!(u8, Word, 1, 0),
        (Bool, I32 | U32) => of_boolean!(u32, Word, 1, 0),
        (Bool, I64 | U64) => of_boolean!(u64, Word, 1, 0),
        (F32, Bool) => unary!(c, f32 => Boolean, |a| !a.equals(Real::of(0.0))),
        (F64, Bool) => unary!(c, f64 => Boolean, |a| !a.equals(Real::of(0.0))),
        (I8 | U8, Bool) => unary!(c, u8 => Boolean, |a| !a.equals(Word::of(0))),
        (I32 | U32, Bool) => unary!(c, u32 => Boolean, |a| !a.equals(Word::of(0))),
        (I64 | U64, Bool) => unary!(c, u64 => Boolean, |a| !a.equals(Word::of(0))),

        (I8, I32 | U32) => unary!(c, u8 => u32, |a| extended::<_, u8>(a, true)),
        (U8, I32 | U32) => unary!(c, u8 => u32, |a| a),
        (I16, I32 | U32) => unary!(c, u16 => u32, |a| extended::<_, u16>(a, true)),
        (U16, I32 | U32) => unary!(c, u16 => u32, |a| a),
        (I32 | U32, I8 | U8) => unary!(c, u32 => u8, |a| a),
        (I32 | U32, I16 | U16) => unary!(c, u32 => u16, |a| a),
        (I32, I64 | U64) => unary!(c, u32 => u64, |a| M::<C>::extend(a, true)),
        (U32, I64 | U64) => unary!(c, u32 => u64, |a| M::<C>::extend(a, false)),
        (I64 | U64, I32 | U32) => unary!(c, u64 => u32, |a| M::<C>::low_half(a)),

        (I8, F32) => unary!(c, u8 => f32, |a| M::<C>::single_of_signed(extended::<_, u8>(a, true))),
        (I32, F32) => unary!(c, u32 => f32, |a| M::<C>::single_of_signed(a)),
        (U32, F32) => unary!(c, u32 => f32, |a| M::<C>::demote(double_of_word::<M<C>>(a, false))),
        (I64, F32) => unary!(c, u64 => f32, |a| M::<C>::single_of_long(a, true)),
        (U64, F32) => unary!(c, u64 => f32, |a| M::<C>::single_of_long(a, false)),
        (I32, F64) => unary!(c, u32 => f64, |a| double_of_word::<M<C>>(a, true)),
        (U32, F64) => unary!(c, u32 => f64, |a| double_of_word::<M<C>>(a, false)),
        (I64, F64) => unary!(c, u64 => f64, |a| double_of_long(a, true)),
        (U64, F64) => unary!(c, u64 => f64, |a| double_of_long(a, false)),

        (F32, I8) => narrow!(u8, i8),
        (F32, U8) => unary!(c, f32 => u8, |a| narrow_unsigned(a, u8::MAX.into())),
        (F32, I16) => narrow!(u16, i16),
        (F32, U16) => unary!(c, f32 => u16, |a| narrow_unsigned(a, u16::MAX.into())),
        (F32, I32) => unary!(c, f32 => u32, |a| M::<C>::signed_of_single(a)),
        (F32, U32) => unary!(c, f32 => u32, |a| word_of_double::<M<C>>(M::<C>::promote(a), false)),
        (F32, I64) => unary!(c, f32 => u64, |a| M::<C>::long_of_double(M::<C>::promote(a), true)),
        (F32, U64) => unary!(c, f32 => u64, |a| M::<C>::long_of_double(M::<C>::promote(a), false)),
        (F64, I32) => unary!(c, f64 => u32, |a| word_of_double::<M<C>>(a, true)),
        (F64, U32) => unary!(c, f64 => u32, |a| word_of_double::<M<C>>(a, false)),
        (F64, I64) => unary!(c, f64 => u64, |a| M::<C>::long_of_double(a, true)),
        (F64, U64) => unary!(c, f64 => u64, |a| M::<C>::long_of_double(a, false)),

        (BF16, F32) => unary!(c, u16 => f32, |a| Real::of_bits(a.shift_left(Word::of(16)))),
        (F16, F32) => unary!(c, u16 => f32, |a| M::<C>::single_of_half(a)),
        (F32, BF16) => unary!(c, f32 => u16, |a| bfloat_of_single(a)),
        (F32, F16) => unary!(c, f32 => u16, |a| M::<C>::half_of_single(a)),
        (F64, BF16) => unary!(c, f64 => u16, |a| bfloat_of_single(rounded_to_odd::<M<C>>(a))),
        (F64, F16) => unary!(c, f64 => u16, |a| M::<C>::half_of_single(rounded_to_odd::<M<C>>(a))),
        (F32, F64) => unary!(c, f32 => f64, |a| M::<C>::promote(a)),
        (F64, F32) => unary!(c, f64 => f32, |a| M::<C>::demote(a)),
        (F32, C64) => unary!(c, f32 => [f32; 2], |a| [a, Real::of(0.0)]),
        (F64, C128) => unary!(c, f64 => [f64; 2], |a| [a, Real::of(0.0)]),
        _ => None,
    }
}

/// The integer is in the low bits: adding 2^23 moves a whole number there.
#[inline(always)]
fn narrow_unsigned<T: Real>(x: T, largest: f64) -> T::Bits {
    let within = saturate(x, 0.0, largest);
    (within.rounded(Rounding::TowardZero) + T::of((1_u64 << T::FRACTION_BITS) as f64)).bits()
}

/// The last bit is set if any were lost, so rounding it to a narrower type is as rounding once.
#[inline(always)]
fn rounded_to_odd<M: Machine>(x: M::F64) -> M::F32 {
    let (nearest, one) = (M::demote(x), Word::of(1));
    let (size, rounded) = (x.magnitude(), M::promote(nearest).magnitude());
    let toward_zero = Lane::select(size.less(rounded), nearest.bits() - one, nearest.bits());
    let is_inexact = size.less(rounded) | rounded.less(size);
    Real::of_bits(Lane::select(is_inexact, toward_zero | one, toward_zero))
}
