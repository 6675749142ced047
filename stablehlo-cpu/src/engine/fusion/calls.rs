//! A fusion as the calls of a planned loop. A small one is unrolled, so that nothing is left to decide.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Threads, fill};

use super::compiled::{Fusion, Input};
use super::instruction::{Instruction, Operand, Place, Work};
use super::program::Program;
use super::tile::{is_one_run, row_pitch};
use crate::engine::flat::{Call, Span};
use crate::engine::tiering::Tiering;

const MAX_UNROLLED_TILES: usize = 4;

/// What a register stands for, and the bytes from one of its rows to the next if they are apart.
type Held = (Span, Option<usize>);

struct Unroller<'a> {
    fusion: &'a Fusion,
    program: &'a Program,
    inputs: &'a [Span],
    allocate: &'a mut dyn FnMut(usize) -> Span,
    /// The memory of each register, once it needs any.
    memories: Vec<Option<Span>>,
    held: Vec<Option<Held>>,
    calls: Vec<Call>,
}

impl Fusion {
    /// `allocate` gives memory that is free again after the last call.
    pub(in crate::engine) fn calls(
        self: &Arc<Self>,
        tiering: &Tiering,
        inputs: &[Span],
        outputs: &[Span],
        allocate: &mut dyn FnMut(usize) -> Span,
    ) -> Vec<Call> {
        let program = self.program(usize::MAX, tiering);
        let is_small = program.tile_count <= MAX_UNROLLED_TILES
            && self.columns.is_none()
            && Threads::new(2).for_work(self.nanoseconds).count() == 1;
        if is_small {
            let (memories, held) =
                (vec![None; outputs.len() + program.scratch_registers], Vec::new());
            let unroller = Unroller {
                fusion: self,
                program,
                inputs,
                allocate,
                memories,
                held,
                calls: Vec::new(),
            };
            if let Some(calls) = unroller.tiles(outputs) {
                return calls;
            }
        }
        let fusion = self.clone();
        vec![Call::Several(
            Box::new(move |outputs, inputs, context| {
                let inputs: SmallVec<[_; 8]> =
                    inputs.iter().map(|bytes| Input::Apart(bytes)).collect();
                let outputs = outputs.iter_mut().map(|bytes| &mut **bytes).collect();
                fusion.fill(fusion.program(0, context.tiering), &inputs, outputs, context.threads);
                Ok(())
            }),
            outputs.into(),
            inputs.into(),
        )]
    }
}

impl Unroller<'_> {
    fn tiles(mut self, outputs: &[Span]) -> Option<Vec<Call>> {
        let (program, mut written) = (self.program, vec![0; outputs.len()]);
        self.held = vec![None; self.memories.len()];
        for tile in program.tiling.tiles(0..program.tile_count) {
            for (position, output) in self.fusion.outputs.iter().enumerate() {
                let start = written[position];
                written[position] += output.tile_bytes(tile.len());
                self.memories[position] = Some(outputs[position].part(start..written[position]));
            }
            program
                .instructions
                .iter()
                .try_for_each(|instruction| self.instruction(instruction, &tile))?;
        }
        Some(self.calls)
    }

    /// The memory into which a target is computed.
    fn write(&mut self, target: &Operand, length: usize) -> Span {
        let register = target.register();
        let memory = *self.memories[register]
            .get_or_insert_with(|| (self.allocate)(self.program.register_bytes));
        let span = memory.part(0..memory.bytes.min(target.bytes(length)));
        self.held[register] = Some((span, None));
        span
    }

    fn read(&mut self, operand: &Operand) -> Option<Held> {
        let Place::Constant(position) = operand.place else { return self.held[operand.register()] };
        let (bits, span) =
            (self.fusion.constants[position as usize], (self.allocate)(operand.width.into()));
        self.fill(span, &[], move |out, _| {
            out.copy_from_slice(&bytemuck::bytes_of(&bits)[..out.len()])
        });
        Some((span, None))
    }

    fn fill(
        &mut self,
        out: Span,
        inputs: &[Span],
        work: impl Fn(&mut [u8], &[&[u8]]) + Send + Sync + 'static,
    ) {
        let fill = Arc::new(move |out: &mut [u8], inputs: &[&[u8]], _| {
            work(out, inputs);
            Ok(())
        });
        self.calls.push(Call::Fill(fill, out, inputs.into()));
    }

    fn instruction(&mut self, instruction: &Instruction, tile: &Range<usize>) -> Option<()> {
        let (Instruction { work, operands, targets }, length, start) =
            (instruction, tile.len(), tile.start);
        let held = operands.iter().map(|operand| self.read(operand)).collect::<Option<Vec<_>>>()?;
        let mut spans: SmallVec<[Span; 3]> = held.iter().map(|&(span, _)| span).collect();
        let (target, width) = (&targets[0], usize::from(targets[0].width));
        match work {
            Work::Compound(compound) => {
                let (rows, row) = self.program.rows(length);
                (row >= compound.shortest_row()).then_some(())?;
                let sources = held
                    .iter()
                    .zip(operands)
                    .map(|(&(span, pitch), x)| (span, x.pitch(pitch, row)));
                let results =
                    targets.iter().map(|target| (self.write(target, length), target.bytes(row)));
                let arrays = sources.chain(results).collect();
                self.calls.push(Call::Compound(compound.clone(), [rows, row], arrays));
            }
            Work::Load { input, layout } if target.is_uniform || is_one_run(layout, tile) => {
                let first = layout.at(start) as usize * width;
                self.held[target.register()] =
                    Some((self.inputs[*input].part(first..first + target.bytes(length)), None));
            }
            Work::Rows { input, layout } if let Some(elements) = row_pitch(layout, tile) => {
                let (source, first) = (self.inputs[*input], layout.at(start) as usize * width);
                self.held[target.register()] =
                    Some((source.part(first..source.bytes), Some(elements * width)));
            }
            Work::Strided { input, layout } => {
                let (source, first) = (self.inputs[*input], layout.at(start) as usize * width);
                let pitch = self.program.strided_pitch(layout, width);
                self.held[target.register()] = Some((source.part(first..source.bytes), pitch));
            }
            Work::Map { mapper, .. } => {
                let out = self.write(target, length);
                self.calls.push(Call::Map(mapper.clone(), out, spans));
            }
            Work::Spread => {
                let out = self.write(target, length);
                self.fill(out, &spans, |out, x| fill(out, x[0]));
            }
            Work::Fold(combiner) => {
                let (out, rows) = (self.write(target, length), combiner.rows);
                self.fill(out, &spans, move |out, x| rows(out, x[0]));
            }
            _ => {
                spans.insert_many(0, work.inputs().map(|input| self.inputs[input]));
                let (out, work) = (self.write(target, length), work.clone());
                self.fill(out, &spans, move |out, x| work.read(x, start, width, out));
            }
        }
        Some(())
    }
}
