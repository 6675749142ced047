//! The three ways in which StableHLO's test files compare tensors.

use stablehlo_cpu::Tensor;
use stablehlo_ir::{ElementKind, ElementType, NarrowFloat};

pub enum Rule {
    Equal,
    /// The largest absolute difference.
    Within(f64),
    /// The range of the distance, in units in the last place.
    Ulps(std::ops::RangeInclusive<u64>),
}

/// The type of one real part of an element.
fn part_type(element: ElementType) -> ElementType {
    match element {
        ElementType::C64 => ElementType::F32,
        ElementType::C128 => ElementType::F64,
        other => other,
    }
}

pub fn parts(tensor: &Tensor) -> impl Iterator<Item = u64> {
    let parts = tensor.bytes().chunks_exact(part_type(tensor.element()).byte_width());
    parts.map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}

pub fn value(element: ElementType, bits: u64) -> f64 {
    match (NarrowFloat::of(element), element) {
        (Some(format), _) => format.decode(bits as u16),
        (None, ElementType::F32) => f32::from_bits(bits as u32).into(),
        (None, ElementType::F64) => f64::from_bits(bits),
        (None, _) => bits as f64,
    }
}

fn ulps(element: ElementType, a: u64, b: u64) -> u64 {
    let (x, y, sign) = (value(element, a), value(element, b), 1 << (element.bit_width() - 1));
    if a == b || x.is_nan() && y.is_nan() {
        0
    } else if !x.is_finite() || !y.is_finite() {
        u64::MAX
    } else if (a ^ b) & sign == 0 {
        a.abs_diff(b)
    } else {
        (a & !sign) + (b & !sign)
    }
}

pub fn check(actual: &Tensor, expected: &Tensor, rule: &Rule) -> Result<(), String> {
    if (actual.element(), actual.dims()) != (expected.element(), expected.dims()) {
        return Err(format!("got {actual:?}, expected {expected:?}"));
    }
    let element = part_type(actual.element());
    let per_element = actual.element().byte_width() / element.byte_width();
    let pairs: Vec<_> = parts(actual).zip(parts(expected)).collect();
    for (index, pairs) in pairs.chunks(per_element).enumerate() {
        let values: Vec<_> =
            pairs.iter().map(|&(a, b)| (value(element, a), value(element, b))).collect();
        let near = |limit| {
            values
                .iter()
                .all(|&(x, y)| x == y || x.is_nan() && y.is_nan() || (x - y).abs() <= limit)
        };
        let distance = pairs.iter().map(|&(a, b)| ulps(element, a, b)).max().unwrap();
        let holds = match rule {
            _ if element.kind() != ElementKind::Float => pairs[0].0 == pairs[0].1,
            Rule::Equal => near(0.0),
            Rule::Within(limit) => near(*limit),
            Rule::Ulps(range) => range.contains(&distance),
        };
        if !holds {
            return Err(format!(
                "element {index} is {distance} ULP off: (actual, expected) = {values:?}"
            ));
        }
    }
    Ok(())
}
