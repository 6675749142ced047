//! The error function, its complement and its inverse.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, PI};

use super::formula::Term;
use crate::element_type::ElementType;

/// From Giles, "Approximating the erfinv function" (2010), the constant coefficient first.
const INVERSE_CENTRE: [f64; 9] = [
    1.50140941,
    0.246640727,
    -0.00417768164,
    -0.00125372503,
    0.00021858087,
    -4.39150654e-6,
    -3.5233877e-6,
    3.43273939e-7,
    2.81022636e-8,
];
const INVERSE_TAIL: [f64; 9] = [
    2.83297682,
    1.00167406,
    0.00943887047,
    -0.0076224613,
    0.00573950773,
    -0.00367342844,
    0.00134934322,
    0.000100950558,
    -0.000200214257,
];

/// The Maclaurin series of erf, for `|x| <= 1`.
fn series(x: Term) -> Term {
    let coefficients = (0..x.by_precision(11, 19)).scan(FRAC_2_SQRT_PI, |power, n| {
        let coefficient = *power / f64::from(2 * n + 1);
        *power /= -f64::from(n + 1);
        // Taking the first term's 1 out of the sum leaves less to round.
        Some(if n == 0 { coefficient - 1.0 } else { coefficient })
    });
    x + x * (x * x).polynomial(coefficients)
}

/// erfc for `x >= 0.4`: the trapezoidal rule on `2x/π exp(-x²) ∫ exp(-t²) / (t² + x²) dt`, less the
/// residue of its pole. With a step of `h` the relative error is near `exp(-π²/h²)`.
fn tail(x: Term) -> Term {
    const UNDERFLOW: f64 = 28.0;
    let (step, count) = x.by_precision((0.6875, 6), (0.5, 12));
    let x = x.min(UNDERFLOW);
    let squares = (1..=count).rev().map(|n| (f64::from(n) * step).powi(2));
    let sum = squares.fold(x.constant(0.0), |sum, square| sum + (-square).exp() / (x * x + square));
    let scaled = (2.0 * step / PI) * (x * sum + 0.5 / x);
    // The square of `head` is exact, so the exponential does not magnify a rounding error.
    let head = (x * 64.0).floor() / 64.0;
    let integral = scaled * ((head - x) * (head + x)).exp() * (-head * head).exp();
    integral.unless(x.lt(PI / step), integral - 2.0 / (x * (2.0 * PI / step)).exp_m1())
}

pub(super) fn erf(x: Term) -> Term {
    (1.0 - tail(x.abs())).times_sign(x).unless(x.abs().lt(1.0), series(x))
}

pub(super) fn erfc(x: Term) -> Term {
    let far = tail(x.abs());
    far.unless(x.lt(0.0), 2.0 - far).unless(x.abs().lt(0.5), 1.0 - series(x))
}

pub(super) fn erf_inv(x: Term) -> Term {
    let size = x.abs();
    // Squaring would lose the distance from 1, but XLA's results in f32 are those of squaring.
    let w = -x.by_precision((-x * x).ln_1p(), size.ln_1p() + (-size).ln_1p());
    let ratio = (w.sqrt() - 3.0)
        .polynomial(INVERSE_TAIL)
        .unless(w.lt(5.0), (w - 2.5).polynomial(INVERSE_CENTRE));
    let mut y = ratio * size;
    if x.element == ElementType::F64 {
        // Past the range of f32, start from `erfc y ≈ exp(-y²) / (y √π)`. Then apply Halley's method.
        y = y.unless(w.gt(16.0), (w + LN_2 - 0.5 * (PI * w).ln()).sqrt());
        for _ in 0..2 {
            let excess = (1.0 - size - tail(y)).unless(size.lt(0.5), series(y) - size);
            let newton = excess * (y * y).exp() / FRAC_2_SQRT_PI;
            y = y - newton / (1.0 + y * newton);
        }
    }
    y.unless(size.eq(1.0), f64::INFINITY).times_sign(x)
}
