//! How a check ended, in one word.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Crash,
    Timeout,
    Fail,
    Warn,
    Unsupported,
    Skip,
    Pass,
}

impl Status {
    /// Whether the plugin does not conform.
    pub fn is_failure(self) -> bool {
        self <= Self::Fail
    }

    /// Whether a rule was broken, if only advice.
    pub fn is_problem(self) -> bool {
        self <= Self::Warn
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
