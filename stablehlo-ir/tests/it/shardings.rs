//! Sharding strings, and their agreement with Shardy's notation.

use stablehlo_ir::{ElementType, Sharding, TensorType, text};

fn parsed(text: &str) -> Sharding {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn strings_parse_to_one_canonical_form() {
    for (text, canonical) in [
        ("{replicated}", "{replicated}"),
        ("{maximal device=3}", "{maximal device=3}"),
        ("{devices=[2,2]0,1,2,3}", "{devices=[2,2]<=[4]}"),
        ("{devices=[3,2]<=[2,3]T(1,0)}", "{devices=[3,2]0,3,1,4,2,5}"),
        (
            "{devices=[2,2]3,1,2,0 last_tile_dim_replicate}",
            "{devices=[2,2]1,3,0,2 last_tile_dim_replicate}",
        ),
        ("{devices=[1,4]<=[4] last_tile_dims={replicated}}", "{replicated}"),
        (r#"{devices=[2]0,1 metadata={op_name="a\"}" source={}}}"#, "{devices=[2]<=[2]}"),
        (
            "{devices=[1,2,2]<=[4] last_tile_dims={replicated, unreduced}}",
            "{devices=[1,2,2]0,2,1,3 last_tile_dims={unreduced, replicated}}",
        ),
    ] {
        assert_eq!(parsed(text).to_string(), canonical);
        assert_eq!(parsed(canonical), parsed(text));
    }
}

#[test]
fn bad_strings_are_errors() {
    for text in [
        "",
        "{manual}",
        "{replicated} x",
        "{devices=[2]0,0}",
        "{devices=[2]0,1,2}",
        "{devices=[0]<=[0]}",
        "{devices=[4]<=[2,2]T(0,2)}",
        "{devices=[99999999999,99999999999]<=[4]}",
        "{devices=[2]<=[99999999999]}",
        "{devices=[2]<=[2] last_tile_dims={replicated, replicated}}",
    ] {
        assert!(text.parse::<Sharding>().is_err(), "{text}");
    }
}

#[test]
fn shardy_and_gspmd_agree() {
    for (mesh, dims, gspmd) in [
        (r#"["a"=2, "b"=3]"#, r#"[{"b"}, {"a"}]"#, "{devices=[3,2]<=[2,3]T(1,0)}"),
        (r#"["a"=2, "b"=3]"#, r#"[{"b", "a"}, {?}]"#, "{devices=[6,1]<=[2,3]T(1,0)}"),
        (r#"["a"=4]"#, r#"[{"a":(2)2}, {}]"#, "{devices=[2,1,2]0,2,1,3 last_tile_dim_replicate}"),
        (r#"["a"=4], device_ids=[3, 0, 2, 1]"#, r#"[{}, {"a"}]"#, "{devices=[1,4]3,0,2,1}"),
        ("[]", "[{}, {}]", "{replicated}"),
        ("[], device_ids=[2]", "[]", "{maximal device=2}"),
    ] {
        let source = format!(
            "sdy.mesh @m = <{mesh}> func.func @main(%x: tensor<12x12xf32> {{sdy.sharding = #sdy.sharding<@m, {dims}>}}) {{ return }}"
        );
        let signature = text::parse(&source).unwrap().signature().unwrap();
        assert_eq!(
            signature.sharding(&signature.params()[0]),
            Ok(Some(parsed(gspmd))),
            "{mesh} {dims}"
        );
    }
}

#[test]
fn uneven_shards_are_rounded_up() {
    let (sharding, global) = (
        Sharding::tiled(vec![2], vec![3, 2, 1, 0]).unwrap(),
        TensorType::new(ElementType::F32, [5]),
    );
    assert_eq!(sharding.shard_type(&global).unwrap().dims(), [3]);
    assert_eq!(
        [0, 3].map(|partition| sharding.shard_origin(&global, partition).unwrap()),
        [[3], [0]]
    );
    assert!(sharding.shard_type(&TensorType::scalar(ElementType::F32)).is_err());
}

#[test]
fn the_spellings_that_printers_add_are_read() {
    let text = r#"
        sdy.mesh @m = <["x"=2]>
        func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
            %y = stablehlo.negate %x
                {sdy.sharding = #sdy.sharding_per_value<[#sdy.sharding<@m, [{"x"}]>]>} : tensor<4xf32>
            %z:2 = stablehlo.optimization_barrier
                {mhlo.sharding = "{{replicated}, /*index=1*/{devices=[2]0,1}}"} %y, %y : tensor<4xf32>, tensor<4xf32>
            return %z#1 : tensor<4xf32>
        }"#;
    let module = stablehlo_ir::load(text.as_bytes()).unwrap();
    let parts =
        stablehlo_ir::partition(&module, &stablehlo_ir::PartitionOptions::new(1, 2)).unwrap();
    assert_eq!(parts.result_shardings()[0].to_string(), "{devices=[2]<=[2]}");
}
