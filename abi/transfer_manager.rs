//! Buffers that exist first and are filled piece by piece.

use std::ffi::{c_char, c_int, c_void};

use crate::array::{PJRT_Buffer_MemoryLayout, PJRT_Buffer_Type};
use crate::boolean::PJRT_Bool;
use crate::buffer::PJRT_Buffer;
use crate::client::PJRT_Client;
use crate::device::PJRT_Device;
use crate::error::PJRT_Error_Code;
use crate::event::PJRT_Event;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::memory::PJRT_Memory;
use crate::plugin::PJRT_NamedValue;

/// Opaque.
pub struct PJRT_AsyncHostToDeviceTransferManager {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncHostToDeviceTransferManager_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncHostToDeviceTransferManager_TransferData_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager,
    pub buffer_index: c_int,
    pub data: *const c_void,
    pub offset: i64,
    pub transfer_size: i64,
    pub is_last_transfer: PJRT_Bool,
    pub done_with_h2d_transfer: *mut PJRT_Event, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager,
    pub buffer_index: c_int,
    pub buffer_out: *mut PJRT_Buffer, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncHostToDeviceTransferManager_Device_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager,
    pub device_out: *mut PJRT_Device, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncHostToDeviceTransferManager_BufferCount_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager,
    pub buffer_count: usize, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncHostToDeviceTransferManager_BufferSize_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager,
    pub buffer_index: c_int,
    pub buffer_size: usize, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncHostToDeviceTransferManager_SetBufferError_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager,
    pub buffer_index: c_int,
    pub error_code: PJRT_Error_Code,
    pub error_message: *const c_char,
    pub error_message_size: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncHostToDeviceTransferManager_AddMetadata_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager,
    pub transfer_metadata: *const PJRT_NamedValue,
    pub num_metadata: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_AsyncHostToDeviceTransferManager_TransferLiteral_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager,
    pub buffer_index: c_int,
    pub data: *const c_void,
    pub shape_dims: *const i64,
    pub shape_num_dims: usize,
    pub shape_element_type: PJRT_Buffer_Type,
    pub shape_layout: *mut PJRT_Buffer_MemoryLayout,
    pub done_with_h2d_transfer: *mut PJRT_Event, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_ShapeSpec {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub dims: *const i64,
    pub num_dims: usize,
    pub element_type: PJRT_Buffer_Type,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_CreateBuffersForAsyncHostToDevice_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub shape_specs: *mut PJRT_ShapeSpec,
    pub num_shape_specs: usize,
    pub device_layouts: *mut *mut PJRT_Buffer_MemoryLayout,
    pub num_device_layouts: usize,
    pub memory: *mut PJRT_Memory,
    pub transfer_manager: *mut PJRT_AsyncHostToDeviceTransferManager, // out
}

crate::versioned::declare! {
    PJRT_AsyncHostToDeviceTransferManager_Destroy_Args => transfer_manager,
    PJRT_AsyncHostToDeviceTransferManager_TransferData_Args => done_with_h2d_transfer,
    PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer_Args => buffer_out,
    PJRT_AsyncHostToDeviceTransferManager_Device_Args => device_out,
    PJRT_AsyncHostToDeviceTransferManager_BufferCount_Args => buffer_count,
    PJRT_AsyncHostToDeviceTransferManager_BufferSize_Args => buffer_size,
    PJRT_AsyncHostToDeviceTransferManager_SetBufferError_Args => error_message_size,
    PJRT_AsyncHostToDeviceTransferManager_AddMetadata_Args => num_metadata,
    PJRT_AsyncHostToDeviceTransferManager_TransferLiteral_Args => done_with_h2d_transfer,
    PJRT_ShapeSpec => element_type,
    PJRT_Client_CreateBuffersForAsyncHostToDevice_Args => transfer_manager,
}
