use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parking_lot::Mutex;
use stablehlo_ir::{Module, Op};

use crate::{Code, Completion, Error, Promise, Result};

/// Carries the values of `stablehlo.send` and `stablehlo.recv` ops that are host transfers. This
/// is how `jax.debug.print` and `jax.pure_callback` run.
///
/// Both methods run the host's code, often Python, on the calling thread, so never call them from
/// a driver's callback. An error from either fails the launch, whatever the backend returns.
/// Values are laid out as in a [`HostArray`](crate::HostArray).
#[derive(Clone)]
pub struct HostChannels(Option<Arc<Mutex<Option<Arc<Open>>>>>);

/// The callbacks that a host gave for one device of one execution.
pub(crate) trait HostCallbacks: Send + Sync {
    /// `None` if the host has no such channel.
    fn send(&self, channel: i64, value: Bytes) -> Option<Result<()>>;
    fn receive(&self, channel: i64, size: usize) -> Option<Result<Bytes>>;
}

/// The sizes in bytes of the values that a program sends to the host, by channel.
#[derive(Default)]
pub(crate) struct SendSizes(HashMap<i64, Vec<usize>>);

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// Whether a launch is waiting for this thread, which runs the host's code for it.
pub(crate) fn is_in_host_callback() -> bool {
    IN_CALLBACK.get()
}

impl SendSizes {
    pub(crate) fn of(module: &Module) -> Self {
        let mut sizes = HashMap::<_, Vec<_>>::new();
        for operation in module.walk().map(|id| &module[id]) {
            if let Op::Send(transfer) = operation.op() {
                let types = operation.operands().iter().map(|&value| module.ty(value));
                let sent = types.filter_map(|ty| Some(ty.as_tensor()?.byte_size()));
                sizes.entry(transfer.channel_id).or_default().extend(sent);
            }
        }
        Self(sizes)
    }

    /// A host reads as many bytes as the program says, however few it is given.
    pub(crate) fn check(&self, channel: i64, size: usize) -> Result<()> {
        match self.0.get(&channel).filter(|sizes| !sizes.is_empty()) {
            Some(sizes) if !sizes.contains(&size) => Err(Error::internal(format_args!(
                "the backend sent {size} bytes on channel {channel}, where the program sends {}",
                sizes[0]
            ))),
            _ => Ok(()),
        }
    }
}

/// Shared by the calls in progress, so that its drop means that the last has returned.
struct Open {
    callbacks: Box<dyn HostCallbacks>,
    first_error: OnceLock<Error>,
    closed: Option<(Promise, Completion)>,
}

impl HostChannels {
    pub(crate) fn new(callbacks: impl HostCallbacks + 'static) -> Self {
        let open = Open {
            callbacks: Box::new(callbacks),
            first_error: OnceLock::new(),
            closed: Some(Completion::pending()),
        };
        Self(Some(Arc::new(Mutex::new(Some(Arc::new(open))))))
    }

    pub(crate) const fn none() -> Self {
        Self(None)
    }

    pub(crate) fn exists(&self) -> bool {
        self.0.is_some()
    }

    /// Gives the host one value on `channel`, and blocks while it reacts.
    pub fn send(&self, channel: i64, value: Bytes) -> Result<()> {
        self.call(channel, |callbacks| callbacks.send(channel, value))
    }

    /// Blocks until the host has supplied a value of `size` bytes on `channel`.
    pub fn receive(&self, channel: i64, size: usize) -> Result<Bytes> {
        self.call(channel, |callbacks| callbacks.receive(channel, size))
    }

    /// The host frees its callbacks once a launch has ended, so the end that it is told of must
    /// come after the last call to them.
    pub(crate) fn close_after(&self, launch: Completion) -> Completion {
        let Some(slot) = self.0.clone() else { return launch };
        let closed = slot.lock().as_ref().and_then(|open| Some(open.closed.as_ref()?.1.clone()));
        launch.then(move |_| {
            let open = slot.lock().take();
            drop(open);
        });
        Completion::all(closed.into_iter().chain([launch]))
    }

    fn call<T>(
        &self,
        channel: i64,
        call: impl FnOnce(&dyn HostCallbacks) -> Option<Result<T>>,
    ) -> Result<T> {
        let unknown = || {
            Error::new(
                Code::NotFound,
                format_args!("the host gave no callback for channel {channel}"),
            )
        };
        let open = self.0.as_ref().ok_or_else(unknown)?.lock().clone();
        let open = open.ok_or_else(|| Error::failed_precondition("the launch has ended"))?;
        // After a failed send a host still answers the matching receive, with junk.
        if let Some(error) = open.first_error.get() {
            return Err(error.clone());
        }
        let was_in_callback = IN_CALLBACK.replace(true);
        let outcome = call(&*open.callbacks).unwrap_or_else(|| Err(unknown()));
        IN_CALLBACK.set(was_in_callback);
        outcome.map_err(|error| open.first_error.get_or_init(|| error).clone())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if let Some((promise, _)) = self.closed.take() {
            promise.complete(self.first_error.take().map_or(Ok(()), Err));
        }
    }
}
