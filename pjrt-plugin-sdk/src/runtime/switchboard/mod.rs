//! Finds the meeting that a launch or a message belongs to.
//!
//! Hosts give nothing that identifies an execution: channels and launch ids repeat. So the n-th
//! launch with collectives on a set of devices meets the n-th on each other device of that set.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::frame::Frame;
use super::meeting::Meeting;
use crate::sync::Mutex;
use crate::{Code, Error, Result, Topology};

/// Executions that are counted together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Series {
    /// The same for any order of the same devices, in any process.
    pub(super) device_set: u64,
    /// A host that launches devices one by one may leave some out, so those are counted apart.
    pub(super) one_by_one: bool,
}

/// A series, and a place in it.
pub(super) type MeetingKey = (Series, u64);

pub(crate) struct Switchboard {
    /// By device id, in ascending order.
    processes: Vec<usize>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// How many launches each device of this process has had in each series.
    launches: HashMap<(Series, usize), u64>,
    meetings: HashMap<MeetingKey, Arc<Meeting>>,
    /// By process.
    disconnected: HashMap<usize, Error>,
}

impl Switchboard {
    pub(super) fn new(topology: &Topology) -> Self {
        let processes = topology.devices.iter().map(|device| device.process).collect();
        Self { processes, state: Mutex::default() }
    }

    pub(super) fn process_of(&self, device: usize) -> usize {
        self.processes[device]
    }

    fn devices_of(&self, process: usize) -> Range<usize> {
        let first_of = |process| self.processes.partition_point(|&owner| owner < process);
        first_of(process)..first_of(process.saturating_add(1))
    }

    /// Brings each of `arriving` to its next meeting in `series`, among whose devices `local` are here.
    pub(super) fn arrive(
        &self,
        series: Series,
        arriving: &[usize],
        local: &[usize],
    ) -> Vec<(MeetingKey, Arc<Meeting>)> {
        let mut state = self.state.lock();
        let places = arriving.iter().map(|&device| {
            let key = (series, state.launches_of(series, device));
            let meeting = self.meeting(&mut state, key);
            if series.one_by_one {
                // Those that came and went before anyone else arrived have left no trace.
                let earlier =
                    local.iter().filter(|&&other| state.launches_of(series, other) > key.1);
                earlier.for_each(|&other| meeting.leave_if_absent(other, Ok(())));
            }
            meeting.arrive(device);
            state.launches.insert((series, device), key.1 + 1);
            (key, meeting)
        });
        places.collect()
    }

    pub(super) fn leave(
        &self,
        key: MeetingKey,
        device: usize,
        outcome: Result<()>,
        local: &[usize],
    ) {
        let mut state = self.state.lock();
        if let Some(meeting) = state.meetings.get(&key) {
            meeting.leave(device, outcome);
            if meeting.is_spent(local) {
                state.meetings.remove(&key);
            }
        }
    }

    pub(crate) fn deliver(&self, process: usize, message: Bytes) -> Result<()> {
        let Frame { meeting: key, from, to, content } = Frame::decode(message)?;
        if self.processes.get(from) != Some(&process) {
            let message = format!(
                "the transport delivered a message of device {from} as one of process {process}"
            );
            return Err(Error::new(Code::DataLoss, message));
        }
        let mut state = self.state.lock();
        let is_over = state.launches_of(key.0, to) > key.1 && !state.meetings.contains_key(&key);
        if !is_over {
            match content {
                Ok(data) => self.meeting(&mut state, key).post(from, to, data),
                Err(error) => self.meeting(&mut state, key).leave(from, Err(error)),
            }
        }
        Ok(())
    }

    pub(crate) fn disconnect(&self, process: usize, error: Error) {
        let mut state = self.state.lock();
        for meeting in state.meetings.values() {
            self.devices_of(process)
                .for_each(|device| meeting.leave_if_absent(device, Err(error.clone())));
        }
        state.disconnected.entry(process).or_insert(error);
    }

    fn meeting(&self, state: &mut State, key: MeetingKey) -> Arc<Meeting> {
        let meeting = state.meetings.entry(key).or_insert_with(|| {
            let meeting = Meeting::default();
            for (&process, error) in &state.disconnected {
                self.devices_of(process)
                    .for_each(|device| meeting.leave(device, Err(error.clone())));
            }
            Arc::new(meeting)
        });
        meeting.clone()
    }
}

impl State {
    fn launches_of(&self, series: Series, device: usize) -> u64 {
        self.launches.get(&(series, device)).copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests;
