//! Values with Rust's operators, so that the arithmetic of a kernel reads as arithmetic.

use std::ops;

use super::builder::Builder;
use super::ir::{Expression, Value};
use super::operator::{Operator, Type};

/// A value of the kernel, or a constant of Rust's for one.
pub(crate) trait Operand<T>: Copy {
    fn value_in(self, builder: &Builder) -> Value;
}

pub(crate) trait Typed<'k>: Copy {
    fn wrap(builder: &'k Builder<'k>, value: Value) -> Self;
}

macro_rules! typed_values {
    ($($name:ident $constant:ident $maker:ident $ty:ident $bits:expr;)*) => {$(
        #[derive(Clone, Copy)]
        pub(crate) struct $name<'k> {
            pub(crate) builder: &'k Builder<'k>,
            pub(crate) value: Value,
        }

        impl<'k> Typed<'k> for $name<'k> {
            fn wrap(builder: &'k Builder<'k>, value: Value) -> Self {
                Self { builder, value }
            }
        }

        impl<'k> Operand<$name<'k>> for $name<'k> {
            fn value_in(self, _: &Builder) -> Value {
                self.value
            }
        }

        impl Operand<$name<'_>> for $constant {
            fn value_in(self, builder: &Builder) -> Value {
                builder.pure(Type::$ty, Expression::Constant($bits(self)))
            }
        }

        impl<'k> Builder<'k> {
            pub(crate) fn $maker(&'k self, constant: $constant) -> $name<'k> {
                $name::wrap(self, Operand::<$name>::value_in(constant, self))
            }
        }

        impl<'k> $name<'k> {
            pub(crate) fn unary<T: Typed<'k>>(self, operator: Operator) -> T {
                T::wrap(self.builder, self.builder.apply(operator, &[self.value]))
            }

            pub(crate) fn binary<T: Typed<'k>>(self, operator: Operator, other: impl Operand<Self>) -> T {
                let operands = [self.value, other.value_in(self.builder)];
                T::wrap(self.builder, self.builder.apply(operator, &operands))
            }
        }
    )*};
}

typed_values! {
    Bit bool bit Bool u32::from;
    Word u32 word Word u32::from;
    Float f32 float Float f32::to_bits;
}

macro_rules! operators {
    ($($name:ident: $($trait:ident $method:ident $operator:ident),*;)*) => {$($(
        impl<T: Operand<Self>> ops::$trait<T> for $name<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Operator::$operator, other)
            }
        }
    )*)*};
}

operators! {
    Bit: BitAnd bitand And, BitOr bitor Or;
    Word: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder,
        BitAnd bitand BitAnd, BitOr bitor BitOr, BitXor bitxor BitXor;
    Float: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide;
}

macro_rules! shifts {
    ($($trait:ident $method:ident $operator:ident),*) => {$(
        impl<T: Operand<Self>> ops::$trait<T> for Word<'_> {
            type Output = Self;

            /// Drivers refuse a constant amount of 32 or more.
            #[expect(clippy::suspicious_arithmetic_impl)]
            fn $method(self, amount: T) -> Self {
                let amount = Self::wrap(self.builder, amount.value_in(self.builder));
                self.binary(Operator::$operator, if amount.known().is_some() { amount & 31 } else { amount })
            }
        }
    )*};
}

shifts!(Shl shl ShiftLeft, Shr shr ShiftRight);

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = f32::INFINITY.to_bits();

impl ops::Not for Bit<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Operator::Not)
    }
}

impl ops::Neg for Word<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.builder.word(0) - self
    }
}

impl ops::Neg for Float<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        (self.to_bits() ^ SIGN).as_float()
    }
}

impl<'k> Bit<'k> {
    fn choose<T: Typed<'k>>(self, yes: impl Operand<T>, no: impl Operand<T>) -> T {
        let operands = [self.value, yes.value_in(self.builder), no.value_in(self.builder)];
        T::wrap(self.builder, self.builder.apply(Operator::Select, &operands))
    }

    pub(crate) fn word(self, yes: impl Operand<Word<'k>>, no: impl Operand<Word<'k>>) -> Word<'k> {
        self.choose(yes, no)
    }

    /// It chooses among bits, or a driver could make a `max` of it, which drops NaN.
    pub(crate) fn float(
        self,
        yes: impl Operand<Float<'k>>,
        no: impl Operand<Float<'k>>,
    ) -> Float<'k> {
        let bits = |value| Float::wrap(self.builder, value).to_bits();
        self.word(bits(yes.value_in(self.builder)), bits(no.value_in(self.builder))).as_float()
    }

    pub(crate) fn then(self, action: impl FnOnce()) {
        self.builder.branch(self.value, action, || {});
    }
}

impl<'k> Word<'k> {
    pub(crate) fn known(self) -> Option<u32> {
        self.builder.known_bits(self.value)
    }

