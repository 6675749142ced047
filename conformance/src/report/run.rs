//! The results of a whole run, and its verdict.

use std::collections::BTreeMap;

use serde::Serialize;

use super::baseline::Baseline;
use super::json::FORMAT;
use super::plugin::{Plugin, Unusable};
use super::record::Record;
use super::status::Status;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Conforms,
    /// Every failure is in the baseline.
    KnownFailures,
    DoesNotConform,
    CannotLoad,
    NoDevice,
}

impl Verdict {
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Conforms | Self::KnownFailures => 0,
            Self::DoesNotConform => 1,
            Self::CannotLoad | Self::NoDevice => 2,
        }
    }
}

#[derive(Serialize)]
pub struct Report {
    format: u32,
    pub(super) harness: &'static str,
    pub verdict: Verdict,
    /// The verdict in words.
    pub(super) summary: String,
    pub(super) counts: BTreeMap<Status, usize>,
    pub(super) seconds: f64,
    pub(super) plugin: Plugin,
    /// The checks that the baseline lists as failures and that now pass.
    pub(super) fixed: Vec<String>,
    pub(super) checks: Vec<Record>,
}

impl Report {
    pub fn new(
        plugin: Plugin,
        unusable: Option<Unusable>,
        mut checks: Vec<Record>,
        baseline: &Baseline,
        seconds: f64,
    ) -> Self {
        let mut counts = BTreeMap::new();
        let mut fixed = Vec::new();
        for record in &mut checks {
            *counts.entry(record.status).or_default() += 1;
            let listed = baseline.lists(&record.id);
            record.known = listed && record.status.is_failure();
            fixed.extend((listed && record.status == Status::Pass).then(|| record.id.clone()));
        }
        let new = checks.iter().filter(|record| record.is_new_failure()).count();
        let known = checks.iter().filter(|record| record.known).count();
        let total = checks.len();
        let (verdict, summary) = match (&unusable, new, known) {
            (Some(why @ Unusable::CannotLoad(_)), ..) => (Verdict::CannotLoad, why.to_string()),
            (Some(why @ Unusable::NoDevice(_)), ..) => (Verdict::NoDevice, why.to_string()),
            (None, 0, 0) => {
                (Verdict::Conforms, format!("The plugin conforms: none of {total} checks failed."))
            }
            (None, 0, _) => {
                (Verdict::KnownFailures, format!("No new failure; the baseline excuses {known}."))
            }
            (None, _, 0) => (
                Verdict::DoesNotConform,
                format!("The plugin does not conform: {new} of {total} checks failed."),
            ),
            (None, ..) => (
                Verdict::DoesNotConform,
                format!("New failures: {new}; the baseline excuses {known} more."),
            ),
        };
        let summary = summary + &fallback_sentence(&checks).unwrap_or_default();
        let harness = env!("CARGO_PKG_VERSION");
        Self { format: FORMAT, harness, verdict, summary, counts, seconds, plugin, fixed, checks }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys") + "\n"
    }
}

fn fallback_sentence(checks: &[Record]) -> Option<String> {
    let passed =
        checks.iter().filter(|record| record.status == Status::Pass && record.fell_back.is_some());
    let (all, on_host) =
        (passed.clone().count(), passed.filter(|record| record.passed_on_the_host()).count());
    (all > 0).then(|| format!(" Of {all} programs that passed, {} ran wholly on the device and {on_host} fell back to the host.", all - on_host))
}
