//! Products with few columns whose terms are contiguous in both operands.

use super::output::Output;
use super::shape::Contraction;
use super::tile::Tiled;
use crate::threads::Threads;

/// Partial sums of this many terms are added in double precision, which bounds the error.
const BLOCK: usize = 4096;
/// Memory gives more when it is read at several places in turn.
const STREAMS: usize = 4;

/// The offsets of `shape` must be within the result.
pub(super) fn run<T: Tiled>(
    shape: &Contraction,
    a: &[T],
    b: &[T],
    out: &Output<T>,
    threads: Threads,
) {
    let ([batches, m, n, k], dot) = (shape.sizes, T::widest_tiles().dot);
    let run_row = |position: usize| {
        let (batch, row) = if batches == 1 { (0, position) } else { (position / m, position % m) };
        for column in 0..n {
            let [in_a, in_b, in_out] = shape.corner(batch, row, column);
            let blocks =
                a[in_a as usize..][..k].chunks(BLOCK).zip(b[in_b as usize..][..k].chunks(BLOCK));
            // SAFETY: the tiles are this CPU's. The offset is in bounds, and no other sum has it.
            unsafe { out.at(in_out).write(T::of(blocks.map(|(a, b)| dot(a, b).into()).sum())) };
        }
    };
    let share = threads.share(batches * m);
    threads.for_each((0..batches * m).step_by(share), |first| {
        let end = (first + share).min(batches * m);
        let apart = (end - first).div_ceil(STREAMS);
        (first..first + apart).flat_map(|row| (row..end).step_by(apart)).for_each(run_row);
    });
}
