//! Valid inputs, mostly the programs of the conformance harness.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;
use pjrt_conformance::host::CompileOptions;
use prost::Message;
use stablehlo_ir::{ElementType, Version, bytecode, read};

const CASES: &[u8] = include_bytes!("../../../conformance/cases.jsonl.gz");
const EVERY_FORM: &str = include_str!("../../../stablehlo-ir/tests/it/programs/every_form.mlir");

pub fn text() -> Vec<Vec<u8>> {
    // Cases that differ only in their element type are one mutation apart.
    let mut by_family = BTreeMap::from([(String::new(), EVERY_FORM.as_bytes().to_vec())]);
    for line in BufReader::new(GzDecoder::new(CASES)).lines() {
        let case: serde_json::Value = serde_json::from_str(&line.unwrap()).unwrap();
        let (id, program) =
            (case["id"].as_str().unwrap(), case["case"]["program"].as_str().unwrap());
        let family: Vec<_> = id.split('.').filter(|part| !is_type(part)).collect();
        by_family.entry(family.join(".")).or_insert_with(|| program.into());
    }
    by_family.into_values().collect()
}

fn is_type(word: &str) -> bool {
    let name = word.trim_start_matches("to_");
    matches!(name, "c64" | "c128") || ElementType::from_name(name).is_some()
}

pub fn bytecode() -> Vec<Vec<u8>> {
    let versions = [Version::CURRENT, Version::CURRENT, Version::MINIMUM].into_iter().cycle();
    let write =
        |(text, version): (Vec<u8>, _)| bytecode::write(&read(&text).unwrap(), version).ok();
    text().into_iter().zip(versions).filter_map(write).collect()
}

pub fn shardings() -> Vec<Vec<u8>> {
    let shardings = [
        "{replicated}",
        "{maximal device=3}",
        "{manual}",
        "{{replicated}, {devices=[8,1]<=[8]}}",
        "{devices=[4,2]0,2,4,6,1,3,5,7}",
        "{devices=[2,1,4]<=[4,2]T(1,0) last_tile_dim_replicate}",
        "{devices=[2,1,2,2]<=[8] last_tile_dims={unreduced, replicated}}",
        r#"{devices=[1,2,4]<=[8] last_tile_dims={manual} shard_as 1 metadata={op_name="a}"}}"#,
        r#"<@mesh, [{"a"}, {"b", ?}p1]>"#,
        r#"<@mesh, [{"a":(1)2, "b"}, {}], replicated={"a":(2)2}>"#,
        r#"<@mesh, [{?}, {"b"}], unreduced={"a"}>"#,
        r#"<mesh<["c"=2, "d"=4], device_ids=[7, 6, 5, 4, 3, 2, 1, 0]>, [{"d"}, {"c"}]>"#,
    ];
    shardings.map(Vec::from).into()
}

pub fn options() -> Vec<Vec<u8>> {
    let mut open = CompileOptions::new(&[3, 2, 1, 0], 2);
    open.build.plugin_shards_outputs = vec![true, false];
    let portable = CompileOptions { portable: true, ..CompileOptions::default() };
    // Field 7, a map of overrides: {"k": "v"}.
    let overrides = b"\x3a\x08\x0a\x01k\x12\x03\x0a\x01v";
    let options =
        [CompileOptions::new(&[1], 1), CompileOptions::new(&[0, 1, 2, 3], 1), open, portable];
    options.map(|options| [&options.encode_to_vec()[..], overrides].concat()).into()
}
