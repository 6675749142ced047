//! The entry point's parameters and results, which alone may be padded or on one partition.

use super::once::is_partition;
use super::{Lowering, Shard};
use crate::builder::Builder;
use crate::error::Result;
use crate::literal::Literal;
use crate::module::Value;
use crate::op::{self, Op};
use crate::partition::layout::Layout;
use crate::partition::plan::PortPlan;
use crate::types::TensorType;

impl Lowering<'_> {
    /// The port's layout without the splits that do not divide their dimension, if there are any.
    fn even_layout(&self, port: &PortPlan) -> Option<Layout> {
        let mut layout = port.layout.clone();
        for (axes, size) in
            layout.dims.iter_mut().zip(self.source.ty(port.value).as_tensor()?.dims())
        {
            if !size.is_multiple_of(self.collectives.axes.size(axes)) {
                axes.clear();
            }
        }
        Some(layout).filter(|layout| *layout != port.layout)
    }

    pub(super) fn receive(
        &mut self,
        b: &mut Builder,
        port: &PortPlan,
        argument: Value,
    ) -> Result<()> {
        let mut shard = Shard { value: argument, layout: port.layout.clone() };
        if let (Some(owner), Some(ty)) = (port.owner, self.source.ty(port.value).as_tensor()) {
            let (is_owner, zeros) =
                (is_partition(b, owner)?, b.constant(Literal::zeros(ty.clone())));
            let (masked, peers) =
                (b.select(is_owner, argument, zeros)?, self.collectives.peers(&[])?);
            shard.value = self.collectives.share(b, masked, &peers, &[])?;
        }
        if let Some(layout) = self.even_layout(port) {
            let padded = self.collectives.reshard(b, shard, &layout, &[])?;
            let ty = self.local_type(port.value, &layout)?;
            let sizes = ty.tensor()?.dims();
            shard = Shard { value: b.slice(padded, &vec![0; sizes.len()], sizes)?, layout };
        }
        self.define(b, port.value, shard, &[])
    }

    pub(super) fn deliver(&mut self, b: &mut Builder, port: &PortPlan) -> Result<Value> {
        let Some(layout) = self.even_layout(port) else {
            return self.fetch(b, port.value, &port.layout, &[]);
        };
        let value = self.fetch(b, port.value, &layout, &[])?;
        let ty = b.module().tensor_type(value)?.clone();
        let padding = |dim: usize| {
            let parts = if layout.dims[dim].is_empty() {
                self.collectives.axes.size(&port.layout.dims[dim])
            } else {
                1
            };
            (ty.dims()[dim].next_multiple_of(parts) - ty.dims()[dim]) as i64
        };
        let pad = op::Pad {
            edge_padding_low: vec![0; ty.rank()],
            edge_padding_high: (0..ty.rank()).map(padding).collect(),
            interior_padding: vec![0; ty.rank()],
        };
        let zero = b.constant(Literal::zeros(TensorType::scalar(ty.element())));
        let value = b.op(Op::Pad(pad), &[value, zero])?;
        self.collectives.reshard(b, Shard { value, layout }, &port.layout, &[])
    }
}
