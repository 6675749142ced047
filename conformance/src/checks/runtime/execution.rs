//! The ways of calling `PJRT_LoadedExecutable_Execute`.

use std::time::{Duration, Instant};

use super::metadata::MIXED;
use crate::array::{Array, ElementType, Shape};
use crate::checks::fixtures::{
    Slow, all_numbers, carries_planted, double_sample, doubles, doubling, evaluate, holds, sample,
    scaled, transposed_sample,
};
use crate::context::options_for;
use crate::execution::run_on;
use crate::host::{Device, Launch, Loaded, Status};
use crate::outcome::{Outcome, require, same};
use crate::suite::Suite;

pub fn register(suite: &mut Suite) {
    values(suite);
    options(suite);
    timing(suite);
    placement(suite);
}

/// Fails unless `loaded`, launched in this way, doubles [`sample`] on `device`.
fn doubles_with(loaded: &Loaded, device: Device, launch: &Launch) -> Outcome {
    let input = device.upload(&sample())?;
    let outputs = loaded.launch(&[vec![&input]], launch)?.finish()?.remove(0);
    same("the number of outputs", outputs.len(), 1)?;
    same("the output's device", outputs[0].device()?, device)?;
    holds(&outputs[0], &scaled(&sample(), 2.0))
}

fn doubles_on_request(loaded: &Loaded, device: Device) -> Outcome {
    doubles_with(loaded, device, &Launch { device: Some(device), ..Launch::default() })
}

fn values(suite: &mut Suite) {
    suite
        .header("arguments_intact", "An execution leaves its arguments as they were.")
        .covers(&["Client_Compile", "Program", "LoadedExecutable_Execute", "ExecuteOptions"])
        .run(|cx| {
            let input = cx.device()?.upload(&sample())?;
            holds(&double_sample(cx)?.run(&[&input])?, &scaled(&sample(), 2.0))?;
            same("PJRT_Buffer_IsDeleted of the argument", input.is_deleted()?, false)?;
            holds(&input, &sample())
        });
    suite.header("repeated", "Each execution has arguments and outputs of its own.").run(|cx| {
        let (device, loaded) = (cx.device()?, double_sample(cx)?);
        let run = |factor: u16| loaded.run(&[&device.upload(&scaled(&sample(), factor.into()))?]);
        let outputs = (1..=1100).map(run).collect::<Result<Vec<_>, _>>()?;
        (1u16..)
            .zip(&outputs)
            .try_for_each(|(factor, output)| holds(output, &scaled(&sample(), (2 * factor).into())))
    });
    suite.header("several_outputs", "Outputs come in order, in the default memory.").run(|cx| {
        let device = cx.device()?;
        let (x, n) = (device.upload(&sample())?, device.upload(&Array::i32(&[], [7]))?);
        let outputs =
            cx.compile(MIXED)?.launch(&[vec![&x, &n]], &Launch::default())?.finish()?.remove(0);
        let flags = Array { shape: Shape::new(ElementType::I1, &[2]), bytes: vec![1, 0] };
        same("the number of outputs", outputs.len(), 3)?;
        for (output, expected) in
            outputs.iter().zip([transposed_sample(), Array::i32(&[], [-7]), flags])
        {
            same("an output's memory", output.memory()?, device.default_memory()?)?;
            holds(output, &expected)?;
        }
        Ok(())
    });
    suite.header("many_arguments", "A program may have hundreds of arguments and results.").run(
        |cx| {
            const COUNT: i32 = 300;
            let list =
                |item: &dyn Fn(i32) -> String| (0..COUNT).map(item).collect::<Vec<_>>().join(", ");
            let parameters = list(&|i| format!("%x{i}: tensor<i32>"));
            let (reversed, types) =
                (list(&|i| format!("%x{}", COUNT - 1 - i)), list(&|_| "tensor<i32>".into()));
            let program = format!(
                "func.func @main({parameters}) -> ({types}) {{ return {reversed} : {types} }}"
            );
            let results =
                evaluate(cx, &program, (0..COUNT).map(|i| Array::i32(&[], [i])).collect())?;
            same(
                "the list of results",
                results,
                (0..COUNT).rev().map(f64::from).collect::<Vec<_>>(),
            )
        },
    );
    suite.header("large", "Every element of a large argument is computed.").run(|cx| {
        let array = Array::ramp(&[1031, 1021], 0.0);
        let output =
            cx.compile(&doubling(&array.shape))?.run(&[&cx.device()?.upload(&array)?])?;
        holds(&output, &scaled(&array, 2.0))
    });
    suite.header("shared_values", "A value may be passed twice, or returned twice.").run(|cx| {
        let ty = sample().shape;
        let loaded = cx.compile(&format!(
            "func.func @main(%x: {ty}, %y: {ty}) -> ({ty}, {ty}, {ty}) {{
  %sum = stablehlo.add %x, %y : {ty}
  return %x, %sum, %sum : {ty}, {ty}, {ty}
}}"
        ))?;
        let input = cx.device()?.upload(&sample())?;
        let outputs =
            loaded.launch(&[vec![&input, &input]], &Launch::default())?.finish()?.remove(0);
        same("the number of outputs", outputs.len(), 3)?;
        input.delete()?;
        outputs[1].delete()?;
        holds(&outputs[0], &sample())?;
        holds(&outputs[2], &scaled(&sample(), 2.0))
    });
    suite.header("no_outputs", "A program without results runs, and its event fires.").run(|cx| {
        let program = format!("func.func @main(%x: {}) {{ return }}", sample().shape);
        same("the list of results", evaluate(cx, &program, vec![sample()])?, [0.0; 0])
    });
}

