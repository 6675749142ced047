/* The C layouts of PJRT, generated from abi/ by `make header`. Do not edit.
 * Set each `struct_size` to the `sizeof` of its struct.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */

#ifndef PJRT_ABI_H
#define PJRT_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct JAX_CustomCallPartitioner_Callbacks;
struct PJRT_Error;
struct PJRT_Memory;

// Changes when a plugin and a host can no longer work together.
#define PJRT_API_MAJOR 0

// Grows with each new slot or field.
#define PJRT_API_MINOR 120

#define PJRT_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE 1

// Opaque.
typedef struct PJRT_AsyncHostToDeviceTransferManager PJRT_AsyncHostToDeviceTransferManager;

// Opaque.
typedef struct PJRT_AsyncTrackingEvent PJRT_AsyncTrackingEvent;

// Opaque.
typedef struct PJRT_Buffer PJRT_Buffer;

// Opaque.
typedef struct PJRT_Client PJRT_Client;

// Opaque.
typedef struct PJRT_CopyToDeviceStream PJRT_CopyToDeviceStream;

// Opaque.
typedef struct PJRT_Device PJRT_Device;

// Opaque.
typedef struct PJRT_DeviceAssignmentSerialized PJRT_DeviceAssignmentSerialized;

// Opaque.
typedef struct PJRT_DeviceDescription PJRT_DeviceDescription;

// Opaque.
typedef struct PJRT_Device_Attributes PJRT_Device_Attributes;

// Opaque.
typedef struct PJRT_Event PJRT_Event;

// Opaque.
typedef struct PJRT_Executable PJRT_Executable;

// Opaque.
typedef struct PJRT_ExecuteContext PJRT_ExecuteContext;

// Opaque.
typedef struct PJRT_FulfillAliasBufferCallback PJRT_FulfillAliasBufferCallback;

// Opaque.
typedef struct PJRT_Layouts_MemoryLayout PJRT_Layouts_MemoryLayout;

// Opaque.
typedef struct PJRT_Layouts_SerializedLayout PJRT_Layouts_SerializedLayout;

// Opaque.
typedef struct PJRT_LoadedExecutable PJRT_LoadedExecutable;

// Opaque.
typedef struct PJRT_MemoryDescription PJRT_MemoryDescription;

// Opaque.
typedef struct PJRT_MultiSlice_Config PJRT_MultiSlice_Config;

// Opaque.
typedef struct PJRT_SerializedCompileOptions PJRT_SerializedCompileOptions;

// Opaque.
typedef struct PJRT_SerializedExecutable PJRT_SerializedExecutable;

// Opaque.
typedef struct PJRT_SerializedTopology PJRT_SerializedTopology;

// Opaque.
typedef struct PJRT_TopologyDescription PJRT_TopologyDescription;

// Opaque.
typedef struct PLUGIN_Profiler PLUGIN_Profiler;

// Opaque.
typedef struct PLUGIN_Profiler_ConsumeResult PLUGIN_Profiler_ConsumeResult;

// Opaque.
typedef struct PLUGIN_Profiler_Error PLUGIN_Profiler_Error;

// Tells which struct a [`PJRT_Extension_Base`] is the head of.
typedef uint32_t PJRT_Extension_Type;
#define PJRT_Extension_Type_Gpu_Custom_Call 0
#define PJRT_Extension_Type_Profiler 1
#define PJRT_Extension_Type_Custom_Partitioner 2
#define PJRT_Extension_Type_Stream 3
#define PJRT_Extension_Type_Layouts 4
#define PJRT_Extension_Type_FFI 5
#define PJRT_Extension_Type_MemoryDescriptions 6
#define PJRT_Extension_Type_Triton 7
#define PJRT_Extension_Type_RawBuffer 8
#define PJRT_Extension_Type_PhaseCompile 9
#define PJRT_Extension_Type_Example 10
#define PJRT_Extension_Type_Unknown 11
#define PJRT_Extension_Type_CrossHostTransfers 12
#define PJRT_Extension_Type_ExecutableMetadata 13
#define PJRT_Extension_Type_Callback 14
#define PJRT_Extension_Type_HostAllocator 15
#define PJRT_Extension_Type_TpuTopology 16
#define PJRT_Extension_Type_TpuExecutable 17
#define PJRT_Extension_Type_Megascale 18
#define PJRT_Extension_Type_Shardings 19
#define PJRT_Extension_Type_AbiVersion 20
#define PJRT_Extension_Type_Collectives 21
#define PJRT_Extension_Type_MultiSlice 22
#define PJRT_Extension_Type_HostMemoryAllocator 23
#define PJRT_Extension_Type_XlaTransform 24

// One link in a chain of extensions. Skip the types that you do not know.
typedef struct PJRT_Extension_Base {
  size_t struct_size;
  PJRT_Extension_Type type;
  struct PJRT_Extension_Base *next;
} PJRT_Extension_Base;

// The gRPC status codes.
typedef uint32_t PJRT_Error_Code;
#define PJRT_Error_Code_OK 0
#define PJRT_Error_Code_CANCELLED 1
#define PJRT_Error_Code_UNKNOWN 2
#define PJRT_Error_Code_INVALID_ARGUMENT 3
#define PJRT_Error_Code_DEADLINE_EXCEEDED 4
#define PJRT_Error_Code_NOT_FOUND 5
#define PJRT_Error_Code_ALREADY_EXISTS 6
#define PJRT_Error_Code_PERMISSION_DENIED 7
#define PJRT_Error_Code_RESOURCE_EXHAUSTED 8
#define PJRT_Error_Code_FAILED_PRECONDITION 9
#define PJRT_Error_Code_ABORTED 10
#define PJRT_Error_Code_OUT_OF_RANGE 11
#define PJRT_Error_Code_UNIMPLEMENTED 12
#define PJRT_Error_Code_INTERNAL 13
#define PJRT_Error_Code_UNAVAILABLE 14
#define PJRT_Error_Code_DATA_LOSS 15
#define PJRT_Error_Code_UNAUTHENTICATED 16

typedef void (*PJRT_Error_PayloadVisitor)(const char *key,
                                          size_t key_size,
                                          const char *value,
                                          size_t value_size,
                                          void *user_arg);

// The `PJRT_Error_*` slots again, reachable from the error itself.
typedef struct PJRT_Error_FunctionTable {
  size_t struct_size;
  size_t instance_size;
  struct PJRT_Extension_Base *extension_start;
  void (*destroy)(struct PJRT_Error *error);
  void (*message)(const struct PJRT_Error *error, const char **message, size_t *message_size);
  PJRT_Error_Code (*get_code)(const struct PJRT_Error *error);
  void (*for_each_payload)(const struct PJRT_Error *error,
                           PJRT_Error_PayloadVisitor visitor,
                           void *user_arg);
} PJRT_Error_FunctionTable;

// The head of every error object. Whoever receives an error destroys it. Older plugins have no
// table.
typedef struct PJRT_Error {
  const struct PJRT_Error_FunctionTable *vtable;
} PJRT_Error;

// One byte, true unless it is zero.
//
// A Rust `bool` would not do: hosts leave any byte in a field that is only for output, and a
// `bool` that is neither 0 nor 1 is undefined behaviour even if it is never read.
typedef uint8_t PJRT_Bool;

typedef struct JAX_CustomCallPartitioner_string {
  const char *data;
  size_t size;
} JAX_CustomCallPartitioner_string;

// `api_version` is 0. What a callback gives stays valid until `cleanup_fn(data)` is called.
typedef struct JAX_CustomCallPartitioner_version_and_error {
  int64_t api_version;
  void *data;
  void (*cleanup_fn)(void *data);
  PJRT_Bool has_error;
  PJRT_Error_Code code;
  struct JAX_CustomCallPartitioner_string error_msg;
} JAX_CustomCallPartitioner_version_and_error;

typedef struct JAX_CustomCallPartitioner_aval {
  struct JAX_CustomCallPartitioner_string shape;
  PJRT_Bool has_sharding;
  struct JAX_CustomCallPartitioner_string sharding;
} JAX_CustomCallPartitioner_aval;

typedef struct JAX_CustomCallPartitioner_Partition_Args {
  struct JAX_CustomCallPartitioner_version_and_error header;
  size_t num_args;
  struct JAX_CustomCallPartitioner_aval *op_args;
  struct JAX_CustomCallPartitioner_aval op_result;
  struct JAX_CustomCallPartitioner_string backend_config;
  struct JAX_CustomCallPartitioner_string mlir_module;
  struct JAX_CustomCallPartitioner_string *args_sharding;
  struct JAX_CustomCallPartitioner_string result_sharding;
} JAX_CustomCallPartitioner_Partition_Args;

typedef struct JAX_CustomCallPartitioner_InferShardingFromOperands_Args {
  struct JAX_CustomCallPartitioner_version_and_error header;
  size_t num_args;
  struct JAX_CustomCallPartitioner_aval *op_args;
  struct JAX_CustomCallPartitioner_string result_shape;
  struct JAX_CustomCallPartitioner_string backend_config;
  PJRT_Bool has_result_sharding;
  struct JAX_CustomCallPartitioner_string result_sharding;
} JAX_CustomCallPartitioner_InferShardingFromOperands_Args;

typedef struct JAX_CustomCallPartitioner_PropagateUserSharding_Args {
  struct JAX_CustomCallPartitioner_version_and_error header;
  struct JAX_CustomCallPartitioner_string backend_config;
  struct JAX_CustomCallPartitioner_string result_shape;
  struct JAX_CustomCallPartitioner_string result_sharding;
} JAX_CustomCallPartitioner_PropagateUserSharding_Args;

typedef struct JAX_CustomCallPartitioner_Callbacks {
  int64_t version;
  void *private_data;
  void (*dtor)(struct JAX_CustomCallPartitioner_Callbacks *callbacks);
  void (*partition)(struct JAX_CustomCallPartitioner_Callbacks *callbacks,
                    struct JAX_CustomCallPartitioner_Partition_Args *args);
  void (*infer_sharding)(struct JAX_CustomCallPartitioner_Callbacks *callbacks,
                         struct JAX_CustomCallPartitioner_InferShardingFromOperands_Args *args);
  void (*propagate_user_sharding)(struct JAX_CustomCallPartitioner_Callbacks *callbacks,
                                  struct JAX_CustomCallPartitioner_PropagateUserSharding_Args *args);
  PJRT_Bool can_side_effecting_have_replicated_sharding;
} JAX_CustomCallPartitioner_Callbacks;

// The plugin keeps `callbacks`. There is no `extension_start`.
typedef struct PJRT_Register_Custom_Partitioner_Args {
  size_t struct_size;
  const char *name;
  size_t name_size;
  struct JAX_CustomCallPartitioner_Callbacks *callbacks;
} PJRT_Register_Custom_Partitioner_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Register_Custom_Partitioner_Args)(struct PJRT_Register_Custom_Partitioner_Args *args);

// Says that a target treats each index of its leading dimensions alone.
typedef struct PJRT_Register_Batch_Partitionable_Args {
  size_t struct_size;
  const char *name;
  size_t name_size;
} PJRT_Register_Batch_Partitionable_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Register_Batch_Partitionable_Args)(struct PJRT_Register_Batch_Partitionable_Args *args);

typedef struct PJRT_Custom_Partitioner_Extension {
  struct PJRT_Extension_Base base;
  PJRT_Slot_PJRT_Register_Custom_Partitioner_Args register_custom_partitioner;
  PJRT_Slot_PJRT_Register_Batch_Partitionable_Args register_batch_partitionable;
} PJRT_Custom_Partitioner_Extension;

typedef struct PJRT_FFI_Type_Info {
  void (*deleter)(void *object);
  void *serialize;
  void *deserialize;
} PJRT_FFI_Type_Info;

// Names a type of state or of user data. A `type_id` of 0 asks for a new one.
typedef struct PJRT_FFI_Type_Register_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const char *type_name;
  size_t type_name_size;
  int64_t type_id;
  struct PJRT_FFI_Type_Info *type_info;
} PJRT_FFI_Type_Register_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_FFI_Type_Register_Args)(struct PJRT_FFI_Type_Register_Args *args);

