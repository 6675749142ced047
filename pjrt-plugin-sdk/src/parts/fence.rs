//! Events for fences that cannot call back.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};

use crate::{Completion, Event, Promise, Result, WorkQueue, panics, workers};

/// The pause between polls starts here whenever a fence ends, and grows by a quarter.
const SHORTEST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

/// A driver's fence `F` as a [`Client::Event`](crate::Client::Event). Cheap to clone.
///
/// It dereferences to the fence, so a stream can be made to wait for a
/// [dependency](crate::Launch::dependencies).
#[derive(Debug)]
pub struct FenceEvent<F> {
    fence: Arc<F>,
    done: Completion,
}

/// Makes events of fences that can only be polled, with one thread for any number of them. They may
/// end in any order. Cheap to clone; the thread ends after the last clone and the last fence.
///
/// It polls less often the longer nothing ends, but at least once a millisecond.
///
/// ```
/// use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
///
/// use pjrt_plugin_sdk::Event;
/// use pjrt_plugin_sdk::parts::FencePoller;
///
/// let poller = FencePoller::new("mychip-fences", |fence: &AtomicBool| Ok(fence.load(SeqCst)))?;
/// let event = poller.watch(AtomicBool::new(false));
/// event.store(true, SeqCst); // The device does this.
/// event.completion().wait()?;
/// # Ok::<(), pjrt_plugin_sdk::Error>(())
/// ```
#[derive(Debug)]
pub struct FencePoller<F>(Sender<(Arc<F>, Promise)>);

/// Makes events of fences that can only be waited on. Its thread waits for them in turn, so give
/// each stream a waiter of its own. Cheap to clone.
pub struct FenceWaiter<F> {
    queue: WorkQueue,
    wait: Arc<Wait<F>>,
}

type Wait<F> = dyn Fn(&F) -> Result<()> + Send + Sync;

impl<F: Send + Sync + 'static> FencePoller<F> {
    /// Starts a thread called `name`. `is_done` must not block. Its error or panic fails that
    /// fence's event, so give an error once the device is lost.
    pub fn new(
        name: impl Into<String>,
        is_done: impl Fn(&F) -> Result<bool> + Send + 'static,
    ) -> Result<Self> {
        let (sender, fences) = unbounded();
        workers::spawn(name.into(), move || poll(&fences, is_done))?;
        Ok(Self(sender))
    }

    /// An event that ends when `fence` does.
    pub fn watch(&self, fence: F) -> FenceEvent<F> {
        let (fence, (promise, done)) = (Arc::new(fence), Completion::pending());
        self.0.send((fence.clone(), promise)).expect("the thread lives as long as the poller");
        FenceEvent { fence, done }
    }
}

fn poll<F>(arrivals: &Receiver<(Arc<F>, Promise)>, is_done: impl Fn(&F) -> Result<bool>) {
    while let Ok(first) = arrivals.recv() {
        let (mut unfinished, mut pause) = (vec![first], SHORTEST_PAUSE);
        loop {
            for (fence, promise) in
                std::mem::take(&mut unfinished).into_iter().chain(arrivals.try_iter())
            {
                match panics::catch(|| is_done(&fence)) {
                    Ok(false) => unfinished.push((fence, promise)),
                    outcome => {
                        panics::contain(|| drop(fence));
                        promise.complete(outcome.map(drop));
                        pause = SHORTEST_PAUSE;
                    }
                }
            }
            if unfinished.is_empty() {
                break;
            }
            match arrivals.recv_timeout(pause) {
                Ok(arrival) => unfinished.push(arrival),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(pause),
            }
            pause = (pause + pause / 4).min(LONGEST_PAUSE);
        }
    }
}

impl<F: Send + Sync + 'static> FenceWaiter<F> {
    /// Starts a thread called `name`. `wait` blocks until a fence has ended. Its error or panic
    /// fails that fence's event.
    pub fn new(
        name: impl Into<String>,
        wait: impl Fn(&F) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(Self { queue: WorkQueue::new(name)?, wait: Arc::new(wait) })
    }

    /// An event that ends when `fence` and those that were watched before it have.
    pub fn watch(&self, fence: F) -> FenceEvent<F> {
        let (fence, wait) = (Arc::new(fence), self.wait.clone());
        FenceEvent { fence: fence.clone(), done: self.queue.submit(move || wait(&fence)) }
    }
}

impl<F: Send + Sync + 'static> Event for FenceEvent<F> {
    fn on_ready(&self, promise: Promise) {
        self.done.on_ready(promise);
    }

    fn completion(&self) -> Completion {
        self.done.clone()
    }
}

impl<F> Deref for FenceEvent<F> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.fence
    }
}

impl<F> Clone for FenceEvent<F> {
    fn clone(&self) -> Self {
        Self { fence: self.fence.clone(), done: self.done.clone() }
    }
}

impl<F> Clone for FencePoller<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F> Clone for FenceWaiter<F> {
    fn clone(&self) -> Self {
        Self { queue: self.queue.clone(), wait: self.wait.clone() }
    }
}

impl<F> std::fmt::Debug for FenceWaiter<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("FenceWaiter").field(&self.queue).finish()
    }
}
