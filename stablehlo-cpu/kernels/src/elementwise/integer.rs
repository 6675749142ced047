//! The loops on booleans and on 32- and 64-bit integers. Arithmetic wraps.

use stablehlo_ir::BinaryOp::*;
use stablehlo_ir::ElementType::{self, Bool, I32, I64, U32, U64};
use stablehlo_ir::UnaryOp::*;
use stablehlo_ir::op::ComparisonDirection::{Eq, Ne};

use super::function::Function::{self, Binary, Compare, RotateLeft, Unary};
use super::function::Map;
use super::math::low_bits;

/// The functions that depend on the sign.
macro_rules! ordered {
    ($function:expr, $ty:ty) => {
        match $function {
            Binary(Divide) => binary!(|a: $ty, b| if b == 0 { !0 } else { a.wrapping_div(b) }),
            Binary(Maximum) => binary!(|a: $ty, b| a.max(b)),
            Binary(Minimum) => binary!(|a: $ty, b| a.min(b)),
            Binary(Remainder) => binary!(|a: $ty, b| if b == 0 { a } else { a.wrapping_rem(b) }),
            Compare(direction) => comparison!(direction, $ty),
            _ => return None,
        }
    };
}

macro_rules! functions {
    ($function:expr, $is_signed:expr, $signed:ty, $ty:ty) => {{
        const BITS: $ty = <$ty>::BITS as $ty;
        match $function {
            Unary(Abs) if $is_signed => unary!(|a: $signed| a.wrapping_abs()),
            Unary(Negate) => unary!(|a: $ty| a.wrapping_neg()),
            Unary(Not) => unary!(|a: $ty| !a),
            Unary(Sign) if $is_signed => unary!(|a: $signed| a.signum()),
            Binary(Add) => binary!(|a: $ty, b| a.wrapping_add(b)),
            Binary(And) => binary!(|a: $ty, b| a & b),
            Binary(Multiply) => binary!(|a: $ty, b| a.wrapping_mul(b)),
            Binary(Or) => binary!(|a: $ty, b| a | b),
            Binary(ShiftLeft) => binary!(|a: $ty, b| if b < BITS { a << b } else { 0 }),
            Binary(ShiftRightArithmetic) => binary!(|a: $ty, b| a as $signed >> b.min(BITS - 1)),
            Binary(ShiftRightLogical) => binary!(|a: $ty, b| if b < BITS { a >> b } else { 0 }),
            Binary(Subtract) => binary!(|a: $ty, b| a.wrapping_sub(b)),
            Binary(Xor) => binary!(|a: $ty, b| a ^ b),
            RotateLeft => binary!(|a: $ty, b| a.rotate_left(b as u32)),
            _ if $is_signed => ordered!($function, $signed),
            _ => ordered!($function, $ty),
        }
    }};
}

pub(super) fn function(function: Function, element: ElementType) -> Option<Map> {
    Some(match (element, function) {
        // A quotient in `f64` has the right whole part, and can be vectorised.
        (I32, Binary(Divide)) => binary!(|a: i32, b| if b == 0 { !0 } else { quotient(a, b) }),
        (U32, Binary(Divide)) => binary!(|a: u32, b| if b == 0 { !0 } else { quotient(a, b) }),
        (I32, Binary(Remainder)) => {
            binary!(|a: i32, b| a.wrapping_sub(b.wrapping_mul(quotient(a, b) as i32)))
        }
        (U32, Binary(Remainder)) => {
            binary!(|a: u32, b| a.wrapping_sub(b.wrapping_mul(quotient(a, b))))
        }
        (I32 | U32, _) => functions!(function, element == I32, i32, u32),
        (I64 | U64, _) => functions!(function, element == I64, i64, u64),
        (Bool, Unary(Not)) => unary!(|a: u8| !a & 1),
        (Bool, Binary(And)) => binary!(|a: u8, b| a & b & 1),
        (Bool, Binary(Or)) => binary!(|a: u8, b| (a | b) & 1),
        (Bool, Binary(Xor) | Compare(Ne)) => binary!(|a: u8, b| (a ^ b) & 1),
        (Bool, Compare(Eq)) => binary!(|a: u8, b| !(a ^ b) & 1),
        _ => return None,
    })
}

#[inline(always)]
fn quotient<T: Into<f64>>(a: T, b: T) -> u32 {
    low_bits(a.into() / b.into())
}

/// The steps of counter-based random generators, on 32 bits.
pub(super) fn chain(first: Function, second: Function) -> Option<Map> {
    Some(match (first, second) {
        (Binary(Add), Binary(Add)) => {
            ternary!(|a: u32, b: u32, c| a.wrapping_add(b).wrapping_add(c))
        }
        (RotateLeft, Binary(Xor)) => ternary!(|a: u32, b: u32, c| a.rotate_left(b) ^ c),
        _ => return None,
    })
}
