//! A stand-in for the vendor's compiler: StableHLO bytes in, machine code out.
//!
//! A real one would be an MLIR pipeline in another library or process. This one borrows a reader
//! from `stablehlo-ir`, and fuses arithmetic on `f32` arrays of one size into one loop.

use std::collections::HashMap;

use pjrt_plugin_sdk::ir::{self, BinaryOp, ElementType, Error, Op, Version};

/// The newest StableHLO that the compiler reads.
pub(crate) const STABLEHLO: Version = Version::new(1, 13, 0);

/// `npu_opcode`.
#[derive(Clone, Copy)]
enum Opcode {
    Load,
    Splat,
    Constant,
    Add,
    Subtract,
    Multiply,
    Divide,
    Store,
}

/// Code for a launch of `lanes` lanes.
pub(crate) fn compile(bytes: &[u8], lanes: usize) -> ir::Result<Vec<u8>> {
    let module = ir::load(bytes)?;
    let main = &module[module[module.main()?].body()];
    let width = |value| match module.tensor_type(value)? {
        ty if ty.element() == ElementType::F32 && [1, lanes].contains(&ty.element_count()) => {
            Ok(ty.element_count())
        }
        ty => Err(Error::unsupported(format!("a {ty} is neither 1 nor {lanes} lanes of f32"))),
    };
    let mut code = Vec::new();
    let mut emit = |opcode: Opcode, a: u32, b: u32| {
        code.push([opcode as u32, a, b]);
        code.len() as u32 - 1
    };

    let mut registers = HashMap::new();
    for (&param, input) in main.params().iter().zip(0..) {
        let opcode = if width(param)? == lanes { Opcode::Load } else { Opcode::Splat };
        registers.insert(param, emit(opcode, input, 0));
    }
    for operation in main.ops().iter().map(|&id| &module[id]) {
        let lacking = || operation.blame(Error::unsupported("the npu compiler lacks this op"));
        let &[result] = operation.results() else { return Err(lacking()) };
        width(result).map_err(|error| operation.blame(error))?;
        let operand = |position: usize| registers[&operation.operands()[position]];
        let register = match operation.op() {
            Op::Binary(BinaryOp::Add) => emit(Opcode::Add, operand(0), operand(1)),
            Op::Binary(BinaryOp::Subtract) => emit(Opcode::Subtract, operand(0), operand(1)),
            Op::Binary(BinaryOp::Multiply) => emit(Opcode::Multiply, operand(0), operand(1)),
            Op::Binary(BinaryOp::Divide) => emit(Opcode::Divide, operand(0), operand(1)),
            Op::Constant(constant) => {
                let splat = constant.value.bytes().try_into().map_err(|_| lacking())?;
                emit(Opcode::Constant, u32::from_le_bytes(splat), 0)
            }
            Op::Convert | Op::Reshape => operand(0),
            Op::BroadcastInDim(_) if width(operation.operands()[0])? == 1 => operand(0),
            _ => return Err(lacking()),
        };
        registers.insert(result, register);
    }
    for (&result, output) in main.results().iter().zip(0..) {
        if width(result)? != lanes {
            return Err(Error::unsupported("the results differ in size"));
        }
        emit(Opcode::Store, output, registers[&result]);
    }
    Ok(code.into_iter().flatten().flat_map(u32::to_le_bytes).collect())
}
