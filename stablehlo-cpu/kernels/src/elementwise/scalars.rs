//! The lanes as Rust's own numbers. Nothing here branches, so that loops over them vectorise.

use std::num::Wrapping;

use super::definitions::{bfloat_of_single, half_of_single, low_bits, single_of_half};
use super::lanes::{Lane, Machine, Real, Word};
use super::primitive::Rounding;

pub(crate) struct Scalars;

macro_rules! lanes {
    ($($ty:ty),*) => {$(
        impl Lane for $ty {
            type Mask = bool;

            #[inline(always)]
            fn select(mask: bool, yes: Self, no: Self) -> Self {
                if mask { yes } else { no }
            }
        }
    )*};
}

lanes!(bool, f32, f64, Wrapping<u32>, Wrapping<u64>);

/// Methods that are always inlined, so that they are compiled for their caller's CPU.
macro_rules! inlined {
    ($(fn $name:ident($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name($($parameters)*) -> $result $body
    )*};
}

macro_rules! word {
    ($ty:ty, $signed:ty) => {
        #[allow(clippy::unnecessary_cast)]
        impl Word for Wrapping<$ty> {
            const BITS: u64 = <$ty>::BITS as u64;

            inlined! {
                fn of(bits: u64) -> Self { Self(bits as $ty) }
                fn known(self) -> Option<u64> { None }
                fn shift_left(self, amount: Self) -> Self {
                    Self(if amount.0 < <$ty>::BITS as $ty { self.0 << amount.0 } else { 0 })
                }
                fn shift_right(self, amount: Self, is_signed: bool) -> Self {
                    let most = <$ty>::BITS as $ty - 1;
                    Self(match is_signed {
                        true => (self.0 as $signed >> amount.0.min(most)) as $ty,
                        false if amount.0 <= most => self.0 >> amount.0,
                        false => 0,
                    })
                }
                fn rotate_left(self, amount: Self) -> Self { Self(self.0.rotate_left(amount.0 as u32)) }
                fn equals(self, other: Self) -> bool { self == other }
                fn less(self, other: Self, is_signed: bool) -> bool {
                    if is_signed { (self.0 as $signed) < other.0 as $signed } else { self < other }
                }
                fn minimum(self, other: Self, is_signed: bool) -> Self {
                    if self.less(other, is_signed) { self } else { other }
                }
                fn maximum(self, other: Self, is_signed: bool) -> Self {
                    if self.less(other, is_signed) { other } else { self }
                }
                fn divide(self, divisor: Self, is_signed: bool) -> Self {
                    if is_signed { Self((self.0 as $signed / divisor.0 as $signed) as $ty) } else { self / divisor }
                }
            }
        }
    };
}

word!(u32, i32);
word!(u64, i64);

/// `maximum` and `minimum` before they are [flushed](Real::flushed), which a fold need do only once.
pub(crate) trait Extremes {
    fn larger(self, other: Self) -> Self;
    fn smaller(self, other: Self) -> Self;
}

macro_rules! real {
    ($ty:ty, $bits:ty) => {
        impl Extremes for $ty {
            inlined! {
                fn larger(self, other: Self) -> Self {
                    // The two differ only for zeros of unlike sign, and for NaN.
                    let ordered = self.if_greater(other).bits() & other.if_greater(self).bits();
                    if self.is_nan() | other.is_nan() { Self::NAN } else { Self::of_bits(ordered) }
                }
                fn smaller(self, other: Self) -> Self {
                    let ordered = self.if_less(other).bits() | other.if_less(self).bits();
                    if self.is_nan() | other.is_nan() { Self::NAN } else { Self::of_bits(ordered) }
                }
            }
        }

        impl Real for $ty {
            type Bits = Wrapping<$bits>;

            inlined! {
                fn of(value: f64) -> Self { value as Self }
                fn bits(self) -> Self::Bits { Wrapping(self.to_bits()) }
                fn of_bits(bits: Self::Bits) -> Self { Self::from_bits(bits.0) }
                fn fused(self, factor: Self, addend: Self) -> Self { self.mul_add(factor, addend) }
                fn root(self) -> Self { self.sqrt() }
                fn rounded(self, rounding: Rounding) -> Self {
                    // An old CPU rounds by the bits, which flushing does not touch.
                    match rounding {
                        Rounding::NearestEven => self.round_ties_even(),
                        Rounding::Down => self.flushed().floor(),
                        Rounding::Up => self.flushed().ceil(),
                        Rounding::TowardZero => self.trunc(),
                    }
                }
                fn equals(self, other: Self) -> bool { self == other }
                fn less(self, other: Self) -> bool { self < other }
                fn at_most(self, other: Self) -> bool { self <= other }
                fn if_less(self, other: Self) -> Self { if self < other { self } else { other } }
                fn if_greater(self, other: Self) -> Self { if self > other { self } else { other } }
                fn maximum(self, other: Self) -> Self { self.larger(other).flushed() }
                fn minimum(self, other: Self) -> Self { self.smaller(other).flushed() }
                fn magnitude(self) -> Self { self.abs() }
                fn with_sign_of(self, other: Self) -> Self { self.copysign(other) }
            }
        }
    };
}

real!(f32, u32);
real!(f64, u64);

impl Machine for Scalars {
    type Mask = bool;
    type U32 = Wrapping<u32>;
    type U64 = Wrapping<u64>;
    type F32 = f32;
    type F64 = f64;

    inlined! {
        fn extend(word: Self::U32, is_signed: bool) -> Self::U64 {
            Wrapping(if is_signed { word.0 as i32 as u64 } else { word.0.into() })
        }
        fn low_half(word: Self::U64) -> Self::U32 { Wrapping(word.0 as u32) }
        fn promote(single: f32) -> f64 { single.into() }
        fn demote(double: f64) -> f32 { double as f32 }
        fn single_of_signed(word: Self::U32) -> f32 { word.0 as i32 as f32 }
        fn double_of_signed(word: Self::U32) -> f64 { (word.0 as i32).into() }
        fn signed_of_single(single: f32) -> Self::U32 {
            // The compiler does not vectorise `as i32`.
            let number = if single.is_nan() { 0.0 } else { f64::from(single) };
            low_bits::<Self>(number.clamp(i32::MIN.into(), i32::MAX.into()))
        }
        fn long_of_double(double: f64, is_signed: bool) -> Self::U64 {
            Wrapping(if is_signed { double as i64 as u64 } else { double as u64 })
        }
        fn single_of_long(word: Self::U64, is_signed: bool) -> f32 {
            if is_signed { word.0 as i64 as f32 } else { word.0 as f32 }
        }
        fn single_of_half(word: Self::U32) -> f32 { single_of_half::<Self>(word) }
        fn half_of_single(single: f32) -> Self::U32 { half_of_single::<Self>(single) }
    }
}

/// A float of 16 bits, which is computed with as an `f32`.
pub(crate) trait Half {
    fn widen(bits: u16) -> f32;
    fn nearest(x: f32) -> u16;
}

pub(crate) struct Bf16;
pub(crate) struct F16;

impl Half for Bf16 {
    inlined! {
        fn widen(bits: u16) -> f32 { f32::from_bits(u32::from(bits) << 16) }
        fn nearest(x: f32) -> u16 { bfloat_of_single(x).0 as u16 }
    }
}

impl Half for F16 {
    inlined! {
        fn widen(bits: u16) -> f32 { Scalars::single_of_half(Wrapping(bits.into())) }
        fn nearest(x: f32) -> u16 { Scalars::half_of_single(x).0 as u16 }
    }
}
