//! The elements of an array as numbers.

use std::hash::{DefaultHasher, Hash, Hasher};

use pjrt_plugin_sdk::ir::{ElementKind, NarrowFloat};
use pjrt_plugin_sdk::{ElementType, Result};

use crate::HostBuffer;

/// The bits of each element, or of each half of a complex one.
pub(super) fn parts(array: &HostBuffer) -> impl Iterator<Item = u64> {
    let chunks = array.bytes().chunks_exact(array.tensor_type().element().real().byte_width());
    chunks.map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}

pub(super) fn to_f64(float: ElementType, bits: u64) -> f64 {
    match NarrowFloat::of(float) {
        Some(format) => format.decode(bits as u16),
        None if float == ElementType::F32 => f32::from_bits(bits as u32).into(),
        None => f64::from_bits(bits),
    }
}

/// The step from 1 to the next number, and the smallest normal number.
pub(super) fn limits(float: ElementType) -> (f64, f64) {
    match NarrowFloat::of(float) {
        Some(format) => {
            let digits = format.mantissa_bits();
            (0.5_f64.powi(digits as i32), format.decode(1 << digits))
        }
        None if float == ElementType::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        None => (f64::EPSILON, f64::MIN_POSITIVE),
    }
}

/// The user's tolerance, or else half the type's digits.
pub(super) fn tolerance_for(float: ElementType, chosen: Option<f64>) -> f64 {
    chosen.unwrap_or_else(|| limits(float).0.sqrt())
}

/// `array` with each float off by the tolerance: up or down as `seed` has it, times `direction`.
pub(super) fn perturbed(
    array: &HostBuffer,
    seed: (u64, u64),
    direction: f64,
    tolerance: Option<f64>,
) -> Result<HostBuffer> {
    let (part, mut moved) = (array.tensor_type().element().real(), array.clone());
    if part.kind() != ElementKind::Float {
        return Ok(moved);
    }
    let step = direction * tolerance_for(part, tolerance);
    let places = moved.bytes_mut()?.chunks_exact_mut(part.byte_width());
    for (position, (place, bits)) in places.zip(parts(array)).enumerate() {
        let mut hasher = DefaultHasher::new();
        (seed, position).hash(&mut hasher);
        let factor = if hasher.finish().is_multiple_of(2) { 1.0 + step } else { 1.0 - step };
        let bits = from_f64(part, to_f64(part, bits) * factor);
        place.copy_from_slice(&bits.to_le_bytes()[..part.byte_width()]);
    }
    Ok(moved)
}

fn from_f64(float: ElementType, number: f64) -> u64 {
    match NarrowFloat::of(float) {
        Some(format) => format.encode(number).into(),
        None if float == ElementType::F32 => (number as f32).to_bits().into(),
        None => number.to_bits(),
    }
}
