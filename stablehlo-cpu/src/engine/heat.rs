//! Machine code is made only for what has run long enough to repay it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The faster form of something, which computes the same bits.
pub(super) struct WhenHot<T> {
    nanoseconds_run: AtomicUsize,
    /// `None` if it turned out that there is none.
    form: OnceLock<Option<T>>,
}

impl<T> Default for WhenHot<T> {
    fn default() -> Self {
        Self { nanoseconds_run: AtomicUsize::new(0), form: OnceLock::new() }
    }
}

impl<T> WhenHot<T> {
    /// Counts a run of about `nanoseconds`, and makes the form once they add up to `threshold`.
    #[inline]
    pub(super) fn get(
        &self,
        nanoseconds: usize,
        threshold: usize,
        make: impl FnOnce() -> Option<T>,
    ) -> Option<&T> {
        if let Some(form) = self.form.get() {
            return form.as_ref();
        }
        let so_far = self.nanoseconds_run.fetch_add(nanoseconds, Ordering::Relaxed);
        (so_far.saturating_add(nanoseconds) > threshold)
            .then(|| self.form.get_or_init(make).as_ref())?
    }
}
