//! The FFI extension: native functions for the targets of custom calls.

use std::ffi::{c_char, c_void};

use crate::api::PJRT_Slot;
use crate::execute::PJRT_ExecuteContext;
use crate::extensions::chain::PJRT_Extension_Base;

pub const PJRT_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE: u32 = 1;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_FFI_Type_Info {
    pub deleter: Option<unsafe extern "C" fn(object: *mut c_void)>,
    pub serialize: *mut c_void,
    pub deserialize: *mut c_void,
}

/// Names a type of state or of user data. A `type_id` of 0 asks for a new one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_FFI_Type_Register_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub type_name: *const c_char,
    pub type_name_size: usize,
    pub type_id: i64, // in and out
    pub type_info: *mut PJRT_FFI_Type_Info,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_FFI_UserData {
    pub type_id: i64,
    pub data: *mut c_void,
}

/// Gives data to the handlers of the executions that have this context.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_FFI_UserData_Add_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub context: *mut PJRT_ExecuteContext,
    pub user_data: PJRT_FFI_UserData,
}

/// `handler` is an [`XLA_FFI_Handler`](crate::xla_ffi::XLA_FFI_Handler). There is no `extension_start`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_FFI_Register_Handler_Args {
    pub struct_size: usize,
    pub target_name: *const c_char,
    pub target_name_size: usize,
    pub handler: *mut c_void,
    pub platform_name: *const c_char,
    pub platform_name_size: usize,
    pub traits: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_FFI_Extension {
    pub base: PJRT_Extension_Base,
    pub type_register: PJRT_Slot<PJRT_FFI_Type_Register_Args>,
    pub user_data_add: PJRT_Slot<PJRT_FFI_UserData_Add_Args>,
    pub register_handler: PJRT_Slot<PJRT_FFI_Register_Handler_Args>,
}

crate::versioned::declare! {
    PJRT_FFI_Type_Register_Args => type_info,
    PJRT_FFI_UserData_Add_Args => user_data,
    PJRT_FFI_Register_Handler_Args => traits,
    PJRT_FFI_Extension => register_handler,
}
