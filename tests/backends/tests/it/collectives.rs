//! Collectives finish or fail, and never hang.

use pjrt_conformance::host::{Buffer, Code, Launch, Launched, Loaded, Result, Status, Value};
use pjrt_test_backends::Fault;

use crate::rig::{DOUBLE, Rig, assert_fails, read, scalar};

on_each_backend!(
    threads_launch_on_the_same_devices_in_opposite_orders,
    other_work_goes_on_while_a_collective_waits_for_an_input,
    a_later_collective_may_supply_the_input_of_an_earlier_one,
    an_input_that_never_comes_fails_the_devices_that_wait_in_turn,
    a_failed_input_fails_every_device,
    a_launch_that_panics_fails_its_group,
    devices_launched_one_by_one_meet,
    a_replica_alone_runs_until_it_needs_the_others,
    devices_that_disagree_about_a_collective_are_told,
);

fn sum_over(groups: &str, operand: &str) -> String {
    format!(
        r#""stablehlo.all_reduce"({operand}) ({{
             ^bb0(%a: tensor<f32>, %b: tensor<f32>):
               %sum = stablehlo.add %a, %b : tensor<f32>
               stablehlo.return %sum : tensor<f32>
           }}) {{replica_groups = {groups}}} : (tensor<f32>) -> tensor<f32>"#
    )
}

pub fn psum() -> String {
    format!("%y = {}", sum_over("dense<> : tensor<0x0xi64>", "%x"))
}

/// Runs `positive` on a device whose argument is above zero, and `other` on the rest.
fn branch(positive: &str, other: &str) -> String {
    format!(
        r#"%zero = stablehlo.constant dense<0.0> : tensor<f32>
           %positive = stablehlo.compare GT, %x, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
           %y = "stablehlo.if"(%positive) ({{
             %r = {positive}
             stablehlo.return %r : tensor<f32>
           }}, {{
             %r = {other}
             stablehlo.return %r : tensor<f32>
           }}) : (tensor<i1>) -> tensor<f32>"#
    )
}

fn psum_if_positive() -> String {
    branch(&sum_over("dense<> : tensor<0x0xi64>", "%x"), "stablehlo.negate %x : tensor<f32>")
}

fn start<'c>(program: &Loaded<'c>, inputs: &[Buffer]) -> Result<Launched<'c>> {
    let rows: Vec<_> = inputs.iter().map(|input| vec![input]).collect();
    program.launch(&rows, &Launch::default())
}

fn start_alone<'c>(program: &Loaded<'c>, input: &Buffer) -> Result<Buffer<'c>> {
    let launch = Launch { device: Some(input.device()?), ..Launch::default() };
    Ok(program.launch(&[vec![input]], &launch)?.single()?.0)
}

fn results(launched: Launched) -> Result<Vec<f64>> {
    launched.finish()?.iter().map(|outputs| read(&outputs[0])).collect()
}

fn uploads<'c>(rig: &'c Rig, values: &[f32]) -> Result<Vec<Buffer<'c>>> {
    values.iter().enumerate().map(|(device, &value)| rig.upload(device, value)).collect()
}

