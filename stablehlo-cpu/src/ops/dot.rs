//! The `dot_general` op.

use stablehlo_ir::op::DotGeneral;
use stablehlo_ir::{ElementType, TensorType, Type};

use super::convert::convert;
use super::matmul::{accumulator, matmul};
use super::shape;
use crate::error::Result;
use crate::strided::{other_axes, pick};
use crate::tensor::Tensor;

pub(crate) fn dot_general(
    [lhs, rhs]: [Tensor; 2],
    dot: &DotGeneral,
    result: &TensorType,
) -> Result<Tensor> {
    if lhs.is_empty() || rhs.is_empty() {
        return Tensor::zeros(result.element(), result.dims());
    }
    let lhs = round_for_algorithm(lhs, &dot.lhs_precision_type, dot.lhs_component_count)?;
    let rhs = round_for_algorithm(rhs, &dot.rhs_precision_type, dot.rhs_component_count)?;
    let asked_for = scalar(&dot.accumulation_type).unwrap_or(result.element());
    let sum_type = accumulator(&[lhs.element(), rhs.element(), result.element(), asked_for]);

    let (lhs_batch, lhs_summed) = (&dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions);
    let (rhs_batch, rhs_summed) = (&dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions);
    let lhs_free = other_axes(lhs.rank(), &[lhs_batch, lhs_summed]);
    let rhs_free = other_axes(rhs.rank(), &[rhs_batch, rhs_summed]);
    let size = |tensor: &Tensor, axes: &[usize]| pick(tensor.dims(), axes).iter().product();
    let [m, k, n]: [usize; 3] =
        [size(&lhs, &lhs_free), size(&lhs, lhs_summed), size(&rhs, &rhs_free)];
    let lhs = convert(
        shape::transpose(lhs, &[lhs_batch, &lhs_free[..], lhs_summed].concat())?,
        sum_type,
    )?;
    let rhs = convert(
        shape::transpose(rhs, &[rhs_batch, rhs_summed, &rhs_free[..]].concat())?,
        sum_type,
    )?;

    let width = sum_type.byte_width();
    let matrices =
        lhs.bytes().chunks_exact(m * k * width).zip(rhs.bytes().chunks_exact(k * n * width));
    let sums = Tensor::build(sum_type, result.dims(), |out: &mut [u8]| {
        for (out, (lhs, rhs)) in out.chunks_exact_mut(m * n * width).zip(matrices) {
            matmul(sum_type, out, lhs, rhs, [m, k, n]);
        }
    })?;
    convert(sums, result.element())
}

fn scalar(ty: &Option<Type>) -> Option<ElementType> {
    match ty {
        Some(Type::Scalar(element)) => Some(*element),
        _ => None,
    }
}

/// An algorithm that splits an operand into several components approximates the full precision,
/// which is then used.
fn round_for_algorithm(
    operand: Tensor,
    ty: &Option<Type>,
    components: Option<i64>,
) -> Result<Tensor> {
    match scalar(ty) {
        Some(element) if components == Some(1) => convert(operand, element),
        _ => Ok(operand),
    }
}
