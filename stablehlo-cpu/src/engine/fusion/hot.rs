//! Rewrites a fusion that has run for a while, so that each stretch of simple instructions is one
//! [`Compound`].

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stablehlo_cpu_kernels::{self as kernels, Compound, Function, Source, Term};
use stablehlo_ir::ElementType;

use super::{Instruction, Operand, Place, Work};

/// A longer loop would not fit the CPU's cache of decoded instructions.
const MAX_INSTRUCTIONS: usize = 150;

/// The functions that an instruction applies in turn, and the type of the last operand.
fn functions(instruction: &Instruction) -> Option<(Option<Function>, Function, ElementType)> {
    match &instruction.work {
        _ if instruction.targets[0].is_uniform => None,
        Work::Map { mapper, first, element } => Some((*first, mapper.function()?, *element)),
        Work::Spread(element) => Some((None, Function::Bitcast(*element), *element)),
        _ => None,
    }
}

/// The width of the compounds that an instruction can be in.
pub(super) fn lane_width(instruction: &Instruction) -> Option<usize> {
    let (_, function, element) = functions(instruction)?;
    Compound::lane_width(function, element)
}

/// Both lists of instructions are from before registers are assigned, as are `outputs`.
pub(super) fn with_compounds(instructions: &[Instruction], outputs: &[Place]) -> Vec<Instruction> {
    let value = |place: &Place| {
        if let Place::Register(value) = *place { Some(value as usize) } else { None }
    };
    let mut uses = vec![0; instructions.len()];
    let operands = instructions.iter().flat_map(|instruction| &instruction.operands);
    operands
        .map(|operand| &operand.place)
        .chain(outputs)
        .filter_map(value)
        .for_each(|value| uses[value] += 1);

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
            close(&mut open, &uses, &mut rewritten);
        }
        // Whatever does not need the open stretch goes before it.
        if width.is_some() { open.push(instruction) } else { rewritten.push(instruction.clone()) }
    }
    close(&mut open, &uses, &mut rewritten);
    rewritten
}

fn close(open: &mut Vec<&Instruction>, uses: &[usize], rewritten: &mut Vec<Instruction>) {
    match if open.len() > 1 { compound(open, uses) } else { None } {
        Some(compound) => rewritten.push(compound),
        None => rewritten.extend(open.iter().copied().cloned()),
    }
    open.clear();
}

fn compound(instructions: &[&Instruction], uses: &[usize]) -> Option<Instruction> {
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
    let sources = inputs
        .iter()
        .map(|input| Source { width: input.width.into(), is_uniform: input.is_uniform });
    let code = Compound::new(sources.collect(), &terms, &results)?;
    Some(Instruction { work: Work::Compound(Arc::new(code)), operands: inputs.into(), targets })
}
