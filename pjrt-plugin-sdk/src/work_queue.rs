//! A thread that does a device's work in order.

use std::fmt;
// Unlike crossbeam's, its receiver sleeps at once. Spinning would take a core from another device.
use std::sync::mpsc::{Sender, channel};

use crate::{Completion, Result, panics, workers};

/// Runs jobs one after another, on a thread of its own.
///
/// It turns a driver's blocking calls into asynchronous ones. Dropping it waits for nothing: the
/// thread finishes the queued jobs and ends.
///
/// ```
/// use pjrt_plugin_sdk::WorkQueue;
///
/// let queue = WorkQueue::new("mychip-0")?;
/// let crashed = queue.submit(|| panic!("bad kernel"));
/// let next = queue.submit(|| Ok(()));
/// assert!(crashed.wait().unwrap_err().message().contains("bad kernel"));
/// assert_eq!(next.wait(), Ok(()));
/// # Ok::<(), pjrt_plugin_sdk::Error>(())
/// ```
#[derive(Clone)]
pub struct WorkQueue(Sender<Box<dyn FnOnce() + Send>>);

impl WorkQueue {
    /// Starts the thread. Profiles and debuggers show `name`.
    pub fn new(name: impl Into<String>) -> Result<Self> {
        let (sender, jobs) = channel::<Box<dyn FnOnce() + Send>>();
        workers::spawn(name.into(), move || jobs.into_iter().for_each(panics::contain))?;
        Ok(Self(sender))
    }

    /// Queues `job`, and gives the event of its outcome. A panic fails only that event.
    pub fn submit(&self, job: impl FnOnce() -> Result<()> + Send + 'static) -> Completion {
        let (promise, done) = Completion::pending();
        self.detach(move || promise.complete(panics::catch(job)));
        done
    }

    pub(crate) fn detach(&self, job: impl FnOnce() + Send + 'static) {
        self.0.send(Box::new(job)).expect("the thread lives as long as the queue");
    }
}

impl fmt::Debug for WorkQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorkQueue").finish_non_exhaustive()
    }
}
