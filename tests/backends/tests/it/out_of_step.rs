//! Devices that disagree about a launch get an error, and never another launch's data.

use pjrt_conformance::host::{Code, CompileOptions, Launch, Loaded, Result};
use prost::Message;

use crate::collectives::psum;
use crate::rig::{self, Rig, assert_fails, fail_on_hang, read};
use crate::two_processes::job;

fn named<'c>(rig: &'c Rig, name: &str, body: &str) -> Result<Loaded<'c>> {
    let text = format!(
        "module @{name} {{
           func.func @main(%x: tensor<f32>) -> tensor<f32> {{
             {body}
             return %y : tensor<f32>
           }}
         }}"
    );
    rig.client.compile("mlir", text.as_bytes(), &CompileOptions::new(&[0, 1], 1).encode_to_vec())
}

fn run(rig: &Rig, program: &Loaded, value: f32) -> Result<f64> {
    read(&program.run(&[&rig.upload(0, value)?])?)
}

fn pmax() -> String {
    psum().replace("stablehlo.add", "stablehlo.maximum")
}

#[track_caller]
fn assert_names(outcome: Result<f64>, names: [&str; 2]) {
    let message = outcome.as_ref().expect_err("a result of mixed launches").to_string();
    assert!(names.iter().all(|name| message.contains(name)), "{message}");
    assert_fails(outcome, Code::FAILED_PRECONDITION, "out of step");
}

#[test]
fn two_programs_are_both_named() -> Result<()> {
    fail_on_hang(|| {
        for other_body in [pmax(), psum()] {
            let outcomes = job(&[], None, |rig, index| {
                let (name, body) = &[("train", psum()), ("evaluate", other_body.clone())][index];
                run(rig, &named(rig, name, body)?, 1.0)
            });
            outcomes.into_iter().for_each(|outcome| assert_names(outcome, ["train", "evaluate"]));
        }
        Ok(())
    })
}

#[test]
fn a_process_that_goes_on_after_a_refusal_is_found_out() -> Result<()> {
    fail_on_hang(|| {
        let outcomes = job(&[], None, |rig, index| {
            let program = named(rig, "total", &psum())?;
            let first = rig.upload(0, 10.0)?;
            if index == 1 {
                first.delete()?;
            }
            let first = program.start(&[&first]);
            let second = run(rig, &program, 100.0);
            assert!(first.and_then(|(sum, _)| read(&sum)).is_err());
            Ok([second, run(rig, &program, 1000.0)])
        });
        for outcome in outcomes {
            outcome?.into_iter().for_each(|later| assert_names(later, ["total", "refused"]));
        }
        Ok(())
    })
}

#[test]
fn a_refusal_in_every_process_leaves_them_in_step() -> Result<()> {
    fail_on_hang(|| {
        let sums = job(&[], None, |rig, _| {
            let (program, deleted) = (named(rig, "total", &psum())?, rig.upload(0, 10.0)?);
            deleted.delete()?;
            assert_fails(program.start(&[&deleted]), Code::INVALID_ARGUMENT, "deleted");
            run(rig, &program, 100.0)
        });
        assert_eq!(sums.map(Result::unwrap), [200.0; 2]);
        Ok(())
    })
}

#[test]
fn processes_may_differ_in_constants_and_by_the_users_leave_in_anything() -> Result<()> {
    fail_on_hang(|| {
        let sums = job(&[], None, |rig, index| {
            let own = format!("%own = stablehlo.constant dense<{index}.5> : tensor<f32>\n");
            run(rig, &named(rig, "total", &(own + &psum().replace("%x", "%own")))?, 0.0)
        });
        assert_eq!(sums.map(Result::unwrap), [2.0; 2]);

        let sums = job(&[("match_programs", 0)], None, |rig, index| {
            run(rig, &named(rig, ["left", "right"][index], &psum())?, 1.0)
        });
        assert_eq!(sums.map(Result::unwrap), [2.0; 2]);
        Ok(())
    })
}

/// PyTorch/XLA launches them so, each with a program of its own.
#[test]
fn devices_launched_one_by_one_must_agree_about_their_collectives() -> Result<()> {
    fail_on_hang(|| {
        let rig = Rig::new(rig::stream_ordered);
        let run_both = |programs: [(&str, String); 2]| {
            let outputs = [0, 1].map(|device| {
                let (input, (name, body)) = (rig.upload(device, 1.0)?, &programs[device]);
                let alone = Launch { device: Some(input.device()?), ..Launch::default() };
                named(&rig, name, body)?.launch(&[vec![&input]], &alone)?.single()
            });
            outputs.map(|output| read(&output?.0))
        };
        assert_eq!(run_both([("one", psum()), ("two", psum())]).map(Result::unwrap), [2.0; 2]);
        for outcome in run_both([("total", psum()), ("largest", pmax())]) {
            assert_names(outcome, ["total", "largest"]);
        }
        Ok(())
    })
}
