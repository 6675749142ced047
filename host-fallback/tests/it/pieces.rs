//! How programs are cut.

use std::sync::atomic::Ordering::SeqCst;

use pjrt_plugin_sdk::{Client, Code, Description, Executable, NamedValues};
use pjrt_test_backends::{StreamOrdered, Synchronous};

use crate::rig::{Rig, program, read, to_bytes};

const ALTERNATING: &str = r#"
    func.func @main(%x: F) -> F {
      %0 = stablehlo.add %x, %x : F
      %1 = stablehlo.negate %x HOST : F loc("model.py":7:2)
      %2 = func.call @square(%0) : (F) -> F
      %3 = stablehlo.abs %1 HOST : F
      %4 = stablehlo.add %2, %3 : F
      return %4 : F
    }
    func.func private @square(%x: F) -> F {
      %0 = stablehlo.multiply %x, %x : F
      return %0 : F
    }"#;

/// The device's pieces and the host's ops.
fn counts(rig: &Rig, text: &str) -> [f64; 2] {
    let mut description = Description::default();
    rig.compile(text).describe(&mut description);
    ["device pieces", "host fallback ops"]
        .map(|name| description.costs.float(name).unwrap().unwrap())
}

#[test]
fn a_piece_reaches_across_calls_and_independent_host_ops() {
    assert_eq!(counts(&Rig::new(NamedValues::new()).unwrap(), ALTERNATING), [1.0, 2.0]);
}

#[test]
fn a_loop_that_is_taken_whole_is_one_piece_and_any_other_is_steered() {
    let text = "
        func.func @main(%x: F, %again: tensor<i1>) -> F {
          %0:2 = stablehlo.while(%y = %x, %go = %again) : F, tensor<i1>
          cond { stablehlo.return %go : tensor<i1> }
          do {
            %1 = stablehlo.add %y, %y : F
            %2 = stablehlo.not %go SIDE : tensor<i1>
            stablehlo.return %1, %2 : F, tensor<i1>
          }
          return %0#0 : F
        }";
    let rig = Rig::new(NamedValues::new()).unwrap();
    assert_eq!(counts(&rig, &text.replace("SIDE", "")), [1.0, 0.0]);
    assert_eq!(counts(&rig, &text.replace("SIDE", "HOST")), [1.0, 2.0]);
}

#[test]
fn calls_that_would_multiply_without_end_are_not_inlined() {
    let mut text = "func.func private @f0(%x: F) -> F { return %x : F }\n".to_owned();
    for level in 1..=60 {
        let (name, callee) =
            (if level == 60 { "main".into() } else { format!("f{level}") }, level - 1);
        text += &format!(
            "func.func @{name}(%x: F) -> F {{
               %0 = func.call @f{callee}(%x) : (F) -> F
               %1 = func.call @f{callee}(%0) : (F) -> F
               return %1 : F
             }}\n"
        );
    }
    assert_eq!(counts(&Rig::new(NamedValues::new()).unwrap(), &text), [0.0, 1.0]);
}

#[test]
fn strict_mode_names_what_would_fall_back() {
    let rig = Rig::<Synchronous>::new(NamedValues::new().with("fallback_strict", true)).unwrap();
    let error = rig.client.compile(&program(ALTERNATING)).err().unwrap();
    assert_eq!(error.code(), Code::Unimplemented);
    let expected = "stablehlo.negate (tensor<4xf32>) -> (tensor<4xf32>) at model.py:7:2: not taken";
    assert!(error.message().contains(expected), "{error}");
    assert_eq!(counts(&rig, &ALTERNATING.replace("HOST", "")), [1.0, 0.0]);
}

#[test]
fn stored_pieces_are_restored_only_for_the_same_split() {
    let rig = Rig::<StreamOrdered>::new(NamedValues::new()).unwrap();
    let artifact = rig.compile(ALTERNATING).serialize().unwrap().unwrap();
    for text in [ALTERNATING, &ALTERNATING.replace("HOST", "")] {
        let restored = rig.client.deserialize(&program(text), &artifact).unwrap();
        let result = rig.run(&restored, &[&rig.put([1.0, -2.0, 0.0, 3.0])]).unwrap();
        assert_eq!(read(&result), to_bytes([5.0, 18.0, 0.0, 39.0]));
        assert_eq!(rig.probe.restored.load(SeqCst), 1);
    }
    let cut_short = rig.client.deserialize(&program(ALTERNATING), &artifact[..artifact.len() - 1]);
    assert_eq!(cut_short.err().unwrap().code(), Code::DataLoss);
}

#[test]
fn an_op_on_constants_and_a_barrier_do_not_fall_back() {
    let text = "
        func.func @main(%x: F) -> F {
          %0 = stablehlo.constant dense<[0.0, 0.0, 0.0, 0.0]> : F
          %1 = stablehlo.exponential %0 HOST : F
          %2 = stablehlo.add %x, %1 : F
          %3 = stablehlo.optimization_barrier HOST %2 : F
          %4 = stablehlo.multiply %3, %3 : F
          return %4 : F
        }";
    let rig = Rig::new(NamedValues::new()).unwrap();
    assert_eq!(counts(&rig, text), [1.0, 0.0]);
    let result = rig.run(&rig.compile(text), &[&rig.put([1.0, -2.0, 0.0, 3.0])]).unwrap();
    assert_eq!(read(&result), to_bytes([4.0, 1.0, 1.0, 16.0]));
}

#[test]
fn a_refused_op_becomes_ops_that_are_taken() {
    let text = r#"
        func.func @main(%x: F) -> F {
          %0 = "stablehlo.batch_norm_inference"(%x, %x, %x, %x, %x)
              {epsilon = 0.0 : f32, feature_index = 0 : i64, test.on_host} : (F, F, F, F, F) -> F
          return %0 : F
        }"#;
    let rig = Rig::new(NamedValues::new()).unwrap();
    assert_eq!(counts(&rig, text), [1.0, 0.0]);
    let result = rig.run(&rig.compile(text), &[&rig.put([1.0, 4.0, 9.0, 2.0])]).unwrap();
    assert_eq!(read(&result), to_bytes([1.0, 4.0, 9.0, 2.0]));
}
