//! What a fusion does to each tile.

use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::{
    Combiner, Compound, Layout, Threads, Transfer, Windows, counter, interleave,
};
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
    /// The same, where a tile is one run of elements that are apart.
    Strided {
        input: usize,
        layout: Layout,
    },
    Count(Layout),
    /// The elements of an input at the offsets that are its operand.
    Gather {
        input: usize,
        windows: Arc<Windows>,
    },
    /// The rows of an input at the offsets that another holds.
    Windows {
        inputs: [usize; 2],
        windows: Arc<Windows>,
    },
    /// The two parts of a concatenation, or the padding and what it surrounds.
    Assemble {
        inputs: [usize; 2],
        transfers: Arc<[Transfer]>,
    },
    /// Each element of its target is one of each operand, side by side.
    Interleave,
    Map {
        mapper: Mapper,
    },
    /// Repeats a uniform operand.
    Spread,
    Fold(Combiner),
    /// Folds into its target the rows of its operand, which are this many bytes apart.
    Accumulate(Combiner, usize),
    Compound(Arc<Compound>),
}

impl Work {
    /// The inputs of the fusion that it reads.
    pub(super) fn inputs(&self) -> impl Iterator<Item = usize> {
        let inputs = match self {
            Self::Load { input, .. }
            | Self::Rows { input, .. }
            | Self::Strided { input, .. }
            | Self::Gather { input, .. } => std::slice::from_ref(input),
            Self::Windows { inputs, .. } | Self::Assemble { inputs, .. } => inputs,
            _ => &[],
        };
        inputs.iter().copied()
    }

    /// For work that brings elements into a tile at `start`. `x` has its inputs, then its operands.
    #[inline]
    pub(super) fn read(&self, x: &[&[u8]], start: usize, width: usize, out: &mut [u8]) {
        match self {
            Self::Load { layout, .. } | Self::Rows { layout, .. } => {
                layout.read(width, x[0], start, out)
            }
            Self::Count(layout) => counter(layout, width, start, out),
            Self::Gather { windows, .. } => windows.take(x[0], x[1], out, Threads::new(1)),
            Self::Windows { windows, .. } => windows.read(x[0], x[1], start, out),
            Self::Assemble { transfers, .. } => {
                transfers.iter().zip(x).for_each(|(part, x)| part.run_within(width, x, start, out))
            }
            Self::Interleave => interleave(width / x.len(), x, out, Threads::new(1)),
            _ => unreachable!("other work computes"),
        }
    }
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

impl Operand {
    pub(super) fn register(&self) -> usize {
        let Place::Register(register) = self.place else { unreachable!("it is no constant") };
        register as usize
    }

    pub(super) fn bytes(&self, length: usize) -> usize {
        usize::from(self.width) * if self.is_uniform { 1 } else { length }
    }

    /// The bytes from one row to the next, given those of rows that were left `apart`.
    pub(super) fn pitch(&self, apart: Option<usize>, row: usize) -> usize {
        if self.is_uniform { 0 } else { apart.unwrap_or(self.bytes(row)) }
    }
}
