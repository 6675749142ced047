//! Making and loading executables.

use std::ffi::c_char;

use crate::client::PJRT_Client;
use crate::executable::PJRT_Executable;
use crate::execute::PJRT_MultiSlice_Config;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::loaded_executable::PJRT_LoadedExecutable;
use crate::program::PJRT_Program;
use crate::topology::PJRT_TopologyDescription;

/// `compile_options` is an XLA `CompileOptionsProto`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_Compile_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub program: *const PJRT_Program,
    pub compile_options: *const c_char,
    pub compile_options_size: usize,
    pub executable: *mut PJRT_LoadedExecutable, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_Load_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub executable: *mut PJRT_Executable,
    pub compile_options: *const c_char,
    pub compile_options_size: usize,
    pub loaded_executable: *mut PJRT_LoadedExecutable, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadOptions {
    pub struct_size: usize,
    pub computation_origin: *const i32,
    pub computation_origin_size: usize,
    pub multi_slice_config: *mut PJRT_MultiSlice_Config,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_DeserializeAndLoad_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub serialized_executable: *const c_char,
    pub serialized_executable_size: usize,
    pub loaded_executable: *mut PJRT_LoadedExecutable, // out
    pub overridden_serialized_compile_options: *const c_char,
    pub overridden_serialized_compile_options_size: usize,
    pub load_options: *mut PJRT_LoadOptions,
}

/// Compiles for a topology; `client` may be null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Compile_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *const PJRT_TopologyDescription,
    pub program: *const PJRT_Program,
    pub compile_options: *const c_char,
    pub compile_options_size: usize,
    pub client: *mut PJRT_Client,
    pub executable: *mut PJRT_Executable, // out
}

crate::versioned::declare! {
    PJRT_Client_Compile_Args => executable,
    PJRT_Client_Load_Args => loaded_executable,
    PJRT_LoadOptions => multi_slice_config,
    PJRT_Executable_DeserializeAndLoad_Args => load_options,
    PJRT_Compile_Args => executable,
}
