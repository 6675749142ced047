use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use stablehlo_ir::{BinaryOp, ElementType};

use super::exchange::{DEFAULT_TIMEOUT, Participant};
use super::mpi::{MessageBuffer, unboxed};
use crate::{Completion, Error, Result};

/// Carries bytes between the devices of one execution. Every collective can be built from it.
///
/// A peer is named by its [rank](crate::Peer::rank). Messages from one peer to another arrive in the
/// order in which they were sent. Do all the sends of a collective before its receives, and no
/// order of devices can deadlock.
///
/// A backend with an interconnect of its own needs only [`execution_id`](Self::execution_id).
#[derive(Clone)]
pub struct Group(Option<Arc<Participant>>);

impl Group {
    pub(crate) fn new(participant: Participant) -> Self {
        Self(Some(Arc::new(participant)))
    }

    pub(crate) const fn none() -> Self {
        Self(None)
    }

    /// Leaves `message` for `peer`. It never blocks.
    pub fn send(&self, peer: usize, message: Bytes) -> Result<()> {
        self.participant()?.send(peer, message)
    }

    /// Blocks for the next message from `peer`.
    ///
    /// It fails, naming the peer, if that one has failed, has finished, is itself waiting for this
    /// device, was not launched in time, or runs another program.
    pub fn receive(&self, peer: usize) -> Result<Bytes> {
        self.participant()?.receive(peer)
    }

    /// A number that all devices of this execution have, in every process, and no other execution.
    ///
    /// Put it in what crosses an interconnect of your own, and fail if a peer has another: the
    /// processes are then out of step, and the data would be that of another launch.
    pub fn execution_id(&self) -> Result<u64> {
        self.participant().map(Participant::execution_id)
    }

    /// Combines the operands of `peers` with MPI's own all-reduce, and blocks for the result. They
    /// are one device of each of several processes, this one included, and all make the same call.
    /// `allocate` gives the memory for the result, as large as the operand and aligned for `element`.
    ///
    /// All get the same bits. Or else all get `None`, and must [`send`](Self::send) instead: when
    /// the transport is not MPI, the operand is small, or MPI lacks `op` on `element`.
    pub fn all_reduce_between_processes<M: AsMut<[u8]> + Send + 'static>(
        &self,
        peers: &[usize],
        op: BinaryOp,
        element: ElementType,
        operand: Bytes,
        allocate: impl FnOnce() -> Result<M>,
    ) -> Result<Option<M>> {
        let allocate = || Ok(Box::new(allocate()?) as MessageBuffer);
        let result = self.participant()?.all_reduce(peers, op, element, operand, allocate)?;
        Ok(result.map(unboxed))
    }

    /// The operands of `peers` one after another, by MPI's own all-gather. The peers and `None` are
    /// as for [`all_reduce_between_processes`](Self::all_reduce_between_processes).
    pub fn all_gather_between_processes(
        &self,
        peers: &[usize],
        operand: Bytes,
    ) -> Result<Option<Bytes>> {
        self.participant()?.all_gather(peers, operand)
    }

    /// Gives each of `peers` its one of `parts` by MPI's own all-to-all, and returns what they give
    /// here, one after another. All parts have one size. The peers and `None` are as for
    /// [`all_reduce_between_processes`](Self::all_reduce_between_processes).
    pub fn all_to_all_between_processes(
        &self,
        peers: &[usize],
        parts: &[Bytes],
    ) -> Result<Option<Bytes>> {
        self.participant()?.all_to_all(peers, parts)
    }

    pub(crate) fn meet(&self, peers: &[usize]) -> Result<()> {
        self.participant()?.meet(peers)
    }

    pub(crate) fn share(
        &self,
        peers: &[usize],
        make: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        self.participant()?.share(peers, make)
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.0.as_ref().map_or(DEFAULT_TIMEOUT, |participant| participant.exchange.timeout)
    }

    pub(crate) fn exists(&self) -> bool {
        self.0.is_some()
    }

    /// Call it when the launch is next on its device.
    pub(crate) fn start(&self) {
        self.0.iter().for_each(|participant| participant.start());
    }

    pub(crate) fn leave_after(self, launch: &Completion) {
        if let Some(participant) = self.0 {
            launch.then(move |outcome| participant.leave(outcome));
        }
    }

    fn participant(&self) -> Result<&Participant> {
        self.0.as_deref().ok_or_else(|| {
            Error::failed_precondition(
                "the program has one device or no collective, so it has no group",
            )
        })
    }
}
