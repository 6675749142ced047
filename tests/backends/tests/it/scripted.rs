//! A backend whose work ends when the test says, and which does what else the test writes for it.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;
use pjrt_conformance::host::Api;
use pjrt_plugin_sdk::abi::PJRT_Api;
use pjrt_plugin_sdk::*;

use crate::rig::Rig;

type HostView = fn(&[u8]) -> &[u8];
type OnLaunch = fn(&Script, &mut Launch<Memory>) -> Result<()>;

/// The functions replace what the backend would do.
#[derive(Default)]
pub struct Script {
    pub kind: &'static str,
    pub attributes: NamedValues,
    /// Whether uploads and downloads go by address, and end only with [`Script::finish_oldest`].
    pub uses_dma: bool,
    pub host_view: Option<HostView>,
    pub address: Option<usize>,
    pub launch: Option<OnLaunch>,
    pub health: Health,
    /// Every launch, and with DMA every transfer.
    pub unfinished: Mutex<VecDeque<Promise>>,
    pub freed_buffers: AtomicUsize,
    pub restored: AtomicUsize,
}

thread_local! {
    static NEXT: Cell<Option<Arc<Script>>> = const { Cell::new(None) };
}

/// The client, its one device and its executables. It is stream-ordered.
#[derive(Clone)]
pub struct Scripted<const SHARES_HOST_MEMORY: bool>(Arc<Script>);

pub struct Memory(Vec<u8>, Arc<Script>);

impl Script {
    pub fn start(self) -> (Rig, Arc<Self>) {
        extern "C" fn table() -> *const PJRT_Api {
            api_table!(Scripted<false>)
        }
        self.start_with(table)
    }

    pub fn start_sharing_host_memory(self) -> (Rig, Arc<Self>) {
        extern "C" fn table() -> *const PJRT_Api {
            api_table!(Scripted<true>)
        }
        self.start_with(table)
    }

    fn start_with(self, table: extern "C" fn() -> *const PJRT_Api) -> (Rig, Arc<Self>) {
        let script = Arc::new(self);
        NEXT.set(Some(script.clone()));
        // SAFETY: the table is the SDK's.
        (Rig::with_options(unsafe { Api::from_entry(table) }, &[]), script)
    }

    /// Gives whether there was any work to finish.
    pub fn finish_oldest(&self) -> bool {
        let oldest = self.unfinished.lock().pop_front();
        oldest.map(|promise| promise.complete(Ok(()))).is_some()
    }

    fn queue(&self) -> Completion {
        let (promise, done) = Completion::pending();
        self.unfinished.lock().push_back(promise);
        done
    }
}

impl<const SHARES: bool> Client for Scripted<SHARES> {
    type Device = Self;
    type Buffer = Memory;
    type Executable = Self;
    type Event = Completion;

    const PLATFORM: &str = "scripted";
    const STREAM_ORDERED: bool = true;
    const SHARES_HOST_MEMORY: bool = SHARES;

    fn create(_: &CreateOptions) -> Result<Self> {
        Ok(Self(NEXT.take().unwrap()))
    }

    fn devices(&self) -> &[Self] {
        std::slice::from_ref(self)
    }

    fn upload(&self, from: HostArray, _: Placement) -> Result<Pending<Memory>> {
        let memory = Memory(from.to_vec()?, self.0.clone());
        if !self.0.uses_dma {
            return Ok(Pending::ready(memory));
        }
        let _address = from.as_ptr();
        Ok(Pending::new(memory, self.0.queue()))
    }

    fn compile(&self, _: &Program) -> Result<Self> {
        Ok(self.clone())
    }

    fn deserialize(&self, _: &Program, _: &[u8]) -> Result<Self> {
        self.0.restored.fetch_add(1, SeqCst);
        Ok(self.clone())
    }
}

impl<const SHARES: bool> Device for Scripted<SHARES> {
    fn kind(&self) -> &str {
        self.0.kind
    }

    fn attributes(&self) -> NamedValues {
        self.0.attributes.clone()
    }

    fn health(&self) -> Option<Health> {
        Some(self.0.health.clone())
    }
}

impl Buffer for Memory {
    fn download(&self, mut to: HostDestination) -> Result<Completion> {
        if !self.1.uses_dma {
            return Ok(to.write(&self.0).into());
        }
        let _address = to.into_raw();
        Ok(self.1.queue())
    }

    fn host_view(&self) -> Option<&[u8]> {
        self.1.host_view.map(|view| view(&self.0))
    }

    fn address(&self) -> Option<usize> {
        self.1.address.or_else(|| Some(self.host_view()?.as_ptr().expose_provenance()))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.1.freed_buffers.fetch_add(1, SeqCst);
    }
}

impl<const SHARES: bool> Executable<Self> for Scripted<SHARES> {
    /// The results are empty, so that a test can make large ones for nothing.
    fn launch(&self, _: &Self, launch: &mut Launch<Memory>) -> Result<Pending<Vec<Memory>>> {
        self.0.launch.map_or(Ok(()), |script| script(&self.0, launch))?;
        let results = launch.result_types().iter().map(|_| Memory(Vec::new(), self.0.clone()));
        Ok(Pending::new(results.collect(), self.0.queue()))
    }

    fn serialize(&self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.0.kind.into()))
    }
}
