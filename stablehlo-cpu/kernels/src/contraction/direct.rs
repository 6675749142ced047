//! Products that are too small, or have too few rows, to repay packing and tables of offsets.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::output::Output;
use super::shape::Contraction;
use super::vector::{Scalar, Vector};
use crate::scratch::with_scratch;
use crate::threads::Threads;

/// The rows whose sums are in registers together.
const ROWS: usize = 4;

/// Matrices whose columns are neighbours in `b` and in the result. Distances are in elements.
#[derive(Clone, Copy)]
pub(super) struct Product<T> {
    a: *const T,
    b: *const T,
    out: *mut T,
    /// The numbers of rows, columns and terms.
    sizes: [usize; 3],
    batches: usize,
    /// From one batch to the next, in `a`, `b` and the result.
    batch_strides: [isize; 3],
    /// From one row to the next, in `a` and in the result.
    row_strides: [isize; 2],
    /// From one term to the next, in `a` and in `b`.
    term_strides: [isize; 2],
}

/// The offsets of `shape` must be within the three arrays, and its rows and its depth one axis each.
pub(super) fn run<T: Scalar>(
    shape: &Contraction,
    a: &[T],
    b: &[T],
    out: &Output<T>,
    threads: Threads,
    innermost: unsafe fn(&Product<T>),
) {
    let [batches, m, n, k] = shape.sizes;
    let [row_strides, term_strides] =
        [&shape.rows, &shape.depth].map(|pair| pair.each_ref().map(|x| x.axes()[0].stride));
    let run_rows = |batch: usize, batches: usize, first: usize, count: usize| {
        let [in_a, in_b, in_out] = [0, 1, 2].map(|side| shape.batch[side].at(batch));
        let product = Product {
            a: a.as_ptr().wrapping_offset(in_a + first as isize * row_strides[0]),
            b: b.as_ptr().wrapping_offset(in_b),
            out: out.at(in_out + first as isize * row_strides[1]),
            sizes: [count, n, k],
            batches,
            batch_strides: shape.batch.each_ref().map(|x| x.axes()[0].stride),
            row_strides,
            term_strides,
        };
        if shape.columns[0].is_contiguous() {
            // SAFETY: the loop is this CPU's, the offsets are in bounds, and the rows are ours alone.
            return unsafe { innermost(&product) };
        }
        with_scratch(k * n * size_of::<T>(), |packed| {
            for (term, row) in packed.chunks_exact_mut(n * size_of::<T>()).enumerate() {
                let start = in_b + term as isize * term_strides[1];
                let columns = cast_slice_mut::<u8, T>(row).iter_mut().enumerate();
                columns.for_each(|(column, to)| {
                    *to = b[(start + shape.columns[0].at(column)) as usize]
                });
            }
            let (b, term_strides) =
                (cast_slice::<u8, T>(packed).as_ptr(), [term_strides[0], n as isize]);
            // SAFETY: as above, and all of the copy of `b` has been written.
            unsafe { innermost(&Product { b, term_strides, ..product }) }
        });
    };
    // Starting a tiny product takes longer than it does, so evenly spaced ones start together.
    let are_even =
        shape.columns[0].is_contiguous() && shape.batch.iter().all(|x| x.axes().len() == 1);
    if are_even && batches >= 4 * threads.count() {
        let share = threads.share(batches);
        let run_share = |first: usize| run_rows(first, share.min(batches - first), 0, m);
        return threads.for_each((0..batches).step_by(share), run_share);
    }
    if threads.count() == 1 {
        return (0..batches).for_each(|batch| run_rows(batch, 1, 0, m));
    }
    let rows =
        if batches < 4 * threads.count() { threads.share(m).next_multiple_of(ROWS) } else { m };
    let (bands, share) = (m.div_ceil(rows), threads.share(batches * m.div_ceil(rows)));
    threads.for_each((0..batches * bands).step_by(share), |first| {
        for (batch, row) in
            (first..(first + share).min(batches * bands)).map(|n| (n / bands, n % bands * rows))
        {
            run_rows(batch, 1, row, rows.min(m - row));
        }
    });
}

