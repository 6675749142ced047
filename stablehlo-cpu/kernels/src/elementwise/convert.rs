//! The loops of `convert`.

use stablehlo_ir::ElementType::{self, *};

use super::function::Map;
use super::math::low_bits;

/// Rust's `as` wraps integers, saturates floats and rounds to nearest, as `convert` does.
macro_rules! casts {
    ($to:expr, |$a:ident: $ty:ty| $value:expr) => {
        match $to {
            Bool => unary!(|$a: $ty| u8::from($value != 0 as $ty)),
            F32 => unary!(|$a: $ty| $value as f32),
            F64 => unary!(|$a: $ty| $value as f64),
            I32 => unary!(|$a: $ty| $value as i32),
            I64 => unary!(|$a: $ty| $value as i64),
            U8 => unary!(|$a: $ty| $value as u8),
            U32 => unary!(|$a: $ty| $value as u32),
            U64 => unary!(|$a: $ty| $value as u64),
            _ => return None,
        }
    };
}

#[allow(clippy::unnecessary_cast)]
pub(super) fn conversion(from: ElementType, to: ElementType) -> Option<Map> {
    Some(match (from, to) {
        (BF16, F32) => unary!(|a: u16| u32::from(a) << 16),
        (F16, F32) => unary!(|a: u16| widen_half(a.into())),
        (F32, BF16) => unary!(|a: u32| round_to_bfloat(a) as u16),
        (F32, F16) => unary!(|a: u32| round_to_half(a) as u16),
        (F32, C64) => unary!(|a: f32| [a, 0.0]),
        (F64, C128) => unary!(|a: f64| [a, 0.0]),
        (F32, I32) => unary!(|a: f32| saturate(a.into())),
        (F64, I32) => unary!(|a: f64| saturate(a)),
        (Bool, _) => casts!(to, |a: u8| a & 1),
        (F32, _) => casts!(to, |a: f32| a),
        (F64, _) => casts!(to, |a: f64| a),
        (I8, _) => casts!(to, |a: i8| a),
        (I32, _) => casts!(to, |a: i32| a),
        (I64, _) => casts!(to, |a: i64| a),
        (U8, _) => casts!(to, |a: u8| a),
        (U32, _) => casts!(to, |a: u32| a),
        (U64, _) => casts!(to, |a: u64| a),
        _ => return None,
    })
}

/// As `as i32`, which the compiler does not vectorise.
#[inline(always)]
fn saturate(number: f64) -> u32 {
    low_bits(if number.is_nan() { 0.0 } else { number.clamp(i32::MIN.into(), i32::MAX.into()) })
}

const INFINITY: u32 = f32::INFINITY.to_bits();
/// The difference between the exponent biases of `f32` and `f16`, in an `f32`'s exponent field.
const REBIAS: u32 = (127 - 15) << 23;

/// Drops the low `count` bits, rounding to nearest and ties to even.
#[inline(always)]
fn round_off(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

#[inline(always)]
fn round_to_bfloat(bits: u32) -> u32 {
    if bits << 1 > INFINITY << 1 { bits >> 16 & 0x8000 | 0x7fc0 } else { round_off(bits, 16) }
}

#[inline(always)]
fn widen_half(bits: u32) -> u32 {
    let magnitude = bits & 0x7fff;
    let subnormal = (magnitude as i32 as f32 / (1 << 24) as f32).to_bits();
    let normal = (magnitude << 13) + if magnitude >= 0x7c00 { 2 * REBIAS } else { REBIAS };
    (bits & 0x8000) << 16 | if magnitude < 0x400 { subnormal } else { normal }
}

#[inline(always)]
fn round_to_half(bits: u32) -> u32 {
    let magnitude = bits & 0x7fff_ffff;
    // The last place of 0.5 is that of the subnormal halves, so the addition does the rounding.
    let subnormal = (f32::from_bits(magnitude) + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let normal = round_off(magnitude.wrapping_sub(REBIAS), 13).min(0x7c00);
    let number = if magnitude < REBIAS + (1 << 23) { subnormal } else { normal };
    bits >> 16 & 0x8000 | if magnitude > INFINITY { 0x7e00 } else { number }
}
