//! Reductions, sorting and batch normalization.

use super::dims::{Window, expect_positive, other_dims, pick, size_of};
use super::site::{Kinds, Site, common_shape, expect_type, scalar};
use crate::element_type::ElementType;
use crate::error::{Result, require};
use crate::op::{self, Op};
use crate::types::TensorType;

/// Checks the inputs, initial values and body of a reduction. `reduced` gives its shape.
fn reduction(site: &Site, reduced: impl FnOnce(&[usize]) -> Result<Vec<usize>>) -> Result<()> {
    let operands = site.operands()?;
    require!(operands.len().is_multiple_of(2), "it needs as many initial values as inputs");
    let (inputs, inits) = operands.split_at(operands.len() / 2);
    for (input, init) in inputs.iter().zip(inits) {
        expect_type("an initial value", init, input.element(), &[])?;
    }
    let dims = reduced(common_shape("the inputs", inputs)?)?;
    let results =
        site.combiner(0, inputs)?.into_iter().map(|element| TensorType::try_new(element, &dims));
    site.expect_results(results.collect::<Result<Vec<_>>>()?)
}

pub(super) fn reduce(site: &Site, dimensions: &[usize]) -> Result<()> {
    reduction(site, |dims| Ok(pick(dims, &other_dims("dimensions", &[dimensions], dims.len())?)))
}

pub(super) fn reduce_window(site: &Site, op: &op::ReduceWindow) -> Result<()> {
    let window = Window {
        sizes: &op.window_dimensions,
        strides: &op.window_strides,
        padding: &op.padding,
        input_dilation: ("base_dilations", &op.base_dilations),
        dilation: ("window_dilations", &op.window_dilations),
    };
    reduction(site, |dims| {
        expect_positive("window_dimensions", window.sizes, dims.len())?;
        window.counts(dims)
    })
}

pub(super) fn select_and_scatter(site: &Site, op: &op::SelectAndScatter) -> Result<()> {
    let operand = site.operand(0)?;
    let (element, ones) = (operand.element(), vec![1; operand.rank()]);
    expect_positive("window_dimensions", &op.window_dimensions, operand.rank())?;
    let window = Window {
        sizes: &op.window_dimensions,
        strides: &op.window_strides,
        padding: &op.padding,
        input_dilation: ("", &ones),
        dilation: ("", &ones),
    };
    expect_type("the source", site.operand(1)?, element, &window.counts(operand.dims())?)?;
    expect_type("the initial value", site.operand(2)?, element, &[])?;
    site.expect_region(0, &[scalar(element), scalar(element)], &[scalar(ElementType::Bool)])?;
    site.expect_result(site.combiner(1, &[operand])?[0], operand.dims())
}

pub(super) fn sort(site: &Site, dimension: i64) -> Result<()> {
    let inputs = site.operands()?;
    let rank = common_shape("the inputs", &inputs)?.len() as i64;
    require!(
        (-rank..rank).contains(&dimension),
        "dimension {dimension} is out of range for rank {rank}"
    );
    let params: Vec<_> = inputs.iter().flat_map(|ty| [ty.element(); 2]).map(scalar).collect();
    site.expect_region(0, &params, &[scalar(ElementType::Bool)])?;
    site.expect_inferred()
}

pub(super) fn batch_norm(site: &Site, norm: &op::BatchNorm) -> Result<()> {
    let operands = site.operands()?;
    let (operand, mut per_feature) = (operands[0], &operands[1..]);
    Kinds::FLOAT.check("the operand", operand)?;
    let features = operand.with_dims([size_of("feature_index", norm.feature_index, operand)?])?;
    if let Op::BatchNormGrad(_) = site.operation.op {
        expect_type("grad_output", operands[4], operand.element(), operand.dims())?;
        per_feature = &operands[1..4];
    }
    for ty in per_feature {
        expect_type(
            "an operand with a value for each feature",
            ty,
            operand.element(),
            features.dims(),
        )?;
    }
    site.expect_results(
        [operand, &features, &features].into_iter().take(site.operation.results.len()),
    )
}
