//! Defects in the table, in errors, and in the handling of struct sizes.

use pjrt_abi::*;

use crate::good::{SUCCESS, error};
use crate::planting::Defect;

const INVALID: PJRT_Error_Code = PJRT_Error_Code::INVALID_ARGUMENT;

pub const DEFECTS: &[Defect] = &[
    ("abi.table.version", "fail", |api| api.pjrt_api_version.major_version = 1),
    ("abi.table.size", "fail", |api| api.struct_size -= 8 * 10),
    ("abi.table.no_null_slots", "fail", |api| api.PJRT_Buffer_Bitcast = None),
    ("abi.table.extension_chain", "fail", |api| {
        let link = extension(PJRT_Extension_Type::Example);
        link.next = link;
        api.extension_start = link;
    }),
    ("abi.table.extension_sizes", "fail", |api| {
        api.extension_start = extension(PJRT_Extension_Type::Layouts)
    }),
    ("abi.plugin.stablehlo_range", "warn", |api| {
        after!(api.PJRT_Plugin_Attributes, |args: PJRT_Plugin_Attributes_Args| args
            .num_attributes =
            0)
    }),
    ("abi.error.contents", "fail", |api| {
        after!(api.PJRT_Error_GetCode, |args: PJRT_Error_GetCode_Args| args.code =
            PJRT_Error_Code::OK)
    }),
    ("abi.destroy_null.Buffer_Destroy", "crash", |api| {
        before!(api.PJRT_Buffer_Destroy, |args: PJRT_Buffer_Destroy_Args| assert!(
            !args.buffer.is_null()
        ))
    }),
    // Demands the exact size.
    ("abi.newer.Client_Devices", "fail", |api| {
        hook!(api.PJRT_Client_Devices, |args: PJRT_Client_Devices_Args, forward| {
            if args.struct_size == PJRT_Client_Devices_Args::STRUCT_SIZE {
                forward(args)
            } else {
                error(INVALID, "size")
            }
        })
    }),
    // Writes behind its struct.
    ("abi.newer.Buffer_Dimensions", "fail", |api| {
        after!(api.PJRT_Buffer_Dimensions, |args: PJRT_Buffer_Dimensions_Args| {
            std::ptr::from_mut(args).add(1).cast::<u8>().write_volatile(0)
        })
    }),
    // Counts on the host to have zeroed an output.
    ("abi.newer.Client_ProcessIndex", "fail", |api| {
        hook!(api.PJRT_Client_ProcessIndex, |_args: PJRT_Client_ProcessIndex_Args, _| SUCCESS)
    }),
    // Refuses an extension that it does not know.
    ("abi.newer.Client_Compile", "fail", |api| {
        hook!(api.PJRT_Client_Compile, |args: PJRT_Client_Compile_Args, forward| {
            if args.extension_start.is_null() { forward(args) } else { error(INVALID, "extension") }
        })
    }),
    ("abi.older.ExecuteOptions.80", "fail", |api| {
        hook!(
            api.PJRT_LoadedExecutable_Execute,
            |args: PJRT_LoadedExecutable_Execute_Args, forward| {
                if (*args.options).struct_size >= 112 {
                    forward(args)
                } else {
                    error(INVALID, "size")
                }
            }
        )
    }),
    ("abi.older.Device_MemoryStats.185", "fail", |api| {
        before!(api.PJRT_Device_MemoryStats, |args: PJRT_Device_MemoryStats_Args| args
            .peak_allocated_bytes =
            0)
    }),
    ("abi.short.Memory_Id", "warn", |api| {
        before!(api.PJRT_Memory_Id, |args: PJRT_Memory_Id_Args| args.id = 0)
    }),
];

/// An extension that is nothing but its base.
fn extension(r#type: PJRT_Extension_Type) -> &'static mut PJRT_Extension_Base {
    Box::leak(Box::new(PJRT_Extension_Base { r#type, ..Versioned::new() }))
}
