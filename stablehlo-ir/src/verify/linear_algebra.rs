//! Products, convolutions, transforms and solvers.

use std::collections::HashMap;

use super::dims::{Window, expect_length, expect_permutation, other_dims, pick};
use super::shapes::expect_sizes;
use super::site::{Kinds, Site, expect_type};
use crate::element_type::{ElementKind, ElementType};
use crate::error::{Error, Result, require};
use crate::op::{self, FftType, Precision, TransposeKind};
use crate::types::TensorType;

pub(super) fn dot(site: &Site, dot: &op::Dot) -> Result<()> {
    let (lhs, rhs) = (site.operand(0)?, site.operand(1)?);
    require!(
        [lhs, rhs].iter().all(|ty| matches!(ty.rank(), 1 | 2)),
        "the operands must be vectors or matrices"
    );
    let general = op::DotGeneral::default()
        .lhs_contracting_dimensions(vec![lhs.rank() - 1])
        .rhs_contracting_dimensions(vec![0])
        .precision_config(dot.precision_config.clone());
    dot_general(site, &general)
}

/// The operands' element types may differ, as they do in what JAX sends to XLA.
pub(super) fn dot_general(site: &Site, dot: &op::DotGeneral) -> Result<()> {
    let (lhs, rhs) = (site.operand(0)?, site.operand(1)?);
    let side = |name: &str, ty: &TensorType, batching: &[usize], contracting: &[usize]| {
        let free = other_dims(name, &[batching, contracting], ty.rank())?;
        Ok::<_, Error>([batching, contracting, &free].map(|dims| pick(ty.dims(), dims)))
    };
    let [batch, contracted, lhs_free] = side(
        "the lhs dimension numbers",
        lhs,
        &dot.lhs_batching_dimensions,
        &dot.lhs_contracting_dimensions,
    )?;
    let [rhs_batch, rhs_contracted, rhs_free] = side(
        "the rhs dimension numbers",
        rhs,
        &dot.rhs_batching_dimensions,
        &dot.rhs_contracting_dimensions,
    )?;
    require!(
        batch == rhs_batch,
        "the batching dimensions have the sizes {batch:?} and {rhs_batch:?}"
    );
    require!(
        contracted == rhs_contracted,
        "the contracting dimensions have the sizes {contracted:?} and {rhs_contracted:?}"
    );
    precision_config(&dot.precision_config)?;
    dot_algorithm(dot)?;
    site.expect_shape([batch, lhs_free, rhs_free].concat())
}

/// XLA fills a short list with the default.
fn precision_config(precisions: &[Precision]) -> Result<()> {
    require!(precisions.len() <= 2, "precision_config has more entries than there are operands");
    Ok(())
}

fn dot_algorithm(dot: &op::DotGeneral) -> Result<()> {
    let types = [&dot.lhs_precision_type, &dot.rhs_precision_type, &dot.accumulation_type]
        .map(Option::is_some);
    let counts = [dot.lhs_component_count, dot.rhs_component_count, dot.num_primitive_operations];
    let has_algorithm = dot.allow_imprecise_accumulation.is_some();
    require!(
        types == [has_algorithm; 3] && counts.map(|count| count.is_some()) == types,
        "the algorithm must have all of its fields"
    );
    require!(
        counts.iter().flatten().all(|&count| count > 0),
        "the counts of the algorithm must be positive"
    );
    require!(
        !has_algorithm
            || dot.precision_config.iter().all(|&precision| precision == Precision::Default),
        "precision_config must be DEFAULT when there is an algorithm"
    );
    Ok(())
}

