//! Where the elements of an array are, in memory that may hold them in another order.

use std::ops::Range;

use smallvec::SmallVec;

use crate::short_runs::copy_run;
use crate::simd::vectorised;
use crate::unchecked::read_rows;

/// Calls a function whose const parameter is the width of an element in bytes.
macro_rules! by_width {
    ($width:expr, $($function:ident).+($($argument:expr),*)) => {
        match $width {
            1 => $($function).+::<1>($($argument),*),
            2 => $($function).+::<2>($($argument),*),
            4 => $($function).+::<4>($($argument),*),
            8 => $($function).+::<8>($($argument),*),
            _ => $($function).+::<16>($($argument),*),
        }
    };
}
pub(crate) use by_width;

/// A run of equally spaced elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    /// How many there are.
    pub size: usize,
    /// The distance from each to the next, in elements.
    pub stride: isize,
}

/// Maps each position in row-major order to an offset, in elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    offset: isize,
    /// Innermost first, with contiguous neighbours merged. Never empty.
    axes: SmallVec<[Axis; 2]>,
}

impl Layout {
    /// The layout with these sizes and strides, outermost first. No size may be zero.
    pub fn new(
        offset: isize,
        outermost_first: impl DoubleEndedIterator<Item = (usize, isize)>,
    ) -> Self {
        let mut axes = SmallVec::<[Axis; 2]>::new();
        for (size, stride) in outermost_first.rev().filter(|&(size, _)| size != 1) {
            match axes.last_mut() {
                Some(inner) if inner.stride * inner.size as isize == stride => inner.size *= size,
                _ => axes.push(Axis { size, stride }),
            }
        }
        if axes.is_empty() {
            axes.push(Axis { size: 1, stride: 1 });
        }
        Self { offset, axes }
    }

    /// The layout of `count` elements in order.
    pub fn dense(count: usize) -> Self {
        Self::new(0, [(count, 1)].into_iter())
    }

    /// The offset of the first element.
    pub fn offset(&self) -> isize {
        self.offset
    }

