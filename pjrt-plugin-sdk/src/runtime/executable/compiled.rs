//! All that hosts are told about an executable: from the vendor if it says, else from the program.

use std::sync::{Arc, OnceLock};

use stablehlo_ir::Op;
use xxhash_rust::xxh3::Xxh3;

use super::analysis;
use super::interface::{Interface, Port};
use crate::collective::ProgramIdentity;
use crate::launch::SendSizes;
use crate::{Description, MemoryKind, NamedValues, Program, Result};

pub(crate) struct Compiled {
    pub(crate) program: Program,
    pub(crate) name: String,
    pub(crate) fingerprint: String,
    pub(crate) interface: Interface,
    description: Description,
    identity: OnceLock<ProgramIdentity>,
    send_sizes: OnceLock<Arc<SendSizes>>,
}

/// The bytes that one device needs.
pub(crate) struct MemoryNeeds {
    pub(crate) device: PortBytes,
    pub(crate) host: PortBytes,
    pub(crate) scratch: u128,
}

pub(crate) struct PortBytes {
    pub(crate) arguments: u128,
    pub(crate) results: u128,
    /// Of results that can take the place of donated arguments.
    pub(crate) aliased: u128,
}

impl Compiled {
    pub(super) fn new(
        program: Program,
        version: &str,
        mut description: Description,
    ) -> Result<Self> {
        Ok(Self {
            interface: Interface::new(&program, &description)?,
            name: description.name.take().unwrap_or_else(|| program.name().to_owned()),
            fingerprint: description
                .fingerprint
                .take()
                .unwrap_or_else(|| fingerprint(&program, version)),
            program,
            description,
            identity: OnceLock::new(),
            send_sizes: OnceLock::new(),
        })
    }

    pub(super) fn identity(&self) -> &ProgramIdentity {
        self.identity.get_or_init(|| {
            ProgramIdentity::of(&self.name, self.program.signature(), self.readable_program())
        })
    }

    pub(crate) fn send_sizes(&self) -> &Arc<SendSizes> {
        self.send_sizes
            .get_or_init(|| self.readable_program().map(SendSizes::of).unwrap_or_default().into())
    }

    fn readable_program(&self) -> Option<&stablehlo_ir::Module> {
        self.program_on_device().or_else(|| self.program.module().ok())
    }

    /// Yes for a program that the SDK cannot look into.
    pub(super) fn may_have_collectives(&self) -> bool {
        if self.program.replica_count() * self.program.partition_count() == 1 {
            return false;
        }
        let Some(per_device) = self.program_on_device() else { return true };
        per_device.walk().any(|id| match per_device[id].op() {
            Op::Send(transfer) | Op::Recv(transfer) => !transfer.is_host_transfer,
            // Either may talk to other devices.
            Op::Opaque(_) => true,
            Op::CustomCall(call) => call.has_side_effect,
            op => op.is_collective(),
        })
    }

    /// What a device runs, unless the backend partitions for itself or the SDK cannot read it.
    pub(super) fn program_on_device(&self) -> Option<&stablehlo_ir::Module> {
        if self.description.result_shardings.is_some() && self.program.partition_count() > 1 {
            return None;
        }
        self.program.per_device().ok().map(|per_device| per_device.module())
    }

    pub(crate) fn code_size(&self) -> u128 {
        self.description.code_size.unwrap_or(0).into()
    }

    pub(crate) fn costs(&self) -> Result<NamedValues> {
        let from_backend = self.description.costs.iter().map(|(name, value)| (name, value.clone()));
        let mut costs = match self.estimate() {
            Ok(estimate) => NamedValues::new()
                .with("flops", estimate.flops)
                .with("transcendentals", estimate.transcendentals)
                .with("bytes accessed", estimate.bytes_accessed),
            Err(error) if self.description.costs == NamedValues::new() => return Err(error),
            Err(_) => NamedValues::new(),
        };
        costs.extend(from_backend);
        Ok(costs)
    }

    pub(crate) fn memory_needs(&self) -> Result<MemoryNeeds> {
        let scratch = match self.description.scratch_size {
            Some(bytes) => bytes.into(),
            None => self.estimate()?.scratch_bytes,
        };
        Ok(MemoryNeeds { device: self.port_bytes(true), host: self.port_bytes(false), scratch })
    }

    fn estimate(&self) -> Result<analysis::Estimate> {
        analysis::estimate(self.program.per_device()?.module())
    }

    fn port_bytes(&self, on_device: bool) -> PortBytes {
        let is_counted = |port: &&Port| (port.memory == MemoryKind::Device) == on_device;
        let size = |port: &Port| port.ty.tensor().byte_size() as u128;
        let Interface { parameters, results, .. } = &self.interface;

        let mut donated_sizes = std::collections::HashMap::<u128, usize>::new();
        for parameter in parameters.iter().filter(is_counted).filter(|port| port.donated) {
            *donated_sizes.entry(size(parameter)).or_default() += 1;
        }
        let mut takes_a_place = |size: &u128| {
            donated_sizes.get_mut(size).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
        };
        PortBytes {
            arguments: parameters.iter().filter(is_counted).map(size).sum(),
            results: results.iter().filter(is_counted).map(size).sum(),
            aliased: results.iter().filter(is_counted).map(size).filter(&mut takes_a_place).sum(),
        }
    }
}

fn fingerprint(program: &Program, version: &str) -> String {
    let mut hasher = Xxh3::new();
    let (options, targets) = (program.options().describe_compilation(), program.target_kinds());
    let targets = targets.iter().map(String::as_bytes);
    for part in [version.as_bytes(), options.as_bytes(), program.bytes()].into_iter().chain(targets)
    {
        hasher.update(&(part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    format!("{:032x}", hasher.digest128())
}
