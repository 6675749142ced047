//! The one error type of the crate.

use std::fmt;

use crate::location::Location;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an invalid-program error with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program is malformed or breaks a rule of StableHLO.
    Invalid,
    /// The program may be valid, but uses something that is not implemented.
    Unsupported,
    /// A constant could not be allocated.
    OutOfMemory,
}

/// What is wrong with a program, and where.
///
/// ```
/// use stablehlo_ir::{Error, Location};
///
/// let error = Error::invalid("the operands differ in shape")
///     .in_op("stablehlo.add")
///     .at(&Location::position("model.py", 12, 4));
/// assert_eq!(error.to_string(), "stablehlo.add at model.py:12:4: the operands differ in shape");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    op: Option<String>,
    location: Location,
}

impl Error {
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, message, op: None, location: Location::unknown() }))
    }

    /// An error of kind [`ErrorKind::Invalid`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message.into())
    }

    /// An error of kind [`ErrorKind::Unsupported`].
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message.into())
    }

    pub(crate) fn out_of_memory(bytes: usize) -> Self {
        Self::new(ErrorKind::OutOfMemory, format!("cannot allocate {bytes} bytes for constants"))
    }

    /// Names the op at fault, unless one nested in it is named already.
    #[must_use]
    pub fn in_op(mut self, name: &str) -> Self {
        self.0.op.get_or_insert_with(|| name.to_owned());
        self
    }

    /// Sets the source location, unless the error has one already.
    #[must_use]
    pub fn at(mut self, location: &Location) -> Self {
        if self.0.location.is_unknown() {
            self.0.location = location.clone();
        }
        self
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the op and the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The name of the op at fault.
    pub fn op(&self) -> Option<&str> {
        self.0.op.as_deref()
    }

    /// Where the fault is; it may be unknown.
    pub fn location(&self) -> &Location {
        &self.0.location
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, op, location, .. } = &*self.0;
        match (op, location.is_unknown()) {
            (Some(op), false) => write!(f, "{op} at {location}: {message}"),
            (Some(op), true) => write!(f, "{op}: {message}"),
            (None, false) => write!(f, "{location}: {message}"),
            (None, true) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}
