//! The switches that a user sets, as create options or in the environment.

use std::io::Write;
use std::path::PathBuf;

use pjrt_plugin_sdk::{CreateOptions, Error, NamedValues, Result};

pub(crate) const STRICT_VARIABLE: &str = "PJRT_FALLBACK_STRICT";
const REPORT_VARIABLE: &str = "PJRT_FALLBACK_REPORT";
const CHECK_VARIABLE: &str = "PJRT_FALLBACK_CHECK";
pub(crate) const TOLERANCE_VARIABLE: &str = "PJRT_FALLBACK_TOLERANCE";
const REPRODUCERS_VARIABLE: &str = "PJRT_FALLBACK_REPRODUCERS";

pub(crate) struct Settings {
    pub(crate) strict: bool,
    pub(crate) report: Option<PathBuf>,
    pub(crate) check: Option<CheckSettings>,
}

pub(crate) struct CheckSettings {
    /// `None` chooses by the element type.
    pub(crate) tolerance: Option<f64>,
    pub(crate) reproducers: PathBuf,
}

impl Settings {
    pub(crate) fn read(options: &CreateOptions) -> Result<Self> {
        let switch = |name, variable| options.setting(name, variable, NamedValues::bool);
        let path = |name, variable| {
            options
                .setting(name, variable, |values, name| Ok(values.string(name)?.map(PathBuf::from)))
        };

        let tolerance =
            options.setting("fallback_tolerance", TOLERANCE_VARIABLE, NamedValues::float)?;
        if let Some(wrong) = tolerance.filter(|number| !(0.0..f64::INFINITY).contains(number)) {
            return Err(Error::invalid_argument(format_args!(
                "fallback_tolerance or {TOLERANCE_VARIABLE} must be finite and not negative, not {wrong}"
            )));
        }
        let reproducers = path("fallback_reproducers", REPRODUCERS_VARIABLE)?;
        let reproducers = reproducers.unwrap_or_else(|| "fallback-reproducers".into());

        let mut report = path("fallback_report", REPORT_VARIABLE)?;
        if let (Some(report), Some(cluster)) = (&mut report, options.cluster()) {
            report.as_mut_os_string().push(format!(".{}", cluster.process_index()));
        }
        Ok(Self {
            strict: switch("fallback_strict", STRICT_VARIABLE)? == Some(true),
            report,
            check: (switch("fallback_check", CHECK_VARIABLE)? == Some(true))
                .then_some(CheckSettings { tolerance, reproducers }),
        })
    }

    /// Writes straight to stderr, so that no log filter can hide that the host may do the work.
    pub(crate) fn announce(&self, platform: &str) {
        let mut notes = Vec::new();
        if !self.strict {
            notes.push("host fallback is on: ops that the device lacks run on the CPU".to_owned());
            notes.push(match &self.report {
                Some(path) => format!("{} lists them", path.display()),
                None => format!("{REPORT_VARIABLE}=FILE lists them"),
            });
        }
        if self.check.is_some() {
            notes.push("checking is on: the CPU repeats the device's work".to_owned());
        }
        if !notes.is_empty() {
            let _ = writeln!(std::io::stderr(), "{platform}: {}", notes.join("; "));
        }
    }
}
