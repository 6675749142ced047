//! A backend with no threads: every method returns when its work is done.

use pjrt_cpu_backend::{CustomCalls, HostBuffer, HostProgram};
use pjrt_plugin_sdk::{
    Client, Completion, CreateOptions, Device, Executable, HostArray, Launch, Pending, Placement,
    Program, Result,
};

use crate::{Probe, custom_calls, device_count};

/// The client.
pub struct Synchronous {
    devices: Vec<Core>,
    custom_calls: CustomCalls,
}

#[derive(Clone)]
pub struct Core;

impl Device for Core {
    fn kind(&self) -> &str {
        "core"
    }
}

impl Client for Synchronous {
    type Device = Core;
    type Buffer = HostBuffer;
    type Executable = HostProgram;
    type Event = Completion;

    const PLATFORM: &str = "synchronous";

    fn create(options: &CreateOptions) -> Result<Self> {
        let custom_calls = custom_calls::for_tests(Probe::of(options)?);
        Ok(Self { devices: vec![Core; device_count(options)?], custom_calls })
    }

    fn devices(&self) -> &[Core] {
        &self.devices
    }

    fn upload(&self, from: HostArray, _: Placement) -> Result<Pending<HostBuffer>> {
        HostBuffer::from_array(from).map(Pending::ready)
    }

    fn compile(&self, program: &Program) -> Result<HostProgram> {
        HostProgram::compile(program.per_device()?.module(), &self.custom_calls)
    }
}

impl Executable<Synchronous> for HostProgram {
    fn launch(
        &self,
        _: &Synchronous,
        launch: &mut Launch<HostBuffer>,
    ) -> Result<Pending<Vec<HostBuffer>>> {
        let arguments = launch.take_arguments().into_iter().map(|argument| argument.clone());
        self.run(arguments, launch.context()).map(Pending::ready)
    }
}
