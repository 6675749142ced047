//! The table of slots.

use std::ffi::c_int;

use crate::buffer::*;
use crate::buffer_creation::*;
use crate::client::*;
use crate::compile::*;
use crate::device::*;
use crate::distributed::PJRT_Client_UpdateGlobalProcessInfo_Args;
use crate::error::*;
use crate::event::*;
use crate::executable::*;
use crate::execute::*;
use crate::extensions::chain::PJRT_Extension_Base;
use crate::host_callback::*;
use crate::loaded_executable::*;
use crate::memory::*;
use crate::plugin::*;
use crate::topology::*;
use crate::transfer_manager::*;

/// Changes when a plugin and a host can no longer work together.
pub const PJRT_API_MAJOR: c_int = 0;
/// Grows with each new slot or field.
pub const PJRT_API_MINOR: c_int = 120;

/// An entry of a table. It returns null on success. Some plugins leave entries null.
pub type PJRT_Slot<Args> = Option<unsafe extern "C" fn(args: *mut Args) -> *mut PJRT_Error>;

/// The type of `GetPjrtApi`, the one symbol that a plugin exports.
pub type PJRT_GetPjrtApi = unsafe extern "C" fn() -> *const PJRT_Api;

/// The version whose slots a plugin promises to have.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Api_Version {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub major_version: c_int, // out
    pub minor_version: c_int, // out
}

