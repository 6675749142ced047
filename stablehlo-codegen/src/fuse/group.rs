//! The result of fusion.

use std::collections::BTreeMap;

use stablehlo_ir::{Module, OpId, Operation, Value};

use crate::Target;
use crate::classify::{Kind, bytes, classify, count};

/// The ops of one region, and the values that it must give.
pub(crate) struct Region<'a> {
    pub(crate) module: &'a Module,
    pub(crate) target: &'a Target,
    pub(crate) is_claimed: &'a dyn Fn(&Module, &Operation) -> bool,
    pub(crate) ops: &'a [OpId],
    pub(crate) results: &'a [Value],
}

pub(crate) enum Unit {
    Group(Group),
    /// An op whose operands and results are all in memory.
    Step(OpId),
}

/// Ops that one kernel, or one short series of kernels, computes.
pub(crate) struct Group {
    /// The op that it was started for.
    pub(crate) root: OpId,
    /// That of `root`. Unless it is one that kernels are built around, all elements are computed alike.
    pub(crate) kind: Kind,
    pub(crate) outputs: Vec<Value>,
    /// What it reads from memory, and whether only at the position that it writes.
    pub(crate) inputs: BTreeMap<Value, bool>,
    /// About how many instructions an element takes, apart from the main op.
    pub(super) weight: usize,
}

impl Region<'_> {
    pub(super) fn kind(&self, operation: &Operation) -> Kind {
        let is_empty = operation.results().iter().all(|&result| count(self.module, result) == 0);
        match classify(self.module, operation) {
            Some(Kind::Generator) => Kind::Generator,
            Some(kind) if !is_empty && !(self.is_claimed)(self.module, operation) => kind,
            _ => Kind::Step,
        }
    }

    pub(super) fn bindings<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> usize {
        values.into_iter().map(|&value| self.target.bindings_for(bytes(self.module, value))).sum()
    }
}

impl Group {
    pub(crate) fn has_main_op(&self) -> bool {
        matches!(self.kind, Kind::Reduction | Kind::Product | Kind::Update | Kind::Sort)
    }
}
