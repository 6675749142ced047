//! Fork and join, on one pool for the whole process.

#[cfg(test)]
mod model_check;
#[allow(unsafe_code)]
mod pool;
mod primitives;

use std::sync::OnceLock;
use std::thread;

use parking_lot::{Condvar, Mutex};

use self::pool::{Pool, State};
use self::primitives::System;
use crate::float_mode::FloatMode;

static POOL: Pool<System> = Pool::new(Mutex::new(State::new()), Condvar::new(), Condvar::new());

/// Work shorter than this is not worth another thread.
const NANOSECONDS_PER_THREAD: usize = 8_000;

/// How many threads may share a piece of work.
#[derive(Clone, Copy, Debug)]
pub struct Threads(usize);

impl Threads {
    /// At most `count`, the caller among them.
    pub fn new(count: usize) -> Self {
        Self(count.max(1))
    }

    /// One for each core that the process may use.
    pub fn all() -> Self {
        static CORES: OnceLock<usize> = OnceLock::new();
        Self(*CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from)))
    }

    /// As many of these as pay off for work that takes one thread this long.
    #[inline]
    pub fn for_work(self, nanoseconds: usize) -> Self {
        Self(self.0.min(nanoseconds / NANOSECONDS_PER_THREAD).max(1))
    }

    /// The number of threads.
    pub fn count(self) -> usize {
        self.0
    }

    /// How many of `count` like items to make one piece of work.
    #[inline]
    pub fn share(self, count: usize) -> usize {
        if self.0 == 1 { count } else { count.div_ceil(self.0.saturating_mul(8)) }.max(1)
    }

    /// Calls `work` on each item, in no particular order, in the caller's [`FloatMode`].
    #[inline]
    pub fn for_each<I>(self, items: I, work: impl Fn(I::Item) + Sync)
    where
        I: DoubleEndedIterator + Send,
    {
        let helpers = self.0.min(items.size_hint().1.unwrap_or(usize::MAX)).saturating_sub(1);
        if helpers == 0 {
            return items.for_each(work);
        }
        let items = Mutex::new(items);
        // Starting from opposite ends keeps most of an array in one core's cache from op to op.
        let next =
            |is_caller| if is_caller { items.lock().next() } else { items.lock().next_back() };
        let mode = FloatMode::current();
        POOL.run(helpers, &|is_caller| {
            mode.run(|| {
                while let Some(item) = next(is_caller) {
                    work(item);
                }
            })
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::{FloatMode, Threads};

    #[test]
    fn helpers_work_in_the_callers_mode() {
        for mode in [FloatMode::FlushToZero, FloatMode::Ieee] {
            // The barrier makes a helper take one of the two items.
            let both = Barrier::new(2);
            mode.run(|| {
                let callers = FloatMode::current();
                Threads::new(2).for_each(0..2, |_| {
                    both.wait();
                    assert_eq!(FloatMode::current(), callers);
                })
            });
        }
    }
}
