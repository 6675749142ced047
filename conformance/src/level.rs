//! Who asks for a rule.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// Who asks for a rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "level", content = "source", rename_all = "snake_case")]
pub enum Level {
    /// The named specification requires it.
    Required(String),
    /// The named host relies on it.
    Host(String),
    /// Breaking it only warns.
    Advice,
}

impl Level {
    pub fn header() -> Self {
        Self::Required("the PJRT header".into())
    }

    pub fn stablehlo() -> Self {
        Self::Required("the StableHLO specification".into())
    }
}

impl Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Required(source) => write!(f, "required by {source}"),
            Self::Host(host) => write!(f, "relied on by {host}"),
            Self::Advice => write!(f, "advice"),
        }
    }
}
