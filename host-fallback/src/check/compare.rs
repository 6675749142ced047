//! Whether two arrays are the same but for rounding.

use pjrt_plugin_sdk::ElementType;
use pjrt_plugin_sdk::ir::ElementKind;

use super::numbers::{limits, parts, to_f64, tolerance_for};
use crate::HostBuffer;

/// Describes the first element that differs, and says how many do.
///
/// Integers must be equal. A real number may be off by `tolerance` times its own magnitude plus the
/// array's median magnitude, since a sum that cancels keeps the error of its terms. An element also
/// passes if it is that of a `nearby` array, or for a real number if it lies among those.
pub(super) fn first_difference(
    actual: &HostBuffer,
    expected: &HostBuffer,
    nearby: &[&HostBuffer],
    tolerance: Option<f64>,
) -> Option<String> {
    let ty = expected.tensor_type();
    let part = ty.element().real();
    let allowance = (part.kind() == ElementKind::Float).then(|| {
        let smallest_normal = limits(part).1;
        let (tolerance, typical) = (tolerance_for(part, tolerance), median_magnitude(expected));
        // One side may flush subnormal numbers.
        move |number: f64| tolerance * (number.abs() + typical) + smallest_normal
    });
    let agree = |ours: u64, theirs: u64| {
        ours == theirs
            || allowance.is_some_and(|allowance| {
                let (x, y) = (to_f64(part, ours), to_f64(part, theirs));
                (x.is_nan() && y.is_nan()) || (y.is_finite() && (x - y).abs() <= allowance(y))
            })
    };
    let nearby: Vec<Vec<_>> = nearby.iter().map(|array| parts(array).collect()).collect();
    let is_near = |position: usize, ours: u64| {
        let others = || nearby.iter().map(|parts| parts[position]);
        let numbers = || others().map(|bits| to_f64(part, bits)).filter(|y| y.is_finite());
        let is_among = |x: f64| numbers().any(|y| y <= x) && numbers().any(|y| x <= y);
        others().any(|other| agree(ours, other))
            || (allowance.is_some() && is_among(to_f64(part, ours)))
    };
    let pairs = parts(actual).zip(parts(expected)).enumerate();
    let mut differing = pairs
        .filter(|&(position, (ours, theirs))| !agree(ours, theirs) && !is_near(position, ours));
    let (position, (ours, theirs)) = differing.next()?;

    let parts_each = ty.element().byte_width() / part.byte_width();
    Some(format!(
        "element {:?}: the device has {}, the host {} ({} of {} numbers differ)",
        coordinates(position / parts_each, ty.dims()),
        show(part, ours),
        show(part, theirs),
        differing.count() + 1,
        ty.element_count() * parts_each,
    ))
}

/// Of the finite numbers, and the lower of two: a mask of huge ones must not excuse the rest. Zeros
/// are left out, since those of a ReLU or a mask say nothing of the size of the sums before it.
fn median_magnitude(array: &HostBuffer) -> f64 {
    let float = array.tensor_type().element().real();
    let magnitudes = parts(array).map(|bits| to_f64(float, bits).abs());
    let mut magnitudes: Vec<_> =
        magnitudes.filter(|&number| number.is_finite() && number != 0.0).collect();
    let Some(last) = magnitudes.len().checked_sub(1) else { return 0.0 };
    *magnitudes.select_nth_unstable_by(last / 2, f64::total_cmp).1
}

fn show(part: ElementType, bits: u64) -> String {
    let spare_bits = 64 - part.bit_width();
    match part.kind() {
        ElementKind::Float if part == ElementType::F64 => format!("{:?}", to_f64(part, bits)),
        ElementKind::Float => format!("{:?}", to_f64(part, bits) as f32),
        ElementKind::Signed => ((bits as i64) << spare_bits >> spare_bits).to_string(),
        _ => bits.to_string(),
    }
}

fn coordinates(mut position: usize, dims: &[usize]) -> Vec<usize> {
    let mut index = vec![0; dims.len()];
    for (coordinate, &size) in index.iter_mut().zip(dims).rev() {
        (*coordinate, position) = (position % size, position / size);
    }
    index
}

#[cfg(test)]
mod tests {
    use pjrt_plugin_sdk::TensorType;

    use super::*;

    fn array<const N: usize>(element: ElementType, numbers: &[[u8; N]]) -> HostBuffer {
        let ty = TensorType::new(element, [1, numbers.len()]);
        HostBuffer::from_bytes(&ty, numbers.concat().into()).unwrap()
    }

    fn differs(actual: [f32; 3], expected: [f32; 3]) -> bool {
        let floats = |numbers: [f32; 3]| array(ElementType::F32, &numbers.map(f32::to_le_bytes));
        first_difference(&floats(actual), &floats(expected), &[], None).is_some()
    }

    #[test]
    fn rounding_passes() {
        assert!(!differs([1.00001, 1e-6, -2.0], [1.0, 0.0, -2.0]));
        assert!(!differs([-f32::NAN, f32::INFINITY, 1e-40], [f32::NAN, f32::INFINITY, 0.0]));
    }

    #[test]
    fn wrong_numbers_do_not() {
        assert!(differs([1.01, 0.0, -2.0], [1.0, 0.0, -2.0]));
        assert!(differs([1.5, 1.0, -1e30], [1.0, 1.0, -1e30]));
        assert!(differs([f32::NAN, 1.0, 1.0], [1.0; 3]));
        assert!(differs([1.0; 3], [f32::INFINITY, 1.0, 1.0]));
        assert!(differs([1.0; 3], [f32::NAN, 1.0, 1.0]));
    }

    #[test]
    fn integers_are_exact_and_keep_their_sign() {
        let integers = |numbers: [i16; 2]| array(ElementType::I16, &numbers.map(i16::to_le_bytes));
        assert_eq!(
            first_difference(&integers([7, -30001]), &integers([7, -30000]), &[], Some(0.5))
                .unwrap(),
            "element [0, 1]: the device has -30001, the host -30000 (1 of 2 numbers differ)"
        );
    }
}
