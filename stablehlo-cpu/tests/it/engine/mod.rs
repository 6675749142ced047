//! The engine agrees with the evaluator, and with itself.

mod accuracy;
mod any_region;
mod generator;
mod kernels;
mod movement;
mod multiply_add;
mod random_ops;
mod reuse;
mod running_sums;
mod sorting;
mod subnormals;

use std::time::Duration;

use stablehlo_cpu::{Engine, Evaluator, HotCode, LoneDevice, Options, Tensor, Value};
use stablehlo_ir::{ElementKind, Module};

use self::generator::{Generator, Size};
use crate::checks::{parts, value};
use crate::programs::values;

/// The engine flushes by a mode of the CPU, which it sets only on these.
const CAN_FLUSH: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
const COMPILES_LOOPS: bool = cfg!(feature = "cranelift");

fn compiles_fusions() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(all(target_arch = "aarch64", feature = "cranelift"))
}

/// Counts the programs that became machine code, since a test of that code shows nothing otherwise.
#[derive(Debug, Default)]
struct Coverage {
    programs: usize,
    with_fusions: usize,
    with_loops: usize,
    with_planned_loops: usize,
}

impl Coverage {
    fn add(&mut self, engine: &Engine) {
        let HotCode { fusions, loops, planned_loops, .. } = engine.hot_code();
        self.programs += 1;
        self.with_fusions += usize::from(fusions > 0);
        self.with_loops += usize::from(loops > 0);
        self.with_planned_loops += usize::from(planned_loops > 0);
    }

    #[track_caller]
    fn assert_fusions(&self, percent: usize) {
        let is_enough = 100 * self.with_fusions >= percent * self.programs;
        assert_eq!(is_enough, compiles_fusions(), "{percent}% should have a fusion: {self:?}");
    }

    #[track_caller]
    fn assert_loops(&self, percent: usize) {
        let is_enough = 100 * self.with_loops >= percent * self.programs;
        assert_eq!(is_enough, COMPILES_LOOPS, "{percent}% should have a loop: {self:?}");
    }
}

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

/// Compares the engine with the evaluator, with no machine code and with all that can be made.
fn agrees_with_the_evaluator(
    seed: u64,
    (module, arguments): &(Module, Vec<Value>),
    flush: bool,
    coverage: &mut Coverage,
) -> Vec<Value> {
    let options = Options::default()
        .flush_subnormals(flush)
        .drop_partial_windows(!seed.is_multiple_of(4))
        .threads(3);
    let expected =
        Evaluator::new(module, &options).unwrap().run(arguments.clone(), &LoneDevice).unwrap();
    let [cold, hot] = [Duration::MAX, Duration::ZERO].map(|hot_after| {
        let engine = Engine::new(module, &options.clone().hot_after(hot_after)).unwrap();
        for arguments in [arguments.clone(), donated(arguments)] {
            assert_same(seed, module, &engine.run(arguments, &LoneDevice).unwrap(), &expected);
        }
        engine
    });
    assert_eq!(cold.hot_code(), HotCode::default());
    coverage.add(&hot);
    expected
}

fn random_programs_agree(size: Size, count: u64) -> Coverage {
    let mut coverage = Coverage::default();
    for seed in seeds(count) {
        let program = Generator::new(seed, size, true).program();
        agrees_with_the_evaluator(seed, &program, false, &mut coverage);
    }
    coverage
}

#[test]
fn small_random_programs_give_the_evaluators_bits() {
    random_programs_agree(Size::Small, 600).assert_fusions(50);
}

#[test]
fn large_random_programs_give_the_evaluators_bits() {
    random_programs_agree(Size::Large, 40).assert_fusions(50);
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
    let mut coverage = [Coverage::default(), Coverage::default()];
    for seed in seeds(300) {
        let size = if seed % 3 == 0 { Size::Small } else { Size::Tiny };
        let (module, arguments) = Generator::new(seed, size, false).looping_program();
        let options = Options::default()
            .flush_subnormals(seed % 2 == 0)
            .fuse_multiply_add_in_loops(seed % 5 < 2)
            .drop_partial_windows(true);
        let engines = [Duration::MAX, Duration::from_micros(3), Duration::ZERO]
            .map(|time| Engine::new(&module, &options.clone().hot_after(time)).unwrap());
        let [never, midway, at_once] =
            engines.each_ref().map(|engine| engine.run(arguments.clone(), &LoneDevice).unwrap());
        assert_eq!(engines[0].hot_code(), HotCode::default());
        coverage.iter_mut().zip(&engines[1..]).for_each(|(coverage, engine)| coverage.add(engine));
        assert_same(seed, &module, &midway, &never);
        assert_same(seed, &module, &at_once, &never);
    }
    coverage.iter().for_each(|coverage| coverage.assert_loops(40));
    assert!(coverage.iter().all(|coverage| coverage.with_planned_loops >= 30), "{coverage:?}");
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
