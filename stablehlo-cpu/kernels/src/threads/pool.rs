//! Threads that help callers with their work.
//!
//! The caller works too, and never waits for a helper that has claimed nothing, so a busy machine
//! or a forked process loses only the help.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::primitives::Primitives;

/// Takes items until none is left. It is told whether it is on the caller's thread.
type Work<'a> = dyn Fn(bool) + Sync + 'a;

struct Job {
    id: usize,
    work: &'static Work<'static>,
    vacancies: usize,
    helpers: usize,
    panic: Option<Box<dyn Any + Send>>,
}

pub(super) struct State {
    jobs: Vec<Job>,
    workers: usize,
}

impl State {
    pub(super) const fn new() -> Self {
        Self { jobs: Vec::new(), workers: 0 }
    }

    fn position(&self, id: usize) -> usize {
        self.jobs.iter().position(|job| job.id == id).expect("a job outlasts its helpers")
    }
}

/// A condition variable that is polled for a while first. The count changes only under the lock.
struct Signal<P: Primitives> {
    count: AtomicUsize,
    sleepers: P::Condvar,
}

impl<P: Primitives> Signal<P> {
    const fn new(sleepers: P::Condvar) -> Self {
        Self { count: AtomicUsize::new(0), sleepers }
    }

    fn raise(&self, _locked: &mut State) -> usize {
        P::notify_all(&self.sleepers);
        self.count.fetch_add(1, Ordering::Relaxed)
    }
}

pub(super) struct Pool<P: Primitives> {
    state: P::Mutex<State>,
    posted: Signal<P>,
    helper_left: Signal<P>,
}

impl<P: Primitives> Pool<P> {
    /// It is given its parts because a `const fn` cannot make them through a trait.
    pub(super) const fn new(
        state: P::Mutex<State>,
        posted: P::Condvar,
        helper_left: P::Condvar,
    ) -> Self {
        Self { state, posted: Signal::new(posted), helper_left: Signal::new(helper_left) }
    }

    /// Calls `work` here and on up to `helpers` other threads. Once all those calls have ended, it
    /// returns, or resumes the panic of one.
    pub(super) fn run(&'static self, helpers: usize, work: &Work) {
        let mut state = P::lock(&self.state);
        while state.workers < helpers && P::spawn(|| self.help()) {
            state.workers += 1;
        }
        // SAFETY: only the job and its helpers hold this reference. Nothing unwinds past the loop
        // below, which ends once the job has no helper, and the job is then removed.
        let shared = unsafe { std::mem::transmute::<&Work, &'static Work<'static>>(work) };
        let id = self.posted.raise(&mut state);
        state.jobs.push(Job { id, work: shared, vacancies: helpers, helpers: 0, panic: None });
        drop(state);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(true)));
        let mut state = P::lock(&self.state);
        let job = loop {
            let position = state.position(id);
            state.jobs[position].vacancies = 0;
            if state.jobs[position].helpers == 0 {
                break state.jobs.swap_remove(position);
            }
            state = self.wait(&self.helper_left, state);
        };
        drop(state);
        if let Some(payload) = outcome.err().or(job.panic) {
            panic::resume_unwind(payload);
        }
    }

    fn help(&self) {
        let mut state = P::lock(&self.state);
        loop {
            let Some(job) = state.jobs.iter_mut().find(|job| job.vacancies > 0) else {
                state = self.wait(&self.posted, state);
                continue;
            };
            (job.vacancies, job.helpers) = (job.vacancies - 1, job.helpers + 1);
            let Job { id, work, .. } = *job;
            drop(state);
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(false)));
            state = P::lock(&self.state);
            let position = state.position(id);
            let job = &mut state.jobs[position];
            (job.vacancies, job.helpers) = (0, job.helpers - 1);
            job.panic = job.panic.take().or(outcome.err());
            self.helper_left.raise(&mut state);
        }
    }

    fn wait<'a>(&'a self, signal: &Signal<P>, state: P::Guard<'a, State>) -> P::Guard<'a, State> {
        let seen = signal.count.load(Ordering::Relaxed);
        let is_raised = || signal.count.load(Ordering::Relaxed) != seen;
        drop(state);
        P::spin_until(is_raised);
        let state = P::lock(&self.state);
        if is_raised() { state } else { P::wait(&signal.sleepers, state) }
    }
}
