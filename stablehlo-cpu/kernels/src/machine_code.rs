//! Memory that holds generated code.

use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Mmap, MmapMut};

/// Instructions that can be executed, and no longer written.
pub struct MachineCode {
    memory: Mmap,
    entry: usize,
}

impl MachineCode {
    /// `entry` is the offset of the first instruction. `None` if the system allows no new code.
    pub fn new(bytes: &[u8], entry: usize) -> Option<Self> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        // If all began a page, those of one loop would crowd into a few sets of the cache.
        let start = MADE.fetch_add(1, Ordering::Relaxed) * 11 % 48 * 64;
        let mut memory = MmapMut::map_anon(start + bytes.len()).ok()?;
        memory[start..].copy_from_slice(bytes);
        Some(Self { memory: memory.make_exec().ok()?, entry: start + entry })
    }

    /// The address to call.
    #[inline]
    pub fn entry(&self) -> *const u8 {
        self.memory.as_ptr().wrapping_add(self.entry)
    }

    /// Lets this thread run code that another has made. Arm may have fetched what was there before.
    #[inline]
    pub fn synchronize() {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the barrier changes no register and no memory.
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags));
        }
    }
}
