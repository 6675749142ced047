//! The lanes as names of operations: computing with them writes down a formula.

use std::cell::RefCell;
use std::ops;

use rustc_hash::FxHashMap;

use super::definitions::{half_of_single, single_of_half};
use super::lanes::{Lane, Machine, Real, Word};
use super::primitive::Primitive::{self, *};
use super::primitive::{Kind, Operation, Rounding};

/// Whether the generator of compounds has instructions for `f16`.
const CONVERTS_HALVES: bool = cfg!(target_arch = "x86_64");

pub(crate) struct Symbols;

#[derive(Default)]
struct Recording {
    operations: Vec<Operation>,
    positions: FxHashMap<Operation, usize>,
}

thread_local! {
    /// Operators have no room for a parameter that would say where to write.
    static RECORDING: RefCell<Recording> = RefCell::default();
}

/// The operations that `compute` does on symbols, each once.
pub(super) fn record<R>(compute: impl FnOnce() -> R) -> (Vec<Operation>, R) {
    RECORDING.take();
    let result = compute();
    (RECORDING.take().operations, result)
}

pub(super) fn apply(primitive: Primitive, kind: Kind, operands: &[usize]) -> usize {
    RECORDING.with_borrow_mut(|recording| recording.apply(primitive, kind, operands))
}

pub(super) fn kind_of(position: usize) -> Kind {
    RECORDING.with_borrow(|recording| recording.operations[position].kind)
}

fn all_ones(kind: Kind) -> u64 {
    if kind == Kind::Word { u32::MAX.into() } else { u64::MAX }
}

impl Recording {
    fn apply(&mut self, primitive: Primitive, kind: Kind, operands: &[usize]) -> usize {
        if let Some(same) = self.simplified(primitive, kind, operands) {
            return same;
        }
        let operation = Operation { primitive, kind, operands: operands.into() };
        *self.positions.entry(operation).or_insert_with_key(|operation| {
            self.operations.push(operation.clone());
            self.operations.len() - 1
        })
    }

    fn constant(&self, position: usize) -> Option<u64> {
        if let Constant(bits) = self.operations[position].primitive { Some(bits) } else { None }
    }

    /// What is left where one function's packing meets the next one's unpacking.
    fn simplified(&mut self, primitive: Primitive, kind: Kind, x: &[usize]) -> Option<usize> {
        let first = self.operations[*x.first()?].clone();
        let last = self.constant(x[x.len() - 1]);
        let constant =
            |this: &mut Self, bits: u64| this.apply(Constant(bits & all_ones(kind)), kind, &[]);
        Some(match (primitive, first.primitive, last) {
            (Add | Or | ShiftLeft | ShiftRight(_) | Subtract | Xor, _, Some(0)) => x[0],
            (Multiply, _, Some(1)) => x[0],
            (And, _, Some(bits)) if bits == all_ones(kind) => x[0],
            (LowHalf | Extend(false), _, Some(bits)) => constant(self, bits),
            (HighHalf, _, Some(bits)) => constant(self, bits >> 32),
            (And, Constant(a), Some(b)) => constant(self, a & b),
            (Equals, Constant(a), Some(b)) => constant(self, if a == b { u64::MAX } else { 0 }),
            (Select, Constant(mask), _) => x[if mask == 0 { 2 } else { 1 }],
            (And, ShiftRight(false), Some(0xffff))
                if kind == Kind::Word && self.constant(first.operands[1]) == Some(16) =>
            {
                x[0]
            }
            (LowHalf, Join | Extend(_), _) => first.operands[0],
            (HighHalf, Join, _) => first.operands[1],
            (Xor, Xor, _) if first.operands[1] == x[1] => first.operands[0],
            (Select, Xor, _) if self.constant(first.operands[1]) == Some(u64::MAX) => {
                self.apply(Select, kind, &[first.operands[0], x[2], x[1]])
            }
            (ShiftLeft, ShiftRight(_), Some(amount @ ..32)) if first.operands[1] == x[1] => {
                let kept = constant(self, u64::MAX << amount);
                self.apply(And, kind, &[first.operands[0], kept])
            }
            _ => return None,
        })
    }
}

/// A value, by the position of its operation.
pub(crate) trait Symbol: Copy {
    const KIND: Kind;

    fn at(position: usize) -> Self;
    fn position(self) -> usize;

    fn constant(bits: u64) -> Self {
        Self::at(apply(Constant(bits & all_ones(Self::KIND)), Self::KIND, &[]))
    }
}

macro_rules! applied {
    ($primitive:expr, $($operand:expr),*) => {
        result_of($primitive, &[$($operand.position()),*])
    };
}

fn result_of<T: Symbol>(primitive: Primitive, operands: &[usize]) -> T {
    T::at(apply(primitive, T::KIND, operands))
}

macro_rules! symbols {
    ($($name:ident $kind:ident: $($trait:ident $method:ident $primitive:ident),*;)*) => {$(
        #[derive(Clone, Copy)]
        pub(crate) struct $name(usize);

        impl Symbol for $name {
            const KIND: Kind = Kind::$kind;

            fn at(position: usize) -> Self { Self(position) }
            fn position(self) -> usize { self.0 }
        }

        impl Lane for $name {
            type Mask = Mask;

            fn select(mask: Mask, yes: Self, no: Self) -> Self { applied!(Select, mask, yes, no) }
        }

        impl ops::Not for $name {
            type Output = Self;

            fn not(self) -> Self { applied!(Xor, self, Self::constant(u64::MAX)) }
        }

        $(impl ops::$trait for $name {
            type Output = Self;

            fn $method(self, other: Self) -> Self { applied!($primitive, self, other) }
        })*
    )*};
}

