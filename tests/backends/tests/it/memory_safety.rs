//! No safe backend can make the host, or the device, touch memory that is not there.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use pjrt_conformance::host::{Code, HostMemory, Result, Upload};
use pjrt_plugin_sdk::Error;

use crate::rig::{
    DONATED, DOUBLE, assert_fails, fail_on_hang, let_threads_run, scalar, wait_until,
};
use crate::scripted::Script;

const WILD: usize = 0xdead_0000;

#[test]
fn an_address_that_is_not_the_view_is_never_called_readable() -> Result<()> {
    let lying = || Script { host_view: Some(|all| all), address: Some(WILD), ..Script::default() };
    let (rig, _) = lying().start();
    let buffer = rig.upload(0, 1.0)?;
    assert_eq!((buffer.is_on_cpu()?, buffer.unsafe_pointer()?), (false, WILD));

    // Here a host reads any address without asking.
    let (rig, _) = lying().start_sharing_host_memory();
    let buffer = rig.upload(0, 1.0)?;
    assert_ne!(buffer.unsafe_pointer()?, WILD);
    assert_eq!(buffer.pin()?.peek()?, Some(scalar(1.0).bytes));

    let (rig, _) = Script { address: Some(WILD), ..Script::default() }.start_sharing_host_memory();
    assert_fails(rig.upload(0, 1.0)?.unsafe_pointer(), Code::UNIMPLEMENTED, "no address");
    Ok(())
}

#[test]
fn a_view_that_is_short_or_changes_is_not_followed() -> Result<()> {
    let (rig, _) = Script { host_view: Some(|all| &all[1..]), ..Script::default() }.start();
    assert!(!rig.upload(0, 1.0)?.is_on_cpu()?);

    static HAS_SHRUNK: AtomicBool = AtomicBool::new(false);
    let view: fn(&[u8]) -> &[u8] = |all| if HAS_SHRUNK.load(SeqCst) { &[] } else { all };
    let (rig, _) = Script { host_view: Some(view), ..Script::default() }.start();
    let buffer = rig.upload(0, 1.0)?;
    assert!(buffer.is_on_cpu()?);
    let address = buffer.unsafe_pointer()?;
    HAS_SHRUNK.store(true, SeqCst);
    assert_eq!(buffer.unsafe_pointer()?, address);
    Ok(())
}

fn unplugged() -> Error {
    Error::new(pjrt_plugin_sdk::Code::Unavailable, "unplugged")
}

#[test]
fn a_lost_device_keeps_the_target_of_its_dma() -> Result<()> {
    fail_on_hang(|| {
        let (rig, script) = Script { uses_dma: true, ..Script::default() }.start();
        let upload = Upload::new(&scalar(1.0), rig.client.first_device()?);
        let (buffer, uploaded) = upload.start()?;
        script.finish_oldest();
        uploaded.wait()?;

        let destination = HostMemory::blank(4);
        let downloaded = buffer.start_download(&destination, None)?;
        wait_until(|| !script.unfinished.lock().is_empty());
        script.health.mark_lost(unplugged());
        let_threads_run();
        assert!(!downloaded.is_ready()?, "the host would free memory that the device writes");
        script.finish_oldest();
        assert_fails(downloaded.wait(), Code::UNAVAILABLE, "unplugged");
        Ok(())
    })
}

#[test]
fn a_lost_device_keeps_the_source_of_its_dma() -> Result<()> {
    fail_on_hang(|| {
        let (rig, script) = Script { uses_dma: true, ..Script::default() }.start();
        let upload = Upload::new(&scalar(1.0), rig.client.first_device()?);
        let (buffer, host_is_free) = upload.start()?;
        script.health.mark_lost(unplugged());
        assert_fails(buffer.ready_event()?.wait(), Code::UNAVAILABLE, "unplugged");
        let_threads_run();
        assert!(!host_is_free.is_ready()?, "the host would free memory that the device reads");
        script.finish_oldest();
        wait_until(|| host_is_free.is_ready().unwrap());
        Ok(())
    })
}

#[test]
fn a_launch_that_fails_frees_no_donated_buffer_under_the_launch_before() -> Result<()> {
    fail_on_hang(|| {
        let (rig, script) = Script {
            launch: Some(|_, launch| match launch.take_arguments().pop() {
                Some(pjrt_plugin_sdk::Argument::Donated(_)) => {
                    Err(Error::resource_exhausted("full"))
                }
                _ => Ok(()),
            }),
            ..Script::default()
        }
        .start();
        let input = rig.upload(0, 1.0)?;
        let (unfinished, _) = rig.compile(DOUBLE)?.start(&[&input])?;
        let (_, failed) = rig.compile_for(&[0], DONATED, DOUBLE)?.start(&[&unfinished])?;
        let_threads_run();
        assert_eq!(script.freed_buffers.load(SeqCst), 0, "the first launch still writes it");
        script.finish_oldest();
        assert_fails(failed.wait(), Code::RESOURCE_EXHAUSTED, "full");
        assert_eq!(script.freed_buffers.load(SeqCst), 1);
        Ok(())
    })
}

#[test]
fn a_buffer_is_read_back_into_its_own_memory_but_not_across_it() -> Result<()> {
    use pjrt_conformance::array::Array;
    use pjrt_conformance::host::Semantics;

    let rig = crate::rig::Rig::new(crate::rig::synchronous);
    let (whole, half) = (Array::ramp(&[64], 1.0), Array::ramp(&[32], 1.0));
    let mut upload = Upload::new(&half, rig.client.first_device()?);
    upload.source = HostMemory::page_aligned(whole.bytes.len());
    upload.source.write(&whole.bytes);
    upload.semantics = Semantics::kImmutableZeroCopy;
    let (at_the_start, _lent) = upload.start()?;
    at_the_start.start_download(&upload.source, None)?.wait()?;

    upload.offset = 64;
    let (further_in, _lent) = upload.start()?;
    let read = further_in.start_download(&upload.source, None).and_then(|event| event.wait());
    assert_fails(read, Code::INVALID_ARGUMENT, "overlaps");
    assert_eq!(upload.source.read()?, whole.bytes);
    Ok(())
}
