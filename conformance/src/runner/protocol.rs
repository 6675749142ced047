//! What the harness and a worker say to each other, as lines of JSON over a socket.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::context::Setup;
use crate::outcome::Outcome;
use crate::{corpus, describe};

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The first request, and only the first.
    Load(Setup),
    DescribeLibrary,
    /// Creates the client and finds a device.
    Connect,
    DescribePlatform,
    /// Runs a check, without making the calls in `avoid`; their values say why not.
    Run {
        job: Job,
        avoid: BTreeMap<String, String>,
    },
    /// Exits as a host does: through the plugin's exit handlers.
    Exit,
}

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// A check that is written in Rust, by id.
    Code(String),
    Case(Arc<Case>),
    Corpus(corpus::Source),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done,
    Refused(String),
    Library(describe::Library),
    Platform(describe::Platform),
    Ran(Ran),
}

#[derive(Serialize, Deserialize)]
pub struct Ran {
    pub outcome: Outcome,
    pub note: Option<String>,
    pub fell_back: Option<bool>,
    /// The calls that returned.
    pub finished: Vec<String>,
}

pub fn send(mut channel: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    channel.write_all(&line)
}
