//! What changed between two reports.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::Result;

use super::baseline::read_report;
use super::status::Status;
use super::text::printable;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Regressed,
    Fixed,
    Changed,
    Added,
    Removed,
}

pub struct Diff {
    changes: BTreeMap<Change, Vec<String>>,
    unchanged: usize,
}

impl Diff {
    pub fn between(before: &Path, after: &Path) -> Result<Self> {
        let (mut before, after) = (read_report(before)?, read_report(after)?);
        let mut diff = Self { changes: BTreeMap::new(), unchanged: 0 };
        for (id, new) in after {
            let old = before.remove(&id);
            let change = match old {
                Some(old) if old == new => {
                    diff.unchanged += 1;
                    continue;
                }
                _ if new.is_failure() && !old.is_some_and(Status::is_failure) => Change::Regressed,
                Some(Status::Pass) if new == Status::Unsupported => Change::Regressed,
                Some(old) if new == Status::Pass && old != Status::Skip => Change::Fixed,
                Some(_) => Change::Changed,
                None => Change::Added,
            };
            let old = old.map_or("absent".into(), |old| old.to_string());
            diff.changes.entry(change).or_default().push(format!("{id}: {old} -> {new}"));
        }
        for (id, old) in before {
            diff.changes.entry(Change::Removed).or_default().push(format!("{id}: {old} -> absent"));
        }
        Ok(diff)
    }

    pub fn has_regressions(&self) -> bool {
        self.changes.contains_key(&Change::Regressed)
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (change, lines) in &self.changes {
            let heading = match change {
                Change::Regressed => "Regressed",
                Change::Fixed => "Fixed",
                Change::Changed => "Otherwise changed",
                Change::Added => "Only in the second report",
                Change::Removed => "Only in the first report",
            };
            writeln!(f, "{heading} ({})", lines.len())?;
            lines.iter().try_for_each(|line| writeln!(f, "  {}", printable(line)))?;
        }
        writeln!(f, "Unchanged ({})", self.unchanged)
    }
}
