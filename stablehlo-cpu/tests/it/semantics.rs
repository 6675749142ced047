//! Variants of ops that StableHLO's own files and JAX leave untested.

use stablehlo_cpu::{LoneDevice, Options};

use crate::programs::{assert_op, combiner, one_op, prepare, region, run_op, tensor, values};

#[test]
fn integer_corner_cases() {
    let (a, b) = ("[7, -128, -7] : 3xi8", "[0, -1, 2] : 3xi8");
    assert_op("divide", "", &[a, b], &["[-1, -128, -3] : 3xi8"]);
    assert_op("remainder", "", &[a, b], &["[7, 0, -1] : 3xi8"]);
    let (a, b) = ("[0, 1, -1, -1, 2, 2] : 6xi32", "[-1, -3, -3, -2, -1, 64] : 6xi32");
    assert_op("power", "", &[a, b], &["[0, 1, -1, 1, 0, 0] : 6xi32"]);
    let (a, b) = ("[-2, -2, 1] : 3xi2", "[1, -1, 1] : 3xi2");
    assert_op("shift_right_arithmetic", "", &[a, b], &["[-1, -1, 0] : 3xi2"]);
    assert_op("shift_right_logical", "", &[a, b], &["[1, 0, 0] : 3xi2"]);
}

#[test]
fn fma_rounds_once() {
    // The product is just above a tie, by less than double precision can see.
    let operands = ["0x3F800800 : f32", "0x3F800800 : f32", "0x0D800000 : f32"];
    let expected = ["0x3F801001 : f32"];
    assert_eq!(run_op("fma", "", &operands, &expected).unwrap(), values(&expected));
    assert_op("exp2", "", &["[3.0, -1.0] : 2xf32"], &["[8.0, 0.5] : 2xf32"]);
    assert_op("log2", "", &["(0.0, 8.0) : complex<f32>"], &["(3.0, 2.2661800) : complex<f32>"]);
}

#[test]
fn subnormals_are_flushed_only_on_request() {
    let (operands, kept) =
        (["[1.0e-40, -2.0e-38] : 2xf32", "0.5 : 2xf32"], "[5.0e-41, -1.0e-38] : 2xf32");
    let text = one_op("multiply", "", &operands, &[kept]);
    for (flush, expected) in [(false, kept), (true, "[0.0, -0.0] : 2xf32")] {
        let program = prepare(&text, &Options::default().flush_subnormals(flush)).unwrap();
        assert_eq!(program.run(values(&operands), &LoneDevice).unwrap(), values(&[expected]));
    }
}

#[test]
fn bitcasts_pack_narrow_elements_lowest_first() {
    let (nibbles, bytes) = ("[[1, 2], [-1, 0]] : 2x2xi4", "[33, 15] : 2xui8");
    assert_op("bitcast_convert", "", &[nibbles], &[bytes]);
    assert_op("bitcast_convert", "", &[bytes], &[nibbles]);
}

#[test]
fn scatter_applies_the_part_of_a_window_that_is_in_bounds() {
    let numbers = "{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
        scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}";
    let indices = "[[-1], [4], [9223372036854775807], [-9223372036854775808]] : 4x1xi64";
    let updates = "[[1, 2, 3], [4, 5, 6], [7, 7, 7], [8, 8, 8]] : 4x3xi32";
    let rest = format!("{} {numbers}", combiner("add", "i32"));
    assert_op("scatter", &rest, &["0 : 5xi32", indices, updates], &["[2, 3, 0, 0, 4] : 5xi32"]);
}

#[test]
fn a_reducer_may_be_wider_than_its_input() {
    let rest = format!("{} {{dimensions = array<i64: 0>}}", combiner("add", "i32"));
    assert_op("reduce", &rest, &["100 : 5xi8", "1 : i8"], &["501 : i32"]);
}

#[test]
fn a_reducer_may_use_an_argument_twice() {
    let body = r#"%c = "stablehlo.fma"(%a, %b, %a) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<f32>"#;
    let rest = format!("{} {{dimensions = array<i64: 0>}}", region("f32", body, "f32"));
    assert_op("reduce", &rest, &["[1.0, 2.0] : 2xf32", "1.0 : f32"], &["6.0 : f32"]);
}

#[test]
fn a_reducer_may_branch_and_capture() {
    let larger_plus_initial = r#"
        %less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
        %larger = "stablehlo.if"(%less) ({ stablehlo.return %b : tensor<i32> },
            { stablehlo.return %a : tensor<i32> }) : (tensor<i1>) -> tensor<i32>
        %c = stablehlo.add %larger, %x1 : tensor<i32>"#;
    let plain = "%larger = stablehlo.maximum %a, %b : tensor<i32>
        %c = stablehlo.add %larger, %x1 : tensor<i32>";
    for body in [larger_plus_initial, plain] {
        let rest = format!("{} {{dimensions = array<i64: 0>}}", region("i32", body, "i32"));
        assert_op("reduce", &rest, &["[5, 50, 7] : 3xi32", "1 : i32"], &["52 : i32"]);
    }
}

