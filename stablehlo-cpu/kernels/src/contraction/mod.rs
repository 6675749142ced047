//! Sums of products over any strided axes: every `dot_general` and `convolution`.
//!
//! Axes are grouped into batches, rows, columns and depth, and each group is read through a table
//! of offsets, so no operand is transposed or unfolded into patches first.

#[allow(unsafe_code)]
mod blocks;
#[allow(unsafe_code)]
mod direct;
#[allow(unsafe_code)]
mod dispatch;
#[allow(unsafe_code)]
mod dots;
#[allow(unsafe_code)]
mod output;
mod pack;
mod shape;
#[allow(unsafe_code)]
mod tile;
#[allow(unsafe_code)]
mod vector;

use std::num::Wrapping;

use bytemuck::{cast_slice, cast_slice_mut};

use self::dispatch::{Dispatched, Loops};
use self::output::Output;
use self::shape::Method;
pub use self::shape::{Arithmetic, Contraction, Index, Role};
use self::vector::{Bf16Pair, Pair, Quad, Scalar};
use crate::threads::Threads;

impl Contraction {
    /// Writes every element of `out`.
    pub fn run(&self, lhs: &[u8], rhs: &[u8], out: &mut [u8], threads: Threads) {
        let operands = if self.is_swapped { [rhs, lhs] } else { [lhs, rhs] };
        let threads = threads.for_work(self.cost());
        match self.arithmetic {
            Arithmetic::Single => self.run_with(f32::loops(), operands, out, threads),
            Arithmetic::Double => self.run_with(f64::loops(), operands, out, threads),
            Arithmetic::Word => self.run_with(Wrapping::<u32>::loops(), operands, out, threads),
            Arithmetic::Long => self.run_with(Wrapping::<u64>::loops(), operands, out, threads),
            Arithmetic::Pairs => self.run_with(Pair::loops(), operands, out, threads),
            Arithmetic::Quads => self.run_with(Quad::loops(), operands, out, threads),
            Arithmetic::Bf16Pairs => self.run_with(Bf16Pair::loops(), operands, out, threads),
        }
    }

    fn run_with<T: Scalar>(
        &self,
        loops: Loops<T>,
        [a, b]: [&[u8]; 2],
        out: &mut [u8],
        threads: Threads,
    ) {
        let mut widths = [size_of::<T>(); 3];
        if let Some(narrow) = &self.narrow {
            widths[usize::from(self.method != Method::Dots)] = narrow.width;
        }
        // The loops rely on this instead of checking each access.
        let fits = |side: usize, array: &[u8]| {
            self.extents[side].saturating_mul(widths[side]) <= array.len()
                && array.as_ptr().addr() & (widths[side] - 1) == 0
        };
        assert!(fits(0, a) && fits(1, b) && fits(2, out), "an array does not fit its contraction");
        let out = &Output::new(cast_slice_mut(out));
        match self.method {
            Method::Dots => dots::run(self, a, cast_slice(b), out, threads, loops.dots),
            Method::Direct => {
                let innermost = loops.direct[usize::from(self.sizes[2] >= 2 * loops.lanes)];
                direct::run(self, cast_slice(a), cast_slice(b), out, threads, innermost)
            }
            Method::Blocks => blocks::run(self, cast_slice(a), b, out, threads, loops),
        }
    }
}

#[cfg(test)]
mod tests;