typedef struct PJRT_FFI_UserData {
  int64_t type_id;
  void *data;
} PJRT_FFI_UserData;

// Gives data to the handlers of the executions that have this context.
typedef struct PJRT_FFI_UserData_Add_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_ExecuteContext *context;
  struct PJRT_FFI_UserData user_data;
} PJRT_FFI_UserData_Add_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_FFI_UserData_Add_Args)(struct PJRT_FFI_UserData_Add_Args *args);

// `handler` is an [`XLA_FFI_Handler`](crate::xla_ffi::XLA_FFI_Handler). There is no `extension_start`.
typedef struct PJRT_FFI_Register_Handler_Args {
  size_t struct_size;
  const char *target_name;
  size_t target_name_size;
  void *handler;
  const char *platform_name;
  size_t platform_name_size;
  uint32_t traits;
} PJRT_FFI_Register_Handler_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_FFI_Register_Handler_Args)(struct PJRT_FFI_Register_Handler_Args *args);

typedef struct PJRT_FFI_Extension {
  struct PJRT_Extension_Base base;
  PJRT_Slot_PJRT_FFI_Type_Register_Args type_register;
  PJRT_Slot_PJRT_FFI_UserData_Add_Args user_data_add;
  PJRT_Slot_PJRT_FFI_Register_Handler_Args register_handler;
} PJRT_FFI_Extension;

// The version whose slots a plugin promises to have.
typedef struct PJRT_Api_Version {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  int major_version;
  int minor_version;
} PJRT_Api_Version;

typedef struct PJRT_Error_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Error *error;
} PJRT_Error_Destroy_Args;

typedef struct PJRT_Error_Message_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_Error *error;
  const char *message;
  size_t message_size;
} PJRT_Error_Message_Args;

typedef struct PJRT_Error_GetCode_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_Error *error;
  PJRT_Error_Code code;
} PJRT_Error_GetCode_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Error_GetCode_Args)(struct PJRT_Error_GetCode_Args *args);

typedef struct PJRT_Plugin_Initialize_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
} PJRT_Plugin_Initialize_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Plugin_Initialize_Args)(struct PJRT_Plugin_Initialize_Args *args);

typedef uint32_t PJRT_NamedValue_Type;
#define PJRT_NamedValue_Type_kString 0
#define PJRT_NamedValue_Type_kInt64 1
#define PJRT_NamedValue_Type_kInt64List 2
#define PJRT_NamedValue_Type_kFloat 3
#define PJRT_NamedValue_Type_kBool 4

typedef union PJRT_NamedValue_Union {
  const char *string_value;
  int64_t int64_value;
  const int64_t *int64_array_value;
  float float_value;
  PJRT_Bool bool_value;
} PJRT_NamedValue_Union;

// An option or attribute. `value_size` counts the bytes of a string or the items of a list, and is
// otherwise 1.
typedef struct PJRT_NamedValue {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const char *name;
  size_t name_size;
  PJRT_NamedValue_Type type;
  union PJRT_NamedValue_Union value;
  size_t value_size;
} PJRT_NamedValue;

// Hosts up to 0.70 declare 24 bytes, yet read `num_attributes`, which lies past them.
typedef struct PJRT_Plugin_Attributes_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_NamedValue *attributes;
  size_t num_attributes;
} PJRT_Plugin_Attributes_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Plugin_Attributes_Args)(struct PJRT_Plugin_Attributes_Args *args);

typedef struct PJRT_Event_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Event *event;
} PJRT_Event_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Event_Destroy_Args)(struct PJRT_Event_Destroy_Args *args);

typedef struct PJRT_Event_IsReady_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Event *event;
  PJRT_Bool is_ready;
} PJRT_Event_IsReady_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Event_IsReady_Args)(struct PJRT_Event_IsReady_Args *args);

// The slot returns a fresh copy of a ready event's error.
typedef struct PJRT_Event_Error_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Event *event;
} PJRT_Event_Error_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Event_Error_Args)(struct PJRT_Event_Error_Args *args);

typedef struct PJRT_Event_Await_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Event *event;
} PJRT_Event_Await_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Event_Await_Args)(struct PJRT_Event_Await_Args *args);

// Runs once, on any thread, and owns `error`.
typedef void (*PJRT_Event_OnReadyCallback)(struct PJRT_Error *error, void *user_arg);

typedef struct PJRT_Event_OnReady_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Event *event;
  PJRT_Event_OnReadyCallback callback;
  void *user_arg;
} PJRT_Event_OnReady_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Event_OnReady_Args)(struct PJRT_Event_OnReady_Args *args);

// Lets a host callback make an error that the plugin owns. Copies the message.
typedef struct PJRT_Error *(*PJRT_CallbackError)(PJRT_Error_Code code,
                                                 const char *message,
                                                 size_t message_size);

typedef void (*PJRT_KeyValueGetCallback_ValueDeleter)(char *value);

typedef struct PJRT_KeyValueGetCallback_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const char *key;
  size_t key_size;
  int timeout_in_ms;
  PJRT_CallbackError *callback_error;
  void *user_arg;
  char *value;
  size_t value_size;
  PJRT_KeyValueGetCallback_ValueDeleter value_deleter_callback;
} PJRT_KeyValueGetCallback_Args;

typedef struct PJRT_Error *(*PJRT_KeyValueGetCallback)(struct PJRT_KeyValueGetCallback_Args *args);

typedef struct PJRT_KeyValuePutCallback_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const char *key;
  size_t key_size;
  const char *value;
  size_t value_size;
  PJRT_CallbackError *callback_error;
  void *user_arg;
} PJRT_KeyValuePutCallback_Args;

typedef struct PJRT_Error *(*PJRT_KeyValuePutCallback)(struct PJRT_KeyValuePutCallback_Args *args);

typedef void (*PJRT_KeyValueTryGetCallback_ValueDeleter)(char *value);

typedef struct PJRT_KeyValueTryGetCallback_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const char *key;
  size_t key_size;
  PJRT_CallbackError *callback_error;
  void *user_arg;
  char *value;
  size_t value_size;
  PJRT_KeyValueTryGetCallback_ValueDeleter value_deleter_callback;
} PJRT_KeyValueTryGetCallback_Args;

typedef struct PJRT_Error *(*PJRT_KeyValueTryGetCallback)(struct PJRT_KeyValueTryGetCallback_Args *args);

// The `kv_*` fields hold garbage unless the option `num_nodes` is present.
typedef struct PJRT_Client_Create_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_NamedValue *create_options;
  size_t num_options;
  PJRT_KeyValueGetCallback kv_get_callback;
  void *kv_get_user_arg;
  PJRT_KeyValuePutCallback kv_put_callback;
  void *kv_put_user_arg;
  struct PJRT_Client *client;
  PJRT_KeyValueTryGetCallback kv_try_get_callback;
  void *kv_try_get_user_arg;
} PJRT_Client_Create_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_Create_Args)(struct PJRT_Client_Create_Args *args);

typedef struct PJRT_Client_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
} PJRT_Client_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_Destroy_Args)(struct PJRT_Client_Destroy_Args *args);

typedef struct PJRT_Client_PlatformName_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  const char *platform_name;
  size_t platform_name_size;
} PJRT_Client_PlatformName_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_PlatformName_Args)(struct PJRT_Client_PlatformName_Args *args);

typedef struct PJRT_Client_ProcessIndex_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  int process_index;
} PJRT_Client_ProcessIndex_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_ProcessIndex_Args)(struct PJRT_Client_ProcessIndex_Args *args);

typedef struct PJRT_Client_PlatformVersion_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  const char *platform_version;
  size_t platform_version_size;
} PJRT_Client_PlatformVersion_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_PlatformVersion_Args)(struct PJRT_Client_PlatformVersion_Args *args);

typedef struct PJRT_Client_Devices_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  struct PJRT_Device *const *devices;
  size_t num_devices;
} PJRT_Client_Devices_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_Devices_Args)(struct PJRT_Client_Devices_Args *args);

typedef struct PJRT_Client_AddressableDevices_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  struct PJRT_Device *const *addressable_devices;
  size_t num_addressable_devices;
} PJRT_Client_AddressableDevices_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_AddressableDevices_Args)(struct PJRT_Client_AddressableDevices_Args *args);

typedef struct PJRT_Client_LookupDevice_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  int id;
  struct PJRT_Device *device;
} PJRT_Client_LookupDevice_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_LookupDevice_Args)(struct PJRT_Client_LookupDevice_Args *args);

typedef struct PJRT_Client_LookupAddressableDevice_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  int local_hardware_id;
  struct PJRT_Device *addressable_device;
} PJRT_Client_LookupAddressableDevice_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_LookupAddressableDevice_Args)(struct PJRT_Client_LookupAddressableDevice_Args *args);

// A map, keyed by address, in which the host keeps its own data for a memory.
typedef struct PJRT_Memory_FunctionTable {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  size_t instance_struct_size;
  void *(*get_user_data)(struct PJRT_Memory *memory, const void *key);
  void (*set_user_data)(struct PJRT_Memory *memory,
                        const void *key,
                        void *data,
                        void (*dtor)(void *data));
} PJRT_Memory_FunctionTable;

// The head of every memory object. Hosts read it once a plugin reports 0.105 or later.
typedef struct PJRT_Memory {
  const struct PJRT_Memory_FunctionTable *vtable;
  int32_t local_device_id;
  int32_t memory_kind_id;
} PJRT_Memory;

typedef struct PJRT_Client_AddressableMemories_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  struct PJRT_Memory *const *addressable_memories;
  size_t num_addressable_memories;
} PJRT_Client_AddressableMemories_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_AddressableMemories_Args)(struct PJRT_Client_AddressableMemories_Args *args);

// A program and the name of its format: `mlir` (bytecode or text), `hlo` or `hlo_with_config`.
typedef struct PJRT_Program {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  char *code;
  size_t code_size;
  const char *format;
  size_t format_size;
} PJRT_Program;

// `compile_options` is an XLA `CompileOptionsProto`.
typedef struct PJRT_Client_Compile_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  const struct PJRT_Program *program;
  const char *compile_options;
  size_t compile_options_size;
  struct PJRT_LoadedExecutable *executable;
} PJRT_Client_Compile_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_Compile_Args)(struct PJRT_Client_Compile_Args *args);

// The plugin fills the host's array with device ids, replica by replica.
typedef struct PJRT_Client_DefaultDeviceAssignment_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  int num_replicas;
  int num_partitions;
  size_t default_assignment_size;
  int *default_assignment;
} PJRT_Client_DefaultDeviceAssignment_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_DefaultDeviceAssignment_Args)(struct PJRT_Client_DefaultDeviceAssignment_Args *args);

// The element type of a buffer. On the host, a type narrower than a byte takes a whole byte.
typedef uint32_t PJRT_Buffer_Type;
#define PJRT_Buffer_Type_INVALID 0
#define PJRT_Buffer_Type_PRED 1
#define PJRT_Buffer_Type_S8 2
#define PJRT_Buffer_Type_S16 3
#define PJRT_Buffer_Type_S32 4
#define PJRT_Buffer_Type_S64 5
#define PJRT_Buffer_Type_U8 6
#define PJRT_Buffer_Type_U16 7
#define PJRT_Buffer_Type_U32 8
#define PJRT_Buffer_Type_U64 9
#define PJRT_Buffer_Type_F16 10
#define PJRT_Buffer_Type_F32 11
#define PJRT_Buffer_Type_F64 12
#define PJRT_Buffer_Type_BF16 13
#define PJRT_Buffer_Type_C64 14
#define PJRT_Buffer_Type_C128 15
#define PJRT_Buffer_Type_F8E5M2 16
#define PJRT_Buffer_Type_F8E4M3FN 17
#define PJRT_Buffer_Type_F8E4M3B11FNUZ 18
#define PJRT_Buffer_Type_F8E5M2FNUZ 19
#define PJRT_Buffer_Type_F8E4M3FNUZ 20
#define PJRT_Buffer_Type_S4 21
#define PJRT_Buffer_Type_U4 22
#define PJRT_Buffer_Type_TOKEN 23
#define PJRT_Buffer_Type_S2 24
#define PJRT_Buffer_Type_U2 25
#define PJRT_Buffer_Type_F8E4M3 26
#define PJRT_Buffer_Type_F8E3M4 27
#define PJRT_Buffer_Type_F8E8M0FNU 28
#define PJRT_Buffer_Type_F4E2M1FN 29
#define PJRT_Buffer_Type_S1 30
#define PJRT_Buffer_Type_U1 31
#define PJRT_Buffer_Type_F6E2M3FN 32
#define PJRT_Buffer_Type_F6E3M2FN 33
#define PJRT_Buffer_Type_F8E5M3FNU 34

