//! Cuts a matrix product into blocks that fit the caches, and shares them among threads.
//!
//! A block of `b` is packed into the second-level cache, and a few rows of `a` at a time sweep
//! across it from the first. Only the cut along the depth affects rounding, and that depends on
//! nothing but the shape.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use smallvec::SmallVec;

use super::dispatch::Loops;
use super::output::Output;
use super::pack::{Block, are_neighbours, pack};
use super::shape::{Contraction, STREAMED_COLUMNS};
use super::tile::{Panel, Strip, TILE_ROWS};
use super::vector::Scalar;
use crate::scratch::with_scratch;
use crate::simd::prefetch;
use crate::threads::Threads;

const BLOCK_DEPTH: usize = 256;
const BLOCK_BYTES: usize = 256 << 10;
const MAX_BLOCK_COLUMNS: usize = 1024;
const MAX_BLOCK_ROWS: usize = 170 * TILE_ROWS;
/// The rows of `a` that are packed together, which is a few cache lines of each term.
const BAND_ROWS: usize = 8 * TILE_ROWS;
const FIRST_LEVEL_BYTES: usize = 32 << 10;
/// When `b` is read once, from memory, the prefetcher keeps up with this many of its rows.
const STREAMED_DEPTH: usize = 8;

struct Plan<'a, T> {
    shape: &'a Contraction,
    a: &'a [T],
    /// It is narrow if the shape says so.
    b: &'a [u8],
    out: &'a Output<'a, T>,
    loops: Loops<T>,
    /// The size of a block, in batches, rows, columns and terms.
    block: [usize; 4],
    packs_a: bool,
    packs_b: bool,
    /// Whether a narrow `b` is widened row by row instead of into panels, which saves a pass.
    keeps_rows: bool,
}

/// The offsets of `shape` must be within the three arrays.
pub(super) fn run<T: Scalar>(
    shape: &Contraction,
    a: &[T],
    b: &[u8],
    out: &Output<T>,
    threads: Threads,
    loops: Loops<T>,
) {
    let ([batches, m, n, k], width, panel) = (shape.sizes, size_of::<T>(), 2 * loops.lanes);
    let evenly = |size: usize, most: usize, multiple: usize| {
        size.div_ceil(size.div_ceil(most.max(1))).next_multiple_of(multiple)
    };
    let (low, high) = shape.depth[1].bounds();
    let b_is_small = ((high - low) as usize + n) * width <= FIRST_LEVEL_BYTES;
    let is_streamed = shape.narrow.is_none()
        && m <= TILE_ROWS
        && !b_is_small
        && shape.columns[0].is_contiguous()
        && n >= STREAMED_COLUMNS;
    let keeps_rows =
        shape.narrow.is_some() && m <= 4 * TILE_ROWS && shape.columns[0].is_contiguous();
    let depth = if is_streamed { STREAMED_DEPTH.min(k) } else { evenly(k, BLOCK_DEPTH, 8).min(k) };

    let widest = if is_streamed { 8192 } else { MAX_BLOCK_COLUMNS };
    let mut columns = evenly(n, (BLOCK_BYTES / width / depth).min(widest), panel);
    let mut rows = evenly(m, MAX_BLOCK_ROWS, TILE_ROWS);
    // Halve the longer side until each thread has a few blocks, or one if they would be too small.
    while threads.count() > 1 {
        let count = batches * m.div_ceil(rows) * n.div_ceil(columns);
        let is_even = count.is_multiple_of(threads.count());
        let is_small = is_streamed || rows.max(columns) < 256;
        if count >= 6 * threads.count() || is_even && (is_small || count >= 4 * threads.count()) {
            break;
        } else if rows > 2 * TILE_ROWS && (rows > columns || columns <= panel) {
            rows = evenly(m, rows.div_ceil(2), TILE_ROWS);
        } else if columns > panel {
            columns = evenly(n, columns.div_ceil(2).next_multiple_of(panel), panel);
        } else {
            break;
        }
    }

    let term_distance = shape.depth[0].axes()[0].stride.unsigned_abs() * width;
    let plan = Plan {
        shape,
        a,
        b,
        out,
        loops,
        block: [
            if rows >= m && columns >= n { threads.share(batches) } else { 1 },
            rows,
            columns,
            depth,
        ],
        packs_a: term_distance > 256 && columns > 2 * panel && depth > 32,
        keeps_rows,
        packs_b: shape.narrow.is_some() || !(b_is_small || m <= TILE_ROWS),
    };
    let [_, down, across] = [0, 1, 2].map(|axis| shape.sizes[axis].div_ceil(plan.block[axis]));
    threads.for_each(0..batches.div_ceil(plan.block[0]) * down * across, |task| {
        let corner = [task / (down * across), task / across % down, task % across];
        let [batches, rows, columns] = [0, 1, 2].map(|axis| {
            let start = corner[axis] * plan.block[axis];
            start..shape.sizes[axis].min(start + plan.block[axis])
        });
        plan.run_block(batches, rows, columns);
    });
}

