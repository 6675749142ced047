//! Fuses products into the sums that read them, which shortens the chain of ops in a loop's turn.

use stablehlo_cpu_kernels::{Function, elementwise, has_fma};
use stablehlo_ir::{BinaryOp, ElementType};

use crate::engine::graph::{Graph, Kind};
use crate::engine::mapper::Mapper;
use crate::engine::node_id::{Id, Inputs};

impl Graph {
    /// A product with several readers stays, so that all of them see the same rounded value.
    pub(super) fn fuse_multiply_adds(&mut self) {
        if !has_fma() {
            return;
        }
        let (live, mut readers) = (self.live(), vec![0; self.nodes.len()]);
        let live_nodes = self.nodes.iter().zip(live).filter(|&(_, is_live)| is_live);
        for &id in live_nodes.flat_map(|(node, _)| &node.inputs).chain(&self.results) {
            readers[id] += 1;
        }
        for id in 0..self.nodes.len() {
            if let Some((mapper, inputs)) = self.multiply_add(id, &readers) {
                (self.nodes[id].kind, self.nodes[id].inputs) = (Kind::Map(mapper), inputs);
            }
        }
    }

    fn multiply_add(&self, id: Id, readers: &[usize]) -> Option<(Mapper, Inputs)> {
        let node = &self[id];
        let by_side = match self.single_op(id)? {
            BinaryOp::Add => [Function::Fma; 2],
            BinaryOp::Subtract => [Function::FusedProductMinus, Function::FusedMinusProduct],
            _ => return None,
        };
        let is_lone_product =
            |input: Id| readers[input] == 1 && self.single_op(input) == Some(BinaryOp::Multiply);
        // Of two products, the later is more likely to be the one that the sum waits for.
        let side =
            (0..2).filter(|&n| is_lone_product(node.inputs[n])).max_by_key(|&n| node.inputs[n])?;
        let mut inputs = self[node.inputs[side]].inputs.clone();
        // A loop takes no single element for its first operand.
        inputs.sort_by_key(|&factor| self.uniform(factor).is_some());
        inputs.push(node.inputs[1 - side]);
        Some((Mapper::Vector(by_side[side], elementwise(by_side[side], node.element)?), inputs))
    }

    /// Programs in `f64` are often the reference for others, so they keep the specification's bits.
    fn single_op(&self, id: Id) -> Option<BinaryOp> {
        match (&self[id].kind, self[id].element) {
            (Kind::Map(Mapper::Vector(Function::Binary(op), _)), ElementType::F32) => Some(*op),
            _ => None,
        }
    }
}
