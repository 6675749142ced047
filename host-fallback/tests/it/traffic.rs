//! Values cross only when they must.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use pjrt_plugin_sdk::{Argument, MemoryKind};
use pjrt_test_backends::{StreamOrdered, Synchronous};

use crate::rig::{Rig, read, to_bytes};

const VECTOR: usize = 16;
const X: [f32; 4] = [1.0, -2.0, 3.0, -4.0];
const DOUBLE: &str = "
    func.func @main(%x: F) -> F {
      %0 = stablehlo.add %x, %x : F
      return %0 : F
    }";

#[test]
fn weights_and_constants_cross_once() {
    let rig = Rig::<Synchronous>::reporting();
    let weights = rig.put(X);
    let executable = rig.compile(
        "func.func @main(%w: F) -> F {
           %c = stablehlo.constant HOST dense<[1.0, 2.0, 3.0, 4.0]> : F
           %0 = stablehlo.abs %w HOST : F
           %1 = stablehlo.add %0, %c : F
           return %1 : F
         }",
    );
    for _ in 0..5 {
        assert_eq!(
            read(&rig.run(&executable, &[&weights]).unwrap()),
            to_bytes([2.0, 4.0, 6.0, 8.0])
        );
    }
    // Up go the constant, and five results of `abs`. Down come the weights.
    assert_eq!(rig.traffic(), [5, 6 * VECTOR, VECTOR]);
}

#[test]
fn a_result_stays_on_the_host_until_the_device_needs_it() {
    let rig = Rig::<Synchronous>::reporting();
    let (on_host, on_device) =
        (rig.compile(&DOUBLE.replace("%x : F", "%x HOST : F")), rig.compile(DOUBLE));
    let twice = rig.run(&on_host, &[&rig.put(X)]).unwrap();
    let four_times = rig.run(&on_host, &[&twice]).unwrap();
    assert_eq!(rig.traffic(), [0, 0, VECTOR]);
    for _ in 0..2 {
        assert_eq!(
            read(&rig.run(&on_device, &[&four_times]).unwrap()),
            to_bytes(X.map(|x| x * 8.0))
        );
    }
    assert_eq!(rig.traffic(), [2, VECTOR, VECTOR]);
}

#[test]
fn a_broadcast_for_the_host_is_made_there() {
    let rig = Rig::<Synchronous>::reporting();
    let executable = rig.compile(
        "func.func @main(%x: F) -> F {
           %0 = stablehlo.broadcast_in_dim %x, dims = [1] : (F) -> tensor<1000x4xf32>
           %1 = stablehlo.slice %0 [7:8, 0:4] HOST : (tensor<1000x4xf32>) -> tensor<1x4xf32>
           %2 = stablehlo.reshape %1 : (tensor<1x4xf32>) -> F
           return %2 : F
         }",
    );
    assert_eq!(read(&rig.run(&executable, &[&rig.put(X)]).unwrap()), to_bytes(X));
    assert_eq!(rig.traffic(), [1, VECTOR, VECTOR]);
}

#[test]
fn an_array_in_host_memory_leaves_no_copy_on_the_device() {
    let rig = Rig::<Synchronous>::reporting();
    let (offloaded, executable) =
        (Arc::new(rig.upload(X, MemoryKind::PinnedHost)), rig.compile(DOUBLE));
    assert_eq!(rig.probe.live_buffers.load(SeqCst), 0);
    let result = rig.run(&executable, &[&offloaded]).unwrap();
    assert_eq!(read(&result), to_bytes(X.map(|x| x * 2.0)));
    assert_eq!(rig.probe.live_buffers.load(SeqCst), 1);
}

#[test]
fn the_backend_may_overwrite_only_what_was_donated() {
    let rig = Rig::<Synchronous>::reporting();
    let executable = rig.compile(
        "
        func.func @main(%x: F) -> F {
          %0 = stablehlo.negate %x : F
          return %0 : F
        }",
    );
    rig.run(&executable, &[&rig.put(X)]).unwrap();
    assert_eq!(rig.probe.donated_arguments.load(SeqCst), 0);
    let donated = Argument::Donated(rig.upload(X, MemoryKind::Device));
    rig.start(&executable, [donated], 1).1.wait().unwrap();
    assert_eq!(rig.probe.donated_arguments.load(SeqCst), 1);
}

#[test]
fn the_report_charges_each_host_op_and_puts_the_most_costly_first() {
    let rig = Rig::<Synchronous>::reporting();
    let executable = rig.compile(
        r#"func.func @main(%x: F) -> F {
             %0 = stablehlo.convert %x : (F) -> tensor<4xf64> loc("model.py":3:1)
             %1 = stablehlo.convert %0 : (tensor<4xf64>) -> F loc("model.py":3:1)
             %2 = stablehlo.add %1, %1 : F
             %3 = stablehlo.abs %2 HOST : F
             %4 = stablehlo.negate %3 HOST : F
             return %4 : F
           }"#,
    );
    rig.run(&executable, &[&rig.put(X)]).unwrap();
    let report = rig.report();
    let cells = |line: &'_ str| {
        line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).map(String::from).collect()
    };
    let rows: Vec<Vec<String>> =
        report.lines().filter(|line| line.starts_with("stablehlo")).map(cells).collect();
    let (device, host) = rows.split_last().unwrap();
    assert_eq!(device, &["stablehlo.add", "f32", "1"]);
    assert!(host.iter().map(|row| -row[3].parse::<f64>().unwrap()).is_sorted(), "{report}");

    let mut host: Vec<_> =
        host.iter().map(|row| [0, 1, 2, 5, 6].map(|column| &*row[column])).collect();
    host.sort();
    assert_eq!(
        host,
        [
            ["stablehlo.abs", "f32", "1", "16", "not taken"],
            ["stablehlo.convert", "f32,f64", "2", "32", "f64 is not held"],
            ["stablehlo.negate", "f32", "1", "0", "not taken"],
        ]
    );
    assert!(report.contains("at model.py:3:1"), "{report}");
}

#[test]
fn an_argument_that_is_returned_stays_on_a_device_that_cannot_copy() {
    let rig = Rig::<StreamOrdered>::reporting();
    let identity = rig.compile("func.func @main(%x: F) -> F { return %x : F }");
    let copy = rig.run(&identity, &[&rig.put(X)]).unwrap();
    let doubled = rig.run(&rig.compile(DOUBLE), &[&copy]).unwrap();
    assert_eq!(rig.traffic(), [1, 0, 0]);
    assert_eq!(read(&doubled), to_bytes(X.map(|x| x * 2.0)));
}
