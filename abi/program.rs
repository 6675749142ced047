//! Programs, on their way to a compiler or back from it.

use std::ffi::c_char;

use crate::extensions::chain::PJRT_Extension_Base;

/// A program and the name of its format: `mlir` (bytecode or text), `hlo` or `hlo_with_config`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Program {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub code: *mut c_char, // in, out
    pub code_size: usize,
    pub format: *const c_char,
    pub format_size: usize,
}

crate::versioned::declare! {
    PJRT_Program => format_size,
}
