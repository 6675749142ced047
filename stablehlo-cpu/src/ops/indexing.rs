//! `gather` and `scatter`, which move windows of an operand that index vectors point at.

use stablehlo_ir::op::{Gather, Scatter};

use super::body::{Body, Columns, ColumnsMut};
use crate::error::Result;
use crate::strided::{Walk, other_axes, pick, row_major};
use crate::tensor::{Dims, Tensor};

/// The dimension numbers, which the two ops name differently. The *windows* are the result of a
/// gather or the updates of a scatter.
struct Numbers<'a> {
    /// The axes of the windows that run within one window.
    window_axes: &'a [usize],
    /// Axes of the operand along which a window has one element, and that the windows lack.
    dropped_axes: &'a [usize],
    operand_batch_axes: &'a [usize],
    index_batch_axes: &'a [usize],
    /// The axis of the operand for each entry of an index vector.
    index_map: &'a [usize],
    vector_axis: usize,
}

/// Where each window is, in terms of strides.
struct Layout {
    /// Visits each index vector, with its offset in the indices, operand and windows.
    vectors: Walk<3>,
    vector_stride: usize,
    /// These three have an entry for each axis of the operand.
    window_shape: Dims,
    operand_strides: Dims<isize>,
    window_strides: Dims<isize>,
}

impl Layout {
    fn new(numbers: &Numbers, operand: &[usize], indices: &[usize], windows: &[usize]) -> Self {
        let (operand_strides, index_strides) = (row_major(operand), row_major(indices));
        let all_window_strides = row_major(windows);

        let mut window_shape = Dims::from_elem(1, operand.len());
        let mut window_strides = Dims::from_elem(0, operand.len());
        let spanned =
            other_axes(operand.len(), &[numbers.dropped_axes, numbers.operand_batch_axes]);
        for (&operand_axis, &axis) in spanned.iter().zip(numbers.window_axes) {
            window_shape[operand_axis] = windows[axis];
            window_strides[operand_axis] = all_window_strides[axis];
        }

        let mut batch_strides = Dims::from_elem(0, indices.len());
        for (&axis, &operand_axis) in
            numbers.index_batch_axes.iter().zip(numbers.operand_batch_axes)
        {
            batch_strides[axis] = operand_strides[operand_axis];
        }
        let index_axes = other_axes(indices.len(), &[&[numbers.vector_axis]]);
        let strides = [
            &pick(&index_strides, &index_axes)[..],
            &pick(&batch_strides, &index_axes),
            &pick(&all_window_strides, &other_axes(windows.len(), &[numbers.window_axes])),
        ];
        Self {
            vectors: Walk::new(&pick(indices, &index_axes), strides),
            vector_stride: index_strides.get(numbers.vector_axis).map_or(0, |&step| step as usize),
            window_shape,
            operand_strides,
            window_strides,
        }
    }

    /// Visits a window, or its first part, with offsets in the operand and in the windows.
    fn walk(&self, shape: &[usize]) -> Walk<2> {
        Walk::new(shape, [&self.operand_strides, &self.window_strides])
    }
}

/// A window that would cross the operand's edge is moved back inside.
pub(crate) fn gather(
    operand: &Tensor,
    indices: &Tensor,
    gather: &Gather,
    shape: &[usize],
) -> Result<Tensor> {
    let mut out = Tensor::zeros(operand.element(), shape)?;
    if operand.is_empty() || out.is_empty() {
        return Ok(out);
    }
    let numbers = Numbers {
        window_axes: &gather.offset_dims,
        dropped_axes: &gather.collapsed_slice_dims,
        operand_batch_axes: &gather.operand_batching_dims,
        index_batch_axes: &gather.start_indices_batching_dims,
        index_map: &gather.start_index_map,
        vector_axis: gather.index_vector_dim,
    };
    let layout = Layout::new(&numbers, operand.dims(), indices.dims(), shape);
    let window = layout.walk(&layout.window_shape);
    let (from, to, width) = (operand.bytes(), out.bytes_mut()?, operand.element().byte_width());
    layout.vectors.try_for_each([0; 3], |[vector, mut source, target]| {
        for (entry, &axis) in numbers.index_map.iter().enumerate() {
            let last = (operand.dims()[axis] - layout.window_shape[axis]) as i64;
            let start = indices.integer_at(vector + entry * layout.vector_stride).clamp(0, last);
            source += start as usize * layout.operand_strides[axis] as usize;
        }
        window.copy(width, from, to, [source, target]);
        Ok(())
    })?;
    Ok(out)
}

/// Updates are applied in the order of their indices, and those out of bounds are skipped: with
/// `drop_partial`, together with the rest of their window.
pub(crate) fn scatter(
    mut operands: Vec<Tensor>,
    indices: &Tensor,
    updates: &[Tensor],
    scatter: &Scatter,
    drop_partial: bool,
    body: &mut Body,
) -> Result<Vec<Tensor>> {
    if operands[0].is_empty() || updates[0].is_empty() {
        return Ok(operands);
    }
    let numbers = Numbers {
        window_axes: &scatter.update_window_dims,
        dropped_axes: &scatter.inserted_window_dims,
        operand_batch_axes: &scatter.input_batching_dims,
        index_batch_axes: &scatter.scatter_indices_batching_dims,
        index_map: &scatter.scatter_dims_to_operand_dims,
        vector_axis: scatter.index_vector_dim,
    };
    let shape = Dims::from(operands[0].dims());
    let layout = Layout::new(&numbers, &shape, indices.dims(), updates[0].dims());
    let (whole, mut inside) = (layout.walk(&layout.window_shape), layout.window_shape.clone());
    let (mut columns, updates) = (ColumnsMut::new(&mut operands)?, Columns::new(updates));
    let mut update = |[target, source]: [usize; 2]| {
        columns.read(target, body.registers());
        body.accumulate(&updates, source)?;
        columns.write(target, body.registers());
        Ok(())
    };
    layout.vectors.try_for_each([0; 3], |[vector, mut target, mut source]| {
        let mut is_whole = true;
        for (entry, &axis) in numbers.index_map.iter().enumerate() {
            let start = indices.integer_at(vector + entry * layout.vector_stride);
            let size = layout.window_shape[axis];
            let (first, end) =
                (start.max(0), start.saturating_add(size as i64).min(shape[axis] as i64));
            if first >= end {
                return Ok(());
            }
            inside[axis] = (end - first) as usize;
            is_whole &= inside[axis] == size;
            target += first as usize * layout.operand_strides[axis] as usize;
            source += (first - start) as usize * layout.window_strides[axis] as usize;
        }
        if is_whole {
            return whole.try_for_each([target, source], &mut update);
        }
        if drop_partial {
            return Ok(());
        }
        layout.walk(&inside).try_for_each([target, source], &mut update)
    })?;
    Ok(operands)
}
