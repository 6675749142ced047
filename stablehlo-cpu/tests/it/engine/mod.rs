//! The engine agrees with the evaluator, and with itself.

mod accuracy;
mod generator;
mod random_ops;
mod reuse;

use std::time::Duration;

use stablehlo_cpu::{Engine, Evaluator, LoneDevice, Options, Tensor, Value};
use stablehlo_ir::{ElementKind, Module};

use self::generator::{Generator, Size};
use crate::checks::{parts, value};
use crate::programs::values;

/// `ENGINE_TEST_SCALE` multiplies the number of programs.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("ENGINE_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// The bits of each element, with every NaN the same.
fn bits(result: &Value) -> Vec<u64> {
    let Value::Tensor(tensor): &Value = result else { panic!("{result:?} is no tensor") };
    let element = Tensor::element(tensor);
    let is_nan = |bits| element.kind() == ElementKind::Float && value(element, bits).is_nan();
    parts(tensor).map(|bits| if is_nan(bits) { u64::MAX } else { bits }).collect()
}

#[track_caller]
fn assert_same(seed: u64, module: &Module, actual: &[Value], expected: &[Value]) {
    assert_eq!(actual.len(), expected.len());
    for (position, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let (actual, expected) = (bits(actual), bits(expected));
        assert_eq!(actual.len(), expected.len());
        if let Some(n) = (0..actual.len()).find(|&n| actual[n] != expected[n]) {
            let (actual, expected) = (actual[n], expected[n]);
            panic!(
                "{module}\nseed {seed}: element {n} of result {position} is {actual:#x}, not {expected:#x}"
            );
        }
    }
}

/// Copies that nothing shares, which the engine may overwrite.
fn donated(arguments: &[Value]) -> Vec<Value> {
    let copy = |argument: &Value| {
        let tensor = argument.clone().into_tensor().unwrap();
        Tensor::from_slice(tensor.element(), tensor.dims(), tensor.bytes()).unwrap().into()
    };
    arguments.iter().map(copy).collect()
}

fn agrees_with_the_evaluator(size: Size, count: u64) {
    for seed in seeds(count) {
        let (module, arguments) = Generator::new(seed, size, true).program();
        let options = Options::default().drop_partial_windows(seed % 4 > 0).threads(3);
        let expected =
            Evaluator::new(&module, &options).unwrap().run(arguments.clone(), &LoneDevice).unwrap();
        for hot_after in [Duration::MAX, Duration::ZERO] {
            let engine = Engine::new(&module, &options.clone().hot_after(hot_after)).unwrap();
            for arguments in [arguments.clone(), donated(&arguments)] {
                assert_same(seed, &module, &engine.run(arguments, &LoneDevice).unwrap(), &expected);
            }
        }
    }
}

#[test]
fn small_random_programs_give_the_evaluators_bits() {
    agrees_with_the_evaluator(Size::Small, 600);
}

#[test]
fn large_random_programs_give_the_evaluators_bits() {
    agrees_with_the_evaluator(Size::Large, 40);
}

#[test]
fn rounding_does_not_depend_on_the_number_of_threads() {
    for seed in seeds(40) {
        let (module, arguments) = Generator::new(seed, Size::Large, false).program();
        let [one, several] = [1, 2 + seed as usize % 6].map(|threads| {
            let options = Options::default().flush_subnormals(true).threads(threads);
            Engine::new(&module, &options).unwrap().run(arguments.clone(), &LoneDevice).unwrap()
        });
        assert_same(seed, &module, &several, &one);
    }
}

#[test]
fn rounding_does_not_depend_on_when_code_is_made() {
    for seed in seeds(300) {
        let size = if seed % 3 == 0 { Size::Small } else { Size::Tiny };
        let (module, arguments) = Generator::new(seed, size, false).looping_program(8);
        let options = Options::default().flush_subnormals(seed % 2 == 0).drop_partial_windows(true);
        let [never, midway, at_once] = [Duration::MAX, Duration::from_micros(3), Duration::ZERO]
            .map(|time| {
                let engine = Engine::new(&module, &options.clone().hot_after(time)).unwrap();
                engine.run(arguments.clone(), &LoneDevice).unwrap()
            });
        assert_same(seed, &module, &midway, &never);
        assert_same(seed, &module, &at_once, &never);
    }
}

/// The engine sorts only as much as a slice reads, but a branch is given the whole array.
#[test]
fn a_sort_that_is_sliced_in_a_branch_is_done_in_full() {
    let text = "func.func @main(%x: tensor<2x4xi32>, %p: tensor<i1>) -> tensor<2x1xi32> {
        %s = \"stablehlo.sort\"(%x) ({ ^bb0(%a: tensor<i32>, %b: tensor<i32>):
          %c = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
          stablehlo.return %c : tensor<i1>
        }) : (tensor<2x4xi32>) -> tensor<2x4xi32>
        %y = \"stablehlo.if\"(%p) ({
          %least = stablehlo.slice %s [0:2, 0:1] : (tensor<2x4xi32>) -> tensor<2x1xi32>
          stablehlo.return %least : tensor<2x1xi32>
        }, {
          %zeros = stablehlo.constant dense<0> : tensor<2x1xi32>
          stablehlo.return %zeros : tensor<2x1xi32>
        }) : (tensor<i1>) -> tensor<2x1xi32>
        return %y : tensor<2x1xi32>
      }";
    let engine = Engine::new(&stablehlo_ir::load(text.as_bytes()).unwrap(), &Options::default());
    let arguments = values(&["[[4, 2, 9, 3], [8, 7, 6, 5]] : 2x4xi32", "true : i1"]);
    let results = engine.unwrap().run(arguments, &LoneDevice).unwrap();
    assert_eq!(results, values(&["[[2], [5]] : 2x1xi32"]));
}