// How long the plugin may use the host's memory after an upload: for the call, until the transfer
// ends, or for the life of the buffer.
typedef uint32_t PJRT_HostBufferSemantics;
#define PJRT_HostBufferSemantics_kImmutableOnlyDuringCall 0
#define PJRT_HostBufferSemantics_kImmutableUntilTransferCompletes 1
#define PJRT_HostBufferSemantics_kImmutableZeroCopy 2
#define PJRT_HostBufferSemantics_kMutableZeroCopy 3

// An order of dimensions, fastest first, and optional tiles.
typedef struct PJRT_Buffer_MemoryLayout_Tiled {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const int64_t *minor_to_major;
  size_t minor_to_major_size;
  const int64_t *tile_dims;
  const size_t *tile_dim_sizes;
  size_t num_tiles;
} PJRT_Buffer_MemoryLayout_Tiled;

// A step in bytes for each dimension, of any sign.
typedef struct PJRT_Buffer_MemoryLayout_Strides {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const int64_t *byte_strides;
  size_t num_byte_strides;
} PJRT_Buffer_MemoryLayout_Strides;

typedef union PJRT_Buffer_MemoryLayout_Union {
  struct PJRT_Buffer_MemoryLayout_Tiled tiled;
  struct PJRT_Buffer_MemoryLayout_Strides strides;
} PJRT_Buffer_MemoryLayout_Union;

typedef uint32_t PJRT_Buffer_MemoryLayout_Type;
#define PJRT_Buffer_MemoryLayout_Type_Tiled 0
#define PJRT_Buffer_MemoryLayout_Type_Strides 1

// Where an array's elements lie. Hosts leave `struct_size` unset here.
typedef struct PJRT_Buffer_MemoryLayout {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  union PJRT_Buffer_MemoryLayout_Union value;
  PJRT_Buffer_MemoryLayout_Type type;
} PJRT_Buffer_MemoryLayout;

// `memory` wins over `device`. Without strides the data is dense and row-major.
typedef struct PJRT_Client_BufferFromHostBuffer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  const void *data;
  PJRT_Buffer_Type type;
  const int64_t *dims;
  size_t num_dims;
  const int64_t *byte_strides;
  size_t num_byte_strides;
  PJRT_HostBufferSemantics host_buffer_semantics;
  struct PJRT_Device *device;
  struct PJRT_Memory *memory;
  struct PJRT_Buffer_MemoryLayout *device_layout;
  struct PJRT_Event *done_with_host_buffer;
  struct PJRT_Buffer *buffer;
} PJRT_Client_BufferFromHostBuffer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_BufferFromHostBuffer_Args)(struct PJRT_Client_BufferFromHostBuffer_Args *args);

typedef struct PJRT_DeviceDescription_Id_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_DeviceDescription *device_description;
  int id;
} PJRT_DeviceDescription_Id_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_DeviceDescription_Id_Args)(struct PJRT_DeviceDescription_Id_Args *args);

typedef struct PJRT_DeviceDescription_ProcessIndex_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_DeviceDescription *device_description;
  int process_index;
} PJRT_DeviceDescription_ProcessIndex_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_DeviceDescription_ProcessIndex_Args)(struct PJRT_DeviceDescription_ProcessIndex_Args *args);

typedef struct PJRT_DeviceDescription_Attributes_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_DeviceDescription *device_description;
  size_t num_attributes;
  const struct PJRT_NamedValue *attributes;
} PJRT_DeviceDescription_Attributes_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_DeviceDescription_Attributes_Args)(struct PJRT_DeviceDescription_Attributes_Args *args);

typedef struct PJRT_DeviceDescription_Kind_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_DeviceDescription *device_description;
  const char *device_kind;
  size_t device_kind_size;
} PJRT_DeviceDescription_Kind_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_DeviceDescription_Kind_Args)(struct PJRT_DeviceDescription_Kind_Args *args);

typedef struct PJRT_DeviceDescription_DebugString_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_DeviceDescription *device_description;
  const char *debug_string;
  size_t debug_string_size;
} PJRT_DeviceDescription_DebugString_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_DeviceDescription_DebugString_Args)(struct PJRT_DeviceDescription_DebugString_Args *args);

typedef struct PJRT_DeviceDescription_ToString_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_DeviceDescription *device_description;
  const char *to_string;
  size_t to_string_size;
} PJRT_DeviceDescription_ToString_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_DeviceDescription_ToString_Args)(struct PJRT_DeviceDescription_ToString_Args *args);

typedef struct PJRT_Device_GetDescription_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
  struct PJRT_DeviceDescription *device_description;
} PJRT_Device_GetDescription_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_GetDescription_Args)(struct PJRT_Device_GetDescription_Args *args);

typedef struct PJRT_Device_IsAddressable_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
  PJRT_Bool is_addressable;
} PJRT_Device_IsAddressable_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_IsAddressable_Args)(struct PJRT_Device_IsAddressable_Args *args);

typedef struct PJRT_Device_LocalHardwareId_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
  int local_hardware_id;
} PJRT_Device_LocalHardwareId_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_LocalHardwareId_Args)(struct PJRT_Device_LocalHardwareId_Args *args);

typedef struct PJRT_Device_AddressableMemories_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
  struct PJRT_Memory *const *memories;
  size_t num_memories;
} PJRT_Device_AddressableMemories_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_AddressableMemories_Args)(struct PJRT_Device_AddressableMemories_Args *args);

typedef struct PJRT_Device_DefaultMemory_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
  struct PJRT_Memory *memory;
} PJRT_Device_DefaultMemory_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_DefaultMemory_Args)(struct PJRT_Device_DefaultMemory_Args *args);

// Only `bytes_in_use` is required.
typedef struct PJRT_Device_MemoryStats_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
  int64_t bytes_in_use;
  int64_t peak_bytes_in_use;
  PJRT_Bool peak_bytes_in_use_is_set;
  int64_t num_allocs;
  PJRT_Bool num_allocs_is_set;
  int64_t largest_alloc_size;
  PJRT_Bool largest_alloc_size_is_set;
  int64_t bytes_limit;
  PJRT_Bool bytes_limit_is_set;
  int64_t bytes_reserved;
  PJRT_Bool bytes_reserved_is_set;
  int64_t peak_bytes_reserved;
  PJRT_Bool peak_bytes_reserved_is_set;
  int64_t bytes_reservable_limit;
  PJRT_Bool bytes_reservable_limit_is_set;
  int64_t largest_free_block_bytes;
  PJRT_Bool largest_free_block_bytes_is_set;
  int64_t pool_bytes;
  PJRT_Bool pool_bytes_is_set;
  int64_t peak_pool_bytes;
  PJRT_Bool peak_pool_bytes_is_set;
  int64_t peak_allocated_bytes;
  PJRT_Bool peak_allocated_bytes_is_set;
} PJRT_Device_MemoryStats_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_MemoryStats_Args)(struct PJRT_Device_MemoryStats_Args *args);

typedef struct PJRT_Memory_Id_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Memory *memory;
  int id;
} PJRT_Memory_Id_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Memory_Id_Args)(struct PJRT_Memory_Id_Args *args);

typedef struct PJRT_Memory_Kind_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Memory *memory;
  const char *kind;
  size_t kind_size;
} PJRT_Memory_Kind_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Memory_Kind_Args)(struct PJRT_Memory_Kind_Args *args);

typedef struct PJRT_Memory_DebugString_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Memory *memory;
  const char *debug_string;
  size_t debug_string_size;
} PJRT_Memory_DebugString_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Memory_DebugString_Args)(struct PJRT_Memory_DebugString_Args *args);

typedef struct PJRT_Memory_ToString_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Memory *memory;
  const char *to_string;
  size_t to_string_size;
} PJRT_Memory_ToString_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Memory_ToString_Args)(struct PJRT_Memory_ToString_Args *args);

typedef struct PJRT_Memory_AddressableByDevices_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Memory *memory;
  struct PJRT_Device *const *devices;
  size_t num_devices;
} PJRT_Memory_AddressableByDevices_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Memory_AddressableByDevices_Args)(struct PJRT_Memory_AddressableByDevices_Args *args);

typedef struct PJRT_Executable_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
} PJRT_Executable_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_Destroy_Args)(struct PJRT_Executable_Destroy_Args *args);

typedef struct PJRT_Executable_Name_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  const char *executable_name;
  size_t executable_name_size;
} PJRT_Executable_Name_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_Name_Args)(struct PJRT_Executable_Name_Args *args);

typedef struct PJRT_Executable_NumReplicas_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_replicas;
} PJRT_Executable_NumReplicas_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_NumReplicas_Args)(struct PJRT_Executable_NumReplicas_Args *args);

typedef struct PJRT_Executable_NumPartitions_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_partitions;
} PJRT_Executable_NumPartitions_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_NumPartitions_Args)(struct PJRT_Executable_NumPartitions_Args *args);

typedef struct PJRT_Executable_NumOutputs_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_outputs;
} PJRT_Executable_NumOutputs_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_NumOutputs_Args)(struct PJRT_Executable_NumOutputs_Args *args);

typedef struct PJRT_Executable_SizeOfGeneratedCodeInBytes_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  int64_t size_in_bytes;
} PJRT_Executable_SizeOfGeneratedCodeInBytes_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_SizeOfGeneratedCodeInBytes_Args)(struct PJRT_Executable_SizeOfGeneratedCodeInBytes_Args *args);

typedef struct PJRT_Executable_GetCostAnalysis_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_properties;
  const struct PJRT_NamedValue *properties;
} PJRT_Executable_GetCostAnalysis_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_GetCostAnalysis_Args)(struct PJRT_Executable_GetCostAnalysis_Args *args);

typedef struct PJRT_Executable_OutputMemoryKinds_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_outputs;
  const char *const *memory_kinds;
  const size_t *memory_kind_sizes;
} PJRT_Executable_OutputMemoryKinds_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_OutputMemoryKinds_Args)(struct PJRT_Executable_OutputMemoryKinds_Args *args);

// Called twice: with `program.code` null for the size, then to fill it.
typedef struct PJRT_Executable_OptimizedProgram_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  struct PJRT_Program *program;
} PJRT_Executable_OptimizedProgram_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_OptimizedProgram_Args)(struct PJRT_Executable_OptimizedProgram_Args *args);

typedef struct PJRT_Executable_Serialize_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_Executable *executable;
  const char *serialized_bytes;
  size_t serialized_bytes_size;
  struct PJRT_SerializedExecutable *serialized_executable;
  void (*serialized_executable_deleter)(struct PJRT_SerializedExecutable *exec);
} PJRT_Executable_Serialize_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_Serialize_Args)(struct PJRT_Executable_Serialize_Args *args);

typedef struct PJRT_LoadedExecutable_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_LoadedExecutable *executable;
} PJRT_LoadedExecutable_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_LoadedExecutable_Destroy_Args)(struct PJRT_LoadedExecutable_Destroy_Args *args);

typedef struct PJRT_LoadedExecutable_GetExecutable_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_LoadedExecutable *loaded_executable;
  struct PJRT_Executable *executable;
} PJRT_LoadedExecutable_GetExecutable_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_LoadedExecutable_GetExecutable_Args)(struct PJRT_LoadedExecutable_GetExecutable_Args *args);

