//! LU, Cholesky, QR and triangular solves of large matrices, which spend their time in faer's
//! products. How a matrix is cut depends only on its shape, so threads change no result.

use stablehlo_cpu_kernels::{Threads, vectorised};
use stablehlo_cpu_numerics::{Accum, Conj, Mat, MatMut, MatRef};

use super::matrices::{LARGE, Number, Triangle, subtract_multiple};
use super::unblocked;

/// The columns of a panel that is factored by plain loops.
const NARROW: usize = 8;
/// The tiles of faer's products, which are three vectors wide, divide this many columns.
const WHOLE_TILES: usize = 48;

fn column<'a, T>(matrix: MatMut<'a, T>, position: usize) -> &'a mut [T] {
    matrix
        .col_mut(position)
        .try_as_col_major_mut()
        .expect("the matrix is column-major")
        .as_slice_mut()
}

/// Shares out bands of columns, each with its first's position. `depth` products go into an element.
fn for_bands<T: Number>(
    mut matrix: MatMut<T>,
    depth: usize,
    threads: Threads,
    work: impl Fn(usize, MatMut<T>) + Sync,
) {
    let (count, nanoseconds) = (matrix.ncols(), matrix.nrows() * matrix.ncols() * depth / 16);
    let width = match count.div_ceil(4) {
        _ if nanoseconds < 20_000 => count,
        quarter @ ..WHOLE_TILES => quarter.next_multiple_of(16),
        quarter => (quarter / WHOLE_TILES).min(3) * WHOLE_TILES,
    };
    let mut bands = Vec::new();
    for first in (0..count).step_by(width.max(1)) {
        let band;
        (band, matrix) = matrix.split_at_col_mut(width.min(count - first));
        bands.push((first, band));
    }
    threads.for_work(nanoseconds).for_each(bands.into_iter(), |(first, band)| work(first, band));
}

fn subtract_product<T: Number>(target: MatMut<T>, a: MatRef<T>, b: MatRef<T>) {
    T::multiply(target, Accum::Add, (a, Conj::No), b, -T::one());
}

/// Solves `a x = b` in the place of `b`.
pub(super) fn solve<T: Number>(a: MatRef<T>, triangle: Triangle, b: MatMut<T>, threads: Threads) {
    let a = if triangle.transposed { a.transpose() } else { a };
    let conjugation = if triangle.conjugated { Conj::Yes } else { Conj::No };
    for_bands(b, a.nrows() / 2, threads, |_, b| match triangle.lower != triangle.transposed {
        true => T::solve_lower((a, conjugation), triangle.unit_diagonal, b),
        false => T::solve_lower(
            (a.reverse_rows_and_cols(), conjugation),
            triangle.unit_diagonal,
            b.reverse_rows_mut(),
        ),
    });
}

/// Replaces the lower triangle by its factor, and leaves anything above it.
pub(super) fn cholesky<T: Number>(mut a: MatMut<T>, threads: Threads) -> Option<()> {
    let n = a.nrows();
    if n < LARGE {
        let mut rows = vec![T::zero(); n * n];
        let lower = || (0..n).flat_map(|i| (0..=i).map(move |j| (i, j)));
        lower().for_each(|(i, j)| rows[i * n + j] = a[(i, j)]);
        unblocked::cholesky(&mut rows, n)?;
        lower().for_each(|(i, j)| a[(i, j)] = rows[i * n + j]);
        return Some(());
    }
    let half = (n / 2).next_multiple_of(8);
    let (mut first, _, mut below, mut rest) = a.split_at_mut(half, half);
    cholesky(first.as_mut(), threads)?;
    let triangle =
        Triangle { lower: true, unit_diagonal: false, transposed: false, conjugated: true };
    solve(first.as_ref(), triangle, below.as_mut().transpose_mut(), threads);
    // A band of the transpose's columns is one of rows, and ends at the diagonal.
    for_bands(rest.as_mut().transpose_mut(), half / 2, threads, |top, band| {
        let (below, count) = (below.as_ref(), band.ncols());
        let (left, right) = (below.subrows(0, top + count), below.subrows(top, count).transpose());
        T::multiply(
            band.subrows_mut(0, top + count),
            Accum::Add,
            (left, Conj::Yes),
            right,
            -T::one(),
        );
    });
    cholesky(rest, threads)
}

