//! The expansions of the CHLO ops that StableHLO's test data leaves out. Values are SciPy's.

use stablehlo_cpu::{LoneDevice, Options};

use crate::checks::{Rule, check};
use crate::programs::{one_op, prepare, tensor, values};

const INFINITY: &str = "0x7FF0000000000000";
const NAN: &str = "0x7FF8000000000000";

#[track_caller]
fn assert_chlo(name: &str, attributes: &str, operands: &[&str], expected: &str, ulps: u64) {
    let text = one_op(name, attributes, operands, &[expected]).replace("\"stablehlo.", "\"chlo.");
    let program = prepare(&text, &Options::default()).unwrap();
    let actual =
        program.run(values(operands), &LoneDevice).unwrap().remove(0).into_tensor().unwrap();
    let rule = if ulps == 0 { Rule::Equal } else { Rule::Ulps(0..=ulps) };
    assert_eq!(check(&actual, &tensor(expected), &rule), Ok(()), "{name} of {operands:?}");
}

#[test]
fn special_functions_are_accurate_in_each_of_their_ranges() {
    let vector = |items: &str| {
        let items = items.replace("inf", INFINITY).replace("nan", NAN);
        format!("[{items}] : {}xf64", items.split(',').count())
    };
    for (name, operands, expected) in [
        (
            "erf",
            "1e-20, -0.9, 2.5, inf",
            "1.1283791670955125e-20, -0.7969082124228322, 0.999593047982555, 1.0",
        ),
        (
            "erfc",
            "-3.0, 0.3, 0.75, 20.0",
            "1.9999779095030015, 0.6713732405408726, 0.2888443663464849, 5.395865611607901e-176",
        ),
        (
            "erf_inv",
            "-0.25, 0.9, 0.9999999999999991, 1.0, 2.0",
            "-0.2253120550121781, 1.1630871536766743, 5.686128441310391, inf, nan",
        ),
        (
            "lgamma",
            "0.25, 1.25, 7.5, -2.0",
            "1.2880225246980774, -0.09827183642181311, 7.534364236758734, inf",
        ),
        (
            "lgamma",
            "10000000000.0, -0.25, -7.5",
            "220258509288.81058, 1.5895753125511858, -8.404537371451598",
        ),
        (
            "digamma",
            "0.125, 50.0, -7.25, -1.0",
            "-8.388492663295855, 3.9019896734278925, 5.189977214956288, nan",
        ),
        (
            "bessel_i1e",
            "-0.5, 15.0, 25.0, inf",
            "-0.15642080318487173, 0.10037417504516664, 0.07857611331929278, 0.0",
        ),
        (
            "zeta",
            "2.0, 3.5, 3.0, 1.0; 1.0, 100.0, -20.25, 2.0",
            "1.6449340668482266, 4.050291654636813e-06, -62.01139276237191, inf",
        ),
        (
            "polygamma",
            "0.0, 1.0, 4.0; 9.0, 0.5, 3.0",
            "2.1406414779556098, 4.93480220054468, -0.13626612344087824",
        ),
    ] {
        let operands: Vec<_> = operands.split(';').map(vector).collect();
        assert_chlo(
            name,
            "",
            &Vec::from_iter(operands.iter().map(String::as_str)),
            &vector(expected),
            16,
        );
    }
}

#[test]
fn exact_functions_are_exact() {
    let (least, most) = ("-9223372036854775808", "18446744073709551615");
    assert_chlo(
        "mulhi",
        "",
        &[&format!("[{least}, -1] : 2xi64"), "[6, 1] : 2xi64"],
        "[-3, -1] : 2xi64",
        0,
    );
    assert_chlo(
        "mulhi",
        "",
        &[&format!("{most} : ui64"), &format!("{most} : ui64")],
        "18446744073709551614 : ui64",
        0,
    );
    assert_chlo(
        "next_after",
        "",
        &["[0.0, 1.0, -1.0, 0x7C00] : 4xf16", "-1.0 : 4xf16"],
        "[0x8001, 0x3BFF, -1.0, 0x7BFF] : 4xf16",
        0,
    );
    assert_chlo(
        "next_after",
        "",
        &["0x81 : f8E5M2FNUZ", "1.0 : f8E5M2FNUZ"],
        "0.0 : f8E5M2FNUZ",
        0,
    );
    assert_chlo("conj", "", &["(1.0, 2.0) : complex<f32>"], "(1.0, -2.0) : complex<f32>", 0);
    let extremes = "[0xFC00, 1.0, 0x7C00, 0x7E00] : 4xf16";
    assert_chlo("is_inf", "", &[extremes], "[true, false, true, false] : 4xi1", 0);
    assert_chlo("is_neg_inf", "", &[extremes], "[true, false, false, false] : 4xi1", 0);
    assert_chlo("is_pos_inf", "", &[extremes], "[false, false, true, false] : 4xi1", 0);
    assert_chlo("constant_like", "{value = 2.5 : f32}", &[extremes], "2.5 : 4xf32", 0);
}

#[test]
fn operands_are_broadcast() {
    let (matrix, pair) = ("[[1, 2], [3, 4]] : 2x2xi32", "[10, 3] : 2xi32");
    assert_chlo("broadcast_add", "", &[matrix, pair], "[[11, 5], [13, 7]] : 2x2xi32", 0);
    let down = "{broadcast_dimensions = array<i64: 0>}";
    assert_chlo("broadcast_subtract", down, &[pair, matrix], "[[9, 8], [0, -1]] : 2x2xi32", 0);
    let less = "{comparison_direction = #chlo<comparison_direction LT>}";
    assert_chlo(
        "broadcast_compare",
        less,
        &["[[2], [5]] : 2x1xi32", pair],
        "[[true, true], [true, false]] : 2x2xi1",
        0,
    );
    assert_chlo(
        "broadcast_select",
        "",
        &["[true, false] : 2xi1", matrix, "0 : i32"],
        "[[1, 0], [3, 0]] : 2x2xi32",
        0,
    );
}

#[test]
fn a_ragged_contraction_gives_one_product_for_each_group() {
    let numbers =
        "{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1],
        rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [1]>}";
    let operands =
        ["[[1, 2, 3], [4, 5, 6]] : 2x3xi32", "[[1], [10], [100]] : 3x1xi32", "[1, 2] : 2xi32"];
    assert_chlo("ragged_dot", numbers, &operands, "[[[1], [4]], [[320], [650]]] : 2x2x1xi32", 0);
}
