//! What the devices of a collective settle before they hand it to a library.

use std::collections::HashSet;
use std::fmt::Display;

use bytes::Bytes;
use stablehlo_ir::{BinaryOp, ElementType};
use xxhash_rust::xxh3::xxh3_64;

use super::exchange::Participant;
use super::mpi::{Collective, MessageBuffer, Reduction, unboxed};
use crate::error::require;
use crate::host_memory::Recycled;
use crate::{Error, Result};

impl Participant {
    /// Waits for all of `peers`, in a logarithmic number of rounds. Gives whether all made the same
    /// proposal, and that is not zero.
    fn agree(&self, peers: &[usize], mut proposal: u64) -> Result<bool> {
        let (own, count) = (self.position_among(peers)?, peers.len());
        for distance in (0..).map(|round| 1 << round).take_while(|&distance| distance < count) {
            let ours = proposal.to_le_bytes();
            self.send(peers[(own + distance) % count], Bytes::copy_from_slice(&ours))?;
            if self.receive(peers[(own + count - distance) % count])? != ours[..] {
                proposal = 0;
            }
        }
        Ok(proposal != 0)
    }

    /// Waits for those of `peers` that a message can reach.
    pub(super) fn meet(&self, peers: &[usize]) -> Result<()> {
        let is_reached = |id| self.exchange.store.is_none() || self.other_process_of(id).is_none();
        let reached = peers.iter().zip(self.ids_of(peers)?).filter(|&(_, id)| is_reached(id));
        self.agree(&reached.map(|(&peer, _)| peer).collect::<Vec<_>>(), 1).map(drop)
    }

    /// Gives all of `peers` the few bytes that the first of them makes. It needs no transport.
    /// One execution can do it once for one list of peers.
    pub(super) fn share(
        &self,
        peers: &[usize],
        make: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let (ids, is_first) = (self.ids_of(peers)?, self.position_among(peers)? == 0);
        let is_spread = ids.iter().any(|&id| self.other_process_of(id).is_some());
        let Some(store) = self.exchange.store.as_ref().filter(|_| is_spread) else {
            if !is_first {
                return self.receive(peers[0]).map(Vec::from);
            }
            let bytes = make()?;
            peers[1..].iter().try_for_each(|&peer| self.send(peer, bytes.clone().into()))?;
            return Ok(bytes);
        };
        // The key leaves out the program, so that a process with another one finds it, and is told.
        let key = format!("shared/{:x}", xxh3_64(format!("{:?} {ids:?}", self.place()).as_bytes()));
        let execution = self.execution_id().to_le_bytes();
        if is_first {
            let made = make();
            store.put(&key, &made.clone().map(|bytes| [&execution[..], &bytes].concat()))?;
            return made;
        }
        let shared = store.get(&key, self.exchange.timeout).flatten();
        let shared = shared.map_err(|error| {
            error.context(format_args!("device {} made no communicator", ids[0]))
        })?;
        shared.strip_prefix(&execution).map(Vec::from).ok_or_else(|| {
            Error::failed_precondition(format_args!(
                "the devices are out of step: device {} is in another execution",
                ids[0]
            ))
        })
    }

    pub(super) fn all_reduce(
        &self,
        peers: &[usize],
        op: BinaryOp,
        element: ElementType,
        operand: Bytes,
        allocate: impl FnOnce() -> Result<MessageBuffer>,
    ) -> Result<Option<MessageBuffer>> {
        require!(
            operand.len().is_multiple_of(element.byte_width()),
            "the operand has no whole number of {element}"
        );
        let (collective, size) =
            (Reduction::of(op, element).map(Collective::AllReduce), operand.len());
        let name = format_args!("{op:?} {element}");
        self.by_mpi(peers, collective, name, size, |_| Ok((operand, allocate()?)))
    }

    pub(super) fn all_gather(&self, peers: &[usize], operand: Bytes) -> Result<Option<Bytes>> {
        self.move_by_mpi(peers, Collective::AllGather, operand.len(), || Ok(operand))
    }

    pub(super) fn all_to_all(&self, peers: &[usize], parts: &[Bytes]) -> Result<Option<Bytes>> {
        require!(
            parts.len() == peers.len() && parts.iter().all(|part| part.len() == parts[0].len()),
            "an all-to-all takes one part for each peer, all of one size"
        );
        let size = parts.iter().map(Bytes::len).sum();
        self.move_by_mpi(peers, Collective::AllToAll, size, || {
            let mut operand = Recycled::new(size)?;
            let places = operand.as_mut().chunks_exact_mut(parts[0].len());
            places.zip(parts).for_each(|(place, part)| place.copy_from_slice(part));
            Ok(Bytes::from_owner(operand))
        })
    }

    fn move_by_mpi(
        &self,
        peers: &[usize],
        collective: Collective,
        size: usize,
        operand: impl FnOnce() -> Result<Bytes>,
    ) -> Result<Option<Bytes>> {
        let memory = |size| Ok((operand()?, Box::new(Recycled::new(size)?) as MessageBuffer));
        let result = self.by_mpi(peers, Some(collective), collective.name(), size, memory)?;
        Ok(result.map(|buffer| Bytes::from_owner(unboxed::<Recycled>(buffer))))
    }

    /// The peers go ahead only if all have the same `name` and `size` of operand.
    fn by_mpi(
        &self,
        peers: &[usize],
        collective: Option<Collective>,
        name: impl Display,
        size: usize,
        memory: impl FnOnce(usize) -> Result<(Bytes, MessageBuffer)>,
    ) -> Result<Option<MessageBuffer>> {
        let ids = self.ids_of(peers)?;
        let processes: Vec<_> = ids.iter().map(|&id| self.exchange.router.process_of(id)).collect();
        let are_apart = processes.iter().collect::<HashSet<_>>().len() == peers.len();
        require!(are_apart, "two of the peers {peers:?} are in one process");
        self.position_among(peers)?;
        let Some((collectives, collective)) = self.exchange.collectives.as_ref().zip(collective)
        else {
            return Ok(None);
        };
        let proposal = || xxh3_64(format!("{name} {size}").as_bytes()) | 1;
        let agree = |is_able| self.agree(peers, if is_able { proposal() } else { 0 });
        collectives.run(self.device, [&ids, &processes], (collective, size), memory, agree)
    }

    fn ids_of(&self, peers: &[usize]) -> Result<Vec<usize>> {
        peers.iter().map(|&peer| self.id_of(peer)).collect()
    }

    fn position_among(&self, peers: &[usize]) -> Result<usize> {
        let position = peers.iter().position(|&peer| self.id_of(peer) == Ok(self.device));
        position.ok_or_else(|| {
            Error::invalid_argument(format_args!("this device is not among the peers {peers:?}"))
        })
    }
}
