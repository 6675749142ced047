//! The result types that follow from an op's operands and attributes.

use crate::element_type::ElementType;
use crate::error::{Error, Result};
use crate::module::{Module, RegionId, Value};
use crate::op::schema::Count;
use crate::op::{self, BinaryOp, Op, UnaryOp};
use crate::types::{TensorType, Type};

/// Checks that an op has as many operands, results or regions as the table says.
pub(crate) fn check_count(expected: Count, found: usize, what: &str) -> Result<()> {
    if expected.admits(found) {
        return Ok(());
    }
    Err(Error::invalid(format!("the number of {what} must be {expected}, but is {found}")))
}

/// Infers result types, and checks only as much as that needs.
pub(crate) fn result_types(
    module: &Module,
    op: &Op,
    operands: &[Value],
    regions: &[RegionId],
) -> Result<Vec<Type>> {
    if let Some(info) = op.info() {
        check_count(info.operands, operands.len(), "operands")?;
        check_count(info.regions, regions.len(), "regions")?;
    }
    let returned = || module.types(module[regions[0]].results());
    let with_returned_elements = |dims: &[usize]| -> Result<Vec<Type>> {
        returned().iter().map(|ty| Ok(ty.tensor()?.with_dims(dims)?.into())).collect()
    };
    Ok(match op {
        Op::AllReduce(_) | Op::OptimizationBarrier | Op::Sort(_) | Op::While => {
            module.types(operands)
        }
        Op::AfterAll | Op::CreateToken | Op::Outfeed(_) | Op::Send(_) => vec![Type::Token],
        Op::Case | Op::If => returned(),
        Op::Call(_) | Op::Composite(_) => {
            module[module.function(&op.callees()[0])?].result_types.clone()
        }
        Op::Tuple => vec![Type::tuple(module.types(operands))],
        Op::GetTupleElement(op::GetTupleElement { index }) => match module.ty(operands[0]) {
            Type::Tuple(elements) if *index < elements.len() => vec![elements[*index].clone()],
            ty => return Err(Error::invalid(format!("{ty} has no element {index}"))),
        },
        Op::Map(_) | Op::Scatter(_) => {
            with_returned_elements(module.tensor_type(operands[0])?.dims())?
        }
        Op::Reduce(reduce) => with_returned_elements(&dims_except(
            module.tensor_type(operands[0])?,
            &reduce.dimensions,
        ))?,
        _ => {
            let tensors: Vec<_> = operands
                .iter()
                .map(|&operand| module.tensor_type(operand))
                .collect::<Result<_>>()?;
            vec![tensor_result(op, &tensors)?.into()]
        }
    })
}