typedef struct PJRT_LoadedExecutable_AddressableDevices_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_LoadedExecutable *executable;
  struct PJRT_Device *const *addressable_devices;
  size_t num_addressable_devices;
} PJRT_LoadedExecutable_AddressableDevices_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_LoadedExecutable_AddressableDevices_Args)(struct PJRT_LoadedExecutable_AddressableDevices_Args *args);

typedef struct PJRT_LoadedExecutable_Delete_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_LoadedExecutable *executable;
} PJRT_LoadedExecutable_Delete_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_LoadedExecutable_Delete_Args)(struct PJRT_LoadedExecutable_Delete_Args *args);

typedef struct PJRT_LoadedExecutable_IsDeleted_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_LoadedExecutable *executable;
  PJRT_Bool is_deleted;
} PJRT_LoadedExecutable_IsDeleted_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_LoadedExecutable_IsDeleted_Args)(struct PJRT_LoadedExecutable_IsDeleted_Args *args);

// Bytes whose receiver calls `deleter` when done.
typedef struct PJRT_Chunk {
  void *data;
  size_t size;
  void (*deleter)(void *data, void *deleter_arg);
  void *deleter_arg;
} PJRT_Chunk;

// Gives the host the value of a `send`.
typedef struct PJRT_Error *(*PJRT_SendCallback)(struct PJRT_Chunk *chunk,
                                                PJRT_CallbackError *callback_error,
                                                size_t total_size_in_bytes,
                                                bool done,
                                                void *user_arg);

typedef struct PJRT_SendCallbackInfo {
  int64_t channel_id;
  void *user_arg;
  PJRT_SendCallback send_callback;
} PJRT_SendCallbackInfo;

// Asks the host for the value of a `recv`. The host destroys the stream.
typedef void (*PJRT_RecvCallback)(struct PJRT_CopyToDeviceStream *stream, void *user_arg);

typedef struct PJRT_RecvCallbackInfo {
  int64_t channel_id;
  void *user_arg;
  PJRT_RecvCallback recv_callback;
} PJRT_RecvCallbackInfo;

typedef void (*PJRT_HloOutputCallback)(int64_t replica_id,
                                       int64_t partition_id,
                                       const void *data,
                                       const int64_t *shape_dims,
                                       size_t shape_num_dims,
                                       PJRT_Buffer_Type shape_element_type,
                                       int64_t operand_index,
                                       void *user_arg);

typedef struct PJRT_HloOutputCallbackInfo {
  void *user_arg;
  PJRT_HloOutputCallback callback;
  int64_t callback_id;
  size_t num_operands;
} PJRT_HloOutputCallbackInfo;

// The callback lists have one row for each device of the call.
typedef struct PJRT_ExecuteOptions {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_SendCallbackInfo **send_callbacks;
  struct PJRT_RecvCallbackInfo **recv_callbacks;
  size_t num_send_ops;
  size_t num_recv_ops;
  int launch_id;
  const int64_t *non_donatable_input_indices;
  size_t num_non_donatable_input_indices;
  struct PJRT_ExecuteContext *context;
  const char *call_location;
  size_t num_tasks;
  int *task_ids;
  int64_t *incarnation_ids;
  struct PJRT_MultiSlice_Config *multi_slice_config;
  PJRT_Bool use_major_to_minor_data_layout_for_callbacks;
  struct PJRT_HloOutputCallbackInfo *hlo_output_callbacks;
  size_t num_hlo_output_callbacks;
  const struct PJRT_NamedValue *custom_options;
  size_t num_custom_options;
} PJRT_ExecuteOptions;

// Each list has one row for each device. The host allocates the rows that the plugin fills.
typedef struct PJRT_LoadedExecutable_Execute_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_LoadedExecutable *executable;
  struct PJRT_ExecuteOptions *options;
  struct PJRT_Buffer *const *const *argument_lists;
  size_t num_devices;
  size_t num_args;
  struct PJRT_Buffer **const *output_lists;
  struct PJRT_Event **device_complete_events;
  struct PJRT_Device *execute_device;
} PJRT_LoadedExecutable_Execute_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_LoadedExecutable_Execute_Args)(struct PJRT_LoadedExecutable_Execute_Args *args);

typedef struct PJRT_LoadOptions {
  size_t struct_size;
  const int32_t *computation_origin;
  size_t computation_origin_size;
  struct PJRT_MultiSlice_Config *multi_slice_config;
} PJRT_LoadOptions;

typedef struct PJRT_Executable_DeserializeAndLoad_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  const char *serialized_executable;
  size_t serialized_executable_size;
  struct PJRT_LoadedExecutable *loaded_executable;
  const char *overridden_serialized_compile_options;
  size_t overridden_serialized_compile_options_size;
  struct PJRT_LoadOptions *load_options;
} PJRT_Executable_DeserializeAndLoad_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_DeserializeAndLoad_Args)(struct PJRT_Executable_DeserializeAndLoad_Args *args);

typedef struct PJRT_LoadedExecutable_Fingerprint_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_LoadedExecutable *executable;
  const char *executable_fingerprint;
  size_t executable_fingerprint_size;
} PJRT_LoadedExecutable_Fingerprint_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_LoadedExecutable_Fingerprint_Args)(struct PJRT_LoadedExecutable_Fingerprint_Args *args);

typedef struct PJRT_Buffer_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
} PJRT_Buffer_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_Destroy_Args)(struct PJRT_Buffer_Destroy_Args *args);

typedef struct PJRT_Buffer_ElementType_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  PJRT_Buffer_Type type;
} PJRT_Buffer_ElementType_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_ElementType_Args)(struct PJRT_Buffer_ElementType_Args *args);

typedef struct PJRT_Buffer_Dimensions_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  const int64_t *dims;
  size_t num_dims;
} PJRT_Buffer_Dimensions_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_Dimensions_Args)(struct PJRT_Buffer_Dimensions_Args *args);

typedef struct PJRT_Buffer_UnpaddedDimensions_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  const int64_t *unpadded_dims;
  size_t num_dims;
} PJRT_Buffer_UnpaddedDimensions_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_UnpaddedDimensions_Args)(struct PJRT_Buffer_UnpaddedDimensions_Args *args);

typedef struct PJRT_Buffer_DynamicDimensionIndices_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  const size_t *dynamic_dim_indices;
  size_t num_dynamic_dims;
} PJRT_Buffer_DynamicDimensionIndices_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_DynamicDimensionIndices_Args)(struct PJRT_Buffer_DynamicDimensionIndices_Args *args);

typedef struct PJRT_Buffer_GetMemoryLayout_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  struct PJRT_Buffer_MemoryLayout layout;
} PJRT_Buffer_GetMemoryLayout_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_GetMemoryLayout_Args)(struct PJRT_Buffer_GetMemoryLayout_Args *args);

typedef struct PJRT_Buffer_OnDeviceSizeInBytes_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  size_t on_device_size_in_bytes;
} PJRT_Buffer_OnDeviceSizeInBytes_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_OnDeviceSizeInBytes_Args)(struct PJRT_Buffer_OnDeviceSizeInBytes_Args *args);

typedef struct PJRT_Buffer_Device_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  struct PJRT_Device *device;
} PJRT_Buffer_Device_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_Device_Args)(struct PJRT_Buffer_Device_Args *args);

typedef struct PJRT_Buffer_Memory_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  struct PJRT_Memory *memory;
} PJRT_Buffer_Memory_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_Memory_Args)(struct PJRT_Buffer_Memory_Args *args);

typedef struct PJRT_Buffer_Delete_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
} PJRT_Buffer_Delete_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_Delete_Args)(struct PJRT_Buffer_Delete_Args *args);

typedef struct PJRT_Buffer_IsDeleted_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  PJRT_Bool is_deleted;
} PJRT_Buffer_IsDeleted_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_IsDeleted_Args)(struct PJRT_Buffer_IsDeleted_Args *args);

typedef struct PJRT_Buffer_CopyToDevice_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  struct PJRT_Device *dst_device;
  struct PJRT_Buffer *dst_buffer;
} PJRT_Buffer_CopyToDevice_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_CopyToDevice_Args)(struct PJRT_Buffer_CopyToDevice_Args *args);

// With `dst` null, the slot only sets `dst_size`.
typedef struct PJRT_Buffer_ToHostBuffer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *src;
  struct PJRT_Buffer_MemoryLayout *host_layout;
  void *dst;
  size_t dst_size;
  struct PJRT_Event *event;
} PJRT_Buffer_ToHostBuffer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_ToHostBuffer_Args)(struct PJRT_Buffer_ToHostBuffer_Args *args);

typedef struct PJRT_Buffer_IsOnCpu_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  PJRT_Bool is_on_cpu;
} PJRT_Buffer_IsOnCpu_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_IsOnCpu_Args)(struct PJRT_Buffer_IsOnCpu_Args *args);

typedef struct PJRT_Buffer_ReadyEvent_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  struct PJRT_Event *event;
} PJRT_Buffer_ReadyEvent_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_ReadyEvent_Args)(struct PJRT_Buffer_ReadyEvent_Args *args);

typedef struct PJRT_Buffer_UnsafePointer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  size_t buffer_pointer;
} PJRT_Buffer_UnsafePointer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_UnsafePointer_Args)(struct PJRT_Buffer_UnsafePointer_Args *args);

typedef struct PJRT_Buffer_IncreaseExternalReferenceCount_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
} PJRT_Buffer_IncreaseExternalReferenceCount_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_IncreaseExternalReferenceCount_Args)(struct PJRT_Buffer_IncreaseExternalReferenceCount_Args *args);

typedef struct PJRT_Buffer_DecreaseExternalReferenceCount_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
} PJRT_Buffer_DecreaseExternalReferenceCount_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_DecreaseExternalReferenceCount_Args)(struct PJRT_Buffer_DecreaseExternalReferenceCount_Args *args);

typedef struct PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  void *device_memory_ptr;
} PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args)(struct PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args *args);

typedef struct PJRT_CopyToDeviceStream_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_CopyToDeviceStream *stream;
} PJRT_CopyToDeviceStream_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_CopyToDeviceStream_Destroy_Args)(struct PJRT_CopyToDeviceStream_Destroy_Args *args);

typedef struct PJRT_CopyToDeviceStream_AddChunk_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_CopyToDeviceStream *stream;
  struct PJRT_Chunk *chunk;
  struct PJRT_Event *transfer_complete;
} PJRT_CopyToDeviceStream_AddChunk_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_CopyToDeviceStream_AddChunk_Args)(struct PJRT_CopyToDeviceStream_AddChunk_Args *args);

typedef struct PJRT_CopyToDeviceStream_TotalBytes_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_CopyToDeviceStream *stream;
  int64_t total_bytes;
} PJRT_CopyToDeviceStream_TotalBytes_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_CopyToDeviceStream_TotalBytes_Args)(struct PJRT_CopyToDeviceStream_TotalBytes_Args *args);

typedef struct PJRT_CopyToDeviceStream_GranuleSize_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_CopyToDeviceStream *stream;
  int64_t granule_size_in_bytes;
} PJRT_CopyToDeviceStream_GranuleSize_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_CopyToDeviceStream_GranuleSize_Args)(struct PJRT_CopyToDeviceStream_GranuleSize_Args *args);

typedef struct PJRT_CopyToDeviceStream_CurrentBytes_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_CopyToDeviceStream *stream;
  int64_t current_bytes;
} PJRT_CopyToDeviceStream_CurrentBytes_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_CopyToDeviceStream_CurrentBytes_Args)(struct PJRT_CopyToDeviceStream_CurrentBytes_Args *args);

typedef struct PJRT_TopologyDescription_Create_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const char *topology_name;
  size_t topology_name_size;
  const struct PJRT_NamedValue *create_options;
  size_t num_options;
  struct PJRT_TopologyDescription *topology;
} PJRT_TopologyDescription_Create_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_Create_Args)(struct PJRT_TopologyDescription_Create_Args *args);

typedef struct PJRT_TopologyDescription_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_TopologyDescription *topology;
} PJRT_TopologyDescription_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_Destroy_Args)(struct PJRT_TopologyDescription_Destroy_Args *args);

