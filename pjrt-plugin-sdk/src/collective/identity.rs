//! What tells one launch from another, so that devices which fall out of step are found out.
//!
//! Hosts give nothing that identifies an execution: channels and launch ids repeat. So the n-th
//! launch with collectives on a set of devices meets the n-th on each other device of that set, and
//! every message says what its sender takes that launch to be.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use stablehlo_ir::{Module, Op, OpId, Signature};
use xxhash_rust::xxh3::Xxh3;

/// Launches that are counted together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Series {
    /// The same for any order of the same devices, in any process.
    pub(super) device_set: u64,
    /// A host that launches devices one by one may leave some out, so those are counted apart.
    pub(super) one_by_one: bool,
}

/// A series, and a place in it.
pub(super) type LaunchKey = (Series, u64);

/// Two fingerprints of a program. Zero stands for any.
///
/// Neither covers source locations or the values of constants, which may rightly differ between
/// processes: one may call from another line, or close over its own index.
#[derive(Clone)]
pub(crate) struct ProgramIdentity {
    pub(super) name: Arc<str>,
    /// Of its collectives alone.
    pub(super) collectives: u64,
    /// Of its name and all of its ops.
    pub(super) whole: u64,
}

/// What one device takes a launch to be.
#[derive(Clone)]
pub(super) struct LaunchIdentity {
    pub(super) program: ProgramIdentity,
    /// How many launches of the series were refused on the device before. Nobody can know whether
    /// the host then tried again or went on, so devices that differ in this are out of step.
    pub(super) refusals: u64,
}

impl ProgramIdentity {
    /// `module` is what a device runs, if the SDK can read that.
    pub(crate) fn of(name: &str, signature: &Signature, module: Option<&Module>) -> Self {
        let (mut collectives, mut whole) = (TextHasher(Xxh3::new()), TextHasher(Xxh3::new()));
        name.hash(&mut whole.0);
        for port in signature.params().iter().chain(signature.results()) {
            let _ = write!(whole, "{}", port.ty());
        }
        for (module, id) in
            module.iter().flat_map(|module| module.walk().map(move |id| (module, id)))
        {
            let operation = &module[id];
            if operation.op().is_collective() {
                let bodies = operation.regions().iter().flat_map(|&body| module.walk_region(body));
                bodies.chain([id]).for_each(|id| collectives.add_outline(module, id));
            }
            whole.add_outline(module, id);
            match operation.op() {
                // Their attributes hold values, addresses and generated names.
                Op::Constant(_) | Op::CustomCall(_) | Op::Call(_) | Op::Composite(_) => {}
                Op::Send(_) | Op::Recv(_) => {}
                op => _ = write!(whole, "{op:?}"),
            }
        }
        let [collectives, whole] = [collectives, whole].map(|hasher| hasher.0.finish() | 1);
        Self { name: name.into(), collectives, whole }
    }

    /// One that agrees with every program.
    pub(crate) fn any(name: &str) -> Self {
        Self { name: name.into(), collectives: 0, whole: 0 }
    }

    /// For a host that traces a program for each device, as PyTorch/XLA does: those differ, in
    /// name too, as soon as one device logs a value.
    pub(crate) fn by_collectives(&self) -> Self {
        Self { whole: 0, ..self.clone() }
    }

    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let agree = |ours: u64, theirs: u64| ours == theirs || ours == 0 || theirs == 0;
        agree(self.collectives, other.collectives) && agree(self.whole, other.whole)
    }
}

impl LaunchIdentity {
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.refusals == other.refusals && self.program.agrees_with(&other.program)
    }
}

impl fmt::Display for LaunchIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ProgramIdentity { name, collectives, whole } = &self.program;
        f.write_str(name)?;
        // Two lambdas have one name.
        if let Some(fingerprint) = [whole, collectives].into_iter().find(|&&hash| hash != 0) {
            write!(f, " ({:08x})", fingerprint >> 32)?;
        }
        match self.refusals {
            0 => Ok(()),
            1 => f.write_str(" after 1 refused call"),
            count => write!(f, " after {count} refused calls"),
        }
    }
}

struct TextHasher(Xxh3);

impl TextHasher {
    /// Equal constants are merged, so even their count depends on their values.
    fn add_outline(&mut self, module: &Module, id: OpId) {
        let operation = &module[id];
        if !matches!(operation.op(), Op::Constant(_)) {
            operation.op().name().hash(&mut self.0);
            for &result in operation.results() {
                let _ = write!(self, "{}", module.ty(result));
            }
        }
    }
}

impl Write for TextHasher {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.update(text.as_bytes());
        Ok(())
    }
}