pub(super) fn einsum(site: &Site, config: &str) -> Result<()> {
    let operands = site.operands()?;
    let formula = config.replace(' ', "");
    let Some((inputs, output)) = formula.split_once("->").filter(|_| !formula.contains('.')) else {
        return Err(Error::unsupported(format!(
            "einsum_config {config:?} must name every dimension and have `->`"
        )));
    };
    let inputs: Vec<_> = inputs.split(',').collect();
    expect_length("the list of inputs in einsum_config", &inputs, operands.len())?;
    let mut sizes = HashMap::new();
    for (labels, ty) in inputs.iter().zip(operands) {
        require!(
            labels.chars().count() == ty.rank(),
            "{labels:?} does not name the dimensions of {ty}"
        );
        for (label, &size) in labels.chars().zip(ty.dims()) {
            require!(
                *sizes.entry(label).or_insert(size) == size,
                "the dimensions named {label:?} differ in size"
            );
        }
    }
    let dims: Option<Vec<_>> = output.chars().map(|label| sizes.remove(&label)).collect();
    site.expect_shape(dims.ok_or_else(|| {
        Error::invalid(format!("{output:?} must name distinct dimensions of the operands"))
    })?)
}

/// Checks everything but the result, and returns the shape that it must have.
pub(super) fn convolution_shape(site: &Site, conv: &op::Convolution) -> Result<Vec<usize>> {
    let (lhs, rhs) = (site.operand(0)?, site.operand(1)?);
    let rank = lhs.rank();
    require!(rhs.rank() == rank, "{lhs} and {rhs} must have one rank");
    // JAX mixes the 8-bit floats.
    let is_f8 = |ty: &TensorType| {
        ty.element().kind() == ElementKind::Float && ty.element().bit_width() == 8
    };
    require!(
        lhs.element() == rhs.element() || (is_f8(lhs) && is_f8(rhs)),
        "{lhs} and {rhs} must have one element type"
    );
    for (name, lettered, spatial) in [
        (
            "the input dimensions",
            [conv.input_batch_dimension, conv.input_feature_dimension],
            &conv.input_spatial_dimensions,
        ),
        (
            "the kernel dimensions",
            [conv.kernel_input_feature_dimension, conv.kernel_output_feature_dimension],
            &conv.kernel_spatial_dimensions,
        ),
        (
            "the output dimensions",
            [conv.output_batch_dimension, conv.output_feature_dimension],
            &conv.output_spatial_dimensions,
        ),
    ] {
        expect_permutation(name, &[&lettered[..], spatial].concat(), rank)?;
    }
    expect_length("window_reversal", &conv.window_reversal, rank - 2)?;
    precision_config(&conv.precision_config)?;
    convolution_groups(lhs, rhs, conv)?;

    let window = Window {
        sizes: &pick(rhs.dims(), &conv.kernel_spatial_dimensions),
        strides: &conv.window_strides,
        padding: &conv.padding,
        input_dilation: ("lhs_dilation", &conv.lhs_dilation),
        dilation: ("rhs_dilation", &conv.rhs_dilation),
    };
    let counts = window.counts(&pick(lhs.dims(), &conv.input_spatial_dimensions))?;
    let mut dims = vec![0; rank];
    dims[conv.output_batch_dimension] =
        lhs.dims()[conv.input_batch_dimension] / conv.batch_group_count;
    dims[conv.output_feature_dimension] = rhs.dims()[conv.kernel_output_feature_dimension];
    conv.output_spatial_dimensions.iter().zip(counts).for_each(|(&dim, count)| dims[dim] = count);
    Ok(dims)
}

