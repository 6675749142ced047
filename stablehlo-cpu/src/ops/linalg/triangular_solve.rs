//! The `triangular_solve` op.

use num_complex::Complex64;

use super::matrices::{Field, is_complex, matrix_shape, subtract_multiple, transpose_if, widen};
use crate::error::Result;
use crate::ops::convert::convert;
use crate::tensor::Tensor;

/// How the coefficients of a system are read.
#[derive(Clone, Copy)]
pub(crate) struct Triangle {
    pub(crate) lower: bool,
    pub(crate) unit_diagonal: bool,
    pub(crate) transposed: bool,
    pub(crate) conjugated: bool,
}

/// Solves `a x = b`, or `x a = b` if not `left_side`.
pub(crate) fn triangular_solve(
    a: Tensor,
    b: Tensor,
    left_side: bool,
    triangle: Triangle,
) -> Result<Tensor> {
    if b.is_empty() {
        return Ok(b);
    }
    let element = b.element();
    // Transposing both sides turns a system on the right into one on the left.
    let flip = triangle.transposed == left_side;
    let triangle = Triangle { lower: triangle.lower != flip, transposed: false, ..triangle };
    let a = transpose_if(flip, widen(a)?)?;
    let mut x = transpose_if(!left_side, widen(b)?)?;
    let shape = matrix_shape(&x);
    if is_complex(&x) {
        substitute::<Complex64>(a.values(), x.values_mut()?, shape, triangle);
    } else {
        substitute::<f64>(a.values(), x.values_mut()?, shape, triangle);
    }
    transpose_if(!left_side, convert(x, element)?)
}

fn substitute<T: Field>(a: &[T], x: &mut [T], (n, columns): (usize, usize), triangle: Triangle) {
    let read = |value: T| if triangle.conjugated { value.conj() } else { value };
    for (a, x) in a.chunks_exact(n * n).zip(x.chunks_exact_mut(n * columns)) {
        for step in 0..n {
            let i = if triangle.lower { step } else { n - 1 - step };
            let (above, rest) = x.split_at_mut(i * columns);
            let (row, below) = rest.split_at_mut(columns);
            let (solved, first) = if triangle.lower { (above, 0) } else { (below, i + 1) };
            for (known, &coefficient) in solved.chunks_exact(columns).zip(&a[i * n + first..]) {
                subtract_multiple(row, read(coefficient), known);
            }
            if !triangle.unit_diagonal {
                row.iter_mut().for_each(|value| *value = value.over(read(a[i * n + i])));
            }
        }
    }
}
