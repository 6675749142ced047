//! MPI's own collectives, on a communicator for each list of devices.
//!
//! MPI pairs collectives by their order alone, and cannot give one up. So the devices first agree,
//! through ordinary messages, that all have come to the same one and can run it.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use bytes::Bytes;
use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use parking_lot::Mutex;

use super::abi::Collective;
use super::progress::Command;
use super::session::{Communicator, MessageBuffer};
use super::world::{World, thread_ended};
use crate::{Code, Error, Result, workers};

/// Below this, agreeing would take longer than sending the data. Libraries also combine a short
/// operand in every process, where NaNs could come out with different bits.
const SMALLEST_RESULT: usize = 1 << 20;
/// MPICH has 2,048 in all.
const MOST_COMMUNICATORS: usize = 256;
/// The least upper bound on tags that MPI allows.
const MAX_TAG: usize = 32767;

pub(crate) struct Collectives {
    world: &'static World,
    /// By process.
    ranks: Vec<usize>,
    /// What the communicators are made from, unless MPI had none to spare.
    parent: Option<Communicator>,
    timeout: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By the ids of their devices.
    communicators: HashMap<Vec<usize>, Communicator>,
    /// The devices of this process that are in a collective, or in one that never ended.
    busy: HashSet<usize>,
}

impl Collectives {
    /// Blocks until every process has called it.
    pub(super) fn new(world: &'static World, ranks: Vec<usize>, timeout: Duration) -> Self {
        Self {
            world,
            ranks,
            parent: world.session.duplicate().ok(),
            timeout,
            state: Mutex::default(),
        }
    }

    /// `device` is ours among `devices`, which are in `processes`. `memory` gives the operand, of
    /// `size` bytes, and room for a result of the size that it is told. `agree` tells whether all of
    /// them said yes. `None` unless they did.
    pub(crate) fn run(
        &self,
        device: usize,
        [devices, processes]: [&[usize]; 2],
        (collective, size): (Collective, usize),
        memory: impl FnOnce(usize) -> Result<(Bytes, MessageBuffer)>,
        agree: impl FnOnce(bool) -> Result<bool>,
    ) -> Result<Option<MessageBuffer>> {
        let (width, size) = (collective.width(), collective.result_size(size, devices.len()));
        if !(SMALLEST_RESULT..=i32::MAX as usize * width).contains(&size) || devices[0] > MAX_TAG {
            return Ok(None);
        }
        let memory = memory(size)?;
        let mut state = self.state.lock();
        let (known, is_free) =
            (state.communicators.get(devices).copied(), state.busy.insert(device));
        let has_room = self.parent.is_some() && state.communicators.len() < MOST_COMMUNICATORS;
        drop(state);
        let is_aligned = memory.0.as_ptr().addr().is_multiple_of(width);
        let agreed = agree(is_free && is_aligned && (known.is_some() || has_room));
        let result = match agreed {
            Ok(true) => {
                let communicator = known.map_or_else(|| self.create(devices, processes), Ok)?;
                tracing::debug!("MPI {} among devices {devices:?}", collective.name());
                let (report, result) = bounded(1);
                self.world.command(Command::Collective {
                    communicator,
                    collective,
                    memory,
                    report,
                })?;
                Ok(Some(self.wait(&result, processes)?))
            }
            declined => declined.map(|_| None),
        };
        if is_free {
            self.state.lock().busy.remove(&device);
        }
        result
    }

    /// The first device is in one collective at a time, which no member can leave before all have
    /// made its communicator. So its id is a tag that no other creation is using.
    fn create(&self, devices: &[usize], processes: &[usize]) -> Result<Communicator> {
        let ranks: Vec<_> = processes.iter().map(|&process| self.ranks[process]).collect();
        let (parent, tag) = (self.parent.expect("all agreed that there is one"), devices[0] as i32);
        let (session, (report, made)) = (&self.world.session, bounded(1));
        workers::spawn("pjrt-mpi-group".into(), move || {
            _ = report.send(session.subset(parent, &ranks, tag))
        })?;
        let communicator = self.wait(&made, processes)?;
        self.state.lock().communicators.insert(devices.to_vec(), communicator);
        Ok(communicator)
    }

    fn wait<T>(&self, outcome: &Receiver<Result<T>>, processes: &[usize]) -> Result<T> {
        outcome.recv_timeout(self.timeout).unwrap_or_else(|error| match error {
            RecvTimeoutError::Disconnected => Err(thread_ended()),
            RecvTimeoutError::Timeout => Err(Error::new(
                Code::DeadlineExceeded,
                format_args!(
                    "a collective among processes {processes:?} did not end within {:?}; if it is \
                     only slow, raise PJRT_SDK_COLLECTIVE_TIMEOUT",
                    self.timeout
                ),
            )),
        })
    }
}
