//! Decides where each op runs.

use std::collections::HashSet;

use pjrt_cpu_backend::buffer_type;
use pjrt_plugin_sdk::TensorType;
use pjrt_plugin_sdk::ir::replica_groups::Grid;
use pjrt_plugin_sdk::ir::{Module, Op, OpId, Operation, RegionId, Type, Value};

use crate::Candidate;
use crate::site::{Reason, name_of};

/// A backend's answers, without its type.
#[derive(Clone, Copy)]
pub(crate) struct Abilities<'a> {
    pub(crate) takes: &'a dyn Fn(&Candidate) -> bool,
    pub(crate) holds: &'a dyn Fn(&TensorType) -> bool,
    pub(crate) flushes_subnormals: bool,
    /// The replicas and partitions that run the program.
    pub(crate) grid: Grid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Host,
    /// Control flow that the host steers, and whose regions are split in their turn.
    Both,
    Device,
}

/// An op of the region that is being split. Constants are none: they go wherever they are used.
pub(super) struct Node {
    pub(super) id: OpId,
    pub(super) side: Side,
    pub(super) reason: Option<Reason>,
    /// The values that its regions read from outside.
    pub(super) captures: Vec<Value>,
    /// Whether it acts on the world, and so keeps its order among such ops and runs only once.
    pub(super) is_ordered: bool,
}

impl Node {
    pub(super) fn reads<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Value> + 'a {
        module[self.id].operands().iter().chain(&self.captures).copied()
    }
}

impl Abilities<'_> {
    pub(super) fn nodes(self, module: &Module, region: RegionId) -> Vec<Node> {
        let mut read_off_the_host: HashSet<_> = module[region].results().iter().copied().collect();
        let mut nodes = Vec::new();
        for &id in module[region].ops().iter().rev() {
            let operation = &module[id];
            if matches!(operation.op(), Op::Constant(_)) {
                continue;
            }
            let reason = self.refusal(module, operation, None).or_else(|| {
                let is_for_host = |result| !read_off_the_host.contains(result);
                (only_spreads(operation.op()) && operation.results().iter().all(is_for_host))
                    .then_some(Reason::NearUsers)
            });
            let side = match reason {
                None => Side::Device,
                Some(_) if self.steers_device_work(module, operation) => Side::Both,
                Some(_) => Side::Host,
            };
            let (captures, is_ordered) =
                (captures(module, operation), is_ordered(module, operation));
            let node = Node { id, side, reason, captures, is_ordered };
            if side != Side::Host {
                read_off_the_host.extend(node.reads(module));
            }
            nodes.push(node);
        }
        nodes.reverse();
        nodes
    }

    /// Why the device cannot run an op with all that is in its regions, if it cannot.
    pub(super) fn refusal(
        self,
        module: &Module,
        operation: &Operation,
        parent: Option<&Operation>,
    ) -> Option<Reason> {
        let captures = captures(module, operation);
        let mut values = operation.operands().iter().chain(operation.results()).chain(&captures);
        if let Some(kind) = values.find_map(|&value| self.unheld_kind(module.ty(value))) {
            return Some(Reason::NotHeld(kind));
        }
        let is_call = matches!(operation.op(), Op::Call(_));
        if is_call || !(self.takes)(&Candidate { module, operation, parent }) {
            return Some(Reason::NotTaken);
        }
        let mut body = operation.regions().iter().flat_map(|&region| module[region].ops());
        body.find_map(|&id| match self.refusal(module, &module[id], Some(operation))? {
            deeper @ Reason::Body(_) => Some(deeper),
            _ => Some(Reason::Body(name_of(module[id].op()))),
        })
    }

    fn unheld_kind(self, ty: &Type) -> Option<String> {
        match buffer_type(ty) {
            Ok(tensor) if (self.holds)(&tensor) => None,
            Ok(_) if *ty == Type::Token => Some("a token".to_owned()),
            Ok(tensor) => Some(tensor.element().to_string()),
            Err(_) => Some("a tuple".to_owned()),
        }
    }

    fn steers_device_work(self, module: &Module, operation: &Operation) -> bool {
        let mut body = operation.regions().iter().flat_map(|&region| module[region].ops());
        matches!(operation.op(), Op::While | Op::If | Op::Case)
            && body.any(|&id| {
                let (inner, op) = (&module[id], module[id].op());
                let computes = !matches!(op, Op::Constant(_)) && !only_spreads(op);
                (computes && self.refusal(module, inner, None).is_none())
                    || self.steers_device_work(module, inner)
            })
    }
}

/// Whether the op computes nothing and its result is no smaller than its operand. For a reader on
/// the host it is then better to move the operand, which may be there already.
fn only_spreads(op: &Op) -> bool {
    matches!(
        op,
        Op::Broadcast(_) | Op::BroadcastInDim(_) | Op::Iota(_) | Op::Reshape | Op::Transpose(_)
    )
}

fn captures(module: &Module, operation: &Operation) -> Vec<Value> {
    operation.regions().iter().flat_map(|&region| module.captures(region)).collect()
}

fn is_ordered(module: &Module, operation: &Operation) -> bool {
    let acts = |op: &Op| op.has_side_effect() || op.is_collective() || matches!(op, Op::Rng(_));
    let mut pending = vec![operation];
    let mut entered = HashSet::new();
    while let Some(operation) = pending.pop() {
        if acts(operation.op()) {
            return true;
        }
        let callees = operation.op().callees().iter().filter_map(|name| module.function(name).ok());
        let bodies = operation.regions().iter().copied().chain(callees.map(|id| module[id].body()));
        for body in bodies.filter(|&body| entered.insert(body)) {
            pending.extend(module[body].ops().iter().map(|&id| &module[id]));
        }
    }
    false
}
