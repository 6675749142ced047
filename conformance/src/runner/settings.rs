//! What the user chose for a run.

use std::path::PathBuf;
use std::time::Duration;

use crate::host::NamedValues;
use crate::program::Encoding;

#[derive(Default)]
pub struct Settings {
    pub library: PathBuf,
    pub options: NamedValues,
    pub encoding: Encoding,
    pub timeout: Duration,
    pub jobs: usize,
    pub in_process: bool,
    pub python: Option<PathBuf>,
    /// The folder for the programs of failed checks.
    pub reproducers: Option<PathBuf>,
}
