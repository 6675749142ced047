//! Runs a fusion's instructions on one tile after another.

use std::mem;
use std::ops::Range;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Compound, Layout, MAX_INTERLEAVED, fill, with_scratch};

use super::compiled::{Fusion, Input};
use super::instruction::{Instruction, Operand, Place, Work};
use super::program::Program;

#[derive(Default)]
struct Register<'a> {
    memory: &'a mut [u8],
    /// A part of an input that stands in for the memory, to save copying it.
    lent: Option<&'a [u8]>,
    /// The bytes from one lent row to the next, if they are not neighbours.
    pitch: Option<usize>,
}

impl Fusion {
    /// `outputs` is what these tiles write: one part after another, or the totals of their columns.
    pub(super) fn run_tiles(
        &self,
        program: &Program,
        tiles: impl Iterator<Item = Range<usize>>,
        inputs: &[Input],
        outputs: &mut [&mut [u8]],
    ) {
        with_scratch(program.scratch_registers * program.register_bytes, |mut scratch| {
            let mut registers = SmallVec::<[Register; 12]>::new();
            let totals = outputs
                .iter_mut()
                .map(|x| if self.columns.is_some() { mem::take(x) } else { &mut [] });
            registers.extend(totals.map(|memory| Register { memory, ..Register::default() }));
            for _ in 0..program.scratch_registers {
                registers.push(Register {
                    memory: cut(&mut scratch, program.register_bytes),
                    ..Register::default()
                });
            }
            let registers = &mut registers[..];
            let outputs = if self.columns.is_some() { &mut [] } else { outputs };
            for tile in tiles {
                for ((register, rest), output) in
                    registers.iter_mut().zip(&mut *outputs).zip(&self.outputs)
                {
                    register.memory = cut(rest, output.tile_bytes(tile.len()));
                }
                for instruction in &program.instructions {
                    self.execute(instruction, program, &tile, inputs, registers);
                }
            }
        });
    }

    #[inline(always)]
    fn execute<'a>(
        &self,
        instruction: &Instruction,
        program: &Program,
        tile: &Range<usize>,
        inputs: &[Input<'a>],
        registers: &mut [Register<'a>],
    ) {
        let (Instruction { work, operands, targets }, length) = (instruction, tile.len());
        if let Work::Compound(compound) = work {
            return self.execute_compound(compound, instruction, program, length, registers);
        }
        let target = &targets[0];
        let (register, width) = (target.register(), usize::from(target.width));
        let memory = mem::take(&mut registers[register].memory);
        let bytes = |operand: &Operand| operand.bytes(length);
        let read = |operand: &Operand| self.read(operand, length, registers);
        let (mut lent, mut pitch) = (None, None);
        match work {
            Work::Map { mapper, .. } => {
                let operand = |n| operands.get(n).map_or(&[][..], read);
                mapper.run(&mut memory[..bytes(target)], &[operand(0), operand(1), operand(2)]);
            }
            Work::Load { input, .. } if let Input::Overwritten(output) = inputs[*input] => {
                memory[..bytes(target)].copy_from_slice(registers[output].memory);
            }
            Work::Load { input, layout } if target.is_uniform || is_one_run(layout, tile) => {
                lent = Some(
                    &inputs[*input].bytes()[layout.at(tile.start) as usize * width..]
                        [..bytes(target)],
                );
            }
            Work::Rows { input, layout } if let Some(elements) = row_pitch(layout, tile) => {
                lent = Some(&inputs[*input].bytes()[layout.at(tile.start) as usize * width..]);
                pitch = Some(elements * width);
            }
            Work::Strided { input, layout } => {
                lent = Some(&inputs[*input].bytes()[layout.at(tile.start) as usize * width..]);
                pitch = program.strided_pitch(layout, width);
            }
            Work::Spread => fill(&mut memory[..bytes(target)], read(&operands[0])),
            Work::Fold(combiner) => (combiner.rows)(memory, read(&operands[0])),
            Work::Accumulate(combiner, pitch) => {
                (combiner.accumulate)(memory, read(&operands[0]), *pitch)
            }
            Work::Interleave => {
                let x: SmallVec<[_; MAX_INTERLEAVED]> = operands.iter().map(read).collect();
                work.read(&x, tile.start, width, &mut memory[..bytes(target)]);
            }
            _ => {
                let mut x = work
                    .inputs()
                    .map(|input| inputs[input].bytes())
                    .chain(operands.iter().map(read));
                let x = [x.next().unwrap_or_default(), x.next().unwrap_or_default()];
                work.read(&x, tile.start, width, &mut memory[..bytes(target)]);
            }
        }
        registers[register] = Register { memory, lent, pitch };
    }

    fn execute_compound(
        &self,
        compound: &Compound,
        instruction: &Instruction,
        program: &Program,
        length: usize,
        registers: &mut [Register],
    ) {
        let mut results = SmallVec::<[_; 16]>::new();
        for target in &instruction.targets {
            results.push(mem::take(&mut registers[target.register()].memory));
        }
        let mut sources = SmallVec::<[_; 16]>::new();
        let (rows, row) = program.rows(length);
        for operand in &instruction.operands {
            let pitch = operand.pitch(registers[operand.register()].pitch, row);
            sources.push((self.read(operand, length, registers), pitch));
        }
        compound.run([rows, row], &sources, &mut results);
        drop(sources);
        for (target, memory) in instruction.targets.iter().zip(&mut results) {
            registers[target.register()] =
                Register { memory: mem::take(memory), ..Register::default() };
        }
    }

    #[inline(always)]
    fn read<'a>(&'a self, operand: &Operand, length: usize, registers: &'a [Register]) -> &'a [u8] {
        match operand.place {
            Place::Constant(n) => {
                &bytemuck::bytes_of(&self.constants[n as usize])[..operand.width.into()]
            }
            Place::Register(n) => {
                let Register { memory, lent, .. } = &registers[n as usize];
                lent.unwrap_or_else(|| &memory[..operand.bytes(length)])
            }
        }
    }
}

#[inline]
pub(super) fn is_one_run(layout: &Layout, tile: &Range<usize>) -> bool {
    match layout.axes() {
        [only] => only.stride == 1,
        axes => axes[0].stride == 1 && tile.start % axes[0].size + tile.len() <= axes[0].size,
    }
}

/// The distance from each row of a tile to the next, if it is the same throughout.
#[inline]
pub(super) fn row_pitch(layout: &Layout, tile: &Range<usize>) -> Option<usize> {
    let [inner, outer, rest @ ..] = layout.axes() else { return None };
    let plane = inner.size * outer.size;
    let is_in_one_plane = rest.is_empty() || tile.start % plane + tile.len() <= plane;
    usize::try_from(outer.stride).ok().filter(|_| is_in_one_plane)
}

#[inline]
pub(super) fn cut<'a>(rest: &mut &'a mut [u8], length: usize) -> &'a mut [u8] {
    rest.split_off_mut(..length).expect("the tiles add up to the array")
}
