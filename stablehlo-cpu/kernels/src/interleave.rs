//! Joins a few arrays along a last axis of their own, as `stack` does with coordinates or colours.

use crate::layout::{Layout, by_width, take_turns};
use crate::threads::Threads;
use crate::transfer::Transfer;

/// The most sources that [`interleave`] takes.
pub const MAX_INTERLEAVED: usize = 4;

/// Where each source starts, if the transfers take turns element by element to fill their target,
/// and are few enough for [`interleave`].
pub fn interleaved_starts(transfers: &[Transfer]) -> Option<Vec<usize>> {
    let parts =
        (2..=MAX_INTERLEAVED).contains(&transfers.len()).then_some(transfers.len() as isize)?;
    let count = transfers[0].layouts()[0].count();
    let start = |(transfer, position): (&Transfer, isize)| {
        let [from, to] = transfer.layouts();
        let takes_turns = to == Layout::new(position, [(count, parts)].into_iter());
        (takes_turns && from.is_contiguous()).then(|| from.offset() as usize)
    };
    transfers.iter().zip(0..).map(start).collect()
}

/// Fills `out` with an element of `width` bytes from each of two to four sources in turn.
pub fn interleave(width: usize, sources: &[&[u8]], out: &mut [u8], threads: Threads) {
    by_width!(width, interleave_elements(sources, out, threads));
}

fn interleave_elements<const WIDTH: usize>(sources: &[&[u8]], out: &mut [u8], threads: Threads) {
    let (threads, parts) = (threads.for_work(out.len() / 16), sources.len());
    let out = out.as_chunks_mut::<WIDTH>().0;
    let share = threads.share(out.len() / parts);
    threads.for_each(out.chunks_mut(share * parts).enumerate(), |(n, out)| {
        let source = |part: usize| &sources[part].as_chunks().0[n * share..];
        take_turns(parts, source, out);
    });
}
