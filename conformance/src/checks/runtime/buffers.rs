//! What a buffer says about itself, deleting it, and copying it.

use crate::array::{Array, ElementType, Shape};
use crate::checks::fixtures::{Slow, bytes_match, double_sample, holds, sample, scaled};
use crate::execution::upload_all;
use crate::host::Launch;
use crate::outcome::{Stop, refused, require, same};
use crate::suite::Suite;

pub fn buffers(suite: &mut Suite) {
    shape(suite);
    deletion(suite);
    pointers(suite);
}

fn shape(suite: &mut Suite) {
    suite
        .header("shape", "A buffer reports the type and dimensions that it was made with.")
        .covers(&["Buffer_ElementType", "Buffer_Dimensions", "Buffer_Destroy"])
        .run(|cx| {
            for array in [sample(), Array::i32(&[], [1]), Array::i32(&[2, 0, 1], [])] {
                let buffer = cx.device()?.upload(&array)?;
                same("the shape", buffer.shape()?, array.shape)?;
                buffer.destroy()?;
            }
            Ok(())
        });
    suite
        .host("PyTorch/XLA", "unpadded_dimensions", "Unpadded static dimensions are the same.")
        .covers(&["Buffer_UnpaddedDimensions"])
        .run(|cx| same("the list", cx.device()?.upload(&sample())?.unpadded_dims()?, [3, 5]));
    suite
        .header("dynamic_dimensions", "A static buffer has no dynamic dimension.")
        .covers(&["Buffer_DynamicDimensionIndices"])
        .optional()
        .run(|cx| same("the list", cx.device()?.upload(&sample())?.dynamic_dims()?, [0; 0]));
    suite
        .header("layout", "A buffer's layout orders each of its dimensions once.")
        .covers(&["Buffer_GetMemoryLayout"])
        .optional()
        .run(|cx| {
            let mut order = cx.device()?.upload(&Array::ramp(&[2, 3, 4], 0.0))?.minor_to_major()?;
            order.sort();
            same("the sorted minor-to-major order", order, [0, 1, 2])
        });
    suite
        .header("size_on_device", "A buffer takes at least the bytes of its elements.")
        .covers(&["Buffer_OnDeviceSizeInBytes"])
        .run(|cx| {
            let size = cx.device()?.upload(&Array::ramp(&[100, 100], 0.0))?.size_on_device()?;
            require!((40_000..1 << 24).contains(&size), "f32[100,100] takes {size} bytes");
            Ok(())
        });
    suite
        .header("bitcast", "A bitcast keeps the bytes under a new type.")
        .covers(&["Buffer_Bitcast"])
        .optional()
        .run(|cx| {
            let (array, shape) = (Array::ramp(&[256], 0.0), Shape::new(ElementType::I32, &[256]));
            holds(&cx.device()?.upload(&array)?.bitcast(&shape)?, &Array { shape, ..array })
        });
}

fn deletion(suite: &mut Suite) {
    suite
        .header("delete", "A buffer is deleted from PJRT_Buffer_Delete on, and no other is.")
        .covers(&["Buffer_Delete", "Buffer_IsDeleted"])
        .run(|cx| {
            let (buffer, other) =
                (cx.device()?.upload(&sample())?, cx.device()?.upload(&sample())?);
            same("PJRT_Buffer_IsDeleted of a new buffer", buffer.is_deleted()?, false)?;
            buffer.delete()?;
            same("PJRT_Buffer_IsDeleted after deleting", buffer.is_deleted()?, true)?;
            buffer.destroy()?;
            same("PJRT_Buffer_IsDeleted of another buffer", other.is_deleted()?, false)?;
            holds(&other, &sample())
        });
    suite.header("deleted_ready_event", "The ready event of a deleted buffer fails.").run(|cx| {
        let buffer = cx.device()?.upload(&sample())?;
        buffer.delete()?;
        refused("waiting for a deleted buffer", buffer.ready_event().and_then(|event| event.wait()))
            .map(drop)
    });
    suite.header("earlier_ready_event", "A ready event that predates deletion succeeds.").run(
        |cx| {
            let (output, _done) = Slow::new(cx)?.start()?;
            let ready = output.ready_event()?;
            output.delete()?;
            Ok(ready.wait()?)
        },
    );
    suite.header("delete_in_use", "Deleted memory lasts until the work that reads it ends.").run(
        |cx| {
            let slow = Slow::new(cx)?;
            let (middle, _first) = slow.start()?;
            let (output, _second) = slow.start_on(&middle, &Launch::default())?;
            middle.delete()?;
            middle.destroy()?;
            // These would land in the memory if it had been freed.
            let _others = upload_all(cx.device()?, &vec![Array::i32(&[64], 99..); 8])?;
            holds(&output, &slow.result(2))
        },
    );
}