fn options(suite: &mut Suite) {
    suite.header("no_events", "The completion events are optional.").run(|cx| {
        doubles_with(
            &double_sample(cx)?,
            cx.device()?,
            &Launch { without_events: true, ..Launch::default() },
        )
    });
    suite.jax("launch_id", "A launch id may be negative, and may repeat.").run(|cx| {
        let (device, loaded) = (cx.device()?, double_sample(cx)?);
        let mut ids = [-7, -7, i32::MIN, i32::MAX].into_iter();
        ids.try_for_each(|launch_id| {
            doubles_with(&loaded, device, &Launch { launch_id, ..Launch::default() })
        })
    });
    suite
        .header("context", "An execute context can be created, passed and destroyed.")
        .covers(&["ExecuteContext_Create", "ExecuteContext_Destroy"])
        .optional()
        .run(|cx| {
            let context = cx.api.execute_context()?;
            doubles_with(
                &double_sample(cx)?,
                cx.device()?,
                &Launch { context: Some(&context), ..Launch::default() },
            )
        });
}

fn timing(suite: &mut Suite) {
    suite.header("chain", "A long chain of executions needs no wait between them.").run(|cx| {
        let program = doubling(&Slow::input().shape).replace("add %x, %x", "negate %x");
        let (slow, negate) = (Slow::new(cx)?, cx.compile(&program)?);
        let mut value = slow.start()?.0;
        for _ in 0..2000 {
            value = negate.start(&[&value])?.0;
        }
        holds(&value, &slow.result(1))
    });
    suite.header("events_mean_done", "An execution's events fire only when it is done.").run(
        |cx| {
            let slow = Slow::new(cx)?;
            for (what, of_output) in
                [("the completion event", false), ("the output's ready event", true)]
            {
                // Only time can show an early event. One slow attempt may be the machine's doing.
                let is_early = || {
                    let (output, done) = slow.start_chain(6)?;
                    let started = Instant::now();
                    if of_output { output.ready_event()? } else { done }.wait()?;
                    let before = started.elapsed();
                    holds(&output, &slow.result(6))?;
                    let after = started.elapsed() - before;
                    Outcome::Ok(after > Duration::from_millis(30) && after > 10 * before)
                };
                require!(!(is_early()? && is_early()? && is_early()?), "{what} fires long before");
            }
            Ok(())
        },
    );
    suite.header("outlives_executable", "An execution survives its executable.").run(|cx| {
        let slow = Slow::new(cx)?;
        let (expected, (output, done)) = (slow.result(2), slow.start_chain(2)?);
        drop(slow);
        done.wait()?;
        holds(&output, &expected)
    });
    suite
        .header("poison", "An execution fails exactly if the device says that it poisoned it.")
        .covers(&["Device_PoisonExecution"])
        .optional()
        .run(|cx| {
            let (slow, device) = (Slow::new(cx)?, cx.device()?);
            let (first, _done) = slow.start()?;
            let (output, _done) =
                slow.start_on(&first, &Launch { launch_id: 77, ..Launch::default() })?;
            match device.poison(77, &Status::planted())? {
                true => carries_planted("the output", output.download()),
                false => holds(&output, &slow.result(2)),
            }
        });
}

