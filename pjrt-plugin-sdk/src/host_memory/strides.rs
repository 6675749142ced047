//! Walking an array whose elements lie at any steps from each other.

use std::ops::Range;

use smallvec::SmallVec;
use stablehlo_ir::TensorType;

use crate::error::require;
use crate::{Error, Result};

/// A step in bytes for each dimension of an array, checked not to overflow.
#[derive(Clone, Debug)]
pub(crate) struct Strides {
    steps: SmallVec<[isize; 4]>,
    /// The bytes that hold elements, counted from the first element.
    reach: Range<isize>,
}

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    step: isize,
}

impl Strides {
    pub(crate) fn new(ty: &TensorType, steps: &[i64]) -> Result<Self> {
        require!(steps.len() == ty.rank(), "{} strides were given for a {ty}", steps.len());
        if ty.element_count() == 0 {
            return Ok(Self::row_major(ty));
        }
        let overflow = || Error::invalid_argument(format_args!("strides {steps:?} overflow"));
        let (mut low, mut high) = (0_i128, ty.element().byte_width() as i128);
        for (&size, &step) in ty.dims().iter().zip(steps) {
            let span = (size as i128 - 1) * i128::from(step);
            *(if span < 0 { &mut low } else { &mut high }) += span;
            isize::try_from(high - low).map_err(|_| overflow())?;
        }
        let steps = steps.iter().map(|&step| step as isize).collect();
        Ok(Self { steps, reach: low as isize..high as isize })
    }

    pub(crate) fn row_major(ty: &TensorType) -> Self {
        let mut steps: SmallVec<_> = smallvec::smallvec![0; ty.rank()];
        let mut step = ty.element().byte_width() as isize;
        for (slot, &size) in steps.iter_mut().zip(ty.dims()).rev() {
            *slot = step;
            step = step.saturating_mul(size as isize);
        }
        Self { steps, reach: 0..ty.byte_size() as isize }
    }

    pub(crate) fn steps(&self) -> &[isize] {
        &self.steps
    }

    /// How far the first element lies from the lowest byte.
    pub(crate) fn origin(&self) -> usize {
        self.reach.start.unsigned_abs()
    }

    /// The distance from the lowest byte to the end of the highest.
    pub(crate) fn extent(&self) -> usize {
        self.reach.len()
    }

    pub(crate) fn is_row_major(&self, ty: &TensorType) -> bool {
        ty.element_count() == 0 || self.split_into_runs(ty).0.is_empty()
    }

    /// Calls `visit` with the offset from the lowest byte, and the length, of each stretch of
    /// neighbouring elements, in row-major order.
    pub(crate) fn for_each_run(&self, ty: &TensorType, mut visit: impl FnMut(usize, usize)) {
        if ty.element_count() == 0 {
            return;
        }
        let (mut outer, run) = self.split_into_runs(ty);
        let inner = outer.pop().unwrap_or(Axis { size: 1, step: 0 });
        let mut index: SmallVec<[usize; 4]> = smallvec::smallvec![0; outer.len()];
        let mut row = self.origin() as isize;
        'rows: loop {
            let offsets = (0..inner.size as isize).map(|i| (row + i * inner.step) as usize);
            // A constant length lets the visitor's copy become one move.
            match run {
                1 => offsets.for_each(|offset| visit(offset, 1)),
                2 => offsets.for_each(|offset| visit(offset, 2)),
                4 => offsets.for_each(|offset| visit(offset, 4)),
                8 => offsets.for_each(|offset| visit(offset, 8)),
                _ => offsets.for_each(|offset| visit(offset, run)),
            }
            for (position, axis) in index.iter_mut().zip(&outer).rev() {
                if *position + 1 < axis.size {
                    *position += 1;
                    row += axis.step;
                    continue 'rows;
                }
                row -= *position as isize * axis.step;
                *position = 0;
            }
            return;
        }
    }

    /// The axes that must be stepped through, and the bytes that lie together within them.
    fn split_into_runs(&self, ty: &TensorType) -> (SmallVec<[Axis; 4]>, usize) {
        let axes = ty.dims().iter().zip(&self.steps).map(|(&size, &step)| Axis { size, step });
        let mut axes: SmallVec<_> = axes.filter(|axis| axis.size != 1).collect();
        let mut run = ty.element().byte_width();
        while let Some(&Axis { size, step }) = axes.last()
            && step == run as isize
        {
            run *= size;
            axes.pop();
        }
        (axes, run)
    }
}
