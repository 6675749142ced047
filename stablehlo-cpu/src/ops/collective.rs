//! The collectives, over an environment that passes messages between pairs of devices.
//!
//! A device sends all that it has to before it waits for anything, and every device combines the
//! contributions in the order of the group, so that all get the same bits.

use super::body::Body;
use super::{reduce, shape};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::tensor::Tensor;

/// What the ids in an op's groups stand for.
#[derive(Clone, Copy)]
pub(crate) enum Ids {
    /// Replicas; each partition communicates by itself.
    Replicas,
    /// Partitions; each replica communicates by itself.
    Partitions,
    /// Replicas, each with all of its partitions.
    ReplicasWithPartitions,
    /// Devices, as the environment numbers its peers.
    Devices,
}

impl Ids {
    fn count(self, environment: &dyn Environment) -> usize {
        match self {
            Self::Replicas | Self::ReplicasWithPartitions => environment.replica_count(),
            Self::Partitions => environment.partition_count(),
            Self::Devices => environment.replica_count() * environment.partition_count(),
        }
    }

    /// The devices that `ids` stand for on this device.
    fn devices(self, ids: &[usize], environment: &dyn Environment) -> Result<Vec<usize>> {
        let (count, partitions) = (self.count(environment), environment.partition_count());
        if let Some(id) = ids.iter().find(|&&id| id >= count) {
            return Err(Error::invalid(format!("id {id} is out of range: there are only {count}")));
        }
        let spread = |scale: usize, offset: usize| ids.iter().map(move |id| id * scale + offset);
        Ok(match self {
            Self::Replicas => spread(partitions, environment.partition_id()).collect(),
            Self::Partitions => spread(1, environment.replica_id() * partitions).collect(),
            Self::ReplicasWithPartitions => {
                (0..partitions).flat_map(|partition| spread(partitions, partition)).collect()
            }
            Self::Devices => ids.to_vec(),
        })
    }
}

fn own_device(environment: &dyn Environment) -> usize {
    environment.replica_id() * environment.partition_count() + environment.partition_id()
}

fn send(environment: &dyn Environment, peer: usize, tensor: &Tensor) -> Result<()> {
    if peer == own_device(environment) {
        return Ok(());
    }
    environment.send_to(peer, tensor.clone().into_bytes()).map_err(Error::environment)
}

/// What `peer` sent, which has the type of `own`; or `own` itself, if the peer is this device.
fn receive(environment: &dyn Environment, peer: usize, own: &Tensor) -> Result<Tensor> {
    if peer == own_device(environment) {
        return Ok(own.clone());
    }
    let message = environment.receive_from(peer).map_err(Error::environment)?;
    let (actual, expected) = (message.len(), own.bytes().len());
    if actual != expected {
        return Err(Error::invalid(format!("device {peer} sent {actual} bytes, not {expected}")));
    }
    Tensor::from_bytes(own.element(), own.dims(), message)
}

fn zeros_like(tensor: &Tensor) -> Result<Tensor> {
    Tensor::zeros(tensor.element(), tensor.dims())
}

/// A device that is no pair's target gets zeros.
pub(crate) fn permute(
    operand: &Tensor,
    pairs: &[(usize, usize)],
    ids: Ids,
    environment: &dyn Environment,
) -> Result<Tensor> {
    let mut sender = None;
    for &(source, target) in pairs {
        let pair = ids.devices(&[source, target], environment)?;
        if pair[0] == own_device(environment) {
            send(environment, pair[1], operand)?;
        }
        if pair[1] == own_device(environment) {
            sender = Some(pair[0]);
        }
    }
    sender.map_or_else(|| zeros_like(operand), |peer| receive(environment, peer, operand))
}

/// The devices that this one runs a collective with.
pub(crate) struct Group<'a> {
    environment: &'a dyn Environment,
    devices: Vec<usize>,
    /// This device's place among them.
    position: usize,
}

impl<'a> Group<'a> {
    /// This device's group, if it is in one. No groups at all stand for one of everyone.
    pub(crate) fn find(
        groups: &[Vec<usize>],
        ids: Ids,
        environment: &'a dyn Environment,
    ) -> Result<Option<Self>> {
        let everyone =
            groups.iter().all(Vec::is_empty).then(|| (0..ids.count(environment)).collect());
        let mut found = None;
        for group in groups.iter().chain(&everyone) {
            let devices = ids.devices(group, environment)?;
            if let Some(position) = devices.iter().position(|&d| d == own_device(environment)) {
                found = Some(Self { environment, devices, position });
            }
        }
        Ok(found)
    }

    pub(crate) fn size(&self) -> usize {
        self.devices.len()
    }

    /// Sends each member its part, and returns the parts that the members sent here.
    fn exchange(&self, parts: &[Tensor]) -> Result<Vec<Tensor>> {
        for (&peer, part) in self.devices.iter().zip(parts) {
            send(self.environment, peer, part)?;
        }
        self.collect(&parts[self.position])
    }

    fn collect(&self, own: &Tensor) -> Result<Vec<Tensor>> {
        self.devices.iter().map(|&peer| receive(self.environment, peer, own)).collect()
    }

    fn split(&self, operand: &Tensor, axis: usize) -> Result<Vec<Tensor>> {
        let size = operand.dims()[axis] / self.size();
        (0..self.size()).map(|part| shape::slice_axis(operand, axis, part * size, size)).collect()
    }

    fn member(&self, position: i64) -> Result<usize> {
        let device = usize::try_from(position).ok().and_then(|at| self.devices.get(at));
        device.copied().ok_or_else(|| {
            Error::invalid(format!("root {position} is outside a group of {}", self.size()))
        })
    }

    pub(crate) fn all_gather(&self, operand: Tensor, axis: usize) -> Result<Tensor> {
        shape::concatenate(&self.exchange(&vec![operand; self.size()])?, axis)
    }

    pub(crate) fn all_reduce(&self, operand: Tensor, body: &mut Body) -> Result<Tensor> {
        combine(self.exchange(&vec![operand; self.size()])?, body)
    }

    pub(crate) fn all_to_all(&self, operand: &Tensor, split: usize, join: usize) -> Result<Tensor> {
        shape::concatenate(&self.exchange(&self.split(operand, split)?)?, join)
    }

    pub(crate) fn reduce_scatter(
        &self,
        operand: &Tensor,
        axis: usize,
        body: &mut Body,
    ) -> Result<Tensor> {
        combine(self.exchange(&self.split(operand, axis)?)?, body)
    }

    pub(crate) fn broadcast(&self, operand: &Tensor, root: i64) -> Result<Tensor> {
        let root = self.member(root)?;
        if root == own_device(self.environment) {
            self.devices.iter().try_for_each(|&peer| send(self.environment, peer, operand))?;
        }
        receive(self.environment, root, operand)
    }

    /// All but the root get zeros.
    pub(crate) fn reduce(&self, operand: &Tensor, root: i64, body: &mut Body) -> Result<Tensor> {
        let root = self.member(root)?;
        if root == own_device(self.environment) {
            return combine(self.collect(operand)?, body);
        }
        send(self.environment, root, operand)?;
        zeros_like(operand)
    }
}

fn combine(mut parts: Vec<Tensor>, body: &mut Body) -> Result<Tensor> {
    let first = parts.remove(0);
    let element = first.element();
    parts.into_iter().try_fold(first, |so_far, part| reduce::map(&[so_far, part], element, body))
}
