//! What an embedder relies on: memory that is not copied, and errors that are not changed.

use std::io;

use bytes::Bytes;
use stablehlo_cpu::{
    BoxError, Environment, ErrorKind, Evaluator, ExternalCall, LoneDevice, Options, Tensor, Value,
};
use stablehlo_ir::ElementType;

use crate::programs::{combiner, one_op, prepare, tensor, values};

/// Writes `i` at each position `i`, from within a branch, a call and a loop.
const FILL: &str = r#"
    func.func private @set(%x: tensor<8xi32>, %i: tensor<i32>) -> tensor<8xi32> {
      %v = stablehlo.reshape %i : (tensor<i32>) -> tensor<1xi32>
      %y = "stablehlo.case"(%i) ({
        stablehlo.return %x : tensor<8xi32>
      }, {
        %z = stablehlo.dynamic_update_slice %x, %v, %i : (tensor<8xi32>, tensor<1xi32>, tensor<i32>) -> tensor<8xi32>
        stablehlo.return %z : tensor<8xi32>
      }) : (tensor<i32>) -> tensor<8xi32>
      return %y : tensor<8xi32>
    }
    func.func @main(%x: tensor<8xi32>) -> tensor<8xi32> {
      %one = stablehlo.constant dense<1> : tensor<i32>
      %end = stablehlo.constant dense<8> : tensor<i32>
      %r:2 = stablehlo.while(%i = %one, %y = %x) : tensor<i32>, tensor<8xi32> cond {
        %go = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %z = func.call @set(%y, %i) : (tensor<8xi32>, tensor<i32>) -> tensor<8xi32>
        %next = stablehlo.add %i, %one : tensor<i32>
        stablehlo.return %next, %z : tensor<i32>, tensor<8xi32>
      }
      return %r#1 : tensor<8xi32>
    }"#;

fn fill(argument: Tensor) -> Tensor {
    let program = prepare(FILL, &Options::default()).unwrap();
    let result = program.run(vec![argument.into()], &LoneDevice).unwrap().remove(0);
    assert_eq!(result, tensor("[0, 1, 2, 3, 4, 5, 6, 7] : 8xi32").into());
    result.into_tensor().unwrap()
}

#[test]
fn an_unshared_argument_is_updated_in_place() {
    let argument = Tensor::zeros(ElementType::I32, &[8]).unwrap();
    let address = argument.bytes().as_ptr();
    assert_eq!(address.addr() % 64, 0);
    assert_eq!(fill(argument).into_bytes().as_ptr(), address);
}

#[test]
fn shared_and_foreign_memory_is_never_written() {
    let shared = Tensor::zeros(ElementType::I32, &[8]).unwrap();
    fill(shared.clone());
    let foreign = Tensor::from_bytes(ElementType::I32, &[8], shared.clone().into_bytes()).unwrap();
    assert_eq!(foreign.bytes().as_ptr(), shared.bytes().as_ptr());
    fill(foreign);
    assert_eq!(shared.bytes(), [0; 32]);
}

#[test]
fn misaligned_bytes_are_copied_and_the_wrong_length_is_refused() {
    let bytes = Tensor::zeros(ElementType::U8, &[33]).unwrap().into_bytes();
    fill(Tensor::from_bytes(ElementType::I32, &[8], bytes.slice(1..)).unwrap());
    let error = Tensor::from_bytes(ElementType::I32, &[8], bytes).unwrap_err();
    assert_eq!(error.to_string(), "tensor<8xi32> takes 32 bytes, not 33");
}

#[test]
fn arguments_are_checked() {
    let program = prepare(FILL, &Options::default()).unwrap();
    let message = |arguments| program.run(values(arguments), &LoneDevice).unwrap_err().to_string();
    assert_eq!(message(&[]), "expected 1 arguments, got 0");
    assert_eq!(
        message(&["0 : 8xi64"]),
        "argument 0 should be a tensor<8xi32>, but is a tensor<8xi64>"
    );
}

/// The first of two replicas, whose peer is broken and whose custom calls echo their operands.
struct Embedder {
    reply: Option<Bytes>,
}

impl Environment for Embedder {
    fn replica_count(&self) -> usize {
        2
    }

    fn send_to(&self, _: usize, _: Bytes) -> Result<(), BoxError> {
        Ok(())
    }

    fn receive_from(&self, _: usize) -> Result<Bytes, BoxError> {
        self.reply.clone().ok_or_else(|| io::Error::from(io::ErrorKind::BrokenPipe).into())
    }

    fn custom_call(
        &self,
        call: &ExternalCall,
        operands: Vec<Value>,
    ) -> Result<Vec<Value>, BoxError> {
        assert_eq!((call.target(), call.op().backend_config.as_str()), ("echo", Some("loud")));
        Ok(operands)
    }
}

fn all_reduce() -> Evaluator {
    let rest = format!(
        "{} {{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}}",
        combiner("add", "i32")
    );
    prepare(&one_op("all_reduce", &rest, &["1 : i32"], &["1 : i32"]), &Options::default()).unwrap()
}

#[test]
fn an_error_of_the_environment_comes_back_unchanged() {
    let error = all_reduce().run(values(&["1 : i32"]), &Embedder { reply: None }).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Environment);
    let original = error.into_environment_error().unwrap().downcast::<io::Error>().unwrap();
    assert_eq!(original.kind(), io::ErrorKind::BrokenPipe);
}

#[test]
fn a_message_of_the_wrong_length_is_an_error() {
    let embedder = Embedder { reply: Some(Bytes::from_static(&[0; 3])) };
    let error = all_reduce().run(values(&["1 : i32"]), &embedder).unwrap_err();
    assert!(error.to_string().ends_with("device 1 sent 3 bytes, not 4"), "{error}");
}

#[test]
fn custom_calls_reach_the_environment_and_their_results_are_checked() {
    let run = |result| {
        let rest = r#"{call_target_name = "echo", backend_config = "loud"}"#;
        let text = one_op("custom_call", rest, &["7 : i32"], &[result]);
        let program = prepare(&text, &Options::default().custom_call_target("echo")).unwrap();
        program.run(values(&["7 : i32"]), &Embedder { reply: None })
    };
    assert_eq!(run("7 : i32").unwrap(), values(&["7 : i32"]));
    assert!(run("7 : i64").unwrap_err().to_string().contains("result 0 should be a tensor<i64>"));
}
