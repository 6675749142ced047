//! Checks on lists of dimensions, and arithmetic on sizes.

use std::fmt::Display;

use crate::display::joined;
use crate::error::{Error, Result, require};
use crate::sdy::{AxisRef, Mesh};
use crate::types::TensorType;

pub(super) fn listed(items: &[impl Display]) -> String {
    format!("({})", joined(items, ", "))
}

/// The size of a dimension that must exist.
pub(super) fn size_of(name: &str, dim: usize, ty: &TensorType) -> Result<usize> {
    require!(dim < ty.rank(), "{name} is {dim}, but {ty} has no such dimension");
    Ok(ty.dims()[dim])
}

pub(super) fn expect_length<T>(name: &str, list: &[T], length: usize) -> Result<()> {
    require!(list.len() == length, "{name} must have {length} entries, but has {}", list.len());
    Ok(())
}

pub(super) fn expect_positive(name: &str, list: &[usize], length: usize) -> Result<()> {
    require!(!list.contains(&0), "{name} must be positive, but is {list:?}");
    expect_length(name, list, length)
}

pub(super) fn expect_sorted(name: &str, dims: &[usize]) -> Result<()> {
    require!(dims.is_sorted(), "{name} must be sorted, but is {dims:?}");
    Ok(())
}

/// Checks that the lists name dimensions below `rank`, none twice, and returns the others.
pub(super) fn other_dims(name: &str, lists: &[&[usize]], rank: usize) -> Result<Vec<usize>> {
    let mut is_named = vec![false; rank];
    for &dim in lists.iter().copied().flatten() {
        require!(dim < rank, "dimension {dim} in {name} is out of range for rank {rank}");
        require!(!is_named[dim], "dimension {dim} appears twice in {name}");
        is_named[dim] = true;
    }
    Ok((0..rank).filter(|&dim| !is_named[dim]).collect())
}

pub(super) fn expect_permutation(name: &str, dims: &[usize], rank: usize) -> Result<()> {
    expect_length(name, dims, rank)?;
    other_dims(name, &[dims], rank).map(drop)
}

/// The sizes at these dimensions, which have been checked.
pub(super) fn pick(sizes: &[usize], dims: &[usize]) -> Vec<usize> {
    dims.iter().map(|&dim| sizes[dim]).collect()
}

/// Checks the shape of a slice.
pub(super) fn expect_within(name: &str, sizes: &[usize], ty: &TensorType) -> Result<()> {
    expect_length(name, sizes, ty.rank())?;
    require!(
        sizes.iter().zip(ty.dims()).all(|(size, limit)| size <= limit),
        "{name} {sizes:?} exceeds {ty}"
    );
    Ok(())
}

/// The attributes of a window that slides over a padded and dilated tensor, each with its name.
pub(super) struct Window<'a> {
    pub sizes: &'a [usize],
    pub strides: &'a [usize],
    pub padding: &'a [(i64, i64)],
    pub input_dilation: (&'a str, &'a [usize]),
    pub dilation: (&'a str, &'a [usize]),
}

impl Window<'_> {
    /// The number of windows along each dimension. `sizes` has been checked.
    pub fn counts(&self, input: &[usize]) -> Result<Vec<usize>> {
        let Self { sizes, strides, padding, input_dilation, dilation } = *self;
        expect_positive("window_strides", strides, input.len())?;
        expect_positive(input_dilation.0, input_dilation.1, input.len())?;
        expect_positive(dilation.0, dilation.1, input.len())?;
        expect_length("padding", padding, input.len())?;
        // Everything on the way fits in an i64, so kernels can index without overflow.
        let dilated = |size: usize, dilation: usize| match size {
            0 => Some(0),
            _ => i64::try_from((size - 1).checked_mul(dilation)?).ok()?.checked_add(1),
        };
        let count = |dim: usize| {
            let (low, high) = padding[dim];
            let size = dilated(input[dim], input_dilation.1[dim])?;
            size.checked_add(low.checked_abs()?)?.checked_add(high.checked_abs()?)?;
            let (padded, window) = (size + low + high, dilated(sizes[dim], dilation.1[dim])?);
            Some(if padded <= 0 || window > padded {
                0
            } else {
                (padded - window) as usize / strides[dim] + 1
            })
        };
        let counts: Option<_> = (0..input.len()).map(count).collect();
        counts.ok_or_else(|| Error::invalid("the padding or dilation is too large to address"))
    }
}

/// The number of devices along these axes.
pub(super) fn axes_size<'a>(
    mesh: &Mesh,
    axes: impl IntoIterator<Item = &'a AxisRef>,
) -> Result<usize> {
    axes.into_iter().try_fold(1usize, |product, axis| {
        let whole = mesh.axes.iter().find(|(name, _)| **name == *axis.name);
        let (_, whole) =
            whole.ok_or_else(|| Error::invalid(format!("the mesh {mesh} has no axis {axis}")))?;
        let size = axis.sub_axis.map_or(*whole, |(_, size)| size);
        require!(size > 0, "the axis {axis} is empty");
        Ok(product.saturating_mul(size))
    })
}
