//! The table, its extensions, and error objects.

mod errors;
mod framing;

use pjrt_abi::{PJRT_API_MAJOR, PJRT_Api_Version, Versioned};

pub use self::framing::register as register_framings;
use super::fixtures::{all_distinct, well_named};
use crate::check::Check;
use crate::host::{Extension, SLOTS};
use crate::outcome::{require, same};
use crate::suite::Suite;

/// A minor version, and the last slot that it had (from XLA's C API changelog and headers).
const SLOT_HISTORY: &[(i32, &str)] = &[
    (29, "PJRT_Executable_OutputDimensions"),
    (32, "PJRT_Buffer_CopyToMemory"),
    (36, "PJRT_Client_TopologyDescription"),
    (40, "PJRT_Executable_GetCompiledMemoryStats"),
    (48, "PJRT_Memory_Kind_Id"),
    (52, "PJRT_ExecuteContext_Destroy"),
    (57, "PJRT_Buffer_CopyRawToHost"),
    (62, "PJRT_AsyncHostToDeviceTransferManager_AddMetadata"),
    (67, "PJRT_Client_DmaUnmap"),
    (69, "PJRT_Client_CreateUninitializedBuffer"),
    (73, "PJRT_Client_UpdateGlobalProcessInfo"),
    (75, "PJRT_TopologyDescription_Deserialize"),
    (77, "PJRT_Client_FulfillAliasBuffer"),
    (79, "PJRT_LoadedExecutable_GetDeviceAssignment"),
    (82, "PJRT_Client_CreateErrorBuffer"),
    (85, "PJRT_Device_PoisonExecution"),
    (89, "PJRT_Event_Set"),
    (92, "PJRT_Device_GetAttributes"),
    (96, "PJRT_LoadedExecutable_AddressableDeviceLogicalIds"),
    (99, "PJRT_Error_ForEachPayload"),
    (102, "PJRT_Executable_ParameterMemoryKinds"),
    (114, "PJRT_TopologyDescription_GetMemorySpaceKindIds"),
];

/// How many non-null entries hosts expect of an extension in a plugin of API version 0.`minor`.
fn expected_entries(name: &str, minor: i32) -> usize {
    match name {
        "Layouts" if minor >= 93 => 7,
        "Layouts" if minor >= 81 => 6,
        "Layouts" => 4,
        "MemoryDescriptions" | "FFI" | "Stream" => 2,
        "Profiler" | "Gpu_Custom_Call" | "Custom_Partitioner" => 1,
        _ => 0,
    }
}

pub fn register(checks: &mut Vec<Check>) {
    table(&mut Suite::new("abi.table", checks));
    plugin(&mut Suite::new("abi.plugin", checks));
    errors::register(checks);
}

fn table(suite: &mut Suite) {
    suite.jax("symbol", "GetPjrtApi is exported, and gives the same table each time.").run(|cx| {
        require!(cx.api.table_is_stable(), "a second call gave another table");
        Ok(())
    });
    suite.jax("version", "The API version is 0.29 or later, with major version 0.").run(|cx| {
        let (major, minor) = cx.api.version();
        require!(major == PJRT_API_MAJOR && minor >= 29, "the version is {major}.{minor}");
        let size = cx.api.declared_sizes().1;
        require!(size >= PJRT_Api_Version::STRUCT_SIZE, "PJRT_Api_Version has struct_size {size}");
        Ok(())
    });
    suite.jax("size", "The table has every slot that its version promises.").run(|cx| {
        let (minor, size) = (cx.api.version().1, cx.api.declared_sizes().0);
        require!(size % 8 == 0 && size < 1 << 16, "PJRT_Api has struct_size {size}");
        let absent = &SLOTS[cx.api.slot_count().min(SLOTS.len())..];
        let broken =
            SLOT_HISTORY.iter().any(|(since, slot)| *since <= minor && absent.contains(slot));
        require!(!broken, "version 0.{minor} is claimed, but the table ends before {}", absent[0]);
        Ok(())
    });
    suite.jax("no_null_slots", "No slot is null; an absent feature answers UNIMPLEMENTED.").run(
        |cx| {
            let null = cx.api.null_slots();
            require!(null.is_empty(), "these slots are null: {}", null.join(", "));
            Ok(())
        },
    );
    suite.header("extension_chain", "The extension chain ends, and holds no type twice.").run(
        |cx| {
            let names: Vec<_> =
                cx.api.extensions()?.into_iter().map(|extension| extension.name).collect();
            all_distinct("the extensions", &names)
        },
    );
    suite.jax("extension_sizes", "Each extension has the entries that the version promises.").run(
        |cx| {
            for extension in cx.api.extensions()? {
                let Extension { name, struct_size, .. } = &extension;
                let entries = expected_entries(name, cx.api.version().1);
                let least = Extension::BASE_SIZE + entries * size_of::<usize>();
                require!(
                    (least..1 << 16).contains(struct_size),
                    "the {name} extension has {struct_size} bytes; hosts read {least}"
                );
                let null = extension.null_entries(entries);
                require!(null.is_empty(), "entries {null:?} of the {name} extension are null");
            }
            Ok(())
        },
    );
}

fn plugin(suite: &mut Suite) {
    suite
        .advice("initialize_twice", "A second PJRT_Plugin_Initialize succeeds.")
        .covers(&["Plugin_Initialize"])
        .run(|cx| Ok(cx.api.initialize()?));
    suite
        .header("attributes", "Plugin attributes are well formed, and the same at each call.")
        .covers(&["Plugin_Attributes"])
        .run(|cx| {
            let attributes = cx.api.attributes()?;
            well_named(&attributes)?;
            same("the second answer", cx.api.attributes()?, attributes)
        });
    suite.jax("stablehlo_version_form", "A StableHLO version is a list of three int64.").run(
        |cx| {
            let range = cx.stablehlo_range();
            let versions = [
                ("stablehlo_current_version", range.current),
                ("stablehlo_minimum_version", range.minimum),
            ];
            for (name, value) in cx.api.attributes()? {
                require!(!versions.contains(&(&name, None)), "{name} is {value}");
            }
            if let (Some(minimum), Some(current)) = (range.minimum, range.current) {
                require!(minimum <= current, "the range runs from {minimum} down to {current}");
            }
            Ok(())
        },
    );
    suite.advice("stablehlo_range", "The attributes give both ends of the StableHLO range.").run(
        |cx| {
            let range = cx.stablehlo_range();
            require!(
                range.current.is_some(),
                "stablehlo_current_version is absent, so hosts guess"
            );
            require!(range.minimum.is_some(), "stablehlo_minimum_version is absent");
            Ok(())
        },
    );
}
