//! Elementary functions without branches, so that loops over them vectorise.
//!
//! Each is within 3 units in the last place. `fma` says whether to fuse multiply-adds.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// `f32` or `f64`.
pub(crate) trait Real:
    Copy
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const FRACTION_BITS: u32;
    const MAX_EXPONENT: f64;
    const SMALLEST_NORMAL: Self;
    /// How many terms of each series reach the last place.
    const EXP_TERMS: usize;
    const LOG_TERMS: usize;

    fn of(value: f64) -> Self;
    fn magnitude(self) -> Self;
    fn with_sign_of(self, other: Self) -> Self;
    fn times_plus(self, factor: Self, addend: Self, fma: bool) -> Self;
    /// Two to the power of this whole number, which must give a normal number.
    fn power_of_two(self) -> Self;
    /// For a positive normal number, the `e` and the `m` near 1 of `m * 2^e`.
    fn exponent_and_rest(self) -> (Self, Self);
    /// Zero for a subnormal if those are being flushed, and otherwise itself. The CPU does that to
    /// the operands of arithmetic, but not to a value that is only chosen or read as bits.
    fn flushed(self) -> Self;
    /// IEEE 754's `maximum`: NaN wins, and positive zero is the larger. The result is still to be
    /// [`flushed`](Self::flushed), which a fold need do only once.
    fn larger(self, other: Self) -> Self;
    fn smaller(self, other: Self) -> Self;
}

macro_rules! real {
    ($ty:ident, $exp_terms:expr, $log_terms:expr) => {
        impl Real for $ty {
            const FRACTION_BITS: u32 = $ty::MANTISSA_DIGITS - 1;
            const MAX_EXPONENT: f64 = ($ty::MAX_EXP - 1) as f64;
            const SMALLEST_NORMAL: Self = $ty::MIN_POSITIVE;
            const EXP_TERMS: usize = $exp_terms;
            const LOG_TERMS: usize = $log_terms;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn with_sign_of(self, other: Self) -> Self {
                self.copysign(other)
            }

            #[inline(always)]
            fn times_plus(self, factor: Self, addend: Self, fma: bool) -> Self {
                if fma { self.mul_add(factor, addend) } else { self * factor + addend }
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                let biased = self + Self::of(whole::<Self>() + Self::MAX_EXPONENT);
                Self::from_bits(biased.to_bits() << Self::FRACTION_BITS)
            }

            #[inline(always)]
            fn exponent_and_rest(self) -> (Self, Self) {
                let (one, least) = (Self::of(1.0).to_bits(), Self::of(FRAC_1_SQRT_2).to_bits());
                let bits = self.to_bits().wrapping_add(one - least);
                let whole = Self::of(whole::<Self>());
                let biased = Self::from_bits(bits >> Self::FRACTION_BITS | whole.to_bits());
                let fraction = bits & ((1 << Self::FRACTION_BITS) - 1);
                (biased - (whole + Self::of(Self::MAX_EXPONENT)), Self::from_bits(fraction + least))
            }

            #[inline(always)]
            fn flushed(self) -> Self {
                if self == 0.0 { Self::of(0.0).copysign(self) } else { self }
            }

            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                // The two differ only for zeros of unlike sign, and for NaN.
                let (a, b) = (
                    if self > other { self } else { other },
                    if other > self { other } else { self },
                );
                let ordered = Self::from_bits(a.to_bits() & b.to_bits());
                if self.is_nan() | other.is_nan() { Self::NAN } else { ordered }
            }

            #[inline(always)]
            fn smaller(self, other: Self) -> Self {
                let (a, b) = (
                    if self < other { self } else { other },
                    if other < self { other } else { self },
                );
                let ordered = Self::from_bits(a.to_bits() | b.to_bits());
                if self.is_nan() | other.is_nan() { Self::NAN } else { ordered }
            }
        }
    };
}

real!(f32, 6, 4);
real!(f64, 12, 10);

/// Adding this rounds a small number to a whole one, which is then in the low bits.
#[inline(always)]
fn whole<T: Real>() -> f64 {
    1.5 * (1u64 << T::FRACTION_BITS) as f64
}

/// The whole part of a number below 2^51, wrapped to 32 bits.
#[inline(always)]
pub(super) fn low_bits(number: f64) -> u32 {
    (number.trunc() + whole::<f64>()).to_bits() as u32
}

