//! The wrapper's client.

use std::sync::Arc;

use pjrt_plugin_sdk::{
    Client, Cluster, Completion, CreateOptions, Device, DeviceMemory, Error, HostArray, Inbox,
    MemoryKind, NamedValues, Pending, Placement, Program, Result, TensorType, Topology, Transport,
    WorkQueue,
};

use crate::artifact::Artifacts;
use crate::compiled::{Backend, Compiled};
use crate::datum::Datum;
use crate::link::Link;
use crate::plan::{self, Abilities, Grain};
use crate::report::Report;
use crate::settings::{STRICT_VARIABLE, Settings};
use crate::{FallbackBuffer, FallbackExecutable, HostBuffer, PartialClient};

/// The backend `C`, made whole: what it does not take runs on the host's CPU.
///
/// Export this in place of `C`, as `export_plugin!(WithFallback<MyClient>)`. It has the devices of
/// `C`, and calls `C` by the rules of the SDK's traits. Each device gets a thread that goes through
/// its launches in order; transfers do not use that thread.
pub struct WithFallback<C: PartialClient> {
    pub(crate) lanes: Vec<Lane<C>>,
    backend: Arc<Backend<C>>,
}

pub(crate) struct Lane<C> {
    pub(crate) queue: WorkQueue,
    pub(crate) link: Arc<Link<C>>,
}

type PendingBuffer<C> = Pending<FallbackBuffer<C>>;

impl<C: PartialClient> WithFallback<C> {
    /// The wrapped backend.
    pub fn inner(&self) -> &C {
        &self.backend.client
    }

    /// Whether a new array goes to the backend. The host's kinds of memory are the wrapper's.
    fn goes_to_device(&self, ty: &TensorType, to: Placement) -> Result<bool> {
        let (is_for_device, is_held) = (to.memory() == MemoryKind::Device, self.inner().holds(ty));
        if is_for_device && !is_held && self.backend.settings.strict {
            return Err(Error::unimplemented(format_args!(
                "{} cannot hold a {ty}, and {STRICT_VARIABLE} forbids keeping it on the host",
                C::PLATFORM
            )));
        }
        Ok(is_for_device && is_held)
    }

    fn on_host(&self, array: HostBuffer, at: Placement) -> PendingBuffer<C> {
        Pending::ready(self.wrap(Datum::on_host(array.0, None), at))
    }

    fn on_device(
        &self,
        ty: TensorType,
        pending: Pending<C::Buffer, C::Event>,
        at: Placement,
    ) -> PendingBuffer<C> {
        let resident = self.lanes[at.device()].link.adopt(ty, pending);
        let defined = resident.defined.clone();
        Pending::new(self.wrap(Datum::on_device(resident), at), defined)
    }

    fn wrap(&self, datum: Arc<Datum<C>>, at: Placement) -> FallbackBuffer<C> {
        FallbackBuffer::new(Arc::new(datum.into()), at.memory(), &self.lanes[at.device()].link)
    }

    fn compile_with(&self, program: &Program, stored: &Artifacts) -> Result<FallbackExecutable<C>> {
        let Settings { report, check, .. } = &self.backend.settings;
        let grain = Grain {
            host_ops: report.is_some(),
            unrepeatable_ops: check.is_some(),
            device_ops: false,
        };
        Compiled::new(&self.backend, program, grain, stored).map(FallbackExecutable)
    }
}

impl<C: PartialClient> Client for WithFallback<C> {
    type Device = C::Device;
    type Buffer = FallbackBuffer<C>;
    type Executable = FallbackExecutable<C>;
    type Event = Completion;

    const PLATFORM: &str = C::PLATFORM;
    const STREAM_ORDERED: bool = C::STREAM_ORDERED;
    const SHARES_HOST_MEMORY: bool = C::SHARES_HOST_MEMORY;
    // `STABLEHLO_VERSIONS` stays whole: the SDK reads the program, and writes the pieces for `C`.

