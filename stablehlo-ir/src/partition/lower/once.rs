//! Ops that must run on one partition, which then shares their results.

use super::Lowering;
use super::collectives::{Collectives, index, partition_id};
use crate::builder::Builder;
use crate::element_type::{ElementKind, ElementType};
use crate::error::Result;
use crate::literal::Literal;
use crate::module::{Operation, Value};
use crate::op::{BinaryOp, ComparisonDirection, GetTupleElement, Op, UnaryOp};
use crate::partition::layout::Axis;
use crate::sharding::coordinate::Coordinate;
use crate::types::Type;

impl Lowering<'_> {
    pub(super) fn once(
        &mut self,
        b: &mut Builder,
        operation: &Operation,
        owner: Option<usize>,
        manual: &[Axis],
    ) -> Result<()> {
        let operands = self.operands(b, operation, &self.wholes(operation.operands()), manual)?;
        let (regions, layouts) =
            (self.plain_regions(b, operation, manual)?, self.wholes(operation.results()));
        let peers = self.collectives.peers(manual)?;
        let is_owner = match owner {
            Some(partition) => is_partition(b, partition)?,
            None => self.collectives.is_first(b, &peers)?,
        };
        let run = b.region([], |b, _| {
            self.emit(b, operation, operation.op().clone(), &operands, &regions, &layouts)
        })?;
        let tokens: Vec<Value> = operands
            .iter()
            .copied()
            .filter(|&operand| *b.module().ty(operand) == Type::Token)
            .collect();
        let types = self.source.types(operation.results());
        let skip = b.region([], |b, _| types.iter().map(|ty| blank(b, ty, &tokens)).collect())?;
        let mut made = b.inferred(Op::If, &[is_owner], &[run, skip])?;
        for value in &mut made {
            *value = self.collectives.share(b, *value, &peers, manual)?;
        }
        self.define_each(b, operation.results(), &made, &layouts, manual)
    }
}

pub(super) fn is_partition(b: &mut Builder, partition: usize) -> Result<Value> {
    let (id, partition) = (partition_id(b)?, index(b, partition));
    b.compare(ComparisonDirection::Eq, id, partition)
}

/// A value whose bits are all zero; a token follows `tokens`.
fn blank(b: &mut Builder, ty: &Type, tokens: &[Value]) -> Result<Value> {
    match ty {
        Type::Token if tokens.is_empty() => b.op(Op::CreateToken, &[]),
        Type::Token => b.op(Op::AfterAll, tokens),
        Type::Tuple(elements) => {
            let elements: Vec<_> =
                elements.iter().map(|element| blank(b, element, tokens)).collect::<Result<_>>()?;
            b.op(Op::Tuple, &elements)
        }
        _ => Ok(b.constant(Literal::zeros(ty.tensor()?.clone()))),
    }
}

impl Collectives {
    /// Axes that tell apart the partitions which agree on the manual ones.
    pub(super) fn peers(&mut self, manual: &[Axis]) -> Result<Vec<Axis>> {
        let manual = self.axes.coordinate(manual)?;
        let peers = Coordinate::along(&manual.order(), 1, self.axes.partitions() / manual.size);
        Ok(self.axes.factor(&peers))
    }

    /// Gives all peers the value that one holds, while the others hold zero bits. The bits are
    /// or-ed, as adding would not keep every float.
    pub(super) fn share(
        &mut self,
        b: &mut Builder,
        value: Value,
        peers: &[Axis],
        manual: &[Axis],
    ) -> Result<Value> {
        let ty = match b.module().ty(value).clone() {
            Type::Token => return Ok(value),
            Type::Tuple(elements) => {
                let mut shared = Vec::new();
                for index in 0..elements.len() {
                    let element = b.op(Op::GetTupleElement(GetTupleElement { index }), &[value])?;
                    shared.push(self.share(b, element, peers, manual)?);
                }
                return b.op(Op::Tuple, &shared);
            }
            ty => ty.tensor()?.clone(),
        };
        match ty.element().kind() {
            ElementKind::Complex => {
                let [real, imaginary] = [UnaryOp::Real, UnaryOp::Imag].map(|part| {
                    b.unary(part, value).and_then(|part| self.share(b, part, peers, manual))
                });
                b.binary(BinaryOp::Complex, real?, imaginary?)
            }
            ElementKind::Float => {
                let as_wide = |bits: &&ElementType| {
                    bits.kind() == ElementKind::Unsigned
                        && bits.bit_width() == ty.element().bit_width()
                };
                let Some(&bits) = ElementType::ALL.iter().find(as_wide) else {
                    let wide = b.convert(value, ElementType::F32)?;
                    return self
                        .share(b, wide, peers, manual)
                        .and_then(|wide| b.convert(wide, ty.element()));
                };
                let bits = b.typed(Op::BitcastConvert, &[value], ty.with_element(bits)?);
                let bits = self.share(b, bits, peers, manual)?;
                Ok(b.typed(Op::BitcastConvert, &[bits], ty))
            }
            _ => self.all_reduce(b, value, BinaryOp::Or, peers, manual),
        }
    }
}
