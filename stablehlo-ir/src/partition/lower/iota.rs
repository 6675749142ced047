//! An `iota` that is split along the dimension in which it counts.

use super::Lowering;
use crate::builder::Builder;
use crate::element_type::ElementType;
use crate::error::Result;
use crate::module::Value;
use crate::op::BinaryOp;
use crate::partition::layout::Axis;
use crate::types::TensorType;

impl Lowering<'_> {
    /// This partition's part, of type `local`: it counts from where the part starts.
    pub(super) fn split_iota(
        &mut self,
        b: &mut Builder,
        local: &TensorType,
        dimension: usize,
        along: &[Axis],
    ) -> Result<Value> {
        let origin = self.collectives.origin(b, &[along], &[local.dims()[dimension]])?[0];
        let origin = b.broadcast_in_dim(origin, local.dims(), &[])?;
        // In integers, so that a narrow float is rounded once, as in the whole.
        let offsets = b.iota(TensorType::new(ElementType::I64, local.dims()), dimension);
        let indices = b.binary(BinaryOp::Add, origin, offsets)?;
        b.convert(indices, local.element())
    }
}
