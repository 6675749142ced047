//! The devices of one collective, and the collectives that have one step or two.

use rustc_hash::FxHashMap;
use stablehlo_ir::replica_groups::DeviceGroups;

use super::messages::{own_device, receive, send, zeros_like};
use super::reducer::Reducer;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::ops::shape;
use crate::tensor::Tensor;

/// The devices that this one runs a collective with.
pub(crate) struct Group<'a> {
    pub(super) environment: &'a dyn Environment,
    pub(super) devices: Vec<usize>,
    /// This device's place among them.
    pub(super) position: usize,
}

/// A group's members by process, each in the order of the group.
pub(super) struct Processes {
    pub(super) members: Vec<Vec<usize>>,
    /// For each position in the group: its process, and its place there.
    places: Vec<(usize, usize)>,
    pub(super) own: usize,
}

impl Processes {
    /// The member of `process` that deals with the device at `position` of the group.
    fn partner(&self, process: usize, position: usize) -> usize {
        let members = &self.members[process];
        members[self.places[position].1 % members.len()]
    }
}

impl<'a> Group<'a> {
    /// This device's group, if it is in one.
    pub(crate) fn find(groups: &DeviceGroups, environment: &'a dyn Environment) -> Option<Self> {
        let member = groups.find(own_device(environment))?;
        Some(Self { environment, devices: member.ranks.to_vec(), position: member.position })
    }

    pub(crate) fn size(&self) -> usize {
        self.devices.len()
    }

    /// Some members as a group of their own. This device is one of them.
    pub(super) fn among(&self, devices: Vec<usize>) -> Self {
        let position = devices.iter().position(|&device| device == self.devices[self.position]);
        Self { environment: self.environment, position: position.expect("it is a member"), devices }
    }

    fn processes(&self, process_of: impl Fn(usize) -> usize) -> Processes {
        let (mut numbers, mut members) = (FxHashMap::default(), Vec::<Vec<usize>>::new());
        let places = self.devices.iter().map(|&device| {
            let process = *numbers.entry(process_of(device)).or_insert(members.len());
            members.resize_with(numbers.len(), Vec::new);
            members[process].push(device);
            (process, members[process].len() - 1)
        });
        let places: Vec<_> = places.collect();
        Processes { own: places[self.position].0, members, places }
    }

    /// Each device counts as a process if combining by process would change the reducer's result.
    pub(super) fn combining_processes(&self, reducer: &Reducer) -> Processes {
        let processes = self.processes(|device| self.environment.process_of(device));
        match processes.members.len() == 1 || reducer.op().is_some() {
            true => processes,
            false => self.processes(|device| device),
        }
    }

    /// Sends each member its part, and returns the parts that the members sent here.
    pub(super) fn exchange(&self, parts: &[Tensor]) -> Result<Vec<Tensor>> {
        for (&peer, part) in self.devices.iter().zip(parts) {
            send(self.environment, peer, part)?;
        }
        self.collect(&parts[self.position])
    }

    /// The last member is launched last, so waiting for it first saves waking for each of the others.
    pub(super) fn collect(&self, own: &Tensor) -> Result<Vec<Tensor>> {
        let parts = self.devices.iter().rev().map(|&peer| receive(self.environment, peer, own));
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        parts.reverse();
        Ok(parts)
    }

    /// This device and its partner in each other process, if there are several processes, all have
    /// as many members, and so every partner has the same partners.
    fn counterparts(&self, processes: &Processes) -> Option<Self> {
        let members = &processes.members;
        let is_even = members.len() > 1 && members.iter().all(|x| x.len() == members[0].len());
        let partners = (0..members.len()).map(|process| processes.partner(process, self.position));
        let group = is_even.then(|| self.among(partners.collect()))?;
        // The processes of a reduction may be only its devices.
        let apart = group.processes(|device| self.environment.process_of(device));
        (apart.members.len() == group.size()).then_some(group)
    }

