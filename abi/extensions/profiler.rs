//! The Profiler extension, which has errors and objects of its own.

use std::ffi::{c_char, c_int, c_void};

use crate::extensions::chain::PJRT_Extension_Base;

/// Opaque.
pub struct PLUGIN_Profiler {
    _private: [u8; 0],
}

/// Opaque.
pub struct PLUGIN_Profiler_ConsumeResult {
    _private: [u8; 0],
}

/// Opaque.
pub struct PLUGIN_Profiler_Error {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Error_Destroy_Args {
    pub struct_size: usize,
    pub r#priv: *mut c_void,
    pub error: *mut PLUGIN_Profiler_Error,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Error_Message_Args {
    pub struct_size: usize,
    pub r#priv: *mut c_void,
    pub error: *const PLUGIN_Profiler_Error,
    pub message: *const c_char, // out
    pub message_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Error_GetCode_Args {
    pub struct_size: usize,
    pub r#priv: *mut c_void,
    pub error: *const PLUGIN_Profiler_Error,
    pub code: c_int, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Create_Args {
    pub struct_size: usize,
    pub options: *const c_char,
    pub options_size: usize,
    pub profiler: *mut PLUGIN_Profiler, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Destroy_Args {
    pub struct_size: usize,
    pub profiler: *mut PLUGIN_Profiler,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Start_Args {
    pub struct_size: usize,
    pub profiler: *mut PLUGIN_Profiler,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Stop_Args {
    pub struct_size: usize,
    pub profiler: *mut PLUGIN_Profiler,
}

/// The data is a serialized `XSpace`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_CollectData_Args {
    pub struct_size: usize,
    pub profiler: *mut PLUGIN_Profiler,
    pub buffer: *mut u8,             // in, out
    pub buffer_size_in_bytes: usize, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Consume_Args {
    pub struct_size: usize,
    pub profiler: *mut PLUGIN_Profiler,
    pub result: *mut PLUGIN_Profiler_ConsumeResult, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_ConsumeResult_Destroy_Args {
    pub struct_size: usize,
    pub consume_result: *mut PLUGIN_Profiler_ConsumeResult,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Serialize_Args {
    pub struct_size: usize,
    pub profiler: *mut PLUGIN_Profiler,
    pub consume_result: *mut PLUGIN_Profiler_ConsumeResult,
    pub serialized_bytes: *const u8, // out
    pub serialized_size: usize,      // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PLUGIN_Profiler_Api {
    pub struct_size: usize,
    pub r#priv: *mut c_void,
    pub error_destroy: Option<unsafe extern "C" fn(args: *mut PLUGIN_Profiler_Error_Destroy_Args)>,
    pub error_message: Option<unsafe extern "C" fn(args: *mut PLUGIN_Profiler_Error_Message_Args)>,
    pub error_get_code: Option<
        unsafe extern "C" fn(
            args: *mut PLUGIN_Profiler_Error_GetCode_Args,
        ) -> *mut PLUGIN_Profiler_Error,
    >,
    pub create: Option<
        unsafe extern "C" fn(args: *mut PLUGIN_Profiler_Create_Args) -> *mut PLUGIN_Profiler_Error,
    >,
    pub destroy: Option<
        unsafe extern "C" fn(args: *mut PLUGIN_Profiler_Destroy_Args) -> *mut PLUGIN_Profiler_Error,
    >,
    pub start: Option<
        unsafe extern "C" fn(args: *mut PLUGIN_Profiler_Start_Args) -> *mut PLUGIN_Profiler_Error,
    >,
    pub stop: Option<
        unsafe extern "C" fn(args: *mut PLUGIN_Profiler_Stop_Args) -> *mut PLUGIN_Profiler_Error,
    >,
    pub collect_data: Option<
        unsafe extern "C" fn(
            args: *mut PLUGIN_Profiler_CollectData_Args,
        ) -> *mut PLUGIN_Profiler_Error,
    >,
    pub consume: Option<
        unsafe extern "C" fn(args: *mut PLUGIN_Profiler_Consume_Args) -> *mut PLUGIN_Profiler_Error,
    >,
    pub consume_result_destroy:
        Option<unsafe extern "C" fn(args: *mut PLUGIN_Profiler_ConsumeResult_Destroy_Args)>,
    pub serialize: Option<
        unsafe extern "C" fn(
            args: *mut PLUGIN_Profiler_Serialize_Args,
        ) -> *mut PLUGIN_Profiler_Error,
    >,
}

/// On the API table it leads to a profiler. On a call's arguments it carries a trace id.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Profiler_Extension {
    pub base: PJRT_Extension_Base,
    pub profiler_api: *mut PLUGIN_Profiler_Api,
    pub traceme_context_id: i64,
}

crate::versioned::declare! {
    PLUGIN_Profiler_Error_Destroy_Args => error,
    PLUGIN_Profiler_Error_Message_Args => message_size,
    PLUGIN_Profiler_Error_GetCode_Args => code,
    PLUGIN_Profiler_Create_Args => profiler,
    PLUGIN_Profiler_Destroy_Args => profiler,
    PLUGIN_Profiler_Start_Args => profiler,
    PLUGIN_Profiler_Stop_Args => profiler,
    PLUGIN_Profiler_CollectData_Args => buffer_size_in_bytes,
    PLUGIN_Profiler_Consume_Args => result,
    PLUGIN_Profiler_ConsumeResult_Destroy_Args => consume_result,
    PLUGIN_Profiler_Serialize_Args => serialized_size,
    PLUGIN_Profiler_Api => serialize,
    PJRT_Profiler_Extension => traceme_context_id,
}
