//! The loop of one elementwise node.

use stablehlo_cpu_kernels::{FloatMode, Function, Map};

use crate::scalar::Kernel;

#[derive(Clone)]
pub(super) enum Mapper {
    /// Takes single elements for whole operands as [`Map`] says.
    Vector(Function, Map),
    /// The evaluator's, for the rarer ops and types.
    Plain(Kernel),
}

impl Mapper {
    pub(super) fn function(&self) -> Option<Function> {
        match self {
            Self::Vector(function, _) => Some(*function),
            Self::Plain(_) => None,
        }
    }

    /// Roughly the picoseconds that an element takes.
    pub(super) fn cost(&self) -> usize {
        self.function().map_or(5000, Function::cost)
    }

    #[inline]
    pub(super) fn run(&self, out: &mut [u8], operands: &[&[u8]; 3]) {
        match self {
            Self::Vector(_, map) => map(out, operands),
            // The evaluator does its own flushing, and only where it should.
            Self::Plain(kernel) => FloatMode::Ieee.run(|| kernel.map(*operands, out)),
        }
    }
}
