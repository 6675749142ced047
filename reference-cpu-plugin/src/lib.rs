//! The reference PJRT plugin: the SDK's traits over `stablehlo-cpu`.
//!
//! Each device is a thread with a queue. A launch returns at once with empty buffers, which that
//! thread fills. Transfers, collectives, and programs too brief to be worth the queue, run on the
//! caller's thread.

#![forbid(unsafe_code)]

mod buffer;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use pjrt_cpu_backend::{CustomCalls, HostBuffer, HostOptions, HostProgram, HostValue};
use pjrt_plugin_sdk::{
    Argument, Client, Completion, CreateOptions, Description, Device, Error, Executable, HostArray,
    Launch, LaunchContext, NamedValues, Pending, Placement, Program, Result, TensorType, Topology,
    WorkQueue, tracing,
};

use self::buffer::CpuBuffer;

pjrt_plugin_sdk::export_plugin!(CpuClient);

const DEFAULT_DEVICE_COUNT: usize = 4;
/// For devices too, each of which is a thread, and another if it runs collectives.
const MAX_THREADS: usize = 4096;

/// Going through the queue wakes three threads in turn, which would add a tenth to such a run.
const BRIEF: Duration = Duration::from_millis(2);

struct CpuClient {
    devices: Vec<CpuDevice>,
    options: HostOptions,
}

impl Client for CpuClient {
    type Device = CpuDevice;
    type Buffer = CpuBuffer;
    type Executable = CpuExecutable;
    type Event = Completion;

    const PLATFORM: &str = "refcpu";
    const SHARES_HOST_MEMORY: bool = true;
    const RUNS_COLLECTIVE_PERMUTE: bool = true;

    fn create(options: &CreateOptions) -> Result<Self> {
        let devices = count(options, "cpu_device_count", "REFCPU_DEVICE_COUNT")?;
        let device = |index| Ok(CpuDevice { queue: WorkQueue::new(format!("refcpu-{index}"))? });
        let mut host_options = HostOptions::default();
        host_options.threads = count(options, "threads", "REFCPU_THREADS")?;
        host_options.fuse_multiply_add_in_loops = true;
        Ok(Self {
            devices: (0..devices.unwrap_or(DEFAULT_DEVICE_COUNT))
                .map(device)
                .collect::<Result<_>>()?,
            options: host_options,
        })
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
        // Several devices should run side by side, unless even waking them would take longer.
        let is_alone = program.replica_count() * program.partition_count() == 1;
        let limit = if is_alone { BRIEF } else { BRIEF / 50 };
        let module = program.per_device()?.module();
        let program = HostProgram::compile_with(module, &CustomCalls::new(), self.options)?;
        let is_brief = program.estimated_time().is_some_and(|time| time <= limit);
        Ok(CpuExecutable(Arc::new(Timed { program, limit, is_brief: is_brief.into() })))
    }

    fn describe_ahead(program: &Program, _: &Topology, _: Option<&[u8]>, to: &mut Description) {
        let compile = || HostProgram::compile(program.per_device()?.module(), &CustomCalls::new());
        // What cannot be compiled is reported when it is loaded.
        if let Ok(program) = compile() {
            program.describe(to);
        }
    }
}

fn count(options: &CreateOptions, option: &str, variable: &str) -> Result<Option<usize>> {
    let Some(count) = options.setting(option, variable, NamedValues::int)? else { return Ok(None) };
    match usize::try_from(count) {
        Ok(count @ 1..=MAX_THREADS) => Ok(Some(count)),
        _ => Err(Error::invalid_argument(format!(
            "{option} or {variable} must be 1 to {MAX_THREADS}, not {count}"
        ))),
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

struct CpuExecutable(Arc<Timed>);

struct Timed {
    program: HostProgram,
    limit: Duration,
    /// Whether it should end within the limit: by its estimate, or else going by its last run.
    is_brief: AtomicBool,
}

impl Timed {
    fn run(
        &self,
        arguments: Vec<Argument<CpuBuffer>>,
        context: &LaunchContext,
    ) -> Result<impl Iterator<Item = Result<HostBuffer>>> {
        let is_timed = self.program.estimated_time().is_none() && !self.program.may_block();
        let start = is_timed.then(Instant::now);
        // A donated buffer is dropped here, which leaves its memory to the program alone.
        let values =
            arguments.into_iter().map(|argument| HostValue::from(argument.value().clone()));
        let results = self.program.run_values(values, context)?;
        if let Some(start) = start {
            self.is_brief.store(start.elapsed() <= self.limit, Relaxed);
        }
        Ok(results.map(|value| buffer::safe_to_keep(value.into_buffer()?)))
    }
}

impl Executable<CpuClient> for CpuExecutable {
    fn launch(
        &self,
        client: &CpuClient,
        launch: &mut Launch<CpuBuffer>,
    ) -> Result<Pending<Vec<CpuBuffer>>> {
        let arguments = launch.take_arguments();
        // The SDK gives a launch with collectives a thread of its own already.
        let has_group =
            self.0.program.may_block() && launch.context().group().execution_id().is_ok();
        if has_group || self.0.is_brief.load(Relaxed) {
            let _span = tracing::info_span!("run").entered();
            let results = self.0.run(arguments, launch.context())?;
            return results
                .map(|value| value.map(CpuBuffer::new))
                .collect::<Result<_>>()
                .map(Pending::ready);
        }
        let results: Vec<_> = launch.result_types().iter().map(|_| CpuBuffer::default()).collect();

        let (program, context, to_fill) =
            (self.0.clone(), launch.context().clone(), results.clone());
        let launch_span = tracing::Span::current();
        let done = client.devices[context.device()].queue.submit(move || {
            let _span = tracing::info_span!(parent: &launch_span, "run").entered();
            for (buffer, value) in to_fill.iter().zip(program.run(arguments, &context)?) {
                buffer.fill(value?);
            }
            Ok(())
        });
        Ok(Pending::new(results, done))
    }

    fn describe(&self, description: &mut Description) {
        self.0.program.describe(description);
    }
}
