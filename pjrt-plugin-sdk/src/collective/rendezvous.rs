//! The mailboxes through which the devices of one execution exchange bytes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::identity::LaunchIdentity;
use crate::sync::{Condvar, Mutex};
use crate::{Error, Result};

/// Devices are named by their ids.
#[derive(Default)]
pub(super) struct Rendezvous {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By sender, then receiver.
    mailboxes: FxHashMap<(usize, usize), VecDeque<Bytes>>,
    /// What wakes those that wait for each mailbox. Waking all for every message would be quadratic.
    sleepers: FxHashMap<(usize, usize), Arc<Condvar>>,
    /// A device that is not here has not been launched, or is in another process.
    members: FxHashMap<usize, Member>,
    /// What each device that has been heard of takes the launch to be.
    identities: FxHashMap<usize, LaunchIdentity>,
    /// Of the devices that had a call refused in place of this launch, the one with most refusals.
    refused: Option<(usize, LaunchIdentity)>,
    out_of_step: Option<Error>,
}

enum Member {
    /// It may be behind a launch that needs the others first.
    Queued,
    Running {
        waiting_for: Option<usize>,
    },
    Left(Result<()>),
}

/// Why no message will come.
pub(super) enum NoMessage {
    Failed(Error),
    Finished,
    Deadlocked,
    Late,
    /// The sender takes this launch for another.
    Disagrees(LaunchIdentity),
    /// This device had a call refused that the receiver did not.
    Refused(usize, LaunchIdentity),
    /// An earlier disagreement.
    OutOfStep(Error),
}

impl Rendezvous {
    pub(super) fn arrive(&self, device: usize, identity: LaunchIdentity) {
        let mut state = self.state.lock();
        state.members.insert(device, Member::Queued);
        state.identities.insert(device, identity);
    }

    /// From now on the others wait for `device` without a deadline.
    pub(super) fn start(&self, device: usize) {
        self.state.lock().members.insert(device, Member::Running { waiting_for: None });
    }

    pub(super) fn leave(&self, device: usize, outcome: Result<()>) {
        self.change(|state| _ = state.members.insert(device, Member::Left(outcome)));
    }

    pub(super) fn leave_if_absent(&self, device: usize, outcome: Result<()>) {
        self.change(|state| _ = state.members.entry(device).or_insert(Member::Left(outcome)));
    }

    /// Call it before anything else for a device of another process.
    pub(super) fn identify(&self, device: usize, identity: LaunchIdentity) {
        self.state.lock().identities.insert(device, identity);
    }

    pub(super) fn note_refusal(&self, device: usize, identity: LaunchIdentity) {
        self.change(|state| {
            state.refused.take_if(|(_, known)| known.refusals < identity.refusals);
            state.refused.get_or_insert((device, identity));
        });
    }

    pub(super) fn mark_out_of_step(&self, error: Error) {
        self.change(|state| _ = state.out_of_step.get_or_insert(error));
    }

    /// Whether all of `expected` have left, or else none is running and one that arrives later
    /// could learn nothing here but that the others have finished.
    pub(super) fn is_spent(&self, expected: &[usize]) -> bool {
        let state = self.state.lock();
        let has_left = |device| matches!(state.members.get(device), Some(Member::Left(_)));
        expected.iter().all(has_left)
            || (state.members.values().all(|member| matches!(member, Member::Left(Ok(()))))
                && state.mailboxes.values().all(VecDeque::is_empty))
    }

    pub(super) fn post(&self, from: usize, to: usize, message: Bytes) {
        let mut state = self.state.lock();
        state.mailboxes.entry((from, to)).or_default().push_back(message);
        if let Some(sleepers) = state.sleepers.remove(&(from, to)) {
            sleepers.notify_all();
        }
    }

    /// `timeout` limits only the wait for a sender that is not known to be running.
    pub(super) fn collect(
        &self,
        from: usize,
        to: usize,
        timeout: Duration,
    ) -> Result<Bytes, NoMessage> {
        let deadline = Instant::now().checked_add(timeout);
        let mut state = self.state.lock();
        let outcome = loop {
            if let Some(disagreement) = state.disagreement(from, to) {
                break Err(disagreement);
            }
            if let Some(message) =
                state.mailboxes.get_mut(&(from, to)).and_then(VecDeque::pop_front)
            {
                break Ok(message);
            }
            state.set_waiting(to, Some(from));
            match (state.members.get(&from), deadline) {
                (Some(Member::Left(Err(error))), _) => break Err(NoMessage::Failed(error.clone())),
                (Some(Member::Left(Ok(()))), _) => break Err(NoMessage::Finished),
                (Some(_), _) if state.is_deadlocked(to) => break Err(NoMessage::Deadlocked),
                (None | Some(Member::Queued), Some(deadline)) => {
                    if Instant::now() >= deadline {
                        break Err(NoMessage::Late);
                    }
                    state.sleep_for(from, to).wait_until(&mut state, deadline);
                }
                _ => state.sleep_for(from, to).wait(&mut state),
            }
        };
        state.set_waiting(to, None);
        outcome
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        for (_, sleepers) in state.sleepers.drain() {
            sleepers.notify_all();
        }
    }
}

impl State {
    fn sleep_for(&mut self, from: usize, to: usize) -> Arc<Condvar> {
        self.sleepers.entry((from, to)).or_default().clone()
    }

    fn disagreement(&self, from: usize, to: usize) -> Option<NoMessage> {
        let own = &self.identities[&to];
        if let Some(error) = &self.out_of_step {
            return Some(NoMessage::OutOfStep(error.clone()));
        }
        if let Some(theirs) = self.identities.get(&from).filter(|theirs| !theirs.agrees_with(own)) {
            return Some(NoMessage::Disagrees(theirs.clone()));
        }
        let (device, theirs) = self.refused.as_ref()?;
        (theirs.refusals > own.refusals).then(|| NoMessage::Refused(*device, theirs.clone()))
    }

    fn set_waiting(&mut self, device: usize, sender: Option<usize>) {
        if let Some(Member::Running { waiting_for }) = self.members.get_mut(&device) {
            *waiting_for = sender;
        }
    }

    /// Whether `device` waits for one that waits, and so on, for `device`.
    fn is_deadlocked(&self, device: usize) -> bool {
        let blocked_by = |&waiter: &usize| match self.members.get(&waiter) {
            Some(&Member::Running { waiting_for: Some(sender) }) => {
                let mailbox = self.mailboxes.get(&(sender, waiter));
                mailbox.is_none_or(VecDeque::is_empty).then_some(sender)
            }
            _ => None,
        };
        let chain = std::iter::successors(blocked_by(&device), blocked_by);
        chain.take(self.members.len()).any(|sender| sender == device)
    }
}
