//! `all_reduce`, as a reduce-scatter and an all-gather: each element is combined in one place, so
//! every device gets the same bits.

use stablehlo_cpu_kernels::Threads;

use super::group::Group;
use super::messages::{receive, send};
use super::reducer::Reducer;
use crate::error::Result;
use crate::ops::shape;
use crate::tensor::{Dims, Tensor};

/// In bytes. Passing a smaller part would take longer than combining it.
const SMALLEST_PART: usize = 32 << 10;

impl Group<'_> {
    /// The devices of each process combine, then the first devices of all, which share the result.
    pub(crate) fn all_reduce(&self, operand: Tensor, reducer: &mut Reducer) -> Result<Tensor> {
        if self.size() <= 2 && operand.bytes().len() <= SMALLEST_PART {
            return reducer.combine(self.exchange(&vec![operand; self.size()])?);
        }
        let (processes, dims) = (self.combining_processes(reducer), Dims::from(operand.dims()));
        let neighbours = self.among(processes.members[processes.own].clone());
        // More parts than cores would only add messages, and the pool's threads need none.
        let owners =
            if reducer.uses_threads(operand.element()) { 1 } else { Threads::all().count() };
        let parts = neighbours.scatter_totals(&operand, owners, reducer)?;
        if neighbours.position > 0 {
            if let Some(own) = parts.get(neighbours.position) {
                send(self.environment, neighbours.devices[0], own)?;
            }
            return neighbours.broadcast(&operand, 0).map(Tensor::into_shared_total);
        }
        let firsts = self.among(processes.members.iter().map(|members| members[0]).collect());
        let total = firsts.between_processes(neighbours.gather_totals(&parts)?, reducer)?;
        let total = total.reshape(&dims);
        match neighbours.size() {
            1 => Ok(total),
            _ => neighbours.broadcast(&total.into_shared_total(), 0),
        }
    }

    /// Each member sends less than twice its operand.
    fn between_processes(&self, operand: Tensor, reducer: &mut Reducer) -> Result<Tensor> {
        if self.size() == 1 {
            return Ok(operand);
        }
        if let Some(op) = reducer.op()
            && let Some(total) = self.library_all_reduce(op, &operand)?
        {
            return Ok(total);
        }
        let parts = self.scatter_totals(&operand, self.size(), reducer)?;
        if let Some(own) = parts.get(self.position) {
            self.devices.iter().try_for_each(|&peer| send(self.environment, peer, own))?;
        }
        self.gather_totals(&parts)
    }

    /// Cuts the operand into at most `most` parts, of which the first members each combine one.
    /// The part at this device's position is then a total.
    fn scatter_totals(
        &self,
        operand: &Tensor,
        most: usize,
        reducer: &mut Reducer,
    ) -> Result<Vec<Tensor>> {
        let (element, count) = (operand.element(), operand.element_count());
        let (bytes, width) = (operand.clone().into_bytes(), element.byte_width());
        let owners = &self.devices[..(bytes.len() / SMALLEST_PART).clamp(1, most.min(self.size()))];
        let part = |owner: usize| {
            let [start, end] = [owner, owner + 1].map(|n| n * count / owners.len());
            Tensor::from_bytes(element, &[end - start], bytes.slice(start * width..end * width))
        };
        let mut parts = (0..owners.len()).map(part).collect::<Result<Vec<_>>>()?;
        owners
            .iter()
            .zip(&parts)
            .try_for_each(|(&owner, part)| send(self.environment, owner, part))?;
        if let Some(own) = parts.get_mut(self.position) {
            *own = reducer.combine(self.collect(own)?)?;
        }
        Ok(parts)
    }

    /// Joins the totals that the owners of `parts` send.
    fn gather_totals(&self, parts: &[Tensor]) -> Result<Tensor> {
        let totals = self
            .devices
            .iter()
            .zip(parts)
            .map(|(&owner, part)| receive(self.environment, owner, part));
        match &totals.collect::<Result<Vec<_>>>()?[..] {
            [whole] => Ok(whole.clone()),
            totals => shape::concatenate(totals, 0),
        }
    }
}
