//! Gives each value a register. When none is free, the value that is needed last goes to the stack.

use iced_x86::{Code, IcedError, Instruction as Encoded, MemoryOperand, OpKind, Register};
use smallvec::SmallVec;

use super::codes::{LOAD, STORE};
use super::instruction::{Body, Form, Instruction, Value};
use crate::compound::turn::Access;

/// The loop's position, in elements.
pub(super) const POSITION: Register = Register::RCX;
/// The table of each array's address and pitch.
pub(super) const TABLE: Register = Register::RDI;
/// They hold the addresses of the first arrays. The caller needs those after the fourth back.
pub(super) const ADDRESSES: [Register; 9] = [
    Register::R8,
    Register::R9,
    Register::R10,
    Register::R11,
    Register::RBX,
    Register::R12,
    Register::R13,
    Register::R14,
    Register::R15,
];

#[derive(Clone, Copy)]
enum Operand {
    Register(Register),
    Memory(MemoryOperand),
}

struct Allocator<'a> {
    body: &'a Body,
    code: Vec<Encoded>,
    /// The positions at which each value is still to be read, the next one last.
    uses: Vec<SmallVec<[u32; 4]>>,
    holders: Vec<Option<Value>>,
    slots: Vec<Option<usize>>,
    free_slots: Vec<usize>,
    slot_count: usize,
}

/// The instructions, and the bytes of stack that they use. The constants are at address 0.
pub(super) fn allocate(body: &Body) -> Result<(Vec<Encoded>, usize), IcedError> {
    let mut uses = vec![SmallVec::new(); body.values.len()];
    for (position, instruction) in body.instructions.iter().enumerate().rev() {
        instruction.sources.iter().for_each(|&(value, _)| uses[value].push(position as u32));
    }
    let mut allocator = Allocator {
        body,
        code: Vec::new(),
        uses,
        holders: vec![None; if body.vectors.is_512() { 32 } else { 16 }],
        slots: vec![None; body.values.len()],
        free_slots: Vec::new(),
        slot_count: 0,
    };
    body.instructions.iter().try_for_each(|instruction| allocator.instruction(instruction))?;
    Ok((allocator.code, allocator.slot_count * body.vectors.bytes))
}

pub(super) fn table_entry(array: usize, word: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(TABLE, (16 * array + 8 * word) as i64)
}

fn vector(register: usize, bytes: usize) -> Operand {
    let first = match bytes {
        ..=16 => Register::XMM0,
        32 => Register::YMM0,
        _ => Register::ZMM0,
    };
    Operand::Register(first + register as u32)
}

