//! Computes values inside their readers.

use rustc_hash::{FxHashMap, FxHashSet};
use stablehlo_ir::{Op, OpId, Operation, Value};

use super::cost::{MAX_WEIGHT, costs_to_recompute, weight};
use super::group::{Group, Region, Unit};
use crate::classify::{Kind, captures, count, is_generated, tensor};
use crate::scalar;

/// Each further move multiplies the size of an index.
const MAX_MOVES: u8 = 6;
const MAX_READS: usize = 16;

/// One way in which a group reads a value.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Read {
    group: usize,
    /// Equal for reads at the same position, and zero for the position that the group writes.
    path: usize,
    moves: u8,
    /// Whether each element is read many times.
    repeats: bool,
}

struct Fuser<'a> {
    region: &'a Region<'a>,
    costs: FxHashMap<Value, usize>,
    /// From the last to the first.
    units: Vec<Unit>,
    reads: FxHashMap<Value, Vec<Read>>,
    paths: FxHashMap<(usize, OpId, usize), usize>,
    in_memory: FxHashSet<Value>,
}

/// Also gives the values that a step or the region's caller needs in memory.
pub(super) fn fuse_producers(region: &Region) -> (Vec<Unit>, FxHashSet<Value>) {
    let (units, reads, paths) = Default::default();
    let in_memory = region.results.iter().copied().collect();
    let mut fuser =
        Fuser { region, costs: costs_to_recompute(region), units, reads, paths, in_memory };
    region.ops.iter().rev().for_each(|&id| fuser.place(id));
    fuser.units.reverse();
    (fuser.units, fuser.in_memory)
}

/// The operands that an update overwrites.
fn targets(operation: &Operation, kind: Kind) -> &[Value] {
    &operation.operands()[..if kind == Kind::Update { operation.results().len() } else { 0 }]
}

