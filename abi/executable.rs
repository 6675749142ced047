//! What a compiled program tells about itself.

use std::ffi::c_char;

use crate::array::PJRT_Buffer_Type;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::plugin::PJRT_NamedValue;
use crate::program::PJRT_Program;

/// Opaque.
pub struct PJRT_Executable {
    _private: [u8; 0],
}

/// Opaque.
pub struct PJRT_SerializedCompileOptions {
    _private: [u8; 0],
}

/// Opaque.
pub struct PJRT_SerializedExecutable {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_Name_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub executable_name: *const c_char, // out
    pub executable_name_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_NumReplicas_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_replicas: usize, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_NumPartitions_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_partitions: usize, // out
}

/// Called twice: with `program.code` null for the size, then to fill it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_OptimizedProgram_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub program: *mut PJRT_Program, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_NumOutputs_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_outputs: usize, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_SizeOfGeneratedCodeInBytes_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub size_in_bytes: i64, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_Fingerprint_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub executable_fingerprint: *const c_char, // out
    pub executable_fingerprint_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_GetCostAnalysis_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_properties: usize,              // out
    pub properties: *const PJRT_NamedValue, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_GetCompiledMemoryStats_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub generated_code_size_in_bytes: i64,      // out
    pub argument_size_in_bytes: i64,            // out
    pub output_size_in_bytes: i64,              // out
    pub alias_size_in_bytes: i64,               // out
    pub temp_size_in_bytes: i64,                // out
    pub host_generated_code_size_in_bytes: i64, // out
    pub host_argument_size_in_bytes: i64,       // out
    pub host_output_size_in_bytes: i64,         // out
    pub host_alias_size_in_bytes: i64,          // out
    pub host_temp_size_in_bytes: i64,           // out
    pub peak_memory_in_bytes: i64,              // out
    pub total_size_in_bytes: i64,               // out
    pub total_allocation_bytes: i64,            // out
    pub indefinite_allocations: i64,            // out
    pub peak_unpadded_heap_bytes: i64,          // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_OutputElementTypes_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub output_types: *mut PJRT_Buffer_Type, // out
    pub num_output_types: usize,             // out
}

/// `dims` joins the dimensions of all outputs, and `dim_sizes` gives each one's rank.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_OutputDimensions_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_outputs: usize,
    pub dims: *const i64,        // out
    pub dim_sizes: *const usize, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_ParameterMemoryKinds_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_parameters: usize,
    pub memory_kinds: *const *const c_char, // out
    pub memory_kind_sizes: *const usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_OutputMemoryKinds_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_outputs: usize,
    pub memory_kinds: *const *const c_char, // out
    pub memory_kind_sizes: *const usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_Serialize_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *const PJRT_Executable,
    pub serialized_bytes: *const c_char, // out
    pub serialized_bytes_size: usize,    // out
    pub serialized_executable: *mut PJRT_SerializedExecutable,
    pub serialized_executable_deleter:
        Option<unsafe extern "C" fn(exec: *mut PJRT_SerializedExecutable)>, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Executable_GetCompileOptions_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub serialized_bytes: *const c_char, // out
    pub serialized_bytes_size: usize,    // out
    pub serialized_compile_options: *mut PJRT_SerializedCompileOptions,
    pub serialized_compile_options_deleter:
        Option<unsafe extern "C" fn(options: *mut PJRT_SerializedCompileOptions)>, // out
}

crate::versioned::declare! {
    PJRT_Executable_Destroy_Args => executable,
    PJRT_Executable_Name_Args => executable_name_size,
    PJRT_Executable_NumReplicas_Args => num_replicas,
    PJRT_Executable_NumPartitions_Args => num_partitions,
    PJRT_Executable_OptimizedProgram_Args => program,
    PJRT_Executable_NumOutputs_Args => num_outputs,
    PJRT_Executable_SizeOfGeneratedCodeInBytes_Args => size_in_bytes,
    PJRT_Executable_Fingerprint_Args => executable_fingerprint_size,
    PJRT_Executable_GetCostAnalysis_Args => properties,
    PJRT_Executable_GetCompiledMemoryStats_Args => peak_unpadded_heap_bytes,
    PJRT_Executable_OutputElementTypes_Args => num_output_types,
    PJRT_Executable_OutputDimensions_Args => dim_sizes,
    PJRT_Executable_ParameterMemoryKinds_Args => memory_kind_sizes,
    PJRT_Executable_OutputMemoryKinds_Args => memory_kind_sizes,
    PJRT_Executable_Serialize_Args => serialized_executable_deleter,
    PJRT_Executable_GetCompileOptions_Args => serialized_compile_options_deleter,
}
