//! Rewrites a fusion that has run for a while, so that each stretch of elementwise functions is one
//! [`Compound`].

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use stablehlo_cpu_kernels::{
    self as kernels, Axis, Compound, Formula, Function, Shape, Source, Term,
};
use stablehlo_ir::{BinaryOp, ElementKind, ElementType};

use super::instruction::{Instruction, Operand, Place, Work};
use super::program::{Draft, Program};
use super::tiling::{LONG_ROW, SHORTEST_ROW, greatest_common_divisor};

/// A longer loop would not fit the CPU's cache of decoded instructions.
const MAX_PRIMITIVES: usize = 250;
/// From this many elements on, a vector of bytes is worth a pass for each function.
const MANY_BYTES: usize = 128;

/// The function that an instruction applies, and the type of its last operand.
fn function(instruction: &Instruction) -> Option<(Function, ElementType)> {
    let element = instruction.operands.last()?.element;
    match &instruction.work {
        _ if instruction.targets[0].is_uniform => None,
        Work::Map { mapper } => Some((mapper.function()?, element)),
        Work::Spread => Some((Function::Bitcast(element), element)),
        _ => None,
    }
}

fn is_shift(function: Function) -> bool {
    use BinaryOp::{ShiftLeft, ShiftRightArithmetic, ShiftRightLogical};
    matches!(
        function,
        Function::RotateLeft
            | Function::Binary(ShiftLeft | ShiftRightArithmetic | ShiftRightLogical)
    )
}

/// For each instruction that can be in a compound, about how many primitives it has.
fn sizes(draft: &Draft, constants: &[[u64; 2]]) -> Vec<Option<usize>> {
    let is_narrow =
        |x: &Operand| x.element.byte_width() < 4 && x.element.kind() != ElementKind::Float;
    let mut values = draft.instructions.iter().flat_map(|instruction| &instruction.targets);
    // A compound computes in words, where the functions' own loops have four bytes to each.
    if draft.count >= MANY_BYTES && values.all(is_narrow) {
        return vec![None; draft.instructions.len()];
    }
    let mut known = FxHashMap::default();
    let size = |instruction: &Instruction| {
        let (function, element) = function(instruction)?;
        // Some CPUs shift vectors only by a constant.
        let amount = match instruction.operands.last()?.place {
            Place::Constant(n) if is_shift(function) => Some(constants[n as usize][0]),
            _ => None,
        };
        *known.entry((function, element, amount)).or_insert_with(|| {
            let operands = instruction.operands.iter().enumerate().map(|(n, x)| match amount {
                Some(bits) if n == 1 => kernels::Operand::Constant(bits, x.element),
                _ => kernels::Operand::Source(n, x.element),
            });
            let operands = operands.collect();
            let formula = Formula::new(&[Term { function, element, operands }], &[0])?;
            let computing =
                formula.operations.iter().filter(|operation| !operation.operands.is_empty());
            Compound::can_compute(&formula).then(|| computing.count())
        })
    };
    draft.instructions.iter().map(size).collect()
}

fn value(place: Place) -> Option<usize> {
    if let Place::Register(value) = place { Some(value as usize) } else { None }
}

struct Rewriter<'a> {
    draft: &'a Draft,
    constants: &'a [[u64; 2]],
    instructions: Vec<Instruction>,
    /// How often each value is read or stored.
    uses: Vec<usize>,
    shape: Shape,
}

/// The program that has compounds in place of the elementwise functions. `None` if it has none.
pub(super) fn program(draft: &Draft, constants: &[[u64; 2]]) -> Option<Program> {
    let sizes = sizes(draft, constants);
    sizes.iter().flatten().next()?;
    let mut instructions = draft.instructions.clone();
    let (mut uses, mut only_compounds_read) =
        (vec![0; instructions.len()], vec![true; instructions.len()]);
    let reads = instructions
        .iter()
        .zip(&sizes)
        .flat_map(|(i, size)| i.operands.iter().map(|x| (x.place, size.is_some())));
    for (place, is_compound) in reads.chain(draft.written.iter().map(|&place| (place, false))) {
        if let Some(value) = value(place) {
            uses[value] += 1;
            only_compounds_read[value] &= is_compound;
        }
    }
    let row =
        load_by_rows(draft, &mut instructions, &only_compounds_read, sizes.iter().flatten().sum());
    let shape = Shape { row: row.unwrap_or(draft.span.min(LONG_ROW)), has_rows: row.is_some() };
    for (instruction, _) in instructions.iter_mut().zip(only_compounds_read).filter(|x| x.1) {
        leave_apart(instruction, draft, shape);
    }
    let rewriter = Rewriter { draft, constants, instructions, uses, shape };
    Some(draft.program(rewriter.with_compounds(&sizes)?, sizes.len(), row))
}

