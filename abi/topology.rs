//! Descriptions of a set of devices, for compiling without them.

use std::ffi::{c_char, c_int};

use crate::array::{PJRT_Buffer_MemoryLayout, PJRT_Buffer_Type};
use crate::device::PJRT_DeviceDescription;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::plugin::PJRT_NamedValue;

/// Opaque.
pub struct PJRT_SerializedTopology {
    _private: [u8; 0],
}

/// Opaque.
pub struct PJRT_TopologyDescription {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_Create_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology_name: *const c_char,
    pub topology_name_size: usize,
    pub create_options: *const PJRT_NamedValue,
    pub num_options: usize,
    pub topology: *mut PJRT_TopologyDescription, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *mut PJRT_TopologyDescription,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_PlatformVersion_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *mut PJRT_TopologyDescription,
    pub platform_version: *const c_char, // out
    pub platform_version_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_PlatformName_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *const PJRT_TopologyDescription,
    pub platform_name: *const c_char, // out
    pub platform_name_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_GetDeviceDescriptions_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *const PJRT_TopologyDescription,
    pub descriptions: *const *mut PJRT_DeviceDescription, // out
    pub num_descriptions: usize,                          // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_Serialize_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *mut PJRT_TopologyDescription,
    pub serialized_bytes: *const c_char,                   // out
    pub serialized_bytes_size: usize,                      // out
    pub serialized_topology: *mut PJRT_SerializedTopology, // out
    pub serialized_topology_deleter:
        Option<unsafe extern "C" fn(serialized_topology: *mut PJRT_SerializedTopology)>, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_Deserialize_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub serialized_topology: *const c_char,
    pub serialized_topology_size: usize,
    pub topology: *mut PJRT_TopologyDescription, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_Attributes_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *mut PJRT_TopologyDescription,
    pub attributes: *const PJRT_NamedValue, // out
    pub num_attributes: usize,              // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_Fingerprint_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *const PJRT_TopologyDescription,
    pub fingerprint: u64, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *const PJRT_TopologyDescription,
    pub memory_space_kind_id: c_int,
    pub dims: *const i64,
    pub num_dims: usize,
    pub element_type: PJRT_Buffer_Type,
    pub layout: *const PJRT_Buffer_MemoryLayout,
    pub serialized_shape: *const c_char, // out
    pub serialized_shape_size: usize,    // out
    pub serialized_shape_deleter: Option<unsafe extern "C" fn(data: *const c_char)>, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_TopologyDescription_GetMemorySpaceKindIds_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology: *const PJRT_TopologyDescription,
    pub memory_space_kind_ids: *const c_int, // out
    pub num_memory_space_kind_ids: usize,    // out
}

crate::versioned::declare! {
    PJRT_TopologyDescription_Create_Args => topology,
    PJRT_TopologyDescription_Destroy_Args => topology,
    PJRT_TopologyDescription_PlatformVersion_Args => platform_version_size,
    PJRT_TopologyDescription_PlatformName_Args => platform_name_size,
    PJRT_TopologyDescription_GetDeviceDescriptions_Args => num_descriptions,
    PJRT_TopologyDescription_Serialize_Args => serialized_topology_deleter,
    PJRT_TopologyDescription_Deserialize_Args => topology,
    PJRT_TopologyDescription_Attributes_Args => num_attributes,
    PJRT_TopologyDescription_Fingerprint_Args => fingerprint,
    PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace_Args => serialized_shape_deleter,
    PJRT_TopologyDescription_GetMemorySpaceKindIds_Args => num_memory_space_kind_ids,
}