fn convolution_groups(lhs: &TensorType, rhs: &TensorType, conv: &op::Convolution) -> Result<()> {
    let (features, outputs) = (
        lhs.dims()[conv.input_feature_dimension],
        rhs.dims()[conv.kernel_output_feature_dimension],
    );
    for (name, count, what, size) in [
        ("feature_group_count", conv.feature_group_count, "input features", features),
        (
            "batch_group_count",
            conv.batch_group_count,
            "inputs in a batch",
            lhs.dims()[conv.input_batch_dimension],
        ),
    ] {
        require!(count > 0, "{name} must be positive");
        require!(size.is_multiple_of(count), "{name} {count} does not divide the {size} {what}");
        require!(
            outputs.is_multiple_of(count),
            "{name} {count} does not divide the {outputs} output features"
        );
    }
    require!(
        conv.feature_group_count == 1 || conv.batch_group_count == 1,
        "feature_group_count and batch_group_count cannot both exceed 1"
    );
    let (expected, found) =
        (features / conv.feature_group_count, rhs.dims()[conv.kernel_input_feature_dimension]);
    require!(expected == found, "the kernel must have {expected} input features, but has {found}");
    Ok(())
}

pub(super) fn dynamic_conv(site: &Site, conv: &op::Convolution) -> Result<()> {
    let (mut dims, result) = (convolution_shape(site, conv)?, site.result(0)?);
    expect_sizes(site.operand(2)?, &[conv.padding.len(), 2])?;
    for &dim in &conv.output_spatial_dimensions {
        dims[dim] = result.dims().get(dim).copied().unwrap_or(dims[dim]);
    }
    site.expect_shape(dims)
}

pub(super) fn fft(site: &Site, fft: &op::Fft) -> Result<()> {
    let (operand, lengths) = (site.operand(0)?, &fft.fft_length[..]);
    require!(
        (1..=operand.rank().min(3)).contains(&lengths.len()),
        "fft_length must have 1 to 3 entries, and no more than {operand} has dimensions"
    );
    let mut halved = lengths.to_vec();
    halved
        .iter_mut()
        .rev()
        .take(1)
        .filter(|length| **length > 0)
        .for_each(|length| *length = *length / 2 + 1);
    let (element, before, after) = match (fft.fft_type, operand.element()) {
        (FftType::Rfft, ElementType::F32) => (ElementType::C64, lengths, &halved[..]),
        (FftType::Rfft, ElementType::F64) => (ElementType::C128, lengths, &halved[..]),
        (FftType::Rfft, _) => {
            return Err(Error::invalid(format!("RFFT takes f32 or f64, not {operand}")));
        }
        (kind, element) => {
            Kinds::COMPLEX.check("the operand", operand)?;
            if kind == FftType::Irfft {
                (element.real(), &halved[..], lengths)
            } else {
                (element, lengths, lengths)
            }
        }
    };
    let Some(batch) = operand.dims().strip_suffix(before) else {
        return Err(Error::invalid(format!(
            "fft_length {lengths:?} needs a shape that ends in {before:?}, not {operand}"
        )));
    };
    site.expect_result(element, [batch, after].concat())
}

/// The batch sizes and the order of a batch of square matrices.
fn square_matrices(ty: &TensorType) -> Result<(&[usize], usize)> {
    Kinds::INEXACT.check("the matrix", ty)?;
    match ty.dims() {
        [batch @ .., rows, columns] if rows == columns => Ok((batch, *rows)),
        _ => Err(Error::invalid(format!(
            "the last two dimensions of {ty} must form a square matrix"
        ))),
    }
}

pub(super) fn cholesky(site: &Site) -> Result<()> {
    square_matrices(site.operand(0)?)?;
    site.expect_inferred()
}

pub(super) fn triangular_solve(site: &Site, solve: &op::TriangularSolve) -> Result<()> {
    let (a, b) = (site.operand(0)?, site.operand(1)?);
    let (batch, order) = square_matrices(a)?;
    require!(
        solve.transpose_a != TransposeKind::Invalid,
        "transpose_a cannot be TRANSPOSE_INVALID"
    );
    require!(a.rank() == b.rank(), "{a} and {b} must have one rank");
    let (rows, columns) = (b.dims()[batch.len()], b.dims()[batch.len() + 1]);
    let matrix = if solve.left_side { [order, columns] } else { [rows, order] };
    expect_type("b", b, a.element(), &[batch, &matrix].concat())?;
    site.expect_inferred()
}
