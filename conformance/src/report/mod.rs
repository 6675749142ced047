//! The results of a run, and the forms in which they are read and written.

mod baseline;
mod causes;
mod diff;
mod html;
mod junit;
mod terminal;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::baseline::Baseline;
pub use self::diff::Diff;
use crate::check::{Check, Failure, Level};
use crate::describe;

/// The version of the JSON report.
const FORMAT: u32 = 1;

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

/// The result of one check.
#[derive(Serialize)]
pub struct Record {
    pub id: String,
    pub status: Status,
    #[serde(flatten)]
    pub level: Level,
    pub rule: String,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// The call that was in progress when the process died.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The end of what the plugin printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The command that runs this check alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<String>,
    /// Whether the baseline excuses this failure.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub known: bool,
}

impl Record {
    pub fn new(check: &Check, status: Status, message: Option<String>) -> Self {
        let only_advice = status.is_failure() && check.level == Level::Advice;
        Self {
            id: check.id.clone(),
            status: if only_advice { Status::Warn } else { status },
            level: check.level.clone(),
            rule: check.rule.clone(),
            seconds: 0.0,
            message: message.as_deref().map(excerpt),
            expected: None,
            actual: None,
            call: None,
            output: None,
            note: None,
            repeat: None,
            reproducer: None,
            known: false,
        }
    }

    pub fn failed(check: &Check, status: Status, failure: Failure, output: String) -> Self {
        let (expected, actual) =
            failure.mismatch.unwrap_or_else(|| (check.rule.clone(), failure.message.clone()));
        Self {
            expected: Some(excerpt(&expected)),
            actual: Some(excerpt(&actual)),
            output: Some(excerpt(output.trim_end())).filter(|output| !output.is_empty()),
            ..Self::new(check, status, Some(failure.message))
        }
    }

    pub fn is_new_failure(&self) -> bool {
        self.status.is_failure() && !self.known
    }

    /// The rule and how it was broken, a labelled line for each part.
    pub fn explanation(&self) -> String {
        let rule = Some(format!("{} ({})", self.rule, self.level));
        let says_more = self.actual != self.message;
        let parts = [
            (if says_more { "rule" } else { "expected" }, &rule),
            (if says_more { "problem" } else { "actual" }, &self.message),
            ("expected", if says_more { &self.expected } else { &None }),
            ("actual", if says_more { &self.actual } else { &None }),
            ("output", &self.output),
            ("program", &self.reproducer),
            ("repeat", &self.repeat),
        ];
        let line = |(label, text): (&str, &Option<String>)| {
            Some(format!(
                "{label:<9} {}\n",
                text.as_ref()?.trim_end().replace('\n', "\n          ")
            ))
        };
        parts.into_iter().filter_map(line).collect()
    }
}

/// The first two parts of an id, such as `op.add`.
pub fn family(id: &str) -> &str {
    id.match_indices('.').nth(1).map_or(id, |(end, _)| &id[..end])
}

/// A plugin's text with its control characters spelled out, which no terminal or parser acts on.
pub fn printable(text: &str) -> String {
    let is_plain = |c: char| {
        matches!(c, '\n' | '\t') || !(c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'))
    };
    let mut plain = String::new();
    text.chars()
        .for_each(|c| if is_plain(c) { plain.push(c) } else { plain.extend(c.escape_default()) });
    plain
}

/// The start and end of a plugin's text, made printable.
fn excerpt(text: &str) -> String {
    const END: usize = 1000;
    if text.len() <= 3 * END {
        return printable(text);
    }
    let (start, end) = (text.floor_char_boundary(END), text.ceil_char_boundary(text.len() - END));
    printable(&format!("{}\n[{} bytes left out]\n{}", &text[..start], end - start, &text[end..]))
}

/// The plugin that was tested.
#[derive(Default, Serialize)]
pub struct Plugin {
    /// What the user named.
    pub path: String,
    /// The library's place in the wheel or folder that was named.
    pub inner_path: Option<String>,
    pub library: Option<describe::Library>,
    pub platform: Option<describe::Platform>,
}

impl fmt::Display for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let inner = self.inner_path.as_ref().map(|path| format!("library     {path}\n"));
        let library = self.library.as_ref().map(ToString::to_string);
        let platform = self.platform.as_ref().map(ToString::to_string);
        let details: String = [inner, library, platform].into_iter().flatten().collect();
        f.write_str(&printable(&format!("plugin      {}\n{details}", self.path)))
    }
}

/// Why a plugin cannot be judged on this machine.
#[derive(Clone)]
pub enum Unusable {
    CannotLoad(String),
    NoDevice(String),
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::CannotLoad(reason) => write!(f, "The plugin cannot load: {}", excerpt(reason)),
            Self::NoDevice(reason) => {
                write!(
                    f,
                    "The plugin loads, but has no device on this machine: {}",
                    excerpt(reason)
                )
            }
        }
    }
}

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
    harness: &'static str,
    pub verdict: Verdict,
    /// The verdict as a sentence.
    summary: String,
    counts: BTreeMap<Status, usize>,
    seconds: f64,
    plugin: Plugin,
    /// The checks that the baseline lists as failures and that now pass.
    fixed: Vec<String>,
    checks: Vec<Record>,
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
        let harness = env!("CARGO_PKG_VERSION");
        Self { format: FORMAT, harness, verdict, summary, counts, seconds, plugin, fixed, checks }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys") + "\n"
    }
}
