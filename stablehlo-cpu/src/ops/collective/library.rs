//! Offers a collective to the environment, which may have a library such as MPI for it.
//!
//! The group has one device of each of its processes. With `None`, all of them send messages instead.

use bytes::Bytes;
use stablehlo_ir::BinaryOp;

use super::group::Group;
use crate::error::{BoxError, Error, Result};
use crate::tensor::Tensor;

impl Group<'_> {
    pub(super) fn library_all_reduce(
        &self,
        op: BinaryOp,
        operand: &Tensor,
    ) -> Result<Option<Tensor>> {
        let total = self.environment.all_reduce_between_processes(&self.devices, op, operand);
        match total.map_err(Error::environment)? {
            Some(total)
                if total.element() != operand.element() || total.dims() != operand.dims() =>
            {
                Err(Error::invalid("the environment's all-reduce changed the type"))
            }
            total => Ok(total),
        }
    }

    /// Each member's operand.
    pub(super) fn library_all_gather(&self, operand: &Tensor) -> Result<Option<Vec<Tensor>>> {
        let bytes = operand.clone().into_bytes();
        self.parts_like(
            operand,
            self.environment.all_gather_between_processes(&self.devices, bytes),
        )
    }

    /// As [`exchange`](Self::exchange).
    pub(super) fn library_exchange(&self, parts: &[Tensor]) -> Result<Option<Vec<Tensor>>> {
        let bytes: Vec<_> = parts.iter().map(|part| part.clone().into_bytes()).collect();
        self.parts_like(
            &parts[0],
            self.environment.all_to_all_between_processes(&self.devices, &bytes),
        )
    }

    fn parts_like(
        &self,
        like: &Tensor,
        joined: Result<Option<Bytes>, BoxError>,
    ) -> Result<Option<Vec<Tensor>>> {
        let Some(joined) = joined.map_err(Error::environment)? else { return Ok(None) };
        let (size, actual) = (like.bytes().len(), joined.len());
        if actual != size * self.size() {
            let count = self.size();
            return Err(Error::invalid(format!(
                "the environment gave {actual} bytes, not {count} times {size}"
            )));
        }
        let part = |n| {
            Tensor::from_bytes(like.element(), like.dims(), joined.slice(n * size..(n + 1) * size))
        };
        (0..self.size()).map(part).collect::<Result<_>>().map(Some)
    }
}
