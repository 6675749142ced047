//! Where an op came from.

use std::fmt;
use std::sync::Arc;

/// The source of an op: a position in a file, the name that the framework gave it, both or neither.
///
/// Of a call stack only the innermost frame is kept. Cloning is cheap.
///
/// ```
/// use stablehlo_ir::Location;
///
/// let location = Location::position("model.py", 12, 4).named("jit(f)/mul");
/// assert_eq!(location.to_string(), "model.py:12:4 (jit(f)/mul)");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    name: Option<Arc<str>>,
    file: Option<Arc<str>>,
    line: u32,
    column: u32,
}

impl Location {
    /// A location that says nothing.
    pub fn unknown() -> Self {
        Self::default()
    }

    /// A position in a file.
    pub fn position(file: impl Into<Arc<str>>, line: u32, column: u32) -> Self {
        Self { name: None, file: Some(file.into()), line, column }
    }

    /// The same position under a name, such as JAX's `jit(f)/mul`.
    #[must_use]
    pub fn named(self, name: impl Into<Arc<str>>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// This location, with the name or position that it lacks taken from `other`.
    #[must_use]
    pub fn or(self, other: &Self) -> Self {
        let name = self.name.clone().or_else(|| other.name.clone());
        Self { name, ..if self.file.is_some() { self } else { other.clone() } }
    }

    /// Whether there is neither a name nor a position.
    pub fn is_unknown(&self) -> bool {
        self.name.is_none() && self.file.is_none()
    }

    /// The name that the framework gave the op.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The file, if there is a position.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The line, or 0 without a position.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column, or 0 without a position.
    pub fn column(&self) -> u32 {
        self.column
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, file, line, column } = self;
        match (file, name) {
            (Some(file), Some(name)) => write!(f, "{file}:{line}:{column} ({name})"),
            (Some(file), None) => write!(f, "{file}:{line}:{column}"),
            (None, Some(name)) => f.write_str(name),
            (None, None) => f.write_str("an unknown location"),
        }
    }
}
