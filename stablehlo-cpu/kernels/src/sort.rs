//! Stable sorting of rows of integer keys.

use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::heap::Block;
use crate::threads::Threads;

/// From this many keys on, for each byte of a key, sorting by digits beats sorting by comparison.
const RADIX_LENGTH: usize = 32;
/// From this length on, three long digits are quicker than four short ones.
const LONG_DIGITS_LENGTH: usize = 1024;

/// Finds which elements of each row come first.
#[derive(Clone, Copy, Debug)]
pub struct Ranking {
    /// The bytes in a key: 1, 2, 4 or 8.
    pub width: usize,
    /// Keys are compared as unsigned once these bits are inverted.
    pub inverted: u64,
    /// The number of keys in a row.
    pub length: usize,
    /// How many of the first are wanted.
    pub kept: usize,
}

impl Ranking {
    /// Writes the `i32` positions in `keys` of the first of each row. Ties keep their order.
    /// `None` if memory runs out.
    pub fn run(&self, keys: &[u8], order: &mut [u8], threads: Threads) -> Option<()> {
        let (order, row_bytes) = (cast_slice_mut::<u8, u32>(order), self.length * self.width);
        let threads = threads.for_work(keys.len());
        let (share, failed) = (threads.share(keys.len() / row_bytes), AtomicBool::new(false));
        let parts = keys.chunks(share * row_bytes).zip(order.chunks_mut(share * self.kept));
        threads.for_each(parts.enumerate(), |(part, (keys, order))| {
            let Some(mut memory) = Block::new(16 * self.length) else {
                return failed.store(true, Ordering::Relaxed);
            };
            let rows = keys.chunks(row_bytes).zip(order.chunks_mut(self.kept));
            for (row, (keys, order)) in (part * share..).zip(rows) {
                let first = (row * self.length) as u32;
                let entries = cast_slice_mut(&mut memory);
                match self.width {
                    1 => self.rank_narrow::<u8>(keys, first, order, entries),
                    2 => self.rank_narrow::<u16>(cast_slice(keys), first, order, entries),
                    4 => self.rank_narrow::<u32>(cast_slice(keys), first, order, entries),
                    _ => self.rank_wide(cast_slice(keys), first, order, cast_slice_mut(entries)),
                }
            }
        });
        (!failed.into_inner()).then_some(())
    }

    fn rank_narrow<K: Copy + Into<u32>>(
        &self,
        keys: &[K],
        first: u32,
        order: &mut [u32],
        memory: &mut [u64],
    ) {
        let (mut entries, spare) = memory.split_at_mut(keys.len());
        let inverted = self.inverted as u32 & u32::MAX >> (32 - 8 * size_of::<K>());
        let entry = |(&key, position): (&K, u32)| {
            u64::from(key.into() ^ inverted) << 32 | u64::from(position)
        };
        let all = keys.iter().zip(first..).map(entry);
        if self.kept >= RADIX_LENGTH * size_of::<K>() && self.kept == self.length {
            entries.iter_mut().zip(all).for_each(|(slot, entry)| *slot = entry);
            entries = match size_of::<K>() {
                1 => sort_by_high_half::<256, 1>(entries, spare),
                2 => sort_by_high_half::<256, 2>(entries, spare),
                _ if self.length < LONG_DIGITS_LENGTH => {
                    sort_by_high_half::<256, 4>(entries, spare)
                }
                _ => sort_by_high_half::<2048, 3>(entries, spare),
            };
        } else {
            keep_least(all, entries, self.kept);
        }
        order.iter_mut().zip(entries).for_each(|(slot, entry)| *slot = *entry as u32);
    }

    fn rank_wide(&self, keys: &[u64], first: u32, order: &mut [u32], entries: &mut [u128]) {
        let entry = |(&key, position): (&u64, u32)| {
            u128::from(key ^ self.inverted) << 64 | u128::from(position)
        };
        keep_least(keys.iter().zip(first..).map(entry), entries, self.kept);
        order.iter_mut().zip(entries).for_each(|(slot, entry)| *slot = *entry as u32);
    }
}

/// Leaves the `count` least of `all` at the start of `entries`, which has room for all, in order.
fn keep_least<T: Pod + Ord>(mut all: impl Iterator<Item = T>, entries: &mut [T], count: usize) {
    let room = entries.len().min(4 * count + 32);
    let entries = &mut entries[..room];
    entries.iter_mut().zip(&mut all).for_each(|(slot, entry)| *slot = entry);
    let mut filled = room;
    while filled > count {
        let limit = *entries[..filled].select_nth_unstable(count - 1).1;
        filled = count;
        for (slot, entry) in entries[count..].iter_mut().zip((&mut all).filter(|&x| x < limit)) {
            (*slot, filled) = (entry, filled + 1);
        }
    }
    entries[..count].sort_unstable();
}

/// A stable radix sort, whose result is in one of the two slices.
fn sort_by_high_half<'a, const BASE: usize, const DIGITS: usize>(
    mut entries: &'a mut [u64],
    mut spare: &'a mut [u64],
) -> &'a mut [u64] {
    let digit = |entry: u64, place| (entry >> (32 + place * BASE.ilog2() as usize)) as usize % BASE;
    let mut counts = [[0u32; BASE]; DIGITS];
    for &entry in entries.iter() {
        (0..DIGITS).for_each(|place| counts[place][digit(entry, place)] += 1);
    }
    for (place, next) in counts.iter_mut().enumerate() {
        if next[digit(entries[0], place)] as usize == entries.len() {
            continue;
        }
        next.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
        for &entry in entries.iter() {
            let slot = &mut next[digit(entry, place)];
            spare[*slot as usize] = entry;
            *slot += 1;
        }
        (entries, spare) = (spare, entries);
    }
    entries
}
