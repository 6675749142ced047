//! Working memory that stays with a thread, and so in its cache.

use std::cell::Cell;

const ALIGNMENT: usize = 64;

thread_local! {
    static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Lends `length` bytes of unspecified contents, aligned to a cache line. For sizes that do not
/// grow with the data.
#[inline]
pub fn with_scratch<R>(length: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    let mut memory = SCRATCH.take();
    if memory.len() < length + ALIGNMENT {
        memory = vec![0; (length + ALIGNMENT).next_power_of_two()];
    }
    let start = memory.as_ptr().addr().wrapping_neg() % ALIGNMENT;
    let result = work(&mut memory[start..start + length]);
    SCRATCH.set(memory);
    result
}
