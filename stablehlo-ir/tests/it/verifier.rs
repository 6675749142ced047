//! Programs that break the specification, or that a backend with static shapes cannot run.

use stablehlo_ir::{Error, ErrorKind, Module, Op, check_supported, load, text, verify};

/// `2xf32, i1` as types.
fn types(list: &str) -> Vec<String> {
    let full = |ty: &str| {
        if ty.starts_with('!') || ty.starts_with("tuple") {
            ty.to_owned()
        } else {
            format!("tensor<{ty}>")
        }
    };
    list.split(',').map(str::trim).filter(|ty| !ty.is_empty()).map(full).collect()
}

/// The names `%prefix0, ...`, and the same with their types.
fn values(prefix: &str, types: &[String]) -> (String, String) {
    let names: Vec<_> = (0..types.len()).map(|position| format!("%{prefix}{position}")).collect();
    let typed: Vec<_> = names.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}")).collect();
    (names.join(", "), typed.join(", "))
}

/// A region from `params => results)`, whose results come from an opaque op.
fn region(signature: &str) -> String {
    let (params, results) = signature.trim_end().trim_end_matches(')').split_once("=>").unwrap();
    let (params, results) = (values("p", &types(params)).1, types(results));
    let (names, results) = (values("r", &results).0, results.join(", "));
    format!(
        "{{ ^bb0({params}): {names} = \"test.make\"() : () -> ({results}) stablehlo.return {names} : {results} }}"
    )
}

#[test]
fn each_broken_constraint_is_named_with_its_op_and_line() {
    let cases = include_str!("programs/invalid.txt").lines();
    for case in cases.filter(|line| !line.is_empty() && !line.starts_with("//")) {
        let [op, signature, cause] = case.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("{case}")
        };
        let mut parts = op.split(" (");
        let head = parts.next().unwrap();
        let (name, attributes) = head.split_once(' ').unwrap_or((head, ""));
        let regions = parts.map(region).collect::<Vec<_>>().join(", ");
        let (operands, results) = signature.split_once("->").unwrap();
        let (operands, results) = (types(operands), types(results).join(", "));
        let (names, params) = values("x", &operands);
        let source = format!(
            "func.func @main({params}) {{\n\"stablehlo.{name}\"({names}) ({regions}) {{{attributes}}} : ({}) -> ({results}) return }}",
            operands.join(", ")
        );
        let module = text::parse(&source).unwrap_or_else(|error| panic!("{case}\n{error}"));
        let error = verify(&module).expect_err(case);
        assert!(error.message().contains(cause), "{case}\n{error}");
        let culprit = (error.kind(), error.op(), error.location().line());
        assert_eq!(culprit, (ErrorKind::Invalid, Some(&*format!("stablehlo.{name}")), 2), "{case}");
    }
}

fn refusal(source: &str) -> Error {
    load(source.as_bytes()).and_then(|module| check_supported(&module)).unwrap_err()
}

#[test]
fn calls_and_returns_must_match_their_functions() {
    for (source, cause) in [
        (
            "func.func @main() -> tensor<f32> { return }",
            "the results of @main must be (tensor<f32>), but are ()",
        ),
        ("func.func @main() { call @f() : () -> () return }", "the module has no function @f"),
        (
            "func.func @main() { call @f() : () -> () return } func.func private @f()",
            "@f has no body",
        ),
        (
            "func.func @main() { call @f() : () -> () return } func.func @f(%x: tensor<f32>) { return }",
            "the arguments of @f must be (tensor<f32>), but are ()",
        ),
        (
            "func.func @leaf() { return }
             func.func @f() { call @leaf() : () -> () call @f() : () -> () return }",
            "@f is recursive",
        ),
    ] {
        assert_eq!(refusal(source).message(), cause);
    }
    let chain: String = (0..10_000)
        .map(|n| format!("func.func @f{n}() {{ call @f{}() : () -> () return }}", n + 1))
        .collect();
    assert!(
        refusal(&(chain + "func.func @f10000() { return }")).message().contains("nested more than")
    );
}

#[test]
fn a_value_must_be_defined_where_it_is_used() {
    let module = text::parse(
        r#"func.func @main(%i: tensor<i32>) {
             %a = "stablehlo.case"(%i) ({ %inner = stablehlo.abs %i : tensor<i32> stablehlo.return %inner : tensor<i32> })
                 : (tensor<i32>) -> tensor<i32>
             %b = stablehlo.negate %a : tensor<i32>
             return
           }"#,
    )
    .unwrap();
    verify(&module).unwrap();
    let ops: Vec<_> = module.walk().collect();
    // Out of its region, before its definition, and in its own definition.
    for (user, producer) in [(2, 1), (0, 2), (1, 0)] {
        let mut broken = module.clone();
        broken[ops[user]].operands_mut()[0] = module[ops[producer]].results()[0];
        assert!(verify(&broken).unwrap_err().message().contains("not visible"));
    }
}

