//! Products, convolutions, transforms and linear algebra.

use super::case::{LONG, Large, declare, floats, noise};
use crate::suite::Suite;

/// The elements of a second operand.
fn other(position: usize) -> i32 {
    noise(3 * position + 1)
}

pub fn register(suite: &mut Suite) {
    dots(suite);
    convolutions(suite);
    linear_algebra(suite);
    declare(suite, "fft.long", "A transform of 131,072 elements and its inverse", || {
        let body = "%spectrum = stablehlo.fft %a0, type = RFFT, length = [131072] : (!a0) -> tensor<65537xcomplex<f32>>
%r0 = stablehlo.fft %spectrum, type = IRFFT, length = [131072] : (tensor<65537xcomplex<f32>>) -> !r0";
        Large::new(body, vec![floats(&[1 << 17], noise)], vec![floats(&[1 << 17], noise)]).rounded()
    });
}

fn dots(suite: &mut Suite) {
    for (name, [batch, rows, depth, columns], what) in [
        ("deep", [1, 3, LONG, 2], "A product that sums 200,003 terms"),
        ("tall", [1, LONG, 3, 5], "A product of 200,003 rows"),
        ("many_tiles", [1, 301, 263, 517], "A product of 301 by 263 by 517"),
        ("many_batches", [70_001, 2, 3, 2], "A batch of 70,001 products"),
    ] {
        declare(suite, &format!("dot_general.{name}"), what, move || {
            let body = "%r0 = stablehlo.dot_general %a0, %a1, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (!a0, !a1) -> !r0";
            let product = floats(&[batch, rows, columns], |i| {
                let (row, right) =
                    (i / columns, i / (rows * columns) * depth * columns + i % columns);
                (0..depth).map(|k| noise(row * depth + k) * other(right + k * columns)).sum()
            });
            Large::new(
                body,
                vec![floats(&[batch, rows, depth], noise), floats(&[batch, depth, columns], other)],
                vec![product],
            )
        });
    }
}

fn convolutions(suite: &mut Suite) {
    for (name, [length, window, inputs, outputs], what) in [
        ("long", [LONG, 3, 2, 3], "A convolution along 200,003 places"),
        ("wide", [70_003, 70_001, 2, 3], "A convolution with a window of 70,001"),
        ("many_features", [130, 3, 257, 131], "A convolution from 257 features to 131"),
    ] {
        declare(suite, &format!("convolution.{name}"), what, move || {
            let body = "%r0 = stablehlo.convolution(%a0, %a1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
  {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!a0, !a1) -> !r0";
            let result = floats(&[1, length - window + 1, outputs], |i| {
                (0..window * inputs)
                    .map(|k| noise(i / outputs * inputs + k) * other(k * outputs + i % outputs))
                    .sum()
            });
            Large::new(
                body,
                vec![
                    floats(&[1, length, inputs], noise),
                    floats(&[window, inputs, outputs], other),
                ],
                vec![result],
            )
        });
    }
}

fn linear_algebra(suite: &mut Suite) {
    const N: usize = 300;
    /// A lower triangle whose diagonal outweighs the rest of its row.
    fn factor(position: usize) -> i32 {
        match (position / N).cmp(&(position % N)) {
            std::cmp::Ordering::Less => 0,
            std::cmp::Ordering::Equal => 1024,
            std::cmp::Ordering::Greater => noise(position),
        }
    }
    declare(suite, "cholesky.many_tiles", "The Cholesky factor of a matrix of 300 rows", || {
        let body = "%factor = stablehlo.cholesky %a0, lower = true : !a0
%rows = stablehlo.iota dim = 0 : !a0
%columns = stablehlo.iota dim = 1 : !a0
%is_lower = stablehlo.compare GE, %rows, %columns : (!a0, !a0) -> tensor<300x300xi1>
%zeros = stablehlo.constant dense<0.0> : !a0
%r0 = stablehlo.select %is_lower, %factor, %zeros : tensor<300x300xi1>, !a0";
        let square = floats(&[N, N], |i| {
            (0..N).map(|k| factor(i / N * N + k) * factor(i % N * N + k)).sum()
        });
        Large::new(body, vec![square], vec![floats(&[N, N], factor)]).rounded()
    });
    declare(
        suite,
        "triangular_solve.many_tiles",
        "The solution of 300 triangular equations",
        || {
            let body = r#"%r0 = "stablehlo.triangular_solve"(%a0, %a1) {left_side = true, lower = true, unit_diagonal = false,
  transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (!a0, !a1) -> !r0"#;
            let right = floats(&[N, 7], |i| {
                (0..N).map(|k| factor(i / 7 * N + k) * other(7 * k + i % 7)).sum()
            });
            Large::new(body, vec![floats(&[N, N], factor), right], vec![floats(&[N, 7], other)])
                .rounded()
        },
    );
}