impl Fuser<'_> {
    fn place(&mut self, id: OpId) {
        let (module, operation) = (self.region.module, &self.region.module[id]);
        let (kind, results) = (self.region.kind(operation), operation.results());
        let is_needed =
            |value: &&Value| self.in_memory.contains(value) || self.reads.contains_key(value);
        let outputs: Vec<_> = results.iter().filter(is_needed).copied().collect();
        let acts = |op: &Op| op.is_collective() || op.has_side_effect();
        let mut nested = operation.regions().iter().flat_map(|&region| module.walk_region(region));
        if kind == Kind::Generator {
            return;
        }
        if outputs.is_empty() && !acts(operation.op()) && !nested.any(|id| acts(module[id].op())) {
            return;
        }
        if kind != Kind::Step
            && !self.in_memory.contains(&results[0])
            && self.may_inline(operation, kind)
        {
            return self.inline(id, kind);
        }
        if matches!(kind, Kind::Step | Kind::Reshape) {
            let captured = captures(module, operation).into_iter();
            self.in_memory.extend(
                operation
                    .operands()
                    .iter()
                    .copied()
                    .chain(captured.filter(|&value| !is_generated(module, value))),
            );
            return self.units.push(Unit::Step(id));
        }
        self.in_memory.extend(targets(operation, kind));
        let outputs = if kind == Kind::Update { results.to_vec() } else { outputs };
        let read = Read { group: self.units.len(), path: 0, moves: 0, repeats: false };
        self.units.push(Unit::Group(Group {
            root: id,
            kind,
            outputs,
            inputs: Default::default(),
            weight: 0,
        }));
        self.read_operands(id, kind, read);
    }

    fn group(&self, read: &Read) -> &Group {
        match &self.units[read.group] {
            Unit::Group(group) => group,
            Unit::Step(_) => unreachable!("a step reads from memory"),
        }
    }

    fn group_mut(&mut self, read: &Read) -> &mut Group {
        match &mut self.units[read.group] {
            Unit::Group(group) => group,
            Unit::Step(_) => unreachable!("a step reads from memory"),
        }
    }

    fn may_inline(&self, operation: &Operation, kind: Kind) -> bool {
        let (module, result) = (self.region.module, operation.results()[0]);
        let (Some(&cost), Some(reads)) = (self.costs.get(&result), self.reads.get(&result)) else {
            return false;
        };
        let (load, times) = (self.region.target.tuning.memory_cost, reads.len());
        let is_worthwhile = match kind {
            Kind::Reshape | Kind::View => true,
            // A launch costs more than a few loads that all invocations share.
            _ if count(module, result) == 1 && cost <= 2 * load + 4 => true,
            _ if reads.iter().any(|read| read.repeats) => {
                cost <= load + 1 && (cost < load || *operation.op() == Op::Convert)
            }
            _ => cost.saturating_mul(times - 1) <= load * (times + 1),
        };
        is_worthwhile
            && times <= MAX_READS
            && reads.iter().all(|read| self.has_room(read, operation, kind, times))
    }

    fn has_room(&self, read: &Read, operation: &Operation, kind: Kind, times: usize) -> bool {
        let (module, group, operands) =
            (self.region.module, self.group(read), operation.operands());
        let is_new =
            |value: &&Value| !group.inputs.contains_key(value) && !is_generated(module, **value);
        let kept = group.inputs.keys().filter(|&input| *input != operation.results()[0]);
        // A main op may need bindings of its own, for partial results and parameters.
        let spare = if group.has_main_op() { 2 } else { 0 };
        let bindings =
            self.region.bindings(kept.chain(operands.iter().filter(is_new)).chain(&group.outputs))
                + spare;
        let has_loop =
            scalar::has_loop(operation.op(), tensor(module, operation.results()[0]).element());
        let overwritten = targets(&module[group.root], group.kind);
        bindings <= self.region.target.max_bindings
            && group.weight + times * weight(module, operation, kind) <= MAX_WEIGHT
            && (read.moves < MAX_MOVES || matches!(kind, Kind::Reshape | Kind::Elementwise))
            && !(has_loop && group.has_main_op())
            && !operands.iter().any(|operand| overwritten.contains(operand))
    }

    fn inline(&mut self, id: OpId, kind: Kind) {
        let result = self.region.module[id].results()[0];
        for read in self.reads.remove(&result).unwrap_or_default() {
            self.group_mut(&read).inputs.remove(&result);
            self.read_operands(id, kind, read);
        }
    }

    /// Records what the op reads, if it is computed as `of_result` says.
    fn read_operands(&mut self, id: OpId, kind: Kind, of_result: Read) {
        let (module, operation) = (self.region.module, &self.region.module[id]);
        self.group_mut(&of_result).weight += weight(module, operation, kind);
        let (length, captured) =
            (count(module, operation.results()[0]), captures(module, operation));
        let operands = operation
            .operands()
            .iter()
            .chain(&captured)
            .enumerate()
            .skip(targets(operation, kind).len());
        for (position, &operand) in operands.filter(|&(_, &operand)| !is_generated(module, operand))
        {
            let size = count(module, operand);
            let repeats = match operation.op() {
                Op::Reduce(_) | Op::DynamicUpdateSlice | Op::Scatter(_) => size == 1,
                Op::ReduceWindow(window) => {
                    size == 1
                        || window
                            .window_dimensions
                            .iter()
                            .zip(&window.window_strides)
                            .any(|(size, step)| size > step)
                }
                Op::Concatenate(_) => false,
                Op::Pad(_) => position == 1,
                _ => size < length || matches!(kind, Kind::Product | Kind::Sort),
            };
            let mut read = Read { repeats: of_result.repeats || repeats, ..of_result };
            if !matches!(kind, Kind::Reshape | Kind::Elementwise) || size != length {
                // The operands of a reduction are read side by side.
                let key = (
                    of_result.path,
                    id,
                    if kind == Kind::Reduction && size > 1 { 0 } else { position },
                );
                let next = self.paths.len() + 1;
                (read.path, read.moves) = (*self.paths.entry(key).or_insert(next), read.moves + 1);
            }
            *self.group_mut(&read).inputs.entry(operand).or_insert(true) &= read.path == 0;
            let reads = self.reads.entry(operand).or_default();
            if !reads[reads.len().saturating_sub(2 * MAX_READS)..].contains(&read) {
                reads.push(read);
            }
        }
    }
}
