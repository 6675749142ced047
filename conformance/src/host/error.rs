//! Errors, the plugin's and our own.

use std::ffi::{c_char, c_void};
use std::fmt;

use pjrt_abi::*;

use super::Api;
use super::api::read_prefix;
use super::call::{list, required};

pub use pjrt_abi::PJRT_Error_Code as Code;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The plugin reported an error, from the slot itself or through its event.
    #[error("{slot} failed with {status}")]
    Plugin { slot: &'static str, status: Status },
    #[error("the plugin has no {0}")]
    Missing(&'static str),
    /// The plugin claimed success and broke the C API's rules.
    #[error("{0}")]
    Broken(String),
    /// The call was not made, for this reason.
    #[error("{0}")]
    Avoided(String),
}

impl Error {
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Plugin { status, .. } => Some(status.code),
            _ => None,
        }
    }

    /// Whether the plugin simply lacks the feature.
    pub fn is_unsupported(&self) -> bool {
        matches!(self, Self::Missing(_)) || self.code() == Some(Code::UNIMPLEMENTED)
    }
}

/// The contents of a `PJRT_Error`.
#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub code: Code,
    pub message: String,
}

impl Status {
    /// An error for the host to inject.
    pub fn planted() -> Self {
        Self { code: Code::DATA_LOSS, message: "planted by the harness".into() }
    }

    /// The code, message and length with which the C API takes an outcome.
    pub(super) fn fields(outcome: Option<&Self>) -> (Code, *const c_char, usize) {
        let (code, message) =
            outcome.map_or((Code::OK, ""), |status| (status.code, &status.message));
        (code, message.as_ptr().cast(), message.len())
    }

    /// The name of an error code, if the header has it.
    pub fn code_name(code: Code) -> Option<&'static str> {
        const NAMES: &str = "OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND \
            ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED \
            OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED";
        NAMES.split(' ').nth(code.0 as usize)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match Self::code_name(self.code) {
            Some(name) => write!(f, "{name}: {}", self.message),
            None => write!(f, "code {}: {}", self.code.0, self.message),
        }
    }
}

/// An error object that has not been read yet.
pub struct ErrorObject<'a> {
    pub(super) api: &'a Api,
    pub(super) raw: *mut PJRT_Error,
}

impl ErrorObject<'_> {
    pub fn address(&self) -> usize {
        self.raw.addr()
    }

    pub fn status(&self) -> Result<Status> {
        let api = self.api;
        let text = call!(api, PJRT_Error_Message { error: self.raw } => message_size)?;
        // Reading an error of this slot would call it again, without end.
        let mut args = PJRT_Error_GetCode_Args { error: self.raw, ..Versioned::new() };
        let outputs = [("code", super::call::span(&args, &args.code))];
        let failure;
        (args, failure) =
            api.call_raw("PJRT_Error_GetCode", api.table.PJRT_Error_GetCode, args, &outputs)?;
        api.probe.answered("PJRT_Error_GetCode", (!failure.is_null()).then_some(Code::UNKNOWN));
        if !failure.is_null() {
            return Err(Error::Broken("PJRT_Error_GetCode itself returned an error".into()));
        }
        // SAFETY: the message lives as long as the error, even after other calls on it.
        let message = unsafe { lossy("PJRT_Error_Message", text.message, text.message_size) }?;
        Ok(Status { code: args.code, message })
    }

    /// The status as the error's own function table gives it.
    pub fn status_by_table(&self) -> Result<Status> {
        const NAME: &str = "the function table of PJRT_Error";
        // SAFETY: the caller has seen from the plugin's version that errors start with a table.
        let table = unsafe { (*self.raw).vtable };
        required("PJRT_Error", "function table", (!table.is_null()).then_some(()))?;
        // SAFETY: the table starts with its size.
        let table = unsafe { read_prefix(table) };
        required(NAME, "destroy", table.destroy)?;
        required(NAME, "for_each_payload", table.for_each_payload)?;
        let get_code = required(NAME, "get_code", table.get_code)?;
        let get_message = required(NAME, "message", table.message)?;
        // SAFETY: the functions belong to this live error, as does the message.
        self.api.outside_table(NAME, || unsafe {
            let (mut start, mut size) = (std::ptr::null(), 0);
            get_message(self.raw, &mut start, &mut size);
            Ok(Status { code: get_code(self.raw), message: lossy(NAME, start, size)? })
        })?
    }

    pub fn payloads(&self) -> Result<Vec<(String, String)>> {
        type Payloads = Vec<Result<(String, String)>>;
        unsafe extern "C" fn visit(
            key: *const c_char,
            key_size: usize,
            value: *const c_char,
            value_size: usize,
            payloads: *mut c_void,
        ) {
            const NAME: &str = "PJRT_Error_ForEachPayload";
            // SAFETY: the strings live during the visit, and `payloads` is the list below.
            unsafe {
                let pair = lossy(NAME, key, key_size)
                    .and_then(|key| Ok((key, lossy(NAME, value, value_size)?)));
                (*payloads.cast::<Payloads>()).push(pair);
            }
        }
        let mut payloads = Payloads::new();
        call!(
            self.api,
            PJRT_Error_ForEachPayload {
                error: self.raw,
                visitor: Some(visit),
                user_arg: (&raw mut payloads).cast(),
            }
        )?;
        payloads.into_iter().collect()
    }
}

impl Drop for ErrorObject<'_> {
    fn drop(&mut self) {
        _ = call!(self.api, PJRT_Error_Destroy { error: self.raw });
    }
}

/// # Safety
/// As for [`list`].
unsafe fn lossy(source: &str, start: *const c_char, size: usize) -> Result<String> {
    // SAFETY: passed on to the caller.
    let bytes = unsafe { list(source, start.cast::<u8>(), size) }?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Api {
    /// Reads and frees an error, if there is one.
    ///
    /// # Safety
    /// `raw` must be null or an error that the caller owns.
    pub(super) unsafe fn take_error(&self, slot: &'static str, raw: *mut PJRT_Error) -> Result<()> {
        if raw.is_null() {
            return Ok(());
        }
        Err(Error::Plugin { slot, status: ErrorObject { api: self, raw }.status()? })
    }
}
