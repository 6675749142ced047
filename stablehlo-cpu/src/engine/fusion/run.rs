//! Runs a fusion.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Compound, Layout, counter, fill, with_scratch};

use super::hot;
use super::instruction::{Instruction, Operand, Place, Work};
use super::program::{Draft, Program};
use crate::engine::heat::WhenHot;
use crate::engine::routine::{Context, Task};
use crate::error::Result;
use crate::storage::Storage;

pub(in crate::engine) struct Fusion {
    pub(super) constants: Vec<[u64; 2]>,
    pub(super) outputs: Vec<Output>,
    pub(super) cold: Program,
    /// What the hot program is made from, if it would be any different.
    pub(super) draft: Option<Box<(Draft, WhenHot<Program>)>>,
    /// Roughly how long it takes one thread.
    pub(super) nanoseconds: usize,
}

pub(super) struct Output {
    pub(super) bytes: usize,
    pub(super) width: usize,
    /// The number of terms in each element, if it is a fold's.
    pub(super) folded: Option<usize>,
    /// Inputs that it may overwrite, since each tile of them is read before it is written.
    pub(super) donors: SmallVec<[usize; 2]>,
}

#[derive(Clone, Copy)]
enum Input<'a> {
    Apart(&'a [u8]),
    /// The output at this position has taken over its memory.
    Overwritten(usize),
}

#[derive(Default)]
struct Register<'a> {
    memory: &'a mut [u8],
    /// A part of an input that stands in for the memory, to save copying it.
    lent: Option<&'a [u8]>,
    /// The bytes from one lent row to the next, if they are not neighbours.
    pitch: Option<usize>,
}

type Parts<'a> = SmallVec<[&'a mut [u8]; 4]>;

impl Fusion {
    /// The task, and roughly the nanoseconds that it takes.
    pub(in crate::engine) fn into_task(self) -> (Task, usize) {
        let nanoseconds = self.nanoseconds;
        (Arc::new(move |values, context| self.run(values, context)), nanoseconds)
    }

    fn run(&self, values: &mut Vec<Storage>, context: &Context) -> Result<()> {
        let hot = self.draft.as_deref().and_then(|(draft, program)| {
            program
                .get(self.nanoseconds, context.heat, &context.heat.fusions, || hot::program(draft))
        });
        let program = hot.unwrap_or(&self.cold);
        let (tile_count, input_count) = (program.tile_count, values.len());
        let mut taken = SmallVec::<[(usize, usize); 4]>::new();
        for (position, output) in self.outputs.iter().enumerate() {
            let memory = match output.donors.iter().find(|&&donor| values[donor].is_exclusive()) {
                Some(&donor) => {
                    taken.push((donor, position));
                    mem::take(&mut values[donor])
                }
                None => Storage::unspecified(output.bytes)?,
            };
            values.push(memory);
        }
        {
            let (inputs, outputs) = values.split_at_mut(input_count);
            let mut inputs: SmallVec<[_; 8]> =
                inputs.iter().map(|x| Input::Apart(x.bytes())).collect();
            taken.iter().for_each(|&(donor, output)| inputs[donor] = Input::Overwritten(output));
            let mut rest = Parts::new();
            for output in outputs {
                rest.push(output.bytes_mut()?);
            }
            let threads = context.threads.for_work(self.nanoseconds);
            if threads.count() == 1 {
                self.run_tiles(program, 0..tile_count, &inputs, &mut rest);
            } else {
                let parts = self.split(program, &mut rest, threads.share(tile_count));
                threads.for_each(parts.into_iter(), |(tiles, mut parts)| {
                    self.run_tiles(program, tiles, &inputs, &mut parts)
                });
            }
        }
        values.drain(..input_count);
        Ok(())
    }

