//! What the compiler tells a vendor who gets a plugin wrong.

use std::process::{Command, Output};
use std::{env, fs};

/// After a change of toolchain, `TRYBUILD=overwrite` records the messages anew. Read them then.
#[test]
fn a_wrong_implementation_is_told_what_to_write() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}

#[test]
fn a_plugin_that_would_abort_on_panic_does_not_compile() {
    let unwinding = check_with("panic=unwind");
    assert!(unwinding.status.success(), "{}", String::from_utf8_lossy(&unwinding.stderr));
    let errors = String::from_utf8(check_with("panic=abort").stderr).unwrap();
    assert!(errors.contains("error: a PJRT plugin needs `panic = \"unwind\"`"), "{errors}");
}

/// Checks a plugin against the SDK that was built for this test. Cargo would build all anew.
fn check_with(codegen_option: &str) -> Output {
    let libraries = env::current_exe().unwrap().with_file_name("");
    let sdk = fs::read_dir(&libraries).unwrap().map(Result::unwrap).filter(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        name.starts_with("libpjrt_plugin_sdk-") && name.ends_with(".rlib")
    });
    let sdk = sdk.max_by_key(|entry| entry.metadata().unwrap().modified().unwrap()).unwrap();
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
        .args(["tests/plugins/exported.rs", "--edition=2024", "--crate-type=cdylib"])
        .args(["--emit=metadata", "--out-dir", env!("CARGO_TARGET_TMPDIR"), "-C", codegen_option])
        .arg(format!("--extern=pjrt_plugin_sdk={}", sdk.path().display()))
        .arg(format!("-Ldependency={}", libraries.display()))
        .output()
        .unwrap()
}