    /// As [`exchange`](Self::exchange), among counterparts.
    fn exchange_between_processes(&self, parts: &[Tensor]) -> Result<Vec<Tensor>> {
        self.library_exchange(parts)?.map_or_else(|| self.exchange(parts), Ok)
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

    /// An operand goes to one device of each other process, which passes it on.
    pub(crate) fn all_gather(&self, operand: Tensor, axis: usize) -> Result<Tensor> {
        let (environment, own) = (self.environment, self.devices[self.position]);
        let processes = self.processes(|device| environment.process_of(device));
        let neighbours = &processes.members[processes.own];
        let gathered =
            self.counterparts(&processes).map(|group| group.library_all_gather(&operand));
        let by_process = gathered.transpose()?.flatten();
        let others = (0..processes.members.len())
            .filter(|&process| process != processes.own && by_process.is_none());
        let partners = others.map(|process| processes.partner(process, self.position));
        partners
            .chain(neighbours.iter().copied())
            .try_for_each(|to| send(environment, to, &operand))?;

        let is_near = |&position: &usize| processes.places[position].0 == processes.own;
        let (near, far): (Vec<_>, Vec<_>) = (0..self.size()).partition(is_near);
        let relay = |position: usize| processes.partner(processes.own, position);
        let mut parts = vec![operand.clone(); self.size()];
        for &position in far.iter().filter(|&&position| relay(position) == own) {
            parts[position] = match &by_process {
                Some(operands) => operands[processes.places[position].0].clone(),
                None => receive(environment, self.devices[position], &operand)?,
            };
            neighbours.iter().try_for_each(|&to| send(environment, to, &parts[position]))?;
        }
        for position in near.into_iter().chain(far) {
            parts[position] = receive(environment, relay(position), &parts[position])?;
        }
        shape::concatenate(&parts, axis)
    }

    pub(crate) fn all_to_all(&self, operand: &Tensor, split: usize, join: usize) -> Result<Tensor> {
        let processes = self.processes(|device| self.environment.process_of(device));
        let (parts, are_apart) =
            (self.split(operand, split)?, processes.members.len() == self.size());
        let parts = match self.counterparts(&processes).filter(|_| are_apart) {
            Some(all) => all.exchange_between_processes(&parts),
            None => self.exchange(&parts),
        };
        shape::concatenate(&parts?, join)
    }

    /// One device of each process combines a part there, and sends it to its owner.
    pub(crate) fn reduce_scatter(
        &self,
        operand: &Tensor,
        axis: usize,
        reducer: &mut Reducer,
    ) -> Result<Tensor> {
        let (environment, processes) = (self.environment, self.combining_processes(reducer));
        let neighbours = self.among(processes.members[processes.own].clone());
        let combiner = |position: usize| processes.partner(processes.own, position);
        let mut parts = self.split(operand, axis)?;
        for (position, part) in parts.iter().enumerate() {
            send(environment, combiner(position), part)?;
        }
        let is_combined_here =
            |&position: &usize| combiner(position) == self.devices[self.position];
        let mut combined: Vec<_> = (0..self.size()).filter(is_combined_here).collect();
        for &position in &combined {
            parts[position] = reducer.combine(neighbours.collect(&parts[position])?)?;
        }
        // MPI's own reduce-scatter may send everything through one process, as Open MPI's does.
        if let Some(counterparts) = self.counterparts(&processes) {
            combined.sort_by_key(|&position| processes.places[position].0);
            let totals: Vec<_> = combined.iter().map(|&position| parts[position].clone()).collect();
            return reducer.combine(counterparts.exchange_between_processes(&totals)?);
        }
        for position in combined {
            send(environment, self.devices[position], &parts[position])?;
        }
        let senders =
            (0..processes.members.len()).map(|process| processes.partner(process, self.position));
        reducer.combine(self.among(senders.collect()).collect(&parts[self.position])?)
    }

    pub(crate) fn broadcast(&self, operand: &Tensor, root: i64) -> Result<Tensor> {
        let root = self.member(root)?;
        if root == own_device(self.environment) {
            self.devices.iter().try_for_each(|&peer| send(self.environment, peer, operand))?;
        }
        receive(self.environment, root, operand)
    }

    /// All but the root get zeros.
    pub(crate) fn reduce(
        &self,
        operand: &Tensor,
        root: i64,
        reducer: &mut Reducer,
    ) -> Result<Tensor> {
        let root = self.member(root)?;
        if root == own_device(self.environment) {
            return reducer.combine(self.collect(operand)?);
        }
        send(self.environment, root, operand)?;
        zeros_like(operand)
    }
}
