//! The threads that run whatever follows an event: host callbacks and launches that had to wait.
//!
//! Any job may block, even on a later job, so the pool grows whenever its queue stands still.
//! The threads are detached: nothing ever waits for one to end.

use std::collections::VecDeque;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::panics;

/// Threads that are started without delay, and kept.
const STANDING_THREADS: usize = 4;
/// How long the queue may stand still, for each running thread, before another is added.
const STALL_PER_THREAD: Duration = Duration::from_millis(1);
const SPARE_THREAD_LIFETIME: Duration = Duration::from_secs(2);
/// A synchronous backend runs whole programs here, so give it what a main thread has.
const STACK_BYTES: usize = 8 << 20;

struct Pool {
    queue: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    idle: usize,
    jobs_started: u64,
    watched: bool,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    queue: VecDeque::new(),
    threads: 0,
    idle: 0,
    jobs_started: 0,
    watched: false,
});
static JOB_QUEUED: Condvar = Condvar::new();

/// Runs `job` soon, on another thread.
pub(crate) fn submit(job: impl FnOnce() + Send + 'static) {
    #[cfg(test)]
    if cfg!(test) {
        return drop(shuttle::thread::spawn(job));
    }
    let mut pool = POOL.lock();
    pool.queue.push_back(Box::new(job));
    if pool.queue.len() <= pool.idle {
        drop(pool);
        JOB_QUEUED.notify_one();
    } else if pool.threads < STANDING_THREADS {
        add_worker(&mut pool);
    } else if !pool.watched {
        pool.watched = spawn("pjrt-watch".into(), watch).is_ok();
    }
}

/// Starts a detached SDK thread.
pub(crate) fn spawn(name: String, body: impl FnOnce() + Send + 'static) -> crate::Result<()> {
    match thread::Builder::new().name(name).stack_size(STACK_BYTES).spawn(body) {
        Ok(_detached) => Ok(()),
        Err(error) => {
            tracing::error!("cannot start a thread: {error}");
            Err(crate::Error::resource_exhausted(format_args!("cannot start a thread: {error}")))
        }
    }
}

fn add_worker(pool: &mut Pool) {
    pool.threads += usize::from(spawn("pjrt-worker".into(), work).is_ok());
}

fn work() {
    let mut pool = POOL.lock();
    loop {
        while let Some(job) = pool.queue.pop_front() {
            pool.jobs_started += 1;
            MutexGuard::unlocked(&mut pool, || panics::contain(job));
        }
        pool.idle += 1;
        let expired = if pool.threads > STANDING_THREADS {
            JOB_QUEUED.wait_for(&mut pool, SPARE_THREAD_LIFETIME).timed_out()
        } else {
            JOB_QUEUED.wait(&mut pool);
            false
        };
        pool.idle -= 1;
        if expired && pool.queue.is_empty() && pool.threads > STANDING_THREADS {
            pool.threads -= 1;
            return;
        }
    }
}

fn watch() {
    let mut pool = POOL.lock();
    while !pool.queue.is_empty() {
        let (started_before, stall) = (pool.jobs_started, STALL_PER_THREAD * pool.threads as u32);
        MutexGuard::unlocked(&mut pool, || thread::sleep(stall));
        if pool.jobs_started == started_before && !pool.queue.is_empty() {
            add_worker(&mut pool);
        }
    }
    pool.watched = false;
}