fn threads_launch_on_the_same_devices_in_opposite_orders(rig: Rig) -> Result<()> {
    let work = |devices: &[i32]| -> Result<()> {
        let program = rig.compile_for(devices, "", &psum())?;
        let inputs = devices.iter().map(|&id| rig.upload(id as usize, id as f32 + 1.0));
        let inputs: Vec<_> = inputs.collect::<Result<_>>()?;
        let total: f64 = devices.iter().map(|&id| f64::from(id) + 1.0).sum();
        let launches: Vec<_> = (0..200).map(|_| start(&program, &inputs)).collect();
        for launched in launches {
            assert_eq!(results(launched?)?, vec![total; devices.len()]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let orders: [&[i32]; 3] = [&[0, 1, 2, 3], &[3, 2, 1, 0], &[2, 1]];
        let threads = orders.map(|devices| scope.spawn(move || work(devices)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn other_work_goes_on_while_a_collective_waits_for_an_input(rig: Rig) -> Result<()> {
    let devices = rig.client.devices()?;
    let (late, fulfil) = devices[1].default_memory()?.alias_buffer(&scalar(0.0).shape)?;
    let launched = start(&rig.compile_for(&[0, 1], "", &psum())?, &[rig.upload(0, 1.0)?, late])?;
    // The late input needs device 0, for a launch and for a transfer.
    fulfil(&rig.compile(DOUBLE)?.run(&[&rig.upload(0, 10.0)?])?.copy_to_device(devices[1])?)?;
    assert_eq!(results(launched)?, [21.0, 21.0]);
    Ok(())
}

fn a_later_collective_may_supply_the_input_of_an_earlier_one(rig: Rig) -> Result<()> {
    let program = rig.compile_for(&[0, 1], "", &psum())?;
    let (late, fulfil) =
        rig.client.devices()?[1].default_memory()?.alias_buffer(&scalar(0.0).shape)?;
    let earlier = start(&program, &[rig.upload(0, 1.0)?, late])?;
    let later = start(&program, &uploads(&rig, &[10.0, 20.0])?)?.finish()?;
    fulfil(&later[1][0])?;
    assert_eq!(results(earlier)?, [31.0, 31.0]);
    Ok(())
}

/// Only their order pairs such launches, so none may pass another.
fn an_input_that_never_comes_fails_the_devices_that_wait_in_turn(rig: Rig) -> Result<()> {
    let rig = Rig::with_options(rig.api, &[("collective_timeout".into(), Value::Float(0.25))]);
    let (program, (never, _fulfil)) = (rig.compile_for(&[0, 1], "", &psum())?, rig.late(0, 1.0)?);
    assert_fails(read(&start_alone(&program, &never)?), Code::DEADLINE_EXCEEDED, "did not supply");
    assert_eq!(results(start(&program, &uploads(&rig, &[1.0, 2.0])?)?)?, [3.0; 2]);
    Ok(())
}

fn a_failed_input_fails_every_device(rig: Rig) -> Result<()> {
    let (program, failure) = (rig.compile_for(&[0, 1, 2], "", &psum())?, Status::planted());
    let mut inputs = uploads(&rig, &[1.0, 2.0, 3.0])?;
    let failed = inputs[2].memory()?.error_buffer(&scalar(0.0).shape, &failure)?;
    let sound = std::mem::replace(&mut inputs[2], failed);
    for event in start(&program, &inputs)?.events {
        assert_fails(event.wait(), failure.code, &failure.message);
    }
    inputs[2] = sound;
    assert_eq!(results(start(&program, &inputs)?)?, [6.0; 3]);
    Ok(())
}

fn a_launch_that_panics_fails_its_group(rig: Rig) -> Result<()> {
    let (program, inputs) = (rig.compile_for(&[0, 1], "", &psum())?, uploads(&rig, &[1.0, 2.0])?);
    rig.probe.plant("launch", Fault::Panic);
    for event in start(&program, &inputs)?.events {
        assert_fails(event.wait(), Code::INTERNAL, "planted in launch");
    }
    assert_eq!(results(start(&program, &inputs)?)?, [3.0; 2]);
    Ok(())
}

/// As PyTorch/XLA does, with an executable of its own for each device.
fn devices_launched_one_by_one_meet(rig: Rig) -> Result<()> {
    let [first, second] = [(); 2].map(|()| rig.compile_for(&[0, 1], "", &psum()).unwrap());
    let early = [1.0, 10.0].map(|value| start_alone(&first, &rig.upload(0, value)?));
    let late = [2.0, 20.0].map(|value| start_alone(&second, &rig.upload(1, value)?));
    let sums = early.into_iter().chain(late).map(|output| read(&output?));
    assert_eq!(sums.collect::<Result<Vec<_>>>()?, [3.0, 30.0, 3.0, 30.0]);
    Ok(())
}

fn a_replica_alone_runs_until_it_needs_the_others(rig: Rig) -> Result<()> {
    let rig = Rig::with_options(rig.api, &[("collective_timeout".into(), Value::Float(0.25))]);
    let program = rig.compile_for(&[0, 1], "", &psum_if_positive())?;
    assert_eq!(read(&start_alone(&program, &rig.upload(0, -1.0)?)?)?, 1.0);
    let stranded = start_alone(&program, &rig.upload(0, 1.0)?)?;
    assert_fails(read(&stranded), Code::DEADLINE_EXCEEDED, "device 1 did not join");
    assert_eq!(results(start(&program, &uploads(&rig, &[1.0, 2.0])?)?)?, [3.0; 2]);
    Ok(())
}

fn devices_that_disagree_about_a_collective_are_told(rig: Rig) -> Result<()> {
    let program = rig.compile_for(&[0, 1], "", &psum_if_positive())?;
    let launched = start(&program, &uploads(&rig, &[1.0, -1.0])?)?;
    assert_eq!(read(&launched.outputs[1][0])?, 1.0);
    assert_fails(launched.events[0].wait(), Code::FAILED_PRECONDITION, "device 1 finished without");

    // Each receives from the other, and neither sends.
    let permute = |pair| {
        format!(
            r#""stablehlo.collective_permute"(%x) {{source_target_pairs = dense<[{pair}]> : tensor<1x2xi64>}}
               : (tensor<f32>) -> tensor<f32>"#
        )
    };
    let program = rig.compile_for(&[0, 1], "", &branch(&permute("[1, 0]"), &permute("[0, 1]")))?;
    for event in start(&program, &uploads(&rig, &[1.0, -1.0])?)?.events {
        assert_fails(event.wait(), Code::FAILED_PRECONDITION, "is waiting in another");
    }
    Ok(())
}