typedef struct PJRT_TopologyDescription_PlatformName_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_TopologyDescription *topology;
  const char *platform_name;
  size_t platform_name_size;
} PJRT_TopologyDescription_PlatformName_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_PlatformName_Args)(struct PJRT_TopologyDescription_PlatformName_Args *args);

typedef struct PJRT_TopologyDescription_PlatformVersion_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_TopologyDescription *topology;
  const char *platform_version;
  size_t platform_version_size;
} PJRT_TopologyDescription_PlatformVersion_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_PlatformVersion_Args)(struct PJRT_TopologyDescription_PlatformVersion_Args *args);

typedef struct PJRT_TopologyDescription_GetDeviceDescriptions_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_TopologyDescription *topology;
  struct PJRT_DeviceDescription *const *descriptions;
  size_t num_descriptions;
} PJRT_TopologyDescription_GetDeviceDescriptions_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_GetDeviceDescriptions_Args)(struct PJRT_TopologyDescription_GetDeviceDescriptions_Args *args);

typedef struct PJRT_TopologyDescription_Serialize_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_TopologyDescription *topology;
  const char *serialized_bytes;
  size_t serialized_bytes_size;
  struct PJRT_SerializedTopology *serialized_topology;
  void (*serialized_topology_deleter)(struct PJRT_SerializedTopology *serialized_topology);
} PJRT_TopologyDescription_Serialize_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_Serialize_Args)(struct PJRT_TopologyDescription_Serialize_Args *args);

typedef struct PJRT_TopologyDescription_Attributes_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_TopologyDescription *topology;
  const struct PJRT_NamedValue *attributes;
  size_t num_attributes;
} PJRT_TopologyDescription_Attributes_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_Attributes_Args)(struct PJRT_TopologyDescription_Attributes_Args *args);

// Compiles for a topology; `client` may be null.
typedef struct PJRT_Compile_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_TopologyDescription *topology;
  const struct PJRT_Program *program;
  const char *compile_options;
  size_t compile_options_size;
  struct PJRT_Client *client;
  struct PJRT_Executable *executable;
} PJRT_Compile_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Compile_Args)(struct PJRT_Compile_Args *args);

typedef struct PJRT_Executable_OutputElementTypes_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  PJRT_Buffer_Type *output_types;
  size_t num_output_types;
} PJRT_Executable_OutputElementTypes_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_OutputElementTypes_Args)(struct PJRT_Executable_OutputElementTypes_Args *args);

// `dims` joins the dimensions of all outputs, and `dim_sizes` gives each one's rank.
typedef struct PJRT_Executable_OutputDimensions_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_outputs;
  const int64_t *dims;
  const size_t *dim_sizes;
} PJRT_Executable_OutputDimensions_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_OutputDimensions_Args)(struct PJRT_Executable_OutputDimensions_Args *args);

typedef struct PJRT_Buffer_CopyToMemory_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  struct PJRT_Memory *dst_memory;
  struct PJRT_Buffer *dst_buffer;
} PJRT_Buffer_CopyToMemory_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_CopyToMemory_Args)(struct PJRT_Buffer_CopyToMemory_Args *args);

// A buffer over device memory that the host owns.
typedef struct PJRT_Client_CreateViewOfDeviceBuffer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  void *device_buffer_ptr;
  const int64_t *dims;
  size_t num_dims;
  PJRT_Buffer_Type element_type;
  struct PJRT_Buffer_MemoryLayout *layout;
  struct PJRT_Device *device;
  void (*on_delete_callback)(void *device_buffer_ptr, void *user_arg);
  void *on_delete_callback_arg;
  ptrdiff_t stream;
  struct PJRT_Buffer *buffer;
  struct PJRT_Memory *memory;
  PJRT_Bool is_mutable;
} PJRT_Client_CreateViewOfDeviceBuffer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_CreateViewOfDeviceBuffer_Args)(struct PJRT_Client_CreateViewOfDeviceBuffer_Args *args);

typedef struct PJRT_Executable_Fingerprint_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  const char *executable_fingerprint;
  size_t executable_fingerprint_size;
} PJRT_Executable_Fingerprint_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_Fingerprint_Args)(struct PJRT_Executable_Fingerprint_Args *args);

typedef struct PJRT_Client_TopologyDescription_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  struct PJRT_TopologyDescription *topology;
} PJRT_Client_TopologyDescription_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_TopologyDescription_Args)(struct PJRT_Client_TopologyDescription_Args *args);

typedef struct PJRT_Executable_GetCompiledMemoryStats_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  int64_t generated_code_size_in_bytes;
  int64_t argument_size_in_bytes;
  int64_t output_size_in_bytes;
  int64_t alias_size_in_bytes;
  int64_t temp_size_in_bytes;
  int64_t host_generated_code_size_in_bytes;
  int64_t host_argument_size_in_bytes;
  int64_t host_output_size_in_bytes;
  int64_t host_alias_size_in_bytes;
  int64_t host_temp_size_in_bytes;
  int64_t peak_memory_in_bytes;
  int64_t total_size_in_bytes;
  int64_t total_allocation_bytes;
  int64_t indefinite_allocations;
  int64_t peak_unpadded_heap_bytes;
} PJRT_Executable_GetCompiledMemoryStats_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_GetCompiledMemoryStats_Args)(struct PJRT_Executable_GetCompiledMemoryStats_Args *args);

typedef struct PJRT_Memory_Kind_Id_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Memory *memory;
  int kind_id;
} PJRT_Memory_Kind_Id_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Memory_Kind_Id_Args)(struct PJRT_Memory_Kind_Id_Args *args);

typedef struct PJRT_ExecuteContext_Create_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_ExecuteContext *context;
} PJRT_ExecuteContext_Create_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_ExecuteContext_Create_Args)(struct PJRT_ExecuteContext_Create_Args *args);

typedef struct PJRT_ExecuteContext_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_ExecuteContext *context;
} PJRT_ExecuteContext_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_ExecuteContext_Destroy_Args)(struct PJRT_ExecuteContext_Destroy_Args *args);

typedef struct PJRT_Buffer_CopyRawToHost_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  void *dst;
  int64_t offset;
  int64_t transfer_size;
  struct PJRT_Event *event;
} PJRT_Buffer_CopyRawToHost_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_CopyRawToHost_Args)(struct PJRT_Buffer_CopyRawToHost_Args *args);

typedef struct PJRT_AsyncHostToDeviceTransferManager_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
} PJRT_AsyncHostToDeviceTransferManager_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_Destroy_Args)(struct PJRT_AsyncHostToDeviceTransferManager_Destroy_Args *args);

typedef struct PJRT_AsyncHostToDeviceTransferManager_TransferData_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
  int buffer_index;
  const void *data;
  int64_t offset;
  int64_t transfer_size;
  PJRT_Bool is_last_transfer;
  struct PJRT_Event *done_with_h2d_transfer;
} PJRT_AsyncHostToDeviceTransferManager_TransferData_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_TransferData_Args)(struct PJRT_AsyncHostToDeviceTransferManager_TransferData_Args *args);

typedef struct PJRT_ShapeSpec {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const int64_t *dims;
  size_t num_dims;
  PJRT_Buffer_Type element_type;
} PJRT_ShapeSpec;

typedef struct PJRT_Client_CreateBuffersForAsyncHostToDevice_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  struct PJRT_ShapeSpec *shape_specs;
  size_t num_shape_specs;
  struct PJRT_Buffer_MemoryLayout **device_layouts;
  size_t num_device_layouts;
  struct PJRT_Memory *memory;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
} PJRT_Client_CreateBuffersForAsyncHostToDevice_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_CreateBuffersForAsyncHostToDevice_Args)(struct PJRT_Client_CreateBuffersForAsyncHostToDevice_Args *args);

typedef struct PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
  int buffer_index;
  struct PJRT_Buffer *buffer_out;
} PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer_Args)(struct PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer_Args *args);

typedef struct PJRT_AsyncHostToDeviceTransferManager_Device_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
  struct PJRT_Device *device_out;
} PJRT_AsyncHostToDeviceTransferManager_Device_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_Device_Args)(struct PJRT_AsyncHostToDeviceTransferManager_Device_Args *args);

typedef struct PJRT_AsyncHostToDeviceTransferManager_BufferCount_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
  size_t buffer_count;
} PJRT_AsyncHostToDeviceTransferManager_BufferCount_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_BufferCount_Args)(struct PJRT_AsyncHostToDeviceTransferManager_BufferCount_Args *args);

typedef struct PJRT_AsyncHostToDeviceTransferManager_BufferSize_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
  int buffer_index;
  size_t buffer_size;
} PJRT_AsyncHostToDeviceTransferManager_BufferSize_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_BufferSize_Args)(struct PJRT_AsyncHostToDeviceTransferManager_BufferSize_Args *args);

typedef struct PJRT_AsyncHostToDeviceTransferManager_SetBufferError_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
  int buffer_index;
  PJRT_Error_Code error_code;
  const char *error_message;
  size_t error_message_size;
} PJRT_AsyncHostToDeviceTransferManager_SetBufferError_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_SetBufferError_Args)(struct PJRT_AsyncHostToDeviceTransferManager_SetBufferError_Args *args);

typedef struct PJRT_AsyncHostToDeviceTransferManager_AddMetadata_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
  const struct PJRT_NamedValue *transfer_metadata;
  size_t num_metadata;
} PJRT_AsyncHostToDeviceTransferManager_AddMetadata_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_AddMetadata_Args)(struct PJRT_AsyncHostToDeviceTransferManager_AddMetadata_Args *args);

typedef struct PJRT_Client_DmaMap_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  void *data;
  size_t size;
} PJRT_Client_DmaMap_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_DmaMap_Args)(struct PJRT_Client_DmaMap_Args *args);

typedef struct PJRT_Client_DmaUnmap_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  void *data;
} PJRT_Client_DmaUnmap_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_DmaUnmap_Args)(struct PJRT_Client_DmaUnmap_Args *args);

typedef struct PJRT_Client_CreateUninitializedBuffer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  const int64_t *shape_dims;
  size_t shape_num_dims;
  PJRT_Buffer_Type shape_element_type;
  struct PJRT_Buffer_MemoryLayout *shape_layout;
  struct PJRT_Device *device;
  struct PJRT_Memory *memory;
  struct PJRT_Buffer *buffer;
} PJRT_Client_CreateUninitializedBuffer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_CreateUninitializedBuffer_Args)(struct PJRT_Client_CreateUninitializedBuffer_Args *args);

typedef uint32_t PJRT_ProcessState;
#define PJRT_ProcessState_kUnspecified 0
#define PJRT_ProcessState_kUninitialized 1
#define PJRT_ProcessState_kDisconnected 2
#define PJRT_ProcessState_kConnected 3
#define PJRT_ProcessState_kError 4

typedef struct PJRT_ProcessInfo {
  size_t struct_size;
  int task_id;
  uint64_t incarnation_id;
  PJRT_ProcessState state;
  int error_code;
  const char *error_message;
  size_t error_message_size;
} PJRT_ProcessInfo;

typedef struct PJRT_Client_UpdateGlobalProcessInfo_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  struct PJRT_ProcessInfo *process_infos;
  size_t num_process_infos;
} PJRT_Client_UpdateGlobalProcessInfo_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_UpdateGlobalProcessInfo_Args)(struct PJRT_Client_UpdateGlobalProcessInfo_Args *args);

typedef struct PJRT_TopologyDescription_Deserialize_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const char *serialized_topology;
  size_t serialized_topology_size;
  struct PJRT_TopologyDescription *topology;
} PJRT_TopologyDescription_Deserialize_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_Deserialize_Args)(struct PJRT_TopologyDescription_Deserialize_Args *args);

// A placeholder, whose contents `PJRT_Client_FulfillAliasBuffer` supplies later.
typedef struct PJRT_Client_CreateAliasBuffer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  struct PJRT_Memory *memory;
  const int64_t *shape_dims;
  size_t shape_num_dims;
  PJRT_Buffer_Type shape_element_type;
  struct PJRT_Buffer_MemoryLayout *shape_layout;
  struct PJRT_Buffer *alias_buffer;
  struct PJRT_FulfillAliasBufferCallback *fulfill_alias_buffer_cb;
} PJRT_Client_CreateAliasBuffer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_CreateAliasBuffer_Args)(struct PJRT_Client_CreateAliasBuffer_Args *args);

