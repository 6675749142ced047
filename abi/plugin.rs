//! Start-up, and the named values used for options and attributes.

use std::ffi::c_char;

use crate::boolean::PJRT_Bool;
use crate::extensions::chain::PJRT_Extension_Base;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PJRT_NamedValue_Type(pub u32);

impl PJRT_NamedValue_Type {
    pub const kString: Self = Self(0);
    pub const kInt64: Self = Self(1);
    pub const kInt64List: Self = Self(2);
    pub const kFloat: Self = Self(3);
    pub const kBool: Self = Self(4);
}

/// An option or attribute. `value_size` counts the bytes of a string or the items of a list, and is
/// otherwise 1.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_NamedValue {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub name: *const c_char,
    pub name_size: usize,
    pub r#type: PJRT_NamedValue_Type,
    pub value: PJRT_NamedValue_Union,
    pub value_size: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union PJRT_NamedValue_Union {
    pub string_value: *const c_char,
    pub int64_value: i64,
    pub int64_array_value: *const i64,
    pub float_value: f32,
    pub bool_value: PJRT_Bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Plugin_Initialize_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
}

/// Hosts up to 0.70 declare 24 bytes, yet read `num_attributes`, which lies past them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Plugin_Attributes_Args {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub attributes: *const PJRT_NamedValue, // out
    pub num_attributes: usize,              // out
}

crate::versioned::declare! {
    PJRT_NamedValue => value_size,
    PJRT_Plugin_Initialize_Args => extension_start,
    PJRT_Plugin_Attributes_Args => num_attributes,
}