symbols! {
    Mask Mask: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor;
    U32 Word: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Add add Add, Sub sub Subtract, Mul mul Multiply;
    U64 Long: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Add add Add, Sub sub Subtract, Mul mul Multiply;
    F32 Word: Add add FloatAdd, Sub sub FloatSubtract, Mul mul FloatMultiply, Div div FloatDivide;
    F64 Long: Add add FloatAdd, Sub sub FloatSubtract, Mul mul FloatMultiply, Div div FloatDivide;
}

macro_rules! numbers {
    ($word:ident, $real:ident, $bits:literal, $float:ty) => {
        impl Word for $word {
            const BITS: u64 = $bits;

            fn of(bits: u64) -> Self {
                Self::constant(bits)
            }
            fn known(self) -> Option<u64> {
                RECORDING.with_borrow(|recording| recording.constant(self.0))
            }
            fn shift_left(self, amount: Self) -> Self {
                applied!(ShiftLeft, self, amount)
            }
            fn shift_right(self, amount: Self, is_signed: bool) -> Self {
                applied!(ShiftRight(is_signed), self, amount)
            }
            fn rotate_left(self, amount: Self) -> Self {
                applied!(RotateLeft, self, amount)
            }
            fn equals(self, other: Self) -> Mask {
                applied!(Equals, self, other)
            }
            fn less(self, other: Self, is_signed: bool) -> Mask {
                applied!(Less(is_signed), self, other)
            }
            fn minimum(self, other: Self, is_signed: bool) -> Self {
                applied!(Minimum(is_signed), self, other)
            }
            fn maximum(self, other: Self, is_signed: bool) -> Self {
                applied!(Maximum(is_signed), self, other)
            }
            fn divide(self, other: Self, is_signed: bool) -> Self {
                applied!(Divide(is_signed), self, other)
            }
        }

        impl ops::Neg for $real {
            type Output = Self;

            fn neg(self) -> Self {
                applied!(Xor, self, Self::constant(Self::SIGN))
            }
        }

        impl Real for $real {
            type Bits = $word;

            fn of(value: f64) -> Self {
                Self::constant((value as $float).to_bits().into())
            }
            fn bits(self) -> $word {
                $word(self.0)
            }
            fn of_bits(bits: $word) -> Self {
                Self(bits.0)
            }
            fn fused(self, factor: Self, addend: Self) -> Self {
                applied!(Fused, self, factor, addend)
            }
            fn root(self) -> Self {
                applied!(Root, self)
            }
            fn rounded(self, rounding: Rounding) -> Self {
                applied!(Rounded(rounding), self)
            }
            fn equals(self, other: Self) -> Mask {
                applied!(FloatEquals, self, other)
            }
            fn less(self, other: Self) -> Mask {
                applied!(FloatLess, self, other)
            }
            fn at_most(self, other: Self) -> Mask {
                applied!(FloatAtMost, self, other)
            }
            fn if_less(self, other: Self) -> Self {
                applied!(IfLess, self, other)
            }
            fn if_greater(self, other: Self) -> Self {
                applied!(IfGreater, self, other)
            }
            fn maximum(self, other: Self) -> Self {
                applied!(FloatMaximum, self, other)
            }
            fn minimum(self, other: Self) -> Self {
                applied!(FloatMinimum, self, other)
            }
        }
    };
}

numbers!(U32, F32, 32, f32);
numbers!(U64, F64, 64, f64);

impl Machine for Symbols {
    type Mask = Mask;
    type U32 = U32;
    type U64 = U64;
    type F32 = F32;
    type F64 = F64;

    fn extend(word: U32, is_signed: bool) -> U64 {
        applied!(Extend(is_signed), word)
    }
    fn low_half(word: U64) -> U32 {
        applied!(LowHalf, word)
    }
    fn promote(single: F32) -> F64 {
        applied!(Promote, single)
    }
    fn demote(double: F64) -> F32 {
        applied!(Demote, double)
    }
    fn single_of_signed(word: U32) -> F32 {
        applied!(FloatOfSigned, word)
    }
    fn double_of_signed(word: U32) -> F64 {
        applied!(FloatOfSigned, word)
    }
    fn signed_of_single(single: F32) -> U32 {
        applied!(SignedOfSingle, single)
    }
    fn long_of_double(double: F64, is_signed: bool) -> U64 {
        applied!(LongOfDouble(is_signed), double)
    }
    fn single_of_long(word: U64, is_signed: bool) -> F32 {
        applied!(SingleOfLong(is_signed), word)
    }
    fn single_of_half(word: U32) -> F32 {
        if CONVERTS_HALVES { applied!(SingleOfHalf, word) } else { single_of_half::<Self>(word) }
    }
    fn half_of_single(single: F32) -> U32 {
        if CONVERTS_HALVES {
            applied!(HalfOfSingle, single)
        } else {
            half_of_single::<Self>(single)
        }
    }
}
