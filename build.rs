//! Generates what the tests of `abi/` compare. Without a feature it does nothing.

#[cfg(feature = "cbindgen")]
#[path = "abi/build/c_header.rs"]
mod c_header;
#[cfg(feature = "bindgen")]
#[path = "abi/build/layout_tables.rs"]
mod layout_tables;

fn main() {
    println!("cargo::rerun-if-changed=abi");
    #[cfg(feature = "cbindgen")]
    write_output("pjrt_abi.h", &c_header::generate());
    #[cfg(feature = "bindgen")]
    write_output("layout_tables.rs", &layout_tables::generate());
}

#[cfg(any(feature = "bindgen", feature = "cbindgen"))]
fn write_output(name: &str, contents: &str) {
    let folder = std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(std::path::Path::new(&folder).join(name), contents)
        .expect("OUT_DIR is writable");
}
