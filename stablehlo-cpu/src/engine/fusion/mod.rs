//! Elementwise nodes that are computed together, a tile at a time.
//!
//! Each instruction runs one vector loop over a tile. Tiles are small enough for all that is
//! between the inputs and the outputs to stay in the first-level cache.

mod compile;
mod registers;
mod run;
mod tiling;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Combiner, Layout};

pub(super) use self::compile::compile;
use self::tiling::Tiling;
use super::mapper::Mapper;

pub(super) struct Fusion {
    instructions: Vec<Instruction>,
    constants: Vec<[u64; 2]>,
    /// The first registers are the tiles of these.
    outputs: Vec<Output>,
    /// The number of registers after those, and the bytes from one to the next.
    scratch_registers: usize,
    register_bytes: usize,
    tiling: Tiling,
    tile_count: usize,
    /// Roughly how long it takes one thread.
    nanoseconds: usize,
}

struct Instruction {
    work: Work,
    operands: SmallVec<[Operand; 3]>,
    target: Operand,
}

enum Work {
    Load {
        input: usize,
        layout: Layout,
    },
    Count(Layout),
    Map(Mapper),
    /// Repeats a uniform operand.
    Spread,
    Fold(Combiner),
}

#[derive(Clone, Copy)]
struct Operand {
    place: Place,
    width: u8,
    /// One element stands for the whole tile.
    is_uniform: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Until registers are assigned, the position of the instruction that computes it.
    Register(u32),
    Constant(u32),
}

struct Output {
    bytes: usize,
    width: usize,
    /// The number of terms in each element, if it is a fold's.
    folded: Option<usize>,
    /// Inputs that it may overwrite, since each tile of them is read before it is written.
    donors: SmallVec<[usize; 2]>,
}
