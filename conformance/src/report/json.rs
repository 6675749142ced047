//! The version of the JSON report, and reading one back.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::status::Status;

pub const FORMAT: u32 = 1;

/// The status of each check.
pub fn parse_report(text: &str) -> Result<BTreeMap<String, Status>> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    #[derive(Deserialize)]
    struct Body {
        checks: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        id: String,
        status: Status,
    }
    let Head { format } =
        serde_json::from_str(text).context("it is not a report of `run --json`")?;
    ensure!(format == FORMAT, "it has format {format}, and this harness reads format {FORMAT}");
    let Body { checks } = serde_json::from_str(text)?;
    Ok(checks.into_iter().map(|entry| (entry.id, entry.status)).collect())
}
