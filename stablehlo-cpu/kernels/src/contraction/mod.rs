//! Sums of products over any strided axes: every `dot_general` and `convolution`.
//!
//! Axes are grouped into batches, rows, columns and depth, and each group is read through a table
//! of offsets, so no operand is transposed or unfolded into patches first.

#[allow(unsafe_code)]
mod blocks;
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

use bytemuck::{cast_slice, cast_slice_mut};
use smallvec::SmallVec;
use stablehlo_ir::ElementType;

use self::output::Output;
pub use self::shape::{Contraction, Index, Role};
use self::tile::Tiled;
use self::vector::Scalar;
use crate::layout::Layout;
use crate::threads::Threads;

impl Contraction {
    /// The number of terms in each sum, and whether each product is fused with its addition, if
    /// the terms are added to zero in the order of [`sums`](Self::sums).
    pub fn sequence(&self) -> Option<(usize, bool)> {
        let [_, _, n, k] = self.sizes;
        let is_one_block =
            !self.is_dots && k <= blocks::BLOCK_DEPTH && n < blocks::STREAMED_COLUMNS;
        (self.is_tiny || is_one_block).then_some((k, !self.is_tiny && crate::has_fma()))
    }

    /// Writes every element of `out`.
    pub fn run(&self, lhs: &[u8], rhs: &[u8], out: &mut [u8], threads: Threads) {
        let (a, b) = if self.is_swapped { (rhs, lhs) } else { (lhs, rhs) };
        let threads = threads.for_work(self.cost());
        match self.element {
            ElementType::F32 => {
                self.run_on::<f32>(cast_slice(a), cast_slice(b), cast_slice_mut(out), threads)
            }
            _ => self.run_on::<f64>(cast_slice(a), cast_slice(b), cast_slice_mut(out), threads),
        }
    }

    fn run_plainly<T: Scalar>(&self, a: &[T], b: &[T], out: &mut [T]) {
        let [batches, m, n, k] = self.sizes;
        let terms: SmallVec<[_; 32]> =
            (0..k).map(|term| [0, 1].map(|side| self.depth[side].at(term))).collect();
        for (batch, row) in (0..batches).flat_map(|batch| (0..m).map(move |row| (batch, row))) {
            for column in 0..n {
                let [in_a, in_b, in_out] = self.corner(batch, row, column);
                let products =
                    terms.iter().map(|[p, q]| a[(in_a + p) as usize] * b[(in_b + q) as usize]);
                out[in_out as usize] = products.fold(T::of(0.0), |sum, product| sum + product);
            }
        }
    }

    fn run_on<T: Tiled>(&self, a: &[T], b: &[T], out: &mut [T], threads: Threads) {
        if self.is_tiny {
            return self.run_plainly(a, b, out);
        }
        let inside = |length: usize, groups: [&Layout; 3]| {
            let bounds = groups.map(Layout::bounds);
            let (low, high) =
                bounds.iter().fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
            low >= 0 && high < length as isize
        };
        // The blocks rely on this instead of checking each access.
        assert!(
            inside(a.len(), [&self.batch[0], &self.rows[0], &self.depth[0]])
                && inside(b.len(), [&self.batch[1], &self.columns[0], &self.depth[1]])
                && inside(out.len(), [&self.batch[2], &self.rows[1], &self.columns[1]]),
            "an array is too small for its contraction"
        );
        match self.is_dots {
            true => dots::run(self, a, b, &Output::new(out), threads),
            false => blocks::run(self, a, b, &Output::new(out), threads, T::widest_tiles()),
        }
    }
}

#[cfg(test)]
mod tests;
