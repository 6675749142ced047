use std::sync::Arc;

use bytes::Bytes;

use crate::runtime::Seat;
use crate::{Error, Result};

/// Carries bytes between the devices of one execution. Every collective can be built from it.
///
/// A peer is `replica_id * partition_count + partition_id`. Messages from one peer to another
/// arrive in the order in which they were sent. Do all the sends of a collective before its
/// receives, and no order of devices can deadlock.
///
/// A backend with an interconnect of its own need not use this.
#[derive(Clone)]
pub struct Group(Option<Arc<Seat>>);

impl Group {
    pub(crate) fn new(seat: Seat) -> Self {
        Self(Some(Arc::new(seat)))
    }

    pub(crate) const fn none() -> Self {
        Self(None)
    }

    /// Leaves `message` for `peer`. It never blocks.
    pub fn send(&self, peer: usize, message: Bytes) -> Result<()> {
        self.seat().ok_or_else(no_peers)?.send(peer, message)
    }

    /// Blocks for the next message from `peer`.
    ///
    /// It fails, naming the peer, if that one has failed, has finished, is itself waiting for
    /// this device, or was not launched in time.
    pub fn receive(&self, peer: usize) -> Result<Bytes> {
        self.seat().ok_or_else(no_peers)?.receive(peer)
    }

    pub(crate) fn seat(&self) -> Option<&Arc<Seat>> {
        self.0.as_ref()
    }
}

fn no_peers() -> Error {
    Error::failed_precondition("the program has one device or no collective, so it has no group")
}
