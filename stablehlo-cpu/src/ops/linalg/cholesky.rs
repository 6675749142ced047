//! The `cholesky` op.

use num_complex::Complex64;

use super::matrices::{Field, inner, is_complex, matrix_shape, real, transpose_if, widen};
use crate::error::Result;
use crate::ops::convert::convert;
use crate::tensor::Tensor;

/// The other triangle of the result is zero. A matrix that is not positive definite gives NaNs.
pub(crate) fn cholesky(operand: Tensor, lower: bool) -> Result<Tensor> {
    if operand.is_empty() {
        return Ok(operand);
    }
    let (element, (n, _)) = (operand.element(), matrix_shape(&operand));
    // If A = U*U, then the transpose of U is the lower factor of the transpose of A.
    let mut matrices = transpose_if(!lower, widen(operand)?)?;
    if is_complex(&matrices) {
        factor_all::<Complex64>(matrices.values_mut()?, n);
    } else {
        factor_all::<f64>(matrices.values_mut()?, n);
    }
    transpose_if(!lower, convert(matrices, element)?)
}

fn factor_all<T: Field>(matrices: &mut [T], n: usize) {
    for matrix in matrices.chunks_exact_mut(n * n) {
        if factor(matrix, n).is_none() {
            matrix.fill(real::<T>(f64::NAN) * real(f64::NAN));
        }
    }
}

fn factor<T: Field>(matrix: &mut [T], n: usize) -> Option<()> {
    for i in 0..n {
        let (finished, rest) = matrix.split_at_mut(i * n);
        let row = &mut rest[..n];
        for (j, above) in finished.chunks_exact(n).enumerate() {
            row[j] = (row[j] - inner(&above[..j], &row[..j])).over(above[j]);
        }
        let pivot = (row[i] - inner(&row[..i], &row[..i])).re();
        row[i] = real((pivot > 0.0).then_some(pivot)?.sqrt());
        row[i + 1..].fill(T::zero());
    }
    Some(())
}
