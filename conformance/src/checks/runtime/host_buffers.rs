//! Who may touch host memory, and when.

use crate::array::{Array, ElementType};
use crate::checks::fixtures::{
    Slow, bytes_match, doubling, eventually, holds, linger, sample, scaled, transposed_sample,
};
use crate::context::Context;
use crate::host::{self, Buffer, Event, HostMemory, Semantics, Upload};
use crate::outcome::{Outcome, refused, require, same};
use crate::suite::Suite;

/// Small arrays are often copied at once, and large ones later.
fn small_and_large() -> [Array; 3] {
    [16, 1 << 14, 1 << 21].map(|length| Array::noise(ElementType::I32, &[length], 1))
}

fn upload_as(cx: &Context, array: &Array, semantics: Semantics) -> Outcome<Upload<'static>> {
    Ok(Upload { semantics, ..Upload::new(array, cx.device()?) })
}

pub fn uploads(suite: &mut Suite) {
    suite
        .header("to_device", "With no memory named, a buffer goes to the device's default memory.")
        .covers(&["Client_BufferFromHostBuffer", "Buffer_Device", "Buffer_Memory"])
        .run(|cx| {
            for device in cx.client()?.devices()? {
                let buffer = Upload { memory: None, ..Upload::new(&sample(), device) }.finish()?;
                same("the buffer's device", buffer.device()?, device)?;
                same("the buffer's memory", buffer.memory()?, device.default_memory()?)?;
                holds(&buffer, &sample())?;
            }
            Ok(())
        });
    suite.header("only_during_call", "A kImmutableOnlyDuringCall source may change at once.").run(
        |cx| {
            for array in small_and_large() {
                let upload = upload_as(cx, &array, Semantics::kImmutableOnlyDuringCall)?;
                let (buffer, done) = upload.start()?;
                upload.source.scribble();
                done.wait()?;
                holds(&buffer, &array)?;
            }
            Ok(())
        },
    );
    suite.header("until_transfer_completes", "A source may change once its event fires.").run(
        |cx| {
            let slow = Slow::new(cx);
            for array in small_and_large() {
                let upload = Upload::new(&array, cx.device()?);
                // Where transfers queue behind programs, this one is now certain to be late.
                let _busy = slow.as_ref().map(Slow::start);
                let buffer = upload.finish()?;
                upload.source.scribble();
                holds(&buffer, &array)?;
            }
            Ok(())
        },
    );
    for (name, semantics) in [
        ("immutable_zero_copy", Semantics::kImmutableZeroCopy),
        ("mutable_zero_copy", Semantics::kMutableZeroCopy),
    ] {
        let rule = "A source that may be shared is handed back when the plugin no longer reads it, \
            and no later than the buffer's end.";
        suite.header(name, rule).optional_if(semantics == Semantics::kMutableZeroCopy).run(
            move |cx| {
                for array in small_and_large() {
                    let upload = upload_as(cx, &array, semantics)?;
                    let (buffer, done) = upload.start()?;
                    holds(&buffer, &array)?;
                    bytes_match("the source", upload.source.read()?, &array)?;
                    if done.is_ready()? {
                        upload.source.scribble();
                        holds(&buffer, &array)?;
                    }
                    drop(buffer);
                    require!(eventually(|| done.is_ready())?, "the source outlasts its buffer");
                    done.wait()?;
                }
                Ok(())
            },
        );
    }
    suite.header("misaligned", "A source needs no more than its element's alignment.").run(|cx| {
        let array = Array::ramp(&[1000], 0.0);
        let loaded = cx.compile(&doubling(&array.shape))?;
        for shift in [4, 8, 36] {
            let source = HostMemory::misaligned(array.bytes.len(), shift);
            source.write(&array.bytes);
            let upload = Upload { source, ..upload_as(cx, &array, Semantics::kImmutableZeroCopy)? };
            holds(&loaded.run(&[&upload.start()?.0])?, &scaled(&array, 2.0))?;
        }
        Ok(())
    });
    suite.header("independent", "Buffers made from one host address keep their own values.").run(
        |cx| {
            let upload = Upload::new(&sample(), cx.device()?);
            let first = upload.finish()?;
            let other = scaled(&sample(), -1.0);
            upload.source.write(&other.bytes);
            let second = upload.finish()?;
            holds(&first, &sample())?;
            holds(&second, &other)
        },
    );
    for (name, layout) in [("row_major_layout", [1, 0]), ("column_major_layout", [0, 1])] {
        suite.header(name, "A device layout does not change the values.").optional().run(
            move |cx| {
                let upload =
                    Upload { layout: Some(layout.into()), ..Upload::new(&sample(), cx.device()?) };
                holds(&upload.finish()?, &sample())
            },
        );
    }
}

