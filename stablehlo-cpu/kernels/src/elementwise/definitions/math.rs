//! Exponentials and logarithms without branches, so that loops over them vectorise.
//!
//! Each is within 3 units in the last place. `fma` says whether to fuse multiply-adds.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

use crate::elementwise::lanes::{Lane, Machine, Real, Word};
use crate::elementwise::primitive::Rounding;

/// How many terms of a series reach the last place.
#[inline(always)]
pub(super) fn terms<T: Real>(single: usize, double: usize) -> usize {
    if T::IS_SINGLE { single } else { double }
}

/// Adding this rounds a small number to a whole one, which is then in the low bits.
#[inline(always)]
pub(super) fn whole<T: Real>() -> f64 {
    1.5 * (1u64 << T::FRACTION_BITS) as f64
}

#[inline(always)]
fn rounded_product<T: Real>(x: T, factor: f64, fma: bool) -> T {
    x.times_plus(T::of(factor), T::of(whole::<T>()), fma) - T::of(whole::<T>())
}

/// Two to the power of a whole number, which must give a normal number.
#[inline(always)]
fn power_of_two<T: Real>(n: T) -> T {
    let biased = n + T::of(whole::<T>() + T::MAX_EXPONENT);
    T::of_bits(biased.bits().shift_left(Word::of(T::FRACTION_BITS)))
}

/// NaN stays.
#[inline(always)]
pub(super) fn clamp<T: Real>(x: T, low: f64, high: f64) -> T {
    T::of(high).if_less(T::of(low).if_greater(x))
}

/// NaN becomes zero. It is tested for, since choosing zero by an order alone becomes an Arm
/// instruction that keeps a signalling NaN.
#[inline(always)]
pub(super) fn saturate<T: Real>(x: T, low: f64, high: f64) -> T {
    T::select(x.is_number(), clamp(x, low, high), T::of(0.0))
}

