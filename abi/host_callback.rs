//! Values that a running program exchanges with the host.

use std::ffi::c_void;

use crate::array::PJRT_Buffer_Type;
use crate::error::{PJRT_CallbackError, PJRT_Error};
use crate::event::PJRT_Event;
use crate::extensions::chain::PJRT_Extension_Base;

/// Opaque.
pub struct PJRT_CopyToDeviceStream {
    _private: [u8; 0],
}

/// Bytes whose receiver calls `deleter` when done.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Chunk {
    pub data: *mut c_void,
    pub size: usize,
    pub deleter: Option<unsafe extern "C" fn(data: *mut c_void, deleter_arg: *mut c_void)>,
    pub deleter_arg: *mut c_void,
}

/// Gives the host the value of a `send`.
pub type PJRT_SendCallback = Option<
    unsafe extern "C" fn(
        chunk: *mut PJRT_Chunk,
        callback_error: *mut PJRT_CallbackError,
        total_size_in_bytes: usize,
        done: bool,
        user_arg: *mut c_void,
    ) -> *mut PJRT_Error,
>;

/// Asks the host for the value of a `recv`. The host destroys the stream.
pub type PJRT_RecvCallback =
    Option<unsafe extern "C" fn(stream: *mut PJRT_CopyToDeviceStream, user_arg: *mut c_void)>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_SendCallbackInfo {
    pub channel_id: i64,
    pub user_arg: *mut c_void,
    pub send_callback: PJRT_SendCallback,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_RecvCallbackInfo {
    pub channel_id: i64,
    pub user_arg: *mut c_void,
    pub recv_callback: PJRT_RecvCallback,
}

pub type PJRT_HloOutputCallback = Option<
    unsafe extern "C" fn(
        replica_id: i64,
        partition_id: i64,
        data: *const c_void,
        shape_dims: *const i64,
        shape_num_dims: usize,
        shape_element_type: PJRT_Buffer_Type,
        operand_index: i64,
        user_arg: *mut c_void,
    ),
>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_HloOutputCallbackInfo {
    pub user_arg: *mut c_void,
    pub callback: PJRT_HloOutputCallback,
    pub callback_id: i64,
    pub num_operands: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_CopyToDeviceStream_Destroy_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub stream: *mut PJRT_CopyToDeviceStream,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_CopyToDeviceStream_AddChunk_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub stream: *mut PJRT_CopyToDeviceStream,
    pub chunk: *mut PJRT_Chunk,
    pub transfer_complete: *mut PJRT_Event, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_CopyToDeviceStream_TotalBytes_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub stream: *mut PJRT_CopyToDeviceStream,
    pub total_bytes: i64, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_CopyToDeviceStream_GranuleSize_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub stream: *mut PJRT_CopyToDeviceStream,
    pub granule_size_in_bytes: i64, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_CopyToDeviceStream_CurrentBytes_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub stream: *mut PJRT_CopyToDeviceStream,
    pub current_bytes: i64, // out
}

crate::versioned::declare! {
    PJRT_CopyToDeviceStream_Destroy_Args => stream,
    PJRT_CopyToDeviceStream_AddChunk_Args => transfer_complete,
    PJRT_CopyToDeviceStream_TotalBytes_Args => total_bytes,
    PJRT_CopyToDeviceStream_GranuleSize_Args => granule_size_in_bytes,
    PJRT_CopyToDeviceStream_CurrentBytes_Args => current_bytes,
}