    fn create(options: &CreateOptions) -> Result<Self> {
        let settings = Settings::read(options)?;
        let report = settings.report.clone().map(|path| Report::create(C::PLATFORM, path));
        let report = report.transpose()?.map(Arc::new);
        let client = Arc::new(C::create(options)?);
        let lanes = client.devices().iter().enumerate().map(|(index, device)| {
            let (client, report) = (client.clone(), report.clone());
            Ok(Lane {
                queue: WorkQueue::new(format!("fallback-{index}"))?,
                link: Arc::new(Link { client, device: index, health: device.health(), report }),
            })
        });
        let lanes = lanes.collect::<Result<_>>()?;
        settings.announce(C::PLATFORM);
        let backend = Backend { custom_calls: client.custom_calls(), settings, client };
        Ok(Self { lanes, backend: backend.into() })
    }

    fn devices(&self) -> &[C::Device] {
        self.inner().devices()
    }

    fn upload(&self, from: HostArray, to: Placement) -> Result<PendingBuffer<C>> {
        let ty = from.tensor_type().clone();
        Ok(match self.goes_to_device(&ty, to)? {
            true => self.on_device(ty, self.inner().upload(from, to)?, to),
            false => self.on_host(HostBuffer::from_array(from)?, to),
        })
    }

    fn allocate(&self, ty: &TensorType, to: Placement) -> Result<PendingBuffer<C>> {
        Ok(match self.goes_to_device(ty, to)? {
            true => self.on_device(ty.clone(), self.inner().allocate(ty, to)?, to),
            false => self.on_host(HostBuffer::zeros(ty)?, to),
        })
    }

    fn copy(&self, from: &FallbackBuffer<C>, to: Placement) -> Result<PendingBuffer<C>> {
        let resident = from.resident().filter(|_| to.memory() == MemoryKind::Device);
        let resident = resident.ok_or_else(|| Error::unimplemented("one end is on the host"))?;
        Ok(self.on_device(resident.ty.clone(), self.inner().copy(resident.buffer(), to)?, to))
    }

    fn view(&self, memory: DeviceMemory, at: Placement) -> Result<PendingBuffer<C>> {
        let ty = memory.tensor_type().clone();
        if !self.goes_to_device(&ty, at)? {
            let (platform, kind) = (C::PLATFORM, at.memory());
            return Err(Error::unimplemented(format_args!(
                "{platform} cannot view a {ty} in {kind} memory"
            )));
        }
        Ok(self.on_device(ty, self.inner().view(memory, at)?, at))
    }

    fn compile(&self, program: &Program) -> Result<FallbackExecutable<C>> {
        self.compile_with(program, &Artifacts::default())
    }

    fn deserialize(&self, program: &Program, artifact: &[u8]) -> Result<FallbackExecutable<C>> {
        self.compile_with(program, &Artifacts::decode(artifact)?)
    }

    fn connect(&self, cluster: &Cluster, inbox: Inbox) -> Result<Option<Box<dyn Transport>>> {
        self.inner().connect(cluster, inbox)
    }

    fn driver_version(&self) -> Option<String> {
        let driver = self.inner().driver_version().map(|version| version + " ");
        Some(driver.unwrap_or_default() + "with host fallback")
    }

    fn attributes() -> NamedValues {
        C::attributes().with("host_fallback", true)
    }

    fn topology(name: &str, options: &NamedValues) -> Result<Topology> {
        C::topology(name, options)
    }

    fn compile_ahead(program: &Program, topology: &Topology) -> Result<Option<Vec<u8>>> {
        let abilities = Abilities { takes: &|op| C::takes_ahead(op, topology), holds: &|_| true };
        let plan = plan::plan(program.per_device()?.module(), abilities, Grain::default())?;
        let mut artifacts = Artifacts::default();
        for piece in plan.device_pieces {
            let piece = program.piece(piece.module, *C::STABLEHLO_VERSIONS.end())?;
            artifacts.insert(&piece, C::compile_ahead(&piece, topology)?);
        }
        Ok(artifacts.encode())
    }
}
