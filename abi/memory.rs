//! The memories of a device.

use std::ffi::{c_char, c_int, c_void};

use crate::extensions::chain::PJRT_Extension_Base;

/// A map, keyed by address, in which the host keeps its own data for a memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Memory_FunctionTable {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub instance_struct_size: usize,
    pub get_user_data:
        Option<unsafe extern "C" fn(memory: *mut PJRT_Memory, key: *const c_void) -> *mut c_void>,
    pub set_user_data: Option<
        unsafe extern "C" fn(
            memory: *mut PJRT_Memory,
            key: *const c_void,
            data: *mut c_void,
            dtor: Option<unsafe extern "C" fn(data: *mut c_void)>,
        ),
    >,
}

/// The head of every memory object. Hosts read it once a plugin reports 0.105 or later.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Memory {
    pub vtable: *const PJRT_Memory_FunctionTable,
    pub local_device_id: i32,
    pub memory_kind_id: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Memory_Id_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub memory: *mut PJRT_Memory,
    pub id: c_int, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Memory_Kind_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub memory: *mut PJRT_Memory,
    pub kind: *const c_char, // out
    pub kind_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Memory_Kind_Id_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub memory: *mut PJRT_Memory,
    pub kind_id: c_int, // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Memory_DebugString_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub memory: *mut PJRT_Memory,
    pub debug_string: *const c_char, // out
    pub debug_string_size: usize,    // out
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Memory_ToString_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub memory: *mut PJRT_Memory,
    pub to_string: *const c_char, // out
    pub to_string_size: usize,    // out
}

crate::versioned::declare! {
    PJRT_Memory_FunctionTable => set_user_data,
    PJRT_Memory_Id_Args => id,
    PJRT_Memory_Kind_Args => kind_size,
    PJRT_Memory_Kind_Id_Args => kind_id,
    PJRT_Memory_DebugString_Args => debug_string_size,
    PJRT_Memory_ToString_Args => to_string_size,
}