    pub(crate) fn equals(self, other: impl Operand<Self>) -> Bit<'k> {
        self.binary(Operator::Equal, other)
    }

    pub(crate) fn below(self, other: impl Operand<Self>) -> Bit<'k> {
        self.binary(Operator::Less, other)
    }

    pub(crate) fn above(self, other: impl Operand<Self>) -> Bit<'k> {
        Self::wrap(self.builder, other.value_in(self.builder)).below(self)
    }

    pub(crate) fn has(self, bits: u32) -> Bit<'k> {
        !(self & bits).equals(0)
    }

    pub(crate) fn min(self, other: impl Operand<Self>) -> Self {
        self.binary(Operator::Min, other)
    }

    pub(crate) fn max(self, other: impl Operand<Self>) -> Self {
        self.binary(Operator::Max, other)
    }

    pub(crate) fn leading_zeros(self) -> Self {
        self.unary(Operator::LeadingZeros)
    }

    /// The float with these bits.
    pub(crate) fn as_float(self) -> Float<'k> {
        self.unary(Operator::FromBits)
    }

    /// Runs `body` this many times, which is at most `most`.
    pub(crate) fn times(self, most: usize, body: impl FnOnce(Self)) {
        self.builder.repeat(self.value, most, |turn| body(Self::wrap(self.builder, turn)));
    }

    /// What `step` makes of `first` in this many turns, which are at most `most`.
    pub(crate) fn fold(
        self,
        most: usize,
        first: &[Self],
        step: impl FnOnce(Self, &[Self]) -> Vec<Self>,
    ) -> Vec<Self> {
        let builder = self.builder;
        let state: Vec<_> = first.iter().map(|word| builder.variable(word.value)).collect();
        let read = || {
            state
                .iter()
                .map(|&variable| Self::wrap(builder, builder.read(variable)))
                .collect::<Vec<_>>()
        };
        self.times(most, |turn| {
            state
                .iter()
                .zip(step(turn, &read()))
                .for_each(|(&to, next)| builder.assign(to, next.value));
        });
        read()
    }
}

impl<'k> Float<'k> {
    pub(crate) fn to_bits(self) -> Word<'k> {
        self.unary(Operator::ToBits)
    }

    /// The bits without the sign, which order as the magnitudes do.
    pub(crate) fn magnitude(self) -> Word<'k> {
        self.to_bits() & !SIGN
    }

    pub(crate) fn abs(self) -> Self {
        self.magnitude().as_float()
    }

    pub(crate) fn is_nan(self) -> Bit<'k> {
        self.magnitude().above(INFINITY)
    }

    pub(crate) fn is_infinite(self) -> Bit<'k> {
        self.magnitude().equals(INFINITY)
    }

    pub(crate) fn is_finite(self) -> Bit<'k> {
        self.magnitude().below(INFINITY)
    }

    pub(crate) fn is_zero(self) -> Bit<'k> {
        self.magnitude().equals(0)
    }

    pub(crate) fn has_sign(self) -> Bit<'k> {
        self.to_bits().has(SIGN)
    }

    pub(crate) fn with_sign_of(self, other: Self) -> Self {
        (self.magnitude() | (other.to_bits() & SIGN)).as_float()
    }

    pub(crate) fn negated_if(self, condition: Bit<'k>) -> Self {
        (self.to_bits() ^ condition.word(SIGN, 0)).as_float()
    }

    /// For operands that are not NaN.
    pub(crate) fn below(self, other: impl Operand<Self>) -> Bit<'k> {
        self.binary(Operator::Less, other)
    }

    /// For operands that are not NaN.
    pub(crate) fn equals(self, other: impl Operand<Self>) -> Bit<'k> {
        self.binary(Operator::Equal, other)
    }

    /// For a value that is not NaN.
    pub(crate) fn clamp(self, low: f32, high: f32) -> Self {
        self.binary::<Self>(Operator::Max, low).binary(Operator::Min, high)
    }

    pub(crate) fn round(self) -> Self {
        self.unary(Operator::Round)
    }

    /// The same value, of which a driver that does not keep to IEEE 754 can assume nothing.
    pub(crate) fn hidden(self) -> Self {
        if self.builder.target.strict_floats {
            return self;
        }
        let zero = Word::wrap(self.builder, self.builder.pure(Type::Word, Expression::GroupId(2)));
        (self.to_bits() ^ zero).as_float()
    }

    /// The polynomial with these coefficients, the constant one first.
    pub(crate) fn polynomial(self, coefficients: &[f32]) -> Self {
        let (&highest, lower) = coefficients.split_last().expect("a polynomial has a term");
        lower
            .iter()
            .rev()
            .fold(self.builder.float(highest), |sum, &next| sum.multiply_add(self, next))
    }

    pub(crate) fn multiply_add(
        self,
        factor: impl Operand<Self>,
        addend: impl Operand<Self>,
    ) -> Self {
        let operands = [self.value, factor.value_in(self.builder), addend.value_in(self.builder)];
        Self::wrap(self.builder, self.builder.apply(Operator::MultiplyAdd, &operands))
    }
}
