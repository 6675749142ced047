//! Elementwise nodes that are computed together, a tile at a time.
//!
//! Each instruction runs one vector loop over a tile. Tiles are small enough for all that is
//! between the inputs and the outputs to stay in the first-level cache.

mod compile;
mod hot;
mod registers;
mod run;
mod tiling;

use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Combiner, Compound, Fold, Function, Layout};
use stablehlo_ir::ElementType;

pub(super) use self::compile::compile;
use self::tiling::Tiling;
use super::heat::WhenHot;
use super::mapper::Mapper;

pub(super) struct Fusion {
    constants: Vec<[u64; 2]>,
    outputs: Vec<Output>,
    cold: Program,
    /// What the hot program is made from, if it would be any different.
    draft: Option<Box<(Draft, WhenHot<Program>)>>,
    /// Roughly how long it takes one thread.
    nanoseconds: usize,
}

/// A program whose values have no registers yet.
#[derive(Clone)]
struct Draft {
    instructions: Vec<Instruction>,
    /// The value that each output is.
    written: Vec<Place>,
    count: usize,
    span: usize,
    fold: Option<Fold>,
}

/// The first registers are the tiles of the outputs.
struct Program {
    instructions: Vec<Instruction>,
    /// The number of registers after those, and the bytes from one to the next.
    scratch_registers: usize,
    register_bytes: usize,
    tiling: Tiling,
    tile_count: usize,
    /// The length of the rows that `Work::Rows` loads, which divides that of every tile.
    row: Option<usize>,
}

#[derive(Clone)]
struct Instruction {
    work: Work,
    operands: SmallVec<[Operand; 3]>,
    /// One, unless it is a compound.
    targets: SmallVec<[Operand; 1]>,
}

#[derive(Clone)]
enum Work {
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
struct Operand {
    place: Place,
    element: ElementType,
    width: u8,
    /// One element stands for the whole tile.
    is_uniform: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// In a draft, the position of the instruction that first computed it.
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

impl Draft {
    /// The program of these instructions, which are the draft's own or do the same.
    fn program(
        &self,
        mut instructions: Vec<Instruction>,
        value_count: usize,
        row: Option<usize>,
    ) -> Program {
        let targets = instructions.iter().flat_map(|instruction| &instruction.targets);
        let widest = targets.map(|target| usize::from(target.width)).max().unwrap_or(1);
        let scratch_registers = registers::assign(&mut instructions, &self.written, value_count);
        let mut tiling = Tiling::new(
            self.count,
            self.span,
            self.fold.as_ref(),
            (scratch_registers + 1) * widest.min(4),
        );
        tiling.keep_rows_whole(row.unwrap_or(1));
        // The skew keeps a store to one register from stalling loads at the same place in the next.
        let skew = if self.count > 256 { 320 } else { 0 };
        let register_bytes = (tiling.size * widest).next_multiple_of(64) + skew;
        Program {
            instructions,
            scratch_registers,
            register_bytes,
            tiling,
            tile_count: tiling.tile_count(),
            row,
        }
    }

    fn hot_program(&self) -> Option<Program> {
        let (instructions, row) = hot::rewrite(self)?;
        Some(self.program(instructions, self.instructions.len(), row))
    }
}
