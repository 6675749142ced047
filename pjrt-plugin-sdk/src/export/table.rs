//! Which function answers each slot.

use pjrt_abi::*;

use super::guard::{guarded, slot};
use super::plugin::{self, Export, Exported, plugin};
use super::versioned::name_of;
use super::{
    buffer, buffer_creation, buffer_reading, client, compile, device, error, event, executable,
    execute, extensions, host_callbacks, loaded_executable as loaded, memory, topology,
    transfer_manager as manager,
};
use crate::Error;

/// The body of `GetPjrtApi`.
pub fn get_api<X: Export>() -> *const PJRT_Api {
    Exported::table::<X>(build::<X>)
}

/// `docs/slots.md` says why each of these is left out.
fn unimplemented_slot<A: Versioned>() -> PJRT_Slot<A> {
    guarded(|_| {
        let name = name_of::<A>().trim_end_matches("_Args");
        Err(Error::unimplemented(format_args!("this plugin does not implement {name}")))
    })
}

/// A struct literal, so that a slot cannot be forgotten.
#[rustfmt::skip]
fn build<X: Export>() -> PJRT_Api {
    PJRT_Api {
        struct_size: PJRT_Api::STRUCT_SIZE,
        extension_start: extensions::chain(),
        pjrt_api_version: PJRT_Api_Version {
            major_version: PJRT_API_MAJOR,
            minor_version: PJRT_API_MINOR,
            ..Versioned::new()
        },

        PJRT_Error_Destroy: Some(error::destroy),
        PJRT_Error_Message: Some(error::message),
        PJRT_Error_GetCode: slot!(error::get_code, error),
        PJRT_Error_ForEachPayload: slot!(error::for_each_payload),

        PJRT_Plugin_Initialize: guarded(|_| plugin::<X>().map(drop)),
        PJRT_Plugin_Attributes: Some(plugin::attributes::<X>),

        PJRT_Event_Create: slot!(event::create),
        PJRT_Event_Destroy: slot!(destroy event::EventHandle, PJRT_Event_Destroy_Args.event),
        PJRT_Event_Set: slot!(event::set, event),
        PJRT_Event_IsReady: slot!(event::is_ready, event),
        PJRT_Event_Error: slot!(event::error, event),
        PJRT_Event_Await: slot!(event::wait, event),
        PJRT_Event_OnReady: slot!(event::on_ready),

        PJRT_Client_Create: slot!(X => client::create),
        PJRT_Client_Destroy: slot!(client::destroy),
        PJRT_Client_PlatformName: slot!(client::platform_name, client),
        PJRT_Client_PlatformVersion: slot!(client::platform_version, client),
        PJRT_Client_ProcessIndex: slot!(client::process_index, client),
        PJRT_Client_TopologyDescription: slot!(client::topology, client),
        PJRT_Client_Devices: slot!(client::devices, client),
        PJRT_Client_AddressableDevices: slot!(client::addressable_devices, client),
        PJRT_Client_AddressableMemories: slot!(client::addressable_memories, client),
        PJRT_Client_LookupDevice: slot!(client::lookup_device, client),
        PJRT_Client_LookupAddressableDevice: slot!(client::lookup_addressable_device, client),
        PJRT_Client_DefaultDeviceAssignment: slot!(client::default_device_assignment, client),
        PJRT_Client_UpdateGlobalProcessInfo: slot!(client::update_process_info, client),
        PJRT_Client_DmaMap: unimplemented_slot(),
        PJRT_Client_DmaUnmap: unimplemented_slot(),

        PJRT_Client_Compile: slot!(compile::compile, client),
        PJRT_Client_Load: slot!(compile::load, client),
        PJRT_Compile: slot!(compile::compile_ahead, topology),
        PJRT_Executable_DeserializeAndLoad: slot!(compile::deserialize_and_load, client),

        PJRT_Client_BufferFromHostBuffer: slot!(buffer_creation::from_host_buffer, client),
        PJRT_Client_CreateUninitializedBuffer: slot!(buffer_creation::uninitialized, client),
        PJRT_Client_CreateErrorBuffer: slot!(buffer_creation::failed, client),
        PJRT_Client_CreateViewOfDeviceBuffer: slot!(buffer_creation::view, client),
        PJRT_Client_CreateAliasBuffer: slot!(buffer_creation::alias, client),
        PJRT_Client_FulfillAliasBuffer: slot!(buffer_creation::fulfill_alias),

        PJRT_Client_CreateBuffersForAsyncHostToDevice: slot!(manager::create, client),
        PJRT_AsyncHostToDeviceTransferManager_Destroy: slot!(destroy manager::ManagerHandle, PJRT_AsyncHostToDeviceTransferManager_Destroy_Args.transfer_manager),
        PJRT_AsyncHostToDeviceTransferManager_TransferData: slot!(manager::transfer_data, transfer_manager),
        PJRT_AsyncHostToDeviceTransferManager_TransferLiteral: slot!(manager::transfer_literal, transfer_manager),
        PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer: slot!(manager::retrieve_buffer, transfer_manager),
        PJRT_AsyncHostToDeviceTransferManager_Device: slot!(manager::device, transfer_manager),
        PJRT_AsyncHostToDeviceTransferManager_BufferCount: slot!(manager::buffer_count, transfer_manager),
        PJRT_AsyncHostToDeviceTransferManager_BufferSize: slot!(manager::buffer_size, transfer_manager),
        PJRT_AsyncHostToDeviceTransferManager_SetBufferError: slot!(manager::set_buffer_error, transfer_manager),
        PJRT_AsyncHostToDeviceTransferManager_AddMetadata: slot!(manager::add_metadata, transfer_manager),

        PJRT_DeviceDescription_Id: slot!(topology::device_id, device_description),
        PJRT_DeviceDescription_ProcessIndex: slot!(topology::device_process, device_description),
        PJRT_DeviceDescription_Attributes: slot!(topology::device_attributes, device_description),
        PJRT_DeviceDescription_Kind: slot!(topology::device_kind, device_description),
        PJRT_DeviceDescription_DebugString: slot!(topology::device_debug_string, device_description),
        PJRT_DeviceDescription_ToString: slot!(topology::device_to_string, device_description),

        PJRT_Device_GetDescription: slot!(device::description, device),
        PJRT_Device_IsAddressable: slot!(device::is_addressable, device),
        PJRT_Device_LocalHardwareId: slot!(device::local_hardware_id, device),
        PJRT_Device_AddressableMemories: slot!(device::memories, device),
        PJRT_Device_DefaultMemory: slot!(device::default_memory, device),
        PJRT_Device_GetAttributes: slot!(device::attributes, device),
        PJRT_Device_MemoryStats: slot!(device::memory_stats, device),
        PJRT_Device_ClearMemoryStats: slot!(device::clear_memory_stats, device),
        PJRT_Device_PoisonExecution: unimplemented_slot(),
        PJRT_Device_CreateAsyncTrackingEvent: slot!(device::create_tracking_event, device),
        PJRT_AsyncTrackingEvent_Destroy: slot!(destroy device::TrackingHandle, PJRT_AsyncTrackingEvent_Destroy_Args.event),

        PJRT_Memory_Id: slot!(memory::id, memory),
        PJRT_Memory_Kind: slot!(memory::kind, memory),
        PJRT_Memory_Kind_Id: slot!(memory::kind_id, memory),
        PJRT_Memory_DebugString: slot!(memory::debug_string, memory),
        PJRT_Memory_ToString: slot!(memory::to_string, memory),
        PJRT_Memory_AddressableByDevices: slot!(memory::devices, memory),

        PJRT_Executable_Destroy: slot!(destroy executable::ExecutableHandle, PJRT_Executable_Destroy_Args.executable),
        PJRT_Executable_Name: slot!(executable::name, executable),
        PJRT_Executable_NumReplicas: slot!(executable::replica_count, executable),
        PJRT_Executable_NumPartitions: slot!(executable::partition_count, executable),
        PJRT_Executable_NumOutputs: slot!(executable::output_count, executable),
        PJRT_Executable_OutputElementTypes: slot!(executable::output_element_types, executable),
        PJRT_Executable_OutputDimensions: slot!(executable::output_dimensions, executable),
        PJRT_Executable_OutputMemoryKinds: slot!(executable::output_memory_kinds, executable),
        PJRT_Executable_ParameterMemoryKinds: slot!(executable::parameter_memory_kinds, executable),
        PJRT_Executable_Fingerprint: slot!(executable::fingerprint, executable),
        PJRT_Executable_SizeOfGeneratedCodeInBytes: slot!(executable::code_size, executable),
        PJRT_Executable_GetCostAnalysis: slot!(executable::cost_analysis, executable),
        PJRT_Executable_GetCompiledMemoryStats: slot!(executable::memory_stats, executable),
        PJRT_Executable_OptimizedProgram: slot!(executable::optimized_program, executable),
        PJRT_Executable_Serialize: slot!(executable::serialize, executable),
        PJRT_Executable_GetCompileOptions: slot!(executable::compile_options, executable),

        PJRT_LoadedExecutable_Destroy: slot!(destroy loaded::LoadedHandle, PJRT_LoadedExecutable_Destroy_Args.executable),
        PJRT_LoadedExecutable_GetExecutable: slot!(loaded::executable, loaded_executable),
        PJRT_LoadedExecutable_AddressableDevices: slot!(loaded::devices, executable),
        PJRT_LoadedExecutable_AddressableDeviceLogicalIds: slot!(loaded::logical_ids, executable),
        PJRT_LoadedExecutable_GetDeviceAssignment: slot!(loaded::device_assignment, executable),
        PJRT_LoadedExecutable_Delete: slot!(loaded::delete, executable),
        PJRT_LoadedExecutable_IsDeleted: slot!(loaded::is_deleted, executable),
        PJRT_LoadedExecutable_Fingerprint: slot!(loaded::fingerprint, executable),
        PJRT_LoadedExecutable_Execute: slot!(execute::execute, executable),
        PJRT_ExecuteContext_Create: slot!(execute::create_context),
        PJRT_ExecuteContext_Destroy: slot!(destroy execute::ContextHandle, PJRT_ExecuteContext_Destroy_Args.context),

        PJRT_Buffer_Destroy: slot!(destroy buffer::BufferHandle, PJRT_Buffer_Destroy_Args.buffer),
        PJRT_Buffer_ElementType: slot!(buffer::element_type, buffer),
        PJRT_Buffer_Dimensions: slot!(buffer::dimensions, buffer),
        PJRT_Buffer_UnpaddedDimensions: slot!(buffer::unpadded_dimensions, buffer),
        PJRT_Buffer_DynamicDimensionIndices: slot!(buffer::dynamic_dimensions, buffer),
        PJRT_Buffer_GetMemoryLayout: slot!(buffer::memory_layout, buffer),
        PJRT_Buffer_OnDeviceSizeInBytes: slot!(buffer::size_on_device, buffer),
        PJRT_Buffer_Device: slot!(buffer::device, buffer),
        PJRT_Buffer_Memory: slot!(buffer::memory, buffer),
        PJRT_Buffer_Delete: slot!(buffer::delete, buffer),
        PJRT_Buffer_IsDeleted: slot!(buffer::is_deleted, buffer),
        PJRT_Buffer_IsOnCpu: slot!(buffer::is_on_cpu, buffer),
        PJRT_Buffer_ReadyEvent: slot!(buffer::ready_event, buffer),
        PJRT_Buffer_UnsafePointer: slot!(buffer::unsafe_pointer, buffer),
        PJRT_Buffer_OpaqueDeviceMemoryDataPointer: slot!(buffer::data_pointer, buffer),
        PJRT_Buffer_IncreaseExternalReferenceCount: slot!(buffer::pin, buffer),
        PJRT_Buffer_DecreaseExternalReferenceCount: slot!(buffer::unpin, buffer),
        PJRT_Buffer_DonateWithControlDependency: slot!(buffer::donate_with_control_dependency, buffer),
        PJRT_Buffer_ToHostBuffer: slot!(buffer_reading::to_host_buffer, src),
        PJRT_Buffer_CopyRawToHost: slot!(buffer_reading::copy_raw_to_host, buffer),
        PJRT_Buffer_CopyRawToHostFuture: slot!(buffer_reading::copy_raw_to_host_future, buffer),
        PJRT_Buffer_CopyToDevice: slot!(buffer_reading::copy_to_device, buffer),
        PJRT_Buffer_CopyToMemory: slot!(buffer_reading::copy_to_memory, buffer),
        PJRT_Buffer_Bitcast: slot!(buffer_reading::bitcast, buffer),

        PJRT_CopyToDeviceStream_Destroy: slot!(destroy host_callbacks::StreamHandle, PJRT_CopyToDeviceStream_Destroy_Args.stream),
        PJRT_CopyToDeviceStream_AddChunk: slot!(host_callbacks::add_chunk, stream),
        PJRT_CopyToDeviceStream_TotalBytes: slot!(host_callbacks::total_bytes, stream),
        PJRT_CopyToDeviceStream_GranuleSize: slot!(host_callbacks::granule_size, stream),
        PJRT_CopyToDeviceStream_CurrentBytes: slot!(host_callbacks::current_bytes, stream),

        PJRT_TopologyDescription_Create: slot!(X => topology::create),
        PJRT_TopologyDescription_Deserialize: slot!(X => topology::deserialize),
        PJRT_TopologyDescription_Destroy: slot!(destroy topology::TopologyHandle, PJRT_TopologyDescription_Destroy_Args.topology),
        PJRT_TopologyDescription_PlatformName: slot!(topology::platform_name, topology),
        PJRT_TopologyDescription_PlatformVersion: slot!(topology::platform_version, topology),
        PJRT_TopologyDescription_GetDeviceDescriptions: slot!(topology::descriptions, topology),
        PJRT_TopologyDescription_Serialize: slot!(topology::serialize, topology),
        PJRT_TopologyDescription_Fingerprint: slot!(topology::fingerprint, topology),
        PJRT_TopologyDescription_Attributes: slot!(topology::attributes, topology),
        PJRT_TopologyDescription_GetMemorySpaceKindIds: slot!(topology::memory_kind_ids, topology),
        PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace: unimplemented_slot(),
    }
}
