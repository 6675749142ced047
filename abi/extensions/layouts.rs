//! The Layouts extension: how buffers lie in device memory.

use std::ffi::c_char;

use crate::api::PJRT_Slot;
use crate::array::PJRT_Buffer_Type;
use crate::buffer::PJRT_Buffer;
use crate::client::PJRT_Client;
use crate::executable::PJRT_Executable;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::topology::PJRT_TopologyDescription;

/// Opaque.
pub struct PJRT_Layouts_MemoryLayout {
    _private: [u8; 0],
}

/// Opaque.
pub struct PJRT_Layouts_SerializedLayout {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Layouts_MemoryLayout_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub layout: *mut PJRT_Layouts_MemoryLayout,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Layouts_MemoryLayout_Serialize_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub layout: *mut PJRT_Layouts_MemoryLayout,
    pub serialized_bytes: *const c_char, // out
    pub serialized_bytes_size: usize,    // out
    pub serialized_layout: *mut PJRT_Layouts_SerializedLayout,
    pub serialized_layout_deleter:
        Option<unsafe extern "C" fn(s_layout: *mut PJRT_Layouts_SerializedLayout)>, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub layout: *mut PJRT_Layouts_MemoryLayout, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub r#type: PJRT_Buffer_Type,
    pub dims: *const i64,
    pub num_dims: usize,
    pub layout: *mut PJRT_Layouts_MemoryLayout, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub topology_description: *mut PJRT_TopologyDescription,
    pub r#type: PJRT_Buffer_Type,
    pub dims: *const i64,
    pub num_dims: usize,
    pub layout: *mut PJRT_Layouts_MemoryLayout, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_outputs: usize,                           // out
    pub layouts: *mut *mut PJRT_Layouts_MemoryLayout, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub executable: *mut PJRT_Executable,
    pub num_parameters: usize,                        // out
    pub layouts: *mut *mut PJRT_Layouts_MemoryLayout, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Layouts_Extension {
    pub base: PJRT_Extension_Base,
    pub PJRT_Layouts_MemoryLayout_Destroy: PJRT_Slot<PJRT_Layouts_MemoryLayout_Destroy_Args>,
    pub PJRT_Layouts_MemoryLayout_Serialize: PJRT_Slot<PJRT_Layouts_MemoryLayout_Serialize_Args>,
    pub PJRT_Layouts_PJRT_Client_GetDefaultLayout:
        PJRT_Slot<PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args>,
    pub PJRT_Layouts_PJRT_Buffer_MemoryLayout:
        PJRT_Slot<PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args>,
    pub PJRT_Layouts_PJRT_Topology_GetDefaultLayout:
        PJRT_Slot<PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args>,
    pub PJRT_Layouts_PJRT_Executable_GetOutputLayouts:
        PJRT_Slot<PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args>,
    pub PJRT_Layouts_PJRT_Executable_GetParameterLayouts:
        PJRT_Slot<PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args>,
}

crate::versioned::declare! {
    PJRT_Layouts_MemoryLayout_Destroy_Args => layout,
    PJRT_Layouts_MemoryLayout_Serialize_Args => serialized_layout_deleter,
    PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args => layout,
    PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args => layout,
    PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args => layout,
    PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args => layouts,
    PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args => layouts,
    PJRT_Layouts_Extension => PJRT_Layouts_PJRT_Executable_GetParameterLayouts,
}
