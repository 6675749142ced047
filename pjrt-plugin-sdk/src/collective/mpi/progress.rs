//! The thread that moves every message and collective along.
//!
//! A blocking MPI call spins a core and cannot be given up, so this only polls: at once while
//! messages flow, and ever more rarely when they do not.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use crossbeam_channel::{Receiver, Sender};

use super::abi::Collective;
use super::session::{Communicator, Matched, MessageBuffer, Session, Transfer};
use crate::host_memory::Recycled;
use crate::{Code, Error, Inbox, Result};

/// The tag of the last message that a process sends.
const GOODBYE: i32 = 0;
/// Added to the tag of each piece of a message but the last. MPI allows tags up to twice this.
const CONTINUED: i32 = 1 << 14;
/// MPI counts in `int`s.
const LARGEST_PIECE: usize = 1 << 30;
const BUSY_POLLING: Duration = Duration::from_micros(300);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

pub(super) fn tag_of(generation: u32) -> i32 {
    (generation % (CONTINUED as u32 - 1) + 1) as i32
}

pub(super) enum Command {
    /// `ranks` is by process.
    Open {
        tag: i32,
        inbox: Inbox,
        ranks: Vec<usize>,
    },
    Close {
        tag: i32,
    },
    Send {
        rank: usize,
        tag: i32,
        parts: Vec<Bytes>,
    },
    Collective {
        communicator: Communicator,
        collective: Collective,
        memory: (Bytes, MessageBuffer),
        report: Sender<Result<MessageBuffer>>,
    },
    Exit(Sender<Result<()>>),
}

struct Arrival {
    tag: i32,
    transfer: Transfer<Recycled>,
}

struct Running {
    transfer: Transfer<(Bytes, MessageBuffer)>,
    report: Sender<Result<MessageBuffer>>,
}

pub(super) struct Progress {
    session: Arc<Session>,
    timeout: Duration,
    /// By tag, each with its process for each rank.
    inboxes: HashMap<i32, (Inbox, HashMap<usize, usize>)>,
    sends: Vec<Transfer<Bytes>>,
    collectives: Vec<Running>,
    /// By rank, the pieces of a message whose last has not come.
    pieces: HashMap<usize, Vec<Matched>>,
    /// By rank, in the order of sending.
    arrivals: HashMap<usize, VecDeque<Arrival>>,
    departed: HashSet<usize>,
    last_activity: Instant,
}

impl Progress {
    pub(super) fn new(session: Arc<Session>, timeout: Duration) -> Self {
        let (inboxes, sends, collectives, pieces, arrivals, departed) = Default::default();
        Self {
            session,
            timeout,
            inboxes,
            sends,
            collectives,
            pieces,
            arrivals,
            departed,
            last_activity: Instant::now(),
        }
    }

    pub(super) fn run(mut self, commands: &Receiver<Command>) {
        match self.serve(commands) {
            Ok(report) => _ = report.send(self.exit()),
            Err(error) => {
                tracing::error!("{error}");
                for (inbox, processes) in self.inboxes.values() {
                    processes
                        .values()
                        .for_each(|&process| inbox.disconnect(process, error.clone()));
                }
            }
        }
    }

    /// Until the process exits.
    fn serve(&mut self, commands: &Receiver<Command>) -> Result<Sender<Result<()>>> {
        loop {
            let first = commands.recv_timeout(self.pause()).ok();
            let usable = self.session.is_ours || !self.session.has_ended();
            for command in first.into_iter().chain(commands.try_iter()) {
                self.last_activity = Instant::now();
                match command {
                    Command::Open { tag, inbox, ranks } => {
                        self.inboxes.insert(tag, (inbox, ranks.into_iter().zip(0..).collect()));
                    }
                    Command::Close { tag } => _ = self.inboxes.remove(&tag),
                    Command::Send { rank, tag, parts }
                        if usable && !self.departed.contains(&rank) =>
                    {
                        self.send(rank, tag, &parts)?;
                    }
                    Command::Collective { communicator, collective, memory, report } if usable => {
                        match self.session.start_collective(communicator, collective, memory) {
                            Ok(transfer) => self.collectives.push(Running { transfer, report }),
                            Err(error) => _ = report.send(Err(error)),
                        }
                    }
                    Command::Send { .. } | Command::Collective { .. } => {}
                    Command::Exit(report) => return Ok(report),
                }
            }
            if usable {
                self.poll()?;
            }
        }
    }

