//! Several transfers into one target, as in a concatenation.

use super::Transfer;
use super::planes::{Axis, copy};
use crate::layout::by_width;
use crate::threads::Threads;

/// The part of a target that stays in the cache while several transfers write it.
const BAND_BYTES: usize = 32 << 10;

impl Transfer {
    /// Runs each of `transfers` from its source, in order.
    pub fn run_all(
        transfers: &[Self],
        width: usize,
        sources: &[&[u8]],
        target: &mut [u8],
        threads: Threads,
    ) {
        let parts = || transfers.iter().zip(sources);
        let Some(pitch) = Self::common_short_row(transfers, width, target.len() / width) else {
            return parts().for_each(|(transfer, x)| transfer.run(width, x, target, threads));
        };
        // Each transfer writes a bit of every row, so all go through one band while it is in the cache.
        let (threads, band) = (threads.for_work(target.len() / 8), BAND_BYTES / (pitch * width));
        threads.for_each(target.chunks_mut(band * pitch * width).enumerate(), |(n, target)| {
            for (transfer, source) in parts() {
                let [rows, line] = transfer.as_rows().expect("it has short rows");
                let [from, _] = rows.advance(transfer.offsets, n * band);
                let axes = [Axis { size: target.len() / (pitch * width), ..rows }, line];
                by_width!(width, copy_bytes(&axes, source, target, [from, transfer.offsets[1]]));
            }
        });
    }

    /// Its rows, and the line that it copies of each.
    fn as_rows(&self) -> Option<[Axis; 2]> {
        match self.axes[..] {
            [Axis { size: 1, .. }, column] => Some([column, Axis { size: 1, from: 1, to: 1 }]),
            [rows, line] => Some([rows, line]),
            _ => None,
        }
    }

    /// The length of a large target's rows, if they are short and each transfer writes within all.
    fn common_short_row(transfers: &[Self], width: usize, count: usize) -> Option<usize> {
        (transfers.len() > 1 && count * width > 2 * BAND_BYTES).then_some(())?;
        let pitch = transfers[0].as_rows()?[0].to;
        let fits = |transfer: &Self| {
            transfer.as_rows().is_some_and(|[rows, line]| {
                let [_, last] = line.advance(transfer.offsets, line.size - 1);
                rows.to == pitch && rows.size * pitch as usize == count && last < pitch
            }) && !transfer.transposes()
        };
        (pitch as usize * width <= BAND_BYTES / 32 && transfers.iter().all(fits))
            .then_some(pitch as usize)
    }
}

fn copy_bytes<const WIDTH: usize>(
    axes: &[Axis],
    source: &[u8],
    target: &mut [u8],
    start: [isize; 2],
) {
    copy::<WIDTH>(axes, None, source.as_chunks().0, target.as_chunks_mut().0, start);
}
