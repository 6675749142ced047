//! Turns the regions of a module into graphs.
//!
//! Each family of ops gives `None` for what it has no nodes for, and the evaluator then runs that
//! op, or refuses it.

mod argmax;
mod arithmetic;
mod contraction;
mod control;
mod dilation;
mod evaluated;
mod fourier;
mod indexing;
mod inlining;
mod multiply_add;
mod narrow_types;
mod order;
mod overlay;
mod packed_terms;
mod padding;
mod reducers;
mod reductions;
mod sequential;
mod shape;
mod sorting;
mod windows;

use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use stablehlo_ir::{FunctionId, Module, Op, OpId, Operation, RegionId, TensorType, Type, Value};

use super::array::Array;
use super::graph::{Body, Graph, Kind};
use super::node_id::Id;
use super::origin::{InlinedCall, Origin};
use super::packing;
use crate::error::Result;
use crate::options::Options;
use crate::plan::{Planner, Source};
use crate::tensor::Tensor;

/// The tensors in a value: one, unless it is a tuple or a token.
type Arrays = SmallVec<[Array; 1]>;

#[derive(Clone, Copy)]
enum Readers {
    None,
    /// An op in the region that defines the value.
    One(OpId),
    Other,
}

struct Lowerer<'a> {
    module: &'a Module,
    options: &'a Options,
    evaluator: Planner<'a>,
    graph: Graph,
    /// By [`Value::index`]. Each inlining of a function overwrites its entries.
    values: Vec<Arrays>,
    readers: Vec<Readers>,
    /// Whether each function is inlined, and the body of each that is not.
    functions: Vec<inlining::Inlining>,
    callees: FxHashMap<FunctionId, Arc<[Body]>>,
    /// The innermost call that is being inlined.
    call: Option<Arc<InlinedCall>>,
    is_in_loop: bool,
}

pub(super) fn entry(module: &Module, body: RegionId, options: &Options) -> Result<Graph> {
    let mut lowerer = Lowerer {
        module,
        options,
        evaluator: Planner::new(module, options),
        graph: Graph::default(),
        values: vec![Arrays::new(); module.value_count()],
        readers: readers(module),
        functions: inlining::choose_inlined(module)?,
        callees: FxHashMap::default(),
        call: None,
        is_in_loop: false,
    };
    lowerer.graph_of(body, module[body].params(), &[], module[body].results())
}

fn readers(module: &Module) -> Vec<Readers> {
    let mut readers = vec![Readers::None; module.value_count()];
    let mut homes = vec![None; module.value_count()];
    let mut regions: Vec<_> = module.functions().map(|function| module[function].body()).collect();
    while let Some(region) = regions.pop() {
        for &id in module[region].ops() {
            regions.extend(module[id].regions());
            module[id].results().iter().for_each(|result| homes[result.index()] = Some(region));
            for operand in module[id].operands() {
                let entry = &mut readers[operand.index()];
                *entry = if matches!(entry, Readers::None) && homes[operand.index()] == Some(region)
                {
                    Readers::One(id)
                } else {
                    Readers::Other
                };
            }
        }
        module[region].results().iter().for_each(|value| readers[value.index()] = Readers::Other);
    }
    readers
}

