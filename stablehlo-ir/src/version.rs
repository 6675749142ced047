//! Versions of StableHLO.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// A version of StableHLO, such as 1.24.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version([u32; 3]);

impl Version {
    /// The oldest version that can be read and written.
    pub const MINIMUM: Self = Self::new(0, 9, 0);
    /// The newest version whose ops are all known.
    pub const CURRENT: Self = Self::new(1, 24, 0);

    /// The version `major.minor.patch`.
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self([major, minor, patch])
    }

    /// The major, minor and patch numbers.
    pub const fn parts(self) -> [u32; 3] {
        self.0
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts: Option<Vec<u32>> = text.split('.').map(|part| part.parse().ok()).collect();
        parts
            .and_then(|parts| parts.try_into().ok())
            .map(Self)
            .ok_or_else(|| Error::invalid(format!("`{text}` is not a version of the form 1.24.0")))
    }
}
