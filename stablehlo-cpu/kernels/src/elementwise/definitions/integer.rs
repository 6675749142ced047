//! The functions of booleans, and of integers of 8 to 64 bits. Arithmetic wraps.

use stablehlo_ir::BinaryOp::*;
use stablehlo_ir::ElementType::{self, Bool, I8, I16, I32, I64, U8, U16, U32, U64};
use stablehlo_ir::UnaryOp::{Abs, Negate, Not, Popcnt, Sign};
use stablehlo_ir::op::ComparisonDirection::{Eq, Le, Lt, Ne};

use super::bits::{double_of_word, extended, low_bits};
use super::macros::{binary, unary};
use crate::elementwise::element::{Boolean, Consumer, Element, MaskOf, Value};
use crate::elementwise::function::Function::{self, Binary, Compare, RotateLeft, Unary};
use crate::elementwise::lanes::{Lane, Machine, Real, Word};

pub(super) fn define<C: Consumer>(
    c: C,
    function: Function,
    element: ElementType,
) -> Option<C::Output> {
    match (element, function) {
        (Bool, Unary(Not)) => unary!(c, Boolean => Boolean, |a| !a),
        (Bool, Binary(And | Minimum | Multiply)) => binary!(c, Boolean => Boolean, |a, b| a & b),
        (Bool, Binary(Add | Maximum | Or)) => binary!(c, Boolean => Boolean, |a, b| a | b),
        (Bool, Binary(Xor) | Compare(Ne)) => binary!(c, Boolean => Boolean, |a, b| a ^ b),
        (Bool, Compare(Le)) => binary!(c, Boolean => Boolean, |a, b| !a | b),
        (Bool, Compare(Lt)) => binary!(c, Boolean => Boolean, |a, b| !a & b),
        (Bool, Compare(Eq)) => binary!(c, Boolean => Boolean, |a, b| !(a ^ b)),
        (I32 | U32, RotateLeft) => binary!(c, u32 => u32, |a, b| a.rotate_left(b)),
        (I64 | U64, RotateLeft) => binary!(c, u64 => u64, |a, b| a.rotate_left(b)),
        (I32, Binary(Divide | Remainder)) => of_words::<C, true>(c, function),
        (U32, Binary(Divide | Remainder)) => of_words::<C, false>(c, function),
        (I64, Binary(Divide | Remainder)) => of_longs::<C, true>(c, function),
        (U64, Binary(Divide | Remainder)) => of_longs::<C, false>(c, function),
        (I8, _) => of_any::<C, u8, true>(c, function),
        (U8, _) => of_any::<C, u8, false>(c, function),
        (I16, _) => of_any::<C, u16, true>(c, function),
        (U16, _) => of_any::<C, u16, false>(c, function),
        (I32, _) => of_any::<C, u32, true>(c, function),
        (U32, _) => of_any::<C, u32, false>(c, function),
        (I64, _) => of_any::<C, u64, true>(c, function),
        (U64, _) => of_any::<C, u64, false>(c, function),
        _ => None,
    }
}

fn of_any<C: Consumer, E: Element, const SIGNED: bool>(
    c: C,
    function: Function,
) -> Option<C::Output>
where
    Value<C, E>: Word<Mask = MaskOf<C>>,
{
    macro_rules! wide {
        ($x:expr) => {
            extended::<_, E>($x, SIGNED)
        };
    }
    match function {
        Unary(Abs) if SIGNED => unary!(c, E => E, |a| wide!(a).maximum(negated(wide!(a)), true)),
        Unary(Sign) if SIGNED => {
            unary!(c, E => E, |a| wide!(a).minimum(Word::of(1), true).maximum(Word::of(u64::MAX), true))
        }
        Binary(Maximum) => binary!(c, E => E, |a, b| wide!(a).maximum(wide!(b), SIGNED)),
        Binary(Minimum) => binary!(c, E => E, |a, b| wide!(a).minimum(wide!(b), SIGNED)),
        Compare(Le) => binary!(c, E => Boolean, |a, b| !wide!(b).less(wide!(a), SIGNED)),
        Compare(Lt) => binary!(c, E => Boolean, |a, b| wide!(a).less(wide!(b), SIGNED)),
        _ => of_either_sign::<C, E>(c, function),
    }
}

