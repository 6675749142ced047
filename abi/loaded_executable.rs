//! Executables that are bound to devices.

use std::ffi::{c_char, c_int};

use crate::boolean::PJRT_Bool;
use crate::device::PJRT_Device;
use crate::executable::PJRT_Executable;
use crate::extensions::chain::PJRT_Extension_Base;

/// Opaque.
pub struct PJRT_DeviceAssignmentSerialized {
    _private: [u8; 0],
}

/// Opaque.
pub struct PJRT_LoadedExecutable {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadedExecutable_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_LoadedExecutable,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadedExecutable_GetExecutable_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub loaded_executable: *mut PJRT_LoadedExecutable,
    pub executable: *mut PJRT_Executable, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadedExecutable_GetDeviceAssignment_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_LoadedExecutable,
    pub serialized_bytes: *const c_char, // out
    pub serialized_bytes_size: usize,    // out
    pub serialized_device_assignment: *mut PJRT_DeviceAssignmentSerialized,
    pub serialized_device_assignment_deleter:
        Option<unsafe extern "C" fn(da: *mut PJRT_DeviceAssignmentSerialized)>, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LogicalDeviceIds {
    pub replica: c_int,
    pub partition: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadedExecutable_AddressableDevices_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_LoadedExecutable,
    pub addressable_devices: *const *mut PJRT_Device, // out
    pub num_addressable_devices: usize,               // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_LoadedExecutable,
    pub addressable_device_logical_ids: *mut PJRT_LogicalDeviceIds, // out
    pub num_addressable_device_logical_ids: usize,                  // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadedExecutable_Delete_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_LoadedExecutable,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadedExecutable_IsDeleted_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_LoadedExecutable,
    pub is_deleted: PJRT_Bool, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_LoadedExecutable_Fingerprint_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_LoadedExecutable,
    pub executable_fingerprint: *const c_char, // out
    pub executable_fingerprint_size: usize,    // out
}

crate::versioned::declare! {
    PJRT_LoadedExecutable_Destroy_Args => executable,
    PJRT_LoadedExecutable_GetExecutable_Args => executable,
    PJRT_LoadedExecutable_GetDeviceAssignment_Args => serialized_device_assignment_deleter,
    PJRT_LoadedExecutable_AddressableDevices_Args => num_addressable_devices,
    PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args => num_addressable_device_logical_ids,
    PJRT_LoadedExecutable_Delete_Args => executable,
    PJRT_LoadedExecutable_IsDeleted_Args => is_deleted,
    PJRT_LoadedExecutable_Fingerprint_Args => executable_fingerprint_size,
}
