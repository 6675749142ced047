//! `chlo.ragged_dot`, as a dense product with one masked copy of the left operand for each group.

use super::attributes::dims;
use crate::attribute::Attribute;
use crate::builder::Builder;
use crate::error::{Error, Result, require};
use crate::literal::Literal;
use crate::module::{Operation, Value};
use crate::op::{self, BinaryOp, ComparisonDirection, Op};
use crate::types::TensorType;

pub(super) fn expand(
    b: &mut Builder,
    operation: &Operation,
    [lhs, rhs, sizes]: [Value; 3],
) -> Result<Value> {
    let numbers =
        operation.attributes.get("ragged_dot_dimension_numbers").and_then(Attribute::as_dictionary);
    let (Some(numbers), &[result]) = (numbers, &operation.results[..]) else {
        return Err(Error::invalid("it needs ragged_dot_dimension_numbers and one result"));
    };
    let (lhs_type, result) =
        (b.module().tensor_type(lhs)?.clone(), b.module().tensor_type(result)?.clone());
    let (batching, contracting) =
        (dims(numbers, "lhs_batching_dimensions")?, dims(numbers, "lhs_contracting_dimensions")?);
    let (ragged, group) =
        (dims(numbers, "lhs_ragged_dimensions")?, dims(numbers, "rhs_group_dimensions")?);
    require!(
        matches!(ragged[..], [dim] if dim < lhs_type.rank()),
        "the left operand must have one ragged dimension"
    );
    let ragged = ragged[0];
    let (is_batch, is_contracted) = (batching.contains(&ragged), contracting.contains(&ragged));
    require!(
        group.len() == usize::from(!is_batch && !is_contracted),
        "the right operand must have a group dimension if and only if the ragged one is free"
    );
    let mut dot = op::DotGeneral::default()
        .lhs_batching_dimensions(batching.clone())
        .rhs_batching_dimensions(dims(numbers, "rhs_batching_dimensions")?)
        .lhs_contracting_dimensions(contracting.clone())
        .rhs_contracting_dimensions([dims(numbers, "rhs_contracting_dimensions")?, group].concat());
    if is_batch {
        return Ok(b.typed(Op::DotGeneral(dot), &[lhs, rhs], result));
    }

    // The sizes may vary along the batch, and along dimensions of its kind before the ragged one.
    let peers = if is_contracted {
        contracting
    } else {
        (0..lhs_type.rank())
            .filter(|dim| !batching.contains(dim) && !contracting.contains(dim))
            .collect()
    };
    let varying: Vec<_> = batching
        .iter()
        .copied()
        .chain(peers.into_iter().take_while(|&dim| dim != ragged))
        .collect();
    let masked = masked_copies(b, lhs, sizes, ragged, &varying)?;
    if !is_contracted {
        dot.lhs_contracting_dimensions.push(lhs_type.rank());
        return Ok(b.typed(Op::DotGeneral(dot), &[masked, rhs], result));
    }
    // The groups come out as the last free dimension of the left operand, and move to the front.
    let position = lhs_type.rank().saturating_sub(dot.lhs_contracting_dimensions.len());
    let mut product_dims = result.dims().to_vec();
    require!(position < result.rank(), "{result} lacks a dimension for the groups");
    product_dims[..=position].rotate_left(1);
    let product = b.typed(Op::DotGeneral(dot), &[masked, rhs], result.with_dims(product_dims)?);
    let mut permutation: Vec<_> = (0..result.rank()).collect();
    permutation[..=position].rotate_right(1);
    b.transpose(product, &permutation)
}

/// `lhs` with a last dimension for the groups, and zeros outside each group's part of `ragged`.
fn masked_copies(
    b: &mut Builder,
    lhs: Value,
    sizes: Value,
    ragged: usize,
    varying: &[usize],
) -> Result<Value> {
    let (lhs_type, sizes_type) =
        (b.module().tensor_type(lhs)?.clone(), b.module().tensor_type(sizes)?.clone());
    let Some((&count, outer)) = sizes_type.dims().split_last() else {
        return Err(Error::invalid("the group sizes cannot be a scalar"));
    };
    let (rank, element) = (lhs_type.rank(), sizes_type.element());
    let zero = b.constant(Literal::zeros(TensorType::scalar(element)));
    let running_sum = op::ReduceWindow::default()
        .window_dimensions([vec![1; outer.len()], vec![count.max(1)]].concat())
        .padding([vec![(0, 0); outer.len()], vec![(count.saturating_sub(1) as i64, 0)]].concat());
    let add = b.combiner(BinaryOp::Add, element)?;
    let ends =
        b.push(Op::ReduceWindow(running_sum), &[sizes, zero], &[add], [(&sizes_type).into()]);
    let ends = b.module()[ends].results[0];
    let starts = b.binary(BinaryOp::Subtract, ends, sizes)?;

    let dims = [lhs_type.dims(), &[count]].concat();
    let mapping = [if outer.is_empty() { &[] } else { varying }, &[rank]].concat();
    let position = b.iota(sizes_type.with_dims(&dims)?, ragged);
    let mut compared = |direction, bounds| {
        let bounds = b.broadcast_in_dim(bounds, &dims, &mapping)?;
        b.compare(direction, position, bounds)
    };
    let (has_started, has_not_ended) =
        (compared(ComparisonDirection::Ge, starts)?, compared(ComparisonDirection::Lt, ends)?);
    let is_inside = b.binary(BinaryOp::And, has_started, has_not_ended)?;
    let copies = b.broadcast_in_dim(lhs, &dims, &Vec::from_iter(0..rank))?;
    let zeros = b.constant(Literal::zeros(lhs_type.with_dims(&dims)?));
    b.select(is_inside, copies, zeros)
}
