//! An executable on its devices.

use std::sync::Arc;

use parking_lot::Mutex;

use super::backend::Kernel;
use super::client::Runtime;
use super::compiled::Compiled;
use super::device::LocalDevice;
use super::exchange::Roster;
use super::unloaded::{Form, Unloaded};
use crate::error::require;
use crate::{Error, Program, Result};

pub(crate) struct Loaded {
    pub(crate) compiled: Arc<Compiled>,
    /// Its devices in this process, in the order of the assignment; all of them if it is portable.
    targets: Vec<Target>,
    /// Present if its launches may have to meet.
    pub(super) roster: Option<Arc<Roster>>,
    /// `None` once deleted.
    kernel: Mutex<Option<Arc<dyn Kernel>>>,
    pub(super) runtime: Arc<Runtime>,
}

pub(crate) struct Target {
    pub(crate) device: Arc<LocalDevice>,
    /// `replica * partitions + partition`
    pub(crate) position: usize,
}

impl Runtime {
    /// Compiles `program`, or restores it from the vendor's `artifact`, and loads it.
    pub(crate) fn compile(
        self: &Arc<Self>,
        program: Program,
        artifact: Option<&[u8]>,
    ) -> Result<Loaded> {
        let _span = tracing::info_span!("compile", name = program.name()).entered();
        program.check_fits(&self.topology)?;
        let kernel = self.backend.compile(&program, artifact)?;
        let compiled = Compiled::new(program, &self.version, kernel.describe()?)?;
        Loaded::new(self, Arc::new(compiled), kernel)
    }
}

impl Loaded {
    pub(super) fn new(
        runtime: &Arc<Runtime>,
        compiled: Arc<Compiled>,
        kernel: Arc<dyn Kernel>,
    ) -> Result<Self> {
        let assignment = &compiled.program.options().assignment;
        let targets: Vec<_> = match assignment {
            None => runtime
                .devices
                .iter()
                .map(|device| Target { device: device.clone(), position: 0 })
                .collect(),
            Some(ids) => (ids.iter().enumerate())
                .filter_map(|(position, &id)| {
                    Some(Target { device: runtime.local_device(id)?.clone(), position })
                })
                .collect(),
        };
        for Target { device, .. } in &targets {
            compiled.interface.check_memories(&runtime.topology, device.id)?;
            kernel.load(device.index)?;
        }
        let roster = assignment.as_ref().filter(|_| compiled.may_have_collectives()).map(|ids| {
            Arc::new(Roster::new(
                ids.clone(),
                targets.iter().map(|target| target.device.id).collect(),
            ))
        });
        Ok(Self {
            compiled,
            targets,
            roster,
            kernel: Mutex::new(Some(kernel)),
            runtime: runtime.clone(),
        })
    }

    fn is_portable(&self) -> bool {
        self.compiled.program.options().assignment.is_none()
    }

    pub(crate) fn assigned_targets(&self) -> &[Target] {
        if self.is_portable() { &[] } else { &self.targets }
    }

    /// Where an execution runs, given the device that the host singles out, if any.
    pub(super) fn targets_for(&self, device: Option<&Arc<LocalDevice>>) -> Result<&[Target]> {
        let name = &self.compiled.name;
        let Some(device) = device else {
            require!(!self.is_portable(), "{name} is portable, so execute_device must be set");
            return Ok(&self.targets);
        };
        let target = self.targets.iter().find(|target| Arc::ptr_eq(&target.device, device));
        target.map(std::slice::from_ref).ok_or_else(|| {
            Error::invalid_argument(format_args!(
                "{name} was not compiled for device {}",
                device.id
            ))
        })
    }

    pub(super) fn kernel(&self) -> Result<Arc<dyn Kernel>> {
        self.kernel.lock().clone().ok_or_else(|| {
            Error::invalid_argument(format_args!(
                "the executable {} has been deleted",
                self.compiled.name
            ))
        })
    }

    pub(crate) fn delete(&self) {
        // Dropping the kernel runs vendor code, so it comes after the unlock.
        let kernel = self.kernel.lock().take();
        drop(kernel);
    }

    pub(crate) fn is_deleted(&self) -> bool {
        self.kernel.lock().is_none()
    }

    pub(crate) fn unloaded(&self) -> Unloaded {
        let form = match self.kernel() {
            Ok(kernel) => Form::Kernel(kernel, self.runtime.clone()),
            Err(_) => Form::Artifact(None),
        };
        Unloaded::new(self.runtime.plugin, self.compiled.clone(), form)
    }
}
