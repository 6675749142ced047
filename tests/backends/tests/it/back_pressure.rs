//! A host cannot run ahead of a device without limit.

use std::thread;

use pjrt_conformance::host::{Code, Result, Value};

use crate::rig::{
    self, DOUBLE, HOLD, Rig, assert_fails, fail_on_hang, let_threads_run, read, wait_until,
};
use crate::scripted::Script;

/// How many of 100 launches on `ty` reach a device that finishes none.
fn launches_in_flight(ty: &str) -> Result<usize> {
    let (rig, script) = Script::default().start();
    let text = format!(
        "func.func @main() -> {ty} {{
           %y = stablehlo.iota dim = 0 : {ty}
           return %y : {ty}
         }}"
    );
    let program = rig.client.compile("mlir", text.as_bytes(), &[])?;
    thread::scope(|scope| {
        let host = scope.spawn(|| (0..100).try_for_each(|_| program.start(&[]).map(drop)));
        let mut seen = 0;
        while seen == 0 || seen != script.unfinished.lock().len() {
            seen = script.unfinished.lock().len();
            let_threads_run();
            let_threads_run();
        }
        wait_until(|| !script.finish_oldest() && host.is_finished());
        host.join().unwrap().map(|()| seen)
    })
}

#[test]
fn launches_are_limited_by_count_and_by_the_bytes_of_their_results() -> Result<()> {
    fail_on_hang(|| {
        assert!(launches_in_flight("tensor<4xf32>")? <= 32);
        assert!(launches_in_flight("tensor<16777216xf32>")? <= 4);
        assert!(launches_in_flight("tensor<1073741824xf32>")? <= 2);
        Ok(())
    })
}

#[test]
fn a_user_sets_the_count() -> Result<()> {
    fail_on_hang(|| {
        let api = Rig::new(rig::stream_ordered).api;
        let limit = |count| [("max_launches_in_flight".to_owned(), Value::Int(count))];
        assert_fails(Rig::try_new(api, &limit(0)), Code::INVALID_ARGUMENT, "at least 1");

        let rig = Rig::with_options(api, &limit(3));
        let (hold, double, input) = (rig.compile(HOLD)?, rig.compile(DOUBLE)?, rig.upload(0, 1.0)?);
        input.ready_event()?.wait()?;
        let held = [(); 3].map(|()| hold.start(&[&input]));
        thread::scope(|scope| {
            let fourth = scope.spawn(|| read(&double.start(&[&input])?.0));
            let_threads_run();
            assert_eq!(rig.live_buffers(), 1 + held.len());
            // The limit is each device's own.
            assert_eq!(
                read(&rig.compile_for(&[1], "", DOUBLE)?.run(&[&rig.upload(1, 2.0)?])?)?,
                4.0
            );
            rig.probe.release();
            assert_eq!(fourth.join().unwrap()?, 2.0);
            Ok(())
        })
    })
}
