//! Builds the driver. With a prebuilt one, print `cargo::rustc-link-lib=npu` instead.

fn main() {
    println!("cargo::rerun-if-changed=driver");
    cc::Build::new().file("driver/npu.c").std("c11").compile("npu");
}
