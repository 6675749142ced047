//! Calls, loops, branches, tuples and tokens.

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use stablehlo_ir::{CountedLoop, ElementType, Op, Operation, RegionId, Value};

use super::{Arrays, Lowerer, inlining};
use crate::engine::graph::{Action, Body, Graph, Kind, Loop};
use crate::engine::node_id::Id;
use crate::engine::origin::InlinedCall;
use crate::engine::{packing, schedule};
use crate::error::Result;
use crate::scalar::Bits;

const MAX_UNROLLED_TURNS: u64 = 8;
const MAX_UNROLLED_OPS: usize = 1000;

/// Which outer value stands for a value inside a region.
type Binding = (Value, Value);

/// What is put aside while a region is lowered to a graph of its own.
pub(super) struct Outer {
    graph: Graph,
    shadowed: Vec<(Value, Arrays)>,
}

impl Lowerer<'_> {
    /// Lowers an op that passes values on or runs regions, or says that this is none.
    pub(super) fn control(&mut self, operation: &Operation) -> Result<bool> {
        let (operands, results) = (operation.operands(), operation.results());
        match operation.op() {
            op @ (Op::Call(_) | Op::Composite(_)) => self.call(&op.callees()[0], operation)?,
            Op::SdyNamedComputation(_) => self.inline(operation.regions()[0], operation)?,
            Op::If | Op::Case => self.branch(operation)?,
            Op::While if let Some(turns) = self.few_turns(operation) => {
                self.unroll_loop(operation, turns)?
            }
            Op::While => self.repeat(operation)?,
            Op::AfterAll | Op::CreateToken => self.values[results[0].index()].clear(),
            Op::OptimizationBarrier | Op::SdyReshard(_) | Op::SdyShardingConstraint(_) => {
                self.copy(operands, results)
            }
            Op::Tuple => {
                let parts = operands.iter().flat_map(|operand| &self.values[operand.index()]);
                self.values[results[0].index()] = parts.cloned().collect();
            }
            Op::GetTupleElement(op) => {
                let stablehlo_ir::Type::Tuple(types) = self.module.ty(operands[0]) else {
                    return Ok(false);
                };
                let mut before = Vec::new();
                types[..op.index].iter().try_for_each(|ty| packing::tensors(ty, &mut before))?;
                let count = self.tensor_types(results)?.len();
                self.values[results[0].index()] =
                    self.values[operands[0].index()][before.len()..][..count].into();
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn copy(&mut self, from: &[Value], to: &[Value]) {
        for (from, to) in from.iter().zip(to) {
            self.values[to.index()] = self.values[from.index()].clone();
        }
    }

    fn inline(&mut self, region: RegionId, operation: &Operation) -> Result<()> {
        self.copy(operation.operands(), self.module[region].params());
        self.lower_ops(region)?;
        self.copy(self.module[region].results(), operation.results());
        Ok(())
    }

    fn call(&mut self, name: &str, operation: &Operation) -> Result<()> {
        let (module, function) = (self.module, self.module.function(name)?);
        let region = module[function].body();
        if self.functions[function.index()].is_inlined {
            let (location, outer) = (operation.location().clone(), self.call.clone());
            self.call = Some(Arc::new(InlinedCall { location, outer: outer.clone() }));
            self.inline(region, operation)?;
            self.call = outer;
            return Ok(());
        }
        if !self.callees.contains_key(&function) {
            // The body serves every call, so it is named after none.
            let outer = self.call.take();
            let body = self.body(region, module[region].params(), &[], module[region].results())?;
            self.call = outer;
            self.callees.insert(function, [body].into());
        }
        let selector = self.graph.scalar(ElementType::I32, 0).node;
        let inputs = [vec![selector], self.flat(operation.operands())].concat();
        self.act(Action::Branch(self.callees[&function].clone()), &inputs, operation.results())
    }

    pub(super) fn act(&mut self, action: Action, inputs: &[Id], results: &[Value]) -> Result<()> {
        let kind = Kind::Action(action, self.tensor_types(results)?.len());
        let id = self.graph.add(kind, inputs, ElementType::Bool, 0);
        self.define(results, || Kind::Result, &[id])
    }

    /// What the regions use from outside: first all that has to be passed in, then the constants.
    fn captures(&self, regions: &[RegionId], more: &[Value]) -> (Vec<Value>, Vec<Value>) {
        let mut seen = FxHashSet::default();
        let all = regions
            .iter()
            .flat_map(|&region| self.module.captures(region))
            .chain(more.iter().copied());
        all.filter(|&value| seen.insert(value))
            .partition(|&value| self.constant_of(value).is_none())
    }

    pub(super) fn constant_of(&self, value: Value) -> Option<Bits> {
        match &self.values[value.index()][..] {
            [array] if array.count() > 0 => self.graph.uniform_array(array),
            _ => None,
        }
    }

    fn branch(&mut self, operation: &Operation) -> Result<()> {
        let (passed, constants) = self.captures(operation.regions(), &[]);
        let constants: Vec<_> = constants.into_iter().map(|value| (value, value)).collect();
        let mut bodies = Vec::new();
        for &region in operation.regions() {
            bodies.push(self.body(region, &passed, &constants, self.module[region].results())?);
        }
        let inputs = self.flat(&[operation.operands(), &passed].concat());
        self.act(Action::Branch(bodies.into()), &inputs, operation.results())
    }

    /// How often a loop turns, if that is known and writing its body out so often makes few ops.
    fn few_turns(&self, operation: &Operation) -> Option<u64> {
        let turns = CountedLoop::of(self.module, operation)?.turns;
        (1..=MAX_UNROLLED_TURNS).contains(&turns).then_some(())?;
        let body = inlining::measure(self.module, operation.regions()[1], &self.functions).ok()?;
        // Loops within loops would multiply.
        (!body.has_loop && body.size * turns as usize <= MAX_UNROLLED_OPS).then_some(turns)
    }

    /// Its turns can then be fused.
    fn unroll_loop(&mut self, operation: &Operation, turns: u64) -> Result<()> {
        let (region, body) = (operation.regions()[1], &self.module[operation.regions()[1]]);
        let arrays = |this: &Self, values: &[Value]| {
            values.iter().map(|x| this.values[x.index()].clone()).collect()
        };
        let mut state: Vec<Arrays> = arrays(self, operation.operands());
        for _ in 0..turns {
            body.params()
                .iter()
                .zip(state)
                .for_each(|(param, arrays)| self.values[param.index()] = arrays);
            self.lower_ops(region)?;
            state = arrays(self, body.results());
        }
        operation
            .results()
            .iter()
            .zip(state)
            .for_each(|(result, arrays)| self.values[result.index()] = arrays);
        Ok(())
    }

    fn repeat(&mut self, operation: &Operation) -> Result<()> {
        let (module, regions, operands) = (self.module, operation.regions(), operation.operands());
        let body = &module[regions[1]];
        // State that the body hands on unchanged is treated as captured.
        let (fixed, changing): (Vec<_>, Vec<_>) =
            (0..operands.len()).partition(|&n| body.params()[n] == body.results()[n]);
        let pick = |values: &[Value], positions: &[usize]| {
            positions.iter().map(|&n| values[n]).collect::<Vec<_>>()
        };
        let (passed, constants) = self.captures(regions, &pick(operands, &fixed));

        let was_in_loop = mem::replace(&mut self.is_in_loop, true);
        let mut lower = |region: RegionId, results: &[Value]| {
            let params = module[region].params();
            let constants = constants.iter().map(|&value| (value, value));
            let bindings: Vec<_> =
                constants.chain(fixed.iter().map(|&n| (params[n], operands[n]))).collect();
            self.body(
                region,
                &[pick(params, &changing), passed.clone()].concat(),
                &bindings,
                results,
            )
        };
        let repeated = Loop {
            condition: lower(regions[0], module[regions[0]].results())?,
            body: lower(regions[1], &pick(body.results(), &changing))?,
        };
        self.is_in_loop = was_in_loop;
        let inputs = self.flat(&[pick(operands, &changing), passed].concat());
        self.copy(&pick(operands, &fixed), &pick(operation.results(), &fixed));
        self.act(Action::Loop(Arc::new(repeated)), &inputs, &pick(operation.results(), &changing))
    }

    fn body(
        &mut self,
        region: RegionId,
        parameters: &[Value],
        bindings: &[Binding],
        results: &[Value],
    ) -> Result<Body> {
        let graph = self.graph_of(region, parameters, bindings, results)?;
        Ok(Body { routine: schedule::routine(&graph, self.module), graph })
    }

    /// Lowers a region to a graph of its own. A value bound to itself is a constant to make anew
    /// there; any other must be bound to one of those or to a parameter.
    pub(super) fn graph_of(
        &mut self,
        region: RegionId,
        parameters: &[Value],
        bindings: &[Binding],
        results: &[Value],
    ) -> Result<Graph> {
        let constants = bindings.iter().filter(|(inner, outer)| inner == outer);
        let constants = constants
            .map(|&(value, _)| (value, self.constant_of(value).expect("it is a constant")));
        let constants: Vec<_> = constants.collect();
        let outer = self.enter_graph(parameters, &constants);
        self.define(parameters, || Kind::Parameter, &[])?;
        self.define_constants(&constants);
        bindings.iter().for_each(|&(inner, outer)| self.copy(&[outer], &[inner]));
        self.lower_ops(region)?;
        let results = self.flat(results);
        self.graph.finish(results);
        if self.is_in_loop && self.options.fuse_multiply_add_in_loops {
            self.graph.fuse_multiply_adds();
        }
        Ok(self.leave_graph(outer))
    }

    /// Starts a graph, in which these values are about to get other nodes.
    pub(super) fn enter_graph(
        &mut self,
        parameters: &[Value],
        constants: &[(Value, Bits)],
    ) -> Outer {
        let shadowed = parameters.iter().chain(constants.iter().map(|(value, _)| value));
        Outer {
            shadowed: shadowed.map(|&v| (v, self.values[v.index()].clone())).collect(),
            graph: mem::replace(&mut self.graph, Graph::new(self.options.flush_subnormals)),
        }
    }

    pub(super) fn define_constants(&mut self, constants: &[(Value, Bits)]) {
        for &(value, bits) in constants {
            let array = &mut self.values[value.index()][0];
            *array = self.graph.scalar(array.element, bits).spread(&array.shape);
        }
    }

    pub(super) fn leave_graph(&mut self, Outer { graph, shadowed }: Outer) -> Graph {
        shadowed.into_iter().for_each(|(value, arrays)| self.values[value.index()] = arrays);
        mem::replace(&mut self.graph, graph)
    }
}
