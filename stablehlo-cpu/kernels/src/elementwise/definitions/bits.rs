//! Conversions between lanes that are made of shifts, masks and exact sums.

use super::math::{saturate, whole};
use crate::elementwise::lanes::{Lane, Machine, Real, Word};
use crate::elementwise::primitive::Rounding;

/// The lane of an integer that is stored as an `E`, with its sign above if it has one.
#[inline(always)]
pub(super) fn extended<W: Word, E>(x: W, is_signed: bool) -> W {
    let spare = W::of(W::BITS - 8 * size_of::<E>() as u64);
    if is_signed { x.shift_left(spare).shift_right(spare, true) } else { x }
}

/// The whole part of a number below 2^51, wrapped to 32 bits.
#[inline(always)]
pub(crate) fn low_bits<M: Machine>(number: M::F64) -> M::U32 {
    M::low_half((number.rounded(Rounding::TowardZero) + Real::of(whole::<M::F64>())).bits())
}

#[inline(always)]
pub(super) fn word_of_double<M: Machine>(x: M::F64, is_signed: bool) -> M::U32 {
    let (low, high) =
        if is_signed { (i32::MIN.into(), i32::MAX.into()) } else { (0.0, u32::MAX.into()) };
    low_bits::<M>(saturate(x, low, high))
}

/// From these on, the last place of a double is 1, and 2^32.
const UNITS: f64 = (1u64 << 52) as f64;
const WORDS: f64 = (1u128 << 84) as f64;

#[inline(always)]
pub(super) fn double_of_word<M: Machine>(x: M::U32, is_signed: bool) -> M::F64 {
    if is_signed {
        return M::double_of_signed(x);
    }
    M::F64::of_bits(M::extend(x, false) | Word::of(UNITS.to_bits())) - Real::of(UNITS)
}

/// Each half is exact as a double, so only their sum rounds.
#[inline(always)]
pub(super) fn double_of_long<T: Real>(x: T::Bits, is_signed: bool) -> T {
    let (flip, bias) = if is_signed { (1 << 31, (1u64 << 63) as f64) } else { (0, 0.0) };
    let high = T::of_bits(x.shift_right(Word::of(32), false) ^ Word::of(WORDS.to_bits() | flip));
    let low = T::of_bits(x & Word::of(u32::MAX.into()) | Word::of(UNITS.to_bits()));
    high - T::of(WORDS + bias + UNITS) + low
}

const INFINITY: u64 = f32::INFINITY.to_bits() as u64;
/// The difference between the exponent biases of `f32` and `f16`, in an `f32`'s exponent field.
const REBIAS: u64 = (127 - 15) << 23;

#[inline(always)]
fn shifted<W: Word>(bits: W, count: u64) -> W {
    bits.shift_right(W::of(count), false)
}

/// Makes dropping the low `count` bits round to nearest, and ties to even.
#[inline(always)]
fn biased<W: Word>(bits: W, count: u64) -> W {
    bits + W::of((1 << (count - 1)) - 1) + (shifted(bits, count) & W::of(1))
}

#[inline(always)]
pub(crate) fn bfloat_of_single<T: Real>(x: T) -> T::Bits {
    let nan = T::of(f64::NAN).bits() | x.bits() & Word::of(T::SIGN);
    shifted(Lane::select(x.is_number(), biased(x.bits(), 16), nan), 16)
}

/// As x86's instruction, which makes a NaN quiet.
#[inline(always)]
pub(crate) fn single_of_half<M: Machine>(bits: M::U32) -> M::F32 {
    let word = <M::U32 as Word>::of;
    let magnitude = bits & word(0x7fff);
    let subnormal = (M::single_of_signed(magnitude) * Real::of(1.0 / f64::from(1 << 24))).bits();
    let normal = magnitude.shift_left(word(13)) + word(REBIAS);
    let quiet = Lane::select(magnitude.equals(word(0x7c00)), word(0), word(1 << 22));
    let large =
        Lane::select(magnitude.less(word(0x7c00), true), normal, (normal + word(REBIAS)) | quiet);
    let sign = (bits & word(0x8000)).shift_left(word(16));
    Real::of_bits(sign | Lane::select(magnitude.less(word(0x400), true), subnormal, large))
}

/// As x86's instruction, which keeps what it can of a NaN's payload.
#[inline(always)]
pub(crate) fn half_of_single<M: Machine>(x: M::F32) -> M::U32 {
    let (word, magnitude, half) =
        (<M::U32 as Word>::of, x.magnitude().bits(), <M::F32 as Real>::of(0.5));
    // The last place of 0.5 is that of the subnormal halves, so the addition does the rounding.
    let subnormal = (x.magnitude() + half).bits() - half.bits();
    let normal = shifted(biased(magnitude - word(REBIAS), 13), 13).minimum(word(0x7c00), false);
    let number = Lane::select(magnitude.less(word(REBIAS + (1 << 23)), true), subnormal, normal);
    let nan = shifted(magnitude, 13) & word(0x3ff) | word(0x7e00);
    shifted(x.bits(), 16) & word(0x8000)
        | Lane::select(word(INFINITY).less(magnitude, true), nan, number)
}
