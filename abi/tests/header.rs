//! The committed C header is the one that `abi/` gives.

const GENERATED: &str = include_str!(concat!(env!("OUT_DIR"), "/pjrt_abi.h"));
const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include/pjrt_abi.h");

#[test]
fn the_committed_header_is_current() {
    if std::env::var_os("PJRT_UPDATE_HEADER").is_some() {
        std::fs::write(COMMITTED, GENERATED).unwrap();
    }
    let committed = std::fs::read_to_string(COMMITTED).unwrap();
    assert!(committed == GENERATED, "include/pjrt_abi.h is stale: run `make header`");
}
