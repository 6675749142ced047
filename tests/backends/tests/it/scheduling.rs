//! When, and on which thread, the SDK calls a backend and the host.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier, mpsc};

use pjrt_conformance::host::{Code, Event, Result, Status};

use crate::rig::{self, DOUBLE, HOLD, Rig, assert_fails, read};

on_each_backend!(
    a_long_chain_behind_a_late_input_needs_no_stack,
    a_failure_passes_down_a_long_chain,
    callbacks_may_wait_for_each_other,
    whether_a_buffer_is_on_the_cpu_never_changes,
);

const CHAIN_LENGTH: usize = 100_000;
const INCREMENT: &str = "%one = stablehlo.constant dense<1.0> : tensor<f32>
                         %y = stablehlo.add %x, %one : tensor<f32>";

fn a_long_chain_behind_a_late_input_needs_no_stack(rig: Rig) -> Result<()> {
    let (increment, (mut value, fulfil)) = (rig.compile(INCREMENT)?, rig.late(0, 0.0)?);
    for _ in 0..CHAIN_LENGTH {
        value = increment.start(&[&value])?.0;
    }
    assert_eq!(rig.live_buffers(), 0, "a launch started before its input existed");
    fulfil()?;
    assert_eq!(read(&value)?, CHAIN_LENGTH as f64);
    assert!(!rig.probe.called_on_driver_thread.load(SeqCst));
    Ok(())
}

fn a_failure_passes_down_a_long_chain(rig: Rig) -> Result<()> {
    let increment = rig.compile(INCREMENT)?;
    let start = rig.upload(0, 0.0)?;
    let (mut value, settle) = start.donate_with_dependency()?;
    for _ in 0..CHAIN_LENGTH {
        value = increment.start(&[&value])?.0;
    }
    let failure = Status::planted();
    settle(Some(&failure))?;
    assert_fails(read(&value), failure.code, &failure.message);
    Ok(())
}

fn callbacks_may_wait_for_each_other(rig: Rig) -> Result<()> {
    const CALLBACKS: usize = 20;
    let (event, all_running) = (Event::create(rig.api)?, Arc::new(Barrier::new(CALLBACKS + 1)));
    let subscribe = |_| {
        let all_running = all_running.clone();
        event.on_ready(move |_| _ = all_running.wait())
    };
    let _subscriptions: Vec<_> = (0..CALLBACKS).map(subscribe).collect::<Result<_>>()?;
    event.set(None)?;
    all_running.wait();
    Ok(())
}

fn whether_a_buffer_is_on_the_cpu_never_changes(rig: Rig) -> Result<()> {
    let (late, fulfil) = rig.late(0, 1.0)?;
    assert!(!late.is_on_cpu()?);
    fulfil()?;
    late.ready_event()?.wait()?;
    assert!(!late.is_on_cpu()?);
    assert_eq!(rig.upload(0, 1.0)?.is_on_cpu()?, rig.client.platform_name()? == "synchronous");
    Ok(())
}

#[test]
fn a_stream_ordered_backend_is_called_before_its_inputs_are_ready() -> Result<()> {
    rig::fail_on_hang(|| {
        let rig = Rig::new(rig::stream_ordered);
        let (held, _) = rig.compile(HOLD)?.start(&[&rig.upload(0, 2.0)?])?;
        let before = rig.probe.launches_with_dependencies.load(SeqCst);
        let (doubled, done) = rig.compile(DOUBLE)?.start(&[&held])?;
        assert_eq!(rig.probe.launches_with_dependencies.load(SeqCst), before + 1);

        let (report, callback_thread) = mpsc::channel();
        let name = || std::thread::current().name().map(String::from);
        let _subscription = done.on_ready(move |_| report.send(name()).unwrap())?;
        rig.probe.release();
        assert_eq!(callback_thread.recv().unwrap().as_deref(), Some("pjrt-worker"));
        assert_eq!(read(&doubled)?, 4.0);
        Ok(())
    })
}

/// The stream runs the second launch on junk, and reports success.
#[test]
fn a_failure_on_a_stream_fails_the_launches_queued_behind_it() -> Result<()> {
    rig::fail_on_hang(|| {
        let rig = Rig::new(rig::stream_ordered);
        let fail = "%y = stablehlo.custom_call @test_fail(%x) : (tensor<f32>) -> tensor<f32>";
        let (held, _) = rig.compile(HOLD)?.start(&[&rig.upload(0, 2.0)?])?;
        let (failed, _) = rig.compile(fail)?.start(&[&held])?;
        let (doubled, _) = rig.compile(DOUBLE)?.start(&[&failed])?;
        rig.probe.release();
        assert_fails(read(&doubled), Code::DATA_LOSS, "a planted failure");
        Ok(())
    })
}
