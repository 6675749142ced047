//! Devices and memories.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::array::{Array, ElementType};
use crate::checks::fixtures::{all_distinct, eventually, holds, is_text, sample, well_named};
use crate::host::Upload;
use crate::outcome::{if_supported, require, same};
use crate::suite::Suite;

pub fn devices(suite: &mut Suite) {
    suite
        .header("ids", "Devices have distinct ids, none negative, and belong to process 0.")
        .covers(&[
            "Device_GetDescription",
            "DeviceDescription_Id",
            "DeviceDescription_ProcessIndex",
        ])
        .run(|cx| {
            let mut ids = Vec::new();
            for device in cx.client()?.devices()? {
                let description = device.description()?;
                same("a device's process index", description.process_index()?, 0)?;
                ids.push(description.id()?);
            }
            require!(ids.iter().all(|&id| id >= 0), "the ids are {ids:?}");
            all_distinct("the ids", &ids)
        });
    suite
        .header("strings", "Each device has a kind, a short description and a debug string.")
        .covers(&[
            "DeviceDescription_Kind",
            "DeviceDescription_ToString",
            "DeviceDescription_DebugString",
        ])
        .run(|cx| {
            for device in cx.client()?.devices()? {
                let description = device.description()?;
                is_text("the kind", &description.kind()?)?;
                is_text("the short description", &description.short_string()?)?;
                is_text("the debug string", &description.debug_string()?)?;
            }
            Ok(())
        });
    suite.advice("distinct_strings", "No two devices have the same debug string.").run(|cx| {
        let strings =
            cx.client()?.devices()?.into_iter().map(|device| device.description()?.debug_string());
        all_distinct("the debug strings", &strings.collect::<Result<Vec<_>, _>>()?)
    });
    suite
        .jax("description_attributes", "Each device description has well-formed attributes.")
        .covers(&["DeviceDescription_Attributes"])
        .run(|cx| {
            let devices = cx.client()?.devices()?;
            devices.iter().try_for_each(|device| well_named(&device.description()?.attributes()?))
        });
    suite
        .jax("attributes", "Each device has well-formed attributes, which come with a deleter.")
        .covers(&["Device_GetAttributes"])
        .run(|cx| {
            cx.since(92)?;
            cx.client()?.devices()?.iter().try_for_each(|device| well_named(&device.attributes()?))
        });
    suite
        .header("memory_stats", "The bytes in use follow allocations, within the peak and limit.")
        .covers(&["Device_MemoryStats"])
        .optional()
        .run(|cx| {
            const SIZE: i64 = 8 << 20;
            let device = cx.device()?;
            let in_use = || device.memory_stats().map(|stats| stats.in_use);
            require!(in_use()? >= 0, "{} bytes are in use", in_use()?);
            let buffer = device.upload(&Array::noise(ElementType::I32, &[SIZE / 4], 1))?;
            buffer.ready_event()?.wait()?;
            let stats = device.memory_stats()?;
            let held = stats.in_use;
            require!(held >= SIZE, "{held} bytes are in use while a buffer of {SIZE} lives");
            for (name, bound) in [("peak", stats.peak), ("limit", stats.limit)] {
                require!(
                    bound.is_none_or(|bound| bound >= held),
                    "the {name} is {bound:?} < {held}"
                );
            }
            drop(buffer);
            require!(eventually(|| Ok(in_use()? <= held - SIZE))?, "destroying freed nothing");
            Ok(())
        });
    suite
        .header("clear_memory_stats", "Clearing keeps the peak at or above the bytes in use.")
        .covers(&["Device_ClearMemoryStats"])
        .optional()
        .run(|cx| {
            let device = cx.device()?;
            let _held = device.upload(&sample())?;
            device.clear_memory_stats()?;
            let stats = device.memory_stats()?;
            require!(stats.peak.is_none_or(|peak| peak >= stats.in_use), "it is {:?}", stats.peak);
            Ok(())
        });
    suite
        .header("tracking_event", "An asynchronous tracking event can be created and destroyed.")
        .covers(&["Device_CreateAsyncTrackingEvent", "AsyncTrackingEvent_Destroy"])
        .optional()
        .run(|cx| Ok(cx.device()?.track("conformance")?));
}

