//! Devices and their descriptions.

use std::ffi::{c_char, c_int};

use crate::boolean::PJRT_Bool;
use crate::error::PJRT_Error_Code;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::memory::PJRT_Memory;
use crate::plugin::PJRT_NamedValue;

/// Opaque.
pub struct PJRT_AsyncTrackingEvent {
    _private: [u8; 0],
}

/// Opaque.
pub struct PJRT_Device {
    _private: [u8; 0],
}

/// Opaque.
pub struct PJRT_DeviceDescription {
    _private: [u8; 0],
}

/// Opaque.
pub struct PJRT_Device_Attributes {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_DeviceDescription_Id_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device_description: *mut PJRT_DeviceDescription,
    pub id: c_int, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_DeviceDescription_ProcessIndex_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device_description: *mut PJRT_DeviceDescription,
    pub process_index: c_int, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_DeviceDescription_Attributes_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device_description: *mut PJRT_DeviceDescription,
    pub num_attributes: usize,              // out
    pub attributes: *const PJRT_NamedValue, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_DeviceDescription_Kind_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device_description: *mut PJRT_DeviceDescription,
    pub device_kind: *const c_char, // out
    pub device_kind_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_DeviceDescription_DebugString_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device_description: *mut PJRT_DeviceDescription,
    pub debug_string: *const c_char, // out
    pub debug_string_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_DeviceDescription_ToString_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device_description: *mut PJRT_DeviceDescription,
    pub to_string: *const c_char, // out
    pub to_string_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_GetDescription_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
    pub device_description: *mut PJRT_DeviceDescription, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_IsAddressable_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
    pub is_addressable: PJRT_Bool, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_LocalHardwareId_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
    pub local_hardware_id: c_int, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_AddressableMemories_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
    pub memories: *const *mut PJRT_Memory, // out
    pub num_memories: usize,               // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_DefaultMemory_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
    pub memory: *mut PJRT_Memory, // out
}

/// Only `bytes_in_use` is required.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_MemoryStats_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
    pub bytes_in_use: i64,                          // out
    pub peak_bytes_in_use: i64,                     // out
    pub peak_bytes_in_use_is_set: PJRT_Bool,        // out
    pub num_allocs: i64,                            // out
    pub num_allocs_is_set: PJRT_Bool,               // out
    pub largest_alloc_size: i64,                    // out
    pub largest_alloc_size_is_set: PJRT_Bool,       // out
    pub bytes_limit: i64,                           // out
    pub bytes_limit_is_set: PJRT_Bool,              // out
    pub bytes_reserved: i64,                        // out
    pub bytes_reserved_is_set: PJRT_Bool,           // out
    pub peak_bytes_reserved: i64,                   // out
    pub peak_bytes_reserved_is_set: PJRT_Bool,      // out
    pub bytes_reservable_limit: i64,                // out
    pub bytes_reservable_limit_is_set: PJRT_Bool,   // out
    pub largest_free_block_bytes: i64,              // out
    pub largest_free_block_bytes_is_set: PJRT_Bool, // out
    pub pool_bytes: i64,                            // out
    pub pool_bytes_is_set: PJRT_Bool,               // out
    pub peak_pool_bytes: i64,                       // out
    pub peak_pool_bytes_is_set: PJRT_Bool,          // out
    pub peak_allocated_bytes: i64,                  // out
    pub peak_allocated_bytes_is_set: PJRT_Bool,     // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_ClearMemoryStats_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_PoisonExecution_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
    pub launch_id: i32,
    pub error_code: PJRT_Error_Code,
    pub error_message: *const c_char,
    pub error_message_size: usize,
    pub poisoned: PJRT_Bool, // out
    pub payload: *const PJRT_NamedValue,
    pub num_payload: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_GetAttributes_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
    pub attributes: *const PJRT_NamedValue,             // out
    pub num_attributes: usize,                          // out
    pub device_attributes: *mut PJRT_Device_Attributes, // out
    pub attributes_deleter:
        Option<unsafe extern "C" fn(device_attributes: *mut PJRT_Device_Attributes)>, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Device_CreateAsyncTrackingEvent_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device: *mut PJRT_Device,
    pub description: *const c_char,
    pub description_size: usize,
    pub event: *mut PJRT_AsyncTrackingEvent, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncTrackingEvent_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub event: *mut PJRT_AsyncTrackingEvent,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Memory_AddressableByDevices_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub memory: *mut PJRT_Memory,
    pub devices: *const *mut PJRT_Device, // out
    pub num_devices: usize,               // out
}

crate::versioned::declare! {
    PJRT_DeviceDescription_Id_Args => id,
    PJRT_DeviceDescription_ProcessIndex_Args => process_index,
    PJRT_DeviceDescription_Attributes_Args => attributes,
    PJRT_DeviceDescription_Kind_Args => device_kind_size,
    PJRT_DeviceDescription_DebugString_Args => debug_string_size,
    PJRT_DeviceDescription_ToString_Args => to_string_size,
    PJRT_Device_GetDescription_Args => device_description,
    PJRT_Device_IsAddressable_Args => is_addressable,
    PJRT_Device_LocalHardwareId_Args => local_hardware_id,
    PJRT_Device_AddressableMemories_Args => num_memories,
    PJRT_Device_DefaultMemory_Args => memory,
    PJRT_Device_MemoryStats_Args => peak_allocated_bytes_is_set,
    PJRT_Device_ClearMemoryStats_Args => device,
    PJRT_Device_PoisonExecution_Args => num_payload,
    PJRT_Device_GetAttributes_Args => attributes_deleter,
    PJRT_Device_CreateAsyncTrackingEvent_Args => event,
    PJRT_AsyncTrackingEvent_Destroy_Args => event,
    PJRT_Memory_AddressableByDevices_Args => num_devices,
}
