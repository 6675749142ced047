//! A region as nodes that each hold a flat array, with calls inlined and duplicates merged.

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use stablehlo_cpu_kernels::{Combiner, Contraction, Fold, Function, Layout, Transfer, Windows};
use stablehlo_ir::{BinaryOp, ElementType};

use super::array::Array;
use super::context::{Fill, Task};
use super::mapper::Mapper;
use super::node_id::{Id, Inputs};
use super::origin::Origin;
use super::routine::Routine;
use crate::scalar::{Bits, read_bits};
use crate::storage::Storage;
use crate::tensor::Dims;

pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) inputs: Inputs,
    pub(super) element: ElementType,
    pub(super) count: usize,
    pub(super) origin: Option<Origin>,
}

pub(super) enum Kind {
    Parameter,
    Constant(Storage),
    /// Zero, one, two and so on.
    Counting,
    /// Elements of its input, rearranged.
    View(Layout),
    /// Its inputs have as many elements as it has.
    Map(Mapper),
    Fold(Fold),
    Contract(Arc<Contraction>),
    /// Each input is copied into it, in order.
    Assemble(Arc<[Transfer]>),
    /// Of a source and offsets.
    Take(Arc<Windows>),
    /// Of a target, which is overwritten unless it is still needed, offsets and updates.
    Put(Arc<Windows>, Option<Combiner>),
    /// Any other pure function, with the nanoseconds that it takes.
    Kernel(Fill, usize),
    /// Always runs, in its turn, and holds nothing itself. This many `Result`s follow it.
    Action(Action, usize),
    Result,
}

pub(super) enum Action {
    /// Of the state, then what the condition and the body capture.
    Loop(Arc<Loop>),
    /// Of a selector, then what each body takes.
    Branch(Arc<[Body]>),
    /// An op of the evaluator's, with the nanoseconds that it takes.
    Evaluated(Task, usize),
}

/// A region of a loop or a branch.
pub(super) struct Body {
    pub(super) routine: Routine,
    pub(super) graph: Graph,
}

/// Both regions take the state followed by the captured values.
pub(super) struct Loop {
    pub(super) condition: Body,
    pub(super) body: Body,
}

/// An array that is copied to equally spaced positions along each axis of another.
#[derive(Clone)]
pub(super) struct Placed {
    pub(super) source: Array,
    pub(super) starts: Dims,
    pub(super) steps: Dims,
}

/// An array that is copied over a part of another, and cut off at its edges.
#[derive(Clone)]
pub(super) struct Layer {
    pub(super) source: Array,
    /// Where its first element goes: an `i32` for each axis, which may be negative.
    pub(super) corner: Vec<Array>,
}

impl Loop {
    pub(super) fn state_count(&self) -> usize {
        self.body.graph.results.len()
    }

    /// The steps of a turn, with one for the loop itself.
    pub(super) fn step_count(&self) -> usize {
        1 + self.condition.routine.steps.len() + self.body.routine.steps.len()
    }
}

impl Node {
    pub(super) fn width(&self) -> usize {
        self.element.byte_width()
    }

    pub(super) fn bytes(&self) -> usize {
        self.count.saturating_mul(self.width())
    }
}

/// With its inputs, type and count, this identifies what a node holds.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Scalar([u64; 2]),
    Counting,
    View(Layout),
    Map(Function),
    Fold(BinaryOp, [usize; 3]),
}

#[derive(Default)]
pub(super) struct Graph {
    /// The parameters come first.
    pub(super) nodes: Vec<Node>,
    pub(super) results: Vec<Id>,
    /// The op that new nodes come from.
    pub(super) origin: Option<Origin>,
    pub(super) flush: bool,
    /// The shape and the parts of each node that is zero but for those.
    pub(super) among_zeros: FxHashMap<Id, (Dims, Arc<[Placed]>)>,
    /// The shape of each node that is zeros with layers over them, and those from the bottom up.
    pub(super) layered: FxHashMap<Id, (Dims, Vec<Layer>)>,
    /// For a stack of rows, the node that stacks them as columns.
    pub(super) transposed_stacks: FxHashMap<Id, Id>,
    known: FxHashMap<(Identity, Inputs, ElementType, usize), Id>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    pub(super) fn new(flush: bool) -> Self {
        Self { flush, ..Self::default() }
    }

    pub(super) fn parameters(&self) -> &[Node] {
        &self.nodes[..self.nodes.partition_point(|node| matches!(node.kind, Kind::Parameter))]
    }

    pub(super) fn finish(&mut self, results: Vec<Id>) {
        self.results = results;
        (self.known, self.among_zeros, self.layered, self.transposed_stacks) = Default::default();
    }

    /// A new node, or an old one that holds the same.
    pub(super) fn add(
        &mut self,
        kind: Kind,
        inputs: &[Id],
        element: ElementType,
        count: usize,
    ) -> Id {
        let identity = match &kind {
            Kind::Constant(storage) if count == 1 => Some(Identity::Scalar(bytemuck::cast(
                read_bits(storage.bytes(), element.byte_width(), 0),
            ))),
            Kind::Counting => Some(Identity::Counting),
            Kind::View(layout) => Some(Identity::View(layout.clone())),
            Kind::Map(mapper) => mapper.function().map(Identity::Map),
            Kind::Fold(fold) => {
                Some(Identity::Fold(fold.combiner.op, [fold.length, fold.inner, fold.block]))
            }
            _ => None,
        };
        let (next, inputs) = (self.nodes.len(), Inputs::from_slice(inputs));
        let id = identity.map_or(next, |identity| {
            *self.known.entry((identity, inputs.clone(), element, count)).or_insert(next)
        });
        if id == next {
            self.nodes.push(Node { kind, inputs, element, count, origin: self.origin.clone() });
        }
        id
    }

    /// As [`add`](Self::add), seen with a shape.
    pub(super) fn array(
        &mut self,
        kind: Kind,
        inputs: &[Id],
        element: ElementType,
        shape: &[usize],
    ) -> Array {
        Array::dense(self.add(kind, inputs, element, shape.iter().product()), element, shape)
    }

    pub(super) fn scalar(&mut self, element: ElementType, bits: Bits) -> Array {
        self.array(Kind::Constant(Storage::scalar(element.byte_width(), bits)), &[], element, &[])
    }

    /// The bits of every element, if the node is known to be one value throughout.
    pub(super) fn uniform(&self, id: Id) -> Option<Bits> {
        match &self[id].kind {
            Kind::View(layout) => self.uniform_part(self[id].inputs[0], layout),
            Kind::Constant(_) if self[id].count == 1 => self.uniform_part(id, &Layout::dense(1)),
            _ => None,
        }
    }

    pub(super) fn uniform_array(&self, array: &Array) -> Option<Bits> {
        self.uniform(array.node).or_else(|| self.uniform_part(array.node, &array.layout()))
    }

    fn uniform_part(&self, id: Id, layout: &Layout) -> Option<Bits> {
        let Kind::Constant(storage) = &self[id].kind else { return None };
        let (low, high) = layout.bounds();
        (low == high).then(|| read_bits(storage.bytes(), self[id].width(), low as usize))
    }

    /// Which nodes the results and the actions need.
    pub(super) fn live(&self) -> Vec<bool> {
        let mut live = vec![false; self.nodes.len()];
        self.results.iter().for_each(|&id| live[id] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            live[id] |= matches!(node.kind, Kind::Action(..));
            if live[id] {
                node.inputs.iter().for_each(|&input| live[input] = true);
            }
        }
        live
    }
}
