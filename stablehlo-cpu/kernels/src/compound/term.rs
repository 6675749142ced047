//! What a compound computes.

use smallvec::SmallVec;
use stablehlo_ir::ElementType;

use crate::elementwise::Function;

/// An array that a compound reads.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// The bytes in an element: 1 for booleans, and otherwise the width of a lane.
    pub width: usize,
    /// Whether one element stands for a whole row.
    pub is_uniform: bool,
}

/// A value that a compound computes.
#[derive(Clone, Debug)]
pub struct Term {
    /// Its [`lane_width`](crate::Compound::lane_width) must be the compound's.
    pub function: Function,
    /// The type of the last operand.
    pub element: ElementType,
    /// What the function is applied to.
    pub operands: SmallVec<[Operand; 3]>,
}

/// What a [`Term`] reads, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// One of the sources.
    Source(usize),
    /// An earlier term.
    Term(usize),
}
