//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser};

use crate::host::Value;
use crate::program::Encoding;

/// Loads any PJRT plugin and checks it.
#[derive(Parser)]
#[command(version)]
pub enum Command {
    /// Run the checks on a plugin
    #[command(after_help = "Exit status: 0 the plugin conforms; 1 some check failed; \
        2 wrong usage, or the plugin cannot load or has no device.")]
    Run(Box<Run>),
    /// List the checks, each with its rule and level
    List {
        #[command(flatten)]
        selection: Selection,
        /// Include the checks of `run --jax`
        #[arg(long)]
        jax: bool,
    },
    /// Show what a plugin says about itself
    Inspect(Target),
    /// Compare two JSON reports; the exit status is 1 if a check regressed
    Diff {
        /// The earlier report
        before: PathBuf,
        /// The later report
        after: PathBuf,
    },
    /// The child process that holds the plugin
    #[command(hide = true)]
    Worker,
}

#[derive(Args)]
pub struct Target {
    /// A shared library, or a wheel or folder that holds one
    pub plugin: PathBuf,
    /// A client create option: 8, 0.5, true, [1,2] or text; "8" with its quotes is text
    #[arg(long = "option", value_name = "KEY=VALUE", value_parser = parse_option)]
    pub options: Vec<(String, Value)>,
    /// The time allowed for each check, and for loading the plugin
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    pub timeout: Duration,
}

#[derive(Args)]
pub struct Selection {
    /// Only checks whose id contains this text; may be repeated
    #[arg(long, value_name = "TEXT")]
    pub filter: Vec<String>,
    /// Match each filter against the whole id
    #[arg(long, requires = "filter")]
    pub exact: bool,
    /// Add StableHLO's own test files from this folder
    #[arg(long, value_name = "DIR")]
    pub corpus: Option<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub selection: Selection,
    /// Add checks in real JAX, run by this interpreter
    #[arg(long, value_name = "PYTHON")]
    pub jax: Option<PathBuf>,
    /// How many processes use the plugin at once
    #[arg(long, short, value_name = "N", default_value = "1")]
    pub jobs: NonZeroUsize,
    /// Load the plugin into this process, with no time limit, for a debugger
    #[arg(long, conflicts_with = "jobs")]
    pub in_process: bool,
    /// The form in which programs are sent
    #[arg(long, value_name = "FORM", default_value = "bytecode")]
    pub programs: Encoding,
    /// Known failures: an earlier JSON report, or a list of check ids
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the report as one HTML page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Save the program of each failed check in this folder, as a .mlir file
    #[arg(long, value_name = "DIR")]
    pub reproducers: Option<PathBuf>,
    /// Explain every failure and warning, not only the first of each kind
    #[arg(long, short)]
    pub verbose: bool,
}

impl Selection {
    pub fn selects(&self, id: &str) -> bool {
        let matches = |text: &String| if self.exact { id == text } else { id.contains(text) };
        self.filter.is_empty() || self.filter.iter().any(matches)
    }
}

impl Run {
    /// The command that runs check `id` alone.
    pub fn repeat_command(&self, id: &str, in_process: bool) -> String {
        let program = std::env::args_os().next().unwrap_or_default().display().to_string();
        let mut words = vec![program, "run".into(), self.target.plugin.display().to_string()];
        let mut add = |flag: &str, value: String| words.extend([flag.into(), value]);
        for (key, value) in &self.target.options {
            add("--option", format!("{key}={}", serde_json::json!(value)));
        }
        for (group, path) in [("corpus", &self.selection.corpus), ("jax", &self.jax)] {
            if let Some(path) = path.as_ref().filter(|_| id.starts_with(group)) {
                add(&format!("--{group}"), path.display().to_string());
            }
        }
        if self.programs == Encoding::Text {
            add("--programs", "text".into());
        }
        words.extend(["--exact", "--filter", id].map(String::from));
        words.extend(in_process.then(|| "--in-process".into()));
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }
}

fn parse_option(text: &str) -> Result<(String, Value), String> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.into(), serde_json::from_str(value).unwrap_or_else(|_| Value::Text(value.into()))))
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    const YEAR: f64 = 365.0 * 86_400.0;
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    seconds
        .map(|seconds| Duration::from_secs_f64(seconds.min(YEAR)))
        .ok_or("give a positive number of seconds")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_takes_its_type_from_its_spelling() {
        for (text, value) in [
            ("k=8", Value::Int(8)),
            ("k=0.5", Value::Float(0.5)),
            ("k=true", Value::Bool(true)),
            ("k=[1, -2]", Value::List(vec![1, -2])),
            ("k=a=b", Value::Text("a=b".into())),
            ("k=\"8\"", Value::Text("8".into())),
            ("k=", Value::Text(String::new())),
        ] {
            assert_eq!(parse_option(text), Ok(("k".into(), value)));
        }
        assert!(parse_option("k").is_err());
    }
}
