//! What a check is, and how it can end.

use std::fmt::{Debug, Display};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::checks::Case;
use crate::context::Context;
use crate::{corpus, host};

/// One rule, and the way to test it.
#[derive(Clone)]
pub struct Check {
    pub id: String,
    pub rule: String,
    pub level: Level,
    /// Whether a plugin may lack the feature. If not, "unsupported" is a failure.
    pub optional: bool,
    /// The slots, less `PJRT_`, for which this check is the model of a valid call.
    pub covers: &'static [&'static str],
    pub isolation: Isolation,
    pub task: Task,
}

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

/// Which process a check runs in.
#[derive(Clone, Copy)]
pub enum Isolation {
    /// One that other checks use too.
    Shared,
    /// A new one, in which no client exists yet.
    Own,
    /// A new one, which then exits normally; the function judges what it left.
    UntilExit(fn(&Remains) -> Outcome),
}

/// What a process left when it had exited with status 0.
pub struct Remains {
    pub stdout: String,
    pub temporary_files: Vec<PathBuf>,
}

pub type Body = Arc<dyn Fn(&Context) -> Outcome + Send + Sync>;

#[derive(Clone)]
pub enum Task {
    Code(Body),
    Case(Arc<Case>),
    Corpus(corpus::Source),
    /// A check of the JAX script, by name.
    Jax(&'static str),
}

pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a check did not pass.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stop {
    Failed(Failure),
    Unsupported(String),
    Skipped(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    /// What was expected and what came, where that says more than the rule and the message.
    pub mismatch: Option<(String, String)>,
    /// The row-major position of the first wrong element.
    #[serde(skip)]
    pub position: Option<usize>,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), mismatch: None, position: None }
    }

    pub fn mismatch(message: impl Display, expected: impl Display, actual: impl Display) -> Self {
        Self { mismatch: Some((expected.to_string(), actual.to_string())), ..Self::new(message) }
    }

    pub fn at(self, position: usize) -> Self {
        Self { position: Some(position), ..self }
    }

    /// Says which of several things the message is about.
    pub fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<host::Error> for Stop {
    fn from(error: host::Error) -> Self {
        match error {
            host::Error::Avoided(reason) => Self::Skipped(reason),
            error if error.is_unsupported() => Self::Unsupported(error.to_string()),
            error => Failure::new(error).into(),
        }
    }
}

/// Fails the check, with a formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::check::Failure::new(format!($($message)+)).into());
        }
    };
}
pub(crate) use require;

/// Fails unless `what` has the expected value.
pub fn same<A: PartialEq<E> + Debug, E: Debug>(what: &str, actual: A, expected: E) -> Outcome {
    if actual == expected {
        return Ok(());
    }
    let (expected, actual) = (format!("{expected:?}"), format!("{actual:?}"));
    Err(Failure::mismatch(format!("{what} is wrong"), expected, actual).into())
}

/// Fails unless the plugin answered `what` with an error, which it gives.
pub fn refused<T>(what: &str, result: host::Result<T>) -> Outcome<host::Status> {
    match result {
        Ok(_) => Err(Failure::mismatch(format!("{what} succeeded"), "an error", "success").into()),
        Err(host::Error::Plugin { status, .. }) => Ok(status),
        Err(other) => Err(other.into()),
    }
}

/// The result of a call that a plugin need not implement.
pub fn if_supported<T>(result: host::Result<T>) -> Outcome<Option<T>> {
    match result {
        Err(error) if error.is_unsupported() => Ok(None),
        result => Ok(Some(result?)),
    }
}

/// Collects checks whose ids share a prefix.
pub struct Suite<'a> {
    prefix: &'a str,
    checks: &'a mut Vec<Check>,
}

impl<'a> Suite<'a> {
    pub fn new(prefix: &'a str, checks: &'a mut Vec<Check>) -> Self {
        Self { prefix, checks }
    }

    /// A rule that the PJRT header states.
    pub fn header(&mut self, name: impl Display, rule: impl Display) -> Draft<'_> {
        self.draft(name, Level::header(), rule)
    }

    /// A rule that the StableHLO specification states.
    pub fn spec(&mut self, name: impl Display, rule: impl Display) -> Draft<'_> {
        self.draft(name, Level::stablehlo(), rule)
    }

    /// A rule that JAX relies on.
    pub fn jax(&mut self, name: impl Display, rule: impl Display) -> Draft<'_> {
        self.host("JAX", name, rule)
    }

    /// A rule that the named host relies on.
    pub fn host(&mut self, host: &str, name: impl Display, rule: impl Display) -> Draft<'_> {
        self.draft(name, Level::Host(host.into()), rule)
    }

    pub fn advice(&mut self, name: impl Display, rule: impl Display) -> Draft<'_> {
        self.draft(name, Level::Advice, rule).optional()
    }

    fn draft(&mut self, name: impl Display, level: Level, rule: impl Display) -> Draft<'_> {
        Draft {
            id: format!("{}.{name}", self.prefix),
            rule: rule.to_string(),
            level,
            optional: false,
            covers: &[],
            isolation: Isolation::Shared,
            checks: self.checks,
        }
    }
}

/// A check that still lacks its body.
#[must_use]
pub struct Draft<'a> {
    id: String,
    rule: String,
    level: Level,
    optional: bool,
    covers: &'static [&'static str],
    isolation: Isolation,
    checks: &'a mut Vec<Check>,
}

impl Draft<'_> {
    pub fn optional(self) -> Self {
        self.optional_if(true)
    }

    pub fn optional_if(self, optional: bool) -> Self {
        Self { optional, ..self }
    }

    pub fn covers(self, covers: &'static [&'static str]) -> Self {
        Self { covers, ..self }
    }

    pub fn isolation(self, isolation: Isolation) -> Self {
        Self { isolation, ..self }
    }

    pub fn own_process(self) -> Self {
        self.isolation(Isolation::Own)
    }

    pub fn run(self, body: impl Fn(&Context) -> Outcome + Send + Sync + 'static) {
        let Self { id, rule, level, optional, covers, isolation, checks } = self;
        let task = Task::Code(Arc::new(body));
        checks.push(Check { id, rule, level, optional, covers, isolation, task });
    }
}
