//! The `convert` op between any two element types.

use stablehlo_ir::{ElementKind, ElementType};

use super::element::Element;
use super::wide::Wide;
use crate::kernel::{Float, Operator};

pub(crate) fn convert(from: Element<'_>, ty: ElementType) -> Element<'_> {
    use ElementKind::{Bool, Complex, Float};
    if from.ty == ty {
        return from;
    }
    let is_integer = !matches!(from.ty.kind(), Float | Complex);
    let real = || if is_integer { integer_to_float(from, ty.real()) } else { from.to_float() };
    match ty.kind() {
        Float => Element::from_float(ty, real()),
        Complex => Element::from_parts(real(), from.bits.low.builder.float(0.0)),
        Bool if is_integer => Element::from_bit(!from.bits.is_zero()),
        Bool => Element::from_bit(!real().is_zero()),
        _ if is_integer => Element::wrapping(ty, sign_extended(from)),
        _ => float_to_integer(real(), ty),
    }
}

fn sign_extended(integer: Element<'_>) -> Wide<'_> {
    let above = integer.bits.of(!(u64::MAX >> (64 - integer.ty.bit_width())));
    integer.bits | Wide::select(integer.is_negative(), above, above.of(0))
}

/// A float that rounds to `ty` as the integer itself would.
fn integer_to_float(integer: Element<'_>, ty: ElementType) -> Float<'_> {
    let width = integer.ty.bit_width();
    if width <= 24 || (width == 32 && ty == ElementType::F32) {
        let is_signed = integer.ty.kind() == ElementKind::Signed;
        let operator = if is_signed { Operator::SignedToFloat } else { Operator::UnsignedToFloat };
        return sign_extended(integer).low.unary(operator);
    }
    let magnitude = integer.magnitude();
    let zeros = magnitude.leading_zeros().min(63);
    let Wide { low, high } = magnitude << zeros;
    // The bits that are dropped leave a trace in the last that is kept, so that no tie is made up.
    let mut top = high | low.equals(0).word(0, 1);
    if ty != ElementType::F32 {
        top = (top & !0xff) | top.has(0xff).word(0x100, 0);
    }
    let scale = ((-zeros + (127 + 32)) << 23).as_float();
    (top.unary::<Float>(Operator::UnsignedToFloat) * scale).negated_if(integer.is_negative())
}

/// It truncates and saturates, and NaN becomes zero.
fn float_to_integer(float: Float<'_>, ty: ElementType) -> Element<'_> {
    let is_signed = ty.kind() == ElementKind::Signed;
    let digits = ty.bit_width() as u32 - u32::from(is_signed);
    let exponent = float.magnitude() >> 23;
    let at_the_top = Wide { low: float.builder.word(0), high: (float.to_bits() << 8) | (1 << 31) };
    let truncated = (at_the_top >> ((-exponent + (127 + 63)) & 63)).negated_if(float.has_sign());
    let largest = u64::MAX >> (64 - digits);
    let nearest_end = Wide::select(float.has_sign(), truncated.of(!largest), truncated.of(largest));
    let is_zero = exponent.below(127) | float.is_nan() | (float.has_sign() & !is_signed);
    let in_range = Wide::select(exponent.below(127 + digits), truncated, nearest_end);
    Element::wrapping(ty, Wide::select(is_zero, truncated.of(0), in_range))
}
