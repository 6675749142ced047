//! Turns a formula into a loop on Cranelift's vectors of 128 bits, which on Arm are NEON's.

mod function;
mod select;

use cranelift_codegen::settings::OptLevel;

use super::signature::{Function, Generator, Signature};
use super::turn::{self, Vectors};
use crate::cranelift::Compiler;
use crate::elementwise::Primitive::*;
use crate::elementwise::{Formula, Operation};

pub(super) const GENERATOR: Generator =
    Generator { has_instructions, can_pick: |_, _| false, compile };

/// Up to this many primitives, four vectors side by side do not run out of registers.
const SHORT_FORMULA: usize = 24;

/// Cranelift shifts all lanes by one amount, and has no vectors of `f16`.
fn has_instructions(formula: &Formula) -> bool {
    let is_known = |Operation { primitive, operands, .. }: &Operation| match primitive {
        ShiftLeft | ShiftRight(_) | RotateLeft => formula.constant(operands[1]).is_some(),
        _ => !matches!(primitive, SingleOfHalf | HalfOfSingle),
    };
    turn::is_for_vectors(formula) && formula.operations.iter().all(is_known)
}

fn compile(formula: &Formula, signature: &Signature) -> Option<Function> {
    let most = if formula.operations.len() <= SHORT_FORMULA { 4 } else { 2 };
    let vectors = Vectors::new(16, most, signature.shape);
    // The formula is simplified already, and the optimiser would fold floats without flushing.
    let compiler = Compiler::new(OptLevel::None)?;
    let function = function::build(formula, signature, vectors, compiler.target());
    Some(Function { bytes: compiler.compile(function)?, entry: 0, step: vectors.step() })
}
