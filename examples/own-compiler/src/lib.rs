//! A PJRT plugin for a vendor who has a compiler already, and a driver written in C.
//!
//! Of a program it takes only the bytes, which go to the `compiler`, and the signature. The SDK
//! then never parses the ops, so one that it does not know stops nothing. All `unsafe` code is in
//! the `driver` bindings.

#![deny(unsafe_code)]

mod compiler;
#[allow(unsafe_code)]
mod driver;

use std::ops::RangeInclusive;

use pjrt_plugin_sdk::ir::Version;
use pjrt_plugin_sdk::{
    Buffer, Client, Completion, CreateOptions, Description, Device, Error, Executable, HostArray,
    HostDestination, Launch, Pending, Placement, Program, Result, Topology,
};

use crate::driver::Memory;

pjrt_plugin_sdk::export_plugin!(Npu);

struct Npu;

impl Client for Npu {
    type Device = Processor;
    type Buffer = Memory;
    type Executable = Binary;
    type Event = Completion;

    const PLATFORM: &str = "npu";
    // Hosts then write the bytes in a version that the compiler's own MLIR can read.
    const STABLEHLO_VERSIONS: RangeInclusive<Version> = Version::MINIMUM..=compiler::STABLEHLO;

    fn create(_: &CreateOptions) -> Result<Self> {
        Ok(Self)
    }

    fn devices(&self) -> &[Processor] {
        &[Processor]
    }

    fn upload(&self, from: HostArray, _: Placement) -> Result<Pending<Memory>> {
        let memory = match from.as_slice() {
            Some(packed) => Memory::with_contents(packed),
            None => Memory::with_contents(&from.to_vec()?),
        };
        memory.map(Pending::ready)
    }

    fn compile(&self, program: &Program) -> Result<Binary> {
        self.deserialize(program, &compile(program)?)
    }

    fn compile_ahead(program: &Program, _: &Topology) -> Result<Option<Vec<u8>>> {
        compile(program).map(Some)
    }

    fn deserialize(&self, program: &Program, code: &[u8]) -> Result<Binary> {
        Ok(Binary { code: code.into(), lanes: lanes(program)? })
    }

    fn driver_version(&self) -> Option<String> {
        Some(driver::version())
    }
}

fn compile(program: &Program) -> Result<Vec<u8>> {
    if program.partition_count() > 1 {
        return Err(Error::unimplemented("the npu compiler does not partition programs"));
    }
    compiler::compile(program.bytes(), lanes(program)?).map_err(Error::unimplemented)
}

/// The size of a launch, which is that of its results.
fn lanes(program: &Program) -> Result<usize> {
    let Some(first) = program.signature().results().first() else { return Ok(0) };
    Ok(first.ty().tensor()?.element_count())
}

struct Processor;

impl Device for Processor {
    fn kind(&self) -> &str {
        "vector processor"
    }
}

impl Buffer for Memory {
    fn download(&self, to: HostDestination) -> Result<Completion> {
        self.read(to).map(|()| Completion::ready())
    }
}

struct Binary {
    code: Vec<u8>,
    lanes: usize,
}

impl Executable<Npu> for Binary {
    fn launch(&self, _: &Npu, launch: &mut Launch<Memory>) -> Result<Pending<Vec<Memory>>> {
        let results = launch.result_types().iter().map(|ty| Memory::new(ty.byte_size()));
        let mut results: Vec<_> = results.collect::<Result<_>>()?;
        driver::run(&self.code, launch.arguments(), &mut results, self.lanes)?;
        Ok(Pending::ready(results))
    }

    fn describe(&self, description: &mut Description) {
        description.code_size = Some(self.code.len() as u64);
    }

    fn serialize(&self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.code.clone()))
    }
}
