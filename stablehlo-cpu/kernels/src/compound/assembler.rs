//! Encodes the few x86-64 instructions that a compound needs.

pub(super) const VECTOR_BYTES: usize = 32;

/// A vector register's number.
pub(super) type Register = u8;

/// The general registers that have a fixed job, by number.
pub(super) const RAX: u8 = 0;
const RCX: u8 = 1;
const RSP: u8 = 4;
const RDI: u8 = 7;

/// The operand of an instruction that may be in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Register(Register),
    /// A vector in the stack frame.
    Slot(usize),
    /// At the address in a general register, plus this many bytes for each element done.
    Array {
        base: u8,
        scale: usize,
    },
}

/// The prefix, map and opcode of a VEX instruction.
#[derive(Clone, Copy)]
pub(super) struct Opcode {
    prefix: u8,
    map: u8,
    byte: u8,
    is_wide: bool,
    has_64_bit_operand: bool,
}

impl Opcode {
    /// In the map 0F, on `f32` lanes or, if `width` is 8, on `f64` lanes.
    pub(super) const fn float(byte: u8, width: usize) -> Self {
        Self { prefix: (width == 8) as u8, map: 1, byte, is_wide: true, has_64_bit_operand: false }
    }

    /// With the prefix 66, in map 1 (0F), 2 (0F38) or 3 (0F3A).
    pub(super) const fn packed(map: u8, byte: u8) -> Self {
        Self { prefix: 1, map, byte, is_wide: true, has_64_bit_operand: false }
    }

    /// On the low 128 bits.
    pub(super) const fn narrow(self) -> Self {
        Self { is_wide: false, ..self }
    }
}

pub(super) const LOAD: Opcode = Opcode::float(0x10, 4);
pub(super) const STORE: Opcode = Opcode::float(0x11, 4);

#[derive(Default)]
pub(super) struct Assembler(pub(super) Vec<u8>);

impl Assembler {
    /// `target = first op second`. An instruction with one operand takes 0 for `first`.
    pub(super) fn op(
        &mut self,
        opcode: Opcode,
        target: Register,
        first: Register,
        second: Place,
    ) -> &mut Self {
        let (mode, base, index) = match second {
            Place::Register(register) => (0b11, register, None),
            Place::Slot(_) => (0b10, RSP, Some((0, RSP))),
            Place::Array { base, scale: 0 } => (0b00, base, Some((0, RSP))),
            Place::Array { base, scale } => (0b00, base, Some((scale.ilog2() as u8, RCX))),
        };
        let Opcode { prefix, map, byte, is_wide, has_64_bit_operand } = opcode;
        self.0.extend([
            0xc4,
            (!target & 8) << 4 | 0x40 | (!base & 8) << 2 | map,
            u8::from(has_64_bit_operand) << 7
                | (!first & 15) << 3
                | u8::from(is_wide) << 2
                | prefix,
            byte,
            mode << 6 | (target & 7) << 3 | if index.is_some() { RSP } else { base & 7 },
        ]);
        // RSP as the index stands for none.
        self.0.extend(index.map(|(scale, index)| scale << 6 | index << 3 | base & 7));
        if let Place::Slot(slot) = second {
            self.0.extend(((slot * VECTOR_BYTES) as u32).to_le_bytes());
        }
        self
    }

    pub(super) fn immediate(&mut self, byte: u8) {
        self.0.push(byte);
    }

    /// Loads a general register from the table that is the function's first argument.
    pub(super) fn load_pointer(&mut self, register: u8, position: usize) {
        self.0.extend([0x48 | (register & 8) >> 1, 0x8b, 0x80 | (register & 7) << 3 | RDI]);
        self.0.extend((8 * position as u32).to_le_bytes());
    }

    /// Repeats 64 bits throughout a register.
    pub(super) fn splat(&mut self, target: Register, bits: u64) {
        self.0.extend([0x48, 0xb8]); // mov rax, bits
        self.0.extend(bits.to_le_bytes());
        let vmovq = Opcode { has_64_bit_operand: true, ..Opcode::packed(1, 0x6e).narrow() };
        self.op(vmovq, target, 0, Place::Register(RAX));
        self.op(Opcode::packed(2, 0x59), target, 0, Place::Register(target)); // vpbroadcastq
    }

    /// The function that runs `body` at every `lanes` elements up to its second argument, and last
    /// at that very position, which may do some elements twice.
    pub(super) fn function(slots: usize, setup: &Self, body: &Self, lanes: usize) -> Vec<u8> {
        let mut code = vec![0x55, 0x48, 0x89, 0xe5, 0x48, 0x81, 0xec]; // push rbp; mov rbp, rsp; sub rsp,
        code.extend(((slots * VECTOR_BYTES) as u32).to_le_bytes());
        code.extend([0x48, 0x83, 0xe4, 0xe0, 0x31, 0xc9]); // and rsp, -32; xor ecx, ecx
        code.extend(&setup.0);
        let top = code.len();
        let jump_back =
            |code: &mut Vec<u8>| code.extend((top as i32 - code.len() as i32 - 4).to_le_bytes());
        code.extend(&body.0);
        code.extend([0x48, 0x83, 0xc1, lanes as u8]); // add rcx, lanes
        code.extend([0x48, 0x39, 0xf1, 0x0f, 0x86]); // cmp rcx, rsi; jbe top
        jump_back(&mut code);
        code.extend([0x48, 0x83, 0xe9, lanes as u8]); // sub rcx, lanes
        code.extend([0x48, 0x39, 0xf1, 0x48, 0x89, 0xf1, 0x0f, 0x82]); // cmp rcx, rsi; mov rcx, rsi; jb top
        jump_back(&mut code);
        code.extend([0xc5, 0xf8, 0x77, 0xc9, 0xc3]); // vzeroupper; leave; ret
        code
    }
}
