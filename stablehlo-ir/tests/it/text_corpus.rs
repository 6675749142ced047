//! The parser and the printer on published and captured programs.

use std::fs;

use stablehlo_ir::{Module, Version, bytecode, load, read, text};

use crate::data::files;

/// Every text program under `folder`, with its file. A line `// -----` separates those of one file.
fn programs(folder: &str) -> Vec<(String, String)> {
    let mut programs = Vec::new();
    for path in files(folder, ".mlir") {
        let source = fs::read_to_string(&path).unwrap();
        let parts = source.split("// -----").filter(|part| part.contains("func.func"));
        programs.extend(parts.map(|part| (path.display().to_string(), part.to_owned())));
    }
    programs
}

fn assert_none_fail<T>(cases: Vec<(String, T)>, check: impl Fn(&T) -> Result<(), String>) {
    let failure =
        |(name, case): &(String, T)| check(case).err().map(|why| format!("{name}: {why}"));
    let failures: Vec<_> = cases.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

fn survives_printing(module: &Module) -> Result<(), String> {
    let printed = text::print_with_locations(module);
    let reread = text::parse(&printed).map_err(|error| format!("after printing: {error}"))?;
    module.difference(&reread).map_or(Ok(()), Err)
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn text_survives_printing() {
    assert_none_fail(programs(""), |source| {
        survives_printing(&text::parse(source).map_err(|error| error.to_string())?)
    });
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn bytecode_survives_printing() {
    let paths = [files("stablehlo/vhlo", ".bc"), files("captures", ".mlirbc")].concat();
    let modules = paths
        .iter()
        .map(|path| (path.display().to_string(), read(&fs::read(path).unwrap()).unwrap()));
    assert_none_fail(modules.collect(), survives_printing);
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn valid_programs_load() {
    let captures = files("captures", ".mlirbc")
        .into_iter()
        .map(|path| (path.display().to_string(), fs::read(path).unwrap()));
    // The files in `vhlo` only exercise serialization, and break rules such as those of `compare`.
    let folders = ["captures", "stablehlo/interpret", "stablehlo/math", "stablehlo/testdata"];
    let texts =
        folders.into_iter().flat_map(programs).map(|(name, source)| (name, source.into_bytes()));
    assert_none_fail(captures.chain(texts).collect(), |bytes| {
        load(bytes).map(drop).map_err(|error| error.to_string())
    });
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn text_survives_writing() {
    assert_none_fail(programs(""), |source| {
        let module = text::parse(source).map_err(|error| error.to_string())?;
        let reread =
            bytecode::write(&module, Version::CURRENT).and_then(|bytes| bytecode::read(&bytes));
        module.difference(&reread.map_err(|error| error.to_string())?).map_or(Ok(()), Err)
    });
}
