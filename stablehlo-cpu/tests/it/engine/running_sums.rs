//! Cumulative sums of floats, which are rounded within blocks.

use stablehlo_cpu::{Engine, LoneDevice, Options, Tensor};
use stablehlo_ir::ElementType::{self, BF16, F16, F32};

use crate::checks::{parts, value};

/// The sums of `terms` as a row, and as one column of several.
fn running_sums(element: ElementType, terms: &[f32]) -> [Vec<f64>; 2] {
    [1, 3].map(|columns| {
        let (length, scalar) = (terms.len(), format!("tensor<{element}>"));
        let (line, narrow) =
            (format!("tensor<{length}xf32>"), format!("tensor<{length}x{element}>"));
        let ty = format!("tensor<{length}x{columns}x{element}>");
        let text = format!(
            "func.func @main(%terms: {line}) -> {ty} {{
               %narrow = stablehlo.convert %terms : ({line}) -> {narrow}
               %x = stablehlo.broadcast_in_dim %narrow, dims = [0] : ({narrow}) -> {ty}
               %zero = stablehlo.constant dense<0.0> : {scalar}
               %y = \"stablehlo.reduce_window\"(%x, %zero) ({{
                 ^bb0(%a: {scalar}, %b: {scalar}):
                   %c = stablehlo.add %a, %b : {scalar}
                   stablehlo.return %c : {scalar}
               }}) {{window_dimensions = array<i64: {length}, 1>,
                 padding = dense<[[{}, 0], [0, 0]]> : tensor<2x2xi64>}} : ({ty}, {scalar}) -> {ty}
               return %y : {ty} }}",
            length - 1
        );
        let module = stablehlo_ir::load(text.as_bytes()).unwrap();
        let engine = Engine::new(&module, &Options::default()).unwrap();
        let terms = Tensor::from_slice(F32, &[length], terms).unwrap();
        let sums = engine.run(vec![terms.into()], &LoneDevice).unwrap().remove(0);
        let sums = sums.into_tensor().unwrap();
        parts(&sums).step_by(columns).map(|bits| value(element, bits)).collect()
    })
}

/// Sums of `bf16` that were rounded at every step would stall at 32.
#[test]
fn the_error_does_not_grow_with_the_length() {
    for (element, epsilon) in [(BF16, 2f64.powi(-8)), (F32, 2f64.powi(-24))] {
        for sums in running_sums(element, &vec![0.1; 100_000]) {
            for (count, sum) in (1..).zip(&sums) {
                let exact = sums[0] * f64::from(count);
                assert!(
                    (sum - exact).abs() <= 4.0 * epsilon * exact,
                    "{element}: {sum} for {exact}"
                );
            }
        }
    }
}

/// Each 3 is rounded up to 4, and so the sums run ahead of the exact ones.
#[test]
fn zeros_change_no_sum() {
    for (element, start) in [(BF16, [256.0; 2]), (F32, [8388608.0; 2]), (F16, [6e4; 2])] {
        let last = if element == F16 { -6e4 } else { 3.0 };
        let terms = [&start[..], &[3.0; 13], &[last], &[0.0; 24]].concat();
        for sums in running_sums(element, &terms) {
            assert_eq!(sums[15..], [sums[15]; 25], "{element}");
        }
    }
}