/// The table that `GetPjrtApi` returns. An older plugin's table is shorter: see `struct_size`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PJRT_Api {
    pub struct_size: usize,
    pub extension_start: *mut PJRT_Extension_Base,
    pub pjrt_api_version: PJRT_Api_Version,
    pub PJRT_Error_Destroy: Option<unsafe extern "C" fn(args: *mut PJRT_Error_Destroy_Args)>,
    pub PJRT_Error_Message: Option<unsafe extern "C" fn(args: *mut PJRT_Error_Message_Args)>,
    pub PJRT_Error_GetCode: PJRT_Slot<PJRT_Error_GetCode_Args>,
    pub PJRT_Plugin_Initialize: PJRT_Slot<PJRT_Plugin_Initialize_Args>,
    pub PJRT_Plugin_Attributes: PJRT_Slot<PJRT_Plugin_Attributes_Args>,
    pub PJRT_Event_Destroy: PJRT_Slot<PJRT_Event_Destroy_Args>,
    pub PJRT_Event_IsReady: PJRT_Slot<PJRT_Event_IsReady_Args>,
    pub PJRT_Event_Error: PJRT_Slot<PJRT_Event_Error_Args>,
    pub PJRT_Event_Await: PJRT_Slot<PJRT_Event_Await_Args>,
    pub PJRT_Event_OnReady: PJRT_Slot<PJRT_Event_OnReady_Args>,
    pub PJRT_Client_Create: PJRT_Slot<PJRT_Client_Create_Args>,
    pub PJRT_Client_Destroy: PJRT_Slot<PJRT_Client_Destroy_Args>,
    pub PJRT_Client_PlatformName: PJRT_Slot<PJRT_Client_PlatformName_Args>,
    pub PJRT_Client_ProcessIndex: PJRT_Slot<PJRT_Client_ProcessIndex_Args>,
    pub PJRT_Client_PlatformVersion: PJRT_Slot<PJRT_Client_PlatformVersion_Args>,
    pub PJRT_Client_Devices: PJRT_Slot<PJRT_Client_Devices_Args>,
    pub PJRT_Client_AddressableDevices: PJRT_Slot<PJRT_Client_AddressableDevices_Args>,
    pub PJRT_Client_LookupDevice: PJRT_Slot<PJRT_Client_LookupDevice_Args>,
    pub PJRT_Client_LookupAddressableDevice: PJRT_Slot<PJRT_Client_LookupAddressableDevice_Args>,
    pub PJRT_Client_AddressableMemories: PJRT_Slot<PJRT_Client_AddressableMemories_Args>,
    pub PJRT_Client_Compile: PJRT_Slot<PJRT_Client_Compile_Args>,
    pub PJRT_Client_DefaultDeviceAssignment: PJRT_Slot<PJRT_Client_DefaultDeviceAssignment_Args>,
    pub PJRT_Client_BufferFromHostBuffer: PJRT_Slot<PJRT_Client_BufferFromHostBuffer_Args>,
    pub PJRT_DeviceDescription_Id: PJRT_Slot<PJRT_DeviceDescription_Id_Args>,
    pub PJRT_DeviceDescription_ProcessIndex: PJRT_Slot<PJRT_DeviceDescription_ProcessIndex_Args>,
    pub PJRT_DeviceDescription_Attributes: PJRT_Slot<PJRT_DeviceDescription_Attributes_Args>,
    pub PJRT_DeviceDescription_Kind: PJRT_Slot<PJRT_DeviceDescription_Kind_Args>,
    pub PJRT_DeviceDescription_DebugString: PJRT_Slot<PJRT_DeviceDescription_DebugString_Args>,
    pub PJRT_DeviceDescription_ToString: PJRT_Slot<PJRT_DeviceDescription_ToString_Args>,
    pub PJRT_Device_GetDescription: PJRT_Slot<PJRT_Device_GetDescription_Args>,
    pub PJRT_Device_IsAddressable: PJRT_Slot<PJRT_Device_IsAddressable_Args>,
    pub PJRT_Device_LocalHardwareId: PJRT_Slot<PJRT_Device_LocalHardwareId_Args>,
    pub PJRT_Device_AddressableMemories: PJRT_Slot<PJRT_Device_AddressableMemories_Args>,
    pub PJRT_Device_DefaultMemory: PJRT_Slot<PJRT_Device_DefaultMemory_Args>,
    pub PJRT_Device_MemoryStats: PJRT_Slot<PJRT_Device_MemoryStats_Args>,
    pub PJRT_Memory_Id: PJRT_Slot<PJRT_Memory_Id_Args>,
    pub PJRT_Memory_Kind: PJRT_Slot<PJRT_Memory_Kind_Args>,
    pub PJRT_Memory_DebugString: PJRT_Slot<PJRT_Memory_DebugString_Args>,
    pub PJRT_Memory_ToString: PJRT_Slot<PJRT_Memory_ToString_Args>,
    pub PJRT_Memory_AddressableByDevices: PJRT_Slot<PJRT_Memory_AddressableByDevices_Args>,
    pub PJRT_Executable_Destroy: PJRT_Slot<PJRT_Executable_Destroy_Args>,
    pub PJRT_Executable_Name: PJRT_Slot<PJRT_Executable_Name_Args>,
    pub PJRT_Executable_NumReplicas: PJRT_Slot<PJRT_Executable_NumReplicas_Args>,
    pub PJRT_Executable_NumPartitions: PJRT_Slot<PJRT_Executable_NumPartitions_Args>,
    pub PJRT_Executable_NumOutputs: PJRT_Slot<PJRT_Executable_NumOutputs_Args>,
    pub PJRT_Executable_SizeOfGeneratedCodeInBytes:
        PJRT_Slot<PJRT_Executable_SizeOfGeneratedCodeInBytes_Args>,
    pub PJRT_Executable_GetCostAnalysis: PJRT_Slot<PJRT_Executable_GetCostAnalysis_Args>,
    pub PJRT_Executable_OutputMemoryKinds: PJRT_Slot<PJRT_Executable_OutputMemoryKinds_Args>,
    pub PJRT_Executable_OptimizedProgram: PJRT_Slot<PJRT_Executable_OptimizedProgram_Args>,
    pub PJRT_Executable_Serialize: PJRT_Slot<PJRT_Executable_Serialize_Args>,
    pub PJRT_LoadedExecutable_Destroy: PJRT_Slot<PJRT_LoadedExecutable_Destroy_Args>,
    pub PJRT_LoadedExecutable_GetExecutable: PJRT_Slot<PJRT_LoadedExecutable_GetExecutable_Args>,
    pub PJRT_LoadedExecutable_AddressableDevices:
        PJRT_Slot<PJRT_LoadedExecutable_AddressableDevices_Args>,
    pub PJRT_LoadedExecutable_Delete: PJRT_Slot<PJRT_LoadedExecutable_Delete_Args>,
    pub PJRT_LoadedExecutable_IsDeleted: PJRT_Slot<PJRT_LoadedExecutable_IsDeleted_Args>,
    pub PJRT_LoadedExecutable_Execute: PJRT_Slot<PJRT_LoadedExecutable_Execute_Args>,
    pub PJRT_Executable_DeserializeAndLoad: PJRT_Slot<PJRT_Executable_DeserializeAndLoad_Args>,
    pub PJRT_LoadedExecutable_Fingerprint: PJRT_Slot<PJRT_LoadedExecutable_Fingerprint_Args>,
    pub PJRT_Buffer_Destroy: PJRT_Slot<PJRT_Buffer_Destroy_Args>,
    pub PJRT_Buffer_ElementType: PJRT_Slot<PJRT_Buffer_ElementType_Args>,
    pub PJRT_Buffer_Dimensions: PJRT_Slot<PJRT_Buffer_Dimensions_Args>,
    pub PJRT_Buffer_UnpaddedDimensions: PJRT_Slot<PJRT_Buffer_UnpaddedDimensions_Args>,
    pub PJRT_Buffer_DynamicDimensionIndices: PJRT_Slot<PJRT_Buffer_DynamicDimensionIndices_Args>,
    pub PJRT_Buffer_GetMemoryLayout: PJRT_Slot<PJRT_Buffer_GetMemoryLayout_Args>,
    pub PJRT_Buffer_OnDeviceSizeInBytes: PJRT_Slot<PJRT_Buffer_OnDeviceSizeInBytes_Args>,
    pub PJRT_Buffer_Device: PJRT_Slot<PJRT_Buffer_Device_Args>,
    pub PJRT_Buffer_Memory: PJRT_Slot<PJRT_Buffer_Memory_Args>,
    pub PJRT_Buffer_Delete: PJRT_Slot<PJRT_Buffer_Delete_Args>,
    pub PJRT_Buffer_IsDeleted: PJRT_Slot<PJRT_Buffer_IsDeleted_Args>,
    pub PJRT_Buffer_CopyToDevice: PJRT_Slot<PJRT_Buffer_CopyToDevice_Args>,
    pub PJRT_Buffer_ToHostBuffer: PJRT_Slot<PJRT_Buffer_ToHostBuffer_Args>,
    pub PJRT_Buffer_IsOnCpu: PJRT_Slot<PJRT_Buffer_IsOnCpu_Args>,
    pub PJRT_Buffer_ReadyEvent: PJRT_Slot<PJRT_Buffer_ReadyEvent_Args>,
    pub PJRT_Buffer_UnsafePointer: PJRT_Slot<PJRT_Buffer_UnsafePointer_Args>,
    pub PJRT_Buffer_IncreaseExternalReferenceCount:
        PJRT_Slot<PJRT_Buffer_IncreaseExternalReferenceCount_Args>,
    pub PJRT_Buffer_DecreaseExternalReferenceCount:
        PJRT_Slot<PJRT_Buffer_DecreaseExternalReferenceCount_Args>,
    pub PJRT_Buffer_OpaqueDeviceMemoryDataPointer:
        PJRT_Slot<PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args>,
    pub PJRT_CopyToDeviceStream_Destroy: PJRT_Slot<PJRT_CopyToDeviceStream_Destroy_Args>,
    pub PJRT_CopyToDeviceStream_AddChunk: PJRT_Slot<PJRT_CopyToDeviceStream_AddChunk_Args>,
    pub PJRT_CopyToDeviceStream_TotalBytes: PJRT_Slot<PJRT_CopyToDeviceStream_TotalBytes_Args>,
    pub PJRT_CopyToDeviceStream_GranuleSize: PJRT_Slot<PJRT_CopyToDeviceStream_GranuleSize_Args>,
    pub PJRT_CopyToDeviceStream_CurrentBytes: PJRT_Slot<PJRT_CopyToDeviceStream_CurrentBytes_Args>,
    pub PJRT_TopologyDescription_Create: PJRT_Slot<PJRT_TopologyDescription_Create_Args>,
    pub PJRT_TopologyDescription_Destroy: PJRT_Slot<PJRT_TopologyDescription_Destroy_Args>,
    pub PJRT_TopologyDescription_PlatformName:
        PJRT_Slot<PJRT_TopologyDescription_PlatformName_Args>,
    pub PJRT_TopologyDescription_PlatformVersion:
        PJRT_Slot<PJRT_TopologyDescription_PlatformVersion_Args>,
    pub PJRT_TopologyDescription_GetDeviceDescriptions:
        PJRT_Slot<PJRT_TopologyDescription_GetDeviceDescriptions_Args>,
    pub PJRT_TopologyDescription_Serialize: PJRT_Slot<PJRT_TopologyDescription_Serialize_Args>,
    pub PJRT_TopologyDescription_Attributes: PJRT_Slot<PJRT_TopologyDescription_Attributes_Args>,
    pub PJRT_Compile: PJRT_Slot<PJRT_Compile_Args>,
    pub PJRT_Executable_OutputElementTypes: PJRT_Slot<PJRT_Executable_OutputElementTypes_Args>,
    pub PJRT_Executable_OutputDimensions: PJRT_Slot<PJRT_Executable_OutputDimensions_Args>,
    pub PJRT_Buffer_CopyToMemory: PJRT_Slot<PJRT_Buffer_CopyToMemory_Args>,
    pub PJRT_Client_CreateViewOfDeviceBuffer: PJRT_Slot<PJRT_Client_CreateViewOfDeviceBuffer_Args>,
    pub PJRT_Executable_Fingerprint: PJRT_Slot<PJRT_Executable_Fingerprint_Args>,
    pub PJRT_Client_TopologyDescription: PJRT_Slot<PJRT_Client_TopologyDescription_Args>,
    pub PJRT_Executable_GetCompiledMemoryStats:
        PJRT_Slot<PJRT_Executable_GetCompiledMemoryStats_Args>,
    pub PJRT_Memory_Kind_Id: PJRT_Slot<PJRT_Memory_Kind_Id_Args>,
    pub PJRT_ExecuteContext_Create: PJRT_Slot<PJRT_ExecuteContext_Create_Args>,
    pub PJRT_ExecuteContext_Destroy: PJRT_Slot<PJRT_ExecuteContext_Destroy_Args>,
    pub PJRT_Buffer_CopyRawToHost: PJRT_Slot<PJRT_Buffer_CopyRawToHost_Args>,
    pub PJRT_AsyncHostToDeviceTransferManager_Destroy:
        PJRT_Slot<PJRT_AsyncHostToDeviceTransferManager_Destroy_Args>,
    pub PJRT_AsyncHostToDeviceTransferManager_TransferData:
        PJRT_Slot<PJRT_AsyncHostToDeviceTransferManager_TransferData_Args>,
    pub PJRT_Client_CreateBuffersForAsyncHostToDevice:
        PJRT_Slot<PJRT_Client_CreateBuffersForAsyncHostToDevice_Args>,
    pub PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer:
        PJRT_Slot<PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer_Args>,
    pub PJRT_AsyncHostToDeviceTransferManager_Device:
        PJRT_Slot<PJRT_AsyncHostToDeviceTransferManager_Device_Args>,
    pub PJRT_AsyncHostToDeviceTransferManager_BufferCount:
        PJRT_Slot<PJRT_AsyncHostToDeviceTransferManager_BufferCount_Args>,
    pub PJRT_AsyncHostToDeviceTransferManager_BufferSize:
        PJRT_Slot<PJRT_AsyncHostToDeviceTransferManager_BufferSize_Args>,
    pub PJRT_AsyncHostToDeviceTransferManager_SetBufferError:
        PJRT_Slot<PJRT_AsyncHostToDeviceTransferManager_SetBufferError_Args>,
    pub PJRT_AsyncHostToDeviceTransferManager_AddMetadata:
        PJRT_Slot<PJRT_AsyncHostToDeviceTransferManager_AddMetadata_Args>,
    pub PJRT_Client_DmaMap: PJRT_Slot<PJRT_Client_DmaMap_Args>,
    pub PJRT_Client_DmaUnmap: PJRT_Slot<PJRT_Client_DmaUnmap_Args>,
    pub PJRT_Client_CreateUninitializedBuffer:
        PJRT_Slot<PJRT_Client_CreateUninitializedBuffer_Args>,
    pub PJRT_Client_UpdateGlobalProcessInfo: PJRT_Slot<PJRT_Client_UpdateGlobalProcessInfo_Args>,
    pub PJRT_TopologyDescription_Deserialize: PJRT_Slot<PJRT_TopologyDescription_Deserialize_Args>,
    pub PJRT_Client_CreateAliasBuffer: PJRT_Slot<PJRT_Client_CreateAliasBuffer_Args>,
    pub PJRT_Client_FulfillAliasBuffer: PJRT_Slot<PJRT_Client_FulfillAliasBuffer_Args>,
    pub PJRT_LoadedExecutable_GetDeviceAssignment:
        PJRT_Slot<PJRT_LoadedExecutable_GetDeviceAssignment_Args>,
    pub PJRT_Client_CreateErrorBuffer: PJRT_Slot<PJRT_Client_CreateErrorBuffer_Args>,
    pub PJRT_AsyncHostToDeviceTransferManager_TransferLiteral:
        PJRT_Slot<PJRT_AsyncHostToDeviceTransferManager_TransferLiteral_Args>,
    pub PJRT_Buffer_CopyRawToHostFuture: PJRT_Slot<PJRT_Buffer_CopyRawToHostFuture_Args>,
    pub PJRT_Device_PoisonExecution: PJRT_Slot<PJRT_Device_PoisonExecution_Args>,
    pub PJRT_Device_CreateAsyncTrackingEvent: PJRT_Slot<PJRT_Device_CreateAsyncTrackingEvent_Args>,
    pub PJRT_AsyncTrackingEvent_Destroy: PJRT_Slot<PJRT_AsyncTrackingEvent_Destroy_Args>,
    pub PJRT_Executable_GetCompileOptions: PJRT_Slot<PJRT_Executable_GetCompileOptions_Args>,
    pub PJRT_Buffer_DonateWithControlDependency:
        PJRT_Slot<PJRT_Buffer_DonateWithControlDependency_Args>,
    pub PJRT_Event_Create: PJRT_Slot<PJRT_Event_Create_Args>,
    pub PJRT_Event_Set: PJRT_Slot<PJRT_Event_Set_Args>,
    pub PJRT_Device_GetAttributes: PJRT_Slot<PJRT_Device_GetAttributes_Args>,
    pub PJRT_Client_Load: PJRT_Slot<PJRT_Client_Load_Args>,
    pub PJRT_LoadedExecutable_AddressableDeviceLogicalIds:
        PJRT_Slot<PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args>,
    pub PJRT_Buffer_Bitcast: PJRT_Slot<PJRT_Buffer_Bitcast_Args>,
    pub PJRT_Error_ForEachPayload: PJRT_Slot<PJRT_Error_ForEachPayload_Args>,
    pub PJRT_TopologyDescription_Fingerprint: PJRT_Slot<PJRT_TopologyDescription_Fingerprint_Args>,
    pub PJRT_Executable_ParameterMemoryKinds: PJRT_Slot<PJRT_Executable_ParameterMemoryKinds_Args>,
    pub PJRT_Device_ClearMemoryStats: PJRT_Slot<PJRT_Device_ClearMemoryStats_Args>,
    pub PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace:
        PJRT_Slot<PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace_Args>,
    pub PJRT_TopologyDescription_GetMemorySpaceKindIds:
        PJRT_Slot<PJRT_TopologyDescription_GetMemorySpaceKindIds_Args>,
}

crate::versioned::declare! {
    PJRT_Api_Version => minor_version,
    PJRT_Api => PJRT_TopologyDescription_GetMemorySpaceKindIds,
}
