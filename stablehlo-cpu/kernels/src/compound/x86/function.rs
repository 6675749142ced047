//! The loops around a body, and its encoding.

use iced_x86::Code::*;
use iced_x86::Register::{EAX, ECX, RAX, RBP, RDX, RSI, RSP};
use iced_x86::{Encoder, IcedError, Instruction, MemoryOperand};

use super::allocate::{ADDRESSES, POSITION, allocate, table_entry};
use super::instruction::Body;
use crate::compound::signature::{Function, Signature};

const PAGE: usize = 4096;

struct Assembler {
    encoder: Encoder,
    address: u64,
}

impl Assembler {
    fn add(&mut self, instruction: Result<Instruction, IcedError>) -> Result<(), IcedError> {
        self.encoder.encode(&instruction?, self.address).map(|length| self.address += length as u64)
    }
}

/// Constants, and then a function of the System V convention.
pub(super) fn assemble(body: &Body, signature: &Signature) -> Option<Function> {
    let function = encode(body, signature.array_count(), signature.shape.has_rows);
    debug_assert!(function.is_ok(), "{:?}", function.as_ref().err());
    function.ok()
}

fn encode(body: &Body, arrays: usize, has_rows: bool) -> Result<Function, IcedError> {
    let step = body.vectors.step() as i32;
    let ((instructions, frame), entry) = (allocate(body)?, body.constants.len());
    let mut code = Assembler { encoder: Encoder::new(64), address: entry as u64 };
    let held = &ADDRESSES[..arrays.min(ADDRESSES.len())];
    let saved = held.get(4..).unwrap_or_default();

    saved.iter().try_for_each(|&register| code.add(Instruction::with1(Push_r64, register)))?;
    if frame > 0 {
        code.add(Instruction::with1(Push_r64, RBP))?;
        code.add(Instruction::with2(Mov_r64_rm64, RBP, RSP))?;
        code.add(Instruction::with2(And_rm64_imm8, RSP, -64))?;
        // Touching each page keeps the frame from stepping over the stack's guard.
        for start in (0..frame).step_by(PAGE / 2) {
            code.add(Instruction::with2(
                Sub_rm64_imm32,
                RSP,
                (frame - start).min(PAGE / 2) as i32,
            ))?;
            code.add(Instruction::with2(Mov_rm32_r32, MemoryOperand::with_base(RSP), EAX))?;
        }
    }
    for (array, &register) in held.iter().enumerate() {
        code.add(Instruction::with2(Mov_r64_rm64, register, table_entry(array, 0)))?;
    }

    let row = code.address;
    code.add(Instruction::with2(Xor_r32_rm32, ECX, ECX))?;
    let turn = code.address;
    instructions.into_iter().try_for_each(|instruction| code.add(Ok(instruction)))?;
    code.add(Instruction::with2(Add_rm64_imm8, POSITION, step))?;
    code.add(Instruction::with2(Cmp_r64_rm64, POSITION, RSI))?;
    code.add(Instruction::with_branch(Jbe_rel32_64, turn))?;
    // The last turn is at the last position, and so may do some elements again.
    code.add(Instruction::with2(Sub_rm64_imm8, POSITION, step))?;
    code.add(Instruction::with2(Cmp_r64_rm64, POSITION, RSI))?;
    code.add(Instruction::with2(Mov_r64_rm64, POSITION, RSI))?;
    code.add(Instruction::with_branch(Jb_rel32_64, turn))?;
    if has_rows {
        for array in 0..arrays {
            let register = held.get(array).copied();
            let code_for = if register.is_some() { Add_r64_rm64 } else { Mov_r64_rm64 };
            code.add(Instruction::with2(code_for, register.unwrap_or(RAX), table_entry(array, 1)))?;
            if register.is_none() {
                code.add(Instruction::with2(Add_rm64_r64, table_entry(array, 0), RAX))?;
            }
        }
        code.add(Instruction::with1(Dec_rm64, RDX))?;
        code.add(Instruction::with_branch(Jne_rel32_64, row))?;
    }

    if frame > 0 {
        code.add(Ok(Instruction::with(Leaveq)))?;
    }
    saved.iter().rev().try_for_each(|&register| code.add(Instruction::with1(Pop_r64, register)))?;
    code.add(Ok(Instruction::with(VEX_Vzeroupper)))?;
    code.add(Ok(Instruction::with(Retnq)))?;
    let bytes = [&body.constants[..], &code.encoder.take_buffer()].concat();
    Ok(Function { bytes, entry, step: body.vectors.step() })
}