/// As [`lu`](super::elimination::lu), on a column-major matrix.
pub(super) fn lu<T: Number>(mut a: MatMut<T>, swaps: &mut [usize], threads: Threads) {
    let swap_rows = |mut part: MatMut<T>, swaps: &[usize], first: usize| {
        for position in 0..part.ncols() {
            let column = column(part.as_mut(), position);
            swaps.iter().zip(first..).for_each(|(&other, row)| column.swap(row, other));
        }
    };
    if a.ncols() <= NARROW {
        for step in 0..swaps.len() {
            let size = |row: usize, column: &[T]| column[row].l1_norm();
            let pivots = column(a.as_mut(), step);
            let larger = |best: (usize, T::Real), row| {
                if size(row, pivots) > best.1 { (row, size(row, pivots)) } else { best }
            };
            swaps[step] = (step..pivots.len()).fold((step, size(step, pivots)), larger).0;
            swap_rows(a.as_mut(), &swaps[step..=step], step);
            let (done, mut later) = a.as_mut().split_at_col_mut(step + 1);
            let (&mut pivot, factors) =
                column(done, step)[step..].split_first_mut().expect("a step has a row");
            if pivot != T::zero() {
                unblocked::divide(factors, pivot);
            }
            for position in 0..later.ncols() {
                let (above, below) = column(later.as_mut(), position).split_at_mut(step + 1);
                vectorised(
                    #[inline(always)]
                    |_| subtract_multiple(below, above[step], factors),
                );
            }
        }
        return;
    }
    let half = (a.ncols() / 2).next_multiple_of(NARROW).min(a.nrows());
    let ((mut left, mut right), (early, late)) =
        (a.split_at_col_mut(half), swaps.split_at_mut(half));
    lu(left.as_mut(), early, threads);
    let (square, factors) = left.as_ref().split_at_row(half);
    for_bands(right.as_mut(), half, threads, |_, mut band| {
        swap_rows(band.as_mut(), early, 0);
        let (mut top, bottom) = band.split_at_row_mut(half);
        T::solve_lower((square, Conj::No), true, top.as_mut());
        subtract_product(bottom, factors, top.as_ref());
    });
    if !late.is_empty() {
        lu(right.split_at_row_mut(half).1, late, threads);
        late.iter_mut().for_each(|row| *row += half);
        swap_rows(left, late, half);
    }
}

/// As [`factor`](super::qr::factor), on a column-major matrix.
pub(super) fn qr<T: Number>(mut a: MatMut<T>, scales: &mut [T], threads: Threads) {
    let width = match a.ncols() {
        ..=NARROW => 1,
        count if count <= PANEL => NARROW,
        _ => PANEL,
    };
    for (first, scales) in (0..).step_by(width).zip(scales.chunks_mut(width)) {
        let (mut panel, mut later) =
            a.as_mut().split_at_mut(first, first).3.split_at_col_mut(scales.len());
        if let [scale] = scales {
            let reflector = column(panel, 0);
            *scale = unblocked::make_reflector(reflector);
            (0..later.ncols()).for_each(|n| {
                unblocked::reflect(column(later.as_mut(), n), scale.conj(), &reflector[1..])
            });
        } else {
            qr(panel.as_mut(), scales, threads);
            reflect(panel.as_ref(), scales, true, later, threads);
        }
    }
}

/// The reflectors that are applied together.
const PANEL: usize = 32;

/// Multiplies `identity`, which starts as the leading columns of one, by the packed reflectors.
pub(super) fn householder_product<T: Number>(
    packed: MatRef<T>,
    scales: &[T],
    mut identity: MatMut<T>,
    threads: Threads,
) {
    for (first, scales) in
        scales.chunks(PANEL).enumerate().rev().map(|(n, scales)| (n * PANEL, scales))
    {
        let panel = packed.split_at(first, first).3.subcols(0, scales.len());
        reflect(panel, scales, false, identity.as_mut().split_at_mut(first, first).3, threads);
    }
}

/// Multiplies `target` by a product of reflectors, which is `I - V F V*` with `F` triangular, or
/// by its adjoint.
fn reflect<T: Number>(
    packed: MatRef<T>,
    scales: &[T],
    is_adjoint: bool,
    target: MatMut<T>,
    threads: Threads,
) {
    let count = scales.len();
    if target.ncols() == 0 {
        return;
    }
    let mut vectors = T::copy_of(packed);
    for position in 0..count {
        let vector = column(vectors.as_mut(), position);
        vector[..position].fill(T::zero());
        vector[position] = T::one();
    }
    let adjoint = (vectors.as_ref().transpose(), Conj::Yes);
    let product = |a: (MatRef<T>, Conj), b: MatRef<T>| {
        let mut product = Mat::from_fn(a.0.nrows(), b.ncols(), |_, _| T::zero());
        T::multiply(product.as_mut(), Accum::Replace, a, b, T::one());
        product
    };
    let (overlaps, mut factor) =
        (product(adjoint, vectors.as_ref()), vec![T::zero(); count * count]);
    for (position, &scale) in scales.iter().enumerate() {
        let (earlier, next) = factor.split_at_mut(position * count);
        for (row, earlier) in earlier.chunks(count).enumerate() {
            subtract_multiple(&mut next[..=row], scale * overlaps[(row, position)], earlier);
        }
        next[position] = scale;
    }
    let factor = MatRef::from_column_major_slice(&factor, count, count);
    let factor = if is_adjoint { (factor.transpose(), Conj::Yes) } else { (factor, Conj::No) };
    for_bands(target, 2 * count, threads, |_, band| {
        let weights = product(factor, product(adjoint, band.as_ref()).as_ref());
        subtract_product(band, vectors.as_ref(), weights.as_ref());
    });
}
