//! The mailboxes through which the devices of one execution exchange bytes.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::sync::{Condvar, Mutex};
use crate::{Code, Error, Result};

/// Devices are named by their ids.
#[derive(Default)]
pub(super) struct Meeting {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// By sender, then receiver.
    mailboxes: HashMap<(usize, usize), VecDeque<Bytes>>,
    /// A device that is not here has not been launched, or is in another process.
    members: HashMap<usize, Member>,
}

enum Member {
    Running { waiting_for: Option<usize> },
    Left(Result<()>),
}

/// Why no message will come.
pub(super) enum Silence {
    Failed(Error),
    Finished,
    Deadlocked,
    Late(Duration),
}

impl Meeting {
    pub(super) fn arrive(&self, device: usize) {
        self.state.lock().members.insert(device, Member::Running { waiting_for: None });
    }

    pub(super) fn leave(&self, device: usize, outcome: Result<()>) {
        self.state.lock().members.insert(device, Member::Left(outcome));
        self.changed.notify_all();
    }

    pub(super) fn leave_if_absent(&self, device: usize, outcome: Result<()>) {
        self.state.lock().members.entry(device).or_insert(Member::Left(outcome));
        self.changed.notify_all();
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
        self.state.lock().mailboxes.entry((from, to)).or_default().push_back(message);
        self.changed.notify_all();
    }

    /// `patience` limits only the wait for a sender that is not known to be running.
    pub(super) fn collect(
        &self,
        from: usize,
        to: usize,
        patience: Duration,
    ) -> Result<Bytes, Silence> {
        let deadline = Instant::now().checked_add(patience);
        let mut state = self.state.lock();
        let outcome = loop {
            if let Some(message) =
                state.mailboxes.get_mut(&(from, to)).and_then(VecDeque::pop_front)
            {
                break Ok(message);
            }
            state.set_waiting(to, Some(from));
            match (state.members.get(&from), deadline) {
                (Some(Member::Left(Err(error))), _) => break Err(Silence::Failed(error.clone())),
                (Some(Member::Left(Ok(()))), _) => break Err(Silence::Finished),
                (Some(_), _) if state.is_deadlocked(to) => break Err(Silence::Deadlocked),
                (None, Some(deadline)) if Instant::now() >= deadline => {
                    break Err(Silence::Late(patience));
                }
                (None, Some(deadline)) => _ = self.changed.wait_until(&mut state, deadline),
                _ => self.changed.wait(&mut state),
            }
        };
        state.set_waiting(to, None);
        outcome
    }
}

impl State {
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

impl Silence {
    pub(super) fn blame(self, sender: fmt::Arguments) -> Error {
        let mismatch = |how| {
            Error::failed_precondition(format_args!("a collective cannot finish: {sender} {how}"))
        };
        match self {
            Self::Failed(error) => error.context(format_args!("{sender} failed")),
            Self::Finished => mismatch("finished without joining it"),
            Self::Deadlocked => mismatch("is waiting in another"),
            Self::Late(waited) => Error::new(
                Code::DeadlineExceeded,
                format_args!(
                    "{sender} did not join a collective within {waited:?}; if it is only slow, \
                     raise PJRT_SDK_COLLECTIVE_TIMEOUT"
                ),
            ),
        }
    }
}
