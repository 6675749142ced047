//! Whether the CPU takes subnormal numbers as zero.

use std::marker::PhantomData;

/// Sets the calling thread's treatment of subnormals until it is dropped. Only x86-64 can flush.
///
/// The compiler assumes the default mode, so arithmetic that is to be flushed must be behind a
/// call that it cannot see through, as every kernel is.
#[must_use]
pub struct FloatMode {
    flushed_before: bool,
    on_one_thread: PhantomData<*const ()>,
}

impl FloatMode {
    /// With `flush`, subnormal operands and results become zero.
    #[inline]
    pub fn set(flush: bool) -> Self {
        Self { flushed_before: control::exchange(flush), on_one_thread: PhantomData }
    }

    pub(crate) fn is_flushing() -> bool {
        control::is_flushing()
    }
}

impl Drop for FloatMode {
    #[inline]
    fn drop(&mut self) {
        control::exchange(self.flushed_before);
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    /// "Flush to zero" and "denormals are zero", in MXCSR.
    const FLUSH: u32 = 1 << 15 | 1 << 6;

    #[inline]
    fn read() -> u32 {
        let mut register = 0u32;
        // SAFETY: this writes only the local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut register, options(nostack)) };
        register
    }

    pub(super) fn is_flushing() -> bool {
        read() & FLUSH != 0
    }

    #[inline]
    pub(super) fn exchange(flush: bool) -> bool {
        let before = read();
        let after = if flush { before | FLUSH } else { before & !FLUSH };
        if after != before {
            // SAFETY: the two bits change results of arithmetic on subnormals and nothing else,
            // and no index or length here is computed from a float.
            unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const after, options(nostack)) };
        }
        before & FLUSH != 0
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod control {
    pub(super) fn is_flushing() -> bool {
        false
    }

    pub(super) fn exchange(_flush: bool) -> bool {
        false
    }
}
