//! The elementwise functions, and the type of their loops.

use stablehlo_ir::op::ComparisonDirection;
use stablehlo_ir::{BinaryOp, ElementType, UnaryOp};

/// Fills its first argument from operands with as many elements. One element may stand for a whole operand: for
/// either of two, or for the second and third of three. Operands beyond the op's are ignored.
pub type Map = &'static (dyn Fn(&mut [u8], &[&[u8]; 3]) + Sync);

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
    /// The StableHLO op.
    Fma,
    /// The product of the first two operands less the third, rounded once.
    FusedProductMinus,
    /// The third operand less the product of the first two, rounded once.
    FusedMinusProduct,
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
            Self::Binary(BinaryOp::Atan2 | BinaryOp::Power | BinaryOp::Remainder) => 1500,
            Self::Unary(Cosine | Sine | Tan) => 1000,
            Self::Erf | Self::Unary(Exp2 | Exponential | ExponentialMinusOne) => 600,
            Self::Unary(Log | Log2 | LogPlusOne | Logistic | Tanh) => 600,
            _ => 60,
        }
    }

    /// Whether its loop on this type gives NaN for some rare operands that have a result, such as
    /// huge angles. The caller computes those elements in another way.
    pub fn has_gaps(self, element: ElementType) -> bool {
        use BinaryOp::{Divide, Power, Remainder};
        use UnaryOp::*;
        match element {
            ElementType::F32 if matches!(self, Self::Binary(Power | Remainder)) => true,
            ElementType::F32 | ElementType::F64 => matches!(self, Self::Unary(Cosine | Sine | Tan)),
            ElementType::C64 | ElementType::C128 => matches!(
                self,
                Self::Unary(Exp2 | Exponential | ExponentialMinusOne | Sign | Tan | Tanh)
                    | Self::Binary(Divide)
            ),
            _ => false,
        }
    }
}
