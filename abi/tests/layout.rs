//! Our declarations have the layouts of upstream's.

use std::collections::BTreeMap;
use std::mem::{MaybeUninit, offset_of};

use pjrt_abi::Versioned;

/// Offsets and sizes of fields, declared sizes of structs, and constants, each under a C name.
type Facts = BTreeMap<String, usize>;

fn collect_facts(facts: &[(&str, usize)]) -> Facts {
    facts.iter().map(|&(key, value)| (key.to_owned(), value)).collect()
}

fn size_of_pointee<T>(_: *const T) -> usize {
    size_of::<T>()
}

macro_rules! size_of_member {
    ($parent:ty, $($member:tt)+) => {{
        let parent = MaybeUninit::<$parent>::uninit();
        // SAFETY: only the member's address is taken.
        size_of_pointee(unsafe { &raw const (*parent.as_ptr()).$($member)+ })
    }};
}

include!(concat!(env!("OUT_DIR"), "/layout_tables.rs"));

#[test]
fn agrees_with_the_upstream_headers() {
    let (ours, upstream) = (our_facts(), upstream_facts());
    assert!(!upstream.is_empty(), "set PJRT_UPSTREAM_INCLUDE, or run `make test`");

    let mut compared = 0;
    for (key, theirs) in &upstream {
        let Some(ours) = ours.get(key) else { continue };
        let may_have_grown = key.ends_with("_STRUCT_SIZE") || key == "PJRT_API_MINOR";
        assert!(ours == theirs || (may_have_grown && ours > theirs), "{key}: {ours}, not {theirs}");
        compared += 1;
    }
    // Upstream declares a size for these two, though they have no field to put it in.
    let sizeless = ["PJRT_RecvCallbackInfo_STRUCT_SIZE", "PJRT_SendCallbackInfo_STRUCT_SIZE"];
    let lacking: Vec<_> = upstream
        .keys()
        .filter(|key| !ours.contains_key(*key) && !sizeless.contains(&key.as_str()))
        .collect();
    assert!(lacking.is_empty(), "we do not declare {lacking:?}");
    println!("{compared} facts agree");
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn equals_the_recorded_layouts_of_0_120() {
    let folder = std::env::var("PJRT_TEST_DATA").expect("PJRT_TEST_DATA");
    let json = std::fs::read(format!("{folder}/abi-0.120.json")).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
    let number = |value: &serde_json::Value| value.as_u64().unwrap() as usize;

    let mut recorded = Facts::new();
    for (name, value) in json["constants"].as_object().unwrap() {
        recorded.insert(name.clone(), number(value));
    }
    for (name, layout) in json["structs"].as_object().unwrap() {
        let fields = layout["fields"].as_object().unwrap();
        if fields.contains_key("struct_size") || fields.contains_key("base") {
            recorded.insert(format!("{name}_STRUCT_SIZE"), number(&layout["struct_size"]));
        }
        for (field, place) in fields {
            recorded.insert(format!("{name}.{field} offset"), number(&place[0]));
            recorded.insert(format!("{name}.{field} size"), number(&place[1]));
        }
    }

    let ours = our_facts();
    let differing: Vec<_> =
        recorded.iter().filter(|&(key, value)| ours.get(key) != Some(value)).collect();
    assert!(differing.is_empty(), "we differ from {differing:?}");
}
