//! A test's window into a client that it created through the C API.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::{Condvar, Mutex};
use pjrt_plugin_sdk::{Code, CreateOptions, Error, Health, Inbox, NamedValues, Result};

static PROBES: Mutex<BTreeMap<i64, Arc<Probe>>> = Mutex::new(BTreeMap::new());

/// How a trait method misbehaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It panics.
    Panic,
    /// It returns an error.
    Error,
    /// It succeeds, but leaves its destination unwritten, a result out, or its promise unkept.
    Abandon,
}

/// What an [`Observed`](crate::Observed) client has seen, and what it is to do next.
#[derive(Default)]
pub struct Probe {
    /// The buffers that exist.
    pub live_buffers: AtomicUsize,
    /// The arguments that launches were given as their own.
    pub donated_arguments: AtomicUsize,
    /// The launches that were given unfinished events to follow.
    pub launches_with_dependencies: AtomicUsize,
    /// The copies and downloads that were given an unfinished event to follow.
    pub transfers_with_producers: AtomicUsize,
    /// The uploads and downloads.
    pub host_transfers: AtomicUsize,
    /// The executables that were restored from an artifact.
    pub restored: AtomicUsize,
    /// Set when the client is dropped.
    pub client_dropped: AtomicBool,
    /// Set if the SDK ever called the backend on a driver's thread.
    pub called_on_driver_thread: AtomicBool,
    /// The health of device 0.
    pub health: Health,
    /// The other process of a job of two. With it, the client brings a transport of its own.
    pub peer: OnceLock<Weak<Probe>>,
    pub(crate) inbox: OnceLock<Inbox>,
    fault: Mutex<Option<(String, Fault)>>,
    released: Mutex<bool>,
    release_changed: Condvar,
}

impl Probe {
    /// A probe, and the value of the create option `probe` that attaches it to a client.
    pub fn register() -> (Arc<Self>, i64) {
        static NEXT: AtomicI64 = AtomicI64::new(0);
        let (probe, id) = (Arc::<Self>::default(), NEXT.fetch_add(1, SeqCst));
        PROBES.lock().insert(id, probe.clone());
        (probe, id)
    }

    /// The registered probe, or else one that has the fault in `TEST_FAULT`, as `launch:panic`.
    pub(crate) fn of(options: &CreateOptions) -> Result<Arc<Self>> {
        if let Some(id) = options.int("probe")? {
            return Ok(PROBES.lock()[&id].clone());
        }
        let probe = Arc::<Self>::default();
        let read = |values: &NamedValues, name: &str| Ok(values.string(name)?.map(String::from));
        if let Some(fault) = options.setting("fault", "TEST_FAULT", read)? {
            match fault.split_once(':') {
                Some((method, "panic")) => probe.plant(method, Fault::Panic),
                Some((method, "error")) => probe.plant(method, Fault::Error),
                Some((method, "abandon")) => probe.plant(method, Fault::Abandon),
                _ => return Err(Error::invalid_argument(format_args!("unknown fault {fault}"))),
            }
        }
        Ok(probe)
    }

    /// Makes the next call of `method` misbehave.
    pub fn plant(&self, method: &str, fault: Fault) {
        *self.fault.lock() = Some((method.to_owned(), fault));
    }

    /// Whether the planted fault has happened.
    pub fn has_fired(&self) -> bool {
        self.fault.lock().is_none()
    }

    /// Lets every `test_hold` custom call go on, now and later.
    pub fn release(&self) {
        *self.released.lock() = true;
        self.release_changed.notify_all();
    }

    pub(crate) fn wait_for_release(&self) {
        self.release_changed.wait_while(&mut self.released.lock(), |released| !*released);
    }

    /// Called first in every method. Gives whether it is to abandon its work.
    pub(crate) fn enter(&self, method: &str) -> Result<bool> {
        if crate::driver::is_driver_thread() {
            self.called_on_driver_thread.store(true, SeqCst);
        }
        let fault = self.fault.lock().take_if(|(planted, _)| planted == method);
        match fault {
            None => Ok(false),
            Some((_, Fault::Abandon)) => Ok(true),
            Some((_, Fault::Error)) => {
                Err(Error::new(Code::DataLoss, format_args!("planted in {method}")))
            }
            Some((_, Fault::Panic)) => panic!("planted in {method}"),
        }
    }

    /// [`enter`](Self::enter), for a method that has no error to return.
    pub(crate) fn enter_infallible(&self, method: &str) -> bool {
        self.enter(method).unwrap_or_else(|error| panic!("{}", error.message()))
    }
}
