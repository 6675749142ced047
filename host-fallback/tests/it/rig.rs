//! A wrapped test backend, called as the SDK would call it.

use std::sync::Arc;

use pjrt_host_fallback::{FallbackBuffer, FallbackExecutable, WithFallback};
use pjrt_plugin_sdk::{
    Argument, Buffer, Client, Completion, CreateOptions, Executable, HostArray, HostDestination,
    Launch, LaunchContext, MemoryKind, NamedValues, Placement, Program, Result, TensorType,
};
use pjrt_test_backends::{Observed, Probe, Synchronous};
use tempfile::TempDir;

pub type Array<C> = FallbackBuffer<Observed<C>>;

pub struct Rig<C: Client = Synchronous> {
    pub client: WithFallback<Observed<C>>,
    pub probe: Arc<Probe>,
    folder: TempDir,
}

/// The program, with `F` for `tensor<4xf32>`, and `HOST` on an op that the backend refuses.
pub fn program(text: &str) -> Program {
    let text = text.replace("HOST", "{test.on_host}").replace('F', "tensor<4xf32>");
    Program::new(text.clone(), &[]).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn vector_type() -> TensorType {
    TensorType::new(pjrt_plugin_sdk::ElementType::F32, [4])
}

pub fn to_bytes(numbers: [f32; 4]) -> Vec<u8> {
    numbers.map(f32::to_le_bytes).concat()
}

impl<C: Client> Rig<C> {
    pub fn new(options: NamedValues) -> Result<Self> {
        let (probe, id) = Probe::register();
        let options = options.with("probe", id).with("devices", 1);
        let client = WithFallback::create(&CreateOptions::new(options))?;
        Ok(Self { client, probe, folder: TempDir::new().unwrap() })
    }

    pub fn reporting() -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("report");
        let options = NamedValues::new().with("fallback_report", path.to_str().unwrap());
        Self { folder, ..Self::new(options).unwrap() }
    }

    pub fn report(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("report")).unwrap()
    }

    /// The pieces launched, and the bytes moved to the device and to the host.
    pub fn traffic(&self) -> [usize; 3] {
        let report = self.report();
        let numbers =
            report.lines().next().unwrap().split(' ').filter_map(|word| word.parse().ok());
        numbers.collect::<Vec<_>>().try_into().unwrap()
    }

    pub fn upload(&self, numbers: [f32; 4], memory: MemoryKind) -> Array<C> {
        let array = HostArray::new(vector_type(), to_bytes(numbers)).unwrap();
        let (buffer, done) =
            self.client.upload(array, Placement::new(0, memory)).unwrap().into_parts();
        done.wait().unwrap();
        buffer
    }

    pub fn put(&self, numbers: [f32; 4]) -> Arc<Array<C>> {
        self.upload(numbers, MemoryKind::Device).into()
    }

    /// Launches a program that has `results` vectors as its results, and does not wait.
    pub fn start(
        &self,
        executable: &FallbackExecutable<Observed<C>>,
        arguments: impl IntoIterator<Item = Argument<Array<C>>>,
        results: usize,
    ) -> (Vec<Arc<Array<C>>>, Completion) {
        let mut launch =
            Launch::new(LaunchContext::alone(0), arguments, vec![vector_type(); results]);
        let (buffers, done) = executable.launch(&self.client, &mut launch).unwrap().into_parts();
        done.keep_alive(launch);
        (buffers.into_iter().map(Arc::new).collect(), done)
    }

    /// Runs a program with one result.
    pub fn run(
        &self,
        executable: &FallbackExecutable<Observed<C>>,
        arguments: &[&Arc<Array<C>>],
    ) -> Result<Arc<Array<C>>> {
        let arguments = arguments.iter().map(|&buffer| Argument::Shared(buffer.clone()));
        let (mut results, done) = self.start(executable, arguments, 1);
        done.wait().map(|()| results.remove(0))
    }

    pub fn compile(&self, text: &str) -> FallbackExecutable<Observed<C>> {
        self.client.compile(&program(text)).unwrap_or_else(|error| panic!("{error}\n{text}"))
    }
}

pub fn read(buffer: &Arc<impl Buffer>) -> Vec<u8> {
    let (destination, staged) = HostDestination::staged(vector_type()).unwrap();
    staged.wait(buffer.download(destination).unwrap()).unwrap().to_vec()
}
