//! Ops on integers and booleans of any width. The results are those of `stablehlo-cpu`.

use stablehlo_ir::{BinaryOp, ElementKind, ElementType, UnaryOp};

use super::element::Element;
use super::wide::Wide;
use crate::kernel::{Bit, Operator, Word};

pub(super) fn unary(op: UnaryOp, x: Element<'_>) -> Element<'_> {
    let (a, width) = (x.bits, x.ty.bit_width() as u32);
    Element::wrapping(
        x.ty,
        match op {
            UnaryOp::Abs => x.magnitude(),
            UnaryOp::CountLeadingZeros => (a.leading_zeros() - (64 - width)).into(),
            UnaryOp::Negate => a.of(0) - a,
            UnaryOp::Not => a ^ a.of(u64::MAX),
            UnaryOp::Popcnt => (a.low.unary::<Word>(Operator::CountOnes)
                + a.high.unary::<Word>(Operator::CountOnes))
            .into(),
            UnaryOp::Sign => {
                Wide::select(x.is_negative(), a.of(u64::MAX), a.is_zero().word(0, 1).into())
            }
            _ => unreachable!("the verifier allows no {op:?} of integers"),
        },
    )
}

pub(super) fn binary<'k>(op: BinaryOp, x: Element<'k>, y: Element<'k>) -> Element<'k> {
    let (a, b, width) = (x.bits, y.bits, x.ty.bit_width());
    let shifted = |bits| Wide::select(b.below(a.of(width as u64)), bits, a.of(0));
    // A narrow type's amount is then known to stay within one word.
    let amount = b.low & if width > 32 { 63 } else { 31 };
    let shift_right = |bits: Wide<'k>| {
        shifted(if width > 32 { bits >> amount } else { (bits.low >> amount).into() })
    };
    Element::wrapping(
        x.ty,
        match op {
            BinaryOp::Add if x.ty == ElementType::Bool => a | b,
            BinaryOp::Add => a + b,
            BinaryOp::Subtract => a - b,
            BinaryOp::Multiply => a * b,
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::Maximum => Wide::select(is_less(x, y), b, a),
            BinaryOp::Minimum => Wide::select(is_less(x, y), a, b),
            BinaryOp::Divide => {
                let quotient = x.magnitude().divide(y.magnitude()).0;
                Wide::select(
                    b.is_zero(),
                    a.of(u64::MAX),
                    quotient.negated_if(x.is_negative()).negated_if(y.is_negative()),
                )
            }
            BinaryOp::Remainder => Wide::select(
                b.is_zero(),
                a,
                x.magnitude().divide(y.magnitude()).1.negated_if(x.is_negative()),
            ),
            BinaryOp::Power => {
                // Only 1 and -1 have reciprocals, and the exponent's low bit settles their power.
                Wide::select(
                    y.is_negative() & !x.magnitude().equals(a.of(1)),
                    a.of(0),
                    power(a, b, width),
                )
            }
            BinaryOp::ShiftLeft => {
                shifted(if width > 32 { a << amount } else { (a.low << amount).into() })
            }
            BinaryOp::ShiftRightLogical => shift_right(a),
            BinaryOp::ShiftRightArithmetic => {
                let sign =
                    Wide::select(a.has_bit(width - 1), a.of(u64::MAX), a.of(0)).truncated(width);
                shift_right(a ^ sign) ^ sign
            }
            _ => unreachable!("the verifier allows no {op:?} of integers"),
        },
    )
}

pub(super) fn is_less<'k>(x: Element<'k>, y: Element<'k>) -> Bit<'k> {
    let is_signed = x.ty.kind() == ElementKind::Signed;
    let sign = x.bits.of(u64::from(is_signed) << (x.ty.bit_width() - 1));
    (x.bits ^ sign).below(y.bits ^ sign)
}

fn power<'k>(base: Wide<'k>, exponent: Wide<'k>, width: usize) -> Wide<'k> {
    let (one, digits) = (base.of(1), -exponent.leading_zeros() + 64);
    let state = digits.fold(width, &[one.low, one.high, base.low, base.high], |digit, state| {
        let [product, base] =
            [state, &state[2..]].map(|words| Wide::from_words(words).truncated(width));
        let product = Wide::select((exponent >> digit).has_bit(0), product * base, product);
        [product, base * base]
            .map(|wide| wide.truncated(width))
            .map(|wide| [wide.low, wide.high])
            .concat()
    });
    Wide::from_words(&state)
}
