//! Stable sorting of rows of integer keys.

use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::heap::Block;
use crate::threads::Threads;

/// From this length on, sorting by digits beats sorting by comparison.
const RADIX_LENGTH: usize = 1024;

/// Finds which elements of each row come first.
#[derive(Clone, Copy, Debug)]
pub struct Ranking {
    /// The bytes in a key: 4 or 8.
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
                if self.width == 4 {
                    self.rank_narrow(cast_slice(keys), first, order, cast_slice_mut(&mut memory));
                } else {
                    self.rank_wide(cast_slice(keys), first, order, cast_slice_mut(&mut memory));
                }
            }
        });
        (!failed.into_inner()).then_some(())
    }

    fn rank_narrow(&self, keys: &[u32], first: u32, order: &mut [u32], memory: &mut [u64]) {
        let (mut entries, spare) = memory.split_at_mut(keys.len());
        let entry = |(&key, position): (&u32, u32)| {
            u64::from(key ^ self.inverted as u32) << 32 | u64::from(position)
        };
        let all = keys.iter().zip(first..).map(entry);
        if self.kept >= RADIX_LENGTH && self.kept == self.length {
            entries.iter_mut().zip(all).for_each(|(slot, entry)| *slot = entry);
            entries = sort_by_high_half(entries, spare);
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
fn sort_by_high_half<'a>(mut entries: &'a mut [u64], mut spare: &'a mut [u64]) -> &'a mut [u64] {
    const BITS: usize = 11;
    let digit = |entry: u64, place: usize| (entry >> (32 + place * BITS)) as usize % (1 << BITS);
    let mut counts = [[0u32; 1 << BITS]; 3];
    for &entry in entries.iter() {
        (0..3).for_each(|place| counts[place][digit(entry, place)] += 1);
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
