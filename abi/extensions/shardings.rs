//! The Shardings extension: how an executable's values are split across devices.

use std::ffi::c_char;

use crate::api::PJRT_Slot;
use crate::executable::PJRT_Executable;
use crate::extensions::chain::PJRT_Extension_Base;

/// One serialized `OpSharding` for each parameter, owned by the executable.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Shardings_PJRT_Executable_ParameterShardings_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_parameters: usize,           // out
    pub shardings: *const *const c_char, // out
    pub sharding_sizes: *const usize,    // out
}

/// One serialized `OpSharding` for each output, owned by the executable.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Shardings_PJRT_Executable_OutputShardings_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_outputs: usize,              // out
    pub shardings: *const *const c_char, // out
    pub sharding_sizes: *const usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Shardings_Extension {
    pub base: PJRT_Extension_Base,
    pub PJRT_Shardings_PJRT_Executable_ParameterShardings:
        PJRT_Slot<PJRT_Shardings_PJRT_Executable_ParameterShardings_Args>,
    pub PJRT_Shardings_PJRT_Executable_OutputShardings:
        PJRT_Slot<PJRT_Shardings_PJRT_Executable_OutputShardings_Args>,
}

crate::versioned::declare! {
    PJRT_Shardings_PJRT_Executable_ParameterShardings_Args => sharding_sizes,
    PJRT_Shardings_PJRT_Executable_OutputShardings_Args => sharding_sizes,
    PJRT_Shardings_Extension => PJRT_Shardings_PJRT_Executable_OutputShardings,
}