    /// The axes, innermost first. There is at least one.
    #[inline]
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.size).product()
    }

    /// Whether the elements are neighbours, in order.
    pub fn is_contiguous(&self) -> bool {
        matches!(self.axes[..], [Axis { stride: 1, .. }])
    }

    /// The lowest and the highest offset.
    pub fn bounds(&self) -> (isize, isize) {
        self.axes.iter().fold((self.offset, self.offset), |(low, high), axis| {
            let reach = axis.stride * (axis.size - 1) as isize;
            (low + reach.min(0), high + reach.max(0))
        })
    }

    /// The offset of the element at `position`.
    #[inline]
    pub fn at(&self, position: usize) -> isize {
        self.offset + offset_in(&self.axes, position)
    }

    /// The offsets of the elements whose positions `part` gives, if strides can express them.
    /// The positions must be within it.
    pub fn select(&self, part: &Self) -> Option<Self> {
        let mut axes = SmallVec::<[(usize, isize); 6]>::new();
        // Along each axis, the highest index that the part reaches.
        let mut position = usize::try_from(part.offset).ok()?;
        let mut highest = SmallVec::<[usize; 4]>::new();
        for axis in &self.axes {
            highest.push(position % axis.size);
            position /= axis.size;
        }
        for &Axis { mut size, stride } in &part.axes {
            let mut step = usize::try_from(stride).ok()?;
            for (axis, highest) in self.axes.iter().zip(&mut highest) {
                if step > 0 && step.is_multiple_of(axis.size) {
                    step /= axis.size;
                    continue;
                }
                // What goes past the end of this axis must start it again, one further in the next.
                let within = match step * (size - 1) < axis.size {
                    true => size,
                    false if axis.size.is_multiple_of(step) => axis.size / step,
                    false => return None,
                };
                *highest += step * (within - 1);
                (size.is_multiple_of(within) && *highest < axis.size).then_some(())?;
                axes.push((within, step as isize * axis.stride));
                (size, step) = (size / within, 1);
            }
        }
        Some(Self::new(self.at(part.offset as usize), axes.into_iter().rev()))
    }

    /// The offsets of all elements, in order.
    pub fn offsets(&self) -> impl Iterator<Item = isize> {
        (0..self.count()).map(|position| self.at(position))
    }

    /// Cuts `length` positions from `start` on into runs along the innermost axis. `visit` gets
    /// the offset of each, and which of the positions it holds.
    #[inline(always)]
    pub(crate) fn runs(&self, start: usize, length: usize, visit: impl FnMut(isize, Range<usize>)) {
        runs(self.offset, &self.axes, start, length, visit);
    }

    /// Writes the offsets of the positions from `start` on.
    #[inline]
    pub(crate) fn list(&self, start: usize, offsets: &mut [isize]) {
        let stride = self.axes[0].stride;
        self.runs(start, offsets.len(), |mut offset, run| {
            for slot in &mut offsets[run] {
                (*slot, offset) = (offset, offset + stride);
            }
        });
    }

    /// Copies the elements at the positions from `start` on, each `width` bytes, to fill `out`.
    pub fn read(&self, width: usize, source: &[u8], start: usize, out: &mut [u8]) {
        by_width!(width, self.read_elements(source, start, out));
    }

    fn read_elements<const WIDTH: usize>(&self, source: &[u8], start: usize, out: &mut [u8]) {
        let (source, out) = (source.as_chunks::<WIDTH>().0, out.as_chunks_mut::<WIDTH>().0);
        let Axis { size, stride } = self.axes[0];
        if let [_, Axis { stride: 0, .. }] = self.axes[..]
            && out.len() >= 8 * size
        {
            // All rows are the same, so what has been written is copied.
            self.read_runs::<_, 0>(source, start, &mut out[..size]);
            let mut done = size;
            while done < out.len() {
                let count = done.min(out.len() - done);
                out.copy_within(..count, done);
                done += count;
            }
            return;
        }
        match (size, stride) {
            (2, _) => self.read_rows::<_, 2>(source, start, out),
            (3, _) => self.read_rows::<_, 3>(source, start, out),
            (4, _) => self.read_rows::<_, 4>(source, start, out),
            (5..=8, 0 | 1) => self.read_runs::<_, 8>(source, start, out),
            (9..=16, 0 | 1) => self.read_runs::<_, 16>(source, start, out),
            _ => self.read_runs::<_, 0>(source, start, out),
        }
    }

    /// For an innermost axis of `N` elements.
    fn read_rows<T: Copy, const N: usize>(&self, source: &[T], start: usize, out: &mut [T]) {
        let (head, rest) = out.split_at_mut((start.next_multiple_of(N) - start).min(out.len()));
        let (rows, tail) = rest.as_chunks_mut::<N>();
        let (first, stride) = (start.div_ceil(N), self.axes[0].stride);
        for (at, part) in [(start, head), ((first + rows.len()) * N, tail)] {
            (at..).zip(part).for_each(|(position, out)| *out = source[self.at(position) as usize]);
        }
        let outer =
            if self.axes.len() > 1 { &self.axes[1..] } else { &[Axis { size: 1, stride: 0 }] };
        let pitch = outer[0].stride;
        // Each use is a function of its own, in which constant strides become shuffles.
        macro_rules! read {
            ($strides:expr) => {
                vectorised(
                    #[inline(always)]
                    |_| {
                        runs(
                            self.offset,
                            outer,
                            first,
                            rows.len(),
                            #[inline(always)]
                            |offset, run| read_rows(source, offset, $strides, &mut rows[run]),
                        )
                    },
                )
            };
        }
        match [pitch, stride] {
            [1, 0] => read!([1, 0]),
            [_, 1] => read!([pitch, 1]),
            strides => read!(strides),
        }
    }

    /// Unless `N` is 0, each run is written as `N` elements, of which the next overwrites the excess.
    fn read_runs<T: Copy, const N: usize>(&self, source: &[T], start: usize, out: &mut [T]) {
        let stride = self.axes[0].stride;
        vectorised(
            #[inline(always)]
            |_| {
                self.runs(
                    start,
                    out.len(),
                    #[inline(always)]
                    |offset, run| match (out[run.start..].first_chunk_mut::<N>(), stride) {
                        (Some(out), 0) if N > 0 => *out = [source[offset as usize]; N],
                        (Some(out), _)
                            if N > 0
                                && let Some(from) = source[offset as usize..].first_chunk() =>
                        {
                            *out = *from
                        }
                        _ => read_run(source, offset, stride, &mut out[run]),
                    },
                );
            },
        );
    }
}

#[inline(always)]
fn runs(
    base: isize,
    axes: &[Axis],
    start: usize,
    length: usize,
    mut visit: impl FnMut(isize, Range<usize>),
) {
    let (inner, outer) = (axes[0], &axes[1..]);
    let second = outer.first().copied().unwrap_or(Axis { size: 1, stride: 0 });
    let (mut row, mut skipped) =
        if start < inner.size { (0, start) } else { (start / inner.size, start % inner.size) };
    let mut done = 0;
    while done < length {
        let (mut offset, rows) = match row {
            0 => (base, second.size),
            _ => (base + offset_in(outer, row), second.size - row % second.size),
        };
        row += rows;
        for _ in 0..rows {
            let end = length.min(done + inner.size - skipped);
            visit(offset + skipped as isize * inner.stride, done..end);
            (done, skipped, offset) = (end, 0, offset + second.stride);
            if done == length {
                return;
            }
        }
    }
}

