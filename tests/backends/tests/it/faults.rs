//! Whatever a backend's method does wrong, the host gets an error and can go on.

use pjrt_conformance::host::{Code, Result};
use pjrt_test_backends::Fault;

use crate::rig::{DOUBLE, HOLD, Rig, assert_fails, read, wait_until};

on_each_backend!(
    a_failed_call_leaves_the_client_working_and_no_buffer_behind,
    unfinished_work_is_an_error,
    a_panic_in_a_destructor_is_not_the_hosts_concern,
    a_lost_device_fails_its_pending_and_later_work,
);

/// Calls every method that may be called after start-up.
fn use_everything(rig: &Rig) -> Result<()> {
    let compiled = rig.compile(DOUBLE)?;
    let restored = rig.client.deserialize(&compiled.executable()?.serialize()?, None)?;
    let doubled = restored.run(&[&rig.upload(0, 4.0)?])?;
    let device = rig.client.devices()?[1];
    assert_eq!(read(&doubled.copy_to_device(device)?)?, 8.0);
    assert_eq!(device.memory_stats()?.limit, Some(1 << 40));
    Ok(())
}

fn a_failed_call_leaves_the_client_working_and_no_buffer_behind(rig: Rig) -> Result<()> {
    for method in ["upload", "copy", "download", "compile", "load", "launch", "deserialize"] {
        for (fault, code) in [(Fault::Panic, Code::INTERNAL), (Fault::Error, Code::DATA_LOSS)] {
            rig.probe.plant(method, fault);
            assert_fails(use_everything(&rig), code, &format!("planted in {method}"));
            use_everything(&rig)?;
        }
    }
    wait_until(|| rig.live_buffers() == 0);
    Ok(())
}

fn unfinished_work_is_an_error(rig: Rig) -> Result<()> {
    rig.probe.plant("download", Fault::Abandon);
    assert_fails(use_everything(&rig), Code::INTERNAL, "wrote only 0 of the 4 bytes");
    rig.probe.plant("launch", Fault::Abandon);
    assert_fails(use_everything(&rig), Code::INTERNAL, "returned 0 results, not 1");
    use_everything(&rig)
}

fn a_panic_in_a_destructor_is_not_the_hosts_concern(rig: Rig) -> Result<()> {
    rig.probe.plant("drop buffer", Fault::Panic);
    rig.upload(0, 1.0)?.destroy()?;
    wait_until(|| rig.probe.has_fired());
    rig.probe.plant("drop executable", Fault::Panic);
    rig.compile(DOUBLE)?.destroy()?;
    wait_until(|| rig.probe.has_fired());
    use_everything(&rig)?;

    rig.probe.plant("drop client", Fault::Panic);
    rig.client.destroy()?;
    wait_until(|| rig.probe.has_fired());
    Ok(())
}

fn a_lost_device_fails_its_pending_and_later_work(rig: Rig) -> Result<()> {
    let (hold, ready) = (rig.compile(HOLD)?, rig.upload(0, 1.0)?);
    let (never, _fulfil) = rig.late(0, 1.0)?;
    let (_, waiting) = hold.start(&[&never])?;
    // Only a backend that queues its work has any running while the host goes on.
    let queues = rig.client.platform_name()? == "streams";
    let running = queues.then(|| hold.start(&[&ready])).transpose()?;

    let loss =
        pjrt_plugin_sdk::Error::new(pjrt_plugin_sdk::Code::Unavailable, "it fell off the bus");
    rig.probe.health.mark_lost(loss);
    let is_lost = |outcome| assert_fails(outcome, Code::UNAVAILABLE, "fell off the bus");
    is_lost(waiting.wait());
    running.iter().for_each(|(_, event)| is_lost(event.wait()));
    is_lost(hold.run(&[&ready]).map(drop));
    is_lost(read(&ready).map(drop));
    is_lost(rig.upload(0, 1.0).map(drop));
    rig.probe.release();
    assert_eq!(read(&rig.upload(1, 5.0)?)?, 5.0);
    Ok(())
}