fn of_either_sign<C: Consumer, E: Element>(c: C, function: Function) -> Option<C::Output>
where
    Value<C, E>: Word<Mask = MaskOf<C>>,
{
    match function {
        Unary(Negate) => unary!(c, E => E, |a| negated(a)),
        Unary(Not) => unary!(c, E => E, |a| !a),
        Unary(Popcnt) => unary!(c, E => E, |a| ones(a)),
        Binary(Add) => binary!(c, E => E, |a, b| a + b),
        Binary(And) => binary!(c, E => E, |a, b| a & b),
        Binary(Multiply) => binary!(c, E => E, |a, b| a * b),
        Binary(Or) => binary!(c, E => E, |a, b| a | b),
        Binary(ShiftLeft) => binary!(c, E => E, |a, b| a.shift_left(b)),
        Binary(ShiftRightArithmetic) => {
            binary!(c, E => E, |a, b| extended::<_, E>(a, true).shift_right(b, true))
        }
        Binary(ShiftRightLogical) => binary!(c, E => E, |a, b| a.shift_right(b, false)),
        Binary(Subtract) => binary!(c, E => E, |a, b| a - b),
        Binary(Xor) => binary!(c, E => E, |a, b| a ^ b),
        Compare(Eq) => binary!(c, E => Boolean, |a, b| a.equals(b)),
        Compare(Ne) => binary!(c, E => Boolean, |a, b| !a.equals(b)),
        _ => None,
    }
}

#[inline(always)]
fn negated<W: Word>(x: W) -> W {
    W::of(0) - x
}

/// Counts within pairs of bits, then fours, then bytes, which a product adds up.
#[inline(always)]
fn ones<W: Word>(x: W) -> W {
    let (down, each_byte) = (
        |x: W, count| x.shift_right(W::of(count), false),
        |byte: u64| W::of(byte * (u64::MAX / 0xff)),
    );
    let pairs = x - (down(x, 1) & each_byte(0x55));
    let fours = (pairs & each_byte(0x33)) + (down(pairs, 2) & each_byte(0x33));
    down(((fours + down(fours, 4)) & each_byte(0x0f)) * each_byte(1), W::BITS - 8)
}

/// A divisor of zero gives all bits set, and leaves the dividend as the remainder.
macro_rules! division {
    ($c:ident, $function:expr, $ty:ty, $quotient:expr) => {
        match $function {
            Binary(Divide) => binary!($c, $ty => $ty, |a, b| {
                Lane::select(b.equals(Word::of(0)), Word::of(u64::MAX), $quotient(a, b))
            }),
            _ => binary!($c, $ty => $ty, |a, b| a - $quotient(a, b) * b),
        }
    };
}

fn of_words<C: Consumer, const SIGNED: bool>(c: C, function: Function) -> Option<C::Output> {
    division!(c, function, u32, word_quotient::<C::Machine, SIGNED>)
}

fn of_longs<C: Consumer, const SIGNED: bool>(c: C, function: Function) -> Option<C::Output> {
    division!(c, function, u64, long_quotient::<_, SIGNED>)
}

/// A quotient in `f64` has the right whole part, and can be vectorised.
#[inline(always)]
fn word_quotient<M: Machine, const SIGNED: bool>(a: M::U32, b: M::U32) -> M::U32 {
    /// Enough to lift an exact quotient over its rounding errors, and no other to the next.
    const NUDGE: f64 = 1.0 + 1.0 / (1u64 << 40) as f64;
    let dividend = double_of_word::<M>(a, SIGNED);
    low_bits::<M>(match b.known() {
        Some(bits) if SIGNED => dividend * Real::of(NUDGE / f64::from(bits as i32)),
        Some(bits) => dividend * Real::of(NUDGE / bits as f64),
        None => dividend / double_of_word::<M>(b, SIGNED),
    })
}

#[inline(always)]
fn long_quotient<W: Word, const SIGNED: bool>(a: W, b: W) -> W {
    let divisor = W::select(b.equals(W::of(0)), W::of(1), b);
    if !SIGNED {
        return a.divide(divisor, false);
    }
    let is_minus_one = b.equals(W::of(u64::MAX));
    W::select(is_minus_one, negated(a), a).divide(W::select(is_minus_one, W::of(1), divisor), true)
}
