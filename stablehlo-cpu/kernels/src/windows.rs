//! Reads and writes parts of an array whose places are known only at run time.

use bytemuck::cast_slice;

use crate::fold::Combiner;
use crate::layout::{Layout, by_width, read_run};
use crate::short_runs::{by_length, copy_ends};
use crate::simd::{prefetch, vectorised};
use crate::threads::Threads;
use crate::transfer::Transfer;
use crate::unchecked::gather;

/// How many windows ahead to ask for memory.
const LOOKAHEAD: usize = 4;
const BATCH: usize = 256;

/// Parts of one shape, each at an `i32` offset. Packed, they follow one another densely.
#[derive(Clone, Debug)]
pub struct Windows {
    layout: Layout,
    count: usize,
    width: usize,
    packing: Transfer,
    unpacking: Transfer,
}

impl Windows {
    /// Windows with this row-major layout from their offset on, of elements of `width` bytes.
    pub fn new(layout: Layout, width: usize) -> Self {
        let packing = Transfer::packing(&layout);
        Self { count: layout.count(), layout, width, unpacking: packing.reversed(), packing }
    }

    /// The layout of one window.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Packs the windows of `source` into `out`.
    pub fn take(&self, source: &[u8], offsets: &[u8], out: &mut [u8], threads: Threads) {
        let (offsets, bytes) = (cast_slice::<u8, i32>(offsets), self.count * self.width);
        if let [offset] = *offsets {
            return self.packing.run(
                self.width,
                &source[offset as usize * self.width..],
                out,
                threads,
            );
        }
        let threads = threads.for_work(2 * offsets.len() + out.len() / 16);
        let share = threads.share(offsets.len());
        threads.for_each(
            offsets.chunks(share).zip(out.chunks_mut(share * bytes)),
            |(offsets, out)| {
                by_width!(self.width, self.take_each(source, offsets, out));
            },
        );
    }

    /// Fills `out` with the packed elements from `start` on. The windows must be contiguous.
    pub fn read(&self, source: &[u8], offsets: &[u8], start: usize, mut out: &mut [u8]) {
        let (mut offsets, bytes) =
            (&cast_slice::<u8, i32>(offsets)[start / self.count..], self.count * self.width);
        let part = |offset: i32, skipped: usize, out: &mut [u8]| {
            out.copy_from_slice(&source[offset as usize * self.width + skipped..][..out.len()]);
        };
        let skipped = start % self.count * self.width;
        if skipped > 0 {
            let first;
            (first, out) = out.split_at_mut(out.len().min(bytes - skipped));
            part(offsets[0], skipped, first);
            offsets = &offsets[1..];
        }
        let (whole, last) = out.split_at_mut(out.len() - out.len() % bytes);
        by_width!(self.width, self.take_each(source, offsets, whole));
        if !last.is_empty() {
            part(offsets[whole.len() / bytes], 0, last);
        }
    }

    fn take_each<const WIDTH: usize>(&self, source: &[u8], offsets: &[i32], out: &mut [u8]) {
        let (source, out) = (source.as_chunks::<WIDTH>().0, out.as_chunks_mut::<WIDTH>().0);
        if self.count == 1 {
            return vectorised(
                #[inline(always)]
                |_| gather(source, offsets, out),
            );
        }
        if self.layout.is_contiguous() {
            return by_length!(self.count, take_runs::<_>(source, offsets, self.count, out));
        }
        let stride = self.layout.axes()[0].stride;
        vectorised(
            #[inline(always)]
            |_| {
                for (out, &start) in out.chunks_exact_mut(self.count).zip(offsets) {
                    self.layout.runs(
                        0,
                        self.count,
                        #[inline(always)]
                        |offset, run| {
                            read_run(source, start as isize + offset, stride, &mut out[run])
                        },
                    );
                }
            },
        );
    }

