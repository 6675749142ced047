//! The error that a backend returns and a host sees.

use std::fmt;
use std::sync::Arc;

/// The result of anything that can fail in a plugin.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $number:literal $name:literal,)*) => {
        /// The kind of an [`Error`]. Hosts show its name before the message.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant = $number,)*
        }

        impl Code {
            /// A number that PJRT does not define gives `Unknown`.
            pub(crate) fn from_number(number: u32) -> Self {
                match number {
                    $($number => Self::$variant,)*
                    _ => Self::Unknown,
                }
            }
        }

        impl fmt::Display for Code {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $name,)* })
            }
        }
    };
}

codes! {
    /// The work was called off.
    Cancelled = 1 "CANCELLED",
    /// No other code fits.
    Unknown = 2 "UNKNOWN",
    /// The program or an argument is wrong, on any backend.
    InvalidArgument = 3 "INVALID_ARGUMENT",
    /// Something took longer than allowed.
    DeadlineExceeded = 4 "DEADLINE_EXCEEDED",
    /// Something named does not exist.
    NotFound = 5 "NOT_FOUND",
    /// Something to be made exists already.
    AlreadyExists = 6 "ALREADY_EXISTS",
    /// The process may not do this.
    PermissionDenied = 7 "PERMISSION_DENIED",
    /// Memory or another resource ran out.
    ResourceExhausted = 8 "RESOURCE_EXHAUSTED",
    /// The call is valid, but not in this state; for instance, there is no hardware.
    FailedPrecondition = 9 "FAILED_PRECONDITION",
    /// The work was given up because other work failed.
    Aborted = 10 "ABORTED",
    /// An offset lies past the end.
    OutOfRange = 11 "OUT_OF_RANGE",
    /// The request is valid, but this backend cannot do it.
    Unimplemented = 12 "UNIMPLEMENTED",
    /// A bug in the backend or the SDK.
    Internal = 13 "INTERNAL",
    /// A device or peer cannot be reached.
    Unavailable = 14 "UNAVAILABLE",
    /// Stored data is damaged.
    DataLoss = 15 "DATA_LOSS",
    /// The process has no valid credentials.
    Unauthenticated = 16 "UNAUTHENTICATED",
}

/// A [`Code`] and a message for the user. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Arc<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    code: Code,
    message: String,
    /// Opaque pairs that a host attached and expects back.
    payloads: Vec<(String, Vec<u8>)>,
}

impl Error {
    /// An error of any kind.
    pub fn new(code: Code, message: impl fmt::Display) -> Self {
        Self(Arc::new(Details { code, message: message.to_string(), payloads: Vec::new() }))
    }

    /// An error with [`Code::InvalidArgument`].
    pub fn invalid_argument(message: impl fmt::Display) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    /// An error with [`Code::FailedPrecondition`].
    pub fn failed_precondition(message: impl fmt::Display) -> Self {
        Self::new(Code::FailedPrecondition, message)
    }

    /// An error with [`Code::ResourceExhausted`].
    pub fn resource_exhausted(message: impl fmt::Display) -> Self {
        Self::new(Code::ResourceExhausted, message)
    }

    /// An error with [`Code::Unimplemented`].
    pub fn unimplemented(message: impl fmt::Display) -> Self {
        Self::new(Code::Unimplemented, message)
    }

    /// An error with [`Code::Internal`].
    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(Code::Internal, message)
    }

    /// The kind of the error.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The message, without the code.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The same error, with `context` and a colon before its message.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        let details = Arc::make_mut(&mut self.0);
        details.message = format!("{context}: {}", details.message);
        self
    }

    pub(crate) fn with_payloads(mut self, payloads: Vec<(String, Vec<u8>)>) -> Self {
        Arc::make_mut(&mut self.0).payloads = payloads;
        self
    }

    pub(crate) fn payloads(&self) -> &[(String, Vec<u8>)] {
        &self.0.payloads
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.message())
    }
}

impl std::error::Error for Error {}

impl From<stablehlo_ir::Error> for Error {
    fn from(error: stablehlo_ir::Error) -> Self {
        match error.kind() {
            stablehlo_ir::ErrorKind::Unsupported => Self::unimplemented(error),
            stablehlo_ir::ErrorKind::OutOfMemory => Self::new(Code::ResourceExhausted, error),
            _ => Self::invalid_argument(error),
        }
    }
}

/// Returns an INVALID_ARGUMENT with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::invalid_argument(format_args!($($message)+)));
        }
    };
}
pub(crate) use require;