/// Repeats one element throughout `out`.
pub fn fill(out: &mut [u8], element: &[u8]) {
    fn fill_with<const WIDTH: usize>(out: &mut [u8], element: &[u8]) {
        let element = element.as_chunks::<WIDTH>().0[0];
        vectorised(
            #[inline(always)]
            |_| out.as_chunks_mut().0.fill(element),
        );
    }
    by_width!(element.len(), fill_with(out, element));
}

#[inline]
fn offset_in(axes: &[Axis], mut position: usize) -> isize {
    let Some((outermost, inner)) = axes.split_last() else { return 0 };
    let mut offset = 0;
    for axis in inner {
        offset += (position % axis.size) as isize * axis.stride;
        position /= axis.size;
    }
    offset + position as isize * outermost.stride
}

/// Fills `out` with the elements that are `stride` apart from `offset` on.
#[inline(always)]
pub(crate) fn read_run<T: Copy>(source: &[T], offset: isize, stride: isize, out: &mut [T]) {
    let first = offset as usize;
    match stride {
        0 => out.fill(source[first]),
        1 => copy_run(&source[first..][..out.len()], out),
        -1 => out.iter_mut().zip(source[..=first].iter().rev()).for_each(|(out, x)| *out = *x),
        2 => read_every::<T, 2>(&source[first..], out),
        3 => read_every::<T, 3>(&source[first..], out),
        4 => read_every::<T, 4>(&source[first..], out),
        _ => {
            for (step, out) in out.iter_mut().enumerate() {
                *out = source[first.wrapping_add_signed(step as isize * stride)];
            }
        }
    }
}

/// With a constant stride, the compiler uses shuffles.
#[inline(always)]
fn read_every<T: Copy, const STRIDE: usize>(source: &[T], out: &mut [T]) {
    let Some((last, others)) = out.split_last_mut() else { return };
    *last = source[others.len() * STRIDE];
    others.iter_mut().zip(source.as_chunks::<STRIDE>().0).for_each(|(out, group)| *out = group[0]);
}

/// Fills `out` with an element from each of two to four sources in turn.
pub(crate) fn take_turns<'a, T: Copy + 'a>(
    count: usize,
    source: impl Fn(usize) -> &'a [T],
    out: &mut [T],
) {
    /// With a constant number of sources, the compiler uses shuffles.
    #[allow(clippy::needless_range_loop)]
    fn fill_rows<T: Copy, const N: usize>(sources: [&[T]; N], out: &mut [T]) {
        vectorised(
            #[inline(always)]
            |_| {
                let rows = out.as_chunks_mut::<N>().0;
                let sources = sources.map(|source| &source[..rows.len()]);
                for row in 0..rows.len() {
                    (0..N).for_each(|n| rows[row][n] = sources[n][row]);
                }
            },
        );
    }
    match count {
        2 => fill_rows::<T, 2>(std::array::from_fn(source), out),
        3 => fill_rows::<T, 3>(std::array::from_fn(source), out),
        _ => fill_rows::<T, 4>(std::array::from_fn(source), out),
    }
}

#[cfg(test)]
mod tests {
    use super::Layout;

    #[test]
    fn a_selection_has_the_offsets_of_the_positions_in_its_part() {
        let (mut random, mut selected) = (fastrand::Rng::with_seed(1), 0);
        let mut layout = |offset: isize, lowest: isize| {
            let axes: Vec<_> = (0..random.usize(1..4))
                .map(|_| (random.usize(1..7), random.isize(lowest..9)))
                .collect();
            Layout::new(random.isize(0..=offset), axes.into_iter())
        };
        for _ in 0..20_000 {
            let (whole, part) = (layout(9, -8), layout(4, -1));
            let (low, high) = part.bounds();
            if low >= 0
                && high < whole.count() as isize
                && let Some(selection) = whole.select(&part)
            {
                let expected = part.offsets().map(|position| whole.at(position as usize));
                assert!(selection.offsets().eq(expected), "{part:?} of {whole:?}");
                selected += 1;
            }
        }
        assert!(selected > 1000, "only {selected} were selected");
    }
}
