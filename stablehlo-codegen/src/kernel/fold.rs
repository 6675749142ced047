//! Works out what needs no instruction.
//!
//! Wide and narrow types are written out without regard to their constant parts, and rely on this.
//! It also keeps constant expressions from drivers, which refuse those that overflow.

use super::ir::{Expression, Kernel, Value};
use super::operator::{MathFunction, Operator, Type};

pub(super) enum Folded {
    Constant(u32),
    Same(Value),
}

pub(super) fn fold(kernel: &Kernel, operator: Operator, operands: &[Value]) -> Option<Folded> {
    use Folded::{Constant, Same};
    use Operator::*;

    let known = |value: Value| match kernel[value] {
        Expression::Constant(bits) => Some(bits),
        _ => None,
    };
    let made_by = |value: Value, wanted: Operator| match &kernel[value] {
        Expression::Apply(operator, operands) if *operator == wanted => Some(&operands[..]),
        _ => None,
    };
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    let is_float = kernel.type_of(a) == Type::Float;
    if operator != Pack && operands.iter().all(|&operand| known(operand).is_some()) {
        let [x, y, z] = [a, b, operands[operands.len() - 1]].map(|value| known(value).unwrap_or(0));
        return Some(Constant(match is_float {
            true => on_floats(operator, [x, y, z].map(f32::from_bits)),
            false => on_words(operator, [x, y, z]),
        }));
    }
    Some(match (operator, known(a), known(b)) {
        (FromBits, ..) => Same(made_by(a, ToBits)?[0]),
        (ToBits, ..) => Same(made_by(a, FromBits)?[0]),
        _ if is_float => return None,
        (Not, ..) => Same(made_by(a, Not)?[0]),
        (Select, Some(holds), _) => Same(operands[if holds == 1 { 1 } else { 2 }]),
        (Select, ..) if b == operands[2] => Same(b),
        (Multiply | BitAnd | And | Min | ShiftLeft | ShiftRight, Some(0), _)
        | (Multiply | BitAnd | And | Min | Less, _, Some(0))
        | (Remainder, _, Some(1)) => Constant(0),
        (Or, Some(1), _) | (Or, _, Some(1)) => Constant(1),
        (Add | BitOr | BitXor | Or | Max, Some(0), _) | (Multiply | And, Some(1), _) => Same(b),
        (Add | Subtract | BitOr | BitXor | Or | Max | ShiftLeft | ShiftRight, _, Some(0))
        | (Multiply | Divide | And, _, Some(1))
        | (BitAnd | Min, _, Some(u32::MAX)) => Same(a),
        (Subtract | BitXor | Less, ..) if a == b => Constant(0),
        (Equal, ..) if a == b => Constant(1),
        (BitAnd | BitOr | And | Or | Min | Max, ..) if a == b => Same(a),
        // A boolean that was made a word.
        (Equal, _, Some(1)) => match *made_by(a, Select)? {
            [holds, yes, no] if (known(yes), known(no)) == (Some(1), Some(0)) => Same(holds),
            _ => return None,
        },
        _ => return None,
    })
}

fn on_words(operator: Operator, [a, b, c]: [u32; 3]) -> u32 {
    use Operator::*;
    match operator {
        Add => a.wrapping_add(b),
        Subtract => a.wrapping_sub(b),
        Multiply => a.wrapping_mul(b),
        Divide => a / b.max(1),
        Remainder => a % b.max(1),
        Min => a.min(b),
        Max => a.max(b),
        BitAnd | And => a & b,
        BitOr | Or => a | b,
        BitXor => a ^ b,
        ShiftLeft => a.wrapping_shl(b),
        ShiftRight => a.wrapping_shr(b),
        LeadingZeros => a.leading_zeros(),
        CountOnes => a.count_ones(),
        Equal => (a == b).into(),
        Less => (a < b).into(),
        Not => a ^ 1,
        Select => [c, b][a as usize],
        UnsignedToFloat => (a as f32).to_bits(),
        SignedToFloat => (a as i32 as f32).to_bits(),
        FromBits => a,
        _ => unreachable!("{operator:?} takes no word"),
    }
}

fn on_floats(operator: Operator, [a, b, c]: [f32; 3]) -> u32 {
    use Operator::*;
    f32::to_bits(match operator {
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Divide => a / b,
        Min => a.min(b),
        Max => a.max(b),
        MultiplyAdd => a.mul_add(b, c),
        Sqrt => a.sqrt(),
        Floor => a.floor(),
        Round => a.round_ties_even(),
        Math(function) => evaluate(function, a, b),
        ToBits => a,
        Equal => return (a == b).into(),
        Less => return (a < b).into(),
        FloatToSigned => return a as i32 as u32,
        _ => unreachable!("{operator:?} takes no float"),
    })
}

fn evaluate(function: MathFunction, a: f32, b: f32) -> f32 {
    match function {
        MathFunction::Atan2 => a.atan2(b),
        MathFunction::Cbrt => a.cbrt(),
        MathFunction::Cos => a.cos(),
        MathFunction::Exp => a.exp(),
        MathFunction::Exp2 => a.exp2(),
        MathFunction::Expm1 => a.exp_m1(),
        MathFunction::Fmod => a % b,
        MathFunction::Log => a.ln(),
        MathFunction::Log1p => a.ln_1p(),
        MathFunction::Log2 => a.log2(),
        MathFunction::Pow => a.powf(b),
        MathFunction::Sin => a.sin(),
        MathFunction::Tan => a.tan(),
        MathFunction::Tanh => a.tanh(),
    }
}
