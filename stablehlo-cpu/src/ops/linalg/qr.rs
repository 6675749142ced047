//! Householder QR in LAPACK's packed form, which callers of the two custom calls unpack.
//!
//! faer packs its reflectors differently (blocked, and always Hermitian), so it is not used here.
//! Matrices are transposed first, to make each column contiguous.

use num_complex::Complex64;

use super::matrices::{
    Field, inner, is_complex, matrix_shape, real, subtract_multiple, transpose_if, transposed,
    widen,
};
use crate::error::Result;
use crate::ops::convert::convert;
use crate::storage::zeroed_vec;
use crate::tensor::Tensor;

/// R on and above the diagonal with the reflectors below it, and the reflectors' scales.
pub(crate) fn qr(operand: Tensor, scales_shape: &[usize]) -> Result<[Tensor; 2]> {
    let (element, shape) = (operand.element(), matrix_shape(&operand));
    let mut columns = transpose_if(true, widen(operand)?)?;
    let mut scales = Tensor::zeros(columns.element(), scales_shape)?;
    if is_complex(&columns) {
        factor::<Complex64>(columns.values_mut()?, scales.values_mut()?, shape);
    } else {
        factor::<f64>(columns.values_mut()?, scales.values_mut()?, shape);
    }
    Ok([transpose_if(true, convert(columns, element)?)?, convert(scales, element)?])
}

fn factor<T: Field>(matrices: &mut [T], scales: &mut [T], (m, n): (usize, usize)) {
    if matrices.is_empty() {
        return;
    }
    for (matrix, scales) in matrices.chunks_exact_mut(m * n).zip(scales.chunks_exact_mut(m.min(n)))
    {
        scales.iter_mut().enumerate().for_each(|(j, scale)| *scale = eliminate(matrix, m, j));
    }
}

/// Clears column `j` below the diagonal, and gives the scale of the reflector that does it.
fn eliminate<T: Field>(columns: &mut [T], m: usize, j: usize) -> T {
    let (column, later) = columns[j * m..].split_at_mut(m);
    let scale = make_reflector(&mut column[j..]);
    for other in later.chunks_exact_mut(m) {
        reflect(&mut other[j..], scale.conj(), &column[j + 1..]);
    }
    scale
}

/// As `geqp3`: the columns for which `fixed` is not zero come first, and then always the longest that
/// is left. `order` numbers them from 1.
pub(super) fn pivoted<T: Field>(
    a: &[T],
    fixed: &[T],
    packed: &mut [T],
    order: &mut [T],
    scales: &mut [T],
) {
    let (n, m) = (order.len(), a.len() / order.len());
    let mut columns = transposed(a, n);
    order.iter_mut().enumerate().for_each(|(column, at)| *at = real(column as f64 + 1.0));
    let mut swap = |columns: &mut [T], first: usize, second: usize| {
        order.swap(first, second);
        (0..m).for_each(|row| columns.swap(first * m + row, second * m + row));
    };
    let mut free = 0;
    for column in (0..n).filter(|&column| fixed[column] != T::zero()) {
        swap(&mut columns, free, column);
        free += 1;
    }
    for (j, scale) in scales.iter_mut().enumerate() {
        if j >= free {
            let lengths = (j..n).map(|column| (column, length(&columns[column * m..][j..m])));
            let (longest, _) =
                lengths.fold((j, 0.0), |best, next| if next.1 > best.1 { next } else { best });
            swap(&mut columns, j, longest);
        }
        *scale = eliminate(&mut columns, m, j);
    }
    packed.copy_from_slice(&transposed(&columns, m));
}

fn length<T: Field>(vector: &[T]) -> f64 {
    let squares = inner(vector, vector).re();
    if squares.is_normal() && squares > f64::MIN_POSITIVE / f64::EPSILON {
        return squares.sqrt();
    }
    vector.iter().fold(0.0, |norm: f64, value| norm.hypot(value.abs()))
}

/// Replaces `column` by the diagonal element of R and then the reflector; returns its scale.
pub(super) fn make_reflector<T: Field>(column: &mut [T]) -> T {
    let head = column[0];
    let tail_norm = length(&column[1..]);
    if tail_norm == 0.0 && head.im() == 0.0 {
        return T::zero();
    }
    let diagonal: T = real(-head.abs().hypot(tail_norm).copysign(head.re()));
    column.iter_mut().for_each(|value| *value = value.over(head - diagonal));
    column[0] = diagonal;
    (diagonal - head).over(diagonal)
}

/// Multiplies `column` by `I - scale v v*`, where `v` is a one followed by `reflector`.
pub(super) fn reflect<T: Field>(column: &mut [T], scale: T, reflector: &[T]) {
    let factor = scale * (column[0] + inner(reflector, &column[1..]));
    column[0] = column[0] - factor;
    subtract_multiple(&mut column[1..], factor, reflector);
}

/// The leading columns of the product of the reflectors that [`qr`] packs.
pub(crate) fn householder_product(packed: Tensor, scales: Tensor) -> Result<Tensor> {
    let (element, shape) = (packed.element(), matrix_shape(&packed));
    let count = scales.dims()[scales.rank() - 1];
    let (mut columns, scales) = (transpose_if(true, widen(packed)?)?, widen(scales)?);
    if is_complex(&columns) {
        expand::<Complex64>(columns.values_mut()?, scales.values(), count, shape)?;
    } else {
        expand::<f64>(columns.values_mut()?, scales.values(), count, shape)?;
    }
    transpose_if(true, convert(columns, element)?)
}

fn expand<T: Field>(
    matrices: &mut [T],
    scales: &[T],
    count: usize,
    (m, n): (usize, usize),
) -> Result<()> {
    if matrices.is_empty() {
        return Ok(());
    }
    let mut packed = zeroed_vec(m * n)?;
    for (batch, matrix) in matrices.chunks_exact_mut(m * n).enumerate() {
        packed.copy_from_slice(matrix);
        for (i, column) in matrix.chunks_exact_mut(m).enumerate() {
            column.fill(T::zero());
            column[i] = T::one();
            for j in (0..count.min(i + 1)).rev() {
                reflect(&mut column[j..], scales[batch * count + j], &packed[j * m..][j + 1..m]);
            }
        }
    }
    Ok(())
}
