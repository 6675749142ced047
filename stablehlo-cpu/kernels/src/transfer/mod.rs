//! Copies between two strided arrays of one shape.

mod bands;
mod planes;

use smallvec::SmallVec;

pub(crate) use self::planes::eight_lines;
use self::planes::{Axis, SQUARE, copy, copy_line};
use crate::layout::{Layout, by_width};
use crate::short_runs::copy_run;
use crate::threads::Threads;

/// A copy from any strided array to a row-major part of another.
#[derive(Clone, Debug)]
pub struct Transfer {
    offsets: [isize; 2],
    /// Outermost first. There are at least two.
    axes: SmallVec<[Axis; 4]>,
    /// The outer axis along which the source is contiguous, if the target is along the innermost.
    crossed: Option<usize>,
}

impl Transfer {
    /// `offsets` and each axis's strides are those in the source, then in the target. Axes come
    /// outermost first, and offsets in the target must increase in that order.
    pub fn new(offsets: [isize; 2], shape: impl Iterator<Item = (usize, [isize; 2])>) -> Self {
        let mut axes = SmallVec::<[Axis; 4]>::new();
        for (size, [from, to]) in shape.filter(|&(size, _)| size != 1) {
            match axes.last_mut() {
                Some(outer) if [outer.from, outer.to] == [from, to].map(|s| s * size as isize) => {
                    *outer = Axis { size: outer.size * size, from, to };
                }
                _ => axes.push(Axis { size, from, to }),
            }
        }
        while axes.len() < 2 {
            axes.insert(0, Axis { size: 1, from: 0, to: 1 });
        }
        let inner = axes[axes.len() - 1];
        let crosses = inner.to == 1 && inner.from.abs() > 1 && inner.size >= 8;
        let crossed = axes.iter().position(|axis| crosses && axis.from == 1 && axis.size >= 8);
        Self { offsets, axes, crossed }
    }

    /// The copy of an array with this layout to one of its own.
    pub fn packing(layout: &Layout) -> Self {
        let mut stride = layout.count();
        let shape = layout.axes().iter().rev().map(|axis| {
            stride /= axis.size;
            (axis.size, [axis.stride, stride as isize])
        });
        Self::new([layout.offset(), 0], shape)
    }

    /// The copy in the other direction.
    pub(crate) fn reversed(&self) -> Self {
        let shape = self.axes.iter().map(|axis| (axis.size, [axis.to, axis.from]));
        Self::new([self.offsets[1], self.offsets[0]], shape)
    }

    /// Whether it is a transposition, which it does much faster than [`Layout::read`].
    pub fn transposes(&self) -> bool {
        self.crossed.is_some()
    }

    /// The layouts of the source and of the target.
    pub fn layouts(&self) -> [Layout; 2] {
        [0, 1].map(|side| {
            let shape = self.axes.iter().map(|axis| (axis.size, [axis.from, axis.to][side]));
            Layout::new(self.offsets[side], shape)
        })
    }

    /// The offsets in the source and in the target, and the count, if it is one run in both.
    #[inline]
    pub fn as_run(&self) -> Option<[usize; 3]> {
        let [Axis { size: 1, .. }, Axis { size, from, to: 1 }] = self.axes[..] else { return None };
        (from == 1 || size == 1).then_some([
            self.offsets[0] as usize,
            self.offsets[1] as usize,
            size,
        ])
    }

    /// Copies elements of `width` bytes.
    pub fn run(&self, width: usize, source: &[u8], target: &mut [u8], threads: Threads) {
        by_width!(width, self.run_shared(source, target, threads));
    }

    /// Whether it copies a few long lines, which [`run_within`](Self::run_within) needs.
    pub fn has_long_lines(&self) -> bool {
        matches!(self.axes[..], [_, line] if line.size >= 4 * SQUARE) && !self.transposes()
    }

    /// Copies only what lands in `part`, which is the target from the offset `start` on.
    pub fn run_within(&self, width: usize, source: &[u8], start: usize, part: &mut [u8]) {
        by_width!(width, self.copy_within(source, start, part));
    }

    fn copy_within<const WIDTH: usize>(&self, source: &[u8], start: usize, part: &mut [u8]) {
        let (source, part) = (source.as_chunks::<WIDTH>().0, part.as_chunks_mut::<WIDTH>().0);
        let [rows, line] = self.axes[..] else { unreachable!("it has long lines") };
        let (origin, end) =
            ([self.offsets[0], self.offsets[1] - start as isize], part.len() as isize);
        // How many positions of an axis that starts at `first` are before `limit`.
        let before = |axis: Axis, first: isize, limit: isize| match (limit - first).max(0) as usize
        {
            distance if axis.to == 1 => distance.min(axis.size),
            distance => distance.div_ceil(axis.to as usize).min(axis.size),
        };
        for row in before(rows, origin[1], 0).saturating_sub(1)..before(rows, origin[1], end) {
            let first = rows.advance(origin, row);
            let (skipped, kept) = (before(line, first[1], 0), before(line, first[1], end));
            if skipped < kept {
                copy_line(
                    Axis { size: kept - skipped, ..line },
                    source,
                    part,
                    line.advance(first, skipped),
                );
            }
        }
    }

    fn run_shared<const WIDTH: usize>(&self, source: &[u8], target: &mut [u8], threads: Threads) {
        let (source, target) = (source.as_chunks::<WIDTH>().0, target.as_chunks_mut::<WIDTH>().0);
        if let Some([from, to, size @ ..4096]) = self.as_run() {
            return copy_run(&source[from..][..size], &mut target[to..][..size]);
        }
        let count: usize = self.axes.iter().map(|axis| axis.size).product();
        let threads = threads.for_work(count * WIDTH / if self.transposes() { 8 } else { 24 });
        if threads.count() == 1 {
            return copy(&self.axes, self.crossed, source, target, self.offsets);
        }
        let outermost = usize::from(self.axes[0].size == 1);
        let axis = self.axes[outermost];
        let multiple = match self.crossed == Some(outermost) {
            true => SQUARE.min(axis.size.div_ceil(threads.count()).next_multiple_of(8)),
            false => 1,
        };
        let share = threads.share(axis.size).next_multiple_of(multiple);
        let parts = target[self.offsets[1] as usize..].chunks_mut(share * axis.to as usize);
        threads.for_each(parts.take(axis.size.div_ceil(share)).enumerate(), |(part, target)| {
            let mut axes = self.axes.clone();
            axes[outermost].size = share.min(axis.size - part * share);
            let [from, _] = axis.advance(self.offsets, part * share);
            copy(&axes, self.crossed, source, target, [from, 0]);
        });
    }
}
