//! Routes a device's messages: through memory within the process, and else through the transport.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use xxhash_rust::xxh3::Xxh3;

use super::frame::Frame;
use super::meeting::Meeting;
use super::switchboard::{MeetingKey, Series, Switchboard};
use crate::panics::catch;
use crate::{Error, Result, Transport};

pub(super) struct Exchange {
    pub(super) switchboard: Arc<Switchboard>,
    /// Present in a job of several processes.
    pub(super) transport: Option<Box<dyn Transport>>,
    pub(super) patience: Duration,
}

/// The devices of an executable.
pub(super) struct Roster {
    /// By position in the device assignment.
    ids: Vec<usize>,
    local_ids: Vec<usize>,
    device_set: u64,
}

/// One device's place at a meeting.
pub(crate) struct Seat {
    device: usize,
    key: MeetingKey,
    roster: Arc<Roster>,
    meeting: Arc<Meeting>,
    exchange: Arc<Exchange>,
}

impl Roster {
    pub(super) fn new(ids: Vec<usize>, local_ids: Vec<usize>) -> Self {
        let mut sorted = ids.clone();
        sorted.sort_unstable();
        let mut hasher = Xxh3::new();
        sorted.iter().for_each(|&id| hasher.update(&(id as u64).to_le_bytes()));
        Self { ids, local_ids, device_set: hasher.digest() }
    }
}

impl Exchange {
    /// Seats `devices`, which one call launches together, at their next meeting.
    pub(super) fn seat(self: &Arc<Self>, roster: &Arc<Roster>, devices: &[usize]) -> Vec<Seat> {
        let all_are_local = roster.local_ids.len() == roster.ids.len();
        let one_by_one = all_are_local && devices.len() < roster.ids.len();
        let series = Series { device_set: roster.device_set, one_by_one };
        let places = self.switchboard.arrive(series, devices, &roster.local_ids);
        let seats = devices.iter().zip(places).map(|(&device, (key, meeting))| Seat {
            device,
            key,
            roster: roster.clone(),
            meeting,
            exchange: self.clone(),
        });
        seats.collect()
    }
}

impl Seat {
    pub(crate) fn send(&self, peer: usize, message: Bytes) -> Result<()> {
        let to = self.id_of(peer)?;
        match self.other_process_of(to) {
            Some(process) => self.transmit(process, to, Ok(message)),
            None => {
                self.meeting.post(self.device, to, message);
                Ok(())
            }
        }
    }

    pub(crate) fn receive(&self, peer: usize) -> Result<Bytes> {
        let from = self.id_of(peer)?;
        self.meeting.collect(from, self.device, self.exchange.patience).map_err(
            |failure| match self.other_process_of(from) {
                Some(process) => failure.blame(format_args!("device {from} of process {process}")),
                None => failure.blame(format_args!("device {from}")),
            },
        )
    }

    pub(super) fn leave(&self, outcome: Result<()>) {
        if let Err(error) = &outcome {
            let mut told = HashSet::new();
            for &to in &self.roster.ids {
                if let Some(process) =
                    self.other_process_of(to).filter(|&process| told.insert(process))
                {
                    // If this fails too, the peer's own deadline ends its wait.
                    let _ = self.transmit(process, to, Err(error.clone()));
                }
            }
        }
        self.exchange.switchboard.leave(self.key, self.device, outcome, &self.roster.local_ids);
    }

    fn transmit(&self, process: usize, to: usize, content: Result<Bytes>) -> Result<()> {
        let transport =
            self.exchange.transport.as_ref().expect("other processes imply a transport");
        let frame = Frame { meeting: self.key, from: self.device, to, content }.encode()?;
        catch(|| transport.send(process, frame))
    }

    fn other_process_of(&self, device: usize) -> Option<usize> {
        let process_of = |device| self.exchange.switchboard.process_of(device);
        Some(process_of(device)).filter(|&process| process != process_of(self.device))
    }

    fn id_of(&self, peer: usize) -> Result<usize> {
        self.roster.ids.get(peer).copied().ok_or_else(|| {
            let count = self.roster.ids.len();
            Error::invalid_argument(format_args!("there is no peer {peer} among {count} devices"))
        })
    }
}
