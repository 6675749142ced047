//! Programs that run once `normalize` has rewritten them.

use stablehlo_cpu::{Evaluator, LoneDevice, Options, Result, Value};

use crate::programs::{one_op, values};

fn run(text: &str, arguments: &[&str]) -> Result<Vec<Value>> {
    let module = stablehlo_ir::load(text.as_bytes())?;
    let module = stablehlo_ir::normalize(&module)?.unwrap_or(module);
    stablehlo_ir::check_supported(&module)?;
    Evaluator::new(&module, &Options::default())?.run(values(arguments), &LoneDevice)
}

#[track_caller]
fn assert_gives(text: &str, arguments: &[&str], expected: &[&str]) {
    assert_eq!(run(text, arguments).unwrap(), values(expected));
}

#[test]
fn einsum_sums_contracts_and_takes_diagonals() {
    let (a, b) = ("[[1, 2], [3, 4]] : 2x2xi32", "[[1, 0, 2], [0, 1, 1]] : 2x3xi32");
    for (formula, operands, expected) in [
        ("ij,jk->ki", &[a, b][..], "[[1, 3], [2, 4], [4, 10]] : 3x2xi32"),
        ("ij,ik->i", &[a, b], "[9, 14] : 2xi32"),
        ("ii,ik->k", &[a, b], "[1, 4, 6] : 3xi32"),
        ("ij->j", &[b], "[1, 1, 3] : 3xi32"),
    ] {
        let name = if operands.len() == 2 { "einsum" } else { "unary_einsum" };
        let text = one_op(name, &format!("{{einsum_config = {formula:?}}}"), operands, &[expected]);
        assert_gives(&text, operands, &[expected]);
    }
}

#[test]
fn torch_index_select_picks_within_each_batch() {
    let operands = ["[[1, 2, 3], [4, 5, 6]] : 2x3xi32", "[[2, 0], [1, 1]] : 2x2xi32"];
    let expected = ["[[3, 1], [5, 5]] : 2x2xi32"];
    let text = one_op("torch_index_select", "{dim = 1, batch_dims = 1}", &operands, &expected);
    assert_gives(&text, &operands, &expected);
}

#[test]
fn a_quantized_sum_widens_and_saturates() {
    let text = r#"
        !narrow = !quant.uniform<u8:f32, 0.5:128>
        !wide = !quant.uniform<i32:f32, 0.25>
        func.func @main(%x: tensor<3xf32>) -> (tensor<3x!narrow>, tensor<!wide>) {
            %q = stablehlo.uniform_quantize %x : (tensor<3xf32>) -> tensor<3x!narrow>
            %zero = "stablehlo.constant"() {value = dense<-128> : tensor<i8>} : () -> tensor<!narrow>
            %sum = "stablehlo.reduce"(%q, %zero) ({ ^bb0(%a: tensor<!wide>, %b: tensor<!wide>):
                %c = stablehlo.add %a, %b : tensor<!wide>
                stablehlo.return %c : tensor<!wide>
            }) {dimensions = array<i64: 0>} : (tensor<3x!narrow>, tensor<!narrow>) -> tensor<!wide>
            return %q, %sum : tensor<3x!narrow>, tensor<!wide>
        }"#;
    assert_gives(
        text,
        &["[1000.0, 1.25, -3.0] : 3xf32"],
        &["[255, 130, 122] : 3xui8", "246 : i32"],
    );
}

const BOUNDED: &str = r#"
    !some = tensor<?xf32, #stablehlo.bounds<4>>
    !places = tensor<?xi32, #stablehlo.bounds<4>>
    func.func @main(%x: tensor<4xf32>, %at: tensor<4xi32>, %n: tensor<i32>)
            -> (tensor<f32>, tensor<f32>, tensor<4xf32>, tensor<i32>) {
        %some = stablehlo.set_dimension_size %x, %n, dim = 0 : (tensor<4xf32>, tensor<i32>) -> !some
        %places = stablehlo.set_dimension_size %at, %n, dim = 0 : (tensor<4xi32>, tensor<i32>) -> !places
        %twice = stablehlo.add %some, %some : !some
        %one = stablehlo.constant dense<1.0> : tensor<f32>
        %product = stablehlo.reduce(%twice init: %one) applies stablehlo.multiply across dimensions = [0]
            : (!some, tensor<f32>) -> tensor<f32>
        %dot = stablehlo.dot_general %some, %x, contracting_dims = [0] x [0] : (!some, tensor<4xf32>) -> tensor<f32>
        %zeros = stablehlo.constant dense<0.0> : tensor<4xf32>
        %placed = "stablehlo.scatter"(%zeros, %places, %x) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            stablehlo.return %b : tensor<f32>
        }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
            scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
            : (tensor<4xf32>, !places, tensor<4xf32>) -> tensor<4xf32>
        %size = stablehlo.get_dimension_size %twice, dim = 0 : (!some) -> tensor<i32>
        return %product, %dot, %placed, %size : tensor<f32>, tensor<f32>, tensor<4xf32>, tensor<i32>
    }"#;

#[test]
fn the_padding_of_a_bounded_dimension_counts_for_nothing() {
    let arguments = ["[2.0, 3.0, 0x7FC00000, 5.0] : 4xf32", "[3, 1, 1, 0] : 4xi32", "2 : i32"];
    let expected = ["24.0 : f32", "13.0 : f32", "[0.0, 3.0, 0.0, 2.0] : 4xf32", "2 : i32"];
    assert_gives(BOUNDED, &arguments, &expected);
}

#[test]
fn an_op_that_would_move_the_padding_is_refused() {
    let text = BOUNDED.replace("stablehlo.add %some, %some", "stablehlo.reverse %some, dims = [0]");
    let error = run(&text, &[]).unwrap_err().to_string();
    assert!(error.contains("stablehlo.reverse") && error.contains("dynamic shapes"), "{error}");
}

#[test]
fn other_dialects_buffers_and_memory_moves_are_read() {
    let text = r#"
        func.func @main(%x: tensor<2xi32>) -> (tensor<2xi1>, tensor<2xi32>) {
            %one = arith.constant dense<1> : tensor<2xi32>
            %three = mhlo.constant dense<3> : tensor<2xi32>
            %sum = mhlo.add %x, %one : tensor<2xi32>
            %far = stablehlo.custom_call @MoveToHost(%sum) : (tensor<2xi32>) -> tensor<2xi32>
            %pinned = stablehlo.custom_call @Pin(%far) : (tensor<2xi32>) -> memref<2xi32>
            %back = stablehlo.custom_call @Unpin(%pinned) : (memref<2xi32>) -> tensor<2xi32>
            %same = "mhlo.compare"(%back, %three) {comparison_direction = #mhlo<comparison_direction EQ>}
                : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
            return %same, %back : tensor<2xi1>, tensor<2xi32>
        }"#;
    assert_gives(text, &["[1, 2] : 2xi32"], &["[false, true] : 2xi1", "[2, 3] : 2xi32"]);
}

#[test]
fn a_bounded_result_whose_size_nothing_tells_is_refused() {
    let call = "stablehlo.custom_call @AllocateBuffer() : () -> !some";
    let error = run(&BOUNDED.replace("stablehlo.add %some, %some : !some", call), &[]).unwrap_err();
    assert!(error.to_string().contains("dynamic shapes"), "{error}");
}
