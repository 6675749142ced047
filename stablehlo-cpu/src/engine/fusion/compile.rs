//! Turns nodes into a fusion's instructions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Function, Layout, chain};
use stablehlo_ir::{BinaryOp, ElementType};

use super::hot;
use super::instruction::{Instruction, Operand, Place, Work};
use super::program::Draft;
use super::run::{Fusion, Output};
use super::tiling::Tiling;
use crate::engine::graph::{Graph, Kind};
use crate::engine::mapper::Mapper;
use crate::engine::node_id::{Id, Inputs};

/// Reading or writing a byte of an array, in picoseconds.
const TRAFFIC_COST: usize = 25;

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
    let root = &graph[members[members.len() - 1]];
    let (fold, count) = match &root.kind {
        Kind::Fold(fold) => (Some(fold), graph[root.inputs[0]].count),
        _ => (None, root.count),
    };
    let layouts = reads.keys().chain(members.last()).filter_map(|&id| match &graph[id].kind {
        Kind::View(layout) if !is_stored(id) => Some(layout),
        _ => None,
    });
    let span = Tiling::span(count, fold, layouts);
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
    let is_inner = |id: Id| members.binary_search(&id).is_ok() && reads[&id] == 1 && !is_output(id);
    let (chains, is_absorbed) = find_chains(graph, members, is_inner);
    let mut written = Vec::with_capacity(outputs.len());
    for (position, &member) in members.iter().enumerate().filter(|&(n, _)| !is_absorbed[n]) {
        let operand = compiler.member(member, chains[position]);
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
        let fits = |&&(load, input): &&(u32, usize)| {
            matches!(place, Place::Register(write) if load < write)
                && folded.is_none()
                && graph[inputs[input]].width() == graph[id].width()
        };
        let donors = candidates.iter().filter(fits).take(8).map(|&(_, input)| input).collect();
        Output { bytes: graph[id].bytes(), width: graph[id].width(), folded, donors }
    });
    let outputs: Vec<_> = outputs.collect();

    let costs = instructions.iter().map(|Instruction { work, targets, .. }| match work {
        Work::Map { mapper, .. } if !targets[0].is_uniform => mapper.cost(),
        _ => TRAFFIC_COST * usize::from(targets[0].width),
    });
    let stores = outputs.iter().map(|output| TRAFFIC_COST * output.width);
    let nanoseconds = count.saturating_mul(costs.chain(stores).sum()) / 1000;

    let has_compound =
        count >= 16 && instructions.iter().filter_map(hot::lane_width).next().is_some();
    let kept = if has_compound { instructions.clone() } else { Vec::new() };
    let (value_count, draft) = (
        instructions.len(),
        Draft { instructions: kept, written, count, span, fold: fold.copied() },
    );
    let cold = draft.program(instructions, value_count, None);
    let draft = has_compound.then(|| Box::new((draft, Default::default())));
    (Fusion { constants, outputs, cold, draft, nanoseconds }, inputs)
}

/// The inputs that are read once and in order, each after the position of its load. Parameters
/// come first, so that donated memory is reused.
fn donors(instructions: &[Instruction], inputs: &[Id], graph: &Graph) -> Vec<(u32, usize)> {
    let (mut loads, mut found) = (vec![0; inputs.len()], Vec::new());
    for (position, instruction) in (0..).zip(instructions) {
        if let Work::Load { input, layout } = &instruction.work {
            loads[*input] += 1;
            let is_whole = layout.is_contiguous() && layout.count() == graph[inputs[*input]].count;
            found.extend(is_whole.then_some((position, *input)));
        }
    }
    found.retain(|&(_, input)| loads[input] == 1);
    found.sort_by_key(|&(_, input)| !matches!(graph[inputs[input]].kind, Kind::Parameter));
    found.truncate(64);
    found
}

fn function(graph: &Graph, id: Id) -> Option<Function> {
    match &graph[id].kind {
        Kind::Map(mapper) => mapper.function(),
        _ => None,
    }
}

fn commutes(function: Function) -> bool {
    matches!(function, Function::Binary(BinaryOp::Add | BinaryOp::Multiply | BinaryOp::Xor))
}

/// For each member, which of its inputs is computed in the same loop; and which members those are.
fn find_chains(
    graph: &Graph,
    members: &[Id],
    is_inner: impl Fn(Id) -> bool,
) -> (Vec<Option<usize>>, Vec<bool>) {
    let (mut chains, mut is_absorbed) = (vec![None; members.len()], vec![false; members.len()]);
    for (position, &member) in members.iter().enumerate() {
        let Some(second) = function(graph, member).filter(|&second| commutes(second)) else {
            continue;
        };
        for (side, &input) in graph[member].inputs.iter().enumerate() {
            if let Ok(earlier) = members.binary_search(&input)
                && chains[earlier].is_none()
                && is_inner(input)
                && function(graph, input)
                    .is_some_and(|first| chain(first, second, graph[member].element).is_some())
            {
                (chains[position], is_absorbed[earlier]) = (Some(side), true);
                break;
            }
        }
    }
    (chains, is_absorbed)
}

impl Compiler<'_> {
    fn emit(
        &mut self,
        work: Work,
        operands: &[Operand],
        element: ElementType,
        is_uniform: bool,
    ) -> Operand {
        let target =
            self.in_place(Place::Register(self.instructions.len() as u32), element, is_uniform);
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

    fn member(&mut self, id: Id, chained: Option<usize>) -> Operand {
        let (graph, node) = (self.graph, &self.graph[id]);
        match (&node.kind, chained) {
            (Kind::Fold(fold), _) => {
                let terms = self.operand(node.inputs[0]);
                let terms = self.whole(terms);
                self.emit(Work::Fold(fold.combiner), &[terms], node.element, false)
            }
            (Kind::Map(Mapper::Vector(second, _)), Some(side)) => {
                let (inner, other) = (node.inputs[side], node.inputs[1 - side]);
                let first = function(graph, inner).expect("a chain is of two functions");
                let both = chain(first, *second, node.element).expect("the chain has a loop");
                let mut operands = [graph[inner].inputs[0], graph[inner].inputs[1], other]
                    .map(|id| self.operand(id));
                if operands[0].is_uniform && commutes(first) {
                    operands.swap(0, 1);
                }
                self.map(Mapper::Vector(*second, both), Some(first), &mut operands, node.element)
            }
            (Kind::Map(mapper), _) => {
                let mut operands: SmallVec<[_; 3]> =
                    node.inputs.iter().map(|&id| self.operand(id)).collect();
                self.map(mapper.clone(), None, &mut operands, node.element)
            }
            _ => self.operand(id),
        }
    }

    fn map(
        &mut self,
        mapper: Mapper,
        first: Option<Function>,
        operands: &mut [Operand],
        result: ElementType,
    ) -> Operand {
        let is_uniform = operands.iter().all(|operand| operand.is_uniform);
        let must_be_whole = match mapper {
            _ if is_uniform => 0,
            Mapper::Vector(..) => usize::from(operands.len() == 3),
            Mapper::Plain(_) => operands.len(),
        };
        for operand in operands[..must_be_whole].iter_mut().filter(|operand| operand.is_uniform) {
            *operand = self.whole(*operand);
        }
        let element = operands[operands.len() - 1].element;
        self.emit(Work::Map { mapper, first, element }, operands, result, is_uniform)
    }
}
