//! The Custom Partitioner extension: a host says how its custom calls run on shards.
//!
//! Shapes are serialized `ShapeProto`s and shardings serialized `OpSharding`s. Several results are
//! one tuple.

use std::ffi::{c_char, c_void};

use crate::api::PJRT_Slot;
use crate::boolean::PJRT_Bool;
use crate::error::PJRT_Error_Code;
use crate::extensions::chain::PJRT_Extension_Base;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct JAX_CustomCallPartitioner_string {
    pub data: *const c_char,
    pub size: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct JAX_CustomCallPartitioner_aval {
    pub shape: JAX_CustomCallPartitioner_string,
    pub has_sharding: PJRT_Bool,
    pub sharding: JAX_CustomCallPartitioner_string,
}

/// `api_version` is 0. What a callback gives stays valid until `cleanup_fn(data)` is called.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct JAX_CustomCallPartitioner_version_and_error {
    pub api_version: i64,
    pub data: *mut c_void,                                           // out
    pub cleanup_fn: Option<unsafe extern "C" fn(data: *mut c_void)>, // out
    pub has_error: PJRT_Bool,                                        // out
    pub code: PJRT_Error_Code,                                       // out
    pub error_msg: JAX_CustomCallPartitioner_string,                 // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct JAX_CustomCallPartitioner_Partition_Args {
    pub header: JAX_CustomCallPartitioner_version_and_error,
    pub num_args: usize,
    pub op_args: *mut JAX_CustomCallPartitioner_aval,
    pub op_result: JAX_CustomCallPartitioner_aval,
    pub backend_config: JAX_CustomCallPartitioner_string,
    pub mlir_module: JAX_CustomCallPartitioner_string, // out
    pub args_sharding: *mut JAX_CustomCallPartitioner_string, // out
    pub result_sharding: JAX_CustomCallPartitioner_string, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct JAX_CustomCallPartitioner_InferShardingFromOperands_Args {
    pub header: JAX_CustomCallPartitioner_version_and_error,
    pub num_args: usize,
    pub op_args: *mut JAX_CustomCallPartitioner_aval,
    pub result_shape: JAX_CustomCallPartitioner_string,
    pub backend_config: JAX_CustomCallPartitioner_string,
    pub has_result_sharding: PJRT_Bool,                    // out
    pub result_sharding: JAX_CustomCallPartitioner_string, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct JAX_CustomCallPartitioner_PropagateUserSharding_Args {
    pub header: JAX_CustomCallPartitioner_version_and_error,
    pub backend_config: JAX_CustomCallPartitioner_string,
    pub result_shape: JAX_CustomCallPartitioner_string,
    pub result_sharding: JAX_CustomCallPartitioner_string, // in and out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct JAX_CustomCallPartitioner_Callbacks {
    pub version: i64,
    pub private_data: *mut c_void,
    pub dtor: Option<unsafe extern "C" fn(callbacks: *mut JAX_CustomCallPartitioner_Callbacks)>,
    pub partition: Option<
        unsafe extern "C" fn(
            callbacks: *mut JAX_CustomCallPartitioner_Callbacks,
            args: *mut JAX_CustomCallPartitioner_Partition_Args,
        ),
    >,
    pub infer_sharding: Option<
        unsafe extern "C" fn(
            callbacks: *mut JAX_CustomCallPartitioner_Callbacks,
            args: *mut JAX_CustomCallPartitioner_InferShardingFromOperands_Args,
        ),
    >,
    pub propagate_user_sharding: Option<
        unsafe extern "C" fn(
            callbacks: *mut JAX_CustomCallPartitioner_Callbacks,
            args: *mut JAX_CustomCallPartitioner_PropagateUserSharding_Args,
        ),
    >,
    pub can_side_effecting_have_replicated_sharding: PJRT_Bool,
}

/// The plugin keeps `callbacks`. There is no `extension_start`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Register_Custom_Partitioner_Args {
    pub struct_size: usize,
    pub name: *const c_char,
    pub name_size: usize,
    pub callbacks: *mut JAX_CustomCallPartitioner_Callbacks,
}

/// Says that a target treats each index of its leading dimensions alone.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Register_Batch_Partitionable_Args {
    pub struct_size: usize,
    pub name: *const c_char,
    pub name_size: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Custom_Partitioner_Extension {
    pub base: PJRT_Extension_Base,
    pub register_custom_partitioner: PJRT_Slot<PJRT_Register_Custom_Partitioner_Args>,
    pub register_batch_partitionable: PJRT_Slot<PJRT_Register_Batch_Partitionable_Args>,
}

crate::versioned::declare! {
    PJRT_Register_Custom_Partitioner_Args => callbacks,
    PJRT_Register_Batch_Partitionable_Args => name_size,
    PJRT_Custom_Partitioner_Extension => register_batch_partitionable,
}