#[test]
fn a_manual_computation_sees_only_its_shards() {
    let program = |local: &str, returned: &str| {
        format!(
            r#"sdy.mesh @m = <["x"=2]>
               func.func @main(%x: tensor<4xf32>) {{
                 sdy.manual_computation(%x) in_shardings=[<@m, [{{"x"}}]>] out_shardings=[<@m, [{{}}]>] manual_axes={{"x"}}
                     (%part: {local}) {{ sdy.return {returned} : tensor<4xf32> }} : (tensor<4xf32>) -> tensor<4xf32>
                 return
               }}"#
        )
    };
    assert!(
        refusal(&program("tensor<4xf32>", "%part")).message().contains("must be (tensor<2xf32>)")
    );
    assert!(refusal(&program("tensor<2xf32>", "%x")).message().contains("not visible"));
}

#[test]
fn unsupported_features_are_refused_by_name() {
    for (params, op, cause) in [
        ("%x: tensor<?xf32>", "", "dynamic shapes"),
        ("%x: tensor<2x!quant.uniform<u8:f32, 0.5:3>>", "", "quantized types"),
        (
            "%x: !stablehlo.token",
            r#""stablehlo.outfeed"(%x) : (!stablehlo.token) -> !stablehlo.token"#,
            "outfeed",
        ),
        (
            "%x: tensor<1xi64>",
            "stablehlo.dynamic_iota %x, dim = 0 : (tensor<1xi64>) -> tensor<?xi32>",
            "dynamic shapes",
        ),
        ("%x: tensor<f32>", "chlo.mystery %x : tensor<f32> -> tensor<f32>", "no expansion"),
    ] {
        let error = refusal(&format!("func.func @main({params}) {{ {op} return }}"));
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn constant_shape_operands_become_attributes() {
    let program = |limit: i32| {
        format!(
            "func.func @main(%x: tensor<5xf32>) -> tensor<2xf32> {{
               %one = stablehlo.constant dense<1> : tensor<1xi32>
               %scalar = stablehlo.constant dense<{limit}> : tensor<i32>
               %limit = stablehlo.reshape %scalar : (tensor<i32>) -> tensor<1xi32>
               %y = stablehlo.real_dynamic_slice %x, %one, %limit, %one
                   : (tensor<5xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
               %shape = stablehlo.constant dense<2> : tensor<1xindex>
               %z = stablehlo.dynamic_reshape %y, %shape : (tensor<2xf32>, tensor<1xindex>) -> tensor<2xf32>
               return %z : tensor<2xf32>
             }}"
        )
    };
    let module: Module = load(program(3).as_bytes()).unwrap();
    check_supported(&module).unwrap();
    let ops: Vec<_> = module.walk().map(|id| module[id].op()).collect();
    assert!(
        matches!(ops[..], [.., Op::Slice(slice), Op::Constant(_), Op::Reshape] if slice.limit_indices == [3]),
        "{ops:?}"
    );
    assert!(refusal(&program(4)).message().contains("must be (tensor<3xf32>)"));
}

#[test]
fn ill_typed_chlo_is_invalid() {
    for (op, cause) in [
        ("chlo.erf %i : tensor<2xi32> -> tensor<2xi32>", "it is not defined for i32"),
        ("chlo.erf %x : tensor<3xf32> -> tensor<3xf64>", "the results must be (tensor<3xf32>)"),
        (
            "chlo.broadcast_add %x, %i : (tensor<3xf32>, tensor<2xi32>) -> tensor<3xf32>",
            "cannot be broadcast",
        ),
        (
            "chlo.top_k(%x, k = 4) : tensor<3xf32> -> (tensor<4xf32>, tensor<4xi32>)",
            "does not have 4 elements",
        ),
    ] {
        let error = refusal(&format!(
            "func.func @main(%x: tensor<3xf32>, %i: tensor<2xi32>) {{ {op} return }}"
        ));
        assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
        assert!(
            error.message().contains(cause) && error.op().is_some_and(|name| op.starts_with(name)),
            "{error}"
        );
    }
}
