//! The types of values, and the operations that only compute.

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// True or false.
    Bool,
    /// 32 bits. An operator says whether it takes them as signed.
    Word,
    /// A single-precision float.
    Float,
    /// So many floats.
    Vector(u8),
}

/// A function that a driver may have. Each is that of C's library with the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say all")]
pub enum MathFunction {
    Atan2,
    Cbrt,
    Cos,
    Exp,
    Exp2,
    Expm1,
    Fmod,
    Log,
    Log1p,
    Log2,
    Pow,
    Sin,
    Tan,
    Tanh,
}

/// An operation with no effect. Those on words wrap, and are unsigned unless they say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// The sum of two words or two floats.
    Add,
    /// The difference of two words or two floats.
    Subtract,
    /// The product of two words or two floats.
    Multiply,
    /// The quotient of two floats, or of a word and a word that is not zero.
    Divide,
    /// The remainder of a word by a word that is not zero.
    Remainder,
    /// The smaller of two words, or of two floats that are not NaN.
    Min,
    /// The larger of two words, or of two floats that are not NaN.
    Max,
    /// The bits that two words both have.
    BitAnd,
    /// The bits that either of two words has.
    BitOr,
    /// The bits in which two words differ.
    BitXor,
    /// A word shifted left by the low five bits of another.
    ShiftLeft,
    /// A word shifted right by the low five bits of another, with zeros coming in.
    ShiftRight,
    /// The count of a word's leading zeros, which is 32 for zero.
    LeadingZeros,
    /// The count of a word's ones.
    CountOnes,
    /// Whether two words or two floats are equal.
    Equal,
    /// Whether the first word or float is less than the second.
    Less,
    /// The opposite of a boolean.
    Not,
    /// Whether both booleans hold.
    And,
    /// Whether either boolean holds.
    Or,
    /// The second operand if the first holds, and otherwise the third.
    Select,
    /// `a * b + c` of floats or vectors, rounded once or twice.
    MultiplyAdd,
    /// The square root of a float that is not negative.
    Sqrt,
    /// The largest integer that is not above a float.
    Floor,
    /// The nearest integer to a float, and the even one of two.
    Round,
    /// A function that the target [has](crate::Target::accurate_math).
    Math(MathFunction),
    /// The float nearest to a word.
    UnsignedToFloat,
    /// The float nearest to a signed word.
    SignedToFloat,
    /// The integer part of a float, which fits, as a signed word.
    FloatToSigned,
    /// The float that has a word's bits.
    FromBits,
    /// The bits of a float.
    ToBits,
    /// A vector of its operands, or of copies of its only one.
    Pack,
    /// One float of a vector.
    Lane(u8),
}

impl Operator {
    /// The type of the result, given that of the last operand. That of `Pack` is stated.
    pub(super) fn result_type(self, last: Type) -> Type {
        match self {
            Self::Equal | Self::Less => Type::Bool,
            Self::FloatToSigned | Self::ToBits => Type::Word,
            Self::UnsignedToFloat | Self::SignedToFloat | Self::FromBits | Self::Lane(_) => {
                Type::Float
            }
            _ => last,
        }
    }
}
