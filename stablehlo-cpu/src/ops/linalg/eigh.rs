//! The `Eigh` custom call.

use num_complex::Complex64;
use stablehlo_cpu_numerics::{eigh_complex, eigh_real};
use stablehlo_ir::ElementType;

use super::matrices::{Field, is_complex, matrix_shape, real, scaled_to_one, transpose_if, widen};
use crate::error::Result;
use crate::ops::convert::convert;
use crate::tensor::Tensor;

/// The eigenvectors as columns, and the eigenvalues in ascending order; NaNs for a matrix that is
/// not finite. Only one triangle is read.
pub(crate) fn eigh(operand: Tensor, lower: bool, values_type: ElementType) -> Result<[Tensor; 2]> {
    let (element, (n, _)) = (operand.element(), matrix_shape(&operand));
    let mut values = Tensor::zeros(ElementType::F64, &operand.dims()[..operand.rank() - 1])?;
    let mut vectors = transpose_if(!lower, widen(operand)?)?;
    if is_complex(&vectors) {
        solve::<Complex64>(vectors.values_mut()?, values.values_mut()?, n, !lower, eigh_complex);
    } else {
        solve::<f64>(vectors.values_mut()?, values.values_mut()?, n, !lower, eigh_real);
    }
    Ok([convert(vectors, element)?, convert(values, values_type)?])
}

fn solve<T: Field>(
    matrices: &mut [T],
    values: &mut [f64],
    n: usize,
    conjugate: bool,
    solver: fn(&mut [T], &mut [f64]) -> Option<()>,
) {
    if n == 0 {
        return;
    }
    for (matrix, values) in matrices.chunks_exact_mut(n * n).zip(values.chunks_exact_mut(n)) {
        for (i, row) in matrix.chunks_exact_mut(n).enumerate() {
            row[i] = real(row[i].re());
            row[i + 1..].fill(T::zero());
        }
        if conjugate {
            matrix.iter_mut().for_each(|value| *value = value.conj());
        }
        if let Some(unit) = scaled_to_one(matrix)
            && solver(matrix, values).is_some()
        {
            values.iter_mut().for_each(|value| *value *= unit);
        } else {
            matrix.fill(real(f64::NAN));
            values.fill(f64::NAN);
        }
    }
}
