//! The SDK's own [`Transport`]: MPI, opened at run time through its standard ABI.
//!
//! MPI can start only once in a process, so all clients share one thread, which makes every MPI
//! call. A message's tag says which client it is for.

mod library;
mod progress;

use std::time::Duration;

use bytes::Bytes;
use crossbeam_channel::{Sender, bounded, unbounded};
use once_cell::sync::OnceCell;

use self::library::Library;
use self::progress::{Command, Progress};
use super::transport::{Inbox, Transport};
use crate::{Cluster, Code, CreateOptions, Error, Result, workers};

const LIBRARY_OPTION: &str = "mpi_library";
const LIBRARY_VARIABLE: &str = "PJRT_SDK_MPI_LIBRARY";
const DEFAULT_LIBRARY: &str = "libmpi_abi.so.1";

static WORLD: OnceCell<World> = OnceCell::new();

struct World {
    commands: Sender<Command>,
    rank: usize,
    size: usize,
    /// The id of the process that has the thread.
    owner: u32,
}

struct MpiTransport {
    world: &'static World,
    tag: i32,
    /// By process.
    ranks: Vec<usize>,
}

/// `timeout` bounds how long this process, when it exits, waits for the others to do so.
pub(crate) fn connect(
    cluster: &Cluster,
    options: &CreateOptions,
    inbox: Inbox,
    timeout: Duration,
) -> Result<Box<dyn Transport>> {
    // Starting MPI waits for every process, so first make sure that each can get there.
    let library = open_library(options);
    cluster
        .all_gather("mpi-library", library.as_ref().map(|_| Vec::new()).map_err(Error::clone))?;

    let world = WORLD.get_or_try_init(|| World::start(library?, timeout));
    let world = world.and_then(|world| world.check_size(cluster.process_count()));
    let own_rank = world.clone().map(|world| world.rank.to_string().into_bytes());
    let ranks = cluster.all_gather("mpi-rank", own_rank)?.into_iter().map(|rank| {
        let rank = String::from_utf8_lossy(&rank).parse();
        rank.map_err(|_| Error::internal("another process shared no MPI rank"))
    });
    let (world, ranks) = (world?, ranks.collect::<Result<Vec<usize>>>()?);

    let tag = progress::tag_of(cluster.generation);
    world.command(Command::Open { tag, inbox, ranks: ranks.clone() })?;
    // No process may send before all can receive.
    cluster.all_gather("mpi-ready", Ok(Vec::new()))?;
    Ok(Box::new(MpiTransport { world, tag, ranks }))
}

fn open_library(options: &CreateOptions) -> Result<Library> {
    let read = |values: &crate::NamedValues, name: &str| Ok(values.string(name)?.map(String::from));
    let path = options.setting(LIBRARY_OPTION, LIBRARY_VARIABLE, read)?;
    // MPICH 5.0.1 numbers the same ABI 0.
    let default = || {
        Library::open(DEFAULT_LIBRARY)
            .or_else(|error| Library::open("libmpi_abi.so.0").or(Err(error)))
    };
    path.as_deref().map_or_else(default, Library::open).map_err(|error| {
        Error::failed_precondition(format_args!(
            "a job of several processes needs an MPI library with the standard ABI, and {error}. \
             Install one (`pip install mpich`), and if the loader does not find it, set \
             {LIBRARY_VARIABLE} to the path of its {DEFAULT_LIBRARY}"
        ))
    })
}

impl World {
    fn start(library: Library, timeout: Duration) -> Result<Self> {
        let ((commands, queue), (report, started)) = (unbounded(), bounded(1));
        workers::spawn("pjrt-mpi".into(), move || match library.start() {
            Ok(session) => {
                let _ = report.send(Ok((session.rank, session.size)));
                Progress::new(session, timeout).run(&queue);
            }
            Err(error) => _ = report.send(Err(error)),
        })?;
        let (rank, size) = started.recv().map_err(|_| thread_ended())??;
        library::at_exit(say_goodbye);
        Ok(Self { commands, rank, size, owner: std::process::id() })
    }

    fn check_size(&self, processes: usize) -> Result<&Self> {
        if self.size == processes {
            return Ok(self);
        }
        Err(Error::failed_precondition(format_args!(
            "the job has {processes} processes, but MPI sees {}. Start them together, with the \
             launcher of the same MPI: `mpiexec -n {processes} python program.py`",
            self.size
        )))
    }

    fn command(&self, command: Command) -> Result<()> {
        self.commands.send(command).map_err(|_| thread_ended())
    }
}

/// A process that leaves without ending MPI makes the launcher kill the others, and report success.
extern "C" fn say_goodbye() {
    // A forked child inherits this handler, but not the thread that would answer it.
    let Some(world) = WORLD.get().filter(|world| world.owner == std::process::id()) else { return };
    let (report, ended) = bounded(1);
    let sent = world.command(Command::Exit(report)).is_ok();
    let outcome = if sent { ended.recv().ok() } else { None };
    if let Err(error) = outcome.unwrap_or_else(|| Err(thread_ended())) {
        // `tracing` uses thread-locals, which are gone by now.
        eprintln!("pjrt-plugin-sdk: the job did not end cleanly: {error}");
        library::exit_now(1);
    }
}

fn thread_ended() -> Error {
    Error::new(Code::Unavailable, "MPI has stopped")
}

impl Transport for MpiTransport {
    fn send(&self, process: usize, message: Bytes) -> Result<()> {
        self.world.command(Command::Send { rank: self.ranks[process], tag: self.tag, message })
    }
}

impl Drop for MpiTransport {
    fn drop(&mut self) {
        let _ = self.world.command(Command::Close { tag: self.tag });
    }
}
