//! Routes a device's messages: through memory within the process, and else through the transport.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::frame::{Content, Frame};
use super::identity::{LaunchIdentity, ProgramIdentity, Series};
use super::mpi::Collectives;
use super::rendezvous::NoMessage;
use super::router::{Arrival, Router};
use super::transport::Transport;
use crate::cluster::SharedStore;
use crate::panics::catch;
use crate::{Code, Error, Result};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) struct Exchange {
    pub(crate) router: Arc<Router>,
    /// Present in a job of several processes.
    pub(crate) transport: Option<Box<dyn Transport>>,
    /// Present if that transport is MPI.
    pub(crate) collectives: Option<Collectives>,
    /// The host's store, kept only if the transport carries no messages.
    pub(crate) store: Option<SharedStore>,
    pub(crate) timeout: Duration,
}

/// The devices of an executable.
pub(crate) struct DeviceSet {
    /// By rank.
    ids: Vec<usize>,
    local_ids: Vec<usize>,
    hash: u64,
}

/// One device's part in one execution.
pub(crate) struct Participant {
    pub(super) device: usize,
    arrival: Arrival,
    devices: Arc<DeviceSet>,
    pub(super) exchange: Arc<Exchange>,
}

impl DeviceSet {
    pub(crate) fn new(ids: Vec<usize>, local_ids: Vec<usize>) -> Self {
        let mut sorted = ids.clone();
        sorted.sort_unstable();
        let mut hasher = Xxh3::new();
        sorted.iter().for_each(|&id| hasher.update(&(id as u64).to_le_bytes()));
        Self { ids, local_ids, hash: hasher.digest() }
    }

    /// Whether a call that launches so many devices is the whole execution.
    pub(crate) fn is_all(&self, launched: usize) -> bool {
        launched == self.ids.len()
    }

    fn series(&self, launched: usize) -> Series {
        let one_by_one = self.is_all(self.local_ids.len()) && !self.is_all(launched);
        Series { device_set: self.hash, one_by_one }
    }
}

impl Exchange {
    /// Enters `launched`, which one call launches together, in their next execution.
    pub(crate) fn join(
        self: &Arc<Self>,
        devices: &Arc<DeviceSet>,
        program: &ProgramIdentity,
        launched: &[usize],
    ) -> Vec<Participant> {
        let series = devices.series(launched.len());
        let arrivals = self.router.arrive(series, program, launched, &devices.local_ids);
        let participants = launched.iter().zip(arrivals).map(|(&device, arrival)| {
            // The devices of one call are in one order on their queues, so each is sure to start.
            if !series.one_by_one {
                arrival.rendezvous.start(device);
            }
            self.participant(devices, device, arrival)
        });
        participants.collect()
    }

    /// Tells the other devices that a call for `refused` did not become a launch.
    pub(crate) fn refuse(
        self: &Arc<Self>,
        devices: &Arc<DeviceSet>,
        program: &ProgramIdentity,
        refused: &[usize],
    ) {
        if devices.is_all(refused.len()) {
            return;
        }
        for &device in refused {
            let arrival = self.router.refuse(devices.series(refused.len()), program, device);
            self.participant(devices, device, arrival).tell_other_processes(&Content::Refused);
        }
    }

    pub(super) fn transmit(&self, process: usize, parts: &[Bytes]) -> Result<()> {
        let transport = self.transport.as_ref().expect("other processes imply a transport");
        catch(|| transport.send_parts(process, parts))
    }

    fn participant(
        self: &Arc<Self>,
        devices: &Arc<DeviceSet>,
        device: usize,
        arrival: Arrival,
    ) -> Participant {
        Participant { device, arrival, devices: devices.clone(), exchange: self.clone() }
    }
}

impl Participant {
    /// Call it when the launch is next on its device.
    pub(super) fn start(&self) {
        self.arrival.rendezvous.start(self.device);
    }

    /// Which launch of which devices this is, whatever its program.
    pub(super) fn place(&self) -> [u64; 3] {
        let (series, sequence) = self.arrival.key;
        [series.device_set, series.one_by_one.into(), sequence]
    }

