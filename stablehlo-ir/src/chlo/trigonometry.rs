//! Hyperbolic and inverse trigonometric functions, of real and complex arguments.

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::formula::Term;

pub(super) fn sinh(z: Term) -> Term {
    if z.is_complex() {
        let (x, y) = z.parts();
        return (sinh(x) * y.cos()).with_imag((cosh(x) * y.sin()).unless(y.eq(0.0), y));
    }
    let (size, grown) = (z.abs(), z.abs().exp_m1());
    let small = 0.5 * (grown + grown / (grown + 1.0));
    (half_exp(size) - 0.5 / size.exp()).unless(size.lt(1.0), small).times_sign(z)
}

pub(super) fn cosh(z: Term) -> Term {
    if z.is_complex() {
        let (x, y) = z.parts();
        return (cosh(x) * y.cos()).with_imag((sinh(x) * y.sin()).unless(y.eq(0.0), y));
    }
    half_exp(z.abs()) + 0.5 / z.abs().exp()
}

/// `exp(x) / 2`, also where `exp(x)` overflows. In `f32` it is rounded as XLA rounds it, which
/// StableHLO's test data expects.
fn half_exp(x: Term) -> Term {
    let root = (0.5 * x).exp();
    x.by_precision(
        (x - LN_2).exp(),
        (0.5 * x.exp()).unless(x.exp().is_infinite(), 0.5 * root * root),
    )
}

/// Whether 1 is negligible beside the square of `x`.
fn is_large(x: Term) -> Term {
    x.gt(1.0 / x.epsilon())
}

/// `sqrt(1 - x²)`.
fn other_leg(x: Term) -> Term {
    ((1.0 - x) * (1.0 + x)).sqrt()
}

/// For `z = x + iy`, a length `leg` such that `Re asin z = atan2(x, leg)`, and `|Im asin z|`.
///
/// With `a` the mean distance of `z` from ±1, they are `sqrt(a² - x²)` and `acosh a`. As in Hull,
/// Fairgrieve and Tang (1997), `a - x` and `a - 1` are rearranged into sums of positive terms.
fn arcsine_parts<'f>(x: Term<'f>, y: Term<'f>) -> (Term<'f>, Term<'f>) {
    let (x, y) = (x.abs(), y.abs());
    let (far, near) = ((x + 1.0).hypot(y), (x - 1.0).hypot(y));
    let mean = 0.5 * (far + near);
    let (far_sum, near_sum) = (far + (x + 1.0), near + (x - 1.0).abs());
    // Twice the smaller of the two differences is `y² * lesser`, and twice the other is `greater`.
    let lesser = 1.0 / far_sum + 1.0 / near_sum;
    let greater = y * (y / far_sum) + near_sum;
    let root = |factor: Term<'f>, is_lesser| {
        (0.5 * factor * greater).sqrt().unless(is_lesser, y * (0.5 * factor * lesser).sqrt())
    };
    let leg = root(mean + x, x.gt(1.0));
    let excess = 0.5 * greater.unless(x.lt(1.0), y * y * lesser);
    let height = (excess + root(mean + 1.0, x.lt(1.0))).ln_1p();

    let (larger, smaller) = (x.max(y), x.min(y));
    let ratio = (smaller / larger).unless(larger.is_infinite(), 0.0);
    let far_height = larger.ln() + (LN_2 + 0.5 * (ratio * ratio).ln_1p());
    (leg.unless(is_large(larger), y), height.unless(is_large(larger), far_height))
}

pub(super) fn asin(z: Term) -> Term {
    if !z.is_complex() {
        return z.atan2(other_leg(z));
    }
    let (x, y) = z.parts();
    let (leg, height) = arcsine_parts(x, y);
    x.atan2(leg).with_imag(height.times_sign(y))
}

pub(super) fn acos(z: Term) -> Term {
    if !z.is_complex() {
        return other_leg(z).atan2(z);
    }
    let (x, y) = z.parts();
    let (leg, height) = arcsine_parts(x, y);
    leg.atan2(x).with_imag(-height.times_sign(y))
}

pub(super) fn asinh(z: Term) -> Term {
    if z.is_complex() {
        let (x, y) = z.parts();
        let (leg, height) = arcsine_parts(y, x);
        return height.times_sign(x).with_imag(y.atan2(leg));
    }
    let (size, square) = (z.abs(), z * z);
    let moderate = (size + square / (1.0 + (1.0 + square).sqrt())).ln_1p();
    moderate.unless(is_large(size), size.ln() + LN_2).times_sign(z)
}

pub(super) fn acosh(z: Term) -> Term {
    if z.is_complex() {
        let (x, y) = z.parts();
        let (leg, height) = arcsine_parts(x, y);
        return height.with_imag(leg.atan2(x).times_sign(y));
    }
    let moderate = (z - 1.0 + ((z - 1.0) * (z + 1.0)).sqrt()).ln_1p();
    moderate.unless(is_large(z), z.ln() + LN_2).unless(z.lt(1.0), f64::NAN)
}

pub(super) fn atan(z: Term) -> Term {
    if !z.is_complex() {
        return z.atan2(1.0);
    }
    let (x, y) = z.parts();
    let (imag, real) = atanh_parts(y, x);
    real.with_imag(imag)
}

pub(super) fn atanh(z: Term) -> Term {
    if !z.is_complex() {
        return 0.5 * (z.ln_1p() - (-z).ln_1p());
    }
    let (x, y) = z.parts();
    let (real, imag) = atanh_parts(x, y);
    real.with_imag(imag)
}

/// The parts of `log((1 + z) / (1 - z)) / 2`.
fn atanh_parts<'f>(signed_x: Term<'f>, signed_y: Term<'f>) -> (Term<'f>, Term<'f>) {
    let (x, y) = (signed_x.abs(), signed_y.abs());
    let gap = 1.0 - x;
    let real = 0.25 * (4.0 * x / (gap * gap + y * y)).ln_1p();
    let imag = 0.5 * (2.0 * y).atan2(gap * (1.0 + x) - y * y);
    // Beside the pole the square of y underflows, and far away the squares overflow.
    let real = real.unless(x.eq(1.0) & y.lt(y.epsilon()), 0.5 * (LN_2 - y.ln()));
    let larger = x.max(y);
    let is_far = larger.gt(x.epsilon().powi(-2));
    let (u, v) = (x / larger, y / larger);
    let real = real.unless(is_far, u / (u * u + v * v) / larger).unless(larger.is_infinite(), 0.0);
    (real.times_sign(signed_x), imag.unless(is_far, FRAC_PI_2).times_sign(signed_y))
}