impl Allocator<'_> {
    fn instruction(&mut self, instruction: &Instruction) -> Result<(), IcedError> {
        let Instruction { code, form, target, ref sources, immediate } = *instruction;
        let in_memory = match form {
            Form::Plain(position) => position,
            Form::InPlace | Form::ThroughMask(_) => Some(sources.len() - 1),
            Form::Load(_) | Form::Store(_) => None,
        };
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for (position, &(value, bytes)) in sources.iter().enumerate() {
            operands.push(match self.register_of(value) {
                Some(register) => vector(register, bytes),
                None if in_memory == Some(position) => Operand::Memory(self.home(value)),
                // It is loaded straight into the target.
                None if position == 0 && matches!(form, Form::InPlace) => {
                    Operand::Memory(self.home(value))
                }
                None => vector(self.reload(value, sources)?, bytes),
            });
        }
        sources.iter().for_each(|&(value, _)| _ = self.uses[value].pop());

        let is_dead = |this: &Self, value: Value| this.uses[value].is_empty();
        let reusable = &sources[..if matches!(form, Form::InPlace) { 1 } else { sources.len() }];
        let reused = reusable
            .iter()
            .filter(|(x, _)| is_dead(self, *x))
            .find_map(|&(x, _)| self.register_of(x));
        let register = match (target, reused) {
            (None, _) => None,
            (_, Some(register)) => Some(register),
            _ => Some(self.vacate(sources)?),
        };
        let written = register.zip(target).map(|(register, (_, bytes))| vector(register, bytes));
        match (form, written) {
            (Form::InPlace, Some(written)) => {
                if reused.is_none() {
                    self.emit(self.body.choose(LOAD), &[written, operands[0]], None)?;
                }
                operands[0] = written;
            }
            (Form::ThroughMask(_), _) => operands.insert(0, Operand::Register(Register::K1)),
            (Form::Load(access) | Form::Store(access), _) => {
                operands.insert(0, self.address(access)?);
                operands.insert_many(0, written);
            }
            _ => operands.insert_many(0, written),
        }
        self.emit(code, &operands, immediate)?;
        if let (Form::ThroughMask(code), Some(written)) = (form, written) {
            self.emit(code, &[written, operands[0]], None)?;
        }

        for &(value, _) in sources {
            if is_dead(self, value) {
                self.free_slots.extend(self.slots[value].take());
                self.register_of(value)
                    .into_iter()
                    .for_each(|register| self.holders[register] = None);
            }
        }
        if let Some((register, (value, _))) = register.zip(target) {
            self.holders[register] = (!is_dead(self, value)).then_some(value);
        }
        Ok(())
    }

    fn register_of(&self, value: Value) -> Option<usize> {
        self.holders.iter().position(|&holder| holder == Some(value))
    }

    /// Where a value is that has no register.
    fn home(&self, value: Value) -> MemoryOperand {
        match (self.body.values[value], self.slots[value]) {
            (Some(offset), _) => MemoryOperand::with_base_displ(Register::RIP, offset as i64),
            (_, slot) => {
                let offset = slot.expect("a value leaves its register only for a slot")
                    * self.body.vectors.bytes;
                MemoryOperand::with_base_displ(Register::RSP, offset as i64)
            }
        }
    }

    fn reload(&mut self, value: Value, kept: &[(Value, usize)]) -> Result<usize, IcedError> {
        let register = self.vacate(kept)?;
        let operands =
            [vector(register, self.body.vectors.bytes), Operand::Memory(self.home(value))];
        self.holders[register] = Some(value);
        self.emit(self.body.choose(LOAD), &operands, None).map(|()| register)
    }

    /// A register that holds nothing, and did not hold any of `kept`.
    fn vacate(&mut self, kept: &[(Value, usize)]) -> Result<usize, IcedError> {
        if let Some(free) = self.holders.iter().position(Option::is_none) {
            return Ok(free);
        }
        let held = self.holders.iter().flatten().copied().enumerate();
        let (register, value) = held
            .filter(|(_, value)| kept.iter().all(|(other, _)| other != value))
            .max_by_key(|&(_, value)| (self.body.is_constant(value), self.uses[value].last()))
            .expect("there are more registers than sources");
        if !self.body.is_constant(value) && self.slots[value].is_none() {
            let slot = self.free_slots.pop().unwrap_or(self.slot_count);
            (self.slots[value], self.slot_count) = (Some(slot), self.slot_count.max(slot + 1));
            let operands =
                [Operand::Memory(self.home(value)), vector(register, self.body.vectors.bytes)];
            self.emit(self.body.choose(STORE), &operands, None)?;
        }
        self.holders[register] = None;
        Ok(register)
    }

    fn address(&mut self, access: Access) -> Result<Operand, IcedError> {
        let Access { array, scale, stride, first } = access;
        let base = ADDRESSES.get(array).copied().unwrap_or(Register::RAX);
        if stride > 1 {
            let (sum, step) = (Register::RAX, (scale * stride) as i32);
            self.code.push(Encoded::with3(Code::Imul_r64_rm64_imm8, sum, POSITION, step)?);
            self.code.push(match ADDRESSES.get(array) {
                Some(&base) => Encoded::with2(Code::Add_r64_rm64, sum, base)?,
                None => Encoded::with2(Code::Add_r64_rm64, sum, table_entry(array, 0))?,
            });
            return Ok(Operand::Memory(MemoryOperand::with_base_displ(
                sum,
                (first * scale) as i64,
            )));
        }
        if base == Register::RAX {
            self.code.push(Encoded::with2(Code::Mov_r64_rm64, base, table_entry(array, 0))?);
        }
        let offset = (first * scale) as i64;
        Ok(Operand::Memory(match scale {
            0 => MemoryOperand::with_base(base),
            _ => MemoryOperand::with_base_index_scale_displ_size(
                base,
                POSITION,
                scale as u32,
                offset,
                (offset != 0).into(),
            ),
        }))
    }

    fn emit(
        &mut self,
        code: Code,
        operands: &[Operand],
        immediate: Option<u8>,
    ) -> Result<(), IcedError> {
        let mut instruction = Encoded::default();
        instruction.set_code(code);
        for (position, operand) in (0..).zip(operands) {
            match *operand {
                Operand::Register(register) => {
                    instruction.try_set_op_register(position, register)?
                }
                Operand::Memory(memory) => {
                    instruction.try_set_op_kind(position, OpKind::Memory)?;
                    instruction.set_memory_base(memory.base);
                    instruction.set_memory_index(memory.index);
                    instruction.set_memory_index_scale(memory.scale);
                    instruction.set_memory_displ_size(memory.displ_size);
                    instruction.set_memory_displacement64(memory.displacement as u64);
                }
            }
        }
        if let Some(immediate) = immediate {
            instruction.try_set_op_kind(operands.len() as u32, OpKind::Immediate8)?;
            instruction.set_immediate8(immediate);
        }
        self.code.push(instruction);
        Ok(())
    }
}
