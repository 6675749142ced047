//! Running an executable.

use std::ffi::{c_char, c_int};

use crate::boolean::PJRT_Bool;
use crate::buffer::PJRT_Buffer;
use crate::device::PJRT_Device;
use crate::event::PJRT_Event;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::host_callback::{
    PJRT_HloOutputCallbackInfo, PJRT_RecvCallbackInfo, PJRT_SendCallbackInfo,
};
use crate::loaded_executable::PJRT_LoadedExecutable;
use crate::plugin::PJRT_NamedValue;

/// Opaque.
pub struct PJRT_ExecuteContext {
    _private: [u8; 0],
}

/// Opaque.
pub struct PJRT_MultiSlice_Config {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_ExecuteContext_Create_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub context: *mut PJRT_ExecuteContext, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_ExecuteContext_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub context: *mut PJRT_ExecuteContext,
}

/// The callback lists have one row for each device of the call.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_ExecuteOptions {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub send_callbacks: *mut *mut PJRT_SendCallbackInfo,
    pub recv_callbacks: *mut *mut PJRT_RecvCallbackInfo,
    pub num_send_ops: usize,
    pub num_recv_ops: usize,
    pub launch_id: c_int,
    pub non_donatable_input_indices: *const i64,
    pub num_non_donatable_input_indices: usize,
    pub context: *mut PJRT_ExecuteContext,
    pub call_location: *const c_char,
    pub num_tasks: usize,
    pub task_ids: *mut c_int,
    pub incarnation_ids: *mut i64,
    pub multi_slice_config: *mut PJRT_MultiSlice_Config,
    pub use_major_to_minor_data_layout_for_callbacks: PJRT_Bool,
    pub hlo_output_callbacks: *mut PJRT_HloOutputCallbackInfo,
    pub num_hlo_output_callbacks: usize,
    pub custom_options: *const PJRT_NamedValue,
    pub num_custom_options: usize,
}

/// Each list has one row for each device. The host allocates the rows that the plugin fills.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadedExecutable_Execute_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_LoadedExecutable,
    pub options: *mut PJRT_ExecuteOptions,
    pub argument_lists: *const *const *mut PJRT_Buffer,
    pub num_devices: usize,
    pub num_args: usize,
    pub output_lists: *const *mut *mut PJRT_Buffer, // in, out
    pub device_complete_events: *mut *mut PJRT_Event, // in, out
    pub execute_device: *mut PJRT_Device,
}

crate::versioned::declare! {
    PJRT_ExecuteContext_Create_Args => context,
    PJRT_ExecuteContext_Destroy_Args => context,
    PJRT_ExecuteOptions => num_custom_options,
    PJRT_LoadedExecutable_Execute_Args => execute_device,
}
