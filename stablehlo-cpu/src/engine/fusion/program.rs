//! A fusion's instructions with their registers and tiles.

use stablehlo_cpu_kernels::{Fold, Layout};

use super::instruction::{Instruction, Place, Work};
use super::registers;
use super::tiling::Tiling;

/// A program whose values have no registers yet.
#[derive(Clone)]
pub(super) struct Draft {
    pub(super) instructions: Vec<Instruction>,
    /// The value that each output is.
    pub(super) written: Vec<Place>,
    pub(super) count: usize,
    pub(super) span: usize,
    pub(super) fold: Option<Fold>,
}

/// The first registers are the tiles of the outputs.
pub(super) struct Program {
    pub(super) instructions: Vec<Instruction>,
    /// The number of registers after those, and the bytes from one to the next.
    pub(super) scratch_registers: usize,
    pub(super) register_bytes: usize,
    pub(super) tiling: Tiling,
    pub(super) tile_count: usize,
    /// The length of the rows that `Work::Rows` loads, which divides that of every tile.
    pub(super) row: Option<usize>,
}

impl Draft {
    /// The program of these instructions, which are the draft's own or do the same.
    pub(super) fn program(
        &self,
        mut instructions: Vec<Instruction>,
        value_count: usize,
        row: Option<usize>,
    ) -> Program {
        let targets = instructions.iter().flat_map(|instruction| &instruction.targets);
        let widest = targets.map(|target| usize::from(target.width)).max().unwrap_or(1);
        let is_lent = |instruction: &&Instruction| match &instruction.work {
            Work::Load { layout, .. } => {
                layout.is_contiguous() || instruction.targets[0].is_uniform
            }
            work => matches!(work, Work::Rows { .. } | Work::Strided { .. }),
        };
        // If one compound does all, its sources only pass through the cache.
        let lent = Some(instructions.iter().filter(is_lent).count())
            .filter(|lent| lent + 2 >= instructions.len())
            .unwrap_or(0);
        let scratch_registers = registers::assign(&mut instructions, &self.written, value_count);
        let mut tiling = Tiling::new(
            self.count,
            self.span,
            self.fold.as_ref(),
            (scratch_registers + 1).saturating_sub(lent).max(1) * widest.min(4),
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
}

impl Program {
    /// The bytes from one row of a `Work::Strided` to the next, if tiles have rows.
    #[inline]
    pub(super) fn strided_pitch(&self, layout: &Layout, width: usize) -> Option<usize> {
        self.row.map(|row| row * layout.axes()[0].stride as usize * width)
    }

    /// The number of rows in a tile, and their length.
    #[inline]
    pub(super) fn rows(&self, length: usize) -> (usize, usize) {
        self.row.map_or((1, length), |row| (length / row, row))
    }
}
