//! The engine's own elementary functions and conversions, against the evaluator's.

use stablehlo_cpu::{Engine, Evaluator, LoneDevice, Options, Tensor};
use stablehlo_ir::ElementType::{self, BF16, C64, C128, F16, F32, F64, I32, I64, U32};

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

/// Zeros, infinities and the extremes of each type, each beside each.
fn edge_pairs() -> impl Iterator<Item = [f64; 2]> {
    let sizes = [0.0, 1e-320, 3e-308, 1e-44, 2e-38, 1e-30, 1.0, 50.0, 400.0, 3e38, 1e308];
    let edges =
        move || sizes.into_iter().chain([f64::INFINITY, f64::NAN]).flat_map(|size| [size, -size]);
    edges().flat_map(move |a| edges().map(move |b| [a, b]))
}

/// The edges, and then pairs of samples.
fn complex_samples(element: ElementType) -> Tensor {
    let numbers = samples(F64);
    let numbers = numbers.as_slice::<f64>().unwrap();
    let mixed = (0..numbers.len()).map(|n| [numbers[n], numbers[n * 101 % numbers.len()]]);
    let parts: Vec<f64> = edge_pairs().chain(mixed).flatten().collect();
    let singles: Vec<f32> = parts.iter().map(|&part| part as f32).collect();
    let bytes: &[u8] =
        if element == C64 { bytemuck::cast_slice(&singles) } else { bytemuck::cast_slice(&parts) };
    Tensor::from_slice(element, &[parts.len() / 2], bytes).unwrap()
}

#[test]
fn the_angle_of_any_point_is_within_three_units_in_the_last_place() {
    for element in [C64, C128] {
        let z = complex_samples(element);
        let [pairs, parts] = types(&z, element.real());
        let body = format!(
            "%a = stablehlo.real %x : ({pairs}) -> {parts}
             %b = stablehlo.imag %x : ({pairs}) -> {parts}
             %y = stablehlo.atan2 %b, %a : {parts}"
        );
        compare_body(&body, &z, element.real(), 3);
    }
}

/// Those of `f32` are computed in double precision. In those of `f64`, several errors add up.
#[test]
fn each_part_of_a_complex_function_is_accurate() {
    for (element, ulps) in [(C64, 1), (C128, 8)] {
        let z = complex_samples(element);
        let [pairs, parts] = types(&z, element.real());
        let last = if element == C64 { "exponential_minus_one" } else { "exponential" };
        for name in ["sign", "tan", "tanh", last] {
            for part in ["real", "imag"] {
                let body = format!(
                    "%w = stablehlo.{name} %x : {pairs}
                     %y = stablehlo.{part} %w : ({pairs}) -> {parts}"
                );
                compare_body(&body, &z, element.real(), ulps);
            }
        }
    }
}

/// Rounding to `f32` first would turn a number just beside a tie into that tie.
#[test]
fn wide_numbers_are_rounded_to_half_precision_only_once() {
    let ties = || (0..1u32 << 20).step_by(5).map(|n| f64::from(f32::from_bits(n << 12)));
    let doubles = ties().flat_map(|tie| [tie, tie.next_down(), tie.next_up()]);
    let doubles: Vec<_> = doubles.chain(edge_pairs().flatten()).collect();
    let longs = ties().flat_map(|tie| [-1, 0, 1].map(|step| (tie as i64).wrapping_add(step)));
    let longs: Vec<_> = longs.collect();
    let words: Vec<_> = longs.iter().map(|&long| long as u32).collect();
    for x in [
        Tensor::from_slice(F64, &[doubles.len()], &doubles).unwrap(),
        Tensor::from_slice(I64, &[longs.len()], &longs).unwrap(),
        Tensor::from_slice(I32, &[words.len()], &words).unwrap(),
        Tensor::from_slice(U32, &[words.len()], &words).unwrap(),
    ] {
        [BF16, F16].into_iter().for_each(|half| compare("stablehlo.convert %x", &x, half, 0));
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
        for wide in [BF16, F32, F64, I32, ElementType::Bool, ElementType::U4] {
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
