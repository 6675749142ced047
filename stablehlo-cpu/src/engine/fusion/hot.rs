//! Rewrites a fusion that has run for a while, so that each stretch of simple instructions is one
//! [`Compound`].

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stablehlo_cpu_kernels::{self as kernels, Compound, Function, Source, Term};
use stablehlo_ir::ElementType;

use super::instruction::{Instruction, Operand, Place, Work};
use super::program::{Draft, Program};
use super::tiling::{LONG_ROW, greatest_common_divisor};

/// A longer loop would not fit the CPU's cache of decoded instructions.
const MAX_INSTRUCTIONS: usize = 150;
/// Shorter rows are quicker to copy than to go through one by one.
const SHORTEST_ROW: usize = 24;

/// The functions that an instruction applies in turn, and the type of the last operand.
fn functions(instruction: &Instruction) -> Option<(Option<Function>, Function, ElementType)> {
    match &instruction.work {
        _ if instruction.targets[0].is_uniform => None,
        Work::Map { mapper, first, element } => Some((*first, mapper.function()?, *element)),
        Work::Spread => {
            let element = instruction.targets[0].element;
            Some((None, Function::Bitcast(element), element))
        }
        _ => None,
    }
}

/// The width of the compounds that an instruction can be in.
pub(super) fn lane_width(instruction: &Instruction) -> Option<usize> {
    let (_, function, element) = functions(instruction)?;
    Compound::lane_width(function, element)
}

fn value(place: Place) -> Option<usize> {
    if let Place::Register(value) = place { Some(value as usize) } else { None }
}

/// The program that has compounds in place of the simple instructions.
pub(super) fn program(draft: &Draft) -> Option<Program> {
    let mut instructions = draft.instructions.clone();
    let (mut uses, mut only_compounds_read) =
        (vec![0; instructions.len()], vec![true; instructions.len()]);
    let reads = instructions
        .iter()
        .flat_map(|i| i.operands.iter().map(|x| (x.place, lane_width(i).is_some())));
    for (place, is_compound) in reads.chain(draft.written.iter().map(|&place| (place, false))) {
        if let Some(value) = value(place) {
            uses[value] += 1;
            only_compounds_read[value] &= is_compound;
        }
    }
    let row = load_by_rows(draft, &mut instructions, &only_compounds_read);
    Some(draft.program(with_compounds(&instructions, &uses)?, instructions.len(), row))
}

/// Leaves where they are the short rows of slices and broadcasts, and gives their length.
fn load_by_rows(
    draft: &Draft,
    instructions: &mut [Instruction],
    only_compounds_read: &[bool],
) -> Option<usize> {
    let row_of = |position: usize, instruction: &Instruction| {
        let Work::Load { layout, .. } = &instruction.work else { return None };
        let [inner, _, ..] = layout.axes() else { return None };
        let fits = matches!(inner.stride, 0 | 1) && (SHORTEST_ROW..LONG_ROW).contains(&inner.size);
        (fits && only_compounds_read[position] && !instruction.targets[0].is_uniform)
            .then_some(inner.size)
    };
    // A long fold's blocks are its tiles, which must stay as they are.
    let whole =
        draft.fold.map_or(draft.span, |fold| greatest_common_divisor(fold.length, fold.block));
    let mut rows = instructions.iter().enumerate().filter_map(|(n, i)| row_of(n, i));
    let row = rows.find(|&row| whole.is_multiple_of(row))?;
    for (position, instruction) in instructions.iter_mut().enumerate() {
        if row_of(position, instruction) == Some(row)
            && let Work::Load { input, layout } = instruction.work.clone()
        {
            instruction.work = Work::Rows { input, layout };
        }
    }
    Some(row)
}

fn with_compounds(instructions: &[Instruction], uses: &[usize]) -> Option<Vec<Instruction>> {
    let (mut rewritten, mut open) = (Vec::new(), Vec::<&Instruction>::new());
    for instruction in instructions {
        let width = lane_width(instruction);
        let reads_open = || {
            instruction.operands.iter().any(|x| open.iter().any(|i| i.targets[0].place == x.place))
        };
        let must_close = match width {
            Some(_) => {
                open.len() == MAX_INSTRUCTIONS
                    || open.first().is_some_and(|first| lane_width(first) != width)
            }
            None => reads_open(),
        };
        if must_close {
            rewritten.push(compound(&std::mem::take(&mut open), instructions, uses)?);
        }
        // Whatever does not need the open stretch goes before it.
        if width.is_some() { open.push(instruction) } else { rewritten.push(instruction.clone()) }
    }
    if !open.is_empty() {
        rewritten.push(compound(&open, instructions, uses)?);
    }
    Some(rewritten)
}

fn compound(
    instructions: &[&Instruction],
    all: &[Instruction],
    uses: &[usize],
) -> Option<Instruction> {
    let (mut inputs, mut terms) = (Vec::<Operand>::new(), Vec::new());
    // What each place is to the compound, and how often it is read there.
    let mut known = FxHashMap::<Place, (kernels::Operand, usize)>::default();
    for instruction in instructions {
        let operands = instruction.operands.iter().map(|operand| {
            let (name, reads) = known.entry(operand.place).or_insert_with(|| {
                inputs.push(*operand);
                (kernels::Operand::Source(inputs.len() - 1), 0)
            });
            *reads += 1;
            *name
        });
        let (mut operands, (first, function, element)): (smallvec::SmallVec<_>, _) =
            (operands.collect(), functions(instruction)?);
        if let Some(function) = first {
            terms.push(Term { function, element, operands: operands.drain(..2).collect() });
            operands.insert(0, kernels::Operand::Term(terms.len() - 1));
        }
        known.insert(instruction.targets[0].place, (kernels::Operand::Term(terms.len()), 0));
        terms.push(Term { function, element, operands });
    }
    let kept = instructions.iter().map(|instruction| instruction.targets[0]).filter_map(|target| {
        match (target.place, known[&target.place]) {
            (Place::Register(value), (kernels::Operand::Term(term), reads))
                if reads < uses[value as usize] =>
            {
                Some((target, (term, usize::from(target.width))))
            }
            _ => None,
        }
    });
    let (targets, results): (_, Vec<_>) = kept.unzip();
    let sources = inputs.iter().map(|input| {
        let is_uniform_in_rows = value(input.place).is_some_and(|value| {
            matches!(&all[value].work, Work::Rows { layout, .. } if layout.axes()[0].stride == 0)
        });
        Source { width: input.width.into(), is_uniform: input.is_uniform || is_uniform_in_rows }
    });
    let code = Compound::new(sources.collect(), &terms, &results)?;
    Some(Instruction { work: Work::Compound(Arc::new(code)), operands: inputs.into(), targets })
}