#[inline(always)]
pub(super) unsafe fn product<V: Vector>(all: &Product<V::Scalar>) {
    let (mut work, [m, n, _]) = (*all, all.sizes);
    macro_rules! each_batch {
        ($matrix:expr) => {
            for _ in 0..all.batches {
                // SAFETY: the caller guarantees that the CPU has `V`, and the offsets are in bounds.
                _ = unsafe { $matrix };
                let [a, b, out] = all.batch_strides;
                (work.a, work.b) = (work.a.wrapping_offset(a), work.b.wrapping_offset(b));
                work.out = work.out.wrapping_offset(out);
            }
        };
    }
    match (m, n < V::LANES) {
        (2, true) => each_batch!(tile::<V, 2, 1, true>(&work, 0, 0)),
        (3, true) => each_batch!(tile::<V, 3, 1, true>(&work, 0, 0)),
        _ => each_batch!(matrix::<V>(&work)),
    }
}

#[inline(always)]
unsafe fn matrix<V: Vector>(work: &Product<V::Scalar>) {
    let ([m, n, _], mut row) = (work.sizes, 0);
    while row < m {
        // The last rows and the last columns may be computed twice, to the same bits.
        let (is_single, mut column) = (m - row == 1 || m < ROWS, 0);
        let top = if is_single { row } else { row.min(m - ROWS) };
        while column < n {
            // SAFETY: the caller guarantees that the CPU has `V`, and the offsets are in bounds.
            column += unsafe {
                match (is_single, (n - column).div_ceil(V::LANES)) {
                    (true, _) if n < V::LANES => tile::<V, 1, 1, true>(work, top, column),
                    (false, _) if n < V::LANES => tile::<V, ROWS, 1, true>(work, top, column),
                    (true, ..=2) => tile::<V, 1, 2, false>(work, top, column),
                    (true, 3 | 4) => tile::<V, 1, 4, false>(work, top, column),
                    (true, 5 | 6) => tile::<V, 1, 6, false>(work, top, column),
                    (true, 9..=12) => tile::<V, 1, 12, false>(work, top, column),
                    (true, _) => tile::<V, 1, 8, false>(work, top, column),
                    (false, 1) => tile::<V, ROWS, 1, false>(work, top, column),
                    (false, 2 | 4) => tile::<V, ROWS, 2, false>(work, top, column),
                    (false, _) => tile::<V, ROWS, 3, false>(work, top, column),
                }
            };
        }
        row += if is_single { 1 } else { ROWS };
    }
}

/// Gives the number of columns that it covers. If `IS_PARTIAL`, all are fewer than fill a vector.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
unsafe fn tile<V: Vector, const COUNT: usize, const VECTORS: usize, const IS_PARTIAL: bool>(
    work: &Product<V::Scalar>,
    top: usize,
    left: usize,
) -> usize {
    let Product { sizes: [_, n, k], row_strides, term_strides, .. } = *work;
    let mut columns = [0; VECTORS];
    for vector in 0..VECTORS {
        // Only the last four of a wide tile can pass the end. The others then need no register.
        let limit = if vector + 4 < VECTORS { usize::MAX } else { n.saturating_sub(V::LANES) };
        columns[vector] = (left + vector * V::LANES).min(limit);
    }
    let (mut a, mut b) = (work.a.wrapping_offset(top as isize * row_strides[0]), work.b);
    // SAFETY: the CPU has the vector, and each pointer is to an element of its matrix.
    unsafe {
        let zero = V::splat(Zeroable::zeroed());
        let mut sums = [[zero; VECTORS]; COUNT];
        for _ in 0..k {
            let mut factors = [zero; VECTORS];
            for vector in 0..VECTORS {
                factors[vector] =
                    if IS_PARTIAL { V::load_first(b, n) } else { V::load(b.add(columns[vector])) };
            }
            for row in 0..COUNT {
                let scale = V::splat(a.offset(row as isize * row_strides[0]).read());
                for vector in 0..VECTORS {
                    sums[row][vector] = scale.times_plus(factors[vector], sums[row][vector]);
                }
            }
            (a, b) = (a.wrapping_offset(term_strides[0]), b.wrapping_offset(term_strides[1]));
        }
        for row in 0..COUNT {
            let out = work.out.offset((top + row) as isize * row_strides[1]);
            for vector in 0..VECTORS {
                match IS_PARTIAL {
                    true => sums[row][vector].store_first(out, n),
                    false => sums[row][vector].store(out.add(columns[vector])),
                }
            }
        }
    }
    VECTORS * V::LANES
}