/// Coefficients go from the constant term up. Taking them in pairs halves the chain of
/// instructions that wait for one another.
#[inline(always)]
pub(super) fn polynomial<T: Real>(x: T, coefficients: &[f64], fma: bool) -> T {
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
    sum.unwrap_or(x)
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
pub(super) use series;

pub(super) const fn factorial(n: usize) -> f64 {
    if n == 0 { 1.0 } else { n as f64 * factorial(n - 1) }
}

pub(super) const fn alternating(n: usize) -> f64 {
    if n.is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// The logarithm of 2, in a part whose products with exponents are exact, and the rest.
const LN_2_PARTS: [f64; 2] = [355.0 / 512.0, -2.121_944_400_546_905_8e-4];

/// `exp(r) - 1` for a magnitude of at most half of ln 2, from this many terms after the first.
#[inline(always)]
fn small_exp_m1<T: Real>(r: T, count: usize, fma: bool) -> T {
    let tail = polynomial(r, &series!(12, |n| 1.0 / factorial(n + 2))[..count], fma);
    (r * r).times_plus(tail, r, fma)
}

/// The whole `n` and the `p` for which `exp(x)` is `2^n * (1 + p)`.
#[inline(always)]
fn exp_parts<T: Real>(x: T, fma: bool) -> (T, T) {
    let n = rounded_product(x, LOG2_E, fma);
    let r = n.times_plus(T::of(-LN_2_PARTS[1]), n.times_plus(T::of(-LN_2_PARTS[0]), x, fma), fma);
    (n, small_exp_m1(r, terms::<T>(6, 12), fma))
}

/// `2^n * (1 + p)`. Scaling in two steps reaches both the subnormals and infinity.
#[inline(always)]
fn scaled<T: Real>((n, p): (T, T), fma: bool) -> T {
    let biased = (n + T::of(whole::<T>() + 2.0 * T::MAX_EXPONENT)).bits();
    let (half, shift) = (biased.shift_right(Word::of(1), false), Word::of(T::FRACTION_BITS));
    let scale = T::of_bits(half.shift_left(shift));
    p.times_plus(scale, scale, fma) * T::of_bits((biased - half).shift_left(shift))
}

/// The exponents beyond which a power of two is zero or infinite.
#[inline(always)]
fn exponents<T: Real>() -> (f64, f64) {
    (-(T::MAX_EXPONENT + T::FRACTION_BITS as f64 + 2.0), T::MAX_EXPONENT + 1.25)
}

#[inline(always)]
pub(super) fn exp<T: Real>(x: T, fma: bool) -> T {
    let (low, high) = exponents::<T>();
    scaled(exp_parts(clamp(x, low * LN_2, high * LN_2), fma), fma)
}

#[inline(always)]
pub(super) fn exp2<T: Real>(x: T, fma: bool) -> T {
    let x = clamp(x, exponents::<T>().0, exponents::<T>().1);
    let n = x.rounded(Rounding::NearestEven);
    scaled((n, small_exp_m1((x - n) * T::of(LN_2), terms::<T>(6, 12), fma)), fma)
}

#[inline(always)]
pub(super) fn exp_m1<T: Real>(x: T, fma: bool) -> T {
    let lowest = -(T::FRACTION_BITS as f64 + 4.0) * LN_2;
    let (n, p) = exp_parts(clamp(x, lowest, exponents::<T>().1 * LN_2), fma);
    let half_scale = power_of_two(n - T::of(1.0));
    let half = p.times_plus(half_scale, half_scale - T::of(0.5), fma);
    T::select(n.equals(T::of(0.0)), p, half + half).with_sign_of(x)
}

#[inline(always)]
pub(super) fn tanh<T: Real>(x: T, fma: bool) -> T {
    let flat = T::of((T::FRACTION_BITS as f64 + 4.0) * LN_2);
    let (n, p) = exp_parts(flat.if_less(x.magnitude() * T::of(2.0)), fma);
    let scale = power_of_two(n);
    let grown = p.times_plus(scale, scale - T::of(1.0), fma);
    (grown / (grown + T::of(2.0))).with_sign_of(x)
}

#[inline(always)]
pub(super) fn logistic<T: Real>(x: T, fma: bool) -> T {
    let small = exp(-x.magnitude(), fma);
    T::select(x.less(T::of(0.0)), small, T::of(1.0)) / (T::of(1.0) + small)
}

/// For a positive normal number, the `e` and the small `f` of `2^e * (1 + f)`.
#[inline(always)]
fn exponent_and_rest<T: Real>(x: T) -> (T, T) {
    let (one, least) = match T::IS_SINGLE {
        true => (1f32.to_bits().into(), (FRAC_1_SQRT_2 as f32).to_bits().into()),
        false => (1f64.to_bits(), FRAC_1_SQRT_2.to_bits()),
    };
    let bits = x.bits() + Word::of(one - least);
    let field = bits.shift_right(Word::of(T::FRACTION_BITS), false);
    let biased = T::of_bits(field | T::of(whole::<T>()).bits());
    let fraction = bits & Word::of((1 << T::FRACTION_BITS) - 1);
    let rest = T::of_bits(fraction + Word::of(least)) - T::of(1.0);
    (biased - T::of(whole::<T>() + T::MAX_EXPONENT), rest)
}

/// `ln(1 + f) - f + addend`. The logarithm is 2 atanh(s), and 2s is f - sf.
#[inline(always)]
fn small_ln_excess<T: Real>(f: T, addend: T, count: usize, fma: bool) -> T {
    let s = f / (f + T::of(2.0));
    let tail = polynomial(s * s, &series!(10, |n| 2.0 / (2 * n + 3) as f64)[..count], fma);
    s.times_plus((s * s).times_plus(tail, -f, fma), addend, fma)
}

/// `x` as a normal number, and the parts of its logarithm.
#[inline(always)]
fn ln_parts<T: Real>(x: T) -> (T, T, T) {
    let is_subnormal =
        x.less(T::of(if T::IS_SINGLE { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }));
    let lift = T::select(is_subnormal, T::of(64.0), T::of(0.0));
    // Only the product is tested later: the compiler may test bits, which flushing does not touch.
    let x = x * power_of_two(lift);
    let (exponent, f) = exponent_and_rest(x);
    (x, exponent - lift, f)
}

#[inline(always)]
fn with_edges_of_ln<T: Real>(x: T, number: T) -> T {
    let zero = T::of(0.0);
    let edge = T::select(x.equals(zero), T::of(f64::NEG_INFINITY), T::of(f64::NAN));
    T::select(x.at_most(zero), edge, T::select(x.less(T::of(f64::INFINITY)), number, x))
}

#[inline(always)]
pub(super) fn ln<T: Real>(x: T, fma: bool) -> T {
    let (x, exponent, f) = ln_parts(x);
    let small = small_ln_excess(f, exponent * T::of(LN_2_PARTS[1]), terms::<T>(4, 10), fma);
    with_edges_of_ln(x, exponent.times_plus(T::of(LN_2_PARTS[0]), f + small, fma))
}

#[inline(always)]
pub(super) fn log2<T: Real>(x: T, fma: bool) -> T {
    let (x, exponent, f) = ln_parts(x);
    let rest = small_ln_excess(f, f, terms::<T>(4, 10), fma);
    with_edges_of_ln(x, rest.times_plus(T::of(LOG2_E), exponent, fma))
}

#[inline(always)]
pub(super) fn ln_1p<T: Real>(x: T, fma: bool) -> T {
    let sum = T::of(1.0) + x;
    let (exponent, f) = exponent_and_rest(sum);
    // What rounding took from the sum is made up for to the first order.
    let lost = (x - (sum - T::of(1.0))) / sum;
    let addend = exponent.times_plus(T::of(LN_2_PARTS[1]), lost, fma);
    let small = small_ln_excess(f, addend, terms::<T>(4, 10), fma);
    with_edges_of_ln(sum, exponent.times_plus(T::of(LN_2_PARTS[0]), f + small, fma)).with_sign_of(x)
}

/// For `f32`.
#[inline(always)]
pub(super) fn erf<T: Real>(x: T, fma: bool) -> T {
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
    let (near, one) = (x.times_plus(polynomial(x * x, &terms, fma), x, fma), T::of(1.0));
    let (n, p) = exp_parts(polynomial(clamp(x.magnitude() - one, 0.0, 3.0), &LN_ERFC, fma), fma);
    let far = one - p.times_plus(power_of_two(n), power_of_two(n), fma);
    T::select(x.magnitude().less(one), near, far).with_sign_of(x)
}

/// NaN where the result depends on a convention: an infinite operand, or zero to the power of zero.
#[inline(always)]
pub(super) fn power<M: Machine>(x: M::F32, y: M::F32, fma: bool) -> M::F32 {
    let (size, double) = (M::promote(x.magnitude()), <M::F64 as Real>::of);
    let (exponent, f) = exponent_and_rest(size);
    let log2 = small_ln_excess(f, f, 6, fma).times_plus(double(LOG2_E), exponent, fma);
    let log2 = Lane::select(size.equals(double(0.0)), double(f64::NEG_INFINITY), log2);
    let product = clamp(log2 * M::promote(y), -200.0, 200.0);
    let n = rounded_product(product, 1.0, fma);
    let (p, scale) = (small_exp_m1((product - n) * double(LN_2), 8, fma), power_of_two(n));
    let magnitude = M::demote(p.times_plus(scale, scale, fma));

    let single = <M::F32 as Real>::of;
    let is_whole = |y: M::F32| y.rounded(Rounding::NearestEven).equals(y);
    let is_odd = is_whole(y) & !is_whole(y * single(0.5));
    let is_finite = (x.magnitude() + y.magnitude()).less(single(f64::INFINITY));
    let has_root = is_whole(y) | !x.less(single(0.0));
    let signed = Lane::select(is_odd, magnitude.with_sign_of(x), magnitude);
    Lane::select(is_finite & has_root, signed, single(f64::NAN))
}

/// NaN where the quotient is too large for its product with the divisor to be exact.
#[inline(always)]
pub(super) fn remainder<M: Machine>(x: M::F32, y: M::F32) -> M::F32 {
    let (dividend, divisor) = (M::promote(x), M::promote(y));
    let quotient = (dividend / divisor).rounded(Rounding::TowardZero);
    let is_exact = quotient.magnitude().less(Real::of(f64::from(1 << 26)));
    M::demote(Lane::select(is_exact, dividend - quotient * divisor, Real::of(f64::NAN)))
        .with_sign_of(x)
}
