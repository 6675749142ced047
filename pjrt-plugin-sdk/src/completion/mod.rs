//! The SDK's own event, and the promise that completes it.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use crate::sync::{Condvar, Mutex};
use crate::{Error, Result, panics, workers};

/// An event that ends once, in success or in an error. Clones are the same event.
///
/// Use it as [`Client::Event`](crate::Client::Event) unless the hardware has fences of its own.
///
/// ```
/// use pjrt_plugin_sdk::Completion;
///
/// let (promise, done) = Completion::pending();
/// std::thread::spawn(move || promise.complete(Ok(())));
/// assert_eq!(done.wait(), Ok(()));
/// ```
#[derive(Clone)]
pub struct Completion {
    /// `None` is success from the start, which costs no allocation.
    state: Option<Arc<State>>,
}

/// The right to end a [`Completion`]. Dropping it unused fails the completion.
///
/// Both are safe on any thread, a driver's callback thread included: they only wake other threads.
#[must_use = "a dropped promise fails its completion"]
pub struct Promise {
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    /// Set while `listeners` is locked.
    outcome: OnceLock<Result<()>>,
    listeners: Mutex<SmallVec<[Listener; 1]>>,
    ended: Condvar,
}

enum Listener {
    Job(Box<dyn FnOnce(Result<()>) + Send>),
    Follower(Promise),
    Join(Arc<Join>),
}

struct Join {
    members: SmallVec<[Completion; 2]>,
    unfinished: AtomicUsize,
    joined: Promise,
}

impl Completion {
    /// An event that has succeeded already. It is free to make.
    pub const fn ready() -> Self {
        Self { state: None }
    }

    /// An event that has failed already.
    pub fn failed(error: Error) -> Self {
        Self { state: Some(Arc::new(State { outcome: Err(error).into(), ..State::default() })) }
    }

    /// An unfinished event, and the promise that ends it.
    pub fn pending() -> (Promise, Self) {
        let state = Arc::new(State::default());
        (Promise { state: state.clone() }, Self { state: Some(state) })
    }

    /// An event that ends when all of `events` have, with the error of the first that failed.
    pub fn all(events: impl IntoIterator<Item = Self>) -> Self {
        let mut awaited = events.into_iter().filter(|event| !event.has_succeeded());
        let Some(first) = awaited.next() else { return Self::ready() };
        let Some(second) = awaited.next() else { return first };
        Self::join([first, second].into_iter().chain(awaited).collect())
    }

    fn join(members: SmallVec<[Self; 2]>) -> Self {
        let (joined, all) = Self::pending();
        let join = Arc::new(Join { unfinished: members.len().into(), members, joined });
        for member in &join.members {
            if member.listen(Listener::Join(join.clone())).is_some()
                && let Some(outcome) = join.count_one()
            {
                end(&join.joined.state, outcome);
            }
        }
        all
    }

    /// How the event ended, or `None` if it has not.
    #[inline]
    pub fn outcome(&self) -> Option<Result<()>> {
        self.state.as_ref().map_or(Some(Ok(())), |state| state.outcome.get().cloned())
    }

