//! Events, which report the end of asynchronous work.

use std::ffi::{c_char, c_void};

use crate::boolean::PJRT_Bool;
use crate::error::{PJRT_Error, PJRT_Error_Code};
use crate::extensions::chain::PJRT_Extension_Base;

/// Opaque.
pub struct PJRT_Event {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Event_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub event: *mut PJRT_Event,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Event_IsReady_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub event: *mut PJRT_Event,
    pub is_ready: PJRT_Bool, // out
}

/// The slot returns a fresh copy of a ready event's error.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Event_Error_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub event: *mut PJRT_Event,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Event_Await_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub event: *mut PJRT_Event,
}

/// Runs once, on any thread, and owns `error`.
pub type PJRT_Event_OnReadyCallback =
    Option<unsafe extern "C" fn(error: *mut PJRT_Error, user_arg: *mut c_void)>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Event_OnReady_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub event: *mut PJRT_Event,
    pub callback: PJRT_Event_OnReadyCallback,
    pub user_arg: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Event_Create_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub event: *mut PJRT_Event, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Event_Set_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub event: *mut PJRT_Event,
    pub error_code: PJRT_Error_Code,
    pub error_message: *const c_char,
    pub error_message_size: usize,
}

crate::versioned::declare! {
    PJRT_Event_Destroy_Args => event,
    PJRT_Event_IsReady_Args => is_ready,
    PJRT_Event_Error_Args => event,
    PJRT_Event_Await_Args => event,
    PJRT_Event_OnReady_Args => user_arg,
    PJRT_Event_Create_Args => event,
    PJRT_Event_Set_Args => error_message_size,
}
