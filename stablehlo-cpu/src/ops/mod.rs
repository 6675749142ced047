//! The ops, as functions of tensors. Their operands are those of a verified program.

pub(crate) mod batch_norm;
pub(crate) mod body;
pub(crate) mod collective;
pub(crate) mod convolution;
pub(crate) mod dot;
pub(crate) mod fft;
pub(crate) mod indexing;
pub(crate) mod linalg;
mod matmul;
pub(crate) mod random;
pub(crate) mod reduce;
pub(crate) mod shape;
pub(crate) mod sort;
pub(crate) mod window;

use stablehlo_ir::ElementType;

use crate::error::Result;
use crate::scalar::{Elementwise, conversion};
use crate::tensor::Tensor;

/// Applies a kernel. An operand of rank 0 stands for every element, as in `select` and `clamp`.
pub(crate) fn elementwise(
    kernel: &dyn Elementwise,
    operands: &mut [Tensor],
    element: ElementType,
    shape: &[usize],
) -> Result<Tensor> {
    for operand in operands.iter_mut().filter(|operand| operand.rank() < shape.len()) {
        *operand = shape::splat(operand, shape)?;
    }
    let mut out = Tensor::zeros(element, shape)?;
    let operands = std::array::from_fn(|n| operands.get(n).map_or(&[][..], Tensor::bytes));
    kernel.map(operands, out.bytes_mut()?);
    Ok(out)
}

/// The `convert` op, keeping subnormals.
pub(crate) fn convert(operand: Tensor, element: ElementType) -> Result<Tensor> {
    if operand.element() == element {
        return Ok(operand);
    }
    let mut out = Tensor::zeros(element, operand.dims())?;
    let kernel = conversion(operand.element(), element, false);
    kernel.map([operand.bytes(), &[], &[]], out.bytes_mut()?);
    Ok(out)
}
