//! A started MPI, behind a safe interface.

#![allow(unsafe_code)]

use std::any::Any;
use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ptr;

use bytes::Bytes;

use super::abi::{BYTE, COMM_WORLD, Collective, ERRORS_RETURN, Handle, Reduction, Status};
use super::library::Library;
use crate::error::require;
use crate::host_memory::Recycled;
use crate::{Error, Result};

/// Calls an MPI function and turns its status into a result.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr),*)) => {
        $library.check(stringify!($name), ($library.$name)($($argument),*))
    };
}

pub(super) struct Session {
    library: Library,
    /// Our own copy of the world, for messages.
    communicator: Handle,
    byte: Handle,
    pub(super) rank: usize,
    pub(super) size: usize,
    /// Otherwise someone else in this process started MPI, and will end it.
    pub(super) is_ours: bool,
    /// Whether several threads may call MPI.
    pub(super) is_thread_safe: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Communicator(Handle);

/// Requests in progress. Dropped unfinished, it leaks its memory, which MPI may still use.
pub(super) struct Transfer<M> {
    requests: Vec<Handle>,
    memory: ManuallyDrop<Option<M>>,
}

impl<M> Transfer<M> {
    fn new(requests: Vec<Handle>, memory: M) -> Self {
        Self { requests, memory: ManuallyDrop::new(Some(memory)) }
    }
}

/// A caller's memory, which it gets back by its type.
pub(crate) type MessageBuffer = Box<dyn AnyMessageBuffer>;

pub(crate) trait AnyMessageBuffer: AsMut<[u8]> + Any + Send {}

impl<T: AsMut<[u8]> + Any + Send> AnyMessageBuffer for T {}

pub(crate) fn unboxed<M: Any>(buffer: MessageBuffer) -> M {
    *(buffer as Box<dyn Any>).downcast().expect("it is the same memory")
}

/// A message that has arrived, and that only we can now receive.
pub(super) struct Matched {
    pub(super) rank: usize,
    pub(super) tag: i32,
    size: usize,
    handle: Handle,
}

fn count(elements: usize) -> Result<c_int> {
    c_int::try_from(elements).map_err(|_| Error::internal("MPI takes at most 2^31 - 1 elements"))
}

impl Session {
    /// Blocks until every process has called it.
    pub(super) fn start(library: Library) -> Result<Self> {
        let (mut started, mut threading, mut communicator, mut rank, mut size) = (0, 0, 0, 0, 0);
        let multiple = library.abi.thread_multiple();
        // SAFETY: every pointer is to a local of the right type.
        unsafe {
            call!(library, MPI_Initialized(&mut started))?;
            if started == 0 {
                call!(
                    library,
                    MPI_Init_thread(ptr::null_mut(), ptr::null_mut(), multiple, &mut threading)
                )?;
            } else {
                call!(library, MPI_Query_thread(&mut threading))?;
                if threading < multiple {
                    let message = "MPI was started in this process without MPI_THREAD_MULTIPLE";
                    return Err(Error::failed_precondition(message));
                }
            }
            call!(library, MPI_Comm_dup(library.handle(COMM_WORLD)?, &mut communicator))?;
            communicator = library.abi.written(communicator);
            call!(library, MPI_Comm_set_errhandler(communicator, library.handle(ERRORS_RETURN)?))?;
            call!(library, MPI_Comm_rank(communicator, &mut rank))?;
            call!(library, MPI_Comm_size(communicator, &mut size))?;
        }
        Ok(Self {
            byte: library.handle(BYTE)?,
            library,
            communicator,
            rank: rank as usize,
            size: size as usize,
            is_ours: started == 0,
            is_thread_safe: threading >= multiple,
        })
    }

    /// Gives every process the `bytes` of rank 0. It blocks until all have called it.
    pub(super) fn broadcast(&self, bytes: &mut [u8]) -> Result<()> {
        let (start, size) = (bytes.as_mut_ptr().cast(), count(bytes.len())?);
        // SAFETY: the bytes outlive the call.
        unsafe { call!(self.library, MPI_Bcast(start, size, self.byte, 0, self.communicator)) }
    }