pub fn memories(suite: &mut Suite) {
    suite
        .header("default", "A device's default memory is one that it addresses.")
        .covers(&["Device_DefaultMemory", "Device_AddressableMemories"])
        .run(|cx| {
            for (index, device) in cx.client()?.devices()?.into_iter().enumerate() {
                let default = device.default_memory()?;
                require!(device.memories()?.contains(&default), "device {index} does not list it");
            }
            Ok(())
        });
    suite
        .header("lists_agree", "The client, its devices and memories agree on who addresses what.")
        .covers(&["Client_AddressableMemories", "Memory_AddressableByDevices"])
        .run(|cx| {
            let client = cx.client()?;
            let all = client.memories()?;
            for (index, device) in client.devices()?.into_iter().enumerate() {
                let own = device.memories()?;
                let listed = own.iter().all(|memory| all.contains(memory));
                require!(listed, "the client omits a memory of device {index}");
                for (position, memory) in all.iter().enumerate() {
                    let what = format!("whether memory {position} lists device {index}");
                    same(&what, memory.devices()?.contains(&device), own.contains(memory))?;
                }
            }
            Ok(())
        });
    suite
        .header("ids", "Memories of one kind share a kind id of their own, and have distinct ids.")
        .covers(&["Memory_Id", "Memory_Kind", "Memory_Kind_Id"])
        .run(|cx| {
            let (mut kind_ids, mut names) = (BTreeMap::new(), Vec::new());
            for memory in cx.client()?.memories()? {
                let kind = memory.kind()?;
                is_text("a memory kind", &kind)?;
                if let Some(kind_id) = if_supported(memory.kind_id())? {
                    let first = *kind_ids.entry(kind.clone()).or_insert(kind_id);
                    same(&format!("the id of kind {kind}"), kind_id, first)?;
                }
                names.push((kind, memory.id()?));
            }
            all_distinct("the kind ids", &kind_ids.into_values().collect::<Vec<_>>())?;
            all_distinct("the kinds and ids", &names)
        });
    suite
        .jax("strings", "Each memory has a short description and a debug string.")
        .covers(&["Memory_ToString", "Memory_DebugString"])
        .run(|cx| {
            for memory in cx.client()?.memories()? {
                is_text("the short description", &memory.short_string()?)?;
                is_text("the debug string", &memory.debug_string()?)?;
            }
            Ok(())
        });
    suite.jax("user_data", "Each memory's function table keeps the host's data by key.").run(
        |cx| {
            cx.since(105)?;
            let [key, other_key, unused_key] = &*Box::leak(Box::new([0u8; 3]));
            let memories = cx.client()?.memories()?;
            let data = &*Vec::leak((0..2 * memories.len()).map(|_| AtomicUsize::new(0)).collect());
            let entries = || {
                memories.iter().flat_map(|memory| [(memory, key), (memory, other_key)]).zip(data)
            };
            for ((memory, key), data) in entries() {
                memory.set_user_data(key, data)?;
            }
            for ((memory, key), data) in entries() {
                same("the data under a key", memory.user_data(key)?, data.as_ptr().addr())?;
                same("the data under an unused key", memory.user_data(unused_key)?, 0)?;
                same(
                    "the number of calls to live data's destructor",
                    data.load(Ordering::SeqCst),
                    0,
                )?;
            }
            Ok(())
        },
    );
    suite.header("holds_data", "A buffer can be put in each memory, and says so.").run(|cx| {
        for device in cx.client()?.devices()? {
            for memory in device.memories()? {
                let buffer =
                    Upload { memory: Some(memory), ..Upload::new(&sample(), device) }.finish()?;
                same("the buffer's memory", buffer.memory()?, memory)?;
                require!(memory.devices()?.contains(&buffer.device()?), "its device is another");
                holds(&buffer, &sample())?;
            }
        }
        Ok(())
    });
}
