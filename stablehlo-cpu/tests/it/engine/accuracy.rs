//! The engine's own elementary functions and conversions, against the evaluator's.

use stablehlo_cpu::{Engine, Evaluator, LoneDevice, Options, Tensor};
use stablehlo_ir::ElementType::{self, BF16, F16, F32, F64};

use crate::checks::{Rule, check};

fn types(x: &Tensor, result: ElementType) -> [String; 2] {
    [x.element(), result].map(|element| format!("tensor<{}x{element}>", x.dims()[0]))
}

fn compare(op: &str, x: &Tensor, result: ElementType, ulps: u64) {
    let [from, to] = types(x, result);
    compare_body(&format!("%y = {op} : ({from}) -> {to}"), x, result, ulps);
}

fn compare_body(body: &str, x: &Tensor, result: ElementType, ulps: u64) {
    let [from, to] = types(x, result);
    let text = format!("func.func @main(%x: {from}) -> {to} {{ {body} return %y : {to} }}");
    let module = stablehlo_ir::load(text.as_bytes()).unwrap();
    for flush in [false, super::CAN_FLUSH] {
        let options = Options::default().flush_subnormals(flush);
        let [actual, expected] = [
            Engine::new(&module, &options).unwrap().run(vec![x.clone().into()], &LoneDevice),
            Evaluator::new(&module, &options).unwrap().run(vec![x.clone().into()], &LoneDevice),
        ]
        .map(|results| results.unwrap().remove(0).into_tensor().unwrap());
        let outcome = check(&actual, &expected, &Rule::Ulps(0..=ulps));
        assert_eq!(outcome, Ok(()), "{body}, where flush is {flush}");
    }
}

/// Numbers of every magnitude, and many more of those that programs compute with.
fn samples(element: ElementType) -> Tensor {
    let mut random = fastrand::Rng::with_seed(1);
    let mut numbers =
        vec![0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 88.72, 709.78];
    numbers.extend([1e-40, -1e-40, 1e-310, -1e-310]);
    for _ in super::seeds(10_000) {
        numbers
            .extend([1.0, 4.0, 110.0, 750.0, 2e6].map(|reach| (2.0 * random.f64() - 1.0) * reach));
        numbers.extend([f64::from_bits(random.u64(..)), f32::from_bits(random.u32(..)).into()]);
    }
    let singles: Vec<_> = numbers.iter().map(|&number| number as f32).collect();
    let shape = [numbers.len()];
    if element == F32 {
        Tensor::from_slice(F32, &shape, &singles)
    } else {
        Tensor::from_slice(F64, &shape, &numbers)
    }
    .unwrap()
}

#[test]
fn functions_are_within_three_units_in_the_last_place() {
    let names = [
        "cosine",
        "exponential",
        "exponential_minus_one",
        "log",
        "log_plus_one",
        "logistic",
        "rsqrt",
        "sine",
        "tan",
        "tanh",
    ];
    for element in [F32, F64] {
        let x = samples(element);
        names.iter().for_each(|name| compare(&format!("\"stablehlo.{name}\"(%x)"), &x, element, 3));
        for exponent in ["-0.25", "0.25", "0.5", "1.0", "2.0", "3.0", "1.7"] {
            let constant =
                format!("stablehlo.constant dense<{exponent}> : tensor<{}x{element}>", x.dims()[0]);
            let ty = format!("tensor<{}x{element}>", x.dims()[0]);
            let body = format!("%e = {constant} %y = stablehlo.power %x, %e : {ty}");
            compare_body(&body, &x, element, 3);
        }
        compare("stablehlo.custom_call @mhlo.erf(%x)", &x, element, 3);
        // Reversed, the samples meet others of every magnitude.
        let ty = format!("tensor<{}x{element}>", x.dims()[0]);
        for (name, ulps) in [("atan2", 3), ("power", 3), ("remainder", 0)] {
            let body = format!(
                "%r = stablehlo.reverse %x, dims = [0] : {ty} %y = stablehlo.{name} %x, %r : {ty}"
            );
            compare_body(&body, &x, element, ulps);
        }
    }
}

#[test]
fn half_precision_conversions_are_exact() {
    let halves: Vec<u16> = (0..=u16::MAX).collect();
    // Each tie between two halves of either kind, and its neighbours.
    let singles: Vec<u32> = (0..1u32 << 20)
        .step_by(5)
        .flat_map(|n| [0, 1, u32::MAX].map(|d| (n << 12).wrapping_add(d)))
        .collect();
    for half in [BF16, F16] {
        let convert = "\"stablehlo.convert\"(%x)";
        compare(convert, &Tensor::from_slice(half, &[halves.len()], &halves).unwrap(), F32, 0);
        compare(convert, &Tensor::from_slice(F32, &[singles.len()], &singles).unwrap(), half, 0);
    }
}

/// Enough elements for the engine's tables, with every pattern of the type's bits among them.
fn every_pattern(element: ElementType) -> Tensor {
    let bytes: Vec<u8> = (0..5000).map(|n| (n % (1 << element.bit_width())) as u8).collect();
    Tensor::from_slice(element, &[bytes.len()], &bytes).unwrap()
}

/// Every number that `bf16` has, each with its two neighbours, which covers all ties.
fn ties_and_neighbours() -> Tensor {
    let bits: Vec<u32> =
        (0..1 << 16).flat_map(|high: u32| [0, 1, 0xffff].map(|low| high << 16 | low)).collect();
    Tensor::from_slice(F32, &[bits.len()], &bits).unwrap()
}

#[test]
fn types_of_a_byte_or_less_convert_as_in_the_evaluator() {
    let (singles, bytes) = (ties_and_neighbours(), every_pattern(ElementType::I8));
    for &narrow in ElementType::ALL.iter().filter(|element| element.byte_width() == 1) {
        for wide in [BF16, F32, F64, ElementType::I32, ElementType::Bool, ElementType::U4] {
            compare("stablehlo.convert %x", &every_pattern(narrow), wide, 0);
        }
        compare("stablehlo.convert %x", &bytes, narrow, 0);
        compare("stablehlo.convert %x", &singles, narrow, 0);
    }
    compare("stablehlo.tanh %x", &every_pattern(ElementType::F8E4M3FN), ElementType::F8E4M3FN, 0);
    compare("stablehlo.popcnt %x", &bytes, ElementType::I8, 0);
}

#[test]
fn precision_is_reduced_as_in_the_evaluator() {
    let halves: Vec<u16> = (0..=u16::MAX).collect();
    let halves = Tensor::from_slice(BF16, &[halves.len()], &halves).unwrap();
    for x in [ties_and_neighbours(), samples(F32), halves] {
        for format in ["e8m23", "e8m7", "e5m10", "e4m3", "e1m1", "e8m22", "e11m52"] {
            let [ty, _] = types(&x, F32);
            let body = format!("%y = stablehlo.reduce_precision %x, format = {format} : {ty}");
            compare_body(&body, &x, x.element(), 0);
        }
    }
}
