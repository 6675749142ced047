//! Where a buffer lives.

use std::fmt;

/// A kind of memory that a device can hold buffers in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The device's own memory.
    #[default]
    Device,
    /// Host memory that the device can reach directly.
    PinnedHost,
    /// Ordinary host memory.
    UnpinnedHost,
}

impl MemoryKind {
    /// In the order of their ids.
    pub(crate) const ALL: [Self; 3] = [Self::Device, Self::PinnedHost, Self::UnpinnedHost];

    /// The name that hosts use.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Device => "device",
            Self::PinnedHost => "pinned_host",
            Self::UnpinnedHost => "unpinned_host",
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub(crate) fn id(self) -> i32 {
        self as i32
    }
}

impl fmt::Display for MemoryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One memory of one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    device: usize,
    memory: MemoryKind,
}

impl Placement {
    /// The `memory` of the device at index `device` of [`Client::devices`](crate::Client::devices).
    pub const fn new(device: usize, memory: MemoryKind) -> Self {
        Self { device, memory }
    }

    /// An index into [`Client::devices`](crate::Client::devices).
    pub const fn device(self) -> usize {
        self.device
    }

    /// One of that device's [`memory_kinds`](crate::Device::memory_kinds).
    pub const fn memory(self) -> MemoryKind {
        self.memory
    }
}