typedef struct PJRT_Client_FulfillAliasBuffer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  struct PJRT_Buffer *buffer;
  PJRT_Error_Code status_code;
  const char *error_message;
  size_t error_message_size;
  struct PJRT_FulfillAliasBufferCallback *fulfill_alias_buffer_cb;
} PJRT_Client_FulfillAliasBuffer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_FulfillAliasBuffer_Args)(struct PJRT_Client_FulfillAliasBuffer_Args *args);

typedef struct PJRT_LoadedExecutable_GetDeviceAssignment_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_LoadedExecutable *executable;
  const char *serialized_bytes;
  size_t serialized_bytes_size;
  struct PJRT_DeviceAssignmentSerialized *serialized_device_assignment;
  void (*serialized_device_assignment_deleter)(struct PJRT_DeviceAssignmentSerialized *da);
} PJRT_LoadedExecutable_GetDeviceAssignment_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_LoadedExecutable_GetDeviceAssignment_Args)(struct PJRT_LoadedExecutable_GetDeviceAssignment_Args *args);

// A buffer with a shape but no memory, which fails whatever uses it.
typedef struct PJRT_Client_CreateErrorBuffer_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  PJRT_Error_Code error_code;
  const char *error_message;
  size_t error_message_size;
  const int64_t *shape_dims;
  size_t shape_num_dims;
  PJRT_Buffer_Type shape_element_type;
  struct PJRT_Buffer_MemoryLayout *shape_layout;
  struct PJRT_Memory *memory;
  struct PJRT_Buffer *buffer;
  const struct PJRT_NamedValue *payload;
  size_t num_payload;
  struct PJRT_Buffer_MemoryLayout *device_layout;
} PJRT_Client_CreateErrorBuffer_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_CreateErrorBuffer_Args)(struct PJRT_Client_CreateErrorBuffer_Args *args);

typedef struct PJRT_AsyncHostToDeviceTransferManager_TransferLiteral_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncHostToDeviceTransferManager *transfer_manager;
  int buffer_index;
  const void *data;
  const int64_t *shape_dims;
  size_t shape_num_dims;
  PJRT_Buffer_Type shape_element_type;
  struct PJRT_Buffer_MemoryLayout *shape_layout;
  struct PJRT_Event *done_with_h2d_transfer;
} PJRT_AsyncHostToDeviceTransferManager_TransferLiteral_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_TransferLiteral_Args)(struct PJRT_AsyncHostToDeviceTransferManager_TransferLiteral_Args *args);

typedef struct PJRT_Buffer_CopyRawToHostFuture_Callback_Args {
  size_t struct_size;
  void *callback_data;
  PJRT_Error_Code error_code;
  const char *error_message;
  size_t error_message_size;
  void *dst;
} PJRT_Buffer_CopyRawToHostFuture_Callback_Args;

// A raw copy whose destination the host supplies later, through the callback.
typedef struct PJRT_Buffer_CopyRawToHostFuture_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  int64_t offset;
  int64_t transfer_size;
  struct PJRT_Event *event;
  void *callback_data;
  void (*future_ready_callback)(struct PJRT_Buffer_CopyRawToHostFuture_Callback_Args *args);
} PJRT_Buffer_CopyRawToHostFuture_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_CopyRawToHostFuture_Args)(struct PJRT_Buffer_CopyRawToHostFuture_Args *args);

typedef struct PJRT_Device_PoisonExecution_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
  int32_t launch_id;
  PJRT_Error_Code error_code;
  const char *error_message;
  size_t error_message_size;
  PJRT_Bool poisoned;
  const struct PJRT_NamedValue *payload;
  size_t num_payload;
} PJRT_Device_PoisonExecution_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_PoisonExecution_Args)(struct PJRT_Device_PoisonExecution_Args *args);

typedef struct PJRT_Device_CreateAsyncTrackingEvent_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
  const char *description;
  size_t description_size;
  struct PJRT_AsyncTrackingEvent *event;
} PJRT_Device_CreateAsyncTrackingEvent_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_CreateAsyncTrackingEvent_Args)(struct PJRT_Device_CreateAsyncTrackingEvent_Args *args);

typedef struct PJRT_AsyncTrackingEvent_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_AsyncTrackingEvent *event;
} PJRT_AsyncTrackingEvent_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_AsyncTrackingEvent_Destroy_Args)(struct PJRT_AsyncTrackingEvent_Destroy_Args *args);

typedef struct PJRT_Executable_GetCompileOptions_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  const char *serialized_bytes;
  size_t serialized_bytes_size;
  struct PJRT_SerializedCompileOptions *serialized_compile_options;
  void (*serialized_compile_options_deleter)(struct PJRT_SerializedCompileOptions *options);
} PJRT_Executable_GetCompileOptions_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_GetCompileOptions_Args)(struct PJRT_Executable_GetCompileOptions_Args *args);

typedef struct PJRT_Buffer_DonateWithControlDependency_Callback_Args {
  size_t struct_size;
  void *callback_data;
  PJRT_Error_Code error_code;
  const char *error_message;
  size_t error_message_size;
} PJRT_Buffer_DonateWithControlDependency_Callback_Args;

// Moves the contents to a new buffer, which is not ready until the host calls back.
typedef struct PJRT_Buffer_DonateWithControlDependency_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  void *callback_data;
  void (*dependency_ready_callback)(struct PJRT_Buffer_DonateWithControlDependency_Callback_Args *args);
  struct PJRT_Buffer *out_buffer;
} PJRT_Buffer_DonateWithControlDependency_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_DonateWithControlDependency_Args)(struct PJRT_Buffer_DonateWithControlDependency_Args *args);

typedef struct PJRT_Event_Create_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Event *event;
} PJRT_Event_Create_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Event_Create_Args)(struct PJRT_Event_Create_Args *args);

typedef struct PJRT_Event_Set_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Event *event;
  PJRT_Error_Code error_code;
  const char *error_message;
  size_t error_message_size;
} PJRT_Event_Set_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Event_Set_Args)(struct PJRT_Event_Set_Args *args);

typedef struct PJRT_Device_GetAttributes_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
  const struct PJRT_NamedValue *attributes;
  size_t num_attributes;
  struct PJRT_Device_Attributes *device_attributes;
  void (*attributes_deleter)(struct PJRT_Device_Attributes *device_attributes);
} PJRT_Device_GetAttributes_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_GetAttributes_Args)(struct PJRT_Device_GetAttributes_Args *args);

typedef struct PJRT_Client_Load_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  struct PJRT_Executable *executable;
  const char *compile_options;
  size_t compile_options_size;
  struct PJRT_LoadedExecutable *loaded_executable;
} PJRT_Client_Load_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Client_Load_Args)(struct PJRT_Client_Load_Args *args);

typedef struct PJRT_LogicalDeviceIds {
  int replica;
  int partition;
} PJRT_LogicalDeviceIds;

typedef struct PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_LoadedExecutable *executable;
  struct PJRT_LogicalDeviceIds *addressable_device_logical_ids;
  size_t num_addressable_device_logical_ids;
} PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args)(struct PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args *args);

typedef struct PJRT_Buffer_Bitcast_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  PJRT_Buffer_Type element_type;
  const int64_t *dims;
  size_t num_dims;
  struct PJRT_Buffer_MemoryLayout *device_layout;
  struct PJRT_Buffer *out_buffer;
} PJRT_Buffer_Bitcast_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Buffer_Bitcast_Args)(struct PJRT_Buffer_Bitcast_Args *args);

typedef struct PJRT_Error_ForEachPayload_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_Error *error;
  PJRT_Error_PayloadVisitor visitor;
  void *user_arg;
} PJRT_Error_ForEachPayload_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Error_ForEachPayload_Args)(struct PJRT_Error_ForEachPayload_Args *args);

typedef struct PJRT_TopologyDescription_Fingerprint_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_TopologyDescription *topology;
  uint64_t fingerprint;
} PJRT_TopologyDescription_Fingerprint_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_Fingerprint_Args)(struct PJRT_TopologyDescription_Fingerprint_Args *args);

typedef struct PJRT_Executable_ParameterMemoryKinds_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_parameters;
  const char *const *memory_kinds;
  const size_t *memory_kind_sizes;
} PJRT_Executable_ParameterMemoryKinds_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Executable_ParameterMemoryKinds_Args)(struct PJRT_Executable_ParameterMemoryKinds_Args *args);

typedef struct PJRT_Device_ClearMemoryStats_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Device *device;
} PJRT_Device_ClearMemoryStats_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Device_ClearMemoryStats_Args)(struct PJRT_Device_ClearMemoryStats_Args *args);

typedef struct PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_TopologyDescription *topology;
  int memory_space_kind_id;
  const int64_t *dims;
  size_t num_dims;
  PJRT_Buffer_Type element_type;
  const struct PJRT_Buffer_MemoryLayout *layout;
  const char *serialized_shape;
  size_t serialized_shape_size;
  void (*serialized_shape_deleter)(const char *data);
} PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace_Args)(struct PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace_Args *args);

typedef struct PJRT_TopologyDescription_GetMemorySpaceKindIds_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_TopologyDescription *topology;
  const int *memory_space_kind_ids;
  size_t num_memory_space_kind_ids;
} PJRT_TopologyDescription_GetMemorySpaceKindIds_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_TopologyDescription_GetMemorySpaceKindIds_Args)(struct PJRT_TopologyDescription_GetMemorySpaceKindIds_Args *args);

