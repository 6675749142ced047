//! Turns nodes into a fusion's instructions.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Compound, Layout, interleaved_starts};
use stablehlo_ir::ElementType;

use super::compiled::{Fusion, Output};
use super::instruction::{Instruction, Operand, Place, Work};
use super::program::Draft;
use super::tiling::Tiling;
use crate::engine::graph::{Graph, Kind};
use crate::engine::mapper::Mapper;
use crate::engine::node_id::{Id, Inputs};

/// Reading or writing a byte of an array, in picoseconds.
const TRAFFIC_COST: usize = 25;
const GATHER_COST: usize = 700;
/// Fewer terms stay in the cache, so a fold down their columns loses little by storing them.
const MANY_TERMS: usize = 8192;
/// A smaller concatenation stays in the cache, and is quicker to make whole.
pub(in crate::engine) const UNCACHED_BYTES: usize = 32 << 10;

/// Whether a node can be computed a tile at a time, for others that read it.
pub(in crate::engine) fn is_member(graph: &Graph, id: Id) -> bool {
    match &graph[id].kind {
        Kind::Map(_) => true,
        Kind::Take(windows) => {
            windows.layout().is_contiguous() && graph[graph[id].inputs[1]].count > 1
        }
        Kind::Assemble(transfers) => {
            graph[id].bytes() >= UNCACHED_BYTES
                && matches!(&transfers[..], [a, b] if a.has_long_lines() && b.has_long_lines())
                && columns(graph, id) == 1
        }
        _ => false,
    }
}

/// How many elements a node has for each that its fusion computes. That is one, but for a large stack
/// of computed columns.
fn columns(graph: &Graph, id: Id) -> usize {
    let node = &graph[id];
    let Kind::Assemble(transfers) = &node.kind else { return 1 };
    let inputs = || node.inputs.iter().map(|&input| &graph[input]);
    let is_stack = node.bytes() >= UNCACHED_BYTES
        && inputs().all(|input| input.count * transfers.len() == node.count)
        && inputs().any(|input| matches!(input.kind, Kind::Map(_)))
        && interleaved_starts(transfers).is_some();
    if is_stack { transfers.len() } else { 1 }
}

/// Which of a node's inputs it can take a tile at a time.
pub(in crate::engine) fn fused_inputs(graph: &Graph, id: Id) -> Range<usize> {
    let inputs = &graph[id].inputs;
    match &graph[id].kind {
        Kind::Map(_) => 0..inputs.len(),
        Kind::Assemble(_) if columns(graph, id) > 1 => 0..inputs.len(),
        Kind::Fold(fold) if fold.inner == 1 || graph[inputs[0]].count >= MANY_TERMS => 0..1,
        Kind::Take(windows) if is_member(graph, id) && windows.layout().count() == 1 => 1..2,
        _ => inputs.len()..inputs.len(),
    }
}

struct Compiler<'a> {
    graph: &'a Graph,
    is_stored: &'a dyn Fn(Id) -> bool,
    count: usize,
    span: usize,
    instructions: Vec<Instruction>,
    constants: Vec<[u64; 2]>,
    inputs: Inputs,
    input_positions: FxHashMap<Id, usize>,
    operands: FxHashMap<Id, Operand>,
}

