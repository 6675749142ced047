//! The dozen functions of the MPI 5 standard ABI that the transport uses, behind a safe interface.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;

use bytes::Bytes;

use crate::{Code, Error, Result, host_memory};

/// In the standard ABI every handle is the size of a pointer, and the predefined ones are constants.
type Handle = usize;

const ABI_MAJOR: c_int = 1;
const COMM_WORLD: Handle = 0x101;
const ERRORS_RETURN: Handle = 0x143;
const BYTE: Handle = 0x247;
const ANY_SOURCE: c_int = -1;
const ANY_TAG: c_int = -2;
const THREAD_MULTIPLE: c_int = 4096;
const MAX_ERROR_STRING: usize = 512;

#[repr(C)]
#[derive(Default)]
struct Status {
    source: c_int,
    tag: c_int,
    rest: [c_int; 6],
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Library {
            $($name: unsafe extern "C" fn($($parameter),*) -> c_int,)*
        }

        impl Library {
            /// # Safety
            ///
            /// Any of these symbols that `library` has are MPI's.
            unsafe fn bind(library: &libloading::Library) -> Result<Self, &'static str> {
                // SAFETY: passed on from the caller.
                Ok(Self { $($name: *unsafe { library.get(stringify!($name)) }.map_err(|_| stringify!($name))?,)* })
            }
        }
    };
}

functions! {
    MPI_Abi_get_version(*mut c_int, *mut c_int);
    MPI_Initialized(*mut c_int);
    MPI_Init_thread(*mut c_int, *mut *mut *mut c_char, c_int, *mut c_int);
    MPI_Query_thread(*mut c_int);
    MPI_Finalized(*mut c_int);
    MPI_Finalize();
    MPI_Error_string(c_int, *mut c_char, *mut c_int);
    MPI_Comm_dup(Handle, *mut Handle);
    MPI_Comm_set_errhandler(Handle, Handle);
    MPI_Comm_rank(Handle, *mut c_int);
    MPI_Comm_size(Handle, *mut c_int);
    MPI_Isend_c(*const c_void, i64, Handle, c_int, c_int, Handle, *mut Handle);
    MPI_Improbe(c_int, c_int, Handle, *mut c_int, *mut Handle, *mut Status);
    MPI_Get_count_c(*const Status, Handle, *mut i64);
    MPI_Imrecv_c(*mut c_void, i64, Handle, *mut Handle, *mut Handle);
    MPI_Test(*mut Handle, *mut c_int, *mut Status);
}

/// Calls an MPI function and turns its status into a result.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr),*)) => {
        $library.check(stringify!($name), ($library.$name)($($argument),*))
    };
}

/// A started MPI, with a communicator of our own.
pub(super) struct Session {
    library: Library,
    communicator: Handle,
    pub(super) rank: usize,
    pub(super) size: usize,
    /// Otherwise someone else in this process started MPI, and will end it.
    pub(super) is_ours: bool,
}

/// A send or receive in progress. Dropped unfinished, it leaks its bytes, which MPI may still use.
pub(super) struct Transfer<B> {
    request: Handle,
    bytes: ManuallyDrop<B>,
}

pub(super) struct Arrival {
    pub(super) rank: usize,
    pub(super) tag: i32,
    pub(super) transfer: Transfer<Vec<u8>>,
}

