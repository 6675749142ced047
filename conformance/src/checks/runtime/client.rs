//! Creating a client, and what it says about itself.

use crate::checks::fixtures::{all_distinct, doubles, doubling, holds, is_text, sample};
use crate::describe::Platform;
use crate::host::{Client, Device, HostMemory};
use crate::outcome::{refused, require, same};
use crate::suite::Suite;

pub fn register(suite: &mut Suite) {
    lifetime(suite);
    identity(suite);
    devices(suite);
}

fn lifetime(suite: &mut Suite) {
    suite
        .header("create", "A client can be created, has a device, and can be destroyed.")
        .covers(&["Client_Create", "Client_Destroy"])
        .own_process()
        .run(|cx| {
            let client = cx.new_client()?;
            client.first_device()?;
            Ok(client.destroy()?)
        });
    suite
        .jax("junk_callbacks", "Without num_nodes, no key-value callback is called.")
        .own_process()
        .run(|cx| {
            let client = Client::create_with_junk_callbacks(cx.api, &cx.setup.options)?;
            holds(&client.first_device()?.upload(&sample())?, &sample())
        });
    suite.jax("recreate", "After a client is destroyed, a new one works.").own_process().run(
        |cx| {
            for _ in 0..2 {
                let client = cx.new_client()?;
                let device = client.first_device()?;
                doubles(&cx.compile_on(&doubling(&sample().shape), &[device], 1)?, device)?;
                client.destroy()?;
            }
            Ok(())
        },
    );
    suite
        .advice("two_at_once", "A client outlives one that was created before it.")
        .own_process()
        .run(|cx| {
            let (first, second) = (cx.new_client()?, cx.new_client()?);
            let buffer = second.first_device()?.upload(&sample())?;
            first.destroy()?;
            holds(&buffer, &sample())
        });
}

fn identity(suite: &mut Suite) {
    suite
        .header("platform", "The platform's name and version last as long as the client.")
        .covers(&["Client_PlatformName", "Client_PlatformVersion"])
        .run(|cx| {
            let client = cx.client()?;
            is_text("the platform name", &client.platform_name()?)?;
            require!(!client.platform_version()?.contains('\0'), "the version holds a NUL byte");
            let survive = client.strings_survive(|| _ = Platform::of(client))?;
            require!(survive, "the bytes of the name or version changed during other calls");
            Ok(())
        });
    suite
        .header("process_index", "The process index is 0 in a single process.")
        .covers(&["Client_ProcessIndex"])
        .run(|cx| same("the process index", cx.client()?.process_index()?, 0));
    suite
        .host("jax.distributed", "process_info", "PJRT_Client_UpdateGlobalProcessInfo succeeds.")
        .covers(&["Client_UpdateGlobalProcessInfo"])
        .optional()
        .run(|cx| Ok(cx.client()?.update_process_info()?));
    suite
        .header("dma_map", "Host memory can be mapped for DMA and unmapped.")
        .covers(&["Client_DmaMap", "Client_DmaUnmap"])
        .optional()
        .run(|cx| {
            let (client, memory) = (cx.client()?, HostMemory::page_aligned(1 << 16));
            let (mapped, unmapped) = (client.dma_map(&memory), client.dma_unmap(&memory));
            Ok(mapped.and(unmapped)?)
        });
}

fn devices(suite: &mut Suite) {
    suite
        .header("devices", "In a single process every device is addressable, and is listed once.")
        .covers(&["Client_Devices", "Client_AddressableDevices", "Device_IsAddressable"])
        .run(|cx| {
            let client = cx.client()?;
            let (all, addressable) = (client.all_devices()?, client.devices()?);
            same("the number of addressable devices", addressable.len(), all.len())?;
            for (index, device) in all.iter().enumerate() {
                require!(!all[..index].contains(device), "device {index} repeats an earlier one");
                require!(
                    addressable.contains(device),
                    "device {index} is not listed as addressable"
                );
                require!(device.is_addressable()?, "device {index} says it is not addressable");
            }
            same("the second listing", client.devices()?, addressable)
        });
    suite
        .header("lookup", "PJRT_Client_LookupDevice finds each device by its id.")
        .covers(&["Client_LookupDevice"])
        .run(|cx| {
            let client = cx.client()?;
            for device in client.all_devices()? {
                let id = device.id()?;
                same(&format!("the device for id {id}"), client.lookup_device(id)?, device)?;
            }
            Ok(())
        });
    suite
        .header("lookup_addressable", "Each addressable device is found by its hardware id.")
        .covers(&["Client_LookupAddressableDevice", "Device_LocalHardwareId"])
        .run(|cx| {
            let client = cx.client()?;
            for device in client.devices()? {
                let id = device.hardware_id()?;
                if id != -1 {
                    let found = client.lookup_addressable_device(id)?;
                    same(&format!("the device for hardware id {id}"), found, device)?;
                }
            }
            Ok(())
        });
    suite.header("lookup_absent", "Looking up an id that no device has is an error.").run(|cx| {
        let client = cx.client()?;
        let ids: Vec<_> =
            client.all_devices()?.into_iter().map(Device::id).collect::<Result<_, _>>()?;
        for id in [ids.iter().max().map_or(0, |id| id.wrapping_add(1)), -2, i32::MAX] {
            refused(&format!("looking up device {id}"), client.lookup_device(id))?;
        }
        refused("looking up hardware id 999999", client.lookup_addressable_device(999_999))
            .map(drop)
    });
    suite
        .header("default_assignment", "The default assignment has its own device for each place.")
        .covers(&["Client_DefaultDeviceAssignment"])
        .optional()
        .run(|cx| {
            let client = cx.client()?;
            let count = client.devices()?.len();
            for (replicas, partitions) in [(1, 1), (count, 1), (1, count)] {
                let places = replicas * partitions;
                let ids = client.default_assignment(replicas, partitions, places + 2)?;
                same("what follows the assignment", &ids[places..], [-1, -1])?;
                all_distinct("the assigned ids", &ids[..places])?;
                ids[..places].iter().try_for_each(|&id| client.lookup_device(id).map(drop))?;
            }
            Ok(())
        });
}
