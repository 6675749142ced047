//! The SDK's own [`Transport`]: MPI, opened at run time. A message's tag says which client it is for.

mod abi;
mod collectives;
mod library;
mod progress;
mod session;
mod world;

use std::time::Duration;

use bytes::Bytes;

pub(super) use self::abi::{Collective, Reduction};
pub(crate) use self::collectives::Collectives;
use self::progress::Command;
pub(super) use self::session::{MessageBuffer, unboxed};
use self::world::{World, open_library};
use super::transport::{Inbox, Transport, joined};
use crate::{Cluster, CreateOptions, Error, NamedValues, Result};

/// A shorter message is quicker to copy into one piece than to send in several.
const LONGEST_JOINED: usize = 64 << 10;

struct MpiTransport {
    world: &'static World,
    tag: i32,
    /// By process.
    ranks: Vec<usize>,
}

/// `timeout` bounds each wait for the other processes.
pub(crate) fn connect(
    cluster: &Cluster,
    options: &CreateOptions,
    inbox: Inbox,
    timeout: Duration,
) -> Result<(Box<dyn Transport>, Option<Collectives>)> {
    // Starting MPI waits for every process, so first make sure that each can get there.
    let wish = options.setting("mpi_collectives", "PJRT_SDK_MPI_COLLECTIVES", NamedValues::bool);
    let opened = wish.and_then(|wish| Ok((open_library(options)?, wish != Some(false))));
    cluster.all_gather("mpi-library", opened.as_ref().map(|_| Vec::new()).map_err(Error::clone))?;
    let (library, wants_collectives) = opened?;

    let world =
        World::get(library, timeout).and_then(|world| world.check_size(cluster.process_count()));
    let own = world.clone().map(|World { session, .. }| {
        let may_use_collectives = wants_collectives && session.is_thread_safe;
        [&[u8::from(may_use_collectives)], &session.rank.to_le_bytes()[..]].concat()
    });
    let (answers, world) = (cluster.all_gather("mpi-rank", own)?, world?);
    let ranks = answers.iter().map(|answer| answer.last_chunk().copied().map(usize::from_le_bytes));
    let ranks: Option<Vec<_>> = ranks.collect();
    let ranks = ranks.ok_or_else(|| Error::internal("another process shared no MPI rank"))?;
    let all_may_use_collectives = answers.iter().all(|answer| answer[0] == 1);
    let collectives =
        all_may_use_collectives.then(|| Collectives::new(world, ranks.clone(), timeout));

    let tag = progress::tag_of(cluster.store.generation);
    world.command(Command::Open { tag, inbox, ranks: ranks.clone() })?;
    // No process may send before all can receive.
    cluster.all_gather("mpi-ready", Ok(Vec::new()))?;
    Ok((Box::new(MpiTransport { world, tag, ranks }), collectives))
}

/// Starts MPI, and gives every process the `bytes` of rank 0. It returns their number.
pub(crate) fn broadcast(
    options: &CreateOptions,
    timeout: Duration,
    bytes: &mut [u8],
) -> Result<usize> {
    let session = &World::get(open_library(options)?, timeout)?.session;
    if !session.is_thread_safe {
        return Err(Error::failed_precondition("this MPI lacks MPI_THREAD_MULTIPLE"));
    }
    session.broadcast(bytes).map(|()| session.size)
}

impl Transport for MpiTransport {
    fn send(&self, process: usize, message: Bytes) -> Result<()> {
        self.send_parts(process, &[message])
    }

    fn send_parts(&self, process: usize, parts: &[Bytes]) -> Result<()> {
        let is_short = parts.iter().map(Bytes::len).sum::<usize>() <= LONGEST_JOINED;
        let parts = if is_short { vec![joined(parts)?] } else { parts.to_vec() };
        self.world.command(Command::Send { rank: self.ranks[process], tag: self.tag, parts })
    }
}

impl Drop for MpiTransport {
    fn drop(&mut self) {
        let _ = self.world.command(Command::Close { tag: self.tag });
    }
}
