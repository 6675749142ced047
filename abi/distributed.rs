//! The states of the processes of a job.

use std::ffi::{c_char, c_int};

use crate::client::PJRT_Client;
use crate::extensions::chain::PJRT_Extension_Base;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PJRT_ProcessState(pub u32);

impl PJRT_ProcessState {
    pub const kUnspecified: Self = Self(0);
    pub const kUninitialized: Self = Self(1);
    pub const kDisconnected: Self = Self(2);
    pub const kConnected: Self = Self(3);
    pub const kError: Self = Self(4);
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_ProcessInfo {
    pub struct_size: usize,
    pub task_id: c_int,
    pub incarnation_id: u64,
    pub state: PJRT_ProcessState,
    pub error_code: c_int,
    pub error_message: *const c_char,
    pub error_message_size: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Client_UpdateGlobalProcessInfo_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub client: *mut PJRT_Client,
    pub process_infos: *mut PJRT_ProcessInfo,
    pub num_process_infos: usize,
}

crate::versioned::declare! {
    PJRT_ProcessInfo => error_message_size,
    PJRT_Client_UpdateGlobalProcessInfo_Args => num_process_infos,
}
