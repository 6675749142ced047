//! Ops that rearrange elements.

use super::dims::{
    expect_length, expect_permutation, expect_positive, expect_within, other_dims, size_of,
};
use super::site::{Kinds, Site, expect_type};
use crate::element_type::ElementType;
use crate::error::{Result, require};
use crate::op;
use crate::types::TensorType;

pub(super) fn broadcast_in_dim(site: &Site, mapping: &[usize]) -> Result<()> {
    let (operand, result) = (site.operand(0)?, site.result(0)?);
    expect_length("broadcast_dimensions", mapping, operand.rank())?;
    other_dims("broadcast_dimensions", &[mapping], result.rank())?;
    for (dim, (&size, &target)) in operand.dims().iter().zip(mapping).enumerate() {
        require!(
            size == 1 || size == result.dims()[target],
            "dimension {dim} of {operand} cannot be broadcast to dimension {target} of {result}"
        );
    }
    site.expect_result(operand.element(), result.dims())
}

pub(super) fn concatenate(site: &Site, dimension: usize) -> Result<()> {
    let operands = site.operands()?;
    let mut dims = operands[0].dims().to_vec();
    size_of("dimension", dimension, operands[0])?;
    for operand in &operands {
        dims[dimension] = size_of("dimension", dimension, operand)?;
        expect_type("an operand", operand, operands[0].element(), &dims)?;
    }
    site.expect_inferred()
}

pub(super) fn iota(site: &Site, iota: &op::Iota) -> Result<()> {
    Kinds::NUMBER.check("the result", site.result(0)?)?;
    size_of("iota_dimension", iota.iota_dimension, site.result(0)?).map(drop)
}

pub(super) fn pad(site: &Site, pad: &op::Pad) -> Result<()> {
    let operand = site.operand(0)?;
    expect_type("the padding value", site.operand(1)?, operand.element(), &[])?;
    expect_length("edge_padding_low", &pad.edge_padding_low, operand.rank())?;
    expect_length("edge_padding_high", &pad.edge_padding_high, operand.rank())?;
    expect_length("interior_padding", &pad.interior_padding, operand.rank())?;
    site.expect_inferred()
}

pub(super) fn reshape(site: &Site) -> Result<()> {
    let (operand, result) = (site.operand(0)?, site.result(0)?);
    let (before, after) = (operand.element_count(), result.element_count());
    require!(before == after, "{operand} has {before} elements, but {result} has {after}");
    site.expect_result(operand.element(), result.dims())
}

pub(super) fn reverse(site: &Site, dimensions: &[usize]) -> Result<()> {
    other_dims("dimensions", &[dimensions], site.operand(0)?.rank())?;
    site.expect_inferred()
}

pub(super) fn slice(site: &Site, slice: &op::Slice) -> Result<()> {
    let operand = site.operand(0)?;
    expect_length("start_indices", &slice.start_indices, operand.rank())?;
    expect_within("limit_indices", &slice.limit_indices, operand)?;
    expect_positive("strides", &slice.strides, operand.rank())?;
    site.expect_inferred()
}

pub(super) fn transpose(site: &Site, permutation: &[usize]) -> Result<()> {
    expect_permutation("permutation", permutation, site.operand(0)?.rank())?;
    site.expect_inferred()
}

pub(super) fn get_dimension_size(site: &Site, dimension: usize) -> Result<()> {
    size_of("dimension", dimension, site.operand(0)?)?;
    site.expect_inferred()
}

pub(super) fn set_dimension_size(site: &Site, dimension: usize) -> Result<()> {
    size_of("dimension", dimension, site.operand(0)?)?;
    expect_type("the size", site.operand(1)?, ElementType::I32, &[])?;
    site.expect_results([site.operand(0)?])
}

/// Checks an operand that holds sizes.
pub(super) fn expect_sizes(ty: &TensorType, dims: &[usize]) -> Result<()> {
    Kinds::INTEGER.check("an operand that holds sizes", ty)?;
    expect_type("an operand that holds sizes", ty, ty.element(), dims)
}

/// Checks that the operands from `first` on have one integer for each dimension of the result.
pub(super) fn shape_operands(site: &Site, first: usize) -> Result<()> {
    let rank = site.result(0)?.rank();
    site.operands()?[first..].iter().try_for_each(|ty| expect_sizes(ty, &[rank]))
}

pub(super) fn dynamic_broadcast_in_dim(site: &Site, op: &op::DynamicBroadcastInDim) -> Result<()> {
    let known = [&op.known_expanding_dimensions[..], &op.known_nonexpanding_dimensions];
    other_dims("the known expanding and nonexpanding dimensions", &known, site.operand(0)?.rank())?;
    shape_operands(site, 1)?;
    broadcast_in_dim(site, &op.broadcast_dimensions)
}

pub(super) fn dynamic_pad(site: &Site) -> Result<()> {
    expect_type("the padding value", site.operand(1)?, site.operand(0)?.element(), &[])?;
    resized(site, 2)
}

pub(super) fn real_dynamic_slice(site: &Site) -> Result<()> {
    resized(site, 1)
}

/// The result is the first operand, with sizes that the operands from `first` on determine.
fn resized(site: &Site, first: usize) -> Result<()> {
    let (operand, result) = (site.operand(0)?, site.result(0)?);
    require!(operand.rank() == result.rank(), "{operand} and {result} must have one rank");
    shape_operands(site, first)?;
    site.expect_result(operand.element(), result.dims())
}
