//! The ops, as functions of tensors. Their operands are those of a verified program.

pub(crate) mod batch_norm;
pub(crate) mod body;
pub(crate) mod collective;
mod convert;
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

pub(crate) use self::convert::convert;
use crate::error::Result;
use crate::scalar::Elementwise;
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
