//! An executable apart from devices, and its stored form.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;

use super::backend::Kernel;
use super::client::{Plugin, Runtime};
use super::compiled::Compiled;
use super::envelope::Envelope;
use super::loaded::Loaded;
use crate::error::require;
use crate::{Description, Program, Result, Topology};

const ENVELOPE: Envelope = Envelope { what: "executable", magic: b"PJRTSDKE", version: 1 };

/// It always holds the program, so that any later version of the plugin can compile it again.
#[derive(Message)]
struct StoredExecutable {
    #[prost(string, tag = 1)]
    platform: String,
    /// The only version that may use `artifact`.
    #[prost(string, tag = 2)]
    artifact_version: String,
    /// StableHLO, as bytecode or text.
    #[prost(bytes = "bytes", tag = 3)]
    program: Bytes,
    #[prost(bytes = "bytes", tag = 4)]
    compile_options: Bytes,
    #[prost(bytes = "bytes", optional, tag = 5)]
    artifact: Option<Bytes>,
}

pub(crate) struct Unloaded {
    plugin: &'static Plugin,
    pub(crate) compiled: Arc<Compiled>,
    form: Form,
}

pub(super) enum Form {
    /// Compiled by this client.
    Kernel(Arc<dyn Kernel>, Arc<Runtime>),
    /// Compiled with no client, or not yet.
    Artifact(Option<Bytes>),
}

impl Unloaded {
    pub(super) fn new(plugin: &'static Plugin, compiled: Arc<Compiled>, form: Form) -> Self {
        Self { plugin, compiled, form }
    }

    pub(crate) fn compile_ahead(
        plugin: &'static Plugin,
        program: Program,
        topology: &Topology,
    ) -> Result<Self> {
        let _span = tracing::info_span!("compile ahead", name = program.name()).entered();
        program.check_fits(topology)?;
        let artifact = plugin.compile_ahead(&program, topology)?;
        if artifact.is_none() {
            // Nobody has looked at the program, and a mistake in it should not wait for the load.
            program.per_device()?;
        }
        let compiled = Compiled::new(program, &plugin.version, Description::default())?;
        Ok(Self::new(plugin, Arc::new(compiled), Form::Artifact(artifact.map(Bytes::from))))
    }

    /// `options` replace those that it was compiled with, unless they are empty.
    pub(crate) fn load(&self, runtime: &Arc<Runtime>, options: &[u8]) -> Result<Loaded> {
        match &self.form {
            Form::Kernel(kernel, owner) if Arc::ptr_eq(owner, runtime) && options.is_empty() => {
                Loaded::new(runtime, self.compiled.clone(), kernel.clone())
            }
            _ => runtime.restore(self.store()?, options),
        }
    }

    pub(crate) fn serialize(&self) -> Result<Vec<u8>> {
        ENVELOPE.seal(&self.store()?)
    }

    fn store(&self) -> Result<StoredExecutable> {
        let (artifact, version) = match &self.form {
            Form::Kernel(kernel, runtime) => {
                (kernel.serialize()?.map(Bytes::from), &runtime.version)
            }
            Form::Artifact(artifact) => (artifact.clone(), &self.plugin.version),
        };
        let program = &self.compiled.program;
        Ok(StoredExecutable {
            platform: self.plugin.platform.into(),
            artifact_version: version.clone(),
            program: program.bytes().clone(),
            compile_options: program.options().as_bytes().clone(),
            artifact,
        })
    }
}

impl Runtime {
    /// `options` replace the stored ones, unless they are empty.
    pub(crate) fn deserialize(self: &Arc<Self>, bytes: &[u8], options: &[u8]) -> Result<Loaded> {
        self.restore(ENVELOPE.open(bytes)?, options)
    }

    fn restore(self: &Arc<Self>, stored: StoredExecutable, options: &[u8]) -> Result<Loaded> {
        let (theirs, ours) = (&stored.platform, self.plugin.platform);
        require!(
            theirs == ours,
            "the executable was compiled for the platform {theirs}, not {ours}"
        );
        let original = Program::new(stored.program, &stored.compile_options)?;
        let program =
            if options.is_empty() { original.clone() } else { original.with_options(options)? };
        let is_current = [&self.version, &self.plugin.version].contains(&&stored.artifact_version)
            && program.options().describe_compilation()
                == original.options().describe_compilation();
        self.compile(program, stored.artifact.as_deref().filter(|_| is_current))
    }
}
