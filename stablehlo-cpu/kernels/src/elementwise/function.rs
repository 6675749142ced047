//! The elementwise functions, and the type of their loops.

use stablehlo_ir::op::ComparisonDirection;
use stablehlo_ir::{BinaryOp, ElementType, UnaryOp};

/// Fills `out` from operands with as many elements. One element may stand for a whole operand: for
/// either of two, or for the second and third of three. Operands beyond the op's are ignored.
pub type Map = fn(out: &mut [u8], operands: &[&[u8]; 3]);

/// What is computed from one element of each operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// The StableHLO op.
    Unary(UnaryOp),
    /// The StableHLO op.
    Binary(BinaryOp),
    /// The same bits as another type of that width.
    Bitcast(ElementType),
    /// Equal, not equal, less, or less or equal; not in total order.
    Compare(ComparisonDirection),
    /// The StableHLO op, to this type.
    Convert(ElementType),
    /// The error function.
    Erf,
    /// The first operand's bits, rotated by the second, which is at most their number.
    RotateLeft,
    /// The StableHLO op.
    Select,
}

impl Function {
    /// Roughly the picoseconds that an element takes.
    pub fn cost(self) -> usize {
        use UnaryOp::*;
        match self {
            Self::Unary(Sqrt | Rsqrt) | Self::Binary(BinaryOp::Divide) => 200,
            Self::Binary(BinaryOp::Power | BinaryOp::Remainder) => 4000,
            _ if self.is_approximate() => 600,
            _ => 60,
        }
    }

    /// Whether the result may be a few units in the last place from the nearest.
    pub fn is_approximate(self) -> bool {
        use UnaryOp::*;
        matches!(
            self,
            Self::Erf
                | Self::Binary(BinaryOp::Power)
                | Self::Unary(
                    Cosine
                        | Exponential
                        | ExponentialMinusOne
                        | Log
                        | LogPlusOne
                        | Logistic
                        | Rsqrt
                        | Sine
                        | Tanh
                )
        )
    }
}
