//! XLA's typed foreign function interface, version 0.5: how a handler of a custom call is called.
//!
//! Element types are XLA's `PrimitiveType` numbers, not those of [`PJRT_Buffer_Type`](crate::PJRT_Buffer_Type).
//! Contexts, errors and futures are opaque, and belong to the caller of the handler.

use std::ffi::{c_char, c_void};

/// Gives null or an error from [`XLA_FFI_Api::Error_Create`].
pub type XLA_FFI_Handler = unsafe extern "C" fn(frame: *mut XLA_FFI_CallFrame) -> *mut c_void;
/// A function that a handler may call. It too gives null or an error.
pub type XLA_FFI_Slot<Args> = Option<unsafe extern "C" fn(args: *mut Args) -> *mut c_void>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Extension_Base {
    pub struct_size: usize,
    pub r#type: u32,
    pub next: *mut XLA_FFI_Extension_Base,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Api_Version {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub major_version: i32,
    pub minor_version: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Metadata {
    pub struct_size: usize,
    pub api_version: XLA_FFI_Api_Version,
    pub traits: u32,
    pub state_type_id: i64,
}

/// Of type 1. On a frame, it makes the handler fill in `metadata` and do nothing else.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Metadata_Extension {
    pub extension_base: XLA_FFI_Extension_Base,
    pub metadata: *mut XLA_FFI_Metadata,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Buffer {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub dtype: u32,
    pub data: *mut c_void,
    pub rank: i64,
    pub dims: *const i64,
}

/// The arguments or the results. Each of `types` is 1, for a buffer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Buffers {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub size: i64,
    pub types: *const u32,
    pub buffers: *const *const XLA_FFI_Buffer,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_ByteSpan {
    pub ptr: *const c_char,
    pub len: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Scalar {
    pub dtype: u32,
    pub value: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Array {
    pub dtype: u32,
    pub size: usize,
    pub data: *const c_void,
}

/// Sorted by name. A type is 1 for an array, 2 for a dictionary, 3 for a scalar and 4 for a string.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Attrs {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub size: i64,
    pub types: *const u32,
    pub names: *const *const XLA_FFI_ByteSpan,
    pub attrs: *const *const c_void,
}

/// The stages are 0 to instantiate, 1 to prepare, 2 to initialize and 3 to execute. A handler that
/// sets `future` is still running.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_CallFrame {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub api: *const XLA_FFI_Api,
    pub ctx: *mut c_void,
    pub stage: u32,
    pub args: XLA_FFI_Buffers,
    pub rets: XLA_FFI_Buffers,
    pub attrs: XLA_FFI_Attrs,
    pub future: *mut c_void, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Error_Create_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub message: *const c_char,
    pub errc: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Error_GetDetails_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub error: *mut c_void,
    pub message: *const c_char, // out
    pub errc: u32,              // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Error_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub error: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Stream_Get_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub stream: *mut c_void, // out
}

/// Asks for user data. Before version 0.3, it also asks for state.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Context_Get_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub type_id: *const i64,
    pub data: *mut c_void, // out
}

/// Sets or gets the state of a stage.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_State_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub stage: u32,
    pub type_id: *const i64,
    pub state: *mut c_void,
}

/// Sets the state before version 0.3. Version 0.2 lacks the `deleter`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_State_Set_Unstaged_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub type_id: *const i64,
    pub state: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(state: *mut c_void)>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_DeviceMemory_Allocate_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub size: usize,
    pub alignment: usize,
    pub data: *mut c_void, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_DeviceMemory_Free_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub size: usize,
    pub data: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_ThreadPool_Schedule_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub task: Option<unsafe extern "C" fn(data: *mut c_void)>,
    pub data: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_ThreadPool_NumThreads_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub num_threads: *mut i64, // out
}

/// Creates a future, or makes one available.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Future_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub future: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Future_SetError_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub future: *mut c_void,
    pub error: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_RunId_Get_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub run_id: i64, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_DeviceOrdinal_Get_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub device_ordinal: i32, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_FindExtension_Args {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub ctx: *mut c_void,
    pub extension_type: i64,
    pub extension: *const c_void, // out
}

/// What a handler may ask of its caller. Only handlers that are part of XLA use `internal_api`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct XLA_FFI_Api {
    pub struct_size: usize,
    pub extension_start: *mut XLA_FFI_Extension_Base,
    pub api_version: XLA_FFI_Api_Version,
    pub internal_api: *const c_void,
    pub Error_Create: XLA_FFI_Slot<XLA_FFI_Error_Create_Args>,
    pub Error_GetDetails: Option<unsafe extern "C" fn(args: *mut XLA_FFI_Error_GetDetails_Args)>,
    pub Error_Destroy: Option<unsafe extern "C" fn(args: *mut XLA_FFI_Error_Destroy_Args)>,
    pub Handler_Register: XLA_FFI_Slot<c_void>,
    pub Stream_Get: XLA_FFI_Slot<XLA_FFI_Stream_Get_Args>,
    pub Type_Register: XLA_FFI_Slot<c_void>,
    pub Context_Get: XLA_FFI_Slot<XLA_FFI_Context_Get_Args>,
    pub State_Set: XLA_FFI_Slot<XLA_FFI_State_Args>,
    pub State_Get: XLA_FFI_Slot<XLA_FFI_State_Args>,
    pub DeviceMemory_Allocate: XLA_FFI_Slot<XLA_FFI_DeviceMemory_Allocate_Args>,
    pub DeviceMemory_Free: XLA_FFI_Slot<XLA_FFI_DeviceMemory_Free_Args>,
    pub ThreadPool_Schedule: XLA_FFI_Slot<XLA_FFI_ThreadPool_Schedule_Args>,
    pub ThreadPool_NumThreads: XLA_FFI_Slot<XLA_FFI_ThreadPool_NumThreads_Args>,
    pub Future_Create: XLA_FFI_Slot<XLA_FFI_Future_Args>,
    pub Future_SetAvailable: XLA_FFI_Slot<XLA_FFI_Future_Args>,
    pub Future_SetError: XLA_FFI_Slot<XLA_FFI_Future_SetError_Args>,
    pub RunId_Get: XLA_FFI_Slot<XLA_FFI_RunId_Get_Args>,
    pub DeviceOrdinal_Get: XLA_FFI_Slot<XLA_FFI_DeviceOrdinal_Get_Args>,
    pub FindExtension: XLA_FFI_Slot<XLA_FFI_FindExtension_Args>,
    pub CustomOptions_Get: XLA_FFI_Slot<c_void>,
}

crate::versioned::declare! {
    XLA_FFI_Api_Version => minor_version,
    XLA_FFI_Metadata => state_type_id,
    XLA_FFI_Metadata_Extension => metadata,
    XLA_FFI_Buffer => dims,
    XLA_FFI_Buffers => buffers,
    XLA_FFI_Attrs => attrs,
    XLA_FFI_CallFrame => attrs,
    XLA_FFI_Error_Create_Args => errc,
    XLA_FFI_Error_GetDetails_Args => errc,
    XLA_FFI_Context_Get_Args => data,
    XLA_FFI_State_Args => state,
    XLA_FFI_Api => CustomOptions_Get,
}
