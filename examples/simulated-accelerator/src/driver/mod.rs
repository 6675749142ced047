//! What a vendor's runtime library does: it owns the chip's queue and keeps track of its memory.

mod allocator;
mod fence;

use std::sync::Arc;
use std::{panic, thread};

use crossbeam_channel::{Receiver, Sender, unbounded};
use parking_lot::Mutex;
use pjrt_plugin_sdk::{Code, Error, Health, HostArray, HostDestination, Result};

use self::allocator::{Allocator, Usage};
pub(crate) use self::fence::Fence;
use crate::hardware::{Block, Core, Instruction, Layout, WORD_BYTES};

pub(crate) enum Command {
    Write {
        from: HostArray,
        to: Block,
    },
    Read {
        from: Block,
        to: HostDestination,
    },
    /// An instruction, the block that it writes, and those that it reads.
    Run(Instruction, Block, Vec<Block>),
    Signal(Fence),
}

/// One chip. Its thread ends once every clone is dropped and the queue is empty.
#[derive(Clone)]
pub(crate) struct Card {
    queue: Sender<Command>,
    allocator: Arc<Mutex<Allocator>>,
    pub(crate) health: Health,
}

/// Memory on a card. It may be dropped once its last command is queued: whoever gets the memory
/// next can only queue commands behind that one.
pub(crate) struct Array {
    block: Block,
    card: Card,
}

impl Card {
    pub(crate) fn open(index: usize, bytes: usize, is_faulty: bool) -> Result<Self> {
        let no_room = || Error::resource_exhausted(format_args!("cannot simulate {bytes} bytes"));
        let core = Core::new(bytes / WORD_BYTES, is_faulty).ok_or_else(no_room)?;
        let ((queue, commands), health) = (unbounded(), Health::new());
        let watched = health.clone();
        let thread = thread::Builder::new().name(format!("simaccel-{index}")).spawn(move || {
            let cause =
                match panic::catch_unwind(panic::AssertUnwindSafe(|| serve(core, &commands))) {
                    Ok(Ok(())) => return,
                    Ok(Err(error)) => error.to_string(),
                    Err(_) => "it panicked".to_owned(),
                };
            watched
                .mark_lost(Error::new(Code::Unavailable, format!("card {index} is lost: {cause}")));
            // The host waits for the memory that unserved commands hold.
            commands.iter().for_each(drop);
        });
        thread.map_err(Error::resource_exhausted)?;
        Ok(Self { queue, allocator: Arc::new(Allocator::new(bytes / WORD_BYTES).into()), health })
    }

    pub(crate) fn allocate(&self, layout: Layout) -> Result<Array> {
        let address = self.allocator.lock().allocate(layout.words())?;
        Ok(Array { block: Block { address, layout }, card: self.clone() })
    }

    pub(crate) fn usage(&self) -> Usage {
        self.allocator.lock().usage()
    }

    pub(crate) fn owns(&self, array: &Array) -> bool {
        Arc::ptr_eq(&self.allocator, &array.card.allocator)
    }

    pub(crate) fn submit(&self, command: Command) {
        self.queue.send(command).expect("the chip's thread outlives its card");
    }

    /// A fence that is signalled when all commands so far are done.
    pub(crate) fn fence(&self) -> Fence {
        let fence = Fence::new();
        self.submit(Command::Signal(fence.clone()));
        fence
    }
}

impl Array {
    pub(crate) fn block(&self) -> Block {
        self.block
    }

    pub(crate) fn card(&self) -> &Card {
        &self.card
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        self.card.allocator.lock().free(self.block.range());
    }
}

/// The chip's thread. Nothing else can reach `core`.
fn serve(mut core: Core, commands: &Receiver<Command>) -> Result<()> {
    for command in commands {
        match command {
            Command::Write { from, to } => match from.as_slice() {
                Some(packed) => core.write(to, packed),
                None => core.write(to, &from.to_vec()?),
            },
            Command::Read { from, mut to } => core.read(from).try_for_each(|row| to.write(row))?,
            Command::Run(instruction, to, sources) => core.run(&instruction, to, &sources),
            Command::Signal(fence) => fence.signal(),
        }
    }
    Ok(())
}
