//! Turns nodes into a fusion's instructions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use stablehlo_cpu_kernels::{Function, Layout, chain};
use stablehlo_ir::BinaryOp;

use super::tiling::Tiling;
use super::{Fusion, Instruction, Operand, Output, Place, Work, registers};
use crate::engine::graph::{Graph, Id, Inputs, Kind};
use crate::engine::mapper::Mapper;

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

    let Compiler { mut instructions, constants, inputs, .. } = compiler;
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

    let costs = instructions.iter().map(|instruction| match &instruction.work {
        Work::Map(mapper) if !instruction.target.is_uniform => mapper.cost(),
        _ => TRAFFIC_COST * usize::from(instruction.target.width),
    });
    let picoseconds =
        costs.sum::<usize>() + outputs.iter().map(|o| TRAFFIC_COST * o.width).sum::<usize>();
    let widest = instructions.iter().map(|i| usize::from(i.target.width)).max().unwrap_or(1);
    let scratch_registers = registers::assign(&mut instructions, &written);
    let tiling = Tiling::new(count, span, fold, (scratch_registers + 1) * widest.min(4));
    let fusion = Fusion {
        instructions,
        constants,
        outputs,
        scratch_registers,
        // The skew keeps a store to one register from stalling loads at the same place in the next.
        register_bytes: (tiling.size * widest).next_multiple_of(64)
            + if count > 256 { 320 } else { 0 },
        tiling,
        tile_count: tiling.tile_count(),
        nanoseconds: count.saturating_mul(picoseconds) / 1000,
    };
    (fusion, inputs)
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
        width: usize,
        is_uniform: bool,
    ) -> Operand {
        let place = Place::Register(self.instructions.len() as u32);
        let target =
            Operand { place, width: width as u8, is_uniform: is_uniform && self.count > 1 };
        self.instructions.push(Instruction {
            work,
            operands: SmallVec::from_slice(operands),
            target,
        });
        target
    }

    /// The operand with an element for each position, in a register.
    fn whole(&mut self, operand: Operand) -> Operand {
        match operand.is_uniform || matches!(operand.place, Place::Constant(_)) {
            true => self.emit(Work::Spread, &[operand], operand.width.into(), false),
            false => operand,
        }
    }

    fn operand(&mut self, id: Id) -> Operand {
        if let Some(&operand) = self.operands.get(&id) {
            return operand;
        }
        let (graph, width) = (self.graph, self.graph[id].width());
        let operand = if let Some(bits) = graph.uniform(id) {
            self.constants.push(bytemuck::cast(bits));
            let place = Place::Constant(self.constants.len() as u32 - 1);
            Operand { place, width: width as u8, is_uniform: self.count > 1 }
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
            self.emit(work, &[], width, is_uniform)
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
                self.emit(Work::Fold(fold.combiner), &[terms], node.width(), false)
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
                self.map(Mapper::Vector(*second, both), &mut operands, node.width())
            }
            (Kind::Map(mapper), _) => {
                let mut operands: SmallVec<[_; 3]> =
                    node.inputs.iter().map(|&id| self.operand(id)).collect();
                self.map(mapper.clone(), &mut operands, node.width())
            }
            _ => self.operand(id),
        }
    }

    fn map(&mut self, mapper: Mapper, operands: &mut [Operand], width: usize) -> Operand {
        let is_uniform = operands.iter().all(|operand| operand.is_uniform);
        let must_be_whole = match mapper {
            _ if is_uniform => 0,
            Mapper::Vector(..) => usize::from(operands.len() == 3),
            Mapper::Plain(_) => operands.len(),
        };
        for operand in operands[..must_be_whole].iter_mut().filter(|operand| operand.is_uniform) {
            *operand = self.whole(*operand);
        }
        self.emit(Work::Map(mapper), operands, width, is_uniform)
    }
}
