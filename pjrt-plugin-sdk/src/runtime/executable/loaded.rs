//! An executable on its devices.

use std::sync::Arc;

use parking_lot::Mutex;

use super::compiled::Compiled;
use crate::collective::DeviceSet;
use crate::error::require;
use crate::launch::Assignment;
use crate::runtime::backend::AnyExecutable;
use crate::runtime::client::Runtime;
use crate::runtime::device::LocalDevice;
use crate::{Error, Peer, Program, Result};

pub(crate) struct Loaded {
    pub(crate) compiled: Arc<Compiled>,
    /// Its devices in this process, in the order of the assignment; all of them if it is portable.
    targets: Vec<Target>,
    /// Present if its launches may have to meet.
    pub(super) device_set: Option<Arc<DeviceSet>>,
    /// `None` once deleted.
    executable: Mutex<Option<Arc<dyn AnyExecutable>>>,
    pub(super) runtime: Arc<Runtime>,
}

pub(crate) struct Target {
    pub(crate) device: Arc<LocalDevice>,
    /// `replica * partitions + partition`
    pub(crate) rank: usize,
    pub(super) assignment: Arc<Assignment>,
}

impl Runtime {
    /// Compiles `program`, or restores it from the vendor's `artifact`, and loads it.
    pub(crate) fn compile(
        self: &Arc<Self>,
        program: Program,
        artifact: Option<&[u8]>,
    ) -> Result<Loaded> {
        let _span = tracing::info_span!("compile", name = program.name()).entered();
        program.place_on(&self.topology)?;
        let executable = self.client.compile(&program, artifact)?;
        let compiled = Compiled::new(program, &self.version, executable.describe()?)?;
        Loaded::new(self, Arc::new(compiled), executable)
    }

    fn targets(&self, compiled: &Compiled) -> Result<Vec<Target>> {
        let peer = |rank, id: usize| {
            let process = self.topology.devices[id].process;
            Peer { rank, id, process, index: id - self.topology.first_id_of(process) }
        };
        let options = compiled.program.options();
        let Some(ids) = options.device_assignment() else {
            let alone = self.devices.iter().map(|device| {
                let assignment = Assignment::alone(&compiled.name, peer(0, device.id)).into();
                Target { device: device.clone(), rank: 0, assignment }
            });
            return Ok(alone.collect());
        };
        let assignment = Arc::new(Assignment {
            program_name: compiled.name.clone(),
            grid: compiled.program.grid()?,
            peers: ids.iter().enumerate().map(|(rank, &id)| peer(rank, id)).collect(),
        });
        let local = ids.iter().enumerate().filter_map(|(rank, &id)| {
            let device = self.local_device(id)?.clone();
            Some(Target { device, rank, assignment: assignment.clone() })
        });
        Ok(local.collect())
    }
}

impl Loaded {
    pub(super) fn new(
        runtime: &Arc<Runtime>,
        compiled: Arc<Compiled>,
        executable: Arc<dyn AnyExecutable>,
    ) -> Result<Self> {
        let targets = runtime.targets(&compiled)?;
        for Target { device, .. } in &targets {
            compiled.interface.check_memories(&runtime.topology, device.id)?;
            executable.load(device.index)?;
        }
        let assignment = compiled.program.options().device_assignment();
        let device_set = assignment.filter(|_| compiled.may_have_collectives()).map(|ids| {
            let local_ids = targets.iter().map(|target| target.device.id).collect();
            Arc::new(DeviceSet::new(ids.into(), local_ids))
        });
        let executable = Mutex::new(Some(executable));
        Ok(Self { compiled, targets, device_set, executable, runtime: runtime.clone() })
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

    pub(super) fn executable(&self) -> Result<Arc<dyn AnyExecutable>> {
        self.executable.lock().clone().ok_or_else(|| {
            Error::invalid_argument(format_args!(
                "the executable {} has been deleted",
                self.compiled.name
            ))
        })
    }

    pub(crate) fn delete(&self) {
        // Dropping the executable runs vendor code, so it comes after the unlock.
        let executable = self.executable.lock().take();
        drop(executable);
    }

    pub(crate) fn is_deleted(&self) -> bool {
        self.executable.lock().is_none()
    }
}
