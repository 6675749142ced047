//! Machine code is made only for what has run long enough to repay it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use stablehlo_cpu_kernels::FloatMode;

/// How much of a program has become machine code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HotCode {
    /// The number of fusions of elementwise ops. Only a CPU with AVX2 and FMA has any, or Arm
    /// with the feature `cranelift`.
    pub fusions: usize,
    /// The number of loops. Only a build with the feature `cranelift` has any.
    pub loops: usize,
    /// The number of other loops whose memory and calls have been planned ahead.
    pub planned_loops: usize,
}

/// When the parts of a program become machine code, and how many have.
pub(super) struct Tiering {
    threshold_nanoseconds: usize,
    pub(super) fusions: AtomicUsize,
    pub(super) loops: AtomicUsize,
    pub(super) planned_loops: AtomicUsize,
}

impl Tiering {
    pub(super) fn new(threshold: Duration) -> Self {
        Self {
            threshold_nanoseconds: threshold.as_nanos().try_into().unwrap_or(usize::MAX),
            fusions: AtomicUsize::new(0),
            loops: AtomicUsize::new(0),
            planned_loops: AtomicUsize::new(0),
        }
    }

    pub(super) fn hot_code(&self) -> HotCode {
        let [fusions, loops, planned_loops] =
            [&self.fusions, &self.loops, &self.planned_loops].map(|n| n.load(Ordering::Relaxed));
        HotCode { fusions, loops, planned_loops }
    }
}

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
    /// Counts a run of about `nanoseconds`, and makes the form once they add up to the threshold.
    /// `made` counts the forms of its kind.
    #[inline]
    pub(super) fn get(
        &self,
        nanoseconds: usize,
        tiering: &Tiering,
        made: &AtomicUsize,
        make: impl FnOnce() -> Option<T>,
    ) -> Option<&T> {
        if let Some(form) = self.form.get() {
            return form.as_ref();
        }
        let so_far = self.nanoseconds_run.fetch_add(nanoseconds, Ordering::Relaxed);
        if so_far.saturating_add(nanoseconds) <= tiering.threshold_nanoseconds {
            return None;
        }
        // A code generator, and whatever takes its log, must not run while subnormals are flushed.
        let make =
            || FloatMode::Ieee.run(make).inspect(|_| _ = made.fetch_add(1, Ordering::Relaxed));
        self.form.get_or_init(make).as_ref()
    }
}