    /// Whether the event has ended, in either way.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.state.as_ref().is_none_or(|state| state.outcome.get().is_some())
    }

    /// Blocks until the event ends.
    pub fn wait(&self) -> Result<()> {
        let Some(state) = &self.state else { return Ok(()) };
        let mut listeners = state.listeners.lock();
        loop {
            match state.outcome.get() {
                Some(outcome) => return outcome.clone(),
                None => state.ended.wait(&mut listeners),
            }
        }
    }

    /// Runs `job` with the outcome: here and now if the event has ended, and otherwise on an SDK
    /// thread, never on the thread that completes it. The job may block.
    pub fn then(&self, job: impl FnOnce(Result<()>) + Send + 'static) {
        if let Some(outcome) = self.outcome() {
            job(outcome);
        } else if let Some((Listener::Job(job), outcome)) =
            self.listen(Listener::Job(Box::new(job)))
        {
            job(outcome);
        }
    }

    /// Puts off dropping `value` until the event has ended.
    pub fn keep_alive(&self, value: impl Send + 'static) {
        self.then(move |_| drop(value));
    }

    /// Completes `promise` as this event ends, on the thread that ends it.
    pub(crate) fn forward_to(&self, promise: Promise) {
        if let Some((Listener::Follower(promise), outcome)) =
            self.listen(Listener::Follower(promise))
        {
            promise.complete(outcome);
        }
    }

    /// Blocks until the event ends, and gives `None` if that takes longer than `timeout`.
    pub(crate) fn wait_for(&self, timeout: Duration) -> Option<Result<()>> {
        let (Some(state), Some(deadline)) = (&self.state, Instant::now().checked_add(timeout))
        else {
            return Some(self.wait());
        };
        let mut listeners = state.listeners.lock();
        while state.outcome.get().is_none() && Instant::now() < deadline {
            state.ended.wait_until(&mut listeners, deadline);
        }
        self.outcome()
    }

    #[inline]
    pub(crate) fn has_succeeded(&self) -> bool {
        self.state.as_ref().is_none_or(|state| matches!(state.outcome.get(), Some(Ok(()))))
    }

    /// Fails the event ahead of its promise, unless it has ended.
    pub(crate) fn abort(&self, error: Error) {
        if let Some(state) = &self.state {
            end(state, Err(error));
        }
    }

    /// Gives the listener back, with the outcome, if the event has ended.
    fn listen(&self, listener: Listener) -> Option<(Listener, Result<()>)> {
        let Some(state) = &self.state else { return Some((listener, Ok(()))) };
        let mut listeners = state.listeners.lock();
        match state.outcome.get() {
            Some(outcome) => Some((listener, outcome.clone())),
            None => {
                listeners.push(listener);
                None
            }
        }
    }
}

impl From<Result<()>> for Completion {
    fn from(outcome: Result<()>) -> Self {
        outcome.map_or_else(Self::failed, |()| Self::ready())
    }
}

impl Promise {
    /// Ends the completion.
    pub fn complete(self, outcome: Result<()>) {
        end(&self.state, outcome);
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        if self.state.outcome.get().is_none() {
            let error = panics::in_progress().unwrap_or_else(|| {
                Error::internal("the backend dropped a promise without completing it")
            });
            end(&self.state, Err(error));
        }
    }
}

impl Join {
    /// Counts a member as ended, and gives the joint outcome if it was the last.
    fn count_one(&self) -> Option<Result<()>> {
        (self.unfinished.fetch_sub(1, Ordering::AcqRel) == 1)
            .then(|| self.members.iter().filter_map(Completion::outcome).collect())
    }
}

/// Ends `state` and all that merely follows it, in a loop so that a long chain needs no stack.
fn end(state: &State, outcome: Result<()>) {
    let mut to_tell = SmallVec::<[(Listener, Result<()>); 2]>::new();
    let settle = |state: &State, outcome: Result<()>, to_tell: &mut SmallVec<_>| {
        let mut listeners = state.listeners.lock();
        if state.outcome.set(outcome.clone()).is_ok() {
            // Reversed, so that popping tells them in the order in which they came.
            to_tell.extend(listeners.drain(..).rev().map(|listener| (listener, outcome.clone())));
            drop(listeners);
            state.ended.notify_all();
        }
    };
    settle(state, outcome, &mut to_tell);
    while let Some((listener, outcome)) = to_tell.pop() {
        match listener {
            Listener::Job(job) => workers::submit(move || job(outcome)),
            Listener::Follower(promise) => settle(&promise.state, outcome, &mut to_tell),
            Listener::Join(join) => {
                if let Some(outcome) = join.count_one() {
                    settle(&join.joined.state, outcome, &mut to_tell);
                }
            }
        }
    }
}

impl fmt::Debug for Completion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Completion").field(&self.outcome()).finish()
    }
}

impl fmt::Debug for Promise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Promise").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