fn pointers(suite: &mut Suite) {
    suite
        .jax("on_cpu", "IsOnCpu never changes, and if true the buffer's pointer can be read.")
        .covers(&["Buffer_IsOnCpu"])
        .run(|cx| {
            let slow = Slow::new(cx)?;
            for (buffer, array) in
                [(slow.start()?.0, slow.result(1)), (cx.device()?.upload(&sample())?, sample())]
            {
                // As NumPy does: the pointer first, then the wait.
                let on_cpu = buffer.is_on_cpu()?;
                let pinned = on_cpu.then(|| buffer.pin()).transpose()?;
                buffer.ready_event()?.wait()?;
                same("PJRT_Buffer_IsOnCpu once the buffer is ready", buffer.is_on_cpu()?, on_cpu)?;
                if let Some(bytes) = pinned.map(|pinned| pinned.peek()).transpose()?.flatten() {
                    bytes_match("the memory", bytes, &array)?;
                }
            }
            Ok(())
        });
    suite
        .header("external_reference", "An external reference keeps a deleted buffer's memory.")
        .covers(&["Buffer_OpaqueDeviceMemoryDataPointer"])
        .optional()
        .run(|cx| {
            let (device, array) = (cx.device()?, Array::ramp(&[1 << 16], 0.0));
            let buffer = device.upload(&array)?;
            buffer.ready_event()?.wait()?;
            let pinned = buffer.pin()?;
            buffer.delete()?;
            let _other = device.upload(&scaled(&array, -1.0))?;
            pinned.peek()?.map_or(Ok(()), |bytes| bytes_match("the memory", bytes, &array))
        });
    suite
        .header("reference_count", "The count of external references cannot go below zero.")
        .covers(&["Buffer_IncreaseExternalReferenceCount", "Buffer_DecreaseExternalReferenceCount"])
        .optional()
        .run(|cx| {
            let buffer = cx.device()?.upload(&sample())?;
            buffer.ready_event()?.wait()?;
            (0..2).try_for_each(|_| buffer.add_external_reference())?;
            (0..2).try_for_each(|_| buffer.drop_external_reference())?;
            refused("a third decrease after two increases", buffer.drop_external_reference())?;
            holds(&buffer, &sample())
        });
    suite
        .header("unsafe_pointer", "Live buffers have distinct, stable addresses.")
        .covers(&["Buffer_UnsafePointer"])
        .optional()
        .run(|cx| {
            let buffers = upload_all(cx.device()?, &[sample(), scaled(&sample(), 2.0)])?;
            let address = buffers[0].unsafe_pointer()?;
            require!(address != buffers[1].unsafe_pointer()?, "both are at {address:#x}");
            same("the address at a second call", buffers[0].unsafe_pointer()?, address)
        });
}

pub fn copies(suite: &mut Suite) {
    suite
        .header("to_device", "A copy to another device is there, and outlives its source.")
        .covers(&["Buffer_CopyToDevice"])
        .optional()
        .run(|cx| {
            let mut buffer = cx.devices(2)?[0].upload(&sample())?;
            for device in cx.client()?.devices()?.into_iter().rev() {
                let copy = buffer.copy_to_device(device)?;
                same("the copy's device", copy.device()?, device)?;
                holds(&buffer, &sample())?;
                buffer.delete()?;
                buffer = copy;
            }
            holds(&buffer, &sample())
        });
    suite
        .header("to_memory", "A copy to each other memory is there, and outlives its source.")
        .covers(&["Buffer_CopyToMemory"])
        .run(|cx| {
            let (device, mut others) = (cx.device()?, cx.client()?.memories()?);
            let home = device.default_memory()?;
            others.retain(|memory| *memory != home);
            if others.is_empty() {
                return Err(Stop::Skipped("needs 2 memories; the client has 1".into()));
            }
            for memory in others {
                let source = device.upload(&sample())?;
                let copy = source.copy_to_memory(memory)?;
                source.delete()?;
                same("the copy's memory", copy.memory()?, memory)?;
                holds(&copy, &sample())?;
            }
            Ok(())
        });
    // The header asks for an error here, but JAX's `device_put(may_alias=False)` needs a copy.
    suite.jax("to_same_memory", "A copy to the buffer's own memory is a new buffer.").run(|cx| {
        let source = cx.device()?.upload(&sample())?;
        let copy = source.copy_to_memory(source.memory()?)?;
        source.delete()?;
        same("PJRT_Buffer_IsDeleted of the copy", copy.is_deleted()?, false)?;
        holds(&copy, &sample())
    });
    suite.header("of_pending_output", "A copy of a pending result waits for it.").run(|cx| {
        let (target, slow) = (cx.devices(2)?[1], Slow::new(cx)?);
        let copy = slow.start()?.0.copy_to_memory(target.default_memory()?)?;
        holds(&copy, &slow.result(1))
    });
    suite.header("sizes", "Empty, scalar and large arrays can be copied.").run(|cx| {
        let devices = cx.devices(2)?;
        for dims in [&[0, 2][..], &[], &[1031, 1021]] {
            let array = Array::noise(ElementType::I32, dims, 5);
            holds(
                &devices[0].upload(&array)?.copy_to_memory(devices[1].default_memory()?)?,
                &array,
            )?;
        }
        Ok(())
    });
    suite.header("as_argument", "A copy can be an argument on its new device.").run(|cx| {
        let devices = cx.devices(2)?;
        let copy = devices[1].upload(&sample())?.copy_to_memory(devices[0].default_memory()?)?;
        holds(&double_sample(cx)?.run(&[&copy])?, &scaled(&sample(), 2.0))
    });
}