// The table that `GetPjrtApi` returns. An older plugin's table is shorter: see `struct_size`.
typedef struct PJRT_Api {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Api_Version pjrt_api_version;
  void (*PJRT_Error_Destroy)(struct PJRT_Error_Destroy_Args *args);
  void (*PJRT_Error_Message)(struct PJRT_Error_Message_Args *args);
  PJRT_Slot_PJRT_Error_GetCode_Args PJRT_Error_GetCode;
  PJRT_Slot_PJRT_Plugin_Initialize_Args PJRT_Plugin_Initialize;
  PJRT_Slot_PJRT_Plugin_Attributes_Args PJRT_Plugin_Attributes;
  PJRT_Slot_PJRT_Event_Destroy_Args PJRT_Event_Destroy;
  PJRT_Slot_PJRT_Event_IsReady_Args PJRT_Event_IsReady;
  PJRT_Slot_PJRT_Event_Error_Args PJRT_Event_Error;
  PJRT_Slot_PJRT_Event_Await_Args PJRT_Event_Await;
  PJRT_Slot_PJRT_Event_OnReady_Args PJRT_Event_OnReady;
  PJRT_Slot_PJRT_Client_Create_Args PJRT_Client_Create;
  PJRT_Slot_PJRT_Client_Destroy_Args PJRT_Client_Destroy;
  PJRT_Slot_PJRT_Client_PlatformName_Args PJRT_Client_PlatformName;
  PJRT_Slot_PJRT_Client_ProcessIndex_Args PJRT_Client_ProcessIndex;
  PJRT_Slot_PJRT_Client_PlatformVersion_Args PJRT_Client_PlatformVersion;
  PJRT_Slot_PJRT_Client_Devices_Args PJRT_Client_Devices;
  PJRT_Slot_PJRT_Client_AddressableDevices_Args PJRT_Client_AddressableDevices;
  PJRT_Slot_PJRT_Client_LookupDevice_Args PJRT_Client_LookupDevice;
  PJRT_Slot_PJRT_Client_LookupAddressableDevice_Args PJRT_Client_LookupAddressableDevice;
  PJRT_Slot_PJRT_Client_AddressableMemories_Args PJRT_Client_AddressableMemories;
  PJRT_Slot_PJRT_Client_Compile_Args PJRT_Client_Compile;
  PJRT_Slot_PJRT_Client_DefaultDeviceAssignment_Args PJRT_Client_DefaultDeviceAssignment;
  PJRT_Slot_PJRT_Client_BufferFromHostBuffer_Args PJRT_Client_BufferFromHostBuffer;
  PJRT_Slot_PJRT_DeviceDescription_Id_Args PJRT_DeviceDescription_Id;
  PJRT_Slot_PJRT_DeviceDescription_ProcessIndex_Args PJRT_DeviceDescription_ProcessIndex;
  PJRT_Slot_PJRT_DeviceDescription_Attributes_Args PJRT_DeviceDescription_Attributes;
  PJRT_Slot_PJRT_DeviceDescription_Kind_Args PJRT_DeviceDescription_Kind;
  PJRT_Slot_PJRT_DeviceDescription_DebugString_Args PJRT_DeviceDescription_DebugString;
  PJRT_Slot_PJRT_DeviceDescription_ToString_Args PJRT_DeviceDescription_ToString;
  PJRT_Slot_PJRT_Device_GetDescription_Args PJRT_Device_GetDescription;
  PJRT_Slot_PJRT_Device_IsAddressable_Args PJRT_Device_IsAddressable;
  PJRT_Slot_PJRT_Device_LocalHardwareId_Args PJRT_Device_LocalHardwareId;
  PJRT_Slot_PJRT_Device_AddressableMemories_Args PJRT_Device_AddressableMemories;
  PJRT_Slot_PJRT_Device_DefaultMemory_Args PJRT_Device_DefaultMemory;
  PJRT_Slot_PJRT_Device_MemoryStats_Args PJRT_Device_MemoryStats;
  PJRT_Slot_PJRT_Memory_Id_Args PJRT_Memory_Id;
  PJRT_Slot_PJRT_Memory_Kind_Args PJRT_Memory_Kind;
  PJRT_Slot_PJRT_Memory_DebugString_Args PJRT_Memory_DebugString;
  PJRT_Slot_PJRT_Memory_ToString_Args PJRT_Memory_ToString;
  PJRT_Slot_PJRT_Memory_AddressableByDevices_Args PJRT_Memory_AddressableByDevices;
  PJRT_Slot_PJRT_Executable_Destroy_Args PJRT_Executable_Destroy;
  PJRT_Slot_PJRT_Executable_Name_Args PJRT_Executable_Name;
  PJRT_Slot_PJRT_Executable_NumReplicas_Args PJRT_Executable_NumReplicas;
  PJRT_Slot_PJRT_Executable_NumPartitions_Args PJRT_Executable_NumPartitions;
  PJRT_Slot_PJRT_Executable_NumOutputs_Args PJRT_Executable_NumOutputs;
  PJRT_Slot_PJRT_Executable_SizeOfGeneratedCodeInBytes_Args PJRT_Executable_SizeOfGeneratedCodeInBytes;
  PJRT_Slot_PJRT_Executable_GetCostAnalysis_Args PJRT_Executable_GetCostAnalysis;
  PJRT_Slot_PJRT_Executable_OutputMemoryKinds_Args PJRT_Executable_OutputMemoryKinds;
  PJRT_Slot_PJRT_Executable_OptimizedProgram_Args PJRT_Executable_OptimizedProgram;
  PJRT_Slot_PJRT_Executable_Serialize_Args PJRT_Executable_Serialize;
  PJRT_Slot_PJRT_LoadedExecutable_Destroy_Args PJRT_LoadedExecutable_Destroy;
  PJRT_Slot_PJRT_LoadedExecutable_GetExecutable_Args PJRT_LoadedExecutable_GetExecutable;
  PJRT_Slot_PJRT_LoadedExecutable_AddressableDevices_Args PJRT_LoadedExecutable_AddressableDevices;
  PJRT_Slot_PJRT_LoadedExecutable_Delete_Args PJRT_LoadedExecutable_Delete;
  PJRT_Slot_PJRT_LoadedExecutable_IsDeleted_Args PJRT_LoadedExecutable_IsDeleted;
  PJRT_Slot_PJRT_LoadedExecutable_Execute_Args PJRT_LoadedExecutable_Execute;
  PJRT_Slot_PJRT_Executable_DeserializeAndLoad_Args PJRT_Executable_DeserializeAndLoad;
  PJRT_Slot_PJRT_LoadedExecutable_Fingerprint_Args PJRT_LoadedExecutable_Fingerprint;
  PJRT_Slot_PJRT_Buffer_Destroy_Args PJRT_Buffer_Destroy;
  PJRT_Slot_PJRT_Buffer_ElementType_Args PJRT_Buffer_ElementType;
  PJRT_Slot_PJRT_Buffer_Dimensions_Args PJRT_Buffer_Dimensions;
  PJRT_Slot_PJRT_Buffer_UnpaddedDimensions_Args PJRT_Buffer_UnpaddedDimensions;
  PJRT_Slot_PJRT_Buffer_DynamicDimensionIndices_Args PJRT_Buffer_DynamicDimensionIndices;
  PJRT_Slot_PJRT_Buffer_GetMemoryLayout_Args PJRT_Buffer_GetMemoryLayout;
  PJRT_Slot_PJRT_Buffer_OnDeviceSizeInBytes_Args PJRT_Buffer_OnDeviceSizeInBytes;
  PJRT_Slot_PJRT_Buffer_Device_Args PJRT_Buffer_Device;
  PJRT_Slot_PJRT_Buffer_Memory_Args PJRT_Buffer_Memory;
  PJRT_Slot_PJRT_Buffer_Delete_Args PJRT_Buffer_Delete;
  PJRT_Slot_PJRT_Buffer_IsDeleted_Args PJRT_Buffer_IsDeleted;
  PJRT_Slot_PJRT_Buffer_CopyToDevice_Args PJRT_Buffer_CopyToDevice;
  PJRT_Slot_PJRT_Buffer_ToHostBuffer_Args PJRT_Buffer_ToHostBuffer;
  PJRT_Slot_PJRT_Buffer_IsOnCpu_Args PJRT_Buffer_IsOnCpu;
  PJRT_Slot_PJRT_Buffer_ReadyEvent_Args PJRT_Buffer_ReadyEvent;
  PJRT_Slot_PJRT_Buffer_UnsafePointer_Args PJRT_Buffer_UnsafePointer;
  PJRT_Slot_PJRT_Buffer_IncreaseExternalReferenceCount_Args PJRT_Buffer_IncreaseExternalReferenceCount;
  PJRT_Slot_PJRT_Buffer_DecreaseExternalReferenceCount_Args PJRT_Buffer_DecreaseExternalReferenceCount;
  PJRT_Slot_PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args PJRT_Buffer_OpaqueDeviceMemoryDataPointer;
  PJRT_Slot_PJRT_CopyToDeviceStream_Destroy_Args PJRT_CopyToDeviceStream_Destroy;
  PJRT_Slot_PJRT_CopyToDeviceStream_AddChunk_Args PJRT_CopyToDeviceStream_AddChunk;
  PJRT_Slot_PJRT_CopyToDeviceStream_TotalBytes_Args PJRT_CopyToDeviceStream_TotalBytes;
  PJRT_Slot_PJRT_CopyToDeviceStream_GranuleSize_Args PJRT_CopyToDeviceStream_GranuleSize;
  PJRT_Slot_PJRT_CopyToDeviceStream_CurrentBytes_Args PJRT_CopyToDeviceStream_CurrentBytes;
  PJRT_Slot_PJRT_TopologyDescription_Create_Args PJRT_TopologyDescription_Create;
  PJRT_Slot_PJRT_TopologyDescription_Destroy_Args PJRT_TopologyDescription_Destroy;
  PJRT_Slot_PJRT_TopologyDescription_PlatformName_Args PJRT_TopologyDescription_PlatformName;
  PJRT_Slot_PJRT_TopologyDescription_PlatformVersion_Args PJRT_TopologyDescription_PlatformVersion;
  PJRT_Slot_PJRT_TopologyDescription_GetDeviceDescriptions_Args PJRT_TopologyDescription_GetDeviceDescriptions;
  PJRT_Slot_PJRT_TopologyDescription_Serialize_Args PJRT_TopologyDescription_Serialize;
  PJRT_Slot_PJRT_TopologyDescription_Attributes_Args PJRT_TopologyDescription_Attributes;
  PJRT_Slot_PJRT_Compile_Args PJRT_Compile;
  PJRT_Slot_PJRT_Executable_OutputElementTypes_Args PJRT_Executable_OutputElementTypes;
  PJRT_Slot_PJRT_Executable_OutputDimensions_Args PJRT_Executable_OutputDimensions;
  PJRT_Slot_PJRT_Buffer_CopyToMemory_Args PJRT_Buffer_CopyToMemory;
  PJRT_Slot_PJRT_Client_CreateViewOfDeviceBuffer_Args PJRT_Client_CreateViewOfDeviceBuffer;
  PJRT_Slot_PJRT_Executable_Fingerprint_Args PJRT_Executable_Fingerprint;
  PJRT_Slot_PJRT_Client_TopologyDescription_Args PJRT_Client_TopologyDescription;
  PJRT_Slot_PJRT_Executable_GetCompiledMemoryStats_Args PJRT_Executable_GetCompiledMemoryStats;
  PJRT_Slot_PJRT_Memory_Kind_Id_Args PJRT_Memory_Kind_Id;
  PJRT_Slot_PJRT_ExecuteContext_Create_Args PJRT_ExecuteContext_Create;
  PJRT_Slot_PJRT_ExecuteContext_Destroy_Args PJRT_ExecuteContext_Destroy;
  PJRT_Slot_PJRT_Buffer_CopyRawToHost_Args PJRT_Buffer_CopyRawToHost;
  PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_Destroy_Args PJRT_AsyncHostToDeviceTransferManager_Destroy;
  PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_TransferData_Args PJRT_AsyncHostToDeviceTransferManager_TransferData;
  PJRT_Slot_PJRT_Client_CreateBuffersForAsyncHostToDevice_Args PJRT_Client_CreateBuffersForAsyncHostToDevice;
  PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer_Args PJRT_AsyncHostToDeviceTransferManager_RetrieveBuffer;
  PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_Device_Args PJRT_AsyncHostToDeviceTransferManager_Device;
  PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_BufferCount_Args PJRT_AsyncHostToDeviceTransferManager_BufferCount;
  PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_BufferSize_Args PJRT_AsyncHostToDeviceTransferManager_BufferSize;
  PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_SetBufferError_Args PJRT_AsyncHostToDeviceTransferManager_SetBufferError;
  PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_AddMetadata_Args PJRT_AsyncHostToDeviceTransferManager_AddMetadata;
  PJRT_Slot_PJRT_Client_DmaMap_Args PJRT_Client_DmaMap;
  PJRT_Slot_PJRT_Client_DmaUnmap_Args PJRT_Client_DmaUnmap;
  PJRT_Slot_PJRT_Client_CreateUninitializedBuffer_Args PJRT_Client_CreateUninitializedBuffer;
  PJRT_Slot_PJRT_Client_UpdateGlobalProcessInfo_Args PJRT_Client_UpdateGlobalProcessInfo;
  PJRT_Slot_PJRT_TopologyDescription_Deserialize_Args PJRT_TopologyDescription_Deserialize;
  PJRT_Slot_PJRT_Client_CreateAliasBuffer_Args PJRT_Client_CreateAliasBuffer;
  PJRT_Slot_PJRT_Client_FulfillAliasBuffer_Args PJRT_Client_FulfillAliasBuffer;
  PJRT_Slot_PJRT_LoadedExecutable_GetDeviceAssignment_Args PJRT_LoadedExecutable_GetDeviceAssignment;
  PJRT_Slot_PJRT_Client_CreateErrorBuffer_Args PJRT_Client_CreateErrorBuffer;
  PJRT_Slot_PJRT_AsyncHostToDeviceTransferManager_TransferLiteral_Args PJRT_AsyncHostToDeviceTransferManager_TransferLiteral;
  PJRT_Slot_PJRT_Buffer_CopyRawToHostFuture_Args PJRT_Buffer_CopyRawToHostFuture;
  PJRT_Slot_PJRT_Device_PoisonExecution_Args PJRT_Device_PoisonExecution;
  PJRT_Slot_PJRT_Device_CreateAsyncTrackingEvent_Args PJRT_Device_CreateAsyncTrackingEvent;
  PJRT_Slot_PJRT_AsyncTrackingEvent_Destroy_Args PJRT_AsyncTrackingEvent_Destroy;
  PJRT_Slot_PJRT_Executable_GetCompileOptions_Args PJRT_Executable_GetCompileOptions;
  PJRT_Slot_PJRT_Buffer_DonateWithControlDependency_Args PJRT_Buffer_DonateWithControlDependency;
  PJRT_Slot_PJRT_Event_Create_Args PJRT_Event_Create;
  PJRT_Slot_PJRT_Event_Set_Args PJRT_Event_Set;
  PJRT_Slot_PJRT_Device_GetAttributes_Args PJRT_Device_GetAttributes;
  PJRT_Slot_PJRT_Client_Load_Args PJRT_Client_Load;
  PJRT_Slot_PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args PJRT_LoadedExecutable_AddressableDeviceLogicalIds;
  PJRT_Slot_PJRT_Buffer_Bitcast_Args PJRT_Buffer_Bitcast;
  PJRT_Slot_PJRT_Error_ForEachPayload_Args PJRT_Error_ForEachPayload;
  PJRT_Slot_PJRT_TopologyDescription_Fingerprint_Args PJRT_TopologyDescription_Fingerprint;
  PJRT_Slot_PJRT_Executable_ParameterMemoryKinds_Args PJRT_Executable_ParameterMemoryKinds;
  PJRT_Slot_PJRT_Device_ClearMemoryStats_Args PJRT_Device_ClearMemoryStats;
  PJRT_Slot_PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace_Args PJRT_TopologyDescription_MakeCanonicalShapeForMemorySpace;
  PJRT_Slot_PJRT_TopologyDescription_GetMemorySpaceKindIds_Args PJRT_TopologyDescription_GetMemorySpaceKindIds;
} PJRT_Api;

