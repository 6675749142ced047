//! Copies and downloads take the shortest way that the backend offers.

use std::sync::atomic::Ordering::SeqCst;

use pjrt_conformance::host::{Api, Code, HostMemory, Result};
use pjrt_host_fallback::WithFallback;
use pjrt_plugin_sdk::abi::PJRT_Api;
use pjrt_plugin_sdk::api_table;
use pjrt_test_backends::{Observed, StreamOrdered};

use crate::rig::{
    self, DONATED, DOUBLE, HOLD, Rig, assert_fails, fail_on_hang, read, scalar, wait_until,
};

extern "C" fn wrapped() -> *const PJRT_Api {
    api_table!(WithFallback<Observed<StreamOrdered>>)
}

fn bare_and_wrapped(test: fn(Rig) -> Result<()>) -> Result<()> {
    fail_on_hang(move || {
        test(Rig::new(rig::stream_ordered))?;
        // SAFETY: the table is the SDK's.
        test(Rig::with_options(unsafe { Api::from_entry(wrapped) }, &[]))
    })
}

#[test]
fn they_are_queued_behind_unfinished_work() -> Result<()> {
    bare_and_wrapped(|rig| {
        let input = rig.upload(0, 2.0)?;
        input.ready_event()?.wait()?;
        let (held, _) = rig.compile(HOLD)?.start(&[&input])?;
        let destination = HostMemory::blank(4);
        let downloaded = held.start_download(&destination, None)?;
        let copy = held.copy_to_device(rig.client.devices()?[1])?;
        let (doubled, _) = rig.compile_for(&[1], "", DOUBLE)?.start(&[&copy])?;
        wait_until(|| rig.probe.transfers_with_producers.load(SeqCst) == 2);
        wait_until(|| rig.probe.launches_with_dependencies.load(SeqCst) == 1);
        drop((held, copy));

        rig.probe.release();
        downloaded.wait()?;
        assert_eq!((destination.read()?, read(&doubled)?), (scalar(2.0).bytes, 4.0));
        Ok(())
    })
}

#[test]
fn they_fail_with_the_work_that_they_follow() -> Result<()> {
    bare_and_wrapped(|rig| {
        let fail = "%y = stablehlo.custom_call @test_fail(%x) : (tensor<f32>) -> tensor<f32>";
        let (held, _) = rig.compile(HOLD)?.start(&[&rig.upload(0, 2.0)?])?;
        let (failed, _) = rig.compile(fail)?.start(&[&held])?;
        let destination = HostMemory::blank(4);
        let downloaded = failed.start_download(&destination, None)?;
        let copy = failed.copy_to_device(rig.client.devices()?[1])?;
        rig.probe.release();
        assert_fails(downloaded.wait(), Code::DATA_LOSS, "a planted failure");
        assert_fails(read(&copy), Code::DATA_LOSS, "a planted failure");
        Ok(())
    })
}

#[test]
fn a_copy_in_place_needs_no_transfer_and_survives_a_donation_of_its_source() -> Result<()> {
    bare_and_wrapped(|rig| {
        let source = rig.upload(0, 3.0)?;
        source.ready_event()?.wait()?;
        let copy = source.copy_to_memory(source.memory()?)?;
        copy.ready_event()?.wait()?;
        assert_eq!(rig.probe.host_transfers.load(SeqCst), 1);

        assert_eq!(read(&rig.compile_for(&[0], DONATED, DOUBLE)?.run(&[&source])?)?, 6.0);
        assert_eq!(rig.probe.donated_arguments.load(SeqCst), 0);
        assert_eq!(read(&copy)?, 3.0);
        Ok(())
    })
}
