//! The C form of `abi/`.

use cbindgen::{Builder, Config, DocumentationStyle, Language};

const BANNER: &str = "\
/* The C layouts of PJRT, generated from abi/ by `make header`. Do not edit.
 * Set each `struct_size` to the `sizeof` of its struct.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */";

pub fn generate() -> String {
    let mut config = Config {
        language: Language::C,
        header: Some(BANNER.into()),
        include_guard: Some("PJRT_ABI_H".into()),
        no_includes: true,
        sys_includes: ["stdbool.h", "stddef.h", "stdint.h"].map(String::from).into(),
        // cbindgen does not declare ahead a struct that its own function table refers to.
        after_includes: Some("\nstruct JAX_CustomCallPartitioner_Callbacks;\nstruct PJRT_Error;\nstruct PJRT_Memory;".into()),
        documentation_style: DocumentationStyle::C99,
        usize_is_size_t: true,
        ..Config::default()
    };
    // cbindgen emits what these reach.
    config.export.include = [
        "PJRT_Custom_Partitioner_Extension",
        "PJRT_FFI_Extension",
        "PJRT_GetPjrtApi",
        "PJRT_Layouts_Extension",
        "PJRT_MemoryDescriptions_Extension",
        "PJRT_Profiler_Extension",
        "PJRT_Shardings_Extension",
    ]
    .map(String::from)
    .into();

    let bindings = Builder::new().with_config(config).with_src("abi/lib.rs").generate();
    let mut header = Vec::new();
    bindings.expect("cbindgen reads abi/").write(&mut header);
    String::from_utf8(header).expect("the header is text")
}