fn window(op: &str, element: &str, size: usize, [low, high]: [usize; 2]) -> String {
    let padding = format!("dense<[[{low}, {high}]]> : tensor<1x2xi64>");
    format!(
        "{} {{window_dimensions = array<i64: {size}>, padding = {padding}}}",
        combiner(op, element)
    )
}

#[test]
fn cumulative_windows_count_their_padding() {
    let run = |padding, initial, expected| {
        let rest = window("add", "i32", 3, padding);
        assert_op("reduce_window", &rest, &["[1, 2, 4] : 3xi32", initial], &[expected]);
    };
    run([2, 0], "0 : i32", "[1, 3, 7] : 3xi32");
    run([0, 2], "0 : i32", "[7, 6, 4] : 3xi32");
    run([2, 0], "10 : i32", "[31, 23, 17] : 3xi32");
}

#[test]
fn long_float_sums_do_not_stall() {
    let rest = format!("{} {{dimensions = array<i64: 0>}}", combiner("add", "bf16"));
    assert_op("reduce", &rest, &["1.0 : 4096xbf16", "0.0 : bf16"], &["4096.0 : bf16"]);

    let (rest, ones) = (window("add", "bf16", 4096, [4095, 0]), "1.0 : 4096xbf16");
    let sums = run_op("reduce_window", &rest, &[ones, "0.0 : bf16"], &[ones]).unwrap().remove(0);
    assert_eq!(sums.into_tensor().unwrap().bytes()[2 * 4095..], *tensor("4096.0 : bf16").bytes());
}

#[test]
fn sorting_follows_the_comparator_whatever_its_form() {
    let sort = |prelude: &str, comparison: &str, expected| {
        let body = format!(
            "{prelude} %c = stablehlo.compare {comparison} : (tensor<i32>, tensor<i32>) -> tensor<i1>"
        );
        let rest = format!("{} {{is_stable = true}}", region("i32", &body, "i1"));
        assert_op("sort", &rest, &["[3, -1, 2, -3, 1] : 5xi32"], &[expected]);
    };
    let sizes = "%m = stablehlo.abs %a : tensor<i32> %n = stablehlo.abs %b : tensor<i32>";
    sort("", "GT, %a, %b", "[3, 2, 1, -1, -3] : 5xi32");
    sort("", "GT, %b, %a", "[-3, -1, 1, 2, 3] : 5xi32");
    sort(sizes, "LT, %m, %n", "[-1, 1, 2, 3, -3] : 5xi32");
    sort(sizes, "LT, %n, %m", "[3, -3, 2, -1, 1] : 5xi32");
    // These two only look as if they compared a key.
    let shifted =
        "%d = stablehlo.subtract %a, %b : tensor<i32> %e = stablehlo.subtract %b, %a : tensor<i32>";
    sort(shifted, "LT, %d, %e", "[-3, -1, 1, 2, 3] : 5xi32");
    sort(sizes, "LT, %m, %m", "[3, -1, 2, -3, 1] : 5xi32");
}

#[test]
fn convolution_reverses_its_window() {
    let rest = "{dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>,
        window_reversal = array<i1: true>, padding = dense<[[-1, 1]]> : tensor<1x2xi64>,
        feature_group_count = 1 : i64, batch_group_count = 1 : i64}";
    let operands = ["[[[1, 2, 3]]] : 1x1x3xi32", "[[[1, 10]]] : 1x1x2xi32"];
    assert_op("convolution", rest, &operands, &["[[[23, 30]]] : 1x1x2xi32"]);
}

#[test]
fn a_future_holds_the_result_of_its_region() {
    let text = r#"func.func @main(%x: tensor<3xi32>) -> tensor<1xi32> {
        %f = "stablehlo.async_start"(%x) ({ ^bb0(%a: tensor<3xi32>):
          %s = stablehlo.slice %a [1:2] : (tensor<3xi32>) -> tensor<1xi32>
          stablehlo.return %s : tensor<1xi32>
        }) : (tensor<3xi32>) -> !stablehlo.future<tensor<1xi32>>
        %y = "stablehlo.async_done"(%f) : (!stablehlo.future<tensor<1xi32>>) -> tensor<1xi32>
        return %y : tensor<1xi32>
    }"#;
    let program = prepare(text, &Options::default()).unwrap();
    let results = program.run(values(&["[4, 5, 6] : 3xi32"]), &LoneDevice).unwrap();
    assert_eq!(results, values(&["[5] : 1xi32"]));
}
