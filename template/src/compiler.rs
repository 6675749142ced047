//! Which ops the device takes, and how they become its code. The host runs all the others.

use std::collections::HashMap;

use pjrt_host_fallback::Candidate;
use pjrt_plugin_sdk::ir::{BinaryOp, Error, Module, Op};
use pjrt_plugin_sdk::{ElementType, Result};

use crate::driver::Kernel;

pub(crate) fn takes(op: &Candidate) -> bool {
    let is_f32 = op.types().all(|ty| ty.element() == ElementType::F32);
    is_f32 && matches!(op.op(), Op::Binary(BinaryOp::Add))
}

/// Compiles a piece, all of whose ops were [taken](takes).
pub(crate) fn compile(module: &Module) -> Result<Kernel> {
    let main = &module[module[module.main()?].body()];
    let mut registers: HashMap<_, _> = main.params().iter().zip(0..).collect();
    let mut additions = Vec::new();
    for operation in main.ops().iter().map(|&id| &module[id]) {
        match (operation.op(), operation.operands()) {
            (Op::Binary(BinaryOp::Add), [x, y]) => additions.push([registers[x], registers[y]]),
            _ => return Err(operation.blame(Error::unsupported("no kernel")).into()),
        }
        registers.insert(&operation.results()[0], registers.len());
    }
    let results = main.results().iter().map(|at| registers[at]).collect();
    Ok(Kernel { additions, results })
}
