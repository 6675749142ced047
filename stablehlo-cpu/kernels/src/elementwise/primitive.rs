//! The few operations that generated code is made of. Every elementwise function is some of them.

use smallvec::SmallVec;

/// What a value is. Floats and integers are both words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// True or false.
    Mask,
    /// 32 bits.
    Word,
    /// 64 bits.
    Long,
}

/// Which whole number a float becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "they are IEEE 754's")]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
}

/// Each does what the method of that name in `lanes.rs` does. A `bool` says whether it is signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the methods have the documentation")]
pub enum Primitive {
    /// An element of the source at this position, with zeros above.
    Input(usize),
    Constant(u64),
    Select,
    And,
    Or,
    Xor,

    Add,
    Subtract,
    Multiply,
    Divide(bool),
    ShiftLeft,
    ShiftRight(bool),
    RotateLeft,
    Equals,
    Less(bool),
    Minimum(bool),
    Maximum(bool),

    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    Fused,
    Root,
    Rounded(Rounding),
    FloatEquals,
    FloatLess,
    FloatAtMost,
    IfLess,
    IfGreater,
    FloatMinimum,
    FloatMaximum,

    Extend(bool),
    LowHalf,
    HighHalf,
    /// The long whose low and high halves are its operands.
    Join,
    Promote,
    Demote,
    /// To the float of the result's width.
    FloatOfSigned,
    SignedOfSingle,
    LongOfDouble(bool),
    SingleOfLong(bool),
    SingleOfHalf,
    HalfOfSingle,
}

impl Primitive {
    /// Whether it reads its operands as floats.
    pub fn takes_floats(self) -> bool {
        use Primitive::*;
        let computes = matches!(
            self,
            FloatAdd | FloatSubtract | FloatMultiply | FloatDivide | Fused | Root | Rounded(_)
        );
        let compares = matches!(
            self,
            FloatEquals
                | FloatLess
                | FloatAtMost
                | IfLess
                | IfGreater
                | FloatMinimum
                | FloatMaximum
        );
        let converts =
            matches!(self, Promote | Demote | SignedOfSingle | LongOfDouble(_) | HalfOfSingle);
        computes || compares || converts
    }
}

/// A primitive, applied to earlier operations by their positions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    /// What it does.
    pub primitive: Primitive,
    /// What it gives.
    pub kind: Kind,
    /// What it takes.
    pub operands: SmallVec<[usize; 3]>,
}
