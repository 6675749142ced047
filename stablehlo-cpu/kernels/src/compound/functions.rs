//! The instructions of each function that a compound can have.

use stablehlo_ir::BinaryOp::*;
use stablehlo_ir::ElementType::{self, Bool, F32, F64, I32, U32};
use stablehlo_ir::UnaryOp::*;
use stablehlo_ir::op::ComparisonDirection::{Eq, Le, Lt, Ne};

use super::assembler::{LOAD, Opcode, Place, Register};
use super::term::Term;
use super::writer::{SCRATCH, Writer};
use crate::elementwise::Function::{
    self, Binary, Bitcast, Compare, Convert, RotateLeft, Select, Unary,
};

const AND: Opcode = Opcode::float(0x54, 4);
const OR: Opcode = Opcode::float(0x56, 4);
const XOR: Opcode = Opcode::float(0x57, 4);
const SUBTRACT: Opcode = Opcode::packed(1, 0xfa);
const EQUAL: Opcode = Opcode::packed(1, 0x76);
const SHIFT_LEFT: Opcode = Opcode::packed(2, 0x47);
const SHIFT_RIGHT: Opcode = Opcode::packed(2, 0x45);
/// Takes its second operand where the register in its immediate is set.
const BLEND: Opcode = Opcode::packed(3, 0x4a);
const COMPARE: u8 = 0xc2;
const UNORDERED: u8 = 3;

/// The one instruction of a binary function, if there is one.
fn instruction(function: Function, element: ElementType) -> Option<Opcode> {
    let Binary(op) = function else { return None };
    let float = |byte| Opcode::float(byte, element.byte_width());
    Some(match (op, element) {
        (Add, F32 | F64) => float(0x58),
        (Divide, F32 | F64) => float(0x5e),
        (Multiply, F32 | F64) => float(0x59),
        (Subtract, F32 | F64) => float(0x5c),
        (And, Bool | I32 | U32) => AND,
        (Or, Bool | I32 | U32) => OR,
        (Xor, Bool | I32 | U32) => XOR,
        (Add, I32 | U32) => Opcode::packed(1, 0xfe),
        (Maximum, I32) => Opcode::packed(2, 0x3d),
        (Maximum, U32) => Opcode::packed(2, 0x3f),
        (Minimum, I32) => Opcode::packed(2, 0x39),
        (Minimum, U32) => Opcode::packed(2, 0x3b),
        (Multiply, I32 | U32) => Opcode::packed(2, 0x40),
        (ShiftLeft, I32 | U32) => SHIFT_LEFT,
        (ShiftRightArithmetic, I32 | U32) => Opcode::packed(2, 0x46),
        (ShiftRightLogical, I32 | U32) => SHIFT_RIGHT,
        (Subtract, I32 | U32) => SUBTRACT,
        _ => return None,
    })
}

pub(super) fn lane_width(function: Function, element: ElementType) -> Option<usize> {
    let has_sequence = matches!(
        (function, element),
        (
            Unary(Abs | Ceil | Floor | Negate | RoundNearestEven | Sqrt)
                | Binary(Maximum | Minimum),
            F32 | F64
        ) | (Bitcast(_), Bool | F32 | F64 | I32 | U32)
            | (Compare(Eq | Le | Lt | Ne) | Select, F32 | I32 | U32)
            | (Convert(F32 | I32 | U32), Bool | I32)
            | (Convert(I32), U32)
            | (Unary(Not), Bool | I32 | U32)
            | (RotateLeft, I32 | U32)
    );
    (has_sequence || instruction(function, element).is_some()).then(|| element.byte_width().max(4))
}

