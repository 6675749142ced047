//! Reductions, over axes and over windows.

use super::case::{ADD, LONG, Large, ZERO, declare, floats, integers, noise};
use crate::suite::Suite;

pub fn register(suite: &mut Suite) {
    sums(suite);
    windows(suite);
    declare(suite, "reduce.argmax", "The position of the largest of 200,003 elements", || {
        let body = r#"%least = stablehlo.constant dense<0xFF800000> : tensor<f32>
%none = stablehlo.constant dense<-1> : tensor<i32>
%r0, %r1 = "stablehlo.reduce"(%a0, %a1, %least, %none) ({
^bb0(%x: tensor<f32>, %i: tensor<i32>, %y: tensor<f32>, %j: tensor<i32>):
  %keeps = stablehlo.compare GT, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %value = stablehlo.select %keeps, %x, %y : tensor<i1>, tensor<f32>
  %position = stablehlo.select %keeps, %i, %j : tensor<i1>, tensor<i32>
  stablehlo.return %value, %position : tensor<f32>, tensor<i32>
}) {dimensions = array<i64: 0>} : (!a0, !a1, tensor<f32>, tensor<i32>) -> (!r0, !r1)"#;
        let arguments = vec![
            floats(&[LONG], |i| if i == 199_999 { 9 } else { noise(i) }),
            integers(&[LONG], |i| i as i32),
        ];
        Large::new(body, arguments, vec![floats(&[], |_| 9), integers(&[], |_| 199_999)])
    });
}

fn sum_over(axes: &str) -> String {
    format!(
        "{ZERO}\n%r0 = stablehlo.reduce(%a0 init: %zero) applies stablehlo.add across dimensions = [{axes}] : (!a0, tensor<f32>) -> !r0"
    )
}

fn sums(suite: &mut Suite) {
    declare(suite, "reduce.ones", "The sum of 200,000 ones", || {
        Large::new(sum_over("0"), vec![floats(&[200_000], |_| 1)], vec![floats(&[], |_| 200_000)])
    });
    declare(suite, "reduce.two_axes", "The sum of 300 by 3,000 elements", || {
        Large::new(
            sum_over("0, 1"),
            vec![floats(&[300, 3000], noise)],
            vec![floats(&[], |_| (0..900_000).map(noise).sum())],
        )
    });
    for (name, rows, length, what) in [
        ("long_rows", 5, LONG, "A sum along rows of 200,003"),
        ("many_rows", LONG, 5, "A sum along 200,003 rows"),
    ] {
        declare(suite, &format!("reduce.{name}"), what, move || {
            let sums = floats(&[rows], |row| (0..length).map(|i| noise(row * length + i)).sum());
            Large::new(sum_over("1"), vec![floats(&[rows, length], noise)], vec![sums])
        });
    }
    declare(suite, "reduce.long_columns", "A sum down columns of 200,003", || {
        let sums = floats(&[5], |column| (0..LONG).map(|i| noise(5 * i + column)).sum());
        Large::new(sum_over("0"), vec![floats(&[LONG, 5], noise)], vec![sums])
    });
}

fn windows(suite: &mut Suite) {
    // Some backends take time that grows as the square of this.
    const SCANNED: usize = 70_001;
    for (name, length, size, stride, padding, what) in [
        ("cumulative", SCANNED, SCANNED, 1, SCANNED - 1, "A cumulative sum of 70,001 elements"),
        ("wide", LONG, 100_000, 50_000, 0, "A sum over windows of 100,000"),
        ("many", LONG, 3, 2, 1, "A sum over 100,001 windows"),
    ] {
        declare(suite, &format!("reduce_window.{name}"), what, move || {
            let body = format!(
                r#"{ZERO}
%r0 = "stablehlo.reduce_window"(%a0, %zero) ({ADD}) {{window_dimensions = array<i64: {size}>,
  window_strides = array<i64: {stride}>, padding = dense<[[{padding}, 0]]> : tensor<1x2xi64>}} : (!a0, tensor<f32>) -> !r0"#
            );
            let mut before = vec![0; padding + 1];
            (0..length).for_each(|i| before.push(before[padding + i] + noise(i)));
            let sums = floats(&[(padding + length - size) / stride + 1], |i| {
                before[i * stride + size] - before[i * stride]
            });
            Large::new(body, vec![floats(&[length], noise)], vec![sums])
        });
    }
    declare(suite, "select_and_scatter.many", "The gradient of 200,003 maxima of pairs", || {
        let body = format!(
            r#"{ZERO}
%r0 = "stablehlo.select_and_scatter"(%a0, %a1, %zero) ({{
^bb0(%first: tensor<f32>, %second: tensor<f32>):
  %keeps = stablehlo.compare GE, %first, %second : (tensor<f32>, tensor<f32>) -> tensor<i1>
  stablehlo.return %keeps : tensor<i1>
}}, {ADD}) {{window_dimensions = array<i64: 2>, window_strides = array<i64: 2>}} : (!a0, !a1, tensor<f32>) -> !r0"#
        );
        let is_chosen = |i: usize| i % 2 == usize::from(noise(i & !1) < noise(i | 1));
        let result = floats(&[2 * LONG], |i| i32::from(is_chosen(i)) * noise(i / 2));
        Large::new(body, vec![floats(&[2 * LONG], noise), floats(&[LONG], noise)], vec![result])
    });
}