impl Library {
    /// The error finishes the sentence "... needs an MPI library, and".
    pub(super) fn open(path: &str) -> Result<Self, String> {
        // SAFETY: the user names this library as an MPI.
        let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("{path} did not load ({cause})")
        })?;
        // SAFETY: as above. The library is never unloaded.
        let functions = unsafe { Self::bind(&ManuallyDrop::new(library)) };
        let functions = functions.map_err(|missing| format!("{path} has no {missing}"))?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it may be called before MPI starts.
        unsafe { (functions.MPI_Abi_get_version)(&mut major, &mut minor) };
        match major {
            ABI_MAJOR => Ok(functions),
            _ => Err(format!("{path} has another ABI (version {major}.{minor})")),
        }
    }

    /// Blocks until every process has called it.
    pub(super) fn start(self) -> Result<Session> {
        let (mut started, mut threading, mut communicator, mut rank, mut size) = (0, 0, 0, 0, 0);
        // SAFETY: every pointer is to a local of the right type.
        unsafe {
            call!(self, MPI_Initialized(&mut started))?;
            if started == 0 {
                call!(
                    self,
                    MPI_Init_thread(
                        ptr::null_mut(),
                        ptr::null_mut(),
                        THREAD_MULTIPLE,
                        &mut threading
                    )
                )?;
            } else {
                call!(self, MPI_Query_thread(&mut threading))?;
                if threading < THREAD_MULTIPLE {
                    let message = "MPI was started in this process without MPI_THREAD_MULTIPLE";
                    return Err(Error::failed_precondition(message));
                }
            }
            call!(self, MPI_Comm_dup(COMM_WORLD, &mut communicator))?;
            call!(self, MPI_Comm_set_errhandler(communicator, ERRORS_RETURN))?;
            call!(self, MPI_Comm_rank(communicator, &mut rank))?;
            call!(self, MPI_Comm_size(communicator, &mut size))?;
        }
        let (rank, size) = (rank as usize, size as usize);
        Ok(Session { library: self, communicator, rank, size, is_ours: started == 0 })
    }

    fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let (mut text, mut length) = ([0_u8; MAX_ERROR_STRING], 0);
        // SAFETY: `text` has the room that the ABI asks for.
        unsafe { (self.MPI_Error_string)(status, text.as_mut_ptr().cast(), &mut length) };
        let text = String::from_utf8_lossy(text.get(..length as usize).unwrap_or_default());
        Err(Error::new(Code::Unavailable, format_args!("{function} failed: {text}")))
    }
}

impl Session {
    pub(super) fn send(&self, rank: usize, tag: i32, bytes: Bytes) -> Result<Transfer<Bytes>> {
        let (start, size, mut request) = (bytes.as_ptr().cast(), bytes.len() as i64, 0);
        // SAFETY: the transfer keeps the bytes until MPI is done with them.
        unsafe {
            call!(
                self.library,
                MPI_Isend_c(start, size, BYTE, rank as c_int, tag, self.communicator, &mut request)
            )
        }?;
        Ok(Transfer { request, bytes: ManuallyDrop::new(bytes) })
    }

    /// Starts to receive the next message, if one is waiting.
    pub(super) fn accept(&self) -> Result<Option<Arrival>> {
        let (mut found, mut message, mut size, mut request) = (0, 0, 0, 0);
        let mut status = Status::default();
        // SAFETY: every pointer is to a local, or to the bytes that the transfer keeps.
        let bytes = unsafe {
            call!(
                self.library,
                MPI_Improbe(
                    ANY_SOURCE,
                    ANY_TAG,
                    self.communicator,
                    &mut found,
                    &mut message,
                    &mut status
                )
            )?;
            if found == 0 {
                return Ok(None);
            }
            call!(self.library, MPI_Get_count_c(&status, BYTE, &mut size))?;
            let mut bytes = host_memory::zeroed(size as usize)?;
            call!(
                self.library,
                MPI_Imrecv_c(bytes.as_mut_ptr().cast(), size, BYTE, &mut message, &mut request)
            )?;
            bytes
        };
        let transfer = Transfer { request, bytes: ManuallyDrop::new(bytes) };
        Ok(Some(Arrival { rank: status.source as usize, tag: status.tag, transfer }))
    }

    /// The bytes, once the transfer has finished. It is then spent.
    pub(super) fn poll<B: Default>(&self, transfer: &mut Transfer<B>) -> Result<Option<B>> {
        let mut finished = 0;
        // SAFETY: the request is MPI's, which replaces it by a null request once it has finished.
        unsafe {
            call!(self.library, MPI_Test(&mut transfer.request, &mut finished, ptr::null_mut()))
        }?;
        Ok((finished != 0).then(|| std::mem::take(&mut *transfer.bytes)))
    }

    /// Whether the one who started MPI has ended it, after which any other call aborts.
    pub(super) fn has_ended(&self) -> bool {
        let mut ended = 0;
        // SAFETY: it may be called at any time.
        unsafe { (self.library.MPI_Finalized)(&mut ended) };
        ended != 0
    }

    /// Blocks until every process has called it.
    pub(super) fn end(self) -> Result<()> {
        // SAFETY: `self` is used up, so no call follows.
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
