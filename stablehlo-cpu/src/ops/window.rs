//! `reduce_window` and `select_and_scatter`.

use std::ops::Range;

use stablehlo_ir::op::{ReduceWindow, SelectAndScatter};

use super::body::{Body, Columns, ColumnsMut};
use super::reduce::{SUM_BLOCK, outputs_like};
use super::shape::{self, Padding};
use crate::error::Result;
use crate::scalar::{Bits, Elementwise, read_bits, write_bits};
use crate::strided::{Walk, row_major};
use crate::tensor::{Dims, Tensor};

/// How a window slides along one axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct WindowAxis {
    pub(crate) size: usize,
    pub(crate) stride: usize,
    pub(crate) dilation: usize,
    /// What is done to the input first. Its dilation is the interior padding.
    pub(crate) padding: Padding,
}

impl WindowAxis {
    /// The axis that a window leaves alone.
    pub(crate) const UNIT: Self =
        Self { size: 1, stride: 1, dilation: 1, padding: Padding { low: 0, high: 0, interior: 0 } };

    /// Which of `count` windows over `size` elements have no padding in them.
    pub(crate) fn unpadded_windows(self, size: usize, count: usize) -> Range<usize> {
        let (low, stride) = (i128::from(self.padding.low), self.stride as i128);
        let first = (low + stride - 1).div_euclid(stride);
        let last = (low + size as i128 - self.span()).div_euclid(stride);
        let [start, end] = [first, last + 1].map(|n| n.clamp(0, count as i128) as usize);
        if self.padding.interior == 0 { start..end } else { 0..0 }
    }

    /// The axis that has just these windows over `size` elements. There is no interior padding.
    pub(crate) fn only(self, windows: Range<usize>, size: usize) -> Self {
        let start = |n: usize| n as i128 * self.stride as i128 - i128::from(self.padding.low);
        let (low, high) =
            (-start(windows.start), start(windows.end - 1) + self.span() - size as i128);
        Self { padding: Padding { low: low as i64, high: high as i64, interior: 0 }, ..self }
    }

    fn span(self) -> i128 {
        (self.size as i128 - 1) * self.dilation as i128 + 1
    }

    pub(crate) fn of_reduction(op: &ReduceWindow) -> Vec<Self> {
        let axes = op.padding.iter().enumerate().map(|(axis, &(low, high))| Self {
            size: op.window_dimensions[axis],
            stride: op.window_strides[axis],
            dilation: op.window_dilations[axis],
            padding: Padding { low, high, interior: op.base_dilations[axis] - 1 },
        });
        axes.collect()
    }

    pub(crate) fn of_selection(op: &SelectAndScatter) -> Vec<Self> {
        let axes = op.padding.iter().enumerate().map(|(axis, &(low, high))| Self {
            size: op.window_dimensions[axis],
            stride: op.window_strides[axis],
            dilation: 1,
            padding: Padding { low, high, interior: 0 },
        });
        axes.collect()
    }
}

/// The strides, in a padded input, from one window to the next and within a window.
pub(crate) fn window_strides(window: &[WindowAxis], strides: &[isize]) -> [Dims<isize>; 2] {
    // A product can only wrap on an axis of size one, where it is never used.
    let scaled = |factor: fn(&WindowAxis) -> usize| {
        window.iter().zip(strides).map(|(w, s)| s.wrapping_mul(factor(w) as isize)).collect()
    };
    [scaled(|axis| axis.stride), scaled(|axis| axis.dilation)]
}

/// Walks that visit each window with its output index, and each element of a window.
fn walks(window: &[WindowAxis], padded: &[usize], output: &[usize]) -> (Walk<2>, Walk<1>) {
    let [between, within] = window_strides(window, &row_major(padded));
    let sizes: Dims = window.iter().map(|axis| axis.size).collect();
    (Walk::new(output, [&between, &row_major(output)]), Walk::new(&sizes, [&within]))
}

fn paddings(window: &[WindowAxis]) -> Vec<Padding> {
    window.iter().map(|axis| axis.padding).collect()
}

pub(crate) fn reduce_window(
    inputs: Vec<Tensor>,
    initial: &[Tensor],
    window: &[WindowAxis],
    shape: &[usize],
    body: &mut Body,
) -> Result<Vec<Tensor>> {
    if shape.contains(&0) {
        return outputs_like(initial, shape);
    }
    if let Some((axis, backwards)) = cumulative_axis(window, inputs[0].dims())
        && absorbs_padding(initial, body)?
    {
        return scan(inputs, initial, axis, backwards, body);
    }
    let padded = inputs.into_iter().zip(initial);
    let padded = padded.map(|(input, value)| shape::pad(input, value, &paddings(window)));
    let padded = padded.collect::<Result<Vec<_>>>()?;
    let (windows, elements) = walks(window, padded[0].dims(), shape);

    let mut outputs = outputs_like(initial, shape)?;
    let mut sink = ColumnsMut::new(&mut outputs)?;
    let (padded, initial) = (Columns::new(&padded), Columns::new(initial));
    windows.try_for_each([0, 0], |[start, output]| {
        body.start(&initial, 0);
        elements.try_for_each([start], |[index]| body.accumulate(&padded, index))?;
        sink.write(output, body.registers());
        Ok(())
    })?;
    Ok(outputs)
}

