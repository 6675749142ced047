//! The links that extensions begin with.

/// Tells which struct a [`PJRT_Extension_Base`] is the head of.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PJRT_Extension_Type(pub u32);

impl PJRT_Extension_Type {
    pub const Gpu_Custom_Call: Self = Self(0);
    pub const Profiler: Self = Self(1);
    pub const Custom_Partitioner: Self = Self(2);
    pub const Stream: Self = Self(3);
    pub const Layouts: Self = Self(4);
    pub const FFI: Self = Self(5);
    pub const MemoryDescriptions: Self = Self(6);
    pub const Triton: Self = Self(7);
    pub const RawBuffer: Self = Self(8);
    pub const PhaseCompile: Self = Self(9);
    pub const Example: Self = Self(10);
    pub const Unknown: Self = Self(11);
    pub const CrossHostTransfers: Self = Self(12);
    pub const ExecutableMetadata: Self = Self(13);
    pub const Callback: Self = Self(14);
    pub const HostAllocator: Self = Self(15);
    pub const TpuTopology: Self = Self(16);
    pub const TpuExecutable: Self = Self(17);
    pub const Megascale: Self = Self(18);
    pub const Shardings: Self = Self(19);
    pub const AbiVersion: Self = Self(20);
    pub const Collectives: Self = Self(21);
    pub const MultiSlice: Self = Self(22);
    pub const HostMemoryAllocator: Self = Self(23);
    pub const XlaTransform: Self = Self(24);
}

/// One link in a chain of extensions. Skip the types that you do not know.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Extension_Base {
    pub struct_size: usize,
    pub r#type: PJRT_Extension_Type,
    pub next: *mut PJRT_Extension_Base,
}

crate::versioned::declare! {
    PJRT_Extension_Base => next,
}
