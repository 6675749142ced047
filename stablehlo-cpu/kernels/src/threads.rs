//! Fork and join, on one pool for the whole process.
//!
//! The caller works too, and never waits for a helper that has claimed nothing, so a busy machine
//! or a forked process loses only the help.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::float_mode::FloatMode;

/// Work shorter than this is not worth another thread.
const NANOSECONDS_PER_THREAD: usize = 8_000;
/// How long a thread polls before it sleeps. Waking one takes about this long.
const PATIENCE: Duration = Duration::from_micros(100);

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
        run_with_helpers(helpers, &|is_caller| {
            while let Some(item) = next(is_caller) {
                work(item);
            }
        });
    }
}

/// Takes items until none is left. It is told whether it is on the caller's thread.
type Work<'a> = dyn Fn(bool) + Sync + 'a;

struct Job {
    id: usize,
    work: &'static Work<'static>,
    flush: bool,
    vacancies: usize,
    helpers: usize,
    panic: Option<Box<dyn Any + Send>>,
}

struct Pool {
    jobs: Vec<Job>,
    workers: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: Vec::new(), workers: 0 });
static POSTED: Signal = Signal::new();
static HELPER_LEFT: Signal = Signal::new();

/// A condition variable of [`POOL`] that is polled for a while first.
struct Signal {
    count: AtomicUsize,
    sleepers: Condvar,
}

impl Signal {
    const fn new() -> Self {
        Self { count: AtomicUsize::new(0), sleepers: Condvar::new() }
    }

    fn raise(&self, _pool: &mut Pool) -> usize {
        self.sleepers.notify_all();
        self.count.fetch_add(1, Ordering::Relaxed)
    }

    fn wait(&self, pool: &mut MutexGuard<Pool>) {
        let seen = self.count.load(Ordering::Relaxed);
        let is_quiet = || self.count.load(Ordering::Relaxed) == seen;
        MutexGuard::unlocked(pool, || {
            let start = Instant::now();
            while is_quiet() && start.elapsed() < PATIENCE {
                thread::yield_now();
            }
        });
        if is_quiet() {
            self.sleepers.wait(pool);
        }
    }
}

impl Pool {
    fn position(&self, id: usize) -> usize {
        self.jobs.iter().position(|job| job.id == id).expect("a job outlasts its helpers")
    }
}

fn run_with_helpers(helpers: usize, work: &Work) {
    let mut pool = POOL.lock();
    while pool.workers < helpers
        && thread::Builder::new().name("stablehlo-cpu".into()).spawn(help).is_ok()
    {
        pool.workers += 1;
    }
    // SAFETY: only the job and its helpers hold this reference. Nothing unwinds past the loop
    // below, which ends once the job has no helper, and the job is then removed.
    let shared = unsafe { std::mem::transmute::<&Work, &'static Work<'static>>(work) };
    let (id, flush) = (POSTED.raise(&mut pool), FloatMode::is_flushing());
    pool.jobs.push(Job { id, work: shared, flush, vacancies: helpers, helpers: 0, panic: None });
    let outcome =
        MutexGuard::unlocked(&mut pool, || panic::catch_unwind(AssertUnwindSafe(|| work(true))));
    let job = loop {
        let position = pool.position(id);
        pool.jobs[position].vacancies = 0;
        if pool.jobs[position].helpers == 0 {
            break pool.jobs.swap_remove(position);
        }
        HELPER_LEFT.wait(&mut pool);
    };
    drop(pool);
    if let Some(payload) = outcome.err().or(job.panic) {
        panic::resume_unwind(payload);
    }
}

fn help() {
    let mut pool = POOL.lock();
    loop {
        let Some(job) = pool.jobs.iter_mut().find(|job| job.vacancies > 0) else {
            POSTED.wait(&mut pool);
            continue;
        };
        (job.vacancies, job.helpers) = (job.vacancies - 1, job.helpers + 1);
        let Job { id, work, flush, .. } = *job;
        let outcome = MutexGuard::unlocked(&mut pool, || {
            let _mode = FloatMode::set(flush);
            panic::catch_unwind(AssertUnwindSafe(|| work(false)))
        });
        let position = pool.position(id);
        let job = &mut pool.jobs[position];
        (job.vacancies, job.helpers) = (0, job.helpers - 1);
        job.panic = job.panic.take().or(outcome.err());
        HELPER_LEFT.raise(&mut pool);
    }
}
