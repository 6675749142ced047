//! The parser and the printer on programs typed by hand.

use stablehlo_ir::{ElementType, ErrorKind, Literal, Module, Op, TensorType, load, read, text};

use crate::random::Random;

const EVERY_FORM: &str = include_str!("programs/every_form.mlir");

fn parse(source: &str) -> Module {
    text::parse(source).unwrap_or_else(|error| panic!("{error}"))
}

fn constant(written: &str) -> stablehlo_ir::Result<Literal> {
    let module =
        text::parse(&format!("func.func @main() {{ stablehlo.constant {written} return }}"))?;
    let Op::Constant(constant) = module[module.walk().next().unwrap()].op() else { unreachable!() };
    Ok(constant.value.clone())
}

#[test]
fn every_form_loads_and_survives_printing() {
    load(EVERY_FORM.as_bytes()).unwrap();
    let module = parse(EVERY_FORM);
    assert_eq!(module.difference(&parse(&module.to_string())), None);
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let expected = parse(EVERY_FORM);
    for variant in [
        format!("\u{feff}{EVERY_FORM}"),
        EVERY_FORM.replace('\n', "\r\n"),
        EVERY_FORM.replace('\n', "\r"),
        EVERY_FORM.replace('\n', " // naïve > \" comment\n\n"),
        EVERY_FORM.replace("  ", "\t"),
    ] {
        assert_eq!(expected.difference(&parse(&variant)), None);
    }
    let utf16: Vec<u8> = "\u{feff}module {}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(read(&utf16).unwrap_err().message().contains("UTF-16"));
}

#[test]
fn the_generic_form_equals_the_usual_one() {
    let usual = r#"module @m attributes {a} {
        sdy.mesh @mesh = <["x"=2]>
        func.func private @f(%x: tensor<2xf32> {b}) -> tensor<2xf32> {
          %y = stablehlo.reverse %x, dims = [0] : tensor<2xf32>
          return %y : tensor<2xf32>
        }
      }"#;
    let generic = r#""builtin.module"() <{sym_name = "m"}> ({
        "sdy.mesh"() <{mesh = #sdy.mesh<["x"=2]>, sym_name = "mesh"}> : () -> ()
        "func.func"() <{arg_attrs = [{b}], function_type = (tensor<2xf32>) -> tensor<2xf32>,
            sym_name = "f", sym_visibility = "private"}> ({
        ^bb0(%x: tensor<2xf32>):
          %y = "stablehlo.reverse"(%x) {dimensions = dense<0> : tensor<1xi64>} : (tensor<2xf32>) -> tensor<2xf32>
          "func.return"(%y) : (tensor<2xf32>) -> ()
        }) : () -> ()
      }) {a} : () -> ()"#;
    assert_eq!(parse(usual).difference(&parse(generic)), None);
}

#[test]
fn ops_know_their_source_or_else_their_line() {
    let locations = |module: &Module| -> Vec<String> {
        module.walk().map(|id| module[id].location().to_string()).collect()
    };
    let module = parse(EVERY_FORM);
    assert_eq!(
        locations(&module)[4..7],
        ["<text>:16:5", "model.py:12:4 (jit(f)/add)", "model.py:12:4 (a)"]
    );
    assert_eq!(
        locations(&parse(&text::print_with_locations(&module)))[..7],
        locations(&module)[..7]
    );
}

