//! Errors, the plugin's and our own.

use std::ffi::c_char;
use std::fmt;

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