/// Leaves where they are the short rows of slices and broadcasts, and gives their length.
fn load_by_rows(
    draft: &Draft,
    instructions: &mut [Instruction],
    only_compounds_read: &[bool],
    primitives: usize,
) -> Option<usize> {
    let row_of = |position: usize, instruction: &Instruction| {
        let Work::Load { layout, .. } = &instruction.work else { return None };
        let [inner, _, ..] = layout.axes() else { return None };
        // The last vector of each row overlaps the one before, which a long loop cannot afford.
        let wasted = inner.size.next_multiple_of(8) - inner.size;
        let fits = matches!(inner.stride, 0 | 1)
            && (SHORTEST_ROW..LONG_ROW).contains(&inner.size)
            && wasted * primitives <= 16 * inner.size;
        (fits && only_compounds_read[position] && !instruction.targets[0].is_uniform)
            .then_some(inner.size)
    };
    let whole = match draft.fold {
        // A long fold's blocks are its tiles, which must stay as they are.
        Some(fold) if fold.inner == 1 => greatest_common_divisor(fold.length, fold.block),
        Some(fold) => greatest_common_divisor(fold.inner, draft.span),
        None => draft.span,
    };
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

/// Leaves where they are the elements of a column, if compounds can pick them from there.
fn leave_apart(instruction: &mut Instruction, draft: &Draft, shape: Shape) {
    let Work::Load { input, layout } = instruction.work.clone() else { return };
    let (Axis { size, stride }, width) = (layout.axes()[0], instruction.targets[0].width.into());
    let is_one_run = size == draft.count || size.is_multiple_of(draft.span) && draft.fold.is_none();
    if stride > 1
        && is_one_run
        && Compound::can_read(Source { width, stride: stride as usize }, shape)
    {
        instruction.work = Work::Strided { input, layout };
    }
}

impl Rewriter<'_> {
    fn with_compounds(&self, sizes: &[Option<usize>]) -> Option<Vec<Instruction>> {
        let (mut rewritten, mut open, mut primitives) = (Vec::new(), Vec::<&Instruction>::new(), 0);
        // A few elements are not worth the stores and loads between two loops.
        let most = if self.draft.count < 64 { 8 * MAX_PRIMITIVES } else { MAX_PRIMITIVES };
        for (instruction, size) in self.instructions.iter().zip(sizes) {
            let reads_open = || {
                instruction
                    .operands
                    .iter()
                    .any(|x| open.iter().any(|i| i.targets[0].place == x.place))
            };
            if size.map_or_else(reads_open, |_| primitives >= most) {
                rewritten.push(self.compound(&std::mem::take(&mut open))?);
                primitives = 0;
            }
            // Whatever does not need the open stretch goes before it.
            if size.is_some() {
                open.push(instruction)
            } else {
                rewritten.push(instruction.clone())
            }
            primitives += size.unwrap_or(0);
        }
        if !open.is_empty() {
            rewritten.push(self.compound(&open)?);
        }
        Some(rewritten)
    }

    fn compound(&self, instructions: &[&Instruction]) -> Option<Instruction> {
        let (mut inputs, mut terms) = (SmallVec::<[Operand; 3]>::new(), Vec::new());
        // What each place is to the compound, and how often it is read there.
        let mut known = FxHashMap::<Place, (kernels::Operand, usize)>::default();
        for instruction in instructions {
            let operands = instruction.operands.iter().map(|operand| {
                let (name, reads) =
                    known.entry(operand.place).or_insert_with(|| match operand.place {
                        Place::Constant(n) => (
                            kernels::Operand::Constant(
                                self.constants[n as usize][0],
                                operand.element,
                            ),
                            0,
                        ),
                        Place::Register(_) => {
                            inputs.push(*operand);
                            (kernels::Operand::Source(inputs.len() - 1, operand.element), 0)
                        }
                    });
                *reads += 1;
                *name
            });
            let (operands, (function, element)) = (operands.collect(), function(instruction)?);
            known.insert(instruction.targets[0].place, (kernels::Operand::Term(terms.len()), 0));
            terms.push(Term { function, element, operands });
        }
        let kept = instructions.iter().map(|instruction| instruction.targets[0]).enumerate();
        let (results, targets): (Vec<_>, SmallVec<[Operand; 1]>) =
            kept.filter(|(_, x)| known[&x.place].1 < self.uses[x.register()]).unzip();
        let sources = inputs.iter().map(|input| {
            let stride = match &self.instructions[input.register()].work {
                Work::Rows { layout, .. } | Work::Strided { layout, .. } => {
                    layout.axes()[0].stride as usize
                }
                _ => usize::from(!input.is_uniform),
            };
            Source { width: input.width.into(), stride }
        });
        let widths = targets.iter().map(|target| target.width.into()).collect();
        let code =
            Compound::new(&Formula::new(&terms, &results)?, sources.collect(), widths, self.shape)?;
        Some(Instruction { work: Work::Compound(Arc::new(code)), operands: inputs, targets })
    }
}
