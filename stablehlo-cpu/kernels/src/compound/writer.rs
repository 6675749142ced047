//! Decides where each of a compound's values is, and moves them in and out of memory.
//!
//! In a register a boolean is a lane of all ones or all zeros.

use smallvec::SmallVec;

use super::assembler::{Assembler, LOAD, Opcode, Place, RAX, Register, STORE, VECTOR_BYTES};
use super::term::{Operand, Source, Term};

/// The general registers that are free to hold the first pointers: RDX, and R8 to R11.
const POINTER_REGISTERS: [u8; 5] = [2, 8, 9, 10, 11];
/// Registers 0 to 2 receive operands, and these two are for a function's own use.
pub(super) const SCRATCH: [Register; 2] = [3, 4];
const FIRST_VALUE_REGISTER: Register = 5;
/// The frame stays within a page, so it cannot step over the stack's guard.
const MAX_SLOTS: usize = 120;

/// The extensions of opcode 72 that shift lanes by a constant.
const SHIFT_RIGHT: u8 = 2;
const SHIFT_SIGN: u8 = 4;
const SHIFT_LEFT: u8 = 6;

pub(super) struct Writer {
    pub(super) width: usize,
    pub(super) body: Assembler,
    setup: Assembler,
    slots: usize,
    constants: Vec<(u64, Place)>,
    /// The position in the table of each pointer that has a register.
    held_pointers: Vec<usize>,
    free: Vec<Place>,
}

pub(super) fn write(
    width: usize,
    sources: &[Source],
    terms: &[Term],
    results: &[(usize, usize)],
) -> Option<Vec<u8>> {
    let mut writer = Writer {
        width,
        body: Assembler::default(),
        setup: Assembler::default(),
        slots: 0,
        constants: Vec::new(),
        held_pointers: Vec::new(),
        free: (FIRST_VALUE_REGISTER..16).map(Place::Register).collect(),
    };
    let uniforms = sources
        .iter()
        .enumerate()
        .map(|(n, source)| source.is_uniform.then(|| writer.broadcast(n, source.width)));
    let uniforms: Vec<_> = uniforms.collect();
    let mut last_uses: Vec<_> = (0..terms.len()).collect();
    for (position, term) in terms.iter().enumerate() {
        term.operands.iter().for_each(|&operand| {
            if let Operand::Term(n) = operand {
                last_uses[n] = position
            }
        });
    }

    let mut places = Vec::with_capacity(terms.len());
    for (position, term) in terms.iter().enumerate() {
        let mut operands = SmallVec::<[Place; 3]>::new();
        for (spare, &operand) in (0..).zip(&term.operands) {
            let place = match operand {
                Operand::Term(n) => places[n],
                Operand::Source(n) => {
                    uniforms[n].unwrap_or_else(|| writer.read(n, sources[n].width, spare))
                }
            };
            // Only one operand can be in memory, and it is never the first.
            let may_stay = spare == 1 && term.operands.len() == 2;
            operands.push(if may_stay {
                place
            } else {
                Place::Register(writer.in_register(place, spare))
            });
        }
        let place = writer.allocate();
        let register = if let Place::Register(register) = place { register } else { SCRATCH[0] };
        writer.function(term, register, &operands);
        if place != Place::Register(register) {
            writer.body.op(STORE, register, 0, place);
        }
        for (n, &(_, width)) in
            results.iter().enumerate().filter(|(_, result)| result.0 == position)
        {
            writer.store(sources.len() + n, width, register);
        }
        places.push(place);
        writer.free.extend((0..=position).filter(|&n| last_uses[n] == position).map(|n| places[n]));
    }
    (writer.slots <= MAX_SLOTS).then(|| {
        Assembler::function(writer.slots, &writer.setup, &writer.body, VECTOR_BYTES / width)
    })
}

impl Writer {
    fn new_slot(&mut self) -> Place {
        self.slots += 1;
        Place::Slot(self.slots - 1)
    }

