//! The gamma function's relatives, and the Bessel function I₁.

use std::f64::consts::{PI, TAU};

use super::formula::Term;

const EULER_GAMMA: f64 = 0.577_215_664_901_532_9;

/// The Bernoulli numbers B₂, B₄, ...
const BERNOULLI: [f64; 10] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
    43867.0 / 798.0,
    -174611.0 / 330.0,
];

/// The asymptotic series are used for arguments from here on.
const ASYMPTOTIC: i32 = 10;

/// As many pairs `(2k, B₂ₖ)` as the precision of `x` needs.
fn bernoulli(x: Term) -> impl Iterator<Item = (f64, f64)> + use<> {
    (1..).map(|k| f64::from(2 * k)).zip(BERNOULLI).take(x.by_precision(5, 10))
}

/// `ζ(k) - 1`, by summing the first terms and estimating the rest.
fn zeta_minus_one(k: i32) -> f64 {
    let (s, n) = (f64::from(k), 1000f64);
    let rest = n.powi(-k)
        * (n / (s - 1.0) + 0.5 + s / (12.0 * n) - s * (s + 1.0) * (s + 2.0) / (720.0 * n.powi(3)));
    (2..1000).rev().fold(rest, |sum, n| sum + f64::from(n).powi(-k))
}

/// `log |Γ(x)|` for `x >= -0.5`.
fn lgamma_right(x: Term) -> Term {
    // The Taylor series about 2 keeps its relative accuracy at both roots. `Γ(x + 1) = x Γ(x)`
    // carries it to the neighbourhoods of the other small integers.
    let nearest = x.round();
    let z = x - nearest;
    let higher =
        (2..x.by_precision(13, 28)).map(|k| zeta_minus_one(k) * (-1f64).powi(k) / f64::from(k));
    let about_two = z * z.polynomial(std::iter::once(1.0 - EULER_GAMMA).chain(higher));
    let product = (2..ASYMPTOTIC)
        .map(f64::from)
        .fold(x.constant(1.0), |product, j| product.unless(nearest.gt(j), product * (z + j)));
    let below_two = z.ln_1p().unless(nearest.lt(1.0), z.ln_1p() + z.abs().ln());
    let small = about_two + product.ln().unless(nearest.lt(2.0), -below_two);

    let correction = (1.0 / (x * x)).polynomial(bernoulli(x).map(|(n, b)| b / (n * (n - 1.0)))) / x;
    let stirling = (x - 0.5) * (x.ln() - 1.0) + (0.5 * TAU.ln() - 0.5 + correction);
    stirling.unless(x.lt(f64::from(ASYMPTOTIC)), small)
}

pub(super) fn lgamma(x: Term) -> Term {
    let is_left = x.lt(-0.5);
    let right = lgamma_right(x.unless(is_left, -x));
    let sine = (PI * (x - x.round())).sin();
    right
        .unless(is_left, (PI / (x * sine).abs()).ln() - right)
        .unless(x.is_infinite(), f64::INFINITY)
}

/// NaN at the poles, as in XLA.
pub(super) fn digamma(x: Term) -> Term {
    let is_left = x.lt(0.0);
    let start = x.unless(is_left, 1.0 - x);
    let far = start + f64::from(ASYMPTOTIC);
    let inverse_square = 1.0 / (far * far);
    let correction =
        0.5 / far + inverse_square * inverse_square.polynomial(bernoulli(x).map(|(n, b)| b / n));
    let steps = (0..ASYMPTOTIC).rev().fold(correction, |sum, k| sum + 1.0 / (start + f64::from(k)));
    let right = far.ln() - steps;
    let reflected = right - PI / (PI * (x - x.round())).tan();
    right.unless(is_left, reflected).unless(x.le(0.0) & x.is_integer(), f64::NAN)
}

/// The Euler-Maclaurin formula for `Σ (q + k)^-s`, for `q > 0`.
fn hurwitz<'f>(s: Term<'f>, q: Term<'f>) -> Term<'f> {
    let far = q + f64::from(ASYMPTOTIC);
    let (mut factor, mut corrections) = (s / (2.0 * far), s.constant(0.5));
    for (n, b) in bernoulli(s) {
        corrections = corrections + b * factor;
        factor = factor * ((s + (n - 1.0)) / far) * ((s + n) / far) / ((n + 1.0) * (n + 2.0));
    }
    let power = far.pow(-s);
    let rest = far.pow(1.0 - s) / (s - 1.0) + (power * corrections).unless(power.eq(0.0), 0.0);
    (0..ASYMPTOTIC).rev().fold(rest, |sum, k| sum + (q + f64::from(k)).pow(-s))
}

/// The Hurwitz zeta function. Where `q <= 0` it is real only for integer `s`.
pub(super) fn zeta<'f>(s: Term<'f>, q: Term<'f>) -> Term<'f> {
    let (is_left, is_even, fraction) = (q.le(0.0), (0.5 * s).is_integer(), q - q.floor());
    let right = hurwitz(s, q.unless(is_left, fraction));
    let negative_terms = hurwitz(s, q.floor() + 1.0 - q) - hurwitz(s, 1.0 - q);
    right
        .unless(is_left, right + (-negative_terms).unless(is_even, negative_terms))
        .unless(is_left & q.is_integer(), s.constant(f64::NAN).unless(is_even, f64::INFINITY))
        .unless(s.lt(1.0) | (is_left & !s.is_integer()), f64::NAN)
        .unless(s.eq(1.0), f64::INFINITY)
}

pub(super) fn polygamma<'f>(n: Term<'f>, x: Term<'f>) -> Term<'f> {
    let size = lgamma_right(n + 1.0).exp().round() * zeta(n + 1.0, x);
    size.unless((0.5 * n).is_integer(), -size)
        .unless(n.eq(0.0), digamma(x))
        .unless(n.lt(0.0) | !n.is_integer(), f64::NAN)
}

/// `exp(-|x|) I₁(x)`: the power series, and the asymptotic one where that is accurate enough.
pub(super) fn bessel_i1e(x: Term) -> Term {
    let size = x.abs();
    let (limit, power_terms, asymptotic_terms) = x.by_precision((9.0, 18, 12), (20.0, 36, 28));
    let running_products = |count, ratio: fn(f64) -> f64| {
        (1..=count).scan(1.0, move |product, k| {
            Some(std::mem::replace(product, *product * ratio(f64::from(k))))
        })
    };
    // The variable is scaled so that no coefficient underflows in f32.
    let power =
        (x * x / 256.0).polynomial(running_products(power_terms, |k| 64.0 / (k * (k + 1.0))));
    let ratio = |k: f64| ((2.0 * k - 1.0).powi(2) - 4.0) / (8.0 * k);
    let asymptotic = (1.0 / size).polynomial(running_products(asymptotic_terms, ratio))
        / TAU.sqrt()
        / size.sqrt();
    asymptotic.unless(size.lt(limit), 0.5 * size * power * (-size).exp()).times_sign(x)
}
