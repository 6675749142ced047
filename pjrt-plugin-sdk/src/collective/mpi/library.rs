//! Finds an MPI library, and binds the functions that we call.

#![allow(unsafe_code)]

use std::env;
use std::ffi::{c_char, c_int, c_void};
use std::path::{Path, PathBuf};

use super::abi::{Abi, Handle, Predefined, Status};
use crate::{Code, Error, Result};

/// The most that any library writes for an error, and for its version.
const MAX_ERROR_STRING: usize = 1024;
const MAX_VERSION_STRING: usize = 8192;

/// The file name of a library with the version of its ABI.
macro_rules! library_name {
    ($name:literal, $version:literal) => {
        match cfg!(target_os = "macos") {
            true => concat!($name, ".", $version, ".dylib"),
            false => concat!($name, ".so.", $version),
        }
    };
}

/// MPICH 5.0.1 numbers the standard ABI 0.
const STANDARD_NAMES: &[&str] = &[library_name!("libmpi_abi", 1), library_name!("libmpi_abi", 0)];
/// Debian renames it.
const MPICH_NAMES: &[&str] = &[library_name!("libmpi", 12), library_name!("libmpich", 12)];
const OPEN_MPI_NAMES: &[&str] = &[library_name!("libmpi", 40)];

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Library {
            pub(super) abi: Abi,
            symbols: &'static libloading::Library,
            $(pub(super) $name: unsafe extern "C" fn($($parameter),*) -> c_int,)*
        }

        impl Library {
            /// # Safety
            ///
            /// Any of these symbols that the library has are MPI's.
            unsafe fn bind(symbols: &'static libloading::Library) -> Result<Self, &'static str> {
                Ok(Self {
                    abi: Abi::Standard,
                    symbols,
                    // SAFETY: the caller guarantees that a symbol of this name is the MPI function.
                    $($name: *unsafe { symbols.get(stringify!($name)) }.map_err(|_| stringify!($name))?,)*
                })
            }
        }
    };
}

functions! {
    MPI_Get_library_version(*mut c_char, *mut c_int);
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
    MPI_Comm_group(Handle, *mut Handle);
    MPI_Group_incl(Handle, c_int, *const c_int, *mut Handle);
    MPI_Group_free(*mut Handle);
    MPI_Comm_create_group(Handle, Handle, c_int, *mut Handle);
    MPI_Bcast(*mut c_void, c_int, Handle, c_int, Handle);
    MPI_Isend(*const c_void, c_int, Handle, c_int, c_int, Handle, *mut Handle);
    MPI_Improbe(c_int, c_int, Handle, *mut c_int, *mut Handle, *mut Status);
    MPI_Get_count(*const Status, Handle, *mut c_int);
    MPI_Imrecv(*mut c_void, c_int, Handle, *mut Handle, *mut Handle);
    MPI_Iallgather(*const c_void, c_int, Handle, *mut c_void, c_int, Handle, Handle, *mut Handle);
    MPI_Ialltoall(*const c_void, c_int, Handle, *mut c_void, c_int, Handle, Handle, *mut Handle);
    MPI_Iallreduce(*const c_void, *mut c_void, c_int, Handle, Handle, Handle, *mut Handle);
    MPI_Test(*mut Handle, *mut c_int, *mut Status);
}

impl Library {
    /// Opens the library of the launcher that started this process, in the order that
    /// `docs/multi-process.md` gives. The error finishes the sentence "... needs an MPI library, and".
    pub(super) fn find() -> Result<Self, String> {
        let (first, last) = match env::var_os("OMPI_COMM_WORLD_RANK") {
            Some(_) => (&[][..], [OPEN_MPI_NAMES, STANDARD_NAMES].concat()),
            None => (STANDARD_NAMES, MPICH_NAMES.to_vec()),
        };
        let programs = env::var_os("PATH").unwrap_or_default();
        let launcher = env::split_paths(&programs).find(|folder| folder.join("mpiexec").exists());
        let beside = first
            .iter()
            .chain(&last)
            .filter_map(|name| Some(launcher.as_ref()?.join("../lib").join(name)));
        let paths = (first.iter().map(PathBuf::from))
            .chain(beside.filter(|path| path.exists()))
            .chain(last.iter().map(PathBuf::from));
        let mut failures = Vec::new();
        for path in paths {
            match Self::open(&path) {
                Ok(library) => return Ok(library),
                Err(failure) => failures.push(failure),
            }
        }
        Err(failures.join(", and "))
    }

    /// The error is as that of [`find`](Self::find).
    pub(super) fn open(path: &Path) -> Result<Self, String> {
        let name = path.display();
        // SAFETY: the user names this library as an MPI.
        let symbols = unsafe { libloading::Library::new(path) }.map_err(|error| {
            let cause =
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("{name} did not load ({cause})")
        })?;
        // SAFETY: the user names this library as an MPI, and it is never unloaded.
        let library = unsafe { Self::bind(Box::leak(Box::new(symbols))) };
        let library = library.map_err(|missing| format!("{name} has no {missing}"))?;
        let abi = library
            .detect_abi()
            .map_err(|version| format!("{name} has an unknown ABI ({version})"))?;
        tracing::debug!("opened the MPI library {name}");
        Ok(Self { abi, ..library })
    }

    /// The error is the library's own description.
    fn detect_abi(&self) -> Result<Abi, String> {
        type GetVersion = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
        let (mut major, mut minor, mut text, mut length) =
            (-1, -1, vec![0_u8; MAX_VERSION_STRING], 0);
        // SAFETY: both may be called before MPI starts, and `text` has the room that they ask for.
        unsafe {
            if let Ok(get_version) = self.symbols.get::<GetVersion>("MPI_Abi_get_version") {
                get_version(&mut major, &mut minor);
            }
            (self.MPI_Get_library_version)(text.as_mut_ptr().cast(), &mut length);
        }
        let text = String::from_utf8_lossy(text.get(..length as usize).unwrap_or_default());
        let is_mpich = ["MPICH", "MVAPICH", "Intel(R) MPI"].iter().any(|name| text.contains(name));
        match major {
            1 => Ok(Abi::Standard),
            -1 if self.address_of("ompi_mpi_comm_world").is_some() => Ok(Abi::OpenMpi),
            -1 if is_mpich => Ok(Abi::Mpich),
            _ => Err(text.lines().next().unwrap_or_default().to_owned()),
        }
    }

    fn address_of(&self, symbol: &str) -> Option<usize> {
        // SAFETY: only its address is taken.
        unsafe { self.symbols.get::<*const u8>(symbol) }
            .ok()
            .map(|address| address.expose_provenance())
    }

    pub(super) fn handle(&self, name: Predefined) -> Result<Handle> {
        let handle = self.abi.handle(name, |symbol| self.address_of(symbol));
        handle
            .ok_or_else(|| Error::failed_precondition("the MPI library lacks a predefined handle"))
    }

    pub(super) fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let (mut text, mut length) = ([0_u8; MAX_ERROR_STRING], 0);
        // SAFETY: `text` has the room that MPI asks for.
        unsafe { (self.MPI_Error_string)(status, text.as_mut_ptr().cast(), &mut length) };
        let text = String::from_utf8_lossy(text.get(..length as usize).unwrap_or_default());
        Err(Error::new(Code::Unavailable, format_args!("{function} failed: {text}")))
    }
}
