//! The `Eig` custom call.

use num_complex::Complex64;
use stablehlo_cpu_numerics::{eig_complex, eig_real};

use super::matrices::{Field, scaled_to_one, transposed};

/// `T` is complex. As from LAPACK, each vector has length 1, and its largest element is real.
pub(super) fn eig<T: Field>(
    a: &[T],
    is_real: bool,
    values: &mut [T],
    vectors: [&mut [T]; 2],
) -> Option<()> {
    let values: &mut [Complex64] = bytemuck::cast_slice_mut(values);
    let [left, right] = vectors.map(bytemuck::cast_slice_mut::<T, Complex64>);
    let (n, mut a) = (values.len(), bytemuck::cast_slice::<T, Complex64>(a).to_vec());
    let scales = balance(&mut a, n);
    let unit = scaled_to_one(&mut a)?;
    if is_real {
        eig_real(&a.iter().map(|value| value.re).collect::<Vec<_>>(), values, [left, right])?;
    } else {
        eig_complex(&a, values, [left, right])?;
    }
    if n == 2 && !is_lapacks_order(values, a[3]) {
        values.swap(0, 1);
        for vectors in [&mut *left, &mut *right] {
            vectors.rotate_left(vectors.len() / 2);
        }
    }
    values.iter_mut().for_each(|value| *value *= unit);
    for (vectors, power) in [(left, -1), (right, 1)] {
        for vector in vectors.chunks_exact_mut(n) {
            vector.iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale.powi(power));
            normalise(vector);
        }
        let as_columns = transposed(vectors, n);
        vectors.copy_from_slice(&as_columns);
    }
    Some(())
}

/// Callers such as `rsf2csf` take the first of two eigenvalues. LAPACK puts last the one nearer to the
/// last diagonal element, or if they are equally near, the one with the lower imaginary part.
fn is_lapacks_order(values: &[Complex64], corner: Complex64) -> bool {
    let [first, second] = [0, 1].map(|at| (values[at] - corner).norm());
    let is_tie = (first - second).abs() <= 1e-12 * first;
    if is_tie { values[0].im >= values[1].im } else { first > second }
}

/// Scales each column by a power of two, and its row by the inverse, until their norms are alike.
/// That keeps the eigenvalues, and makes those of a badly scaled matrix accurate.
fn balance(a: &mut [Complex64], n: usize) -> Vec<f64> {
    const MAX_SWEEPS: usize = 64;
    let mut scales = vec![1.0; n];
    for _ in 0..MAX_SWEEPS {
        let mut is_balanced = true;
        for (i, scale) in scales.iter_mut().enumerate() {
            let norm = |first: usize, step: usize| {
                (0..n).fold(0f64, |sum, j| sum.hypot(a[first + j * step].norm()))
            };
            let (row, column) = (norm(i * n, 1), norm(i, n));
            let factor = ((row.log2() - column.log2()) / 2.0).round().exp2();
            if (*scale * factor).is_normal()
                && column * factor + row / factor < 0.95 * (column + row)
            {
                for j in (0..n).filter(|&j| j != i) {
                    a[j * n + i] *= factor;
                    a[i * n + j] /= factor;
                }
                *scale *= factor;
                is_balanced = false;
            }
        }
        if is_balanced {
            break;
        }
    }
    scales
}

fn normalise(vector: &mut [Complex64]) {
    let length = vector.iter().fold(0f64, |sum, value| sum.hypot(value.norm()));
    vector.iter_mut().for_each(|value| *value /= length);
    let larger =
        |best: usize, at: usize| if vector[at].norm() > vector[best].norm() { at } else { best };
    let largest = (0..vector.len()).fold(0, larger);
    let turn = vector[largest].conj() / vector[largest].norm();
    vector.iter_mut().for_each(|value| *value *= turn);
    vector[largest].im = 0.0;
}