impl Writer {
    /// The first operand is a register, as are all of three. `target` may be the first scratch one.
    pub(super) fn function(&mut self, term: &Term, target: Register, x: &[Place]) {
        let (function, element, width) = (term.function, term.element, self.width);
        let (a, b) = (self.in_register(x[0], 0), x[x.len() - 1]);
        let float = |byte| Opcode::float(byte, width);
        let sign = 1 << (8 * width - 1);
        let (opcode, second) = match (function, element) {
            _ if let Some(opcode) = instruction(function, element) => (opcode, b),
            (Unary(Abs), _) => (AND, self.constant(!sign)),
            (Unary(Negate), _) => (XOR, self.constant(sign)),
            (Unary(Not), _) => (XOR, self.constant(!0)),
            (Convert(F32), Bool) => (AND, self.constant(1f32.to_bits().into())),
            (Convert(_), Bool) => (AND, self.constant(1)),
            (Unary(op @ (Ceil | Floor | RoundNearestEven)), _) => {
                let direction = u8::from(op == Floor) + 2 * u8::from(op == Ceil);
                return self
                    .body
                    .op(Opcode::packed(3, 8 + u8::from(width == 8)), target, 0, b)
                    .immediate(8 | direction);
            }
            (Unary(Sqrt), _) => return self.unary(float(0x51), target, b),
            (Convert(F32), _) => return self.unary(float(0x5b), target, b),
            (Select, _) => {
                let on_false = self.in_register(x[2], 2);
                return self.body.op(BLEND, target, on_false, x[1]).immediate(a << 4);
            }
            (Binary(op), _) => return self.extreme(op == Maximum, target, a, b),
            (Compare(direction), F32) => {
                let predicate = [(Lt, 1), (Le, 2), (Ne, 4)]
                    .iter()
                    .find(|pair| pair.0 == direction)
                    .map_or(0, |pair| pair.1);
                return self.body.op(float(COMPARE), target, a, b).immediate(predicate);
            }
            (Compare(_), _) => return self.compare_integers(term, target, a, b),
            (RotateLeft, _) => return self.rotate(target, a, b),
            _ => return self.unary(LOAD, target, b),
        };
        self.body.op(opcode, target, a, second);
    }

    fn unary(&mut self, opcode: Opcode, target: Register, operand: Place) {
        self.body.op(opcode, target, 0, operand);
    }

    /// As `Real::larger` and `Real::smaller`.
    fn extreme(&mut self, is_maximum: bool, target: Register, a: Register, b: Place) {
        let (width, [one, other]) = (self.width, SCRATCH);
        let (opcode, join) = if is_maximum {
            (Opcode::float(0x5f, width), AND)
        } else {
            (Opcode::float(0x5d, width), OR)
        };
        let nan =
            self.constant(if width == 4 { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() });
        let b = self.in_register(b, 1);
        self.body.op(opcode, one, a, Place::Register(b)).op(opcode, other, b, Place::Register(a));
        self.body.op(join, one, one, Place::Register(other));
        self.body
            .op(Opcode::float(COMPARE, width), other, a, Place::Register(b))
            .immediate(UNORDERED);
        self.body.op(BLEND, target, one, nan).immediate(other << 4);
    }

    /// `a <= b` is `min(a, b) == a`, and `a < b` is `max(a, b) != a`.
    fn compare_integers(&mut self, term: &Term, target: Register, a: Register, mut b: Place) {
        let extreme = match term.function {
            Compare(Le) => instruction(Binary(Minimum), term.element),
            Compare(Lt) => instruction(Binary(Maximum), term.element),
            _ => None,
        };
        if let Some(opcode) = extreme {
            self.body.op(opcode, SCRATCH[1], a, b);
            b = Place::Register(SCRATCH[1]);
        }
        self.body.op(EQUAL, target, a, b);
        if matches!(term.function, Compare(Lt | Ne)) {
            let all_ones = self.constant(!0);
            self.body.op(XOR, target, target, all_ones);
        }
    }

    /// The amount is at most 32.
    fn rotate(&mut self, target: Register, a: Register, amount: Place) {
        let (bits, [left, right]) = (self.constant(32), SCRATCH);
        self.body.op(LOAD, right, 0, bits).op(SUBTRACT, right, right, amount);
        self.body.op(SHIFT_RIGHT, right, a, Place::Register(right)).op(SHIFT_LEFT, left, a, amount);
        self.body.op(OR, target, left, Place::Register(right));
    }
}