fn tensor_result(op: &Op, operands: &[&TensorType]) -> Result<TensorType> {
    use ElementType::{Bool, C64, C128, F32, F64, I32, U32};
    if let (Op::Binary(_) | Op::Compare(_), [lhs, rhs]) = (op, operands)
        && lhs != rhs
    {
        return Err(Error::invalid(format!(
            "the operands must have one type, but are {lhs} and {rhs}"
        )));
    }
    match op {
        Op::Constant(constant) => Ok(constant.value.ty().clone()),
        Op::PartitionId | Op::ReplicaId => Ok(TensorType::scalar(U32)),
        Op::GetDimensionSize(_) => Ok(TensorType::scalar(I32)),
        Op::Unary(UnaryOp::IsFinite) | Op::Compare(_) => operands[0].with_element(Bool),
        Op::Unary(UnaryOp::Abs | UnaryOp::Real | UnaryOp::Imag) => {
            operands[0].with_element(match operands[0].element() {
                C64 => F32,
                C128 => F64,
                element => element,
            })
        }
        Op::Binary(BinaryOp::Complex) => match operands[0].element() {
            F32 => operands[0].with_element(C64),
            F64 => operands[0].with_element(C128),
            element => Err(Error::invalid(format!("there is no complex type of {element}"))),
        },
        Op::Unary(_)
        | Op::Binary(_)
        | Op::BatchNormInference(_)
        | Op::Cholesky(_)
        | Op::CollectivePermute(_)
        | Op::DynamicUpdateSlice
        | Op::Fma
        | Op::ReducePrecision(_)
        | Op::Reverse(_)
        | Op::SelectAndScatter(_) => Ok(operands[0].clone()),
        Op::Clamp | Op::Select | Op::TriangularSolve(_) => Ok(operands[1].clone()),
        Op::Broadcast(broadcast) => {
            operands[0].with_dims([&broadcast.broadcast_sizes, operands[0].dims()].concat())
        }
        Op::DynamicSlice(slice) => operands[0].with_dims(&slice.slice_sizes),
        Op::Transpose(transpose) => {
            operands[0].with_dims(dims_at(operands[0], &transpose.permutation)?)
        }
        Op::Concatenate(concatenate) => concatenated(operands, concatenate.dimension),
        Op::Slice(slice) => sliced(operands[0], slice),
        Op::Pad(pad) => padded(operands[0], pad),
        Op::DotGeneral(dot) => {
            let lhs_used =
                [&dot.lhs_batching_dimensions[..], &dot.lhs_contracting_dimensions].concat();
            let rhs_used =
                [&dot.rhs_batching_dimensions[..], &dot.rhs_contracting_dimensions].concat();
            let batch = dims_at(operands[0], &dot.lhs_batching_dimensions)?;
            operands[0].with_dims(
                [batch, dims_except(operands[0], &lhs_used), dims_except(operands[1], &rhs_used)]
                    .concat(),
            )
        }
        _ => Err(Error::invalid(
            "the result types cannot be inferred; state them with `Builder::push`",
        )),
    }
}

fn dim_at(ty: &TensorType, dim: usize) -> Result<usize> {
    ty.dims()
        .get(dim)
        .copied()
        .ok_or_else(|| Error::invalid(format!("{ty} has no dimension {dim}")))
}

fn dims_at(ty: &TensorType, dims: &[usize]) -> Result<Vec<usize>> {
    dims.iter().map(|&dim| dim_at(ty, dim)).collect()
}

fn dims_except(ty: &TensorType, dims: &[usize]) -> Vec<usize> {
    (0..ty.rank()).filter(|dim| !dims.contains(dim)).map(|dim| ty.dims()[dim]).collect()
}

fn concatenated(operands: &[&TensorType], dimension: usize) -> Result<TensorType> {
    let mut size = 0usize;
    for operand in operands {
        size = size.saturating_add(dim_at(operand, dimension)?);
    }
    let mut dims = operands[0].dims().to_vec();
    dims[dimension] = size;
    operands[0].with_dims(dims)
}

fn sliced(operand: &TensorType, slice: &op::Slice) -> Result<TensorType> {
    let size = |dim: usize| {
        let (start, limit) = (slice.start_indices.get(dim)?, slice.limit_indices.get(dim)?);
        let stride = slice
            .strides
            .get(dim)
            .filter(|&&stride| stride > 0 && *limit <= operand.dims()[dim])?;
        Some(limit.checked_sub(*start)?.div_ceil(*stride))
    };
    let dims: Option<Vec<usize>> = (0..operand.rank()).map(size).collect();
    operand
        .with_dims(dims.ok_or_else(|| Error::invalid(format!("the slice does not fit {operand}")))?)
}

fn padded(operand: &TensorType, pad: &op::Pad) -> Result<TensorType> {
    let size = |dim: usize| {
        let size = operand.dims()[dim];
        let edges = i128::from(*pad.edge_padding_low.get(dim)?)
            + i128::from(*pad.edge_padding_high.get(dim)?);
        let interior = size.saturating_sub(1).checked_mul(*pad.interior_padding.get(dim)?)?;
        usize::try_from(size as i128 + interior as i128 + edges).ok()
    };
    let dims: Option<Vec<usize>> = (0..operand.rank()).map(size).collect();
    operand.with_dims(
        dims.ok_or_else(|| Error::invalid(format!("the padding does not fit {operand}")))?,
    )
}
