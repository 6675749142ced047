//! Folds along rows, down columns and into windows, with any op.

use bytemuck::{Pod, cast_slice};

use crate::layout::Axis;
use crate::short_runs::{by_length, combine_ends};
use crate::simd::{prefetch, transposed, vectorised};
use crate::transfer::eight_lines;

/// Rows shorter than this are folded from left to right, and longer ones in several lanes.
pub const SEQUENTIAL_ROW: usize = 16;
/// From this length on, a row is folded in several vectors.
const WIDE_ROW: usize = 64;
/// How many short windows ahead to ask for memory.
const LOOKAHEAD: usize = 16;

/// Eight rows are finished together, each in a lane, which takes no shuffles for each row.
#[inline(always)]
pub(super) fn fold_rows<T: Pod>(
    totals: &mut [T],
    terms: &[T],
    identity: T,
    combine: impl Fn(T, T) -> T + Copy,
) {
    let length = if totals.len() == 1 { terms.len() } else { terms.len() / totals.len() };
    vectorised(
        #[inline(always)]
        |_| {
            for (group, totals) in totals.chunks_mut(8).enumerate() {
                let terms = &terms[8 * group * length..];
                if length >= SEQUENTIAL_ROW {
                    let mut lanes = [[identity; 8]; 8];
                    if length < WIDE_ROW && length.is_multiple_of(8) && totals.len() == 8 {
                        lanes = fold_eight_rows(&terms[..8 * length], identity, combine);
                    } else {
                        for (lanes, row) in
                            lanes.iter_mut().zip(terms.chunks_exact(length)).take(totals.len())
                        {
                            *lanes = fold_in_lanes(row, identity, combine);
                        }
                    }
                    match totals.len() {
                        8 => totals.copy_from_slice(&tree(
                            columns(lanes.as_flattened(), 8),
                            #[inline(always)]
                            |a, b| each(a, b, combine),
                        )),
                        _ => totals
                            .iter_mut()
                            .zip(lanes)
                            .for_each(|(total, lanes)| *total = tree(lanes, combine)),
                    }
                } else if terms.len() >= 7 * length + length.next_multiple_of(8)
                    && totals.len() == 8
                {
                    let mut sums = [identity; 8];
                    for first in (0..length).step_by(8) {
                        let square = columns(&terms[first..], length);
                        square.into_iter().take(length - first).for_each(
                            #[inline(always)]
                            |column| sums = each(sums, column, combine),
                        );
                    }
                    totals.copy_from_slice(&sums);
                } else {
                    for (total, row) in totals.iter_mut().zip(terms.chunks_exact(length)) {
                        *total = row.iter().copied().fold(identity, combine);
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn each<T: Copy>(mut a: [T; 8], b: [T; 8], combine: impl Fn(T, T) -> T) -> [T; 8] {
    for lane in 0..8 {
        a[lane] = combine(a[lane], b[lane]);
    }
    a
}

/// The first eight columns of eight rows that are `pitch` apart.
#[inline(always)]
fn columns<T: Pod>(rows: &[T], pitch: usize) -> [[T; 8]; 8] {
    if size_of::<T>() != 4 {
        let lines = eight_lines(rows, |n| (n * pitch) as isize);
        return std::array::from_fn(|column| lines.map(|line| line[column]));
    }
    bytemuck::cast(transposed::<4>(eight_lines(cast_slice(rows), |n| (n * pitch) as isize)))
}

#[inline(always)]
fn tree<T>([a, b, c, d, e, f, g, h]: [T; 8], combine: impl Fn(T, T) -> T) -> T {
    combine(combine(combine(a, e), combine(c, g)), combine(combine(b, f), combine(d, h)))
}

/// As [`fold_in_lanes`] for each of eight rows of whole vectors, with one loop for all.
#[inline(always)]
fn fold_eight_rows<T: Pod>(
    rows: &[T],
    identity: T,
    combine: impl Fn(T, T) -> T + Copy,
) -> [[T; 8]; 8] {
    let (parts, mut lanes) = (rows.as_chunks::<8>().0, [[identity; 8]; 8]);
    let count = parts.len() / 8;
    for part in 0..count {
        for (row, lanes) in lanes.iter_mut().enumerate() {
            *lanes = each(*lanes, parts[row * count + part], combine);
        }
    }
    *std::hint::black_box(&lanes)
}

/// Eight partial totals of a row of at least as many terms.
#[inline(always)]
fn fold_in_lanes<T: Pod>(row: &[T], identity: T, combine: impl Fn(T, T) -> T + Copy) -> [T; 8] {
    #[inline(always)]
    fn absorb<T: Copy, const N: usize>(
        lanes: &mut [T; N],
        parts: &[[T; N]],
        combine: impl Fn(T, T) -> T,
    ) {
        for part in parts {
            // The hardware's own prefetcher stops at the end of each page.
            (0..size_of_val(part) / 64)
                .for_each(|line| prefetch(part.as_ptr().wrapping_byte_add(4096 + 64 * line)));
            for lane in 0..N {
                lanes[lane] = combine(lanes[lane], part[lane]);
            }
        }
    }
    let (mut narrow, mut rest) = ([identity; 8], row);
    if row.len() >= WIDE_ROW {
        let (mut wide, parts);
        (wide, (parts, rest)) = ([identity; 32], row.as_chunks());
        absorb(&mut wide, parts, combine);
        // Hiding the totals keeps the compiler from fitting the loop's vectors to the steps below.
        absorb(&mut narrow, std::hint::black_box(&wide).as_chunks().0, combine);
    }
    let (parts, rest) = rest.as_chunks();
    absorb(&mut narrow, parts, combine);
    if let Some(last) = row.last_chunk::<8>().filter(|_| !rest.is_empty()) {
        let is_new = |lane: usize| lane as u32 + rest.len() as u32 >= 8;
        let new = std::array::from_fn(|lane| {
            std::hint::select_unpredictable(is_new(lane), last[lane], identity)
        });
        absorb(&mut narrow, &[new], combine);
    }
    *std::hint::black_box(&narrow)
}

#[inline(always)]
pub(super) fn accumulate<T: Pod>(
    totals: &mut [T],
    terms: &[T],
    pitch: usize,
    combine: impl Fn(T, T) -> T,
) {
    vectorised(
        #[inline(always)]
        |_| {
            for row in terms.chunks(if pitch == 0 { terms.len() } else { pitch }) {
                for (total, &term) in totals.iter_mut().zip(row) {
                    *total = combine(*total, term);
                }
            }
        },
    );
}

pub(super) fn scatter<T: Pod>(
    totals: &mut [T],
    offsets: &[i32],
    terms: &[T],
    window: Axis,
    combine: impl Fn(T, T) -> T + Copy,
) {
    if window.size == 1 || window.stride == 1 {
        return by_length!(
            window.size,
            scatter_runs::<T>(totals, offsets, terms, window.size, combine)
        );
    }
    for (&offset, terms) in offsets.iter().zip(terms.chunks_exact(window.size)) {
        let Ok(offset) = usize::try_from(offset) else { continue };
        let totals = totals[offset..].iter_mut().step_by(window.stride as usize);
        totals.zip(terms).for_each(|(total, &term)| *total = combine(*total, term));
    }
}

fn scatter_runs<T: Pod, const N: usize>(
    totals: &mut [T],
    offsets: &[i32],
    terms: &[T],
    length: usize,
    combine: impl Fn(T, T) -> T + Copy,
) {
    vectorised(
        #[inline(always)]
        move |_| {
            let length = if N == 1 { 1 } else { length };
            for (n, (&offset, terms)) in offsets.iter().zip(terms.chunks_exact(length)).enumerate()
            {
                if let Some(&later) = offsets.get(n + LOOKAHEAD).filter(|_| N != 1) {
                    prefetch(totals.as_ptr().wrapping_offset(later as isize));
                }
                if let Ok(offset) = usize::try_from(offset) {
                    combine_ends::<T, N>(&mut totals[offset..][..length], terms, combine);
                }
            }
        },
    );
}
