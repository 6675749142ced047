//! Conversions between `f32` and the formats of at most 16 bits. They use integers, so they hold on
//! a device that flushes subnormals, and take every special pattern from [`NarrowFloat`].

use stablehlo_ir::{ElementType, NarrowFloat};

use crate::kernel::{Float, Operator, Word};

const FRACTION: u32 = (1 << 23) - 1;

struct Layout {
    mantissa_bits: u32,
    sign: u32,
    /// The pattern of the largest number.
    largest: u32,
    /// The exponent field, in `f32`, of the smallest normal number.
    smallest_exponent: u32,
}

impl Layout {
    fn of(format: NarrowFloat) -> Self {
        let mantissa_bits = format.mantissa_bits();
        let sign = 1 << (format.exponent_bits() + mantissa_bits);
        let largest =
            (0..sign).rev().find(|&code| format.decode(code as u16).is_finite()).unwrap_or(0);
        let smallest_exponent = (format.decode(1 << mantissa_bits) as f32).to_bits() >> 23;
        Self { mantissa_bits, sign, largest, smallest_exponent }
    }
}

pub(super) fn decode<'k>(ty: ElementType, format: NarrowFloat, bits: Word<'k>) -> Float<'k> {
    match ty {
        ElementType::BF16 => return (bits << 16).as_float(),
        ElementType::F8E8M0FNU => {
            return bits.equals(0xff).float(f32::NAN, (bits << 23).max(1 << 22).as_float());
        }
        _ => {}
    }
    let Layout { mantissa_bits, sign, largest, smallest_exponent } = Layout::of(format);
    let code = bits & (sign - 1);
    let normal = ((code << (23 - mantissa_bits)) + ((smallest_exponent - 1) << 23)).as_float();
    let subnormal = code.unary::<Float>(Operator::SignedToFloat) * format.decode(1) as f32;
    let mut magnitude = code.below(1 << mantissa_bits).float(subnormal, normal);
    if largest + 1 < sign {
        let beyond =
            code.equals(largest + 1).float(format.decode(largest as u16 + 1) as f32, f32::NAN);
        magnitude = code.above(largest).float(beyond, magnitude);
    }
    let is_nan = bits.equals(sign) & format.decode(sign as u16).is_nan();
    is_nan.float(f32::NAN, magnitude.negated_if(bits.has(sign)))
}

pub(super) fn encode<'k>(ty: ElementType, format: NarrowFloat, float: Float<'k>) -> Word<'k> {
    let (bits, magnitude) = (float.to_bits(), float.magnitude());
    match ty {
        ElementType::BF16 => {
            return float.is_nan().word(bits | (1 << 22), bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
        }
        ElementType::F8E8M0FNU => {
            let code = bits.below(3 << 21).word(0, (magnitude + (1 << 22)) >> 23).min(0xff);
            return (float.has_sign() | float.is_zero()).word(0xff, code);
        }
        _ => {}
    }
    let Layout { mantissa_bits, sign, largest, smallest_exponent } = Layout::of(format);
    let exponent = magnitude >> 23;
    let scale = exponent.max(smallest_exponent);
    let shift = (scale - exponent + (23 - mantissa_bits)).min(31);
    let significand = (magnitude & FRACTION) | (1 << 23);
    let under_half = (bits.builder.word(1) << (shift - 1)) - 1;
    let rounded = (significand + under_half + ((significand >> shift) & 1)) >> shift;
    let code = ((scale - smallest_exponent) << mantissa_bits) + rounded;

    let pattern = |value: f64| {
        float.has_sign().word(u32::from(format.encode(-value)), u32::from(format.encode(value)))
    };
    let finite = code.equals(0).word(pattern(0.0), code | float.has_sign().word(sign, 0));
    float.is_nan().word(pattern(f64::NAN), code.above(largest).word(pattern(f64::INFINITY), finite))
}
