//! A device's array.
//!
//! The host may write through an array's address, so that is the address of no other array. The
//! total of an all-reduce is still held once for all devices, until the host asks where one's is.

use std::sync::{Arc, OnceLock};

use pjrt_cpu_backend::HostBuffer;
use pjrt_plugin_sdk::{Buffer, Completion, HostDestination, Pending, Result};

/// Empty until the launch that produces it has run.
#[derive(Clone, Default)]
pub(crate) struct CpuBuffer(Arc<Contents>);

#[derive(Default)]
struct Contents {
    value: OnceLock<HostBuffer>,
    /// It takes the place of a shared total.
    own_copy: OnceLock<Box<HostBuffer>>,
}

/// A program's result, in memory that no write to another array can change.
pub(crate) fn safe_to_keep(result: HostBuffer) -> Result<HostBuffer> {
    if result.is_shared_total() { Ok(result) } else { result.unshared() }
}

impl CpuBuffer {
    pub(crate) fn new(value: HostBuffer) -> Self {
        Self(Arc::new(Contents { value: value.into(), own_copy: OnceLock::new() }))
    }

    pub(crate) fn ready(value: HostBuffer) -> Pending<Self> {
        Pending::ready(Self::new(value))
    }

    pub(crate) fn fill(&self, value: HostBuffer) {
        self.0.value.get_or_init(|| value);
    }

    pub(crate) fn value(&self) -> &HostBuffer {
        let own_copy = self.0.own_copy.get().map(Box::as_ref);
        own_copy.or(self.0.value.get()).expect("the SDK uses a buffer only once it is ready")
    }
}

impl Buffer for CpuBuffer {
    fn download(&self, to: HostDestination) -> Result<Completion> {
        self.value().download(to)
    }

    fn host_view(&self) -> Option<&[u8]> {
        if self.value().is_shared_total() {
            let copy = self.value().clone().unshared().ok()?;
            self.0.own_copy.get_or_init(|| copy.into());
        }
        self.value().host_view()
    }
}
