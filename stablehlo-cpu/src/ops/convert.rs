//! Conversion of whole tensors, for the ops that compute in another type.

use stablehlo_ir::ElementType;

use crate::error::Result;
use crate::scalar::conversion;
use crate::tensor::Tensor;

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