    fn send(&mut self, rank: usize, tag: i32, parts: &[Bytes]) -> Result<()> {
        let pieces = parts
            .iter()
            .flat_map(|part| part.chunks(LARGEST_PIECE).map(|piece| part.slice_ref(piece)));
        let mut pieces = pieces.peekable();
        while let Some(piece) = pieces.next() {
            let tag = if pieces.peek().is_some() { tag + CONTINUED } else { tag };
            self.sends.push(self.session.send(rank, tag, piece)?);
        }
        Ok(())
    }

    fn pause(&self) -> Duration {
        let quiet = self.last_activity.elapsed();
        if quiet < BUSY_POLLING {
            std::thread::yield_now();
            return Duration::ZERO;
        }
        // A large message moves only while it is polled.
        let in_flight = self.sends.len() + self.collectives.len() + self.arrivals.len() > 0;
        (quiet / if in_flight { 256 } else { 16 }).min(LONGEST_PAUSE)
    }

    fn poll(&mut self) -> Result<()> {
        let mut index = 0;
        while let Some(send) = self.sends.get_mut(index) {
            match self.session.poll(send)? {
                Some(_) => drop(self.sends.swap_remove(index)),
                None => index += 1,
            }
        }
        self.collectives.retain_mut(|Running { transfer, report }| {
            let Some(outcome) = self.session.poll(transfer).transpose() else { return true };
            let _ = report.send(outcome.map(|(_, result)| result));
            false
        });
        while let Some(piece) = self.session.probe()? {
            self.last_activity = Instant::now();
            let (rank, tag) = (piece.rank, piece.tag);
            let pieces = self.pieces.entry(rank).or_default();
            pieces.push(piece);
            if tag < CONTINUED {
                let transfer = self.session.receive(std::mem::take(pieces))?;
                self.arrivals.entry(rank).or_default().push_back(Arrival { tag, transfer });
            }
        }
        for (&rank, queue) in &mut self.arrivals {
            while let Some(next) = queue.front_mut()
                && let Some(message) = self.session.poll(&mut next.transfer)?
            {
                self.last_activity = Instant::now();
                if next.tag == GOODBYE {
                    self.departed.insert(rank);
                    for (inbox, processes) in self.inboxes.values() {
                        inbox.disconnect(
                            processes[&rank],
                            Error::new(Code::Unavailable, "it has exited"),
                        );
                    }
                } else if let Some((inbox, processes)) = self.inboxes.get(&next.tag) {
                    inbox.deliver(processes[&rank], Bytes::from_owner(message));
                }
                queue.pop_front();
            }
        }
        self.arrivals.retain(|_, queue| !queue.is_empty());
        Ok(())
    }

    /// Ends MPI once all processes have said that they will. Ending it sooner could block for ever.
    fn exit(mut self) -> Result<()> {
        if !self.session.is_ours {
            return Ok(());
        }
        let others: Vec<_> =
            (0..self.session.size).filter(|&rank| rank != self.session.rank).collect();
        for &rank in &others {
            self.sends.push(self.session.send(rank, GOODBYE, Bytes::new())?);
        }
        let started = Instant::now();
        while self.departed.len() < others.len() || !self.sends.is_empty() {
            if started.elapsed() > self.timeout {
                let missing: Vec<_> =
                    others.iter().filter(|rank| !self.departed.contains(rank)).collect();
                let message =
                    format!("MPI ranks {missing:?} did not exit within {:?}", self.timeout);
                return Err(Error::new(Code::DeadlineExceeded, message));
            }
            std::thread::sleep(self.pause());
            self.poll()?;
        }
        self.session.end()
    }
}