    /// Unpacks `updates` into `target` in order, skipping the windows at a negative offset. They
    /// replace what is there, unless there is a combiner.
    pub fn put(
        &self,
        target: &mut [u8],
        offsets: &[u8],
        updates: &[u8],
        combiner: Option<&Combiner>,
        threads: Threads,
    ) {
        let (offsets, width) = (cast_slice::<u8, i32>(offsets), self.width);
        match (combiner, self.layout.axes()) {
            (Some(combiner), &[window]) if window.size < 24 || window.stride > 1 => {
                return (combiner.scatter)(target, offsets, updates, window);
            }
            (None, _) if self.count == 1 => {
                return by_width!(width, replace_each(target, offsets, updates));
            }
            _ => {}
        }
        if self.layout.is_contiguous() && offsets.len() > 1 {
            return self.put_rows(target, offsets, updates, combiner, threads);
        }
        let inner = self.layout.axes()[0];
        for (update, &start) in updates.chunks_exact(self.count * width).zip(offsets) {
            let Ok(start) = usize::try_from(start) else { continue };
            let window = &mut target[start * width..];
            let Some(combiner) = combiner else {
                self.unpacking.run(width, update, window, threads);
                continue;
            };
            self.layout.runs(0, self.count, |offset, run| {
                let (part, update) = (
                    &mut window[offset as usize * width..],
                    &update[run.start * width..run.end * width],
                );
                match inner.stride {
                    1 => (combiner.accumulate)(&mut part[..update.len()], update, 0),
                    _ => (combiner.scatter)(part, &[0], update, inner),
                }
            });
        }
    }

    /// Each thread goes through all the windows, and writes what is in its part of the target.
    fn put_rows(
        &self,
        target: &mut [u8],
        offsets: &[i32],
        updates: &[u8],
        combiner: Option<&Combiner>,
        threads: Threads,
    ) {
        let bytes = self.count * self.width;
        let threads =
            if bytes < 64 { Threads::new(1) } else { threads.for_work(updates.len() / 8) };
        let share = target.len().div_ceil(threads.count()).next_multiple_of(64);
        threads.for_each(target.chunks_mut(share).enumerate(), |(part, target)| {
            let own = part * share..part * share + target.len();
            // The bytes of a window that are in this part, in the target and in the updates.
            let overlap = |window: usize| {
                let start = offsets[window] as usize * self.width;
                let (first, end) = (start.max(own.start), (start + bytes).min(own.end));
                (first - own.start..end - own.start, window * bytes + first - start)
            };
            let starts = (own.start + 1).saturating_sub(bytes) as i64..own.end as i64;
            for batch in (0..offsets.len()).step_by(BATCH) {
                // A branch on whose each window is would be mispredicted half the time.
                let (mut windows, mut count) = ([0; BATCH], 0);
                for (window, &offset) in (batch..batch + BATCH).zip(&offsets[batch..]) {
                    let start = i64::from(offset) * self.width as i64;
                    windows[count] = window;
                    count += usize::from((starts.start <= start) & (start < starts.end));
                }
                for n in 0..count {
                    prefetch_start(&target[overlap(windows[(n + LOOKAHEAD).min(count - 1)]).0]);
                    let (range, from) = overlap(windows[n]);
                    let update = &updates[from..][..range.len()];
                    match combiner {
                        Some(combiner) => (combiner.accumulate)(&mut target[range], update, 0),
                        None => target[range].copy_from_slice(update),
                    }
                }
            }
        });
    }
}

fn take_runs<T: Copy, const N: usize>(source: &[T], offsets: &[i32], length: usize, out: &mut [T]) {
    let lines = if N == 0 { 4 } else { (N * size_of::<T>()).div_ceil(64) };
    vectorised(
        #[inline(always)]
        move |_| {
            for (n, &start) in offsets[..out.len() / length].iter().enumerate() {
                let out = &mut out[n * length..][..length];
                if let Some(&later) = offsets.get(n + if N == 0 { 2 } else { 4 } * LOOKAHEAD) {
                    let later = source.as_ptr().wrapping_add(later as usize);
                    (0..lines).for_each(|line| prefetch(later.wrapping_byte_add(64 * line)));
                }
                copy_ends::<T, N>(&source[start as usize..][..length], out);
            }
        },
    );
}

/// The hardware takes over within a long window.
#[inline]
fn prefetch_start(window: &[u8]) {
    (0..4).for_each(|line| prefetch(window.as_ptr().wrapping_add((64 * line).min(window.len()))));
}

fn replace_each<const WIDTH: usize>(target: &mut [u8], offsets: &[i32], updates: &[u8]) {
    let target = target.as_chunks_mut::<WIDTH>().0;
    for (update, &offset) in updates.as_chunks::<WIDTH>().0.iter().zip(offsets) {
        if let Ok(offset) = usize::try_from(offset) {
            target[offset] = *update;
        }
    }
}