    pub(super) fn execution_id(&self) -> u64 {
        let LaunchIdentity { program, refusals } = &self.arrival.identity;
        let parts = [self.place(), [program.collectives, program.whole, *refusals]].concat();
        xxh3_64(&parts.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>())
    }

    pub(super) fn send(&self, peer: usize, message: Bytes) -> Result<()> {
        let to = self.id_of(peer)?;
        match self.other_process_of(to) {
            Some(process) => self.transmit(process, to, Content::Data(message)),
            None => {
                self.arrival.rendezvous.post(self.device, to, message);
                Ok(())
            }
        }
    }

    pub(super) fn receive(&self, peer: usize) -> Result<Bytes> {
        let from = self.id_of(peer)?;
        let message = self.arrival.rendezvous.collect(from, self.device, self.exchange.timeout);
        message.map_err(|reason| self.explain(from, reason))
    }

    pub(super) fn leave(&self, outcome: Result<()>) {
        if let Err(error) = &outcome {
            self.tell_other_processes(&Content::Failed(error.clone()));
        }
        self.exchange.router.leave(self.arrival.key, self.device, outcome, &self.devices.local_ids);
    }

    fn explain(&self, from: usize, reason: NoMessage) -> Error {
        let sender = self.name_of(from);
        let mismatch = |how| {
            Error::failed_precondition(format_args!("a collective cannot finish: {sender} {how}"))
        };
        match reason {
            NoMessage::Failed(error) => error.context(format_args!("{sender} failed")),
            NoMessage::Finished => mismatch("finished without joining it"),
            NoMessage::Deadlocked => mismatch("is waiting in another"),
            NoMessage::Late => Error::new(
                Code::DeadlineExceeded,
                format_args!(
                    "{sender} did not join a collective within {:?}; if it is only slow, raise \
                     PJRT_SDK_COLLECTIVE_TIMEOUT",
                    self.exchange.timeout
                ),
            ),
            NoMessage::Disagrees(theirs) => {
                self.fall_out_of_step(format!("{sender} runs {theirs}"))
            }
            NoMessage::Refused(device, theirs) => {
                let (device, name) = (self.name_of(device), theirs.program.name);
                self.fall_out_of_step(format!("{device} had its call of {name} refused"))
            }
            NoMessage::OutOfStep(error) => error,
        }
    }

    fn fall_out_of_step(&self, other: String) -> Error {
        let error = Error::failed_precondition(format_args!(
            "the devices are out of step: {} runs {}, but {other}. No later collective of these \
             devices could be trusted, so each fails; restart the job, and make the same calls in \
             the same order everywhere",
            self.name_of(self.device),
            self.arrival.identity
        ));
        if self.exchange.router.mark_out_of_step(self.arrival.key, &error) {
            self.tell_other_processes(&Content::OutOfStep(error.clone()));
        }
        error
    }

    fn tell_other_processes(&self, news: &Content) {
        let mut told = HashSet::new();
        for &to in &self.devices.ids {
            if let Some(process) = self.other_process_of(to).filter(|&process| told.insert(process))
            {
                // If this fails too, the peer's own deadline ends its wait.
                let _ = self.transmit(process, to, news.clone());
            }
        }
    }

    fn transmit(&self, process: usize, to: usize, content: Content) -> Result<()> {
        let (launch, identity) = (self.arrival.key, self.arrival.identity.clone());
        self.exchange
            .transmit(process, &Frame { launch, from: self.device, to, identity, content }.encode())
    }

    fn name_of(&self, device: usize) -> String {
        match self.exchange.transport {
            Some(_) => {
                format!("device {device} of process {}", self.exchange.router.process_of(device))
            }
            None => format!("device {device}"),
        }
    }

    pub(super) fn other_process_of(&self, device: usize) -> Option<usize> {
        let process_of = |device| self.exchange.router.process_of(device);
        Some(process_of(device)).filter(|&process| process != process_of(self.device))
    }

    pub(super) fn id_of(&self, peer: usize) -> Result<usize> {
        self.devices.ids.get(peer).copied().ok_or_else(|| {
            let count = self.devices.ids.len();
            Error::invalid_argument(format_args!("there is no peer {peer} among {count} devices"))
        })
    }
}
