//! Reductions and running totals with an associative op.

mod combiner;
mod loops;
mod scan;

pub use self::combiner::Combiner;
pub use self::loops::SEQUENTIAL_ROW;
use crate::threads::Threads;

/// How many bytes of totals stay in the cache while the rows pass.
const STRIP_BYTES: usize = 8192;

/// A fold along the middle axis of terms whose shape is `[_, length, inner]`.
#[derive(Clone, Copy)]
pub struct Fold {
    /// How terms combine.
    pub combiner: Combiner,
    /// The size of the axis that is folded.
    pub length: usize,
    /// The number of elements between neighbours along it.
    pub inner: usize,
    /// Each run of this many terms has a total of its own. The last may be shorter.
    pub block: usize,
}

impl Fold {
    /// The size that the folded axis has in the totals.
    pub fn blocks(&self) -> usize {
        self.length.div_ceil(self.block)
    }

    /// Folds each block from first to last, many columns at once.
    pub fn columns(&self, totals: &mut [u8], terms: &[u8], threads: Threads) {
        let Combiner { width, accumulate, .. } = self.combiner;
        let (pitch, blocks) = (self.inner * width, self.blocks());
        let threads = threads.for_work(terms.len() / 24);
        if totals.len() == pitch && pitch <= STRIP_BYTES && threads.count() == 1 {
            self.combiner.reset(totals);
            return accumulate(totals, terms, pitch);
        }
        let share = match threads.share(totals.len()) {
            share if pitch <= STRIP_BYTES / 4 => share.next_multiple_of(pitch),
            share => share.next_multiple_of(1024),
        };
        threads.for_each(totals.chunks_mut(share).enumerate(), |(part, mut rest)| {
            self.combiner.reset(rest);
            let mut position = part * share;
            while !rest.is_empty() {
                let (row, column) = (position / pitch, position % pitch);
                let strip;
                (strip, rest) = rest.split_at_mut(rest.len().min(pitch - column).min(STRIP_BYTES));
                let (outer, first) = (row / blocks, row % blocks * self.block);
                let count = self.block.min(self.length - first);
                let start = (outer * self.length + first) * pitch + column;
                accumulate(strip, &terms[start..][..(count - 1) * pitch + strip.len()], pitch);
                position += strip.len();
            }
        });
    }

    /// Writes the total so far at each term, whatever the block.
    pub fn scan(&self, totals: &mut [u8], terms: &[u8], threads: Threads) {
        let plane = self.length * self.inner * self.combiner.width;
        let threads = threads.for_work(terms.len() / 4);
        let share = threads.share(terms.len() / plane) * plane;
        threads.for_each(totals.chunks_mut(share).zip(terms.chunks(share)), |(totals, terms)| {
            for (totals, terms) in totals.chunks_mut(plane).zip(terms.chunks(plane)) {
                (self.combiner.scan)(totals, terms, self.inner);
            }
        });
    }
}
