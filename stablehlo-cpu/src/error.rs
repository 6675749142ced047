//! What can go wrong in preparing or running a program.

use std::fmt;

/// An error of any type, as an [`Environment`](crate::Environment) returns it.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The result of the fallible functions of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program, or a value given to it, breaks a rule.
    Invalid,
    /// The program is valid, but uses something that this crate does not run.
    Unsupported,
    /// A tensor could not be allocated.
    OutOfMemory,
    /// The [`Environment`](crate::Environment) failed; see [`Error::into_environment_error`].
    Environment,
}

/// A failure, with the op that it happened in.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    cause: BoxError,
    op: Option<String>,
}

impl Error {
    fn new(kind: ErrorKind, cause: BoxError) -> Self {
        Self(Box::new(Details { kind, cause, op: None }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message.into().into())
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message.into().into())
    }

    pub(crate) fn out_of_memory(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::OutOfMemory, format!("cannot allocate {what}").into())
    }

    pub(crate) fn environment(cause: BoxError) -> Self {
        Self::new(ErrorKind::Environment, cause)
    }

    /// Names the op at fault, unless one nested in it is named already.
    pub(crate) fn in_op(mut self, describe: impl FnOnce() -> String) -> Self {
        self.0.op.get_or_insert_with(describe);
        self
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The very error that the environment returned, or `self` if it is of another kind.
    pub fn into_environment_error(self) -> Result<BoxError> {
        if self.kind() == ErrorKind::Environment { Ok(self.0.cause) } else { Err(self) }
    }
}

impl From<stablehlo_ir::Error> for Error {
    fn from(error: stablehlo_ir::Error) -> Self {
        match error.kind() {
            stablehlo_ir::ErrorKind::Unsupported => Self::unsupported(error.to_string()),
            stablehlo_ir::ErrorKind::OutOfMemory => Self::new(ErrorKind::OutOfMemory, error.into()),
            _ => Self::invalid(error.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.op {
            Some(op) => write!(f, "{op}: {}", self.0.cause),
            None => self.0.cause.fmt(f),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        (self.kind() == ErrorKind::Environment).then_some(&*self.0.cause)
    }
}
