//! How a fusion's elements are cut into tiles. It depends on nothing but the program.

use std::ops::Range;

use stablehlo_cpu_kernels::{Fold, Layout};

/// A row at least this long is worth tiles of its own, which then need no copy of it.
pub(super) const LONG_ROW: usize = 2048;
/// Tiles of fewer elements would spend more on starting their loops than they save in copies.
const SHORTEST_SPAN: usize = 256;
/// Shorter rows are quicker to copy than to go through one by one.
pub(super) const SHORTEST_ROW: usize = 8;
/// What the live registers may take of the first-level cache.
const CACHE_BYTES: usize = 32 << 10;
/// Going to the second-level cache costs less than starting each loop more often than this.
const SHORTEST_TILE: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    count: usize,
    /// No tile crosses a multiple of this.
    span: usize,
    /// The most elements in a tile.
    pub(super) size: usize,
    per_span: usize,
}

impl Tiling {
    /// The length of the rows that tiles keep within; `count` if there are none. Only compounds
    /// read several rows where they are, so without `has_map` a shorter row has tiles of its own.
    pub(super) fn span<'a>(
        count: usize,
        fold: Option<&Fold>,
        layouts: impl Iterator<Item = &'a Layout>,
        has_map: bool,
    ) -> usize {
        let long_row = if has_map { LONG_ROW } else { SHORTEST_SPAN };
        // Short rows can be left where they are if they are equally spaced, as they are in a plane.
        let long = |layout: &Layout| match layout.axes() {
            [inner, outer, _, ..] if (SHORTEST_ROW..long_row).contains(&inner.size) => {
                Some(inner.size * outer.size).filter(|&plane| plane >= SHORTEST_SPAN)
            }
            axes => Some(axes[0].size).filter(|&row| row >= long_row),
        };
        let rows = layouts.filter_map(long);
        let whole = Self::tiled(count, fold);
        // The tiles of a fold down short columns are whole rows of it, wherever they start.
        if fold.is_some_and(|fold| (2..LONG_ROW).contains(&fold.inner)) {
            return count;
        }
        let row = match fold.filter(|fold| fold.inner == 1) {
            Some(fold) if fold.length >= LONG_ROW => fold.length,
            Some(fold) => {
                rows.filter(|row| row % fold.length == 0).fold(whole, greatest_common_divisor)
            }
            None => rows.fold(whole, greatest_common_divisor),
        };
        if row >= SHORTEST_SPAN { row } else { whole }
    }

    /// The elements that are cut into tiles. For a fold down long columns that is only one row.
    fn tiled(count: usize, fold: Option<&Fold>) -> usize {
        fold.map(|fold| fold.inner).filter(|&inner| inner >= LONG_ROW).unwrap_or(count)
    }

    /// `bytes` is what one element takes in all the registers.
    pub(super) fn new(count: usize, span: usize, fold: Option<&Fold>, bytes: usize) -> Self {
        let most = (CACHE_BYTES / bytes.max(1)).clamp(SHORTEST_TILE, 8192);
        let count = Self::tiled(count, fold);
        let size = match fold.filter(|fold| fold.inner < LONG_ROW) {
            Some(fold) if fold.inner > 1 => (most / fold.inner).max(1) * fold.inner,
            Some(fold) if fold.length == span => fold.block,
            Some(fold) => (most / fold.length).max(1) * fold.length,
            None if span <= most * 3 / 2 => span,
            None => span.div_ceil(span.div_ceil(most)).next_multiple_of(64),
        };
        Self { count, span, size: size.min(count), per_span: span.div_ceil(size) }
    }

    /// Shortens tiles to a multiple of `row`, which divides the span, or lengthens them to one.
    pub(super) fn keep_rows_whole(&mut self, row: usize) {
        self.size = (self.size / row).max(1) * row;
        self.per_span = self.span.div_ceil(self.size);
    }

    pub(super) fn tile_count(&self) -> usize {
        self.count / self.span * self.per_span
    }

    fn start(&self, tile: usize) -> usize {
        if tile == 0 {
            0
        } else {
            tile / self.per_span * self.span + tile % self.per_span * self.size
        }
    }

    /// The elements of each of a range of tiles.
    #[inline]
    pub(super) fn tiles(&self, tiles: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut start = self.start(tiles.start);
        let mut limit = if start == 0 { self.span } else { (start / self.span + 1) * self.span };
        tiles.map(move |_| {
            if start == limit {
                limit += self.span;
            }
            let tile = start..limit.min(start + self.size);
            start = tile.end;
            tile
        })
    }

    /// How many elements of an output some tiles give, if each is `folded` from that many terms.
    pub(super) fn outputs(&self, tiles: Range<usize>, folded: Option<usize>) -> usize {
        match folded {
            Some(length) if length == self.span => tiles.len(),
            _ => (self.start(tiles.end) - self.start(tiles.start)) / folded.unwrap_or(1),
        }
    }
}

pub(super) fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
