//! The `fft` op, computed in double precision.

use num_complex::Complex64;
use stablehlo_cpu_numerics::fft_rows;
use stablehlo_ir::{ElementKind, ElementType};

use super::convert::convert;
use super::shape;
use crate::error::Result;
use crate::tensor::Tensor;

/// Transforms the last `rank` axes. A real operand or result has only the first half of its
/// spectrum stored.
pub(crate) fn fft(
    operand: Tensor,
    rank: usize,
    inverse: bool,
    element: ElementType,
    shape: &[usize],
) -> Result<Tensor> {
    if operand.is_empty() || shape.contains(&0) {
        return Tensor::zeros(element, shape);
    }
    let last = operand.rank() - 1;
    let mut values = convert(operand, ElementType::C128)?;
    if !inverse {
        values = shape::slice_axis(&transform(values, last, false)?, last, 0, shape[last])?;
    }
    for axis in last + 1 - rank..last {
        values = transform(values, axis, inverse)?;
    }
    if inverse {
        if element.kind() == ElementKind::Float {
            values = whole_spectrum(&values, shape)?;
        }
        values = transform(values, last, true)?;
    }
    convert(values, element)
}

fn transform(values: Tensor, axis: usize, inverse: bool) -> Result<Tensor> {
    let (last, length) = (values.rank() - 1, values.dims()[axis]);
    let mut rows = shape::swap_axes(values, axis, last)?;
    let elements = rows.values_mut::<Complex64>()?;
    fft_rows(elements, length, inverse);
    if inverse {
        elements.iter_mut().for_each(|value| *value /= length as f64);
    }
    shape::swap_axes(rows, axis, last)
}

/// Extends each row by the symmetry that the spectrum of a real signal has.
fn whole_spectrum(half: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let (stored, length) = (half.dims()[shape.len() - 1], shape[shape.len() - 1]);
    Tensor::build(ElementType::C128, shape, |out: &mut [Complex64]| {
        let halves = half.values::<Complex64>().chunks_exact(stored);
        for (row, half) in out.chunks_exact_mut(length).zip(halves) {
            for (k, value) in row.iter_mut().enumerate() {
                *value = half.get(k).copied().unwrap_or_else(|| half[length - k].conj());
            }
        }
    })
}
