//! The loops of a transfer, which copy two of its axes at a time.

use crate::layout::{read_run, take_turns};
use crate::short_runs::{by_length, copy_ends};
use crate::simd::{prefetch, transposed, vectorised};

/// The side of the squares in which a transposition goes: a cache line or more each way.
pub(super) const SQUARE: usize = 32;
const BAND: usize = 256;

/// An axis with its strides in the source and in the target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub(super) size: usize,
    pub(super) from: isize,
    pub(super) to: isize,
}

impl Axis {
    pub(super) fn advance(self, [from, to]: [isize; 2], steps: usize) -> [isize; 2] {
        [from + self.from * steps as isize, to + self.to * steps as isize]
    }
}

pub(super) fn copy<const WIDTH: usize>(
    axes: &[Axis],
    crossed: Option<usize>,
    source: &[[u8; WIDTH]],
    target: &mut [[u8; WIDTH]],
    start: [isize; 2],
) {
    let (inner, outer) = (axes[axes.len() - 1], &axes[..axes.len() - 1]);
    // A plane of a few rows, as in a repetition, would take longer to start than to copy.
    let second = crossed.unwrap_or(match outer {
        [.., many, few] if few.size < 8 && many.size > few.size => outer.len() - 2,
        _ => outer.len() - 1,
    });
    for_each_plane(outer, second, start, &mut |start| {
        vectorised(
            #[inline(always)]
            |_| match crossed {
                Some(_) => transpose_plane([outer[second], inner], source, target, start),
                None => copy_plane([outer[second], inner], source, target, start),
            },
        );
    });
}

/// Visits each position along all of `axes` but the one at `skipped`.
fn for_each_plane(
    axes: &[Axis],
    skipped: usize,
    start: [isize; 2],
    visit: &mut dyn FnMut([isize; 2]),
) {
    let Some((axis, rest)) = axes.split_first() else { return visit(start) };
    for step in 0..if skipped == 0 { 1 } else { axis.size } {
        for_each_plane(rest, skipped.wrapping_sub(1), axis.advance(start, step), visit);
    }
}

#[inline(always)]
fn copy_plane<T: Copy>(
    [rows, inner]: [Axis; 2],
    source: &[T],
    target: &mut [T],
    start: [isize; 2],
) {
    match (inner.size, inner.from, inner.to) {
        (length @ 2.., 1, 1) => {
            return by_length!(length, copy_rows::<T>(rows, length, source, target, start));
        }
        (2..=4, _, 1) if rows.size >= 16 && (rows.from, rows.to) == (1, inner.size as isize) => {
            let column = |n| &source[inner.advance(start, n)[0] as usize..];
            let out = &mut target[start[1] as usize..][..rows.size * inner.size];
            return take_turns(inner.size, column, out);
        }
        _ => {}
    }
    // Other short rows are copied a column at a time, in bands that stay in the cache.
    if inner.size < 8 && rows.size >= 16 {
        for top in (0..rows.size).step_by(BAND) {
            let band = Axis { size: BAND.min(rows.size - top), ..rows };
            for column in 0..inner.size {
                copy_line(band, source, target, inner.advance(rows.advance(start, top), column));
            }
        }
        return;
    }
    for row in 0..rows.size {
        copy_line(inner, source, target, rows.advance(start, row));
    }
}

#[inline(always)]
fn copy_rows<T: Copy, const N: usize>(
    rows: Axis,
    length: usize,
    source: &[T],
    target: &mut [T],
    start: [isize; 2],
) {
    for [from, to] in (0..rows.size).map(|row| rows.advance(start, row).map(|at| at as usize)) {
        copy_ends::<T, N>(&source[from..][..length], &mut target[to..][..length]);
    }
}

#[inline(always)]
pub(super) fn copy_line<T: Copy>(
    line: Axis,
    source: &[T],
    target: &mut [T],
    [from, to]: [isize; 2],
) {
    if line.to == 1 {
        return read_run(source, from, line.from, &mut target[to as usize..][..line.size]);
    }
    if line.from == 1 && line.to > 1 {
        let places = target[to as usize..].iter_mut().step_by(line.to as usize);
        return places
            .zip(&source[from as usize..][..line.size])
            .for_each(|(place, x)| *place = *x);
    }
    let steps = (0..line.size).map(|step| line.advance([from, to], step));
    steps.for_each(|[from, to]| target[to as usize] = source[from as usize]);
}

#[inline(always)]
fn transpose_plane<const WIDTH: usize>(
    [rows, inner]: [Axis; 2],
    source: &[[u8; WIDTH]],
    target: &mut [[u8; WIDTH]],
    start: [isize; 2],
) {
    if rows.size < 8 {
        return copy_plane([rows, inner], source, target, start);
    }
    // Short lines of the source are read whole, so that it is read once and in order.
    let height = if rows.size <= 3 * SQUARE { rows.size } else { SQUARE };
    for top in (0..rows.size).step_by(height) {
        for left in (0..inner.size).step_by(SQUARE) {
            for row in (top..rows.size.min(top + height)).step_by(8) {
                let next = inner.advance(rows.advance(start, top), left + SQUARE);
                (row - top..row - top + 8).for_each(|n| {
                    if n < SQUARE {
                        prefetch_run(source, inner.advance(next, n)[0], height);
                    }
                    prefetch_run(target, rows.advance(next, n)[1], SQUARE);
                });
                for column in (left..inner.size.min(left + SQUARE)).step_by(8) {
                    // The last square on each side overlaps the one before it.
                    let corner = rows.advance(start, row.min(rows.size - 8));
                    let corner = inner.advance(corner, column.min(inner.size - 8));
                    let lines = eight_lines(source, |n| inner.advance(corner, n)[0]);
                    for (n, line) in transposed(lines).iter().enumerate() {
                        target[rows.advance(corner, n)[1] as usize..][..8].copy_from_slice(line);
                    }
                }
            }
        }
    }
}

/// The hardware's own prefetcher does not follow all the rows of a square.
#[inline(always)]
fn prefetch_run<T>(array: &[T], offset: isize, length: usize) {
    let first = array.as_ptr().wrapping_offset(offset);
    (0..length * size_of::<T>())
        .step_by(64)
        .for_each(|line| prefetch(first.wrapping_byte_add(line)));
}

/// The eight elements at each of eight offsets.
#[inline(always)]
pub(crate) fn eight_lines<T>(source: &[T], offset: impl Fn(usize) -> isize) -> [&[T; 8]; 8] {
    let line = |n| source[offset(n) as usize..].first_chunk().expect("the line is in the array");
    [line(0), line(1), line(2), line(3), line(4), line(5), line(6), line(7)]
}
