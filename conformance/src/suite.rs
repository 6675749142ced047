//! How the checks that are written in Rust are declared.

use std::fmt::Display;
use std::sync::Arc;

use crate::check::{Check, Isolation, Task};
use crate::context::Context;
use crate::level::Level;
use crate::outcome::Outcome;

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
