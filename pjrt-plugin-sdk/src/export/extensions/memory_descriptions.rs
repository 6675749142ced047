//! The MemoryDescriptions extension.

use pjrt_abi::*;

use crate::export::guard::slot;
use crate::export::raw;
use crate::export::topology::DescriptionHandle;
use crate::{MemoryKind, Result};

pub(super) fn table() -> PJRT_MemoryDescriptions_Extension {
    PJRT_MemoryDescriptions_Extension {
        base: Versioned::new(),
        PJRT_DeviceDescription_MemoryDescriptions: slot!(of_device, device_description),
        PJRT_MemoryDescription_Kind: slot!(kind, memory_description),
    }
}

fn of_device(
    device: &DescriptionHandle,
    args: &mut PJRT_DeviceDescription_MemoryDescriptions_Args,
) -> Result<()> {
    (args.memory_descriptions, args.num_memory_descriptions) = raw::lend(&device.memory_pointers);
    args.default_memory_index = device.default_memory_index();
    Ok(())
}

fn kind(kind: &MemoryKind, args: &mut PJRT_MemoryDescription_Kind_Args) -> Result<()> {
    (args.kind, args.kind_size) = raw::lend_text(kind.name());
    args.kind_id = kind.id();
    Ok(())
}
