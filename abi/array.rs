//! Element types and memory layouts.

use crate::extensions::chain::PJRT_Extension_Base;

/// The element type of a buffer. On the host, a type narrower than a byte takes a whole byte.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PJRT_Buffer_Type(pub u32);

impl PJRT_Buffer_Type {
    pub const INVALID: Self = Self(0);
    pub const PRED: Self = Self(1);
    pub const S8: Self = Self(2);
    pub const S16: Self = Self(3);
    pub const S32: Self = Self(4);
    pub const S64: Self = Self(5);
    pub const U8: Self = Self(6);
    pub const U16: Self = Self(7);
    pub const U32: Self = Self(8);
    pub const U64: Self = Self(9);
    pub const F16: Self = Self(10);
    pub const F32: Self = Self(11);
    pub const F64: Self = Self(12);
    pub const BF16: Self = Self(13);
    pub const C64: Self = Self(14);
    pub const C128: Self = Self(15);
    pub const F8E5M2: Self = Self(16);
    pub const F8E4M3FN: Self = Self(17);
    pub const F8E4M3B11FNUZ: Self = Self(18);
    pub const F8E5M2FNUZ: Self = Self(19);
    pub const F8E4M3FNUZ: Self = Self(20);
    pub const S4: Self = Self(21);
    pub const U4: Self = Self(22);
    pub const TOKEN: Self = Self(23);
    pub const S2: Self = Self(24);
    pub const U2: Self = Self(25);
    pub const F8E4M3: Self = Self(26);
    pub const F8E3M4: Self = Self(27);
    pub const F8E8M0FNU: Self = Self(28);
    pub const F4E2M1FN: Self = Self(29);
    pub const S1: Self = Self(30);
    pub const U1: Self = Self(31);
    pub const F6E2M3FN: Self = Self(32);
    pub const F6E3M2FN: Self = Self(33);
    pub const F8E5M3FNU: Self = Self(34);
}

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PJRT_Buffer_MemoryLayout_Type(pub u32);

impl PJRT_Buffer_MemoryLayout_Type {
    pub const Tiled: Self = Self(0);
    pub const Strides: Self = Self(1);
}

/// An order of dimensions, fastest first, and optional tiles.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_MemoryLayout_Tiled {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub minor_to_major: *const i64,
    pub minor_to_major_size: usize,
    pub tile_dims: *const i64,
    pub tile_dim_sizes: *const usize,
    pub num_tiles: usize,
}

/// A step in bytes for each dimension, of any sign.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_MemoryLayout_Strides {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub byte_strides: *const i64,
    pub num_byte_strides: usize,
}

/// Where an array's elements lie. Hosts leave `struct_size` unset here.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Buffer_MemoryLayout {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub value: PJRT_Buffer_MemoryLayout_Union,
    pub r#type: PJRT_Buffer_MemoryLayout_Type,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union PJRT_Buffer_MemoryLayout_Union {
    pub tiled: PJRT_Buffer_MemoryLayout_Tiled,
    pub strides: PJRT_Buffer_MemoryLayout_Strides,
}

crate::versioned::declare! {
    PJRT_Buffer_MemoryLayout_Tiled => num_tiles,
    PJRT_Buffer_MemoryLayout_Strides => num_byte_strides,
    PJRT_Buffer_MemoryLayout => r#type,
}
