//! The MemoryDescriptions extension: the kinds of memory of a device that may not be present.

use std::ffi::{c_char, c_int};

use crate::api::PJRT_Slot;
use crate::device::PJRT_DeviceDescription;
use crate::extensions::chain::PJRT_Extension_Base;

/// Opaque.
pub struct PJRT_MemoryDescription {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_DeviceDescription_MemoryDescriptions_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub device_description: *mut PJRT_DeviceDescription,
    pub memory_descriptions: *const *const PJRT_MemoryDescription, // out
    pub num_memory_descriptions: usize,                            // out
    pub default_memory_index: usize,                               // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_MemoryDescription_Kind_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub memory_description: *const PJRT_MemoryDescription,
    pub kind: *const c_char, // out
    pub kind_size: usize,    // out
    pub kind_id: c_int,      // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_MemoryDescriptions_Extension {
    pub base: PJRT_Extension_Base,
    pub PJRT_DeviceDescription_MemoryDescriptions:
        PJRT_Slot<PJRT_DeviceDescription_MemoryDescriptions_Args>,
    pub PJRT_MemoryDescription_Kind: PJRT_Slot<PJRT_MemoryDescription_Kind_Args>,
}

crate::versioned::declare! {
    PJRT_DeviceDescription_MemoryDescriptions_Args => default_memory_index,
    PJRT_MemoryDescription_Kind_Args => kind_id,
    PJRT_MemoryDescriptions_Extension => PJRT_MemoryDescription_Kind,
}
