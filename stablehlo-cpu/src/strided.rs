//! Strided views of row-major memory, and copies between them: all that the shape ops need.

use crate::error::Result;
use crate::tensor::{Dims, Tensor};

/// The distance in elements between neighbours along each axis of a row-major array.
pub(crate) fn row_major(shape: &[usize]) -> Dims<isize> {
    let mut strides = Dims::from_elem(1, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis] as isize;
    }
    strides
}

/// The entries of `values` at `axes`.
pub(crate) fn pick<T: Copy>(values: &[T], axes: &[usize]) -> Dims<T> {
    axes.iter().map(|&axis| values[axis]).collect()
}

/// The axes below `rank` that are in none of the lists.
pub(crate) fn other_axes(rank: usize, lists: &[&[usize]]) -> Dims {
    (0..rank).filter(|axis| !lists.iter().any(|list| list.contains(axis))).collect()
}

/// Walks a shape in row-major order, giving the offset of each position in `N` arrays.
#[derive(Clone)]
pub(crate) struct Walk<const N: usize> {
    /// Innermost first, with the axes of size one dropped and contiguous neighbours merged.
    axes: Dims<Axis<N>>,
}

#[derive(Clone, Copy)]
struct Axis<const N: usize> {
    size: usize,
    strides: [isize; N],
}

impl<const N: usize> Walk<N> {
    pub(crate) fn new(shape: &[usize], strides: [&[isize]; N]) -> Self {
        let mut axes = Dims::<Axis<N>>::new();
        if shape.contains(&0) {
            axes.push(Axis { size: 0, strides: [0; N] });
            return Self { axes };
        }
        for (axis, &size) in shape.iter().enumerate().rev().filter(|(_, size)| **size != 1) {
            let strides = strides.map(|strides| strides[axis]);
            match axes.last_mut() {
                Some(inner) if inner.strides.map(|step| step * inner.size as isize) == strides => {
                    inner.size *= size;
                }
                _ => axes.push(Axis { size, strides }),
            }
        }
        if axes.is_empty() {
            axes.push(Axis { size: 1, strides: [1; N] });
        }
        Self { axes }
    }

    /// Calls `visit` at each position, counting offsets from `start`.
    pub(crate) fn try_for_each(
        &self,
        start: [usize; N],
        mut visit: impl FnMut([usize; N]) -> Result<()>,
    ) -> Result<()> {
        let inner = self.axes[0];
        Self::rows(&self.axes[1..], start, &mut |row| {
            (0..inner.size).try_for_each(|step| visit(inner.advance(row, step)))
        })
    }

    /// Calls `visit` at the start of each row along the innermost axis.
    fn rows<E>(
        outer: &[Axis<N>],
        start: [usize; N],
        visit: &mut impl FnMut([usize; N]) -> Result<(), E>,
    ) -> Result<(), E> {
        match outer.split_last() {
            None => visit(start),
            Some((axis, rest)) => (0..axis.size)
                .try_for_each(|step| Self::rows(rest, axis.advance(start, step), visit)),
        }
    }
}

impl<const N: usize> Axis<N> {
    fn advance(self, start: [usize; N], steps: usize) -> [usize; N] {
        std::array::from_fn(|n| start[n].wrapping_add_signed(self.strides[n] * steps as isize))
    }
}

impl Walk<2> {
    /// Copies elements of `width` bytes from the first array of the walk to the second.
    pub(crate) fn copy(&self, width: usize, from: &[u8], to: &mut [u8], start: [usize; 2]) {
        match width {
            1 => self.copy_elements::<1>(from, to, start),
            2 => self.copy_elements::<2>(from, to, start),
            4 => self.copy_elements::<4>(from, to, start),
            8 => self.copy_elements::<8>(from, to, start),
            _ => self.copy_elements::<16>(from, to, start),
        }
    }

    fn copy_elements<const WIDTH: usize>(&self, from: &[u8], to: &mut [u8], start: [usize; 2]) {
        let (from, to) = (from.as_chunks::<WIDTH>().0, to.as_chunks_mut::<WIDTH>().0);
        let inner = self.axes[0];
        let Ok(()) = Self::rows(&self.axes[1..], start, &mut |row @ [source, target]| {
            match inner.strides {
                [1, 1] if inner.size > 1 => {
                    to[target..][..inner.size].copy_from_slice(&from[source..][..inner.size]);
                }
                [0, 1] => to[target..][..inner.size].fill(from[source]),
                _ => (0..inner.size)
                    .map(|step| inner.advance(row, step))
                    .for_each(|[source, target]| to[target] = from[source]),
            }
            Ok::<_, std::convert::Infallible>(())
        });
    }
}

/// Part of a tensor's memory, read or written as an array of its own.
pub(crate) struct View {
    pub(crate) offset: usize,
    pub(crate) shape: Dims,
    pub(crate) strides: Dims<isize>,
}

impl View {
    /// The whole of a tensor of this shape.
    pub(crate) fn whole(shape: &[usize]) -> Self {
        Self { offset: 0, shape: shape.into(), strides: row_major(shape) }
    }

    /// Keeps `size` elements of an axis, `step` apart, from `start` on.
    pub(crate) fn narrow(&mut self, axis: usize, start: usize, size: usize, step: isize) {
        if size > 0 {
            self.offset = self.offset.wrapping_add_signed(start as isize * self.strides[axis]);
        }
        if size > 1 {
            self.strides[axis] *= step;
        }
        self.shape[axis] = size;
    }

    /// A copy of this part of `tensor`.
    pub(crate) fn read(&self, tensor: &Tensor) -> Result<Tensor> {
        let mut out = Tensor::zeros(tensor.element(), &self.shape)?;
        self.copy_to(tensor, &Self::whole(&self.shape), &mut out)?;
        Ok(out)
    }

    /// Copies this part of `from` to a part of `to` of the same shape.
    pub(crate) fn copy_to(&self, from: &Tensor, target: &Self, to: &mut Tensor) -> Result<()> {
        let walk = Walk::new(&self.shape, [&self.strides, &target.strides]);
        let width = from.element().byte_width();
        walk.copy(width, from.bytes(), to.bytes_mut()?, [self.offset, target.offset]);
        Ok(())
    }
}