#[inline(always)]
fn rounded_product<T: Real>(x: T, factor: f64, fma: bool) -> T {
    x.times_plus(T::of(factor), T::of(whole::<T>()), fma) - T::of(whole::<T>())
}

/// NaN stays.
#[inline(always)]
fn clamp<T: Real>(x: T, low: f64, high: f64) -> T {
    let x = if x < T::of(low) { T::of(low) } else { x };
    if x > T::of(high) { T::of(high) } else { x }
}

/// Coefficients go from the constant term up. Taking them in pairs halves the chain of
/// instructions that wait for one another.
#[inline(always)]
fn polynomial<T: Real>(x: T, coefficients: &[f64], fma: bool) -> T {
    let (square, mut sum) = (x * x, None);
    for n in (0..coefficients.len().div_ceil(2)).rev() {
        let even = T::of(coefficients[2 * n]);
        let pair = if 2 * n + 1 < coefficients.len() {
            x.times_plus(T::of(coefficients[2 * n + 1]), even, fma)
        } else {
            even
        };
        sum =
            Some(if let Some(higher) = sum { square.times_plus(higher, pair, fma) } else { pair });
    }
    sum.unwrap_or(T::of(0.0))
}

/// The first terms of a series, each given by its position.
macro_rules! series {
    ($count:expr, |$n:ident| $term:expr) => {
        const {
            let (mut terms, mut $n) = ([0.0; $count], 0);
            while $n < $count {
                terms[$n] = $term;
                $n += 1;
            }
            terms
        }
    };
}

const fn factorial(n: usize) -> f64 {
    if n == 0 { 1.0 } else { n as f64 * factorial(n - 1) }
}