/// The axis and direction, if each window is a prefix or each a suffix of one axis. This is how
/// hosts write `cumsum`, and taking it literally would be quadratic.
pub(crate) fn cumulative_axis(window: &[WindowAxis], shape: &[usize]) -> Option<(usize, bool)> {
    let mut moving = window.iter().enumerate().filter(|(_, axis)| **axis != WindowAxis::UNIT);
    let (Some((axis, &found)), None) = (moving.next(), moving.next()) else { return None };
    let reach = i64::try_from(found.size).ok().filter(|_| found.size >= shape[axis])? - 1;
    let padded = |low, high| {
        let padding = Padding { low, high, interior: 0 };
        found == WindowAxis { size: found.size, padding, ..WindowAxis::UNIT }
    };
    (padded(reach, 0) || padded(0, reach)).then(|| (axis, padded(0, reach)))
}

/// Whether any number of padding elements counts the same as one.
fn absorbs_padding(initial: &[Tensor], body: &mut Body) -> Result<bool> {
    let initial = Columns::new(initial);
    body.start(&initial, 0);
    body.accumulate(&initial, 0)?;
    Ok(initial.at(0).zip(body.registers()).all(|(before, after)| before == *after))
}

fn scan(
    inputs: Vec<Tensor>,
    initial: &[Tensor],
    axis: usize,
    backwards: bool,
    body: &mut Body,
) -> Result<Vec<Tensor>> {
    let (last, length) = (inputs[0].rank() - 1, inputs[0].dims()[axis]);
    let flipped: &[usize] = if backwards { &[last] } else { &[] };
    let rows =
        inputs.into_iter().map(|x| shape::reverse(shape::swap_axes(x, axis, last)?, flipped));
    let mut rows = rows.collect::<Result<Vec<_>>>()?;
    let (count, total, width) =
        (rows.len(), rows[0].element_count(), rows[0].element().byte_width());
    let initial = Columns::new(initial);

    if let Some(add) = body.float_sum() {
        for row in rows[0].bytes_mut()?.chunks_exact_mut(length * width) {
            running_sum(add, initial.first(0), row, width);
        }
    } else {
        let mut columns = ColumnsMut::new(&mut rows)?;
        // The earlier element is always the first argument.
        let (so_far, next) = if backwards { (count, 0) } else { (0, count) };
        for index in 0..total {
            if index % length == 0 {
                initial.read(0, &mut body.registers()[so_far..]);
            } else {
                columns.read(index - 1, &mut body.registers()[so_far..]);
            }
            columns.read(index, &mut body.registers()[next..]);
            columns.write(index, body.call()?);
        }
    }
    rows.into_iter().map(|x| shape::swap_axes(shape::reverse(x, flipped)?, axis, last)).collect()
}

/// Running sums in place. Totals are gathered as a tree,
/// so the rounding error grows only with the logarithm of the length.
fn running_sum(add: &dyn Elementwise, start: Bits, row: &mut [u8], width: usize) {
    /// Adds `before` to each sum of a part, and returns the part's own total.
    fn part(add: &dyn Elementwise, before: Bits, row: &mut [u8], width: usize) -> Bits {
        let length = row.len() / width;
        if length > SUM_BLOCK {
            let (left, right) = row.split_at_mut((length / 2).next_multiple_of(SUM_BLOCK) * width);
            let left = part(add, before, left, width);
            let right = part(add, add.apply(&[before, left, 0]), right, width);
            return add.apply(&[left, right, 0]);
        }
        let mut total = read_bits(row, width, 0);
        for index in 0..length {
            if index > 0 {
                total = add.apply(&[total, read_bits(row, width, index), 0]);
            }
            write_bits(row, width, index, add.apply(&[before, total, 0]));
        }
        total
    }
    part(add, start, row, width);
}

/// Padding is never selected; a window with nothing else scatters nothing.
pub(crate) fn select_and_scatter(
    [operand, source, initial]: [Tensor; 3],
    window: &[WindowAxis],
    select: &mut Body,
    scatter: &mut Body,
) -> Result<Tensor> {
    const PADDING: u64 = u64::MAX;
    let index_type = stablehlo_ir::ElementType::U64;
    let mut output = shape::splat(&initial, operand.dims())?;
    if source.is_empty() {
        return Ok(output);
    }
    let indices = shape::iota(index_type, &[operand.element_count()], 0)?.reshape(operand.dims());
    let indices =
        shape::pad(indices, &Tensor::scalar(index_type, PADDING.into()), &paddings(window))?;
    let (windows, elements) = walks(window, indices.dims(), source.dims());

    let (indices, width) = (indices.values::<u64>(), initial.element().byte_width());
    let bytes = output.bytes_mut()?;
    windows.try_for_each([0, 0], |[start, position]| {
        let mut selected = None;
        elements.try_for_each([start], |[offset]| {
            if indices[offset] != PADDING {
                let candidate = indices[offset] as usize;
                let keep = match selected {
                    Some(best) => {
                        select.call_pair(operand.bits_at(best), operand.bits_at(candidate))?
                    }
                    None => 0,
                };
                selected = selected.filter(|_| keep & 1 == 1).or(Some(candidate));
            }
            Ok(())
        })?;
        if let Some(index) = selected {
            let sum =
                scatter.call_pair(read_bits(bytes, width, index), source.bits_at(position))?;
            write_bits(bytes, width, index, sum);
        }
        Ok(())
    })?;
    Ok(output)
}
