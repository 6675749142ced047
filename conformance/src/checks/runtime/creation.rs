//! Buffers that exist before their contents, or without any.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::array::Array;
use crate::checks::fixtures::{
    carries_planted, double_sample, doubles, eventually, holds, linger, sample, scaled,
};
use crate::host::{Status, Value};
use crate::outcome::{if_supported, require, same};
use crate::suite::Suite;

pub fn buffers(suite: &mut Suite) {
    suite
        .host("ZML", "uninitialized", "An uninitialised buffer has its shape, and becomes ready.")
        .covers(&["Client_CreateUninitializedBuffer"])
        .optional()
        .run(|cx| {
            let memory = cx.device()?.default_memory()?;
            let buffer = memory.uninitialized_buffer(&sample().shape)?;
            same("the buffer's memory", buffer.memory()?, memory)?;
            buffer.ready_event()?.wait()?;
            same("the shape", buffer.download()?.shape, sample().shape)
        });
    suite
        .header("error_buffer", "An error buffer fails whatever reads it, and nothing else.")
        .covers(&["Client_CreateErrorBuffer"])
        .optional()
        .run(|cx| {
            let (device, loaded) = (cx.device()?, double_sample(cx)?);
            let buffer =
                device.default_memory()?.error_buffer(&sample().shape, &Status::planted())?;
            carries_planted(
                "its ready event",
                buffer.ready_event().and_then(|event| event.wait()),
            )?;
            carries_planted("its download", buffer.download())?;
            let output = loaded.start(&[&buffer]).and_then(|(output, _)| output.download());
            carries_planted("the output of a program that reads it", output)?;
            carries_planted("the execution of that program", loaded.run(&[&buffer]))?;
            doubles(&loaded, device)
        });
    suite
        .header("alias", "An alias buffer is pending, then has the contents that fulfil it.")
        .covers(&["Client_CreateAliasBuffer", "Client_FulfillAliasBuffer"])
        .optional()
        .run(|cx| {
            let device = cx.device()?;
            let (alias, fulfill) = device.default_memory()?.alias_buffer(&sample().shape)?;
            let early = alias.ready_event()?.is_ready()?;
            let contents = device.upload(&sample())?;
            fulfill(&contents)?;
            require!(!early, "the buffer was ready before it was fulfilled");
            holds(&alias, &sample())
        });
    suite
        .header("view", "A view shows the memory's contents, and calls back once, when destroyed.")
        .covers(&["Client_CreateViewOfDeviceBuffer"])
        .optional()
        .run(|cx| {
            let buffer = cx.device()?.upload(&sample())?;
            buffer.ready_event()?.wait()?;
            let (pinned, released) = (buffer.pin()?, &*Box::leak(Box::new(AtomicUsize::new(0))));
            let view = pinned.view(released)?;
            holds(&view, &sample())?;
            same("the number of callbacks while it lives", released.load(Ordering::SeqCst), 0)?;
            drop(view);
            eventually(|| Ok(released.load(Ordering::SeqCst) > 0))?;
            same("the number of callbacks", released.load(Ordering::SeqCst), 1)
        });
    suite
        .header("control_dependency", "A buffer donated with a dependency waits for it.")
        .covers(&["Buffer_DonateWithControlDependency"])
        .optional()
        .run(|cx| {
            let donor = cx.device()?.upload(&sample())?;
            let (donee, release) = donor.donate_with_dependency()?;
            let early = donee.ready_event()?.is_ready()?;
            release(None)?;
            require!(!early, "the new buffer was ready before its dependency");
            same("PJRT_Buffer_IsDeleted of the donor", donor.is_deleted()?, true)?;
            holds(&donee, &sample())
        });
}

pub fn transfer_manager(suite: &mut Suite) {
    suite
        .host("ZML", "chunks", "Buffers that are filled in chunks are pending until the last.")
        .covers(&[
            "Client_CreateBuffersForAsyncHostToDevice",
            "AsyncHostToDeviceTransferManager_Destroy",
            "AsyncHostToDeviceTransferManager_TransferData",
            "AsyncHostToDeviceTransferManager_RetrieveBuffer",
            "AsyncHostToDeviceTransferManager_Device",
            "AsyncHostToDeviceTransferManager_BufferCount",
            "AsyncHostToDeviceTransferManager_BufferSize",
        ])
        .optional()
        .run(|cx| {
            let device = cx.device()?;
            let arrays = [Array::ramp(&[1024], 0.0), Array::i32(&[2048], 5..)];
            let manager =
                device.default_memory()?.transfer_manager(&[&arrays[0].shape, &arrays[1].shape])?;
            let (own_device, count, size) =
                (manager.device(), manager.buffer_count(), manager.buffer_size(1));
            let mut filled = Vec::new();
            for (index, array) in (0..).zip(&arrays) {
                let buffer = manager.retrieve(index)?;
                manager.send_bytes(index, 1024, &array.bytes[1024..], false)?;
                let early = buffer.ready_event()?.is_ready()?;
                manager.send_bytes(index, 0, &array.bytes[..1024], true)?;
                filled.push((buffer, early));
            }
            drop(manager);
            same("(device, count, second size)", (own_device?, count?, size?), (device, 2, 8192))?;
            for ((buffer, early), array) in filled.iter().zip(&arrays) {
                require!(!early, "a buffer was ready before its last chunk");
                holds(buffer, array)?;
            }
            Ok(())
        });
    suite
        .header("literal", "A buffer can be filled from a whole array.")
        .covers(&["AsyncHostToDeviceTransferManager_TransferLiteral"])
        .optional()
        .run(|cx| {
            cx.knows_since(83, "TransferLiteral")?;
            let manager = cx.device()?.default_memory()?.transfer_manager(&[&sample().shape])?;
            let buffer = manager.retrieve(0)?;
            manager.send_array(0, &sample())?;
            holds(&buffer, &sample())
        });
    suite
        .header("error", "An error that is set on a buffer reaches its readers.")
        .covers(&[
            "AsyncHostToDeviceTransferManager_SetBufferError",
            "AsyncHostToDeviceTransferManager_AddMetadata",
        ])
        .optional()
        .run(|cx| {
            let manager = cx.device()?.default_memory()?.transfer_manager(&[&sample().shape])?;
            if_supported(manager.add_metadata(&[("origin".into(), Value::Text("test".into()))]))?;
            let buffer = manager.retrieve(0)?;
            manager.fail(0, &Status::planted())?;
            carries_planted(
                "the ready event",
                buffer.ready_event().and_then(|event| event.wait()),
            )?;
            carries_planted("a download", buffer.download())
        });
    for (name, rule, fails) in [
        ("late_argument", "A program that starts before its argument arrives waits for it.", false),
        ("failed_argument", "If an argument fails after a program starts, so does that.", true),
    ] {
        suite.header(name, rule).optional().run(move |cx| {
            let (device, loaded) = (cx.device()?, double_sample(cx)?);
            let manager = device.default_memory()?.transfer_manager(&[&sample().shape])?;
            let input = manager.retrieve(0)?;
            // A plugin may wait for its arguments inside the call.
            let output = std::thread::scope(|scope| {
                let running = scope.spawn(|| loaded.start(&[&input]));
                linger();
                match fails {
                    true => manager.fail(0, &Status::planted()),
                    false => manager.send_bytes(0, 0, &sample().bytes, true),
                }?;
                running.join().expect("a check's thread panicked")
            });
            if !fails {
                return holds(&output?.0, &scaled(&sample(), 2.0));
            }
            carries_planted("the output", output.and_then(|(output, _)| output.download()))?;
            doubles(&loaded, device)
        });
    }
}
