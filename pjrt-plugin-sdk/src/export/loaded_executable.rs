//! Executables that are bound to devices.

use std::ffi::c_int;

use pjrt_abi::*;

use super::client::ClientHandle;
use super::executable::ExecutableHandle;
use super::handle::{OwnedHandle, Pointer, handle};
use super::raw;
use super::versioned::require_field;
use crate::runtime::Loaded;
use crate::{Result, panics};

pub(super) struct LoadedHandle {
    pub(super) loaded: Loaded,
    device_pointers: Vec<Pointer<PJRT_Device>>,
    logical_ids: Vec<PJRT_LogicalDeviceIds>,
    pub(super) client: ClientHandle,
}

handle!(owned LoadedHandle => PJRT_LoadedExecutable);

impl LoadedHandle {
    pub(super) fn new(client: &ClientHandle, loaded: Loaded) -> Self {
        let partitions = loaded.compiled.program.partition_count();
        let (device_pointers, logical_ids) = (loaded.assigned_targets().iter())
            .map(|target| {
                let replica = (target.rank / partitions) as c_int;
                let partition = (target.rank % partitions) as c_int;
                (
                    Pointer::to(&client.devices[target.device.id]),
                    PJRT_LogicalDeviceIds { replica, partition },
                )
            })
            .unzip();
        Self { loaded, device_pointers, logical_ids, client: client.clone() }
    }
}

pub(super) fn executable(
    handle: &LoadedHandle,
    args: &mut PJRT_LoadedExecutable_GetExecutable_Args,
) -> Result<()> {
    require_field(args, &args.executable)?;
    args.executable = ExecutableHandle::new(handle.loaded.unloaded()).into_raw();
    Ok(())
}

pub(super) fn devices(
    handle: &LoadedHandle,
    args: &mut PJRT_LoadedExecutable_AddressableDevices_Args,
) -> Result<()> {
    (args.addressable_devices, args.num_addressable_devices) = raw::lend(&handle.device_pointers);
    Ok(())
}

pub(super) fn logical_ids(
    handle: &LoadedHandle,
    args: &mut PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args,
) -> Result<()> {
    args.addressable_device_logical_ids = handle.logical_ids.as_ptr().cast_mut();
    args.num_addressable_device_logical_ids = handle.logical_ids.len();
    Ok(())
}

pub(super) fn device_assignment(
    handle: &LoadedHandle,
    args: &mut PJRT_LoadedExecutable_GetDeviceAssignment_Args,
) -> Result<()> {
    require_field(args, &args.serialized_device_assignment_deleter)?;
    (
        args.serialized_bytes,
        args.serialized_bytes_size,
        args.serialized_device_assignment,
        args.serialized_device_assignment_deleter,
    ) = raw::give(handle.loaded.compiled.program.options().encode_assignment());
    Ok(())
}

pub(super) fn delete(
    handle: &LoadedHandle,
    _: &mut PJRT_LoadedExecutable_Delete_Args,
) -> Result<()> {
    panics::contain(|| handle.loaded.delete());
    Ok(())
}

pub(super) fn is_deleted(
    handle: &LoadedHandle,
    args: &mut PJRT_LoadedExecutable_IsDeleted_Args,
) -> Result<()> {
    args.is_deleted = handle.loaded.is_deleted().into();
    Ok(())
}

pub(super) fn fingerprint(
    handle: &LoadedHandle,
    args: &mut PJRT_LoadedExecutable_Fingerprint_Args,
) -> Result<()> {
    (args.executable_fingerprint, args.executable_fingerprint_size) =
        raw::lend_text(&handle.loaded.compiled.fingerprint);
    Ok(())
}