const fn alternating(n: usize) -> f64 {
    if n.is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// The logarithm of 2, in a part whose products with exponents are exact, and the rest.
const LN_2_PARTS: [f64; 2] = [355.0 / 512.0, -2.121_944_400_546_905_8e-4];

/// The whole `n` and the `p` for which `exp(x)` is `2^n * (1 + p)`.
#[inline(always)]
fn exp_parts<T: Real>(x: T, fma: bool) -> (T, T) {
    let n = rounded_product(x, LOG2_E, fma);
    let r = n.times_plus(T::of(-LN_2_PARTS[1]), n.times_plus(T::of(-LN_2_PARTS[0]), x, fma), fma);
    let tail = polynomial(r, &series!(12, |n| 1.0 / factorial(n + 2))[..T::EXP_TERMS], fma);
    (n, (r * r).times_plus(tail, r, fma))
}

#[inline(always)]
pub(super) fn exp<T: Real>(x: T, fma: bool) -> T {
    let lowest = -(T::MAX_EXPONENT + f64::from(T::FRACTION_BITS) + 2.0) * LN_2;
    let (n, p) = exp_parts(clamp(x, lowest, (T::MAX_EXPONENT + 1.25) * LN_2), fma);
    // Scaling in two steps reaches both the subnormals and infinity.
    let half = rounded_product(n, 0.5, fma);
    let scale = half.power_of_two();
    p.times_plus(scale, scale, fma) * (n - half).power_of_two()
}

#[inline(always)]
pub(super) fn exp_m1<T: Real>(x: T, fma: bool) -> T {
    let lowest = -(f64::from(T::FRACTION_BITS) + 4.0) * LN_2;
    let (n, p) = exp_parts(clamp(x, lowest, (T::MAX_EXPONENT + 1.25) * LN_2), fma);
    let half_scale = (n - T::of(1.0)).power_of_two();
    let half = p.times_plus(half_scale, half_scale - T::of(0.5), fma);
    if n == T::of(0.0) { p } else { half + half }.with_sign_of(x)
}

#[inline(always)]
pub(super) fn tanh<T: Real>(x: T, fma: bool) -> T {
    let (twice, flat) =
        (x.magnitude() * T::of(2.0), T::of((f64::from(T::FRACTION_BITS) + 4.0) * LN_2));
    let (n, p) = exp_parts(if twice > flat { flat } else { twice }, fma);
    let scale = n.power_of_two();
    let grown = p.times_plus(scale, scale - T::of(1.0), fma);
    (grown / (grown + T::of(2.0))).with_sign_of(x)
}

#[inline(always)]
pub(super) fn logistic<T: Real>(x: T, fma: bool) -> T {
    let small = exp(-x.magnitude(), fma);
    (if x < T::of(0.0) { small } else { T::of(1.0) }) / (T::of(1.0) + small)
}

#[inline(always)]
pub(super) fn ln<T: Real>(x: T, fma: bool) -> T {
    let (zero, is_subnormal) = (T::of(0.0), x < T::SMALLEST_NORMAL);
    let lift = if is_subnormal { T::of(64.0) } else { zero };
    // Only the product is tested below: the compiler may test bits, which flushing does not touch.
    let x = x * lift.power_of_two();
    let (exponent, rest) = x.exponent_and_rest();
    let (exponent, f) = (exponent - lift, rest - T::of(1.0));
    // ln(1 + f) is 2 atanh(s), and 2s is f - sf.
    let s = f / (f + T::of(2.0));
    let tail = polynomial(s * s, &series!(10, |n| 2.0 / (2 * n + 3) as f64)[..T::LOG_TERMS], fma);
    let small =
        s.times_plus((s * s).times_plus(tail, -f, fma), exponent * T::of(LN_2_PARTS[1]), fma);
    let number = exponent.times_plus(T::of(LN_2_PARTS[0]), f + small, fma);
    let edge = if x == zero { T::of(f64::NEG_INFINITY) } else { x };
    let edge = if x < zero { T::of(f64::NAN) } else { edge };
    if (x > zero) & (x < T::of(f64::INFINITY)) { number } else { edge }
}

#[inline(always)]
pub(super) fn ln_1p<T: Real>(x: T, fma: bool) -> T {
    let sum = T::of(1.0) + x;
    let (rough, lost) = (ln(sum, fma), x - (sum - T::of(1.0)));
    let number = if rough.magnitude() < T::of(f64::INFINITY) { rough + lost / sum } else { rough };
    if sum == T::of(1.0) { x.flushed() } else { number }
}

/// Beyond this, `sin` and `cos` would need more digits of pi.
pub(super) const LARGEST_ANGLE: f32 = 1e6;
/// Pi, in a part whose products with those angles' half turns are exact, and the rest.
const PI_PARTS: [f64; 2] = [3_373_259_426.0 / (1u64 << 30) as f64, 1.215_420_101_301_238_4e-10];

/// The sine of `x + shift * pi`.
#[inline(always)]
fn shifted_sine(x: f64, shift: f64, fma: bool) -> f32 {
    let in_low_bits = x.times_plus(FRAC_1_PI, shift, fma) + whole::<f64>();
    let turns = in_low_bits - whole::<f64>() - shift;
    let r = turns.times_plus(-PI_PARTS[1], turns.times_plus(-PI_PARTS[0], x, fma), fma);
    let sine = r * polynomial(r * r, &series!(7, |n| alternating(n) / factorial(2 * n + 1)), fma);
    f64::from_bits(sine.to_bits() ^ in_low_bits.to_bits() << 63) as f32
}

#[inline(always)]
pub(super) fn sin(x: f32, fma: bool) -> f32 {
    shifted_sine(x.into(), 0.0, fma)
}

#[inline(always)]
pub(super) fn cos(x: f32, fma: bool) -> f32 {
    shifted_sine(x.into(), 0.5, fma)
}

#[inline(always)]
pub(super) fn erf(x: f32, fma: bool) -> f32 {
    /// `ln(erfc(1 + t))` for `t` from 0 to 3, fitted by least squares with `erfc` as the weight.
    const LN_ERFC: [f64; 7] = [
        -1.849_605_56,
        -2.638_966_8,
        -0.843_118_25,
        -0.041_501_008,
        9.891_305e-3,
        -1.826_369e-3,
        1.856_008e-4,
    ];
    let terms = series!(11, |n| {
        FRAC_2_SQRT_PI * alternating(n) / (factorial(n) * (2 * n + 1) as f64)
            - (n == 0) as u8 as f64
    });
    let near = x.times_plus(polynomial(x * x, &terms, fma), x, fma);
    let far = 1.0 - exp(polynomial(clamp(x.abs() - 1.0, 0.0, 3.0), &LN_ERFC, fma), fma);
    if x.abs() < 1.0 { near } else { far }.copysign(x)
}
