//! Writes a loop as one Cranelift function.
//!
//! `None` means that the loop is too large for that to pay, or has a node that only a step can run.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, Function, InstBuilder, MemFlagsData, Value, types,
};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use super::data::{Data, Emitter, register_type};
use crate::engine::graph::{Action, Body, Graph, Kind, Loop, Node};

/// A step of a planned loop, which has vectors, takes as long as this many instructions.
const INSTRUCTIONS_PER_STEP: usize = 40;
/// Longer code takes too long to compile.
const MAX_INSTRUCTIONS: usize = 10_000;
/// A part of the state with more elements than this stays in memory.
const MAX_SCALARS: usize = 64;

/// The function and the bytes of each of the loop's values. It takes an array of pointers to those
/// values, and the address at which a call leaves its panic.
pub(super) fn function(
    repeated: &Loop,
    target: TargetFrontendConfig,
) -> Option<(Function, Vec<usize>)> {
    (target.pointer_type() == types::I64).then_some(())?;
    let (mut function, mut context) = (Function::new(), FunctionBuilderContext::new());
    function.signature.call_conv = target.default_call_conv;
    function.signature.params = vec![AbiParam::new(types::I64); 2];
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [table, caught_panic] = [0, 1].map(|n| builder.block_params(entry)[n]);
    // Moving elements about takes as long as eight steps in a planned loop, and no time here.
    let is_move = |node: &&Node| match &node.kind {
        Kind::View(layout) => layout.axes().len() > 1 || !matches!(layout.axes()[0].stride, 0 | 1),
        kind => matches!(kind, Kind::Assemble(_) | Kind::Fold(_)),
    };
    let moves = repeated.body.graph.nodes.iter().filter(is_move).count();
    let mut emitter = Emitter {
        builder,
        budget: (repeated.step_count() + 8 * moves) * INSTRUCTIONS_PER_STEP,
        versions: vec![0; repeated.state_count()],
        flush: repeated.body.graph.flush,
        caught_panic,
    };

    let nodes = repeated.body.graph.parameters().iter();
    let (mut pointers, mut inputs) = (Vec::new(), Vec::new());
    for (array, node) in nodes.clone().enumerate() {
        let pointer = emitter.builder.ins().load(
            types::I64,
            MemFlagsData::trusted(),
            table,
            i32::try_from(8 * array).ok()?,
        );
        pointers.push(pointer);
        inputs.push(match array < repeated.state_count() {
            true if node.count > MAX_SCALARS => {
                Data::State { pointer, array, version: 0, is_writable: true }
            }
            false if node.count > 1 => Data::Fixed(pointer),
            _ => Data::Scalars(emitter.elements(node, &Data::Fixed(pointer))?),
        });
    }
    for ((data, node), pointer) in
        emitter.repeat(repeated, &inputs)?.iter().zip(nodes.clone()).zip(pointers)
    {
        if let Data::Scalars(values) = data {
            values
                .iter()
                .enumerate()
                .try_for_each(|(index, &value)| emitter.store(node, pointer, index, value))?;
        }
    }
    emitter.builder.ins().return_(&[]);
    emitter.builder.seal_all_blocks();
    emitter.builder.finalize(target);
    Some((function, nodes.map(Node::bytes).collect()))
}

