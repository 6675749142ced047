//! Prints the public items of the crate whose rustdoc JSON is the argument, one on each line.

use std::collections::BTreeSet;

/// Automatic traits other than `Send` and `Sync`, and methods that their `impl` line implies.
const NOISE: &[&str] = &[
    "Freeze for",
    "Unpin for",
    "UnwindSafe for",
    "StructuralPartialEq for",
    "::clone(",
    "::cmp(",
    "::default(",
    "::eq(",
    "::fmt(",
    "::from(",
    "::hash<",
    "::partial_cmp(",
];

fn main() -> public_api::Result<()> {
    let json = std::env::args_os().nth(1).expect("the path of a JSON file from rustdoc");
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    let mut seen = BTreeSet::new();
    for line in api.items().map(ToString::to_string) {
        if !NOISE.iter().any(|noise| line.contains(noise)) && seen.insert(line.clone()) {
            println!("{line}");
        }
    }
    Ok(())
}
