//! Dense linear algebra on row-major matrices.

use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par, Side};
use num_complex::Complex64;

/// Sets `out` to the product of an `m` by `k` and a `k` by `n` matrix.
pub fn matmul_f32(out: &mut [f32], lhs: &[f32], rhs: &[f32], [m, k, n]: [usize; 3]) {
    matmul(out, lhs, rhs, [m, k, n], 1.0);
}

/// As [`matmul_f32`], in double precision.
pub fn matmul_f64(out: &mut [f64], lhs: &[f64], rhs: &[f64], [m, k, n]: [usize; 3]) {
    matmul(out, lhs, rhs, [m, k, n], 1.0);
}

fn matmul<T: ComplexField>(out: &mut [T], lhs: &[T], rhs: &[T], [m, k, n]: [usize; 3], one: T) {
    faer::linalg::matmul::matmul(
        MatMut::from_row_major_slice_mut(out, m, n),
        Accum::Replace,
        MatRef::from_row_major_slice(lhs, m, k),
        MatRef::from_row_major_slice(rhs, k, n),
        one,
        Par::Seq,
    );
}

/// Replaces a symmetric matrix, of which the lower triangle is read, by its eigenvectors (as
/// columns), and writes the eigenvalues in ascending order. `None` if it does not converge.
pub fn eigh_real(matrix: &mut [f64], eigenvalues: &mut [f64]) -> Option<()> {
    eigh(matrix, eigenvalues, |value| *value)
}

/// As [`eigh_real`], for a Hermitian matrix.
pub fn eigh_complex(matrix: &mut [Complex64], eigenvalues: &mut [f64]) -> Option<()> {
    eigh(matrix, eigenvalues, |value| value.re)
}

fn eigh<T: ComplexField>(
    matrix: &mut [T],
    eigenvalues: &mut [f64],
    real_part: fn(&T) -> f64,
) -> Option<()> {
    let n = eigenvalues.len();
    let eigen = MatRef::from_row_major_slice(matrix, n, n).self_adjoint_eigen(Side::Lower).ok()?;
    MatMut::from_row_major_slice_mut(matrix, n, n).copy_from(eigen.U());
    for (out, value) in eigenvalues.iter_mut().zip(eigen.S().column_vector().iter()) {
        *out = real_part(value);
    }
    Some(())
}