impl Emitter<'_> {
    fn graph<'a>(&mut self, graph: &'a Graph, arguments: &[Data<'a>]) -> Option<Vec<Data<'a>>> {
        let mut known: Vec<Option<Data>> = vec![None; graph.nodes.len()];
        for (id, _) in graph.live().into_iter().enumerate().filter(|(_, is_live)| *is_live) {
            let node = &graph[id];
            (self.builder.func.dfg.num_insts() <= MAX_INSTRUCTIONS).then_some(())?;
            if matches!(node.kind, Kind::Result) {
                continue;
            }
            let inputs =
                node.inputs.iter().map(|&input| Some((&graph[input], known[input].clone()?)));
            let inputs: Vec<_> = inputs.collect::<Option<_>>()?;
            let data = || inputs.iter().map(|(_, data)| data.clone()).collect::<Vec<_>>();
            let (first, results) = match &node.kind {
                Kind::Parameter => (id, vec![arguments[id].clone()]),
                Kind::Action(Action::Loop(repeated), _) => {
                    (id + 1, self.repeat(repeated, &data())?)
                }
                Kind::Action(Action::Branch(bodies), _) => (id + 1, self.branch(bodies, &inputs)?),
                _ => (id, vec![self.node(graph, node, &inputs)?]),
            };
            known[first..].iter_mut().zip(results).for_each(|(slot, data)| *slot = Some(data));
        }
        graph.results.iter().map(|&id| known[id].clone()).collect()
    }

    /// Gives `block` a parameter for each element of a node.
    fn parameters<'a>(&mut self, block: Block, node: &Node) -> Option<Data<'a>> {
        self.spend(node.count)?;
        let ty = register_type(node.element)?;
        Some(Data::Scalars(
            (0..node.count).map(|_| self.builder.append_block_param(block, ty)).collect(),
        ))
    }

    fn jump<'d>(
        &mut self,
        block: Block,
        arguments: impl Iterator<Item = (&'d Node, &'d Data<'d>)>,
    ) -> Option<()> {
        let mut values = Vec::new();
        for (node, data) in arguments {
            values.extend(self.elements(node, data)?.iter().map(|&value| BlockArg::Value(value)));
        }
        self.builder.ins().jump(block, &values);
        Some(())
    }

    fn repeat<'a>(&mut self, repeated: &'a Loop, inputs: &[Data<'a>]) -> Option<Vec<Data<'a>>> {
        let (initial, captures) = inputs.split_at(repeated.state_count());
        let (nodes, [head, body, end]) =
            (&repeated.body.graph.nodes, [(); 3].map(|()| self.builder.create_block()));
        // An array gets a new version at once, so that what captured the old one cannot read it.
        let state = initial
            .iter()
            .zip(nodes)
            .map(|(data, node)| self.next_version(data).or_else(|| self.parameters(head, node)));
        let state: Vec<_> = state.collect::<Option<_>>()?;
        let carried = || (0..state.len()).filter(|&n| matches!(state[n], Data::Scalars(_)));
        self.jump(head, carried().map(|n| (&nodes[n], &initial[n])))?;

        self.builder.switch_to_block(head);
        let read_only: Vec<_> = state.iter().chain(captures).map(Data::read_only).collect();
        let condition = &repeated.condition.graph;
        let answer = self.graph(condition, &read_only)?.remove(0);
        let answer = self.element(&condition[condition.results[0]], &answer, 0)?;
        let proceed = self.truth(answer);
        self.builder.ins().brif(proceed, body, &[], end, &[]);

        self.builder.switch_to_block(body);
        let mut next =
            self.graph(&repeated.body.graph, &[&state, &read_only[state.len()..]].concat())?;
        self.jump(head, carried().map(|n| (&nodes[n], &next[n])))?;
        self.builder.switch_to_block(end);
        for (after, before) in next.iter_mut().zip(&state) {
            *after = match (before, &*after) {
                (Data::State { array, .. }, Data::State { array: same, .. }) if array == same => {
                    self.next_version(after)?
                }
                (Data::State { .. }, _) => return None,
                _ => before.clone(),
            };
        }
        Some(next)
    }

    fn branch<'a>(
        &mut self,
        bodies: &'a [Body],
        inputs: &[(&Node, Data<'a>)],
    ) -> Option<Vec<Data<'a>>> {
        let (selector, end) =
            (self.element(inputs[0].0, &inputs[0].1, 0)?, self.builder.create_block());
        let arguments: Vec<_> = inputs[1..].iter().map(|(_, data)| data.read_only()).collect();
        let results =
            bodies[0].graph.results.iter().map(|&id| self.parameters(end, &bodies[0].graph[id]));
        let results = results.collect::<Option<_>>()?;
        for (position, Body { graph, .. }) in bodies.iter().enumerate() {
            let next = (position + 1 < bodies.len()).then(|| {
                let is_chosen = if inputs[0].0.width() == 1 {
                    self.truth(selector)
                } else {
                    let position = self.constant(types::I32, position as u64);
                    self.builder.ins().icmp(IntCC::Equal, selector, position)
                };
                self.enter_if(is_chosen)
            });
            let values = self.graph(graph, &arguments)?;
            self.jump(end, graph.results.iter().map(|&id| &graph[id]).zip(&values))?;
            self.builder.switch_to_block(next.unwrap_or(end));
        }
        Some(results)
    }

    /// Goes on in a block that runs if `condition` holds, and gives the block that runs otherwise.
    pub(super) fn enter_if(&mut self, condition: Value) -> Block {
        let [then, otherwise] = [(); 2].map(|()| self.builder.create_block());
        self.builder.ins().brif(condition, then, &[], otherwise, &[]);
        self.builder.switch_to_block(then);
        otherwise
    }
}