#[test]
fn constants_have_the_bytes_that_they_state() {
    for (written, bytes) in [
        ("dense<[-1, 255, 0x7F]> : tensor<3xi8>", &[0xFF, 0xFF, 0x7F][..]),
        ("dense<[-8, 7]> : tensor<2xi4>", &[8, 7]),
        ("dense<18446744073709551615> : tensor<ui64>", &[0xFF; 8]),
        ("dense<[1.5, -0.0, 0x7FC0]> : tensor<3xbf16>", &[0xC0, 0x3F, 0, 0x80, 0xC0, 0x7F]),
        ("dense<2> : tensor<1000xf32>", &[0, 0, 0, 0x40]),
        ("dense<(1.0, -2.e0)> : tensor<complex<f32>>", &[0, 0, 0x80, 0x3F, 0, 0, 0, 0xC0]),
        (r#"dense<"0x05"> : tensor<3xi1>"#, &[1, 0, 1]),
        (r#"dense<"0x010001"> : tensor<3xi1>"#, &[1, 0, 1]),
        (r#"dense<"0xFF"> : tensor<20xi1>"#, &[1]),
        ("dense<[[], []]> : tensor<2x0xi32>", &[]),
    ] {
        assert_eq!(constant(written).unwrap().bytes(), bytes, "{written}");
    }
    let module = parse(
        r#"func.func @main() { stablehlo.constant dense_resource<w> : tensor<2xi8> return }
           {-# dialect_resources: { builtin: { w: "0x010000000307" } } #-}"#,
    );
    assert!(module.to_string().contains("dense<[3, 7]> : tensor<2xi8>"));
}

#[test]
fn constants_of_every_type_survive_printing() {
    let mut random = Random::new(1);
    for &element in ElementType::ALL {
        for dims in [[3, 1, 33], [4, 8, 8]] {
            let ty = TensorType::new(element, dims);
            let bytes: Vec<u8> = (0..ty.byte_size()).map(|_| random.below(256) as u8).collect();
            let literal = Literal::new(ty, bytes).unwrap();
            assert_eq!(constant(&literal.to_string()).unwrap(), literal);
        }
    }
}

#[test]
fn malformed_constants_are_explained() {
    for (written, cause) in [
        ("dense<256> : tensor<i8>", "256 is not a value of type i8"),
        ("dense<-1> : tensor<ui8>", "-1 is not a value of type ui8"),
        ("dense<1.5> : tensor<i32>", "1.5 is not a value of type i32"),
        ("dense<[1]> : tensor<2xi32>", "this list has 1 items, but tensor<2xi32> needs 2"),
        ("dense<[[1, 2, 3], [4]]> : tensor<2x2xi32>", "this list has 3 items"),
        ("dense<[1, 2]> : tensor<2x1xi32>", "expected `[`, found `1`"),
        (r#"dense<"0x010203"> : tensor<2xi16>"#, "takes 4 bytes, not 3"),
        ("dense_resource<__elided__> : tensor<9xf32>", "was elided"),
        ("dense<0> : tensor<?xi32>", "a constant cannot have the type tensor<?xi32>"),
        ("dense<0> : tensor<9999999999x9999999999xi32>", "too large"),
    ] {
        let error = constant(written).unwrap_err();
        assert!(error.message().contains(cause), "{written}: {error}");
    }
}

#[test]
fn syntax_errors_say_where_and_what() {
    let error = |op: &str| {
        text::parse(&format!("func.func @main(%x: tensor<2xf32>) {{\n{op}\nreturn }}")).unwrap_err()
    };
    for (op, expected) in [
        (
            "%0 = stablehlo.abs %y : tensor<2xf32>",
            "stablehlo.abs at <text>:2:20: %y is not defined before this use",
        ),
        (
            "%x = stablehlo.abs %x : tensor<2xf32>",
            "stablehlo.abs at <text>:2:1: %x is defined twice",
        ),
        (
            "%0 = stablehlo.abs %x#1 : tensor<2xf32>",
            "stablehlo.abs at <text>:2:20: %x has no result #1",
        ),
        ("%0 = stablehlo.abs %x", "stablehlo.abs at <text>:3:1: expected `:`, found `return`"),
        (
            "%0 = stablehlo.abz %x : tensor<2xf32>",
            "stablehlo.abz at <text>:2:1: there is no such op",
        ),
        (
            "%0:2 = stablehlo.abs %x : tensor<2xf32>",
            "stablehlo.abs at <text>:2:1: it has 1 results, but 2 are named",
        ),
        (
            "%0 = stablehlo.abs %x : tensor<3xf32>",
            "stablehlo.abs at <text>:2:1: the operands are written as (tensor<3xf32>), but are (tensor<2xf32>)",
        ),
        (
            "%0 = stablehlo.reverse %x, dim = [0] : tensor<2xf32>",
            "stablehlo.reverse at <text>:2:28: expected an operand or `dims`, found `dim`",
        ),
        (
            "%0 = stablehlo.reverse %x : tensor<2xf32>",
            "stablehlo.reverse at <text>:2:1: attribute `dimensions` is missing",
        ),
    ] {
        assert_eq!(error(op).to_string(), expected);
        assert_eq!(error(op).kind(), ErrorKind::Invalid);
    }
    assert_eq!(error("%0 = arith.addi %x, %x : i32").kind(), ErrorKind::Unsupported);
    assert!(
        text::parse("// nothing")
            .unwrap_err()
            .message()
            .starts_with("expected a module or a function")
    );
}

#[test]
fn nesting_and_aliases_are_bounded() {
    let doubling: String = (0..60).map(|n| format!("#a{} = [#a{n}, #a{n}]\n", n + 1)).collect();
    let chain: String = (0..1000).map(|n| format!("!t{} = tuple<!t{n}>\n", n + 1)).collect();
    for (source, cause) in [
        (format!("#a = {}", "[".repeat(100_000)), "nested more than"),
        (format!("!t = {}", "tuple<".repeat(100_000)), "nested more than"),
        (format!("#l = loc({}", "callsite(".repeat(100_000)), "nested more than"),
        (format!("func.func @f() {{ {}", "\"a.b\"() ({".repeat(100_000)), "nested more than"),
        (
            format!("func.func @f() {{ {}", "stablehlo.while() cond {".repeat(100_000)),
            "nested more than",
        ),
        (format!("!t0 = f32\n{chain}"), "nested more than"),
        (format!("#a0 = 1\n{doubling}"), "times longer"),
    ] {
        let error = text::parse(&source).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn an_untyped_integer_may_be_signed_or_unsigned() {
    let bound = |written: &str| -> stablehlo_ir::Result<_> {
        let module = text::parse(&format!(
            "func.func @f(%x: tensor<f32>) {{
              check.expect_close %x, %x, max_ulp_difference = {written} : tensor<f32>, tensor<f32>
              return
            }}"
        ))?;
        let check = &module[module.walk().next().unwrap()];
        Ok(check.attributes().get("max_ulp_difference").and_then(|bound| bound.as_i64()))
    };
    assert_eq!(bound("-9223372036854775808"), Ok(Some(i64::MIN)));
    assert_eq!(bound("18446744073709551615"), Ok(Some(u64::MAX.cast_signed())));
    for written in ["-9223372036854775809", "18446744073709551616"] {
        assert!(bound(written).unwrap_err().message().contains("an integer in range"));
    }
}
