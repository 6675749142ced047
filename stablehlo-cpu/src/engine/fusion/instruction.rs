//! What a fusion does to each tile.

use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Combiner, Compound, Function, Layout};
use stablehlo_ir::ElementType;

use crate::engine::mapper::Mapper;

#[derive(Clone)]
pub(super) struct Instruction {
    pub(super) work: Work,
    pub(super) operands: SmallVec<[Operand; 3]>,
    /// One, unless it is a compound.
    pub(super) targets: SmallVec<[Operand; 1]>,
}

#[derive(Clone)]
pub(super) enum Work {
    Load {
        input: usize,
        layout: Layout,
    },
    /// A load that only compounds read, so its rows may stay apart.
    Rows {
        input: usize,
        layout: Layout,
    },
    Count(Layout),
    /// With `first`, the mapper applies that to two operands before its own function.
    Map {
        mapper: Mapper,
        first: Option<Function>,
        element: ElementType,
    },
    /// Repeats a uniform operand.
    Spread,
    Fold(Combiner),
    Compound(Arc<Compound>),
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) place: Place,
    pub(super) element: ElementType,
    pub(super) width: u8,
    /// One element stands for the whole tile.
    pub(super) is_uniform: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// In a draft, the position of the instruction that first computed it.
    Register(u32),
    Constant(u32),
}
