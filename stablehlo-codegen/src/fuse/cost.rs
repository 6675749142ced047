//! What ops cost, in additions.

use rustc_hash::FxHashMap;
use stablehlo_ir::{Module, Operation, Value};

use super::group::Region;
use crate::classify::{Kind, count, is_generated, tensor};
use crate::scalar;

/// The most instructions of one element. It bounds a driver's time to compile, and our stack.
pub(super) const MAX_WEIGHT: usize = 600;

pub(super) fn weight(module: &Module, operation: &Operation, kind: Kind) -> usize {
    let types = operation
        .operands()
        .iter()
        .chain(operation.results())
        .map(|&value| tensor(module, value).element());
    match kind {
        Kind::Elementwise => types.map(|ty| scalar::cost(operation.op(), ty)).max().unwrap_or(1),
        Kind::Choice => 4 * operation.operands().len(),
        _ => 1,
    }
}

/// For each value that can be computed inside a reader, what one element then costs, loads included.
pub(super) fn costs_to_recompute(region: &Region) -> FxHashMap<Value, usize> {
    let (module, load) = (region.module, region.target.tuning.memory_cost);
    let mut costs = FxHashMap::default();
    for operation in region.ops.iter().map(|&id| &module[id]) {
        let of = |&value: &Value| {
            if is_generated(module, value) { 0 } else { costs.get(&value).copied().unwrap_or(load) }
        };
        let operands = || operation.operands().iter().map(of).fold(0, usize::saturating_add);
        let cost = match region.kind(operation) {
            // Its operand is soon in a cache, and is stored if it is dear.
            Kind::View
                if count(module, operation.operands()[0])
                    < count(module, operation.results()[0]) =>
            {
                operands().min(load) / 4
            }
            Kind::Reshape | Kind::View => operands(),
            kind @ (Kind::Elementwise | Kind::Choice) => {
                operands().saturating_add(weight(module, operation, kind))
            }
            _ => continue,
        };
        costs.insert(operation.results()[0], cost);
    }
    costs
}