// The type of `GetPjrtApi`, the one symbol that a plugin exports.
typedef const struct PJRT_Api *(*PJRT_GetPjrtApi)(void);

typedef struct PJRT_Layouts_MemoryLayout_Destroy_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Layouts_MemoryLayout *layout;
} PJRT_Layouts_MemoryLayout_Destroy_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Layouts_MemoryLayout_Destroy_Args)(struct PJRT_Layouts_MemoryLayout_Destroy_Args *args);

typedef struct PJRT_Layouts_MemoryLayout_Serialize_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Layouts_MemoryLayout *layout;
  const char *serialized_bytes;
  size_t serialized_bytes_size;
  struct PJRT_Layouts_SerializedLayout *serialized_layout;
  void (*serialized_layout_deleter)(struct PJRT_Layouts_SerializedLayout *s_layout);
} PJRT_Layouts_MemoryLayout_Serialize_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Layouts_MemoryLayout_Serialize_Args)(struct PJRT_Layouts_MemoryLayout_Serialize_Args *args);

typedef struct PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Client *client;
  PJRT_Buffer_Type type;
  const int64_t *dims;
  size_t num_dims;
  struct PJRT_Layouts_MemoryLayout *layout;
} PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args)(struct PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args *args);

typedef struct PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Buffer *buffer;
  struct PJRT_Layouts_MemoryLayout *layout;
} PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args)(struct PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args *args);

typedef struct PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_TopologyDescription *topology_description;
  PJRT_Buffer_Type type;
  const int64_t *dims;
  size_t num_dims;
  struct PJRT_Layouts_MemoryLayout *layout;
} PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args)(struct PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args *args);

typedef struct PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_outputs;
  struct PJRT_Layouts_MemoryLayout **layouts;
} PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args)(struct PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args *args);

typedef struct PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_parameters;
  struct PJRT_Layouts_MemoryLayout **layouts;
} PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args)(struct PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args *args);

typedef struct PJRT_Layouts_Extension {
  struct PJRT_Extension_Base base;
  PJRT_Slot_PJRT_Layouts_MemoryLayout_Destroy_Args PJRT_Layouts_MemoryLayout_Destroy;
  PJRT_Slot_PJRT_Layouts_MemoryLayout_Serialize_Args PJRT_Layouts_MemoryLayout_Serialize;
  PJRT_Slot_PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args PJRT_Layouts_PJRT_Client_GetDefaultLayout;
  PJRT_Slot_PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args PJRT_Layouts_PJRT_Buffer_MemoryLayout;
  PJRT_Slot_PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args PJRT_Layouts_PJRT_Topology_GetDefaultLayout;
  PJRT_Slot_PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args PJRT_Layouts_PJRT_Executable_GetOutputLayouts;
  PJRT_Slot_PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args PJRT_Layouts_PJRT_Executable_GetParameterLayouts;
} PJRT_Layouts_Extension;

typedef struct PJRT_DeviceDescription_MemoryDescriptions_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_DeviceDescription *device_description;
  const struct PJRT_MemoryDescription *const *memory_descriptions;
  size_t num_memory_descriptions;
  size_t default_memory_index;
} PJRT_DeviceDescription_MemoryDescriptions_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_DeviceDescription_MemoryDescriptions_Args)(struct PJRT_DeviceDescription_MemoryDescriptions_Args *args);

typedef struct PJRT_MemoryDescription_Kind_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  const struct PJRT_MemoryDescription *memory_description;
  const char *kind;
  size_t kind_size;
  int kind_id;
} PJRT_MemoryDescription_Kind_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_MemoryDescription_Kind_Args)(struct PJRT_MemoryDescription_Kind_Args *args);

typedef struct PJRT_MemoryDescriptions_Extension {
  struct PJRT_Extension_Base base;
  PJRT_Slot_PJRT_DeviceDescription_MemoryDescriptions_Args PJRT_DeviceDescription_MemoryDescriptions;
  PJRT_Slot_PJRT_MemoryDescription_Kind_Args PJRT_MemoryDescription_Kind;
} PJRT_MemoryDescriptions_Extension;

typedef struct PLUGIN_Profiler_Error_Destroy_Args {
  size_t struct_size;
  void *priv;
  struct PLUGIN_Profiler_Error *error;
} PLUGIN_Profiler_Error_Destroy_Args;

typedef struct PLUGIN_Profiler_Error_Message_Args {
  size_t struct_size;
  void *priv;
  const struct PLUGIN_Profiler_Error *error;
  const char *message;
  size_t message_size;
} PLUGIN_Profiler_Error_Message_Args;

typedef struct PLUGIN_Profiler_Error_GetCode_Args {
  size_t struct_size;
  void *priv;
  const struct PLUGIN_Profiler_Error *error;
  int code;
} PLUGIN_Profiler_Error_GetCode_Args;

typedef struct PLUGIN_Profiler_Create_Args {
  size_t struct_size;
  const char *options;
  size_t options_size;
  struct PLUGIN_Profiler *profiler;
} PLUGIN_Profiler_Create_Args;

typedef struct PLUGIN_Profiler_Destroy_Args {
  size_t struct_size;
  struct PLUGIN_Profiler *profiler;
} PLUGIN_Profiler_Destroy_Args;

typedef struct PLUGIN_Profiler_Start_Args {
  size_t struct_size;
  struct PLUGIN_Profiler *profiler;
} PLUGIN_Profiler_Start_Args;

typedef struct PLUGIN_Profiler_Stop_Args {
  size_t struct_size;
  struct PLUGIN_Profiler *profiler;
} PLUGIN_Profiler_Stop_Args;

// The data is a serialized `XSpace`.
typedef struct PLUGIN_Profiler_CollectData_Args {
  size_t struct_size;
  struct PLUGIN_Profiler *profiler;
  uint8_t *buffer;
  size_t buffer_size_in_bytes;
} PLUGIN_Profiler_CollectData_Args;

typedef struct PLUGIN_Profiler_Consume_Args {
  size_t struct_size;
  struct PLUGIN_Profiler *profiler;
  struct PLUGIN_Profiler_ConsumeResult *result;
} PLUGIN_Profiler_Consume_Args;

typedef struct PLUGIN_Profiler_ConsumeResult_Destroy_Args {
  size_t struct_size;
  struct PLUGIN_Profiler_ConsumeResult *consume_result;
} PLUGIN_Profiler_ConsumeResult_Destroy_Args;

typedef struct PLUGIN_Profiler_Serialize_Args {
  size_t struct_size;
  struct PLUGIN_Profiler *profiler;
  struct PLUGIN_Profiler_ConsumeResult *consume_result;
  const uint8_t *serialized_bytes;
  size_t serialized_size;
} PLUGIN_Profiler_Serialize_Args;

typedef struct PLUGIN_Profiler_Api {
  size_t struct_size;
  void *priv;
  void (*error_destroy)(struct PLUGIN_Profiler_Error_Destroy_Args *args);
  void (*error_message)(struct PLUGIN_Profiler_Error_Message_Args *args);
  struct PLUGIN_Profiler_Error *(*error_get_code)(struct PLUGIN_Profiler_Error_GetCode_Args *args);
  struct PLUGIN_Profiler_Error *(*create)(struct PLUGIN_Profiler_Create_Args *args);
  struct PLUGIN_Profiler_Error *(*destroy)(struct PLUGIN_Profiler_Destroy_Args *args);
  struct PLUGIN_Profiler_Error *(*start)(struct PLUGIN_Profiler_Start_Args *args);
  struct PLUGIN_Profiler_Error *(*stop)(struct PLUGIN_Profiler_Stop_Args *args);
  struct PLUGIN_Profiler_Error *(*collect_data)(struct PLUGIN_Profiler_CollectData_Args *args);
  struct PLUGIN_Profiler_Error *(*consume)(struct PLUGIN_Profiler_Consume_Args *args);
  void (*consume_result_destroy)(struct PLUGIN_Profiler_ConsumeResult_Destroy_Args *args);
  struct PLUGIN_Profiler_Error *(*serialize)(struct PLUGIN_Profiler_Serialize_Args *args);
} PLUGIN_Profiler_Api;

// On the API table it leads to a profiler. On a call's arguments it carries a trace id.
typedef struct PJRT_Profiler_Extension {
  struct PJRT_Extension_Base base;
  struct PLUGIN_Profiler_Api *profiler_api;
  int64_t traceme_context_id;
} PJRT_Profiler_Extension;

// One serialized `OpSharding` for each parameter, owned by the executable.
typedef struct PJRT_Shardings_PJRT_Executable_ParameterShardings_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_parameters;
  const char *const *shardings;
  const size_t *sharding_sizes;
} PJRT_Shardings_PJRT_Executable_ParameterShardings_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Shardings_PJRT_Executable_ParameterShardings_Args)(struct PJRT_Shardings_PJRT_Executable_ParameterShardings_Args *args);

// One serialized `OpSharding` for each output, owned by the executable.
typedef struct PJRT_Shardings_PJRT_Executable_OutputShardings_Args {
  size_t struct_size;
  struct PJRT_Extension_Base *extension_start;
  struct PJRT_Executable *executable;
  size_t num_outputs;
  const char *const *shardings;
  const size_t *sharding_sizes;
} PJRT_Shardings_PJRT_Executable_OutputShardings_Args;

// An entry of a table. It returns null on success. Some plugins leave entries null.
typedef struct PJRT_Error *(*PJRT_Slot_PJRT_Shardings_PJRT_Executable_OutputShardings_Args)(struct PJRT_Shardings_PJRT_Executable_OutputShardings_Args *args);

typedef struct PJRT_Shardings_Extension {
  struct PJRT_Extension_Base base;
  PJRT_Slot_PJRT_Shardings_PJRT_Executable_ParameterShardings_Args PJRT_Shardings_PJRT_Executable_ParameterShardings;
  PJRT_Slot_PJRT_Shardings_PJRT_Executable_OutputShardings_Args PJRT_Shardings_PJRT_Executable_OutputShardings;
} PJRT_Shardings_Extension;

#endif  /* PJRT_ABI_H */
