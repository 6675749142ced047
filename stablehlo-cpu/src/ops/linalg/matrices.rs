//! What the factorisations and solvers share: their number types, and batches of matrices.

use bytemuck::Pod;
use num_complex::{Complex64, ComplexFloat};
use stablehlo_ir::{ElementKind, ElementType};

use crate::error::Result;
use crate::ops::convert::convert;
use crate::ops::shape;
use crate::scalar::complex_divide;
use crate::tensor::Tensor;

#[cfg(not(feature = "faer"))]
use bytemuck::Pod as Dense;
#[cfg(feature = "faer")]
use stablehlo_cpu_numerics::Dense;

/// `f64` or `Complex64`.
pub(super) trait Field: ComplexFloat<Real = f64> + From<f64> + Pod + Dense {
    /// Division that does not overflow on the way to a finite quotient.
    fn over(self, divisor: Self) -> Self;
}

impl Field for f64 {
    fn over(self, divisor: Self) -> Self {
        self / divisor
    }
}

impl Field for Complex64 {
    fn over(self, divisor: Self) -> Self {
        complex_divide(self, divisor)
    }
}

pub(super) fn real<T: Field>(value: f64) -> T {
    value.into()
}

pub(super) fn is_complex(tensor: &Tensor) -> bool {
    tensor.element().kind() == ElementKind::Complex
}

/// The tensor as values of a [`Field`].
pub(super) fn widen(tensor: Tensor) -> Result<Tensor> {
    let element = if is_complex(&tensor) { ElementType::C128 } else { ElementType::F64 };
    convert(tensor, element)
}

/// The rows and columns of each matrix of a batch.
pub(super) fn matrix_shape(tensor: &Tensor) -> (usize, usize) {
    (tensor.dims()[tensor.rank() - 2], tensor.dims()[tensor.rank() - 1])
}

/// Transposes each matrix of a batch, if `wanted`.
pub(super) fn transpose_if(wanted: bool, tensor: Tensor) -> Result<Tensor> {
    let rank = tensor.rank();
    if wanted { shape::swap_axes(tensor, rank - 2, rank - 1) } else { Ok(tensor) }
}

/// The inner product, conjugating `a`.
pub(super) fn inner<T: Field>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::zero(), |sum, (a, &b)| sum + a.conj() * b)
}

/// `target -= factor * source`
pub(super) fn subtract_multiple<T: Field>(target: &mut [T], factor: T, source: &[T]) {
    target.iter_mut().zip(source).for_each(|(target, &source)| *target = *target - factor * source);
}

/// The transpose of one matrix whose rows have `width` elements.
pub(super) fn transposed<T: Copy>(matrix: &[T], width: usize) -> Vec<T> {
    (0..width).flat_map(|column| matrix.iter().skip(column).step_by(width).copied()).collect()
}

/// Divides by the power of two that it gives, so that the largest element is about one: the solvers
/// square them. `None` if one is not finite.
#[cfg(feature = "faer")]
pub(super) fn scaled_to_one<T: Field>(matrix: &mut [T]) -> Option<f64> {
    let size = |x: &T| x.re().abs().max(x.im().abs());
    let largest = matrix.iter().map(size).fold(f64::MIN_POSITIVE, f64::max);
    let unit = largest.log2().floor().min(f64::from(f64::MAX_EXP - 2)).exp2();
    matrix.iter_mut().for_each(|value| *value = *value * real(unit.recip()));
    matrix.iter().all(|value| value.is_finite()).then_some(unit)
}
