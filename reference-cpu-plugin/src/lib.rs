//! The reference PJRT plugin: the SDK's traits over `stablehlo-cpu`.
//!
//! Each device is a thread with a queue. A launch returns at once with empty buffers, which that
//! thread fills. Transfers are plain copies on the caller's thread, so they never wait for a device.

#![forbid(unsafe_code)]

use std::sync::{Arc, OnceLock};

use pjrt_host_fallback::{CustomCalls, HostBuffer, HostProgram};
use pjrt_plugin_sdk::{
    Argument, Buffer, Client, Completion, CreateOptions, Device, Error, Executable, HostArray,
    HostDestination, Launch, NamedValues, Pending, Placement, Program, Result, TensorType,
    WorkQueue, tracing,
};

pjrt_plugin_sdk::export_plugin!(CpuClient);

const DEFAULT_DEVICE_COUNT: i64 = 4;
/// Each device is a thread, and another if it runs collectives.
const MAX_DEVICE_COUNT: i64 = 4096;

struct CpuClient {
    devices: Vec<CpuDevice>,
}

impl Client for CpuClient {
    type Device = CpuDevice;
    type Buffer = CpuBuffer;
    type Executable = CpuExecutable;
    type Event = Completion;

    const PLATFORM: &str = "refcpu";
    const SHARES_HOST_MEMORY: bool = true;

    fn create(options: &CreateOptions) -> Result<Self> {
        let (option, variable) = ("cpu_device_count", "REFCPU_DEVICE_COUNT");
        let count =
            options.setting(option, variable, NamedValues::int)?.unwrap_or(DEFAULT_DEVICE_COUNT);
        if !(1..=MAX_DEVICE_COUNT).contains(&count) {
            let message =
                format!("{option} or {variable} must be 1 to {MAX_DEVICE_COUNT}, not {count}");
            return Err(Error::invalid_argument(message));
        }
        let device = |index| Ok(CpuDevice { queue: WorkQueue::new(format!("refcpu-{index}"))? });
        Ok(Self { devices: (0..count).map(device).collect::<Result<_>>()? })
    }

    fn devices(&self) -> &[CpuDevice] {
        &self.devices
    }

    fn upload(&self, from: HostArray, _: Placement) -> Result<Pending<CpuBuffer>> {
        HostBuffer::from_array(from).map(CpuBuffer::ready)
    }

    fn allocate(&self, ty: &TensorType, _: Placement) -> Result<Pending<CpuBuffer>> {
        HostBuffer::zeros(ty).map(CpuBuffer::ready)
    }

    fn copy(&self, from: &CpuBuffer, _: Placement) -> Result<Pending<CpuBuffer>> {
        from.value().clone().unshared().map(CpuBuffer::ready)
    }

    fn compile(&self, program: &Program) -> Result<CpuExecutable> {
        let program = HostProgram::compile(program.per_device()?.module(), &CustomCalls::new())?;
        Ok(CpuExecutable { program })
    }
}

struct CpuDevice {
    queue: WorkQueue,
}

impl Device for CpuDevice {
    fn kind(&self) -> &str {
        "refcpu"
    }
}

/// Empty until the launch that produces it has run.
#[derive(Clone, Default)]
struct CpuBuffer(Arc<OnceLock<HostBuffer>>);

impl CpuBuffer {
    fn ready(value: HostBuffer) -> Pending<Self> {
        Pending::ready(Self(Arc::new(value.into())))
    }

    fn value(&self) -> &HostBuffer {
        self.0.get().expect("the SDK uses a buffer only once it is ready")
    }
}

impl Buffer for CpuBuffer {
    fn download(&self, to: HostDestination) -> Result<Completion> {
        self.value().download(to)
    }

    fn host_view(&self) -> Option<&[u8]> {
        self.value().host_view()
    }
}

struct CpuExecutable {
    program: HostProgram,
}

impl Executable<CpuClient> for CpuExecutable {
    fn launch(
        &self,
        client: &CpuClient,
        launch: &mut Launch<CpuBuffer>,
    ) -> Result<Pending<Vec<CpuBuffer>>> {
        // A donated buffer is dropped here, which leaves its memory to the program alone.
        let value_of = |argument: Argument<CpuBuffer>| argument.value().clone();
        let arguments: Vec<_> = launch.take_arguments().into_iter().map(value_of).collect();
        let results: Vec<_> = launch.result_types().iter().map(|_| CpuBuffer::default()).collect();

        let (program, context, to_fill) =
            (self.program.clone(), launch.context().clone(), results.clone());
        let launch_span = tracing::Span::current();
        let done = client.devices[context.device()].queue.submit(move || {
            let _span = tracing::info_span!(parent: &launch_span, "run").entered();
            for (buffer, value) in to_fill.iter().zip(program.run(arguments, &context)?) {
                buffer.0.get_or_init(|| value);
            }
            Ok(())
        });
        Ok(Pending::new(results, done))
    }
}
