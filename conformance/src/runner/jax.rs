//! Running a check in real JAX.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::process::{Process, Scratch};
use super::session::{Answer, Death};
use super::settings::Settings;
use crate::checks::jax::SCRIPT;
use crate::failure::Failure;
use crate::outcome::{Outcome, Stop};
use crate::report::Plugin;

/// Importing JAX and compiling many programs takes longer than any other check.
const TIMEOUT_FACTOR: u32 = 4;

/// Tells a wrong interpreter from a faulty plugin, before any check runs.
pub fn require_jax(python: &Path) -> Result<()> {
    let output = Command::new(python).args(["-c", "import jax"]).stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run {}", python.display()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let reason = errors.lines().last().unwrap_or("it failed silently");
    ensure!(output.status.success(), "{} cannot import jax: {reason}", python.display());
    Ok(())
}

/// Runs one check of the script, and gives its outcome and output.
pub fn run(settings: &Settings, plugin: &Plugin, name: &str) -> Answer<(Outcome, String)> {
    let (Some(python), Some(platform)) = (&settings.python, &plugin.platform) else {
        return Ok(Ok((
            Err(Stop::Skipped("not run: the plugin has no working client".into())),
            String::new(),
        )));
    };
    let scratch = Scratch::new()?;
    let (script, config) = (scratch.path("jax_checks.py"), scratch.path("plugin.json"));
    let options: std::collections::BTreeMap<_, _> = settings.options.iter().cloned().collect();
    let contents =
        serde_json::json!({ "library_path": settings.library, "create_options": options });
    std::fs::write(&config, contents.to_string())?;
    std::fs::write(&script, SCRIPT)?;

    // JAX wants a plugin registered under its own name, but `cpu` would replace the control.
    let usable = platform.name != "cpu" && platform.name.chars().all(|c| c.is_ascii_alphanumeric());
    let registered =
        if usable && !platform.name.is_empty() { &platform.name } else { "cpu_plugin" };
    let mut command = Command::new(python);
    command.arg(&script).arg(name).stdin(Stdio::null());
    command.env("PJRT_NAMES_AND_LIBRARY_PATHS", format!("{registered}:{}", config.display()));
    command.env("JAX_PLATFORMS", format!("{registered},cpu")).env("PYTHONFAULTHANDLER", "1");

    let limit = settings.timeout * TIMEOUT_FACTOR;
    let mut process = Process::spawn(command, &scratch.child_tmp())?;
    let status = process.finish(Instant::now() + limit)?;
    let output = process.take_output();
    Ok(match status.and_then(|status| status.code()) {
        Some(0) if output.contains("\nall passed\n") => Ok((Ok(()), output)),
        Some(1) => {
            let is_exception = |line: &&str| !line.starts_with(' ') && line.contains("Error");
            let exception = output.lines().rfind(is_exception).unwrap_or("the script failed");
            Ok((Err(Failure::new(exception).into()), output))
        }
        _ => Err(Death::new(status, limit, "in JAX", output)),
    })
}
