//! One stream of checks, through a worker that is reused until it dies.

use std::io;
use std::time::Instant;

use parking_lot::Mutex;

use super::breaker::Breaker;
use super::jax;
use super::protocol::{Job, Ran, Reply, Request};
use super::session::{Answer, Death, Session};
use super::settings::Settings;
use crate::check::{Check, Isolation, Task};
use crate::failure::Failure;
use crate::outcome::{Outcome, Stop};
use crate::report::{Plugin, Record, Status};

pub struct Lane<'a> {
    pub settings: &'a Settings,
    pub plugin: &'a Plugin,
    pub breaker: &'a Mutex<Breaker>,
    pub session: Option<Session>,
}

impl Lane<'_> {
    pub fn run(&mut self, check: &Check) -> io::Result<Record> {
        if let Some(reason) = self.breaker.lock().objection(&check.id) {
            return Ok(record_outcome(check, Err(Stop::Skipped(reason)), String::new()));
        }
        let started = Instant::now();
        let job = match &check.task {
            Task::Code(_) => Ok(Job::Code(check.id.clone())),
            Task::Case(case) => Ok(Job::Case(case.clone())),
            Task::Corpus(source) => Ok(Job::Corpus(source.clone())),
            Task::Jax(name) => Err(name),
        };
        // A device may admit only one process at a time.
        let shared = job.is_ok() && matches!(check.isolation, Isolation::Shared);
        if !shared {
            self.retire();
        }
        let answer = match job {
            Ok(job) => self.ask(check, job)?,
            Err(name) => jax::run(self.settings, self.plugin, name)?
                .map(|(outcome, output)| record_outcome(check, outcome, output)),
        };
        let died = answer.is_err();
        let mut record = answer.unwrap_or_else(|death| {
            self.breaker.lock().note_death(&check.id, &death);
            record_death(check, death)
        });
        self.save_reproducer(&mut record)?;
        // A broken rule of the runtime may have left the process in any state.
        let tainted = record.status.is_problem() && matches!(check.task, Task::Code(_));
        if died || tainted || !shared {
            self.retire();
        }
        record.seconds = started.elapsed().as_micros() as f64 / 1e6;
        Ok(record)
    }

    fn retire(&mut self) {
        self.session.take_if(|_| !self.settings.in_process);
    }

    fn ask(&mut self, check: &Check, job: Job) -> Answer<Record> {
        let failed =
            |reason| record_outcome(check, Err(Failure::new(reason).into()), String::new());
        let session = match &mut self.session {
            Some(session) => session,
            None => match Session::start(self.settings)? {
                (_, Ok(Reply::Refused(reason))) => return Ok(Ok(failed(reason))),
                (_, Err(death)) => return Ok(Err(death)),
                (session, Ok(_)) => self.session.insert(session),
            },
        };
        let avoid = self.breaker.lock().avoided();
        let Ran { mut outcome, note, fell_back, finished } =
            match session.ask(Request::Run { job, avoid })? {
                Ok(Reply::Ran(ran)) => ran,
                Ok(_) => return Err(io::Error::other("a worker gave the wrong kind of reply")),
                Err(death) => return Ok(Err(death)),
            };
        self.breaker.lock().note_returned(finished);
        if let (Isolation::UntilExit(judge), Ok(())) = (check.isolation, &outcome) {
            outcome = match session.exit()? {
                Ok(Some(remains)) => judge(&remains),
                Ok(None) => Err(Stop::Skipped("its verdict needs a child process".into())),
                Err(death) => return Ok(Err(death)),
            };
        }
        Ok(Ok(Record { note, fell_back, ..record_outcome(check, outcome, session.take_output()) }))
    }

    fn save_reproducer(&self, record: &mut Record) -> io::Result<()> {
        let (Some(folder), Some(session)) = (&self.settings.reproducers, &self.session) else {
            return Ok(());
        };
        let Ok(program) = std::fs::read_to_string(session.reproducer()) else { return Ok(()) };
        std::fs::remove_file(session.reproducer())?;
        if record.status.is_problem() {
            let path = folder.join(format!("{}.mlir", record.id));
            let comment: String =
                record.explanation().lines().map(|line| format!("// {line}\n")).collect();
            std::fs::write(&path, format!("// {}\n{comment}{program}", record.id))?;
            record.reproducer = Some(path.display().to_string());
        }
        Ok(())
    }
}

fn record_outcome(check: &Check, outcome: Outcome, output: String) -> Record {
    match outcome {
        Ok(()) => Record::new(check, Status::Pass, None),
        Err(Stop::Skipped(reason)) => Record::new(check, Status::Skip, Some(reason)),
        Err(Stop::Unsupported(reason)) if check.optional => {
            Record::new(check, Status::Unsupported, Some(reason))
        }
        Err(Stop::Unsupported(reason)) => {
            let failure = Failure::new(format!("hosts cannot do without this, but {reason}"));
            Record::failed(check, Status::Fail, failure, output)
        }
        Err(Stop::Failed(failure)) => Record::failed(check, Status::Fail, failure, output),
    }
}

pub fn record_death(check: &Check, death: Death) -> Record {
    let status = if death.status.is_some() { Status::Crash } else { Status::Timeout };
    Record {
        call: death.call,
        ..Record::failed(check, status, Failure::new(death.message), death.output)
    }
}