pub fn downloads(suite: &mut Suite) {
    suite
        .header("row_major", "A download fills its destination and nothing else, each time.")
        .covers(&["Buffer_ToHostBuffer", "Buffer_MemoryLayout"])
        .run(|cx| {
            let buffer = cx.device()?.upload(&sample())?;
            (0..3).try_for_each(|_| holds(&buffer, &sample()))
        });
    suite
        .header(
            "size_query",
            "With a null destination, the size of the unpadded array is reported.",
        )
        .run(|cx| {
            same("the size for f32[3,5]", cx.device()?.upload(&sample())?.download_size()?, 60)
        });
    suite.header("default_layout", "With no layout given, a vector is read in order.").run(|cx| {
        let (array, destination) = (Array::ramp(&[15], 1.0), HostMemory::blank(60));
        cx.device()?.upload(&array)?.start_download(&destination, None)?.wait()?;
        bytes_match("the destination", destination.read()?, &array)
    });
    suite.header("column_major", "A column-major host layout is honoured.").optional().run(|cx| {
        let destination = HostMemory::blank(60);
        cx.device()?.upload(&sample())?.start_download(&destination, Some(&[0, 1]))?.wait()?;
        bytes_match("the destination", destination.read()?, &transposed_sample())
    });
    suite.header("roomy_destination", "A destination may be too large, and not aligned.").run(
        |cx| {
            let destination = HostMemory::misaligned(100, 4);
            cx.device()?.upload(&sample())?.start_download(&destination, Some(&[1, 0]))?.wait()?;
            bytes_match("the destination", destination.read()?[..60].to_vec(), &sample())
        },
    );
    suite.header("small_destination", "A destination that is too small is refused.").run(|cx| {
        let (buffer, destination) = (cx.device()?.upload(&sample())?, HostMemory::blank(56));
        let outcome =
            buffer.start_download(&destination, Some(&[1, 0])).and_then(|done| done.wait());
        destination.read()?;
        refused("downloading 60 bytes into 56", outcome).map(drop)
    });
    suite.header("event_means_done", "A download is complete when its event fires.").run(|cx| {
        for array in small_and_large() {
            let (buffer, destination) =
                (cx.device()?.upload(&array)?, HostMemory::blank(array.bytes.len()));
            buffer.start_download(&destination, Some(&[0]))?.wait()?;
            bytes_match("the destination", destination.read()?, &array)?;
            destination.scribble();
            let scribbled = destination.read()?;
            linger();
            require!(destination.read()? == scribbled, "the destination was written afterwards");
        }
        Ok(())
    });
    suite.header("of_pending_output", "A download of a pending result waits for it.").run(|cx| {
        let slow = Slow::new(cx)?;
        holds(&slow.start()?.0, &slow.result(1))
    });
    suite.header("outlives_buffer", "A download survives its buffer's destruction.").run(|cx| {
        let (slow, destination) = (Slow::new(cx)?, HostMemory::blank(Slow::BYTES));
        let done = slow.start()?.0.start_download(&destination, Some(&[0]))?;
        done.wait()?;
        bytes_match("the destination", destination.read()?, &slow.result(1))
    });

    type RawCopy = fn(&Buffer<'static>, usize, &HostMemory) -> host::Result<Event>;
    let raw_copies: [(_, &[&str], RawCopy); 2] = [
        ("raw", &["Buffer_CopyRawToHost"], Buffer::copy_raw),
        ("raw_future", &["Buffer_CopyRawToHostFuture"], Buffer::copy_raw_later),
    ];
    for (name, covers, copy) in raw_copies {
        suite
            .header(name, "A raw copy gives the bytes at its offset.")
            .covers(covers)
            .optional()
            .run(move |cx| {
                let (buffer, destination) =
                    (cx.device()?.upload(&Array::ramp(&[256], 0.0))?, HostMemory::blank(64));
                copy(&buffer, 128, &destination)?.wait()?;
                bytes_match("bytes 128 to 192", destination.read()?, &Array::ramp(&[16], 32.0))
            });
    }
}
