//! Trigonometric functions without branches. Each is within 3 units in the last place, or is NaN.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::math::{alternating, factorial, polynomial, series, terms, whole};
use crate::elementwise::lanes::{Real, Word};

/// Beyond this, reducing an angle would need more digits of pi.
const LARGEST_ANGLE: f64 = 1e6;
/// A quarter turn. The first two parts have 33 bits, so their products with a count are exact.
const QUARTER: [f64; 3] =
    [1.570_796_326_734_125_6, 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];

/// The nearest count of quarter turns, in the low bits, and the angle that is left. `T` is double
/// precision, and two `parts` of pi are enough for a result in single.
#[inline(always)]
pub(super) fn quarter_turns<T: Real>(x: T, parts: usize, fma: bool) -> (T::Bits, T) {
    let in_low_bits = x.times_plus(T::of(FRAC_2_PI), T::of(whole::<T>()), fma);
    let turns = in_low_bits - T::of(whole::<T>());
    let mut angle = turns.times_plus(T::of(-QUARTER[0]), x, fma);
    if parts == 2 {
        angle = turns.times_plus(T::of(-QUARTER[1] - QUARTER[2]), angle, fma);
    } else {
        angle = turns.times_plus(T::of(-QUARTER[1]), angle, fma);
        angle = turns.times_plus(T::of(-QUARTER[2]), angle, fma);
    }
    (
        in_low_bits.bits(),
        T::select(x.magnitude().less(T::of(LARGEST_ANGLE)), angle, T::of(f64::NAN)),
    )
}

/// Of at most an eighth of a turn.
#[inline(always)]
fn small_sine_and_cosine<T: Real>(x: T, fma: bool) -> (T, T) {
    let (square, count) = (x * x, terms::<T>(4, 8));
    let odd =
        polynomial(square, &series!(8, |n| -alternating(n) / factorial(2 * n + 3))[..count], fma);
    let even =
        polynomial(square, &series!(8, |n| alternating(n) / factorial(2 * n + 4))[..count], fma);
    let cosine = square.times_plus(square.times_plus(even, T::of(-0.5), fma), T::of(1.0), fma);
    ((x * square).times_plus(odd, x, fma).with_sign_of(x), cosine)
}

#[inline(always)]
fn is_even<W: Word>(count: W) -> W::Mask {
    (count & W::of(1)).equals(W::of(0))
}

#[inline(always)]
pub(super) fn sine<T: Real>(turns: T::Bits, angle: T, fma: bool) -> T {
    let (sine, cosine) = small_sine_and_cosine(angle, fma);
    let sign = (turns & Word::of(2)).shift_left(Word::of(T::Bits::BITS - 2));
    T::of_bits(T::select(is_even(turns), sine, cosine).bits() ^ sign)
}

#[inline(always)]
pub(super) fn cosine<T: Real>(turns: T::Bits, angle: T, fma: bool) -> T {
    sine(turns + Word::of(1), angle, fma)
}

#[inline(always)]
pub(super) fn tangent<T: Real>(turns: T::Bits, angle: T, fma: bool) -> T {
    let ((sine, cosine), is_even) = (small_sine_and_cosine(angle, fma), is_even(turns));
    T::select(is_even, sine, -cosine) / T::select(is_even, cosine, sine)
}

#[inline(always)]
pub(super) fn atan2<T: Real>(y: T, x: T, fma: bool) -> T {
    let (a, b, zero, one) = (y.magnitude(), x.magnitude(), T::of(0.0), T::of(1.0));
    let is_steep = b.less(a);
    let (smaller, larger) = (T::select(is_steep, b, a), T::select(is_steep, a, b));
    // The sum and the difference below must neither overflow nor be flushed.
    let scale = T::select(larger.less(T::of(1e-25)), T::of((1_u128 << 80) as f64), one);
    let scale = T::select(larger.less(T::of(1e37)), scale, T::of(0.25));
    let is_infinite = |x: T| x.equals(T::of(f64::INFINITY));
    let of_infinity = T::select(is_infinite(smaller), one, smaller * zero);
    let smaller = T::select(is_infinite(larger), of_infinity, smaller * scale);
    let larger = T::select(is_infinite(larger) | larger.equals(zero), one, larger * scale);
    // Turning back by an eighth leaves at most a sixteenth, where the series is short.
    let is_far = (larger * T::of(SQRT_2 - 1.0)).less(smaller);
    let (difference, sum) = (smaller - larger, smaller + larger);
    let (above, below) = (T::select(is_far, difference, smaller), T::select(is_far, sum, larger));
    let t = above / below;
    // What rounding took from the quotient and its terms would otherwise be most of the error.
    let of_terms = smaller - (difference + larger) - t * (smaller - (sum - larger));
    let lost =
        ((-t).times_plus(below, above, fma) + T::select(is_far, of_terms, T::of(0.0))) / below;
    let coefficients = &series!(20, |n| -alternating(n) / (2 * n + 3) as f64)[..terms::<T>(9, 20)];
    let rest = (t * t * t).times_plus(polynomial(t * t, coefficients, fma), lost, fma);
    // The part of an eighth of a turn that each precision leaves out.
    let tail = T::of([-2.185_569_5e-8, 3.061_616_997_868_383e-17][terms::<T>(0, 1)]);
    let angle = T::select(is_far, (t + (rest + tail)) + T::of(FRAC_PI_4), t + rest);
    let angle = T::select(is_steep, T::of(FRAC_PI_2) - angle, angle);
    T::select(one.with_sign_of(x).less(zero), T::of(PI) - angle, angle).with_sign_of(y)
}
