//! The commands: `run`, `list`, `inspect` and `diff`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::check::{Check, Isolation};
use crate::checks;
use crate::cli::{Command, Run, Selection, Target};
use crate::level::Level;
use crate::locate::{self, Located};
use crate::report::{self, Baseline, Diff, Plugin, Report, Unusable};
use crate::runner::{self, Contact, Settings};

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let status = match Command::parse() {
        Command::Run(arguments) => run(&arguments),
        Command::List { selection, jax } => list(&selection, jax),
        Command::Inspect(target) => inspect(&target),
        Command::Diff { before, after } => Diff::between(&before, &after).and_then(|diff| {
            print(|out| write!(out, "{diff}"))?;
            Ok(diff.has_regressions().into())
        }),
        Command::Worker => runner::serve().map(|()| 0),
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        2
    }))
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
fn print(write: impl FnOnce(&mut io::StdoutLock) -> io::Result<()>) -> io::Result<()> {
    match write(&mut io::stdout().lock()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn catalog(selection: &Selection, jax: bool) -> Result<Vec<Check>> {
    let mut all = checks::built_in();
    if let Some(folder) = &selection.corpus {
        all.extend(checks::corpus::checks(folder)?);
    }
    if jax {
        all.extend(checks::jax::checks());
    }
    Ok(all)
}

fn select(mut all: Vec<Check>, selection: &Selection) -> Result<Vec<Check>> {
    all.retain(|check| selection.selects(&check.id));
    ensure!(
        !all.is_empty(),
        "no check matches {:?}; `pjrt-conformance list` shows the ids",
        selection.filter
    );
    Ok(all)
}

fn list(selection: &Selection, jax: bool) -> Result<u8> {
    let checks = select(catalog(selection, jax)?, selection)?;
    print(|out| {
        checks.iter().try_for_each(|Check { id, level, rule, optional, .. }| {
            let optional = if *optional && *level != Level::Advice { ", if supported" } else { "" };
            writeln!(out, "{id}\t{level}{optional}\t{rule}")
        })
    })?;
    Ok(0)
}

/// Finds the plugin and makes first contact. The `Located` keeps an unpacked wheel in place.
fn meet(target: &Target, settings: &mut Settings) -> Result<(Plugin, Contact, Option<Located>)> {
    if !settings.in_process {
        runner::catch_interrupts();
    }
    let mut plugin = Plugin { path: target.plugin.display().to_string(), ..Plugin::default() };
    match locate::locate(&target.plugin) {
        Ok(located) => {
            settings.library.clone_from(&located.library);
            plugin.inner_path = located.inner_path.as_ref().map(|path| path.display().to_string());
            let contact = runner::contact(settings, &mut plugin)?;
            Ok((plugin, contact, Some(located)))
        }
        Err(error) => {
            let contact = Contact::cannot_load(format!("{}: {error:#}", plugin.path));
            Ok((plugin, contact, None))
        }
    }
}

fn settings_for(target: &Target) -> Settings {
    Settings { options: target.options.clone(), timeout: target.timeout, ..Settings::default() }
}

fn inspect(target: &Target) -> Result<u8> {
    let (plugin, contact, _located) = meet(target, &mut settings_for(target))?;
    let death =
        contact.death_message().map(|message| format!("No client can be created: {message}"));
    let trouble = contact.unusable.as_ref().map(Unusable::to_string).or(death);
    print(|out| {
        write!(out, "{plugin}")?;
        trouble.iter().try_for_each(|trouble| writeln!(out, "{}", report::printable(trouble)))
    })?;
    Ok(if trouble.is_some() { 2 } else { 0 })
}

/// Leaves no empty file behind, which a reader might take for a report.
fn check_writable(path: &Path) -> io::Result<()> {
    match File::create_new(path) {
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !path.is_dir() => Ok(()),
        Err(error) => Err(error),
    }
}

fn run(arguments: &Run) -> Result<u8> {
    let started = Instant::now();
    let all = catalog(&arguments.selection, arguments.jax.is_some())?;
    let baseline =
        arguments.baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default();
    let is_built_in = |id: &&str| !id.starts_with("corpus.") && !id.starts_with("jax.");
    for id in
        baseline.ids().filter(is_built_in).filter(|id| all.iter().all(|check| check.id != *id))
    {
        eprintln!(
            "warning: the baseline lists {}, and there is no such check",
            report::printable(id)
        );
    }
    let checks = select(all, &arguments.selection)?;

    // Whatever is wrong with the arguments should show before the long part.
    let formats = [
        (&arguments.json, Report::to_json as fn(&Report) -> String),
        (&arguments.junit, Report::to_junit),
        (&arguments.html, Report::to_html),
    ];
    let outputs: Vec<_> =
        formats.into_iter().filter_map(|(path, render)| Some((path.as_ref()?, render))).collect();
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    for (path, _) in &outputs {
        check_writable(path).with_context(|| cannot_write(path))?;
    }
    if let Some(folder) = &arguments.reproducers {
        fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
    }
    arguments.jax.as_deref().map(runner::require_jax).transpose()?;

    let mut settings = Settings {
        encoding: arguments.programs,
        jobs: arguments.jobs.get().min(checks.len()),
        in_process: arguments.in_process,
        python: arguments.jax.clone(),
        reproducers: arguments.reproducers.clone(),
        ..settings_for(&arguments.target)
    };
    let (plugin, contact, _located) = meet(&arguments.target, &mut settings)?;
    let unusable = contact.unusable.clone();
    let mut records = runner::run(&settings, &plugin, contact, &checks)?;
    for record in records.iter_mut().filter(|record| record.status.is_problem()) {
        let needs_child = |check: &Check| {
            check.id == record.id && matches!(check.isolation, Isolation::UntilExit(_))
        };
        let in_process = !record.id.starts_with("jax.") && !checks.iter().any(needs_child);
        record.repeat = Some(arguments.repeat_command(&record.id, in_process));
    }

    let report = Report::new(plugin, unusable, records, &baseline, started.elapsed().as_secs_f64());
    print(|out| report.print(out, arguments.verbose))?;
    for (path, render) in outputs {
        fs::write(path, render(&report)).with_context(|| cannot_write(path))?;
    }
    Ok(report.verdict.exit_status())
}