    fn allocate(&mut self) -> Place {
        let register = self.free.iter().position(|place| matches!(place, Place::Register(_)));
        register
            .map(|n| self.free.swap_remove(n))
            .or_else(|| self.free.pop())
            .unwrap_or_else(|| self.new_slot())
    }

    pub(super) fn in_register(&mut self, place: Place, spare: Register) -> Register {
        if let Place::Register(register) = place {
            return register;
        }
        self.body.op(LOAD, spare, 0, place);
        spare
    }

    /// A vector with these bits in each lane.
    pub(super) fn constant(&mut self, lane: u64) -> Place {
        let bits =
            if self.width == 4 { (lane & u64::from(u32::MAX)) * (1 << 32 | 1) } else { lane };
        if let Some(&(_, place)) = self.constants.iter().find(|(known, _)| *known == bits) {
            return place;
        }
        let place = self.new_slot();
        self.setup.splat(0, bits);
        self.setup.op(STORE, 0, 0, place);
        self.constants.push((bits, place));
        place
    }

    fn broadcast(&mut self, pointer: usize, width: usize) -> Place {
        let opcode = match width {
            1 => 0x78, // vpbroadcastb
            4 => 0x18, // vbroadcastss
            _ => 0x19, // vbroadcastsd
        };
        let place = self.new_slot();
        self.setup.load_pointer(RAX, pointer);
        self.setup.op(Opcode::packed(2, opcode), 0, 0, Place::Array { base: RAX, scale: 0 });
        if width == 1 {
            spread_low_bit(&mut self.setup, 0);
        }
        self.setup.op(STORE, 0, 0, place);
        place
    }

    /// It may be good only until the next call.
    fn array(&mut self, pointer: usize, scale: usize) -> Place {
        if !self.held_pointers.contains(&pointer)
            && self.held_pointers.len() < POINTER_REGISTERS.len()
        {
            self.setup.load_pointer(POINTER_REGISTERS[self.held_pointers.len()], pointer);
            self.held_pointers.push(pointer);
        }
        let base = self
            .held_pointers
            .iter()
            .position(|&held| held == pointer)
            .map_or(RAX, |n| POINTER_REGISTERS[n]);
        if base == RAX {
            self.body.load_pointer(RAX, pointer);
        }
        Place::Array { base, scale }
    }

    fn read(&mut self, pointer: usize, width: usize, spare: Register) -> Place {
        let array = self.array(pointer, width);
        if width > 1 {
            return array;
        }
        self.body.op(Opcode::packed(2, 0x31), spare, 0, array); // vpmovzxbd
        spread_low_bit(&mut self.body, spare);
        Place::Register(spare)
    }

    fn store(&mut self, pointer: usize, width: usize, value: Register) {
        let array = self.array(pointer, width);
        if width > 1 {
            self.body.op(STORE, value, 0, array);
            return;
        }
        shift(&mut self.body, SHIFT_RIGHT, 0, value);
        self.body.op(Opcode::packed(3, 0x39), 0, 0, Place::Register(1)).immediate(1); // vextracti128
        self.body.op(Opcode::packed(1, 0x6b).narrow(), 0, 0, Place::Register(1)); // vpackssdw
        self.body.op(Opcode::packed(1, 0x63).narrow(), 0, 0, Place::Register(0)); // vpacksswb
        self.body.op(Opcode::packed(1, 0xd6).narrow(), 0, 0, array); // vmovq
    }
}

/// Shifts each lane by 31 bits.
fn shift(code: &mut Assembler, direction: u8, target: Register, value: Register) {
    code.op(Opcode::packed(1, 0x72), direction, target, Place::Register(value)).immediate(31);
}

fn spread_low_bit(code: &mut Assembler, register: Register) {
    shift(code, SHIFT_LEFT, register, register);
    shift(code, SHIFT_SIGN, register, register);
}
