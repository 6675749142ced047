//! A backend that does nothing, by which the cost of the SDK and of the C API is measured.

use pjrt_plugin_sdk::{
    Buffer, Client, Completion, CreateOptions, Executable, HostArray, HostDestination, Launch,
    Pending, Placement, Program, Result,
};

use crate::synchronous::Core;

/// The client, and its executables and buffers. Every array reads back as zeros.
pub struct Idle;

impl Client for Idle {
    type Device = Core;
    type Buffer = Self;
    type Executable = Self;
    type Event = Completion;

    const PLATFORM: &str = "idle";

    fn create(_: &CreateOptions) -> Result<Self> {
        Ok(Self)
    }

    fn devices(&self) -> &[Core] {
        &[Core]
    }

    fn upload(&self, _: HostArray, _: Placement) -> Result<Pending<Self>> {
        Ok(Pending::ready(Self))
    }

    fn compile(&self, _: &Program) -> Result<Self> {
        Ok(Self)
    }
}

impl Buffer for Idle {
    fn download(&self, mut to: HostDestination) -> Result<Completion> {
        to.write(&vec![0; to.tensor_type().byte_size()]).map(|()| Completion::ready())
    }
}

impl Executable<Self> for Idle {
    fn launch(&self, _: &Self, launch: &mut Launch<Self>) -> Result<Pending<Vec<Self>>> {
        Ok(Pending::ready(launch.result_types().iter().map(|_| Self).collect()))
    }
}
