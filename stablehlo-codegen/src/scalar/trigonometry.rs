//! Trigonometric functions, within a few units in the last place for arguments of any size.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use super::wide::Wide;
use crate::kernel::{Float, Operator, Word};

/// The bits of 2/π, after a word of zeros.
const TWO_OVER_PI: [u32; 8] =
    [0, 0xa2f9_836e, 0x4e44_1529, 0xfc27_57d1, 0xf534_ddc0, 0xdb62_9599, 0x3c43_9041, 0xfe51_63ab];

/// The nearest count of quarter turns to |x|, modulo 4, and the angle that is left.
///
/// It multiplies in integers by those 96 bits of 2/π that matter at the exponent of x.
fn quarter_turns(x: Float<'_>) -> (Word<'_>, Float<'_>) {
    let (builder, bits) = (x.builder, x.magnitude());
    let start = (bits >> 23).max(126) - 120;
    let table = |offset: usize| {
        (1..5).fold(builder.word(TWO_OVER_PI[offset]), |word, row| {
            (start >> 5).equals(row as u32).word(TWO_OVER_PI[row + offset], word)
        })
    };
    let window =
        |offset| (Wide { low: table(offset + 1), high: table(offset) } << (start & 31)).high;
    let significand = (bits & 0x7f_ffff) | (1 << 23);
    let turns =
        Wide { low: Wide::product(significand, window(2)).high, high: significand * window(0) }
            + Wide::product(significand, window(1));

    let fraction = turns << builder.word(2);
    let is_negative = fraction.has_bit(63);
    let distance = fraction.negated_if(is_negative);
    let [high, low] =
        [distance.high, distance.low].map(|word| word.unary::<Float>(Operator::UnsignedToFloat));
    let angle = low.multiply_add(0.5_f32.powi(32), high).hidden() * (FRAC_PI_2 * 0.5_f32.powi(32));
    let is_small = bits.below(FRAC_PI_4.to_bits());
    (
        is_small.word(0, (turns.high + (1 << 29)) >> 30),
        is_small.float(x.abs(), angle.negated_if(is_negative)),
    )
}

pub(super) fn sin_cos(x: Float<'_>) -> (Float<'_>, Float<'_>) {
    let (turns, angle) = quarter_turns(x);
    let square = angle * angle;
    let series = [-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0];
    let sin = (angle * square).multiply_add(square.polynomial(&series), angle);
    let cos = square.polynomial(&[
        1.0,
        -0.5,
        1.0 / 24.0,
        -1.0 / 720.0,
        1.0 / 40_320.0,
        -1.0 / 3_628_800.0,
    ]);
    let [sin, cos] = [turns, turns + 1].map(|turns| {
        x.is_finite().float(turns.has(1).float(cos, sin).negated_if(turns.has(2)), f32::NAN)
    });
    (sin.negated_if(x.has_sign()), cos)
}

pub(super) fn atan2<'k>(y: Float<'k>, x: Float<'k>) -> Float<'k> {
    let (smaller, larger) =
        (y.magnitude().min(x.magnitude()).as_float(), y.magnitude().max(x.magnitude()).as_float());
    let ratio = smaller.is_zero().float(0.0, smaller.is_infinite().float(1.0, smaller / larger));
    // Below tan(π/8) the series is short.
    let is_far = !ratio.below(0.414_213_57);
    let t = is_far.float((ratio - 1.0) / (ratio + 1.0), ratio);
    let series =
        [3, 5, 7, 9, 11, 13, 15, 17].map(|n| if n % 4 == 1 { 1.0 } else { -1.0 } / n as f32);
    let angle = ((t * t * t).multiply_add((t * t).polynomial(&series), t)
        + is_far.float(FRAC_PI_4, 0.0))
    .hidden();
    let angle = y.magnitude().above(x.magnitude()).float(-angle + FRAC_PI_2, angle);
    let angle = x.has_sign().float(-angle + PI, angle);
    larger.is_nan().float(f32::NAN, angle.with_sign_of(y))
}