/// The fusion that computes `members` and stores `outputs`, and the nodes that it reads. Both
/// lists are in order, and `reads` counts how often members read each node.
pub(in crate::engine) fn compile(
    graph: &Graph,
    members: &[Id],
    outputs: &[Id],
    reads: &FxHashMap<Id, usize>,
    is_stored: &dyn Fn(Id) -> bool,
) -> (Fusion, Inputs) {
    let last = members[members.len() - 1];
    let root = &graph[last];
    let (fold, count) = match &root.kind {
        Kind::Fold(fold) => (Some(fold), graph[root.inputs[0]].count),
        _ => (None, root.count / columns(graph, last)),
    };
    let layouts = reads.keys().chain(members.last()).filter_map(|&id| match &graph[id].kind {
        Kind::View(layout) if !is_stored(id) => Some(layout),
        _ => None,
    });
    let has_map = members.iter().any(|&id| matches!(graph[id].kind, Kind::Map(_)));
    let span = Tiling::span(count, fold, layouts, has_map);
    let mut compiler = Compiler {
        graph,
        is_stored,
        count,
        span,
        instructions: Vec::new(),
        constants: Vec::new(),
        inputs: Inputs::new(),
        input_positions: FxHashMap::default(),
        operands: FxHashMap::default(),
    };

    let is_output = |id: Id| outputs.binary_search(&id).is_ok();
    let mut written = Vec::with_capacity(outputs.len());
    for &member in members {
        let operand = compiler.member(member);
        compiler.operands.insert(member, operand);
        if is_output(member) {
            written.push(compiler.whole(operand).place);
        }
    }

    let Compiler { instructions, constants, inputs, .. } = compiler;
    let candidates = donors(&instructions, &inputs, graph);
    let outputs = outputs.iter().zip(&written).map(|(&id, &place)| {
        let folded =
            fold.filter(|_| matches!(graph[id].kind, Kind::Fold(_))).map(|fold| fold.length);
        let width = graph[id].width() * columns(graph, id);
        let fits = |&&(load, input): &&(u32, usize)| {
            matches!(place, Place::Register(write) if load < write)
                && folded.is_none()
                && graph[inputs[input]].width() == width
        };
        let donors = candidates.iter().filter(fits).take(8).map(|&(_, input)| input).collect();
        Output { bytes: graph[id].bytes(), width, folded, donors }
    });
    let outputs: Vec<_> = outputs.collect();

    let costs = instructions.iter().map(|Instruction { work, targets, .. }| match work {
        Work::Map { mapper } if !targets[0].is_uniform => mapper.cost(),
        Work::Gather { .. } => GATHER_COST,
        _ => TRAFFIC_COST * usize::from(targets[0].width),
    });
    let stores = outputs.iter().map(|output| TRAFFIC_COST * output.width);
    let nanoseconds = count.saturating_mul(costs.chain(stores).sum()) / 1000;

    let spreads = || instructions.iter().any(|x| matches!(x.work, Work::Spread));
    let may_be_hot = (has_map || spreads()) && Compound::is_available();
    let kept = if may_be_hot { instructions.clone() } else { Vec::new() };
    let value_count = instructions.len();
    let draft = Draft { instructions: kept, written, count, span, fold: fold.copied() };
    let cold = draft.program(instructions, value_count, None);
    let draft = may_be_hot.then(|| Box::new((draft, Default::default())));
    let columns = fold.copied().filter(|fold| fold.inner > 1);
    (Fusion { constants, outputs, columns, cold, draft, nanoseconds }, inputs)
}

/// The inputs that are read once and in order, each after the position of its load. Parameters
/// come first, so that donated memory is reused.
fn donors(instructions: &[Instruction], inputs: &[Id], graph: &Graph) -> Vec<(u32, usize)> {
    let (mut loads, mut found) = (vec![0; inputs.len()], Vec::new());
    for (position, instruction) in (0..).zip(instructions) {
        instruction.work.inputs().for_each(|input| loads[input] += 1);
        if let Work::Load { input, layout } = &instruction.work {
            let is_whole = layout.is_contiguous() && layout.count() == graph[inputs[*input]].count;
            found.extend(is_whole.then_some((position, *input)));
        }
    }
    found.retain(|&(_, input)| loads[input] == 1);
    found.sort_by_key(|&(_, input)| !matches!(graph[inputs[input]].kind, Kind::Parameter));
    found.truncate(64);
    found
}

