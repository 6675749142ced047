//! Memory outlives the work that uses it, and is handed over only when nothing else can read it.

use std::sync::atomic::Ordering::SeqCst;

use pjrt_conformance::array::Array;
use pjrt_conformance::host::{Code, Launch, Result, Semantics, Upload};
use prost::Message;

use crate::rig::{DONATED, DOUBLE, HOLD, Rig, assert_fails, read, wait_until};

on_each_backend!(
    running_work_outlives_its_buffers_its_executable_and_the_client,
    a_donated_buffer_is_handed_over,
    a_buffer_that_can_still_be_read_is_not_handed_over,
    a_refused_execution_donates_nothing,
    host_memory_is_never_overwritten,
    memory_statistics_follow_the_buffers,
);

fn running_work_outlives_its_buffers_its_executable_and_the_client(rig: Rig) -> Result<()> {
    let done = {
        let (hold, (input, fulfil)) = (rig.compile(HOLD)?, rig.late(0, 3.0)?);
        let (output, done) = hold.start(&[&input])?;
        fulfil()?;
        input.delete()?;
        output.destroy()?;
        done
    };
    // None of these calls waits for the work, which cannot end before the release below.
    let Rig { client, probe, .. } = rig;
    client.destroy()?;
    assert!(!done.is_ready()? && !probe.client_dropped.load(SeqCst));
    assert!(probe.live_buffers.load(SeqCst) > 0);

    probe.release();
    done.wait()?;
    wait_until(|| probe.client_dropped.load(SeqCst));
    assert_eq!(probe.live_buffers.load(SeqCst), 0);
    assert!(!probe.called_on_driver_thread.load(SeqCst));
    Ok(())
}

fn a_donated_buffer_is_handed_over(rig: Rig) -> Result<()> {
    let double = rig.compile_for(&[0], DONATED, DOUBLE)?;
    let mut value = rig.upload(0, 1.0)?;
    for _ in 0..10 {
        let next = double.start(&[&value])?.0;
        assert!(value.is_deleted()?);
        assert_fails(double.start(&[&value]), Code::INVALID_ARGUMENT, "donated");
        value = next;
    }
    assert_eq!(read(&value)?, 1024.0);
    assert_eq!(rig.probe.donated_arguments.load(SeqCst), 10);
    Ok(())
}

fn a_buffer_that_can_still_be_read_is_not_handed_over(rig: Rig) -> Result<()> {
    let double = rig.compile_for(&[0], DONATED, DOUBLE)?;

    let pinned = rig.upload(0, 2.0)?;
    pinned.add_external_reference()?;
    assert_eq!(read(&double.run(&[&pinned])?)?, 4.0);
    pinned.drop_external_reference()?;

    let kept = rig.upload(0, 3.0)?;
    double.launch(&[vec![&kept]], &Launch { keep: &[0], ..Launch::default() })?.finish()?;
    assert_eq!(read(&kept)?, 3.0);

    // An earlier launch reads it, but is waiting for its other argument.
    let text = "func.func @main(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
                  %y = stablehlo.add %a, %b : tensor<f32>
                  return %y : tensor<f32>
                }";
    let add = rig.client.compile("mlir", text.as_bytes(), &[])?;
    let (shared, (late, fulfil)) = (rig.upload(0, 5.0)?, rig.late(0, 100.0)?);
    let (sum, _) = add.start(&[&shared, &late])?;
    assert_eq!(read(&double.run(&[&shared])?)?, 10.0);
    assert_eq!(rig.probe.donated_arguments.load(SeqCst), 0);
    fulfil()?;
    assert_eq!(read(&sum)?, 105.0);
    Ok(())
}

fn a_refused_execution_donates_nothing(rig: Rig) -> Result<()> {
    let double = rig.compile_for(&[0, 1], DONATED, DOUBLE)?;
    let (right, misplaced) = (rig.upload(0, 1.0)?, rig.upload(2, 1.0)?);
    let misshapen = rig.client.devices()?[1].upload(&Array::i32(&[], [1]))?;
    for (wrong, words) in
        [(&misplaced, "on device 2, not on device 1"), (&misshapen, "got a tensor<i32>")]
    {
        let launched = double.launch(&[vec![&right], vec![wrong]], &Launch::default());
        assert_fails(launched, Code::INVALID_ARGUMENT, words);
    }
    assert_eq!(read(&right)?, 1.0);
    Ok(())
}

fn host_memory_is_never_overwritten(rig: Rig) -> Result<()> {
    let text = format!(
        "func.func @main(%x: tensor<1024xf32> {{{DONATED}}}) -> tensor<1024xf32> {{
           %y = stablehlo.negate %x : tensor<1024xf32>
           return %y : tensor<1024xf32>
         }}"
    );
    let options = pjrt_conformance::host::CompileOptions::new(&[0], 1).encode_to_vec();
    let negate = rig.client.compile("mlir", text.as_bytes(), &options)?;
    let array = Array::ramp(&[1024], 1.0);
    let mut upload = Upload::new(&array, rig.client.first_device()?);
    upload.source = pjrt_conformance::host::HostMemory::page_aligned(array.bytes.len());
    upload.source.write(&array.bytes);
    upload.semantics = Semantics::kImmutableZeroCopy;

    let (buffer, host_is_free) = upload.start()?;
    assert_eq!(negate.run(&[&buffer])?.download()?.numbers()[..2], [-1.0, -2.0]);
    host_is_free.wait()?;
    assert_eq!(upload.source.read()?, array.bytes);
    // Of the two backends, only the synchronous one keeps the host's memory.
    if rig.client.platform_name()? == "synchronous" {
        assert_eq!(rig.probe.donated_arguments.load(SeqCst), 0);
    }
    Ok(())
}

fn memory_statistics_follow_the_buffers(rig: Rig) -> Result<()> {
    let device = rig.client.first_device()?;
    let buffer = device.upload(&Array::ramp(&[100], 0.0))?;
    let on_host = buffer.copy_to_memory(device.memories()?[1])?;
    on_host.ready_event()?.wait()?;
    assert_eq!(device.memory_stats()?.in_use, 400);
    buffer.delete()?;
    wait_until(|| device.memory_stats().unwrap().in_use == 0);
    assert_eq!(device.memory_stats()?.peak, Some(400));
    Ok(())
}
