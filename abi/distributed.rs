//! The key-value store and process states of a job with several processes.

use std::ffi::{c_char, c_int, c_void};

use crate::*;

pub type PJRT_KeyValueGetCallback_ValueDeleter = Option<unsafe extern "C" fn(value: *mut c_char)>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_KeyValueGetCallback_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub key: *const c_char,
    pub key_size: usize,
    pub timeout_in_ms: c_int,
    pub callback_error: *mut PJRT_CallbackError,
    pub user_arg: *mut c_void,
    pub value: *mut c_char,                                            // out
    pub value_size: usize,                                             // out
    pub value_deleter_callback: PJRT_KeyValueGetCallback_ValueDeleter, // out
}

pub type PJRT_KeyValueGetCallback =
    Option<unsafe extern "C" fn(args: *mut PJRT_KeyValueGetCallback_Args) -> *mut PJRT_Error>;

pub type PJRT_KeyValueTryGetCallback_ValueDeleter =
    Option<unsafe extern "C" fn(value: *mut c_char)>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_KeyValueTryGetCallback_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub key: *const c_char,
    pub key_size: usize,
    pub callback_error: *mut PJRT_CallbackError,
    pub user_arg: *mut c_void,
    pub value: *mut c_char, // out
    pub value_size: usize,  // out
    pub value_deleter_callback: PJRT_KeyValueTryGetCallback_ValueDeleter, // out
}

pub type PJRT_KeyValueTryGetCallback =
    Option<unsafe extern "C" fn(args: *mut PJRT_KeyValueTryGetCallback_Args) -> *mut PJRT_Error>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_KeyValuePutCallback_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub key: *const c_char,
    pub key_size: usize,
    pub value: *const c_char,
    pub value_size: usize,
    pub callback_error: *mut PJRT_CallbackError,
    pub user_arg: *mut c_void,
}

pub type PJRT_KeyValuePutCallback =
    Option<unsafe extern "C" fn(args: *mut PJRT_KeyValuePutCallback_Args) -> *mut PJRT_Error>;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PJRT_ProcessState(pub u32);

impl PJRT_ProcessState {
    pub const kUnspecified: Self = Self(0);
    pub const kUninitialized: Self = Self(1);
    pub const kDisconnected: Self = Self(2);
    pub const kConnected: Self = Self(3);
    pub const kError: Self = Self(4);
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_ProcessInfo {
    pub struct_size: usize,
    pub task_id: c_int,
    pub incarnation_id: u64,
    pub state: PJRT_ProcessState,
    pub error_code: c_int,
    pub error_message: *const c_char,
    pub error_message_size: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_UpdateGlobalProcessInfo_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub process_infos: *mut PJRT_ProcessInfo,
    pub num_process_infos: usize,
}

crate::versioned::declare! {
    PJRT_KeyValueGetCallback_Args => value_deleter_callback,
    PJRT_KeyValueTryGetCallback_Args => value_deleter_callback,
    PJRT_KeyValuePutCallback_Args => user_arg,
    PJRT_ProcessInfo => error_message_size,
    PJRT_Client_UpdateGlobalProcessInfo_Args => num_process_infos,
}
