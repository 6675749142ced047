//! The `convolution` op, as matrix products of image patches with the kernel.

use stablehlo_ir::TensorType;
use stablehlo_ir::op::Convolution;

use super::convert::convert;
use super::matmul::{accumulator, matmul};
use super::shape::{self, Padding};
use super::window::{WindowAxis, window_strides};
use crate::error::Result;
use crate::strided::{Walk, pick, row_major};
use crate::tensor::{Dims, Tensor};

/// How many elements of patches are gathered for one matrix product.
const PATCH_BLOCK: usize = 1 << 17;

pub(crate) fn convolution(
    [input, kernel]: [Tensor; 2],
    conv: &Convolution,
    result: &TensorType,
) -> Result<Tensor> {
    let window = window(conv, &kernel);
    let positions = pick(result.dims(), &conv.output_spatial_dimensions);
    if input.is_empty() || kernel.is_empty() || result.element_count() == 0 {
        return Tensor::zeros(result.element(), result.dims());
    }
    let sum_type = accumulator(&[input.element(), kernel.element(), result.element()]);
    let around = |first, spatial: &[usize], last| [&[first], spatial, &[last]].concat();

    // The input becomes [batch, spatial..., feature] and the kernel [spatial..., input, output].
    let order = around(
        conv.input_batch_dimension,
        &conv.input_spatial_dimensions,
        conv.input_feature_dimension,
    );
    let mut paddings = vec![Padding::default(); order.len()];
    paddings[1..].iter_mut().zip(&window).for_each(|(padding, axis)| *padding = axis.padding);
    let input = convert(shape::transpose(input, &order)?, sum_type)?;
    let input = shape::pad(input, &Tensor::scalar(sum_type, 0), &paddings)?;

    let reversed = conv.kernel_spatial_dimensions.iter().zip(&conv.window_reversal);
    let reversed: Dims = reversed.filter_map(|(&axis, &flag)| flag.then_some(axis)).collect();
    let features = [conv.kernel_input_feature_dimension, conv.kernel_output_feature_dimension];
    let order = [&conv.kernel_spatial_dimensions[..], &features].concat();
    let kernel = convert(shape::transpose(shape::reverse(kernel, &reversed)?, &order)?, sum_type)?;

    let last = input.rank() - 1;
    let groups = conv.feature_group_count * conv.batch_group_count;
    let (batch, outputs) = (input.dims()[0] / conv.batch_group_count, kernel.dims()[last] / groups);
    let group_stride = match conv.batch_group_count {
        1 => kernel.dims()[last - 1],
        _ => input.element_count() / groups,
    };
    let shape = around(batch, &positions, outputs);
    let parts = (0..groups).map(|group| {
        let kernel = shape::slice_axis(&kernel, last, group * outputs, outputs)?;
        correlate(&input, group * group_stride, &kernel, &window, &shape)
    });
    let sums = shape::concatenate(&parts.collect::<Result<Vec<_>>>()?, last)?;

    let order = around(
        conv.output_batch_dimension,
        &conv.output_spatial_dimensions,
        conv.output_feature_dimension,
    );
    shape::transpose_back(convert(sums, result.element())?, &order)
}

fn window(conv: &Convolution, kernel: &Tensor) -> Vec<WindowAxis> {
    let axes = conv.padding.iter().enumerate().map(|(axis, &(low, high))| WindowAxis {
        size: kernel.dims()[conv.kernel_spatial_dimensions[axis]],
        stride: conv.window_strides[axis],
        dilation: conv.rhs_dilation[axis],
        padding: Padding { low, high, interior: conv.lhs_dilation[axis] - 1 },
    });
    axes.collect()
}

/// The result of one group, whose part of the padded input begins at `start`.
fn correlate(
    input: &Tensor,
    start: usize,
    kernel: &Tensor,
    window: &[WindowAxis],
    shape: &[usize],
) -> Result<Tensor> {
    let (element, last) = (input.element(), input.rank() - 1);
    let strides = row_major(input.dims());
    let [between, within] = window_strides(window, &strides[1..]);
    let corners = Walk::new(&shape[..last], [&[&strides[..1], &between].concat()]);
    let patch_shape = &kernel.dims()[..last];
    let patch =
        Walk::new(patch_shape, [&[&within, &strides[last..]].concat(), &row_major(patch_shape)]);

    let (k, n, width) = (patch_shape.iter().product::<usize>(), shape[last], element.byte_width());
    let mut out = Tensor::zeros(element, shape)?;
    let mut rows_left = out.element_count() / n;
    let block_rows = (PATCH_BLOCK / k).max(8).min(rows_left);
    let mut patches = Tensor::zeros(element, &[block_rows, k])?;
    let (patches, mut rows) = (patches.bytes_mut()?, 0);
    let mut blocks = out.bytes_mut()?.chunks_mut(block_rows * n * width);
    corners.try_for_each([start], |[corner]| {
        patch.copy(width, input.bytes(), patches, [corner, rows * k]);
        (rows, rows_left) = (rows + 1, rows_left - 1);
        if (rows == block_rows || rows_left == 0)
            && let Some(block) = blocks.next()
        {
            matmul(element, block, &patches[..rows * k * width], kernel.bytes(), [rows, k, n]);
            rows = 0;
        }
        Ok(())
    })?;
    Ok(out)
}
