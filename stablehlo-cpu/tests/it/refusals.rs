//! What cannot run gets an error that names the cause.

use stablehlo_cpu::{Error, ErrorKind, Evaluator, LoneDevice, Options};

use crate::programs::{one_op, prepare, run_op, values};

#[track_caller]
fn assert_error(error: &Error, kind: ErrorKind, parts: &[&str]) {
    assert_eq!(error.kind(), kind, "{error}");
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
}

fn refusal(text: &str) -> Error {
    prepare(text, &Options::default()).unwrap_err()
}

#[test]
fn an_unknown_target_is_named_with_its_location() {
    let text = r#"func.func @main() {
        stablehlo.custom_call @mystery() : () -> () loc("model.py":12:4)
        return
    }"#;
    assert_error(
        &refusal(text),
        ErrorKind::Unsupported,
        &["custom_call", "model.py:12", "@mystery"],
    );
}

#[test]
fn unsupported_features_are_named() {
    let dynamic = one_op("negate", "", &["0 : ?xf32"], &["0 : ?xf32"]);
    assert_error(&refusal(&dynamic), ErrorKind::Unsupported, &["dynamic shapes"]);
    let quantized =
        one_op("uniform_quantize", "", &["0 : f32"], &["0 : !quant.uniform<i8:f32, 1.0>"]);
    assert_error(&refusal(&quantized), ErrorKind::Unsupported, &["uniform_quantize", "quantized"]);
    let outfeed = r#"func.func @main(%t: !stablehlo.token) {
        %u = "stablehlo.outfeed"(%t) : (!stablehlo.token) -> !stablehlo.token
        return
    }"#;
    assert_error(&refusal(outfeed), ErrorKind::Unsupported, &["stablehlo.outfeed"]);
}

#[test]
fn a_module_that_was_never_verified_is_checked() {
    let text = one_op("add", "", &["0 : 2xi32", "0 : 3xi32"], &["0 : 2xi32"]);
    let module = stablehlo_ir::read(text.as_bytes()).unwrap();
    let error = Evaluator::new(&module, &Options::default()).unwrap_err();
    assert_error(&error, ErrorKind::Invalid, &["stablehlo.add"]);
}

#[test]
fn built_in_custom_calls_check_their_signatures() {
    let (matrix, vector, indices) = ("0 : 2x2xf32", "0 : 2xf32", "0 : 2xi32");
    let cases: &[(&str, &[&str], &[&str])] = &[
        ("ApproxTopK", &[vector], &[vector]),
        ("ProductOfElementaryHouseholderReflectors", &[matrix, "0 : 3xf32"], &[matrix]),
        ("Qr", &[matrix], &[matrix, matrix]),
        ("Qr", &[vector], &[vector, vector]),
        ("Sharding", &[matrix], &[vector]),
        ("mhlo.erf", &[indices], &[indices]),
        ("mhlo.topk", &[vector], &[vector, indices]),
    ];
    for (target, operands, results) in cases {
        let text = one_op(
            "custom_call",
            &format!("{{call_target_name = \"{target}\"}}"),
            operands,
            results,
        );
        assert_error(&refusal(&text), ErrorKind::Invalid, &[&format!("@{target} needs")]);
    }
}

/// `main` calls through `depth` functions, the last of which calls `last`.
fn call_chain(depth: usize, last: &str) -> String {
    let function = |name: &str, callee: &str| {
        format!("func.func @{name}() {{ func.call @{callee}() : () -> () return }}\n")
    };
    let links: String =
        (1..depth).map(|n| function(&format!("f{n}"), &format!("f{}", n + 1))).collect();
    let ends = function("main", "f1") + &function(&format!("f{depth}"), last);
    format!("{ends}{links}func.func @leaf() {{ return }}")
}

#[test]
fn calls_cannot_overflow_the_stack() {
    let deepest = prepare(&call_chain(254, "leaf"), &Options::default()).unwrap();
    assert_eq!(deepest.run(Vec::new(), &LoneDevice).unwrap(), values(&[]));
    assert!(refusal(&call_chain(5000, "leaf")).to_string().contains("256 deep"));
    assert!(refusal(&call_chain(3, "f1")).to_string().contains("recurs"));
}

#[test]
fn a_failed_allocation_is_an_error() {
    let error = run_op("iota", "{iota_dimension = 0 : i64}", &[], &["0 : 2x500000000000000xf64"]);
    assert_error(
        &error.unwrap_err(),
        ErrorKind::OutOfMemory,
        &["stablehlo.iota", "cannot allocate"],
    );
}