    /// Cuts the outputs into the parts that each `share` tiles write.
    fn split<'a>(
        &self,
        program: &Program,
        rest: &mut Parts<'a>,
        share: usize,
    ) -> Vec<(Range<usize>, Parts<'a>)> {
        let ranges = (0..program.tile_count)
            .step_by(share)
            .map(|first| first..program.tile_count.min(first + share));
        let parts = ranges.map(|tiles| {
            let parts = rest.iter_mut().zip(&self.outputs).map(|(rest, output)| {
                cut(rest, program.tiling.outputs(tiles.clone(), output.folded) * output.width)
            });
            (tiles.clone(), parts.collect())
        });
        parts.collect()
    }

    fn run_tiles(
        &self,
        program: &Program,
        tiles: Range<usize>,
        inputs: &[Input],
        outputs: &mut [&mut [u8]],
    ) {
        with_scratch(program.scratch_registers * program.register_bytes, |mut scratch| {
            let mut registers = SmallVec::<[Register; 12]>::new();
            (0..outputs.len()).for_each(|_| registers.push(Register::default()));
            for _ in 0..program.scratch_registers {
                registers.push(Register {
                    memory: cut(&mut scratch, program.register_bytes),
                    ..Register::default()
                });
            }
            let registers = &mut registers[..];
            for tile in program.tiling.tiles(tiles) {
                for ((register, rest), output) in
                    registers.iter_mut().zip(&mut *outputs).zip(&self.outputs)
                {
                    let count =
                        output.folded.map_or(tile.len(), |length| tile.len().div_ceil(length));
                    register.memory = cut(rest, count * output.width);
                }
                for instruction in &program.instructions {
                    self.execute(instruction, program.row, &tile, inputs, registers);
                }
            }
        });
    }

    #[inline(always)]
    fn execute<'a>(
        &self,
        instruction: &Instruction,
        row: Option<usize>,
        tile: &Range<usize>,
        inputs: &[Input<'a>],
        registers: &mut [Register<'a>],
    ) {
        let (Instruction { work, operands, targets }, length) = (instruction, tile.len());
        if let Work::Compound(compound) = work {
            return self.execute_compound(compound, instruction, row, length, registers);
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
            Work::Load { input, layout } => match inputs[*input] {
                Input::Overwritten(output) => {
                    memory[..bytes(target)].copy_from_slice(registers[output].memory)
                }
                Input::Apart(source) if target.is_uniform || is_one_run(layout, tile) => {
                    lent = Some(&source[layout.at(tile.start) as usize * width..][..bytes(target)]);
                }
                Input::Apart(source) => {
                    layout.read(width, source, tile.start, &mut memory[..bytes(target)])
                }
            },
            Work::Rows { input, layout } => match (inputs[*input], row_pitch(layout, tile)) {
                (Input::Apart(source), Some(elements)) => {
                    lent = Some(&source[layout.at(tile.start) as usize * width..]);
                    pitch = Some(elements * width);
                }
                (Input::Apart(source), None) => {
                    layout.read(width, source, tile.start, &mut memory[..bytes(target)])
                }
                (Input::Overwritten(_), _) => unreachable!("a donor is read in order"),
            },
            Work::Count(layout) => counter(layout, width, tile.start, &mut memory[..bytes(target)]),
            Work::Spread => fill(&mut memory[..bytes(target)], read(&operands[0])),
            Work::Fold(combiner) => (combiner.rows)(memory, read(&operands[0])),
            Work::Compound(_) => unreachable!("it has returned"),
        }
        registers[register] = Register { memory, lent, pitch };
    }

    fn execute_compound(
        &self,
        compound: &Compound,
        instruction: &Instruction,
        row: Option<usize>,
        length: usize,
        registers: &mut [Register],
    ) {
        let mut results = Parts::new();
        for target in &instruction.targets {
            results.push(mem::take(&mut registers[target.register()].memory));
        }
        let mut sources = SmallVec::<[_; 16]>::new();
        let (rows, row) = row.map_or((1, length), |row| (length / row, row));
        for operand in &instruction.operands {
            let pitch = match operand.place {
                Place::Register(n) if !operand.is_uniform => {
                    registers[n as usize].pitch.unwrap_or(operand.bytes(row))
                }
                _ => 0,
            };
            sources.push((self.read(operand, length, registers), pitch));
        }
        compound.run([rows, row], &sources, &mut results);
        drop(sources);
        for (target, memory) in instruction.targets.iter().zip(results) {
            registers[target.register()] = Register { memory, ..Register::default() };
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

impl Operand {
    fn register(&self) -> usize {
        let Place::Register(register) = self.place else { unreachable!("targets are registers") };
        register as usize
    }

    fn bytes(&self, length: usize) -> usize {
        usize::from(self.width) * if self.is_uniform { 1 } else { length }
    }
}

#[inline]
fn is_one_run(layout: &Layout, tile: &Range<usize>) -> bool {
    match layout.axes() {
        [only] => only.stride == 1,
        axes => axes[0].stride == 1 && tile.start % axes[0].size + tile.len() <= axes[0].size,
    }
}

/// The distance from each row of a tile to the next, if it is the same throughout.
#[inline]
fn row_pitch(layout: &Layout, tile: &Range<usize>) -> Option<usize> {
    let [inner, outer, rest @ ..] = layout.axes() else { return None };
    let plane = inner.size * outer.size;
    let is_in_one_plane = rest.is_empty() || tile.start % plane + tile.len() <= plane;
    usize::try_from(outer.stride).ok().filter(|_| is_in_one_plane)
}

#[inline]
fn cut<'a>(rest: &mut &'a mut [u8], length: usize) -> &'a mut [u8] {
    rest.split_off_mut(..length).expect("the tiles add up to the array")
}