impl Lowerer<'_> {
    fn flat(&mut self, values: &[Value]) -> Vec<Id> {
        let arrays = values.iter().flat_map(|value| &self.values[value.index()]);
        arrays.map(|array| self.graph.flat(array)).collect()
    }

    /// Gives each tensor in `values` a new node.
    fn define(&mut self, values: &[Value], kind: impl Fn() -> Kind, inputs: &[Id]) -> Result<()> {
        for &value in values {
            let types = self.tensor_types(&[value])?;
            let arrays =
                types.iter().map(|ty| self.graph.array(kind(), inputs, ty.element(), ty.dims()));
            self.values[value.index()] = arrays.collect();
        }
        Ok(())
    }

    fn tensor_types(&self, values: &[Value]) -> Result<Vec<TensorType>> {
        let mut types = Vec::new();
        values.iter().try_for_each(|&value| packing::tensors(self.module.ty(value), &mut types))?;
        Ok(types.into_iter().cloned().collect())
    }

    fn lower_ops(&mut self, region: RegionId) -> Result<()> {
        let module = self.module;
        for &id in module[region].ops() {
            self.graph.origin = Some(Origin { op: id, call: self.call.clone() });
            let outcome = match self.control(&module[id]) {
                Ok(false) => self.computation(id),
                outcome => outcome.map(drop),
            };
            outcome.map_err(|error| error.in_op(|| Source::of(&module[id]).describe()))?;
        }
        Ok(())
    }

    /// Kept apart from the recursion through control flow, since its stack frame is large.
    #[inline(never)]
    fn computation(&mut self, id: OpId) -> Result<()> {
        let operation = &self.module[id];
        let is_plain = |&value: &Value| matches!(self.module.ty(value), Type::Tensor(ty) if ty.element_count() > 0);
        let results = match operation.operands().iter().chain(operation.results()).all(is_plain) {
            true => self.arrays(operation)?,
            false => None,
        };
        let Some(results) = results else { return self.evaluate(operation) };
        for (value, array) in operation.results().iter().zip(results) {
            debug_assert_eq!(
                self.module.tensor_type(*value)?,
                &TensorType::new(array.element, &array.shape)
            );
            self.values[value.index()] = [array].into();
        }
        Ok(())
    }

    /// The results of an op on tensors that are not empty.
    fn arrays(&mut self, operation: &Operation) -> Result<Option<Arrays>> {
        let Some(&first) = operation.results().first() else { return Ok(None) };
        let result = self.module.tensor_type(first)?;
        let x: SmallVec<[Array; 3]> =
            operation.operands().iter().map(|v| self.values[v.index()][0].clone()).collect();
        let regions = operation.regions();
        let array = match operation.op() {
            _ if let Some(laid) = self.overlay(operation, &x, result) => Some(laid),
            Op::Constant(op) | Op::SdyConstant(op) => Some(self.constant(&op.value)?),
            Op::Convolution(op) => self.convolution(op, [&x[0], &x[1]], first, result),
            Op::CustomCall(_) => return self.custom_call(operation, &x, result),
            Op::DotGeneral(op) => self.dot(op, [&x[0], &x[1]], first, result),
            Op::DynamicSlice(_) => self.graph.dynamic_slice(&x[0], &x[1..], result.dims()),
            Op::DynamicUpdateSlice => self.graph.dynamic_update_slice(&x[0], &x[1], &x[2..]),
            Op::Fft(op) => self.graph.fourier(op, &x[0], result),
            Op::Gather(op) => self.graph.gather(op, &x[0], &x[1]),
            Op::Map(_) => return Ok(self.lift(regions[0], &x, result.dims())),
            Op::Reduce(op) => return Ok(self.reduce(operation, &op.dimensions, &x)),
            Op::ReduceWindow(op) => {
                return Ok(self.reduce_window(op, regions[0], &x, result.dims()));
            }
            Op::Scatter(op) => return Ok(self.scatter(op, regions[0], &x)),
            Op::Sort(op) => return Ok(self.sort(op, operation, &x)),
            op if op.is_elementwise() || *op == Op::BitcastConvert => {
                self.graph.apply(op, &x.iter().collect::<SmallVec<[_; 3]>>(), result.element())
            }
            op => self.graph.rearrange(op, &x, result),
        };
        Ok(array.map(|array| [array].into()))
    }

    fn constant(&mut self, literal: &stablehlo_ir::Literal) -> Result<Array> {
        let ty = literal.ty();
        if literal.is_splat() || ty.element_count() == 1 {
            let bits = crate::scalar::read_bits(literal.bytes(), ty.element().byte_width(), 0);
            return Ok(self.graph.scalar(ty.element(), bits).spread(ty.dims()));
        }
        let storage =
            Tensor::from_bytes(ty.element(), ty.dims(), Bytes::from_owner(literal.clone()))?
                .into_storage();
        Ok(self.graph.array(Kind::Constant(storage), &[], ty.element(), ty.dims()))
    }
}
