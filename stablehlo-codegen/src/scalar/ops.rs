//! Chooses the code of an elementwise op by its element type.

use stablehlo_ir::op::{Compare, ComparisonDirection, ComparisonType};
use stablehlo_ir::{BinaryOp, ElementKind, ElementType, NarrowFloat, Op, UnaryOp};

use super::complex::{self, Complex};
use super::convert::convert;
use super::element::Element;
use super::wide::Wide;
use super::{float, integer};
use crate::Target;
use crate::kernel::Bit;

/// `op` is elementwise, or is a `bitcast_convert` between types of one width.
pub(crate) fn apply<'k>(op: &Op, operands: &[Element<'k>], result: ElementType) -> Element<'k> {
    let x = operands[0];
    match op {
        Op::Unary(op) => unary(*op, x),
        Op::Binary(op) => binary(*op, x, operands[1]),
        Op::Clamp => {
            binary(BinaryOp::Minimum, binary(BinaryOp::Maximum, operands[1], x), operands[2])
        }
        Op::Compare(how) => Element::from_bit(compare(how, x, operands[1])),
        Op::Convert => convert(x, result),
        Op::BitcastConvert => Element { ty: result, ..x },
        Op::Select => Element::select(x.to_bit(), operands[1], operands[2]),
        Op::Fma if result.kind() == ElementKind::Float => Element::from_float(
            result,
            x.to_float().multiply_add(operands[1].to_float(), operands[2].to_float()),
        ),
        Op::Fma => binary(BinaryOp::Add, binary(BinaryOp::Multiply, x, operands[1]), operands[2]),
        Op::ReducePrecision(to) if result == ElementType::F16 => {
            Element { bits: float::reduce_precision(x.bits.low, (5, 10), to).into(), ..x }
        }
        Op::ReducePrecision(to) => Element::from_float(
            result,
            float::reduce_precision(x.to_float().to_bits(), (8, 23), to).as_float(),
        ),
        _ => unreachable!("{} is not elementwise", op.name()),
    }
}

/// Whether [`apply`] gives the right result for an op on this type.
pub(crate) fn is_exact_on(target: &Target, op: &Op, ty: ElementType) -> bool {
    !matches!((op, ty), (Op::Fma, ElementType::F32)) || target.fused_multiply_add
}

/// About how many additions an op on this type takes.
pub(crate) fn cost(op: &Op, ty: ElementType) -> usize {
    use BinaryOp::{Atan2, Divide, Power, Remainder};
    use UnaryOp::*;
    let of_real = match op {
        Op::Unary(Sine | Cosine | Tan | Cbrt) | Op::Binary(Power | Remainder) => 80,
        Op::Unary(Exp2 | Exponential | ExponentialMinusOne) => 20,
        Op::Unary(Log | Log2 | LogPlusOne | Logistic | Tanh) | Op::Binary(Atan2) => 30,
        Op::Unary(Sqrt | Rsqrt) | Op::Binary(Divide) => 4,
        _ => 1,
    };
    match ty {
        ElementType::C64 => 4 * of_real,
        _ if has_loop(op, ty) => 80,
        ElementType::BF16 => of_real,
        _ if NarrowFloat::of(ty).is_some() => of_real + 10,
        _ => of_real,
    }
}

/// Whether an op on this type has a loop, which would multiply the turns of one around it.
pub(crate) fn has_loop(op: &Op, ty: ElementType) -> bool {
    match (op, ty.kind()) {
        (Op::Binary(BinaryOp::Remainder), ElementKind::Float) => true,
        (_, ElementKind::Float | ElementKind::Complex) => false,
        (Op::Binary(BinaryOp::Divide | BinaryOp::Remainder), _) => ty.bit_width() > 32,
        _ => matches!(op, Op::Binary(BinaryOp::Power)),
    }
}

fn unary(op: UnaryOp, x: Element<'_>) -> Element<'_> {
    let part = |float| Element::from_float(ElementType::F32, float);
    match (x.ty.kind(), op) {
        (ElementKind::Float, UnaryOp::IsFinite) => Element::from_bit(x.to_float().is_finite()),
        (ElementKind::Float, _) => Element::from_float(x.ty, float::unary(op, x.to_float())),
        (ElementKind::Complex, UnaryOp::Abs) => part(Complex::from(x).abs()),
        (ElementKind::Complex, UnaryOp::Real) => part(Complex::from(x).re),
        (ElementKind::Complex, UnaryOp::Imag) => part(Complex::from(x).im),
        (ElementKind::Complex, _) => complex::unary(op, x.into()).into(),
        _ => integer::unary(op, x),
    }
}

pub(crate) fn binary<'k>(op: BinaryOp, x: Element<'k>, y: Element<'k>) -> Element<'k> {
    match (x.ty.kind(), op) {
        (_, BinaryOp::Complex) => Element::from_parts(x.to_float(), y.to_float()),
        (ElementKind::Float, _) => {
            Element::from_float(x.ty, float::binary(op, x.to_float(), y.to_float()))
        }
        (ElementKind::Complex, _) => complex::binary(op, x.into(), y.into()).into(),
        _ => integer::binary(op, x, y),
    }
}

fn compare<'k>(how: &Compare, x: Element<'k>, y: Element<'k>) -> Bit<'k> {
    let order = |x: Element<'k>, y: Element<'k>| match x.ty.kind() {
        ElementKind::Float if how.compare_type == ComparisonType::TotalOrder => {
            (total_order_key(x).below(total_order_key(y)), x.bits.equals(y.bits))
        }
        ElementKind::Float => float::order(x.to_float(), y.to_float()),
        ElementKind::Complex => complex::order(x.into(), y.into()),
        _ => (integer::is_less(x, y), x.bits.equals(y.bits)),
    };
    let ((less, equal), greater) = (order(x, y), order(y, x).0);
    match how.comparison_direction {
        ComparisonDirection::Lt => less,
        ComparisonDirection::Le => less | equal,
        ComparisonDirection::Gt => greater,
        ComparisonDirection::Ge => greater | equal,
        ComparisonDirection::Ne => !equal,
        _ => equal,
    }
}

/// The one NaN of a format that has no negative zero comes last.
fn total_order_key(x: Element<'_>) -> Wide<'_> {
    let (bits, sign) = (x.bits.low, 1 << (x.ty.bit_width() - 1));
    if x.ty == ElementType::F8E8M0FNU {
        return x.bits;
    }
    let sign_alone_is_nan =
        NarrowFloat::of(x.ty).is_some_and(|format| format.decode(sign as u16).is_nan());
    let key = bits ^ bits.has(sign).word(sign | (sign - 1), sign);
    (bits.equals(sign) & sign_alone_is_nan).word(u32::MAX, key).into()
}
