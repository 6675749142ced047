//! Buffers: what they tell about themselves, and their state.

use std::ptr;
use std::sync::OnceLock;

use pjrt_abi::*;

use super::client::ClientHandle;
use super::error::outcome_from_host;
use super::handle::{Handle, OwnedHandle, handle};
use super::versioned::{read_versioned, require_field};
use super::{array, event, raw};
use crate::runtime::BufferState;
use crate::{Completion, Promise, Result, panics};

pub(super) struct BufferHandle {
    pub(super) state: BufferState,
    minor_to_major: OnceLock<Box<[usize]>>,
    /// The first answer stands: JAX asks twice for one read, and aborts if the answers differ.
    is_on_cpu: OnceLock<bool>,
    pub(super) client: ClientHandle,
}

handle!(owned BufferHandle => PJRT_Buffer);

pub(super) fn to_host(client: &ClientHandle, state: BufferState) -> *mut PJRT_Buffer {
    let (minor_to_major, is_on_cpu) = Default::default();
    BufferHandle { state, minor_to_major, is_on_cpu, client: client.clone() }.into_raw()
}

pub(super) fn element_type(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_ElementType_Args,
) -> Result<()> {
    args.r#type = array::element_type_of(&buffer.state.ty);
    Ok(())
}

pub(super) fn dimensions(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_Dimensions_Args,
) -> Result<()> {
    (args.dims, args.num_dims) = raw::lend(buffer.state.ty.dims());
    Ok(())
}

pub(super) fn unpadded_dimensions(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_UnpaddedDimensions_Args,
) -> Result<()> {
    (args.unpadded_dims, args.num_dims) = raw::lend(buffer.state.ty.dims());
    Ok(())
}

pub(super) fn dynamic_dimensions(
    _: &BufferHandle,
    args: &mut PJRT_Buffer_DynamicDimensionIndices_Args,
) -> Result<()> {
    (args.dynamic_dim_indices, args.num_dynamic_dims) = raw::lend::<usize, _>(&[]);
    Ok(())
}

pub(super) fn memory_layout(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_GetMemoryLayout_Args,
) -> Result<()> {
    let order = buffer.minor_to_major.get_or_init(|| buffer.state.ty.minor_to_major().into());
    let (minor_to_major, minor_to_major_size) = raw::lend(order);
    args.layout = PJRT_Buffer_MemoryLayout {
        r#type: PJRT_Buffer_MemoryLayout_Type::Tiled,
        ..Versioned::new()
    };
    args.layout.value.tiled =
        PJRT_Buffer_MemoryLayout_Tiled { minor_to_major, minor_to_major_size, ..Versioned::new() };
    Ok(())
}

/// Hosts pair this with raw copies, which the SDK does on the dense form.
pub(super) fn size_on_device(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_OnDeviceSizeInBytes_Args,
) -> Result<()> {
    args.on_device_size_in_bytes = buffer.state.tensor_type().byte_size();
    Ok(())
}

pub(super) fn device(buffer: &BufferHandle, args: &mut PJRT_Buffer_Device_Args) -> Result<()> {
    args.device = buffer.client.devices[buffer.state.device.id].as_raw();
    Ok(())
}

pub(super) fn memory(buffer: &BufferHandle, args: &mut PJRT_Buffer_Memory_Args) -> Result<()> {
    args.memory =
        buffer.client.devices[buffer.state.device.id].memory(buffer.state.memory)?.as_raw();
    Ok(())
}

pub(super) fn delete(buffer: &BufferHandle, _: &mut PJRT_Buffer_Delete_Args) -> Result<()> {
    panics::contain(|| buffer.state.delete());
    Ok(())
}

pub(super) fn is_deleted(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_IsDeleted_Args,
) -> Result<()> {
    args.is_deleted = buffer.state.is_deleted().into();
    Ok(())
}

pub(super) fn is_on_cpu(buffer: &BufferHandle, args: &mut PJRT_Buffer_IsOnCpu_Args) -> Result<()> {
    args.is_on_cpu = (*buffer.is_on_cpu.get_or_init(|| buffer.state.is_readable_in_place())).into();
    Ok(())
}

pub(super) fn ready_event(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_ReadyEvent_Args,
) -> Result<()> {
    require_field(args, &args.event)?;
    args.event = event::to_host(buffer.state.ready_event());
    Ok(())
}

pub(super) fn unsafe_pointer(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_UnsafePointer_Args,
) -> Result<()> {
    args.buffer_pointer = buffer.state.address()?;
    Ok(())
}

pub(super) fn data_pointer(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args,
) -> Result<()> {
    args.device_memory_ptr = ptr::with_exposed_provenance_mut(buffer.state.address()?);
    Ok(())
}

pub(super) fn pin(
    buffer: &BufferHandle,
    _: &mut PJRT_Buffer_IncreaseExternalReferenceCount_Args,
) -> Result<()> {
    buffer.state.pin()
}

pub(super) fn unpin(
    buffer: &BufferHandle,
    _: &mut PJRT_Buffer_DecreaseExternalReferenceCount_Args,
) -> Result<()> {
    buffer.state.unpin()
}

pub(super) fn donate_with_control_dependency(
    buffer: &BufferHandle,
    args: &mut PJRT_Buffer_DonateWithControlDependency_Args,
) -> Result<()> {
    unsafe extern "C" fn dependency_ready(
        args: *mut PJRT_Buffer_DonateWithControlDependency_Callback_Args,
    ) {
        // SAFETY: the host calls this once, with the `callback_data` made below.
        unsafe {
            if let Ok(args) = read_versioned(args)
                && !args.callback_data.is_null()
            {
                let outcome =
                    outcome_from_host(args.error_code, args.error_message, args.error_message_size);
                Box::from_raw(args.callback_data.cast::<Promise>()).complete(outcome);
            }
        }
    }
    require_field(args, &args.out_buffer)?;
    let (promise, dependency) = Completion::pending();
    args.out_buffer = to_host(&buffer.client, buffer.state.donate_after(dependency)?);
    args.callback_data = Box::into_raw(Box::new(promise)).cast();
    args.dependency_ready_callback = Some(dependency_ready);
    Ok(())
}