impl Compiler<'_> {
    fn emit(
        &mut self,
        work: Work,
        operands: &[Operand],
        element: ElementType,
        is_uniform: bool,
    ) -> Operand {
        let mut target =
            self.in_place(Place::Register(self.instructions.len() as u32), element, is_uniform);
        if matches!(work, Work::Interleave) {
            target.width *= operands.len() as u8;
        }
        let operands = SmallVec::from_slice(operands);
        self.instructions.push(Instruction { work, operands, targets: [target].into() });
        target
    }

    fn in_place(&self, place: Place, element: ElementType, is_uniform: bool) -> Operand {
        Operand {
            place,
            element,
            width: element.byte_width() as u8,
            is_uniform: is_uniform && self.count > 1,
        }
    }

    /// The operand with an element for each position, in a register.
    fn whole(&mut self, operand: Operand) -> Operand {
        match operand.is_uniform || matches!(operand.place, Place::Constant(_)) {
            true => self.emit(Work::Spread, &[operand], operand.element, false),
            false => operand,
        }
    }

    fn operand(&mut self, id: Id) -> Operand {
        if let Some(&operand) = self.operands.get(&id) {
            return operand;
        }
        let (graph, element) = (self.graph, self.graph[id].element);
        let operand = if let Some(bits) = graph.uniform(id) {
            self.constants.push(bytemuck::cast(bits));
            self.in_place(Place::Constant(self.constants.len() as u32 - 1), element, true)
        } else {
            let (source, layout) = match &graph[id].kind {
                Kind::View(layout) if !(self.is_stored)(id) => {
                    (graph[id].inputs[0], layout.clone())
                }
                _ => (id, Layout::dense(self.count)),
            };
            let inner = layout.axes()[0];
            let is_uniform = inner.stride == 0 && inner.size.is_multiple_of(self.span);
            let work = match graph[source].kind {
                Kind::Counting => Work::Count(layout),
                _ => Work::Load { input: self.input(source), layout },
            };
            self.emit(work, &[], element, is_uniform)
        };
        self.operands.insert(id, operand);
        operand
    }

    fn input(&mut self, id: Id) -> usize {
        *self.input_positions.entry(id).or_insert_with(|| {
            self.inputs.push(id);
            self.inputs.len() - 1
        })
    }

    fn member(&mut self, id: Id) -> Operand {
        let node = &self.graph[id];
        let fused = node.inputs[fused_inputs(self.graph, id)].iter();
        let mut operands: SmallVec<[_; 3]> = fused.map(|&id| self.operand(id)).collect();
        let is_uniform =
            matches!(node.kind, Kind::Map(_)) && operands.iter().all(|operand| operand.is_uniform);
        let (work, must_be_whole) = match &node.kind {
            Kind::Fold(fold) if fold.inner == 1 => (Work::Fold(fold.combiner), 1),
            Kind::Fold(fold) => (Work::Accumulate(fold.combiner, fold.inner * node.width()), 1),
            Kind::Take(windows) if operands.is_empty() => {
                let inputs = [0, 1].map(|n| self.input(node.inputs[n]));
                (Work::Windows { inputs, windows: windows.clone() }, 0)
            }
            Kind::Take(windows) => {
                (Work::Gather { input: self.input(node.inputs[0]), windows: windows.clone() }, 1)
            }
            Kind::Assemble(_) if !operands.is_empty() => (Work::Interleave, operands.len()),
            Kind::Assemble(transfers) => {
                let inputs = [0, 1].map(|n| self.input(node.inputs[n]));
                (Work::Assemble { inputs, transfers: transfers.clone() }, 0)
            }
            Kind::Map(mapper) => {
                let must_be_whole = match mapper {
                    _ if is_uniform => 0,
                    Mapper::Plain(_) => operands.len(),
                    _ => usize::from(operands.len() == 3),
                };
                (Work::Map { mapper: mapper.clone() }, must_be_whole)
            }
            _ => return self.operand(id),
        };
        for operand in operands[..must_be_whole].iter_mut().filter(|operand| operand.is_uniform) {
            *operand = self.whole(*operand);
        }
        self.emit(work, &operands, node.element, is_uniform)
    }
}
