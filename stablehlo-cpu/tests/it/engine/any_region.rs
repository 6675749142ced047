//! Reductions and scatters whose region is no single op, which become loops.

use super::kernels::agrees;

/// It depends on the order of its terms, and captures `%three`.
const REGION: &str = "({
    ^bb0(%a: tensor<i32>, %b: tensor<i32>, %c: tensor<i32>, %d: tensor<i32>):
      %e = stablehlo.multiply %a, %three : tensor<i32>
      %f = stablehlo.subtract %e, %c : tensor<i32>
      %g = stablehlo.xor %b, %f : tensor<i32>
      %h = stablehlo.add %g, %d : tensor<i32>
      stablehlo.return %f, %h : tensor<i32>, tensor<i32>
  })";

fn tensor(shape: &str) -> String {
    format!("tensor<{shape}i32>")
}

/// `op` makes two `result`s with the region.
#[track_caller]
fn runs_as_a_loop(parameters: &str, op: &str, result: &str) {
    let coverage = agrees(&format!(
        "func.func @main({parameters}) -> ({result}, {result}) {{
           %three = stablehlo.constant dense<3> : tensor<i32>
           %r:2 = {op} -> ({result}, {result})
           return %r#0, %r#1 : {result}, {result} }}"
    ));
    assert_eq!(coverage.with_loops + coverage.with_planned_loops, 1, "{op}");
}

#[test]
fn a_long_reduction_takes_its_terms_in_order() {
    let (x, scalar) = (tensor("40x3x50x"), tensor(""));
    for (axes, shape) in [("0", "3x50x"), ("2", "40x3x"), ("0, 2", "3x"), ("0, 1, 2", "")] {
        let op = format!(
            "\"stablehlo.reduce\"(%x, %y, %three, %three) {REGION} {{dimensions = array<i64: {axes}>}}
               : ({x}, {x}, {scalar}, {scalar})"
        );
        runs_as_a_loop(&format!("%x: {x}, %y: {x}"), &op, &tensor(shape));
    }
}

#[test]
fn a_large_window_takes_its_terms_in_order() {
    let (x, scalar) = (tensor("30x41x"), tensor(""));
    let op = format!(
        "\"stablehlo.reduce_window\"(%x, %y, %three, %three) {REGION} {{
           window_dimensions = array<i64: 6, 7>, window_strides = array<i64: 3, 4>,
           padding = dense<[[1, 2], [0, 2]]> : tensor<2x2xi64>}} : ({x}, {x}, {scalar}, {scalar})"
    );
    runs_as_a_loop(&format!("%x: {x}, %y: {x}"), &op, &tensor("10x10x"));
}

#[test]
fn a_window_may_select_with_any_stride() {
    let (x, scalar) = (tensor("4x4x4x"), tensor(""));
    for (stride, source) in [(1, "3x3x3x"), (2, "2x2x2x"), (1 << 30, "1x1x1x")] {
        let source = tensor(source);
        agrees(&format!(
            "func.func @main(%x: {x}, %source: {source}) -> {x} {{
               %three = stablehlo.constant dense<3> : {scalar}
               %y = \"stablehlo.select_and_scatter\"(%x, %source, %three) ({{
                 ^bb0(%a: {scalar}, %b: {scalar}):
                   %c = stablehlo.compare GE, %a, %b : ({scalar}, {scalar}) -> tensor<i1>
                   stablehlo.return %c : tensor<i1>
               }}, {{
                 ^bb0(%a: {scalar}, %b: {scalar}):
                   %c = stablehlo.add %a, %b : {scalar}
                   stablehlo.return %c : {scalar}
               }}) {{window_dimensions = array<i64: 2, 2, 2>,
                 window_strides = array<i64: {stride}, {stride}, {stride}>}}
                 : ({x}, {source}, {scalar}) -> {x}
               return %y : {x} }}"
        ));
    }
}

/// The indices repeat, and many are out of range.
#[test]
fn a_scatter_applies_its_updates_in_order() {
    for (target, count, updates, window, axis) in [
        ("100x", 3000, "3000x", "", 0),
        ("100x9x", 300, "300x9x", "1", 0),
        ("9x100x", 300, "9x300x", "0", 1),
    ] {
        let (target, at, updates) =
            (tensor(target), format!("tensor<{count}x1xi8>"), tensor(updates));
        let op = format!(
            "\"stablehlo.scatter\"(%x, %y, %at, %u, %v) {REGION} {{scatter_dimension_numbers =
               #stablehlo.scatter<update_window_dims = [{window}], inserted_window_dims = [{axis}],
                 scatter_dims_to_operand_dims = [{axis}], index_vector_dim = 1>}}
               : ({target}, {target}, {at}, {updates}, {updates})"
        );
        let parameters =
            format!("%x: {target}, %y: {target}, %at: {at}, %u: {updates}, %v: {updates}");
        runs_as_a_loop(&parameters, &op, &target);
    }
}

/// The inner loop is the reduction, whose result the outer one adds to every element.
#[test]
fn a_planned_loop_may_hold_a_loop_over_scalars() {
    let (x, scalar) = (tensor("3000x"), tensor(""));
    let coverage = agrees(&format!(
        "func.func @main(%first: {x}) -> {x} {{
           %three = stablehlo.constant dense<3> : {scalar}
           %end = stablehlo.constant dense<40> : {scalar}
           %last:2 = stablehlo.while(%turn = %three, %x = %first) : {scalar}, {x} cond {{
             %more = stablehlo.compare LT, %turn, %end : ({scalar}, {scalar}) -> tensor<i1>
             stablehlo.return %more : tensor<i1>
           }} do {{
             %r:2 = \"stablehlo.reduce\"(%x, %first, %turn, %turn) {REGION} {{dimensions = array<i64: 0>}}
               : ({x}, {x}, {scalar}, {scalar}) -> ({scalar}, {scalar})
             %all = stablehlo.broadcast_in_dim %r#1, dims = [] : ({scalar}) -> {x}
             %y = stablehlo.add %x, %all : {x}
             %next = stablehlo.add %turn, %three : {scalar}
             stablehlo.return %next, %y : {scalar}, {x}
           }}
           return %last#1 : {x} }}"
    ));
    assert_eq!(coverage.with_planned_loops, 1);
}
