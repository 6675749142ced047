//! The ways in which a client makes a buffer.

use std::ffi::{c_char, c_void};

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
pub struct PJRT_FulfillAliasBufferCallback {
    _private: [u8; 0],
}

/// How long the plugin may use the host's memory after an upload: for the call, until the transfer
/// ends, or for the life of the buffer.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PJRT_HostBufferSemantics(pub u32);

impl PJRT_HostBufferSemantics {
    pub const kImmutableOnlyDuringCall: Self = Self(0);
    pub const kImmutableUntilTransferCompletes: Self = Self(1);
    pub const kImmutableZeroCopy: Self = Self(2);
    pub const kMutableZeroCopy: Self = Self(3);
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_CreateUninitializedBuffer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub shape_dims: *const i64,
    pub shape_num_dims: usize,
    pub shape_element_type: PJRT_Buffer_Type,
    pub shape_layout: *mut PJRT_Buffer_MemoryLayout,
    pub device: *mut PJRT_Device,
    pub memory: *mut PJRT_Memory,
    pub buffer: *mut PJRT_Buffer, // out
}

/// A buffer with a shape but no memory, which fails whatever uses it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_CreateErrorBuffer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub error_code: PJRT_Error_Code,
    pub error_message: *const c_char,
    pub error_message_size: usize,
    pub shape_dims: *const i64,
    pub shape_num_dims: usize,
    pub shape_element_type: PJRT_Buffer_Type,
    pub shape_layout: *mut PJRT_Buffer_MemoryLayout,
    pub memory: *mut PJRT_Memory,
    pub buffer: *mut PJRT_Buffer, // out
    pub payload: *const PJRT_NamedValue,
    pub num_payload: usize,
    pub device_layout: *mut PJRT_Buffer_MemoryLayout,
}

/// A placeholder, whose contents `PJRT_Client_FulfillAliasBuffer` supplies later.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_CreateAliasBuffer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub memory: *mut PJRT_Memory,
    pub shape_dims: *const i64,
    pub shape_num_dims: usize,
    pub shape_element_type: PJRT_Buffer_Type,
    pub shape_layout: *mut PJRT_Buffer_MemoryLayout,
    pub alias_buffer: *mut PJRT_Buffer, // out
    pub fulfill_alias_buffer_cb: *mut PJRT_FulfillAliasBufferCallback, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_FulfillAliasBuffer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub buffer: *mut PJRT_Buffer,
    pub status_code: PJRT_Error_Code,
    pub error_message: *const c_char,
    pub error_message_size: usize,
    pub fulfill_alias_buffer_cb: *mut PJRT_FulfillAliasBufferCallback,
}

/// `memory` wins over `device`. Without strides the data is dense and row-major.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_BufferFromHostBuffer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub data: *const c_void,
    pub r#type: PJRT_Buffer_Type,
    pub dims: *const i64,
    pub num_dims: usize,
    pub byte_strides: *const i64,
    pub num_byte_strides: usize,
    pub host_buffer_semantics: PJRT_HostBufferSemantics,
    pub device: *mut PJRT_Device,
    pub memory: *mut PJRT_Memory,
    pub device_layout: *mut PJRT_Buffer_MemoryLayout,
    pub done_with_host_buffer: *mut PJRT_Event, // out
    pub buffer: *mut PJRT_Buffer,               // out
}

/// A buffer over device memory that the host owns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_CreateViewOfDeviceBuffer_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub device_buffer_ptr: *mut c_void,
    pub dims: *const i64,
    pub num_dims: usize,
    pub element_type: PJRT_Buffer_Type,
    pub layout: *mut PJRT_Buffer_MemoryLayout,
    pub device: *mut PJRT_Device,
    pub on_delete_callback:
        Option<unsafe extern "C" fn(device_buffer_ptr: *mut c_void, user_arg: *mut c_void)>,
    pub on_delete_callback_arg: *mut c_void,
    pub stream: isize,
    pub buffer: *mut PJRT_Buffer, // out
    pub memory: *mut PJRT_Memory,
    pub is_mutable: PJRT_Bool,
}

crate::versioned::declare! {
    PJRT_Client_CreateUninitializedBuffer_Args => buffer,
    PJRT_Client_CreateErrorBuffer_Args => device_layout,
    PJRT_Client_CreateAliasBuffer_Args => fulfill_alias_buffer_cb,
    PJRT_Client_FulfillAliasBuffer_Args => fulfill_alias_buffer_cb,
    PJRT_Client_BufferFromHostBuffer_Args => buffer,
    PJRT_Client_CreateViewOfDeviceBuffer_Args => is_mutable,
}
