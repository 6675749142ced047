//! Exponentials, logarithms and powers, within a few units in the last place. None needs a fused
//! multiply-add, and each finds NaN and infinity by their bits.

use std::f32::consts::{LN_2, LOG2_E};

use crate::kernel::{Float, Operator, Word};

/// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;

/// `x` times two to a signed `exponent` of at most 252 in magnitude.
pub(super) fn scaled<'k>(x: Float<'k>, exponent: Word<'k>) -> Float<'k> {
    let biased = exponent + 254;
    (x * ((biased >> 1) << 23).as_float()).hidden() * ((biased - (biased >> 1)) << 23).as_float()
}

/// A finite magnitude other than zero as its exponent and a significand of 24 bits.
pub(super) fn normalized(x: Float<'_>) -> (Word<'_>, Word<'_>) {
    let bits = x.magnitude();
    let lift = bits.leading_zeros().max(8) - 8;
    ((bits >> 23).max(1) - lift - 127, ((bits << lift) & 0x7f_ffff) | (1 << 23))
}

/// For a magnitude of at most half of ln 2.
fn small_expm1(x: Float<'_>) -> Float<'_> {
    let series = [1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    (x * x).multiply_add(x.polynomial(&series), x)
}

/// `n` and `p` with `exp(x) = 2^n (1 + p)`.
fn reduced_exp(x: Float<'_>) -> (Word<'_>, Float<'_>) {
    let n = (x * LOG2_E).round();
    let rest = n.multiply_add(-LN_2_LOW, n.multiply_add(-LN_2_HIGH, x).hidden());
    (n.unary(Operator::FloatToSigned), small_expm1(rest))
}

pub(super) fn exp(x: Float<'_>) -> Float<'_> {
    let (n, p) = reduced_exp(x.clamp(-105.0, 89.0));
    x.is_nan().float(x, scaled((p + 1.0).hidden(), n))
}

/// Of the sum of `high` and a much smaller `low`.
fn exp2_of_sum<'k>(high: Float<'k>, low: Float<'k>) -> Float<'k> {
    let high = high.clamp(-152.0, 130.0);
    let n = high.round();
    let p = small_expm1(((high - n).hidden() + low) * LN_2);
    scaled((p + 1.0).hidden(), n.unary(Operator::FloatToSigned))
}

pub(super) fn exp2(x: Float<'_>) -> Float<'_> {
    x.is_nan().float(x, exp2_of_sum(x, x.builder.float(0.0)))
}

pub(super) fn expm1(x: Float<'_>) -> Float<'_> {
    let (n, p) = reduced_exp(x.clamp(-30.0, 89.0));
    // Half of the result, whose scale is finite.
    let scale = ((n + 126) << 23).as_float();
    let result = scale.multiply_add(p, (scale - 0.5).hidden()).hidden() * 2.0;
    (x.is_nan() | x.magnitude().below(1e-30_f32.to_bits())).float(x, result)
}

pub(super) fn tanh(x: Float<'_>) -> Float<'_> {
    let grown = expm1(x.abs().clamp(0.0, 10.0) * 2.0);
    x.is_nan().float(x, (grown / (grown + 2.0)).with_sign_of(x))
}

pub(super) fn logistic(x: Float<'_>) -> Float<'_> {
    let small = exp(-x.abs());
    x.has_sign().float(small, 1.0) / (small + 1.0)
}

/// `e` and `f` with `|x| = 2^e (1 + f)`, where `1 + f` is within a factor of √2 of 1.
fn reduced_log(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    let (exponent, significand) = normalized(x);
    let halves = significand.above(0xb5_04f3).word(1, 0);
    let near_one = (significand + ((-halves + 126) << 23)).as_float();
    ((exponent + halves).unary(Operator::SignedToFloat), (near_one - 1.0).hidden())
}

/// `2 atanh(s) / s - 2`.
fn atanh_tail(s: Float<'_>) -> Float<'_> {
    s * s * (s * s).polynomial(&[2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0])
}

/// ln(1 + f) is 2 atanh(s), and 2s is f - sf.
fn small_log1p(f: Float<'_>) -> Float<'_> {
    let s = f / (f + 2.0);
    f - s * (f - atanh_tail(s))
}

fn with_edges_of_log<'k>(x: Float<'k>, result: Float<'k>) -> Float<'k> {
    let of_positive = x.is_finite().float(result, x);
    x.is_zero().float(f32::NEG_INFINITY, x.has_sign().float(f32::NAN, of_positive))
}

pub(super) fn log(x: Float<'_>) -> Float<'_> {
    let (e, f) = reduced_log(x);
    with_edges_of_log(
        x,
        e.multiply_add(LN_2_HIGH, e.multiply_add(LN_2_LOW, small_log1p(f)).hidden()),
    )
}

pub(super) fn log2(x: Float<'_>) -> Float<'_> {
    let (e, f) = reduced_log(x);
    with_edges_of_log(x, small_log1p(f).multiply_add(LOG2_E, e))
}

/// The factor undoes the rounding of `1 + x`.
pub(super) fn log1p(x: Float<'_>) -> Float<'_> {
    let sum = (x + 1.0).hidden();
    let factor = x.magnitude().below(16_777_216_f32.to_bits()).float(x / (sum - 1.0), 1.0);
    sum.to_bits().equals(1_f32.to_bits()).float(x, log(sum) * factor)
}

pub(super) fn cbrt(x: Float<'_>) -> Float<'_> {
    let (exponent, significand) = normalized(x);
    let lifted = exponent + 150;
    let reduced = (significand + ((lifted % 3 + 126) << 23)).as_float();
    let guess = exp(log(reduced) * (1.0 / 3.0));
    let root = guess - (guess - reduced / (guess * guess)) * (1.0 / 3.0);
    (x.is_zero() | !x.is_finite()).float(x, scaled(root, lifted / 3 - 50).with_sign_of(x))
}

/// The first twelve bits, and the rest. The product of two such halves is exact.
fn halves(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    let high = (x.to_bits() & 0xffff_f000).as_float();
    (high, (x - high).hidden())
}

/// log2 |x| as twelve bits and a rest. A power multiplies its error by up to 150.
fn precise_log2(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    const FACTOR: f64 = 2.0 * std::f64::consts::LOG2_E;
    const FACTOR_HIGH: f32 = f32::from_bits((FACTOR as f32).to_bits() & 0xffff_f000);
    let (e, f) = reduced_log(x);
    let divisor = (f + 2.0).hidden();
    let (s, divisor_high) = (f / divisor, halves(divisor).0);
    let (s_high, divisor_low) = (halves(s).0, f - (divisor_high - 2.0).hidden());
    let s_low = ((f - (s_high * divisor_high).hidden()).hidden() - s_high * divisor_low) / divisor;

    let first = (s_high * FACTOR_HIGH).hidden();
    let rest = (s_low + s * atanh_tail(s) * 0.5) * FACTOR as f32;
    let rest = (rest + s_high * (FACTOR - f64::from(FACTOR_HIGH)) as f32).hidden();
    let high = halves((e + first + rest).hidden()).0;
    (high, (((e - high).hidden() + first).hidden() + rest).hidden())
}

pub(super) fn pow<'k>(x: Float<'k>, y: Float<'k>) -> Float<'k> {
    let bounded = y.clamp(-1e30, 1e30);
    let ((log_high, log_low), (y_high, y_low)) = (precise_log2(x), halves(bounded));
    let first = (y_high * log_high).hidden();
    let rest = ((y_low * log_high).hidden() + bounded * log_low).hidden();
    let high = (first + rest).hidden();
    let general = exp2_of_sum(high, ((first - high).hidden() + rest).clamp(-0.25, 0.25));

    let at_the_ends = |positive: f32, negative: f32| y.has_sign().float(negative, positive);
    let magnitude = x.is_infinite().float(at_the_ends(f32::INFINITY, 0.0), general);
    let magnitude = x.is_zero().float(at_the_ends(0.0, f32::INFINITY), magnitude);
    let is_integer = |x: Float<'k>| x.round().equals(x);
    let signed =
        magnitude.negated_if(x.has_sign() & is_integer(bounded) & !is_integer(bounded * 0.5));
    let has_no_root = x.has_sign() & x.is_finite() & !x.is_zero() & !is_integer(bounded);
    let result = (x.is_nan() | y.is_nan() | has_no_root).float(f32::NAN, signed);
    (y.is_zero() | x.to_bits().equals(1_f32.to_bits())).float(1.0, result)
}

/// Exact, by long division of the significands, eight bits at a time.
pub(super) fn fmod<'k>(x: Float<'k>, y: Float<'k>) -> Float<'k> {
    let ((x_exponent, dividend), (y_exponent, divisor)) = (normalized(x), normalized(y));
    let is_smaller = x.magnitude().below(y.magnitude());
    let distance = is_smaller.word(0, (x_exponent - y_exponent).min(280));
    let first = ((dividend % divisor) << (distance & 7)) % divisor;
    let remainder =
        (distance >> 3).fold(35, &[first], |_, state| vec![(state[0] << 8) % divisor])[0];
    let result = scaled(remainder.unary(Operator::SignedToFloat), y_exponent - 23).with_sign_of(x);
    (!x.is_finite() | y.is_nan() | y.is_zero()).float(f32::NAN, is_smaller.float(x, result))
}
