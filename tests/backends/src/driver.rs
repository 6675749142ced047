//! A make-believe driver, as strict as a real one: memory is known only by a handle and is gone
//! once freed, streams run in order and carry on after a failure, and fences call back on them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex};
use pjrt_cpu_backend::HostBuffer;
use pjrt_plugin_sdk::{Error, Event, Promise, Result, TensorType, WorkQueue};

const THREAD_NAME: &str = "test-driver";

pub(crate) fn is_driver_thread() -> bool {
    std::thread::current().name() == Some(THREAD_NAME)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Handle(u64);

#[derive(Default)]
pub(crate) struct Memory {
    blocks: Mutex<HashMap<Handle, HostBuffer>>,
    allocations: AtomicU64,
}

impl Memory {
    pub(crate) fn allocate(&self, ty: &TensorType) -> Result<Handle> {
        let (handle, block) =
            (Handle(self.allocations.fetch_add(1, Relaxed)), HostBuffer::zeros(ty)?);
        self.blocks.lock().insert(handle, block);
        Ok(handle)
    }

    pub(crate) fn free(&self, handle: Handle) {
        self.blocks.lock().remove(&handle);
    }

    pub(crate) fn read(&self, handle: Handle) -> Result<HostBuffer> {
        self.blocks.lock().get(&handle).cloned().ok_or_else(use_after_free)
    }

    pub(crate) fn write(&self, handle: Handle, value: HostBuffer) -> Result<()> {
        self.blocks.lock().get_mut(&handle).map(|block| *block = value).ok_or_else(use_after_free)
    }
}

fn use_after_free() -> Error {
    Error::internal("the device used memory after it was freed")
}

pub(crate) struct Stream(WorkQueue);

impl Stream {
    pub(crate) fn new() -> Result<Self> {
        WorkQueue::new(THREAD_NAME).map(Self)
    }

    pub(crate) fn enqueue(&self, command: impl FnOnce() -> Result<()> + Send + 'static) -> Fence {
        let fence = Fence::default();
        let signal = fence.clone();
        self.0.submit(move || {
            signal.signal(command());
            Ok(())
        });
        fence
    }
}

/// The driver's event.
#[derive(Clone, Default)]
pub struct Fence(Arc<(Mutex<FenceState>, Condvar)>);

#[derive(Default)]
struct FenceState {
    outcome: Option<Result<()>>,
    listeners: Vec<Promise>,
}

impl Fence {
    /// Blocks a stream. As on hardware, it does not learn whether the work succeeded.
    pub(crate) fn synchronize(&self) {
        let (state, signalled) = &*self.0;
        signalled.wait_while(&mut state.lock(), |state| state.outcome.is_none());
    }

    fn signal(&self, outcome: Result<()>) {
        let (state, signalled) = &*self.0;
        let mut state = state.lock();
        state.listeners.drain(..).for_each(|promise| promise.complete(outcome.clone()));
        state.outcome = Some(outcome);
        signalled.notify_all();
    }
}

impl Event for Fence {
    fn on_ready(&self, promise: Promise) {
        let mut state = self.0.0.lock();
        match &state.outcome {
            Some(outcome) => promise.complete(outcome.clone()),
            None => state.listeners.push(promise),
        }
    }
}