fn placement(suite: &mut Suite) {
    suite.header("each_device", "A program runs on the device that its assignment names.").run(
        |cx| {
            for device in cx.client()?.devices()? {
                doubles(&cx.compile_on(&doubling(&sample().shape), &[device], 1)?, device)?;
            }
            Ok(())
        },
    );
    suite.header("all_devices", "Each replica has its own arguments, outputs and event.").run(
        |cx| {
            let mut devices = cx.client()?.devices()?;
            devices.rotate_left(1);
            let loaded = cx.compile_on(&doubling(&sample().shape), &devices, 1)?;
            let own = |index: usize| scaled(&sample(), index as f32 + 1.0);
            let inputs =
                devices.iter().enumerate().map(|(index, device)| device.upload(&own(index)));
            let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
            let lists: Vec<_> = inputs.iter().map(|input| vec![input]).collect();
            let outputs = loaded.launch(&lists, &Launch::default())?.finish()?;
            for (index, (output, &device)) in outputs.iter().flatten().zip(&devices).enumerate() {
                same("an output's device", output.device()?, device)?;
                holds(output, &scaled(&own(index), 2.0))?;
            }
            Ok(())
        },
    );
    suite.jax("no_arguments", "A program without arguments runs on each of its devices.").run(
        |cx| {
            let program = "func.func @main() -> tensor<i32> {
  %c = stablehlo.constant dense<42> : tensor<i32>
  return %c : tensor<i32>
}";
            let devices = cx.client()?.devices()?;
            let count = devices.len();
            for partitions in [1, count] {
                let results = run_on(
                    &cx.compile_on(program, &devices, partitions)?,
                    &devices,
                    &vec![vec![]; count],
                )?;
                same("the result on each device", all_numbers(&results), vec![42.0; count])?;
            }
            Ok(())
        },
    );
    suite.host("PyTorch/XLA", "one_replica", "With execute_device, one replica runs alone.").run(
        |cx| {
            let devices = cx.client()?.devices()?;
            let loaded = cx.compile_on(&doubling(&sample().shape), &devices, 1)?;
            devices.into_iter().try_for_each(|device| doubles_on_request(&loaded, device))
        },
    );
    suite.header("portable", "A portable executable runs on any device.").optional().run(|cx| {
        let mut options = options_for(&[cx.device()?], 1)?;
        (options.portable, options.build.assignment) = (true, None);
        let loaded = cx.compile_with(cx.client()?, &doubling(&sample().shape), &options)?;
        cx.client()?
            .devices()?
            .into_iter()
            .try_for_each(|device| doubles_on_request(&loaded, device))
    });
    suite.advice("no_assignment", "Without an assignment, a default device is used.").run(|cx| {
        let mut options = options_for(&[cx.device()?], 1)?;
        options.build.assignment = None;
        let loaded = cx.compile_with(cx.client()?, &doubling(&sample().shape), &options)?;
        let devices = loaded.devices()?;
        same("the number of devices", devices.len(), 1)?;
        doubles(&loaded, devices[0])
    });
}
