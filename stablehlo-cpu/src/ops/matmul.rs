//! Batches of matrix products, which `dot_general` and `convolution` come down to.

use std::num::Wrapping;
use std::ops::{Add, Mul};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::{Complex32, Complex64};
use stablehlo_ir::{ElementKind, ElementType};

/// The type in which products are summed, given those of the operands and the result.
pub(super) fn accumulator(types: &[ElementType]) -> ElementType {
    let any_kind = |kind| types.iter().any(|element| element.kind() == kind);
    let double = types.contains(&ElementType::F64) || types.contains(&ElementType::C128);
    if any_kind(ElementKind::Complex) {
        if double { ElementType::C128 } else { ElementType::C64 }
    } else if any_kind(ElementKind::Float) {
        if double { ElementType::F64 } else { ElementType::F32 }
    } else if types.iter().any(|element| element.bit_width() > 32) {
        ElementType::U64
    } else {
        ElementType::U32
    }
}

/// Sets `out` to the product of an `m` by `k` and a `k` by `n` row-major matrix, whose elements
/// are of an [`accumulator`] type.
pub(super) fn matmul(
    element: ElementType,
    out: &mut [u8],
    lhs: &[u8],
    rhs: &[u8],
    mkn: [usize; 3],
) {
    let product = match element {
        ElementType::U32 => in_order::<Wrapping<u32>>,
        ElementType::U64 => in_order::<Wrapping<u64>>,
        ElementType::F32 => in_order::<f32>,
        ElementType::F64 => in_order::<f64>,
        ElementType::C64 => in_order::<Complex32>,
        _ => in_order::<Complex64>,
    };
    product(out, lhs, rhs, mkn);
}

/// Sums each element's products from first to last, a row of the result at a time.
fn in_order<T>(out: &mut [u8], lhs: &[u8], rhs: &[u8], [_, k, n]: [usize; 3])
where
    T: Pod + Add<Output = T> + Mul<Output = T>,
{
    /// How many rows of `rhs` are kept in the cache while all of `lhs` passes.
    const BLOCK: usize = 64;
    out.fill(0);
    if out.is_empty() {
        return;
    }
    let (out, lhs, rhs): (&mut [T], &[T], &[T]) =
        (cast_slice_mut(out), cast_slice(lhs), cast_slice(rhs));
    for (block, rhs_rows) in rhs.chunks(BLOCK * n).enumerate() {
        for (out_row, lhs_row) in out.chunks_exact_mut(n).zip(lhs.chunks_exact(k)) {
            for (&factor, rhs_row) in lhs_row[block * BLOCK..].iter().zip(rhs_rows.chunks_exact(n))
            {
                for (sum, &value) in out_row.iter_mut().zip(rhs_row) {
                    *sum = *sum + factor * value;
                }
            }
        }
    }
}
