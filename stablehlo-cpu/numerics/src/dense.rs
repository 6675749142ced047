//! Dense linear algebra on row-major matrices.

use faer::traits::ComplexField;
use faer::{MatMut, MatRef, Side};
use num_complex::Complex64;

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