    /// Another copy of the world. It blocks until every process has called it.
    pub(super) fn duplicate(&self) -> Result<Communicator> {
        let mut copy = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.library, MPI_Comm_dup(self.communicator, &mut copy)) }?;
        Ok(Communicator(self.library.abi.written(copy)))
    }

    /// It blocks until all of `ranks` have called it. Calls that overlap in time need different tags.
    pub(super) fn subset(
        &self,
        parent: Communicator,
        ranks: &[usize],
        tag: i32,
    ) -> Result<Communicator> {
        let (library, ranks) =
            (&self.library, ranks.iter().map(|&rank| rank as c_int).collect::<Vec<_>>());
        let (mut all, mut some, mut subset, abi) = (0, 0, 0, library.abi);
        // SAFETY: every pointer is to a local, and each handle is one that MPI has just made.
        unsafe {
            call!(library, MPI_Comm_group(parent.0, &mut all))?;
            call!(
                library,
                MPI_Group_incl(abi.written(all), count(ranks.len())?, ranks.as_ptr(), &mut some)
            )?;
            call!(library, MPI_Comm_create_group(parent.0, abi.written(some), tag, &mut subset))?;
            call!(
                library,
                MPI_Comm_set_errhandler(abi.written(subset), library.handle(ERRORS_RETURN)?)
            )?;
            call!(library, MPI_Group_free(&mut some))?;
            call!(library, MPI_Group_free(&mut all))?;
        }
        Ok(Communicator(abi.written(subset)))
    }

    pub(super) fn send(&self, rank: usize, tag: i32, bytes: Bytes) -> Result<Transfer<Bytes>> {
        let (start, size, mut request) = (bytes.as_ptr().cast(), count(bytes.len())?, 0);
        // SAFETY: the transfer keeps the bytes until MPI is done with them.
        unsafe {
            call!(
                self.library,
                MPI_Isend(
                    start,
                    size,
                    self.byte,
                    rank as c_int,
                    tag,
                    self.communicator,
                    &mut request
                )
            )
        }?;
        Ok(Transfer::new(vec![request], bytes))
    }

    /// The next message, if one is waiting.
    pub(super) fn probe(&self) -> Result<Option<Matched>> {
        let (mut found, mut handle, mut size, mut status) = (0, 0, 0, Status::default());
        let (library, (any_source, any_tag)) =
            (&self.library, self.library.abi.any_source_and_tag());
        // SAFETY: every pointer is to a local.
        unsafe {
            call!(
                library,
                MPI_Improbe(
                    any_source,
                    any_tag,
                    self.communicator,
                    &mut found,
                    &mut handle,
                    &mut status
                )
            )?;
            if found == 0 {
                return Ok(None);
            }
            call!(library, MPI_Get_count(&status, self.byte, &mut size))?;
        }
        let (rank, tag) = status.source_and_tag(library.abi);
        Ok(Some(Matched { rank: rank as usize, tag, size: size as usize, handle }))
    }

    /// Starts to receive `pieces`, one after another in one block.
    pub(super) fn receive(&self, pieces: Vec<Matched>) -> Result<Transfer<Recycled>> {
        let mut memory = Recycled::new(pieces.iter().map(|piece| piece.size).sum())?;
        let mut next = memory.as_mut().as_mut_ptr();
        let mut transfer = Transfer::new(Vec::new(), memory);
        for Matched { size, mut handle, .. } in pieces {
            let mut request = 0;
            // SAFETY: the pieces add up to the block, which the transfer keeps until MPI is done.
            unsafe {
                call!(
                    self.library,
                    MPI_Imrecv(next.cast(), count(size)?, self.byte, &mut handle, &mut request)
                )?;
                next = next.add(size);
            }
            transfer.requests.push(request);
        }
        Ok(transfer)
    }

    /// Its memory is the operand, and the result.
    pub(super) fn start_collective(
        &self,
        Communicator(communicator): Communicator,
        collective: Collective,
        (operand, mut result): (Bytes, MessageBuffer),
    ) -> Result<Transfer<(Bytes, MessageBuffer)>> {
        let (library, byte, mut members, mut request) = (&self.library, self.byte, 0, 0);
        // SAFETY: the pointer is to a local.
        unsafe { call!(library, MPI_Comm_size(communicator, &mut members)) }?;
        let (buffer, width, members) = ((*result).as_mut(), collective.width(), members as usize);
        let (from, to) = (operand.as_ptr(), buffer.as_mut_ptr());
        require!(
            buffer.len() == collective.result_size(operand.len(), members)
                && (from.addr() | to.addr()).is_multiple_of(width),
            "the operand and the result of an {} must be aligned, and fit each other",
            collective.name()
        );
        let (from, to, part) = (from.cast(), to.cast(), count(buffer.len() / members));
        // SAFETY: each block has what the counts add up to, and the transfer keeps both untouched
        // until MPI is done.
        unsafe {
            match collective {
                Collective::AllReduce(Reduction { op, datatype, .. }) => {
                    let (op, datatype) = (library.handle(op)?, library.handle(datatype)?);
                    let all = count(buffer.len() / width)?;
                    call!(
                        library,
                        MPI_Iallreduce(from, to, all, datatype, op, communicator, &mut request)
                    )
                }
                Collective::AllGather | Collective::AllToAll => {
                    let start = match collective {
                        Collective::AllGather => library.MPI_Iallgather,
                        _ => library.MPI_Ialltoall,
                    };
                    let part = part?;
                    let status =
                        start(from, part, byte, to, part, byte, communicator, &mut request);
                    library.check(collective.name(), status)
                }
            }
        }?;
        Ok(Transfer::new(vec![request], (operand, result)))
    }

    /// The memory, once the transfer has finished. It is then spent.
    pub(super) fn poll<M>(&self, transfer: &mut Transfer<M>) -> Result<Option<M>> {
        while let Some(request) = transfer.requests.last_mut() {
            let mut finished = 0;
            // SAFETY: the request is MPI's, and is forgotten once it has finished.
            unsafe {
                call!(self.library, MPI_Test(request, &mut finished, &mut Status::default()))
            }?;
            if finished == 0 {
                return Ok(None);
            }
            transfer.requests.pop();
        }
        Ok(transfer.memory.take())
    }

    /// Whether the one who started MPI has ended it, after which any other call aborts.
    pub(super) fn has_ended(&self) -> bool {
        let mut ended = 0;
        // SAFETY: it may be called at any time.
        unsafe { (self.library.MPI_Finalized)(&mut ended) };
        ended != 0
    }

    /// Blocks until every process has called it. Only an exiting process may.
    pub(super) fn end(&self) -> Result<()> {
        // SAFETY: it takes no arguments.
        unsafe { call!(self.library, MPI_Finalize()) }
    }
}

pub(super) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the plugin is never unloaded, so the handler outlives the registration.
    unsafe { libc::atexit(handler) };
}

/// For use within an exit handler, where `exit` must not be called again.
pub(super) fn exit_now(status: c_int) -> ! {
    // SAFETY: a null stream means all of them.
    unsafe {
        libc::fflush(ptr::null_mut());
        libc::_exit(status)
    }
}
