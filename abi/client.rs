//! Clients and their devices.

use std::ffi::{c_char, c_int, c_void};

use crate::device::PJRT_Device;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::key_value::{
    PJRT_KeyValueGetCallback, PJRT_KeyValuePutCallback, PJRT_KeyValueTryGetCallback,
};
use crate::memory::PJRT_Memory;
use crate::plugin::PJRT_NamedValue;
use crate::topology::PJRT_TopologyDescription;

/// Opaque.
pub struct PJRT_Client {
    _private: [u8; 0],
}

/// The `kv_*` fields hold garbage unless the option `num_nodes` is present.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_Create_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub create_options: *const PJRT_NamedValue,
    pub num_options: usize,
    pub kv_get_callback: PJRT_KeyValueGetCallback,
    pub kv_get_user_arg: *mut c_void,
    pub kv_put_callback: PJRT_KeyValuePutCallback,
    pub kv_put_user_arg: *mut c_void,
    pub client: *mut PJRT_Client, // out
    pub kv_try_get_callback: PJRT_KeyValueTryGetCallback,
    pub kv_try_get_user_arg: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_PlatformName_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub platform_name: *const c_char, // out
    pub platform_name_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_ProcessIndex_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub process_index: c_int, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_PlatformVersion_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub platform_version: *const c_char, // out
    pub platform_version_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_TopologyDescription_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub topology: *mut PJRT_TopologyDescription, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_Devices_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub devices: *const *mut PJRT_Device, // out
    pub num_devices: usize,               // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_AddressableDevices_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub addressable_devices: *const *mut PJRT_Device, // out
    pub num_addressable_devices: usize,               // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_LookupDevice_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub id: c_int,
    pub device: *mut PJRT_Device, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_LookupAddressableDevice_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub local_hardware_id: c_int,
    pub addressable_device: *mut PJRT_Device, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_AddressableMemories_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub addressable_memories: *const *mut PJRT_Memory, // out
    pub num_addressable_memories: usize,               // out
}

/// The plugin fills the host's array with device ids, replica by replica.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_DefaultDeviceAssignment_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub num_replicas: c_int,
    pub num_partitions: c_int,
    pub default_assignment_size: usize,
    pub default_assignment: *mut c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_DmaMap_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub data: *mut c_void,
    pub size: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_DmaUnmap_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub data: *mut c_void,
}

crate::versioned::declare! {
    PJRT_Client_Create_Args => kv_try_get_user_arg,
    PJRT_Client_Destroy_Args => client,
    PJRT_Client_PlatformName_Args => platform_name_size,
    PJRT_Client_ProcessIndex_Args => process_index,
    PJRT_Client_PlatformVersion_Args => platform_version_size,
    PJRT_Client_TopologyDescription_Args => topology,
    PJRT_Client_Devices_Args => num_devices,
    PJRT_Client_AddressableDevices_Args => num_addressable_devices,
    PJRT_Client_LookupDevice_Args => device,
    PJRT_Client_LookupAddressableDevice_Args => addressable_device,
    PJRT_Client_AddressableMemories_Args => num_addressable_memories,
    PJRT_Client_DefaultDeviceAssignment_Args => default_assignment,
    PJRT_Client_DmaMap_Args => size,
    PJRT_Client_DmaUnmap_Args => data,
}