impl<T: Scalar> Plan<'_, T> {
    fn run_block(&self, batches: Range<usize>, rows: Range<usize>, columns: Range<usize>) {
        let (shape, depth, pitch) = (self.shape, self.block[3], 2 * self.loops.lanes);
        let table_sizes = [rows.len(), columns.len(), depth, depth].map(|size| 2 * size);
        // One more panel in each row keeps the rows from crowding into a few sets of the cache.
        let row = columns.len().next_multiple_of(pitch) + if self.keeps_rows { pitch } else { 0 };
        let packed_sizes = [row * depth, BAND_ROWS * depth];
        let packed_bytes = (packed_sizes[0] + packed_sizes[1]) * size_of::<T>();
        let table_bytes = table_sizes.iter().sum::<usize>() * size_of::<isize>();
        let narrow_bytes = shape.narrow.as_ref().map_or(0, |narrow| packed_sizes[0] * narrow.width);
        with_scratch(packed_bytes + table_bytes + narrow_bytes, |scratch| {
            let (scratch, narrow) = scratch.split_at_mut(packed_bytes + table_bytes);
            let (packed, tables) = scratch.split_at_mut(packed_bytes);
            let (packed_b, packed_a) =
                cast_slice_mut::<u8, T>(packed).split_at_mut(packed_sizes[0]);
            let mut tables = cast_slice_mut::<u8, isize>(tables);
            let [row_table, column_table, term_table, packed_table] = table_sizes
                .map(|size| tables.split_off_mut(..size).expect("there is room for each"));
            let rows = list(&shape.rows, rows, row_table);
            let columns = list(&shape.columns, columns, column_table);
            let (packed_a_terms, packed_b_terms) = packed_table.split_at_mut(depth);
            for term in 0..depth {
                packed_a_terms[term] = (term * TILE_ROWS) as isize;
                packed_b_terms[term] = (term * if self.keeps_rows { row } else { pitch }) as isize;
            }

            // Panels are read where they lie if all before them can be too.
            let fills_vectors = |offsets: &[isize]| {
                offsets.len().is_multiple_of(self.loops.lanes) && are_neighbours(offsets)
            };
            let in_place =
                columns[0].chunks(pitch).take_while(|p| !self.packs_b && fills_vectors(p));
            let in_place = in_place.count();
            let whole: SmallVec<[bool; 64]> = columns[1].chunks(pitch).map(fills_vectors).collect();

            for first in (0..shape.sizes[3]).step_by(depth) {
                let terms =
                    list(&shape.depth, first..shape.sizes[3].min(first + depth), term_table);
                for batch in batches.clone() {
                    let [a, b, out] = [0, 1, 2].map(|side| shape.batch[side].at(batch));
                    if let Some(lines) =
                        columns[0].get(in_place * pitch..).filter(|l| !l.is_empty())
                    {
                        let block = Block { start: b, lines, terms: terms[1] };
                        self.pack_b(&block, packed_b, row, narrow);
                    }
                    let panels = columns[1].chunks(pitch).zip(&whole).enumerate();
                    let panels = panels.map(|(n, (out_columns, &is_whole))| {
                        let (b, b_terms) = match n.checked_sub(in_place) {
                            Some(n) if self.keeps_rows => {
                                (packed_b[n * pitch..].as_ptr(), &*packed_b_terms)
                            }
                            Some(n) => {
                                (packed_b[n * pitch * terms[1].len()..].as_ptr(), &*packed_b_terms)
                            }
                            None => (
                                self.b
                                    .as_ptr()
                                    .cast::<T>()
                                    .wrapping_offset(b + columns[0][n * pitch]),
                                terms[1],
                            ),
                        };
                        Panel {
                            b,
                            b_terms,
                            is_packed: n >= in_place && !self.keeps_rows,
                            out_columns,
                            is_whole,
                        }
                    });
                    let panels: SmallVec<[_; 32]> = panels.collect();
                    let strip = Strip {
                        row_count: 0,
                        a: [self.a.as_ptr().wrapping_offset(a); TILE_ROWS],
                        a_terms: if self.packs_a {
                            &packed_a_terms[..terms[0].len()]
                        } else {
                            terms[0]
                        },
                        panels: &panels,
                        out: [self.out.at(out); TILE_ROWS],
                        accumulate: first > 0,
                    };
                    self.sweep(
                        &strip,
                        &Block { start: a, lines: rows[0], terms: terms[0] },
                        rows[1],
                        packed_a,
                    );
                }
            }
        });
    }

    /// `row` is the length of rows that are kept, and `room` is for panels before they are widened.
    fn pack_b(&self, block: &Block, packed: &mut [T], row: usize, room: &mut [u8]) {
        let pitch = 2 * self.loops.lanes;
        let Some(narrow) = &self.shape.narrow else {
            return pack(self.b, size_of::<T>(), block, pitch, cast_slice_mut(packed));
        };
        if self.keeps_rows {
            let bytes = block.lines.len() * narrow.width;
            let start = |term: isize| (block.start + block.lines[0] + term) as usize * narrow.width;
            for (n, (&term, row)) in block.terms.iter().zip(packed.chunks_mut(row)).enumerate() {
                if let Some(&later) = block.terms.get(n + 4) {
                    self.b[start(later)..][..bytes]
                        .chunks(64)
                        .for_each(|line| prefetch(line.as_ptr()));
                }
                let (wide, rest) = row.split_at_mut(block.lines.len());
                (narrow.widen)(cast_slice_mut(wide), &[&self.b[start(term)..][..bytes], &[], &[]]);
                // Stale subnormals in the last panel would be slow.
                let spare = rest.len() - pitch;
                rest[..spare].fill(T::zeroed());
            }
            return;
        }
        let count = block.lines.len().next_multiple_of(pitch) * block.terms.len();
        pack(self.b, narrow.width, block, pitch, room);
        (narrow.widen)(
            cast_slice_mut(&mut packed[..count]),
            &[&room[..count * narrow.width], &[], &[]],
        );
    }

    /// Runs each strip of a block. `origin` points where the offsets of rows count from.
    fn sweep(&self, origin: &Strip<T>, a: &Block, out_rows: &[isize], packed: &mut [T]) {
        for (lines, out_rows) in a.lines.chunks(BAND_ROWS).zip(out_rows.chunks(BAND_ROWS)) {
            if self.packs_a {
                pack(
                    cast_slice(self.a),
                    size_of::<T>(),
                    &Block { lines, ..*a },
                    TILE_ROWS,
                    cast_slice_mut(packed),
                );
            }
            for (n, (lines, out_rows)) in
                lines.chunks(TILE_ROWS).zip(out_rows.chunks(TILE_ROWS)).enumerate()
            {
                let mut strip = Strip { row_count: lines.len(), ..*origin };
                for row in 0..lines.len() {
                    strip.out[row] = strip.out[row].wrapping_offset(out_rows[row]);
                    strip.a[row] = match self.packs_a {
                        true => packed[n * TILE_ROWS * a.terms.len() + row..].as_ptr(),
                        false => strip.a[row].wrapping_offset(lines[row]),
                    };
                }
                // SAFETY: each pointer is to packed memory or at offsets of the contraction, which
                // are in bounds. The result is dense, so no other block has these elements of it.
                unsafe { (self.loops.strip)(&strip) };
            }
        }
    }
}

/// The offsets of a range of positions in each of two layouts.
fn list<'a>(
    layouts: &[crate::Layout; 2],
    range: Range<usize>,
    table: &'a mut [isize],
) -> [&'a [isize]; 2] {
    let (first, second) = table[..2 * range.len()].split_at_mut(range.len());
    layouts[0].list(range.start, first);
    layouts[1].list(range.start, second);
    [first, second]
}
