//! Arrays on a device.

use std::ffi::{c_char, c_void};

use crate::array::{PJRT_Buffer_MemoryLayout, PJRT_Buffer_Type};
use crate::boolean::PJRT_Bool;
use crate::device::PJRT_Device;
use crate::error::PJRT_Error_Code;
use crate::event::PJRT_Event;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::memory::PJRT_Memory;

/// Opaque.
pub struct PJRT_Buffer {
    _private: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_ElementType_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub r#type: PJRT_Buffer_Type, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_Dimensions_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub dims: *const i64, // out
    pub num_dims: usize,  // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_UnpaddedDimensions_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub unpadded_dims: *const i64, // out
    pub num_dims: usize,           // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_DynamicDimensionIndices_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub dynamic_dim_indices: *const usize, // out
    pub num_dynamic_dims: usize,           // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_GetMemoryLayout_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub layout: PJRT_Buffer_MemoryLayout, // out
}

/// With `dst` null, the slot only sets `dst_size`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_ToHostBuffer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub src: *mut PJRT_Buffer,
    pub host_layout: *mut PJRT_Buffer_MemoryLayout,
    pub dst: *mut c_void,       // in, out
    pub dst_size: usize,        // in, out
    pub event: *mut PJRT_Event, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_OnDeviceSizeInBytes_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub on_device_size_in_bytes: usize, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_Delete_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_IsDeleted_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub is_deleted: PJRT_Bool, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_CopyRawToHost_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub dst: *mut c_void,
    pub offset: i64,
    pub transfer_size: i64,
    pub event: *mut PJRT_Event, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_CopyRawToHostFuture_Callback_Args {
    pub struct_size: usize,
    pub callback_data: *mut c_void,
    pub error_code: PJRT_Error_Code,
    pub error_message: *const c_char,
    pub error_message_size: usize,
    pub dst: *mut c_void,
}

/// A raw copy whose destination the host supplies later, through the callback.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_CopyRawToHostFuture_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub offset: i64,
    pub transfer_size: i64,
    pub event: *mut PJRT_Event,     // out
    pub callback_data: *mut c_void, // out
    pub future_ready_callback:
        Option<unsafe extern "C" fn(args: *mut PJRT_Buffer_CopyRawToHostFuture_Callback_Args)>, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_CopyToDevice_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub dst_device: *mut PJRT_Device,
    pub dst_buffer: *mut PJRT_Buffer, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_CopyToMemory_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub dst_memory: *mut PJRT_Memory,
    pub dst_buffer: *mut PJRT_Buffer, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_Bitcast_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub element_type: PJRT_Buffer_Type,
    pub dims: *const i64,
    pub num_dims: usize,
    pub device_layout: *mut PJRT_Buffer_MemoryLayout,
    pub out_buffer: *mut PJRT_Buffer, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_IsOnCpu_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub is_on_cpu: PJRT_Bool, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_Device_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub device: *mut PJRT_Device, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_Memory_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub memory: *mut PJRT_Memory, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_ReadyEvent_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub event: *mut PJRT_Event, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_UnsafePointer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub buffer_pointer: usize, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_IncreaseExternalReferenceCount_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_DecreaseExternalReferenceCount_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub device_memory_ptr: *mut c_void, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_DonateWithControlDependency_Callback_Args {
    pub struct_size: usize,
    pub callback_data: *mut c_void,
    pub error_code: PJRT_Error_Code,
    pub error_message: *const c_char,
    pub error_message_size: usize,
}

/// Moves the contents to a new buffer, which is not ready until the host calls back.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_DonateWithControlDependency_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub buffer: *mut PJRT_Buffer,
    pub callback_data: *mut c_void, // out
    pub dependency_ready_callback: Option<
        unsafe extern "C" fn(args: *mut PJRT_Buffer_DonateWithControlDependency_Callback_Args),
    >, // out
    pub out_buffer: *mut PJRT_Buffer, // out
}

crate::versioned::declare! {
    PJRT_Buffer_Destroy_Args => buffer,
    PJRT_Buffer_ElementType_Args => r#type,
    PJRT_Buffer_Dimensions_Args => num_dims,
    PJRT_Buffer_UnpaddedDimensions_Args => num_dims,
    PJRT_Buffer_DynamicDimensionIndices_Args => num_dynamic_dims,
    PJRT_Buffer_GetMemoryLayout_Args => layout,
    PJRT_Buffer_ToHostBuffer_Args => event,
    PJRT_Buffer_OnDeviceSizeInBytes_Args => on_device_size_in_bytes,
    PJRT_Buffer_Delete_Args => buffer,
    PJRT_Buffer_IsDeleted_Args => is_deleted,
    PJRT_Buffer_CopyRawToHost_Args => event,
    PJRT_Buffer_CopyRawToHostFuture_Callback_Args => dst,
    PJRT_Buffer_CopyRawToHostFuture_Args => future_ready_callback,
    PJRT_Buffer_CopyToDevice_Args => dst_buffer,
    PJRT_Buffer_CopyToMemory_Args => dst_buffer,
    PJRT_Buffer_Bitcast_Args => out_buffer,
    PJRT_Buffer_IsOnCpu_Args => is_on_cpu,
    PJRT_Buffer_Device_Args => device,
    PJRT_Buffer_Memory_Args => memory,
    PJRT_Buffer_ReadyEvent_Args => event,
    PJRT_Buffer_UnsafePointer_Args => buffer_pointer,
    PJRT_Buffer_IncreaseExternalReferenceCount_Args => buffer,
    PJRT_Buffer_DecreaseExternalReferenceCount_Args => buffer,
    PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args => device_memory_ptr,
    PJRT_Buffer_DonateWithControlDependency_Callback_Args => error_message_size,
    PJRT_Buffer_DonateWithControlDependency_Args => out_buffer,
}
