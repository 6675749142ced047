//! StableHLO's own test files, as checks for any plugin.

mod convert;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use self::convert::{Expected, Test};
use crate::array::Array;
use crate::check::{Check, Failure, Isolation, Level, Outcome, Stop, Task};
use crate::checks::{execute, with_operands};
use crate::context::Context;
use crate::program;

/// One test: a part of a file that `// -----` lines divide.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    file: PathBuf,
    part: usize,
}

/// The parts of a file, each with the number of its first line.
fn parts(text: &str) -> Vec<(usize, String)> {
    let mut parts = vec![(1, String::new())];
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        match parts.last_mut() {
            Some((_, part)) if !line.trim_end().ends_with("// -----") => part.extend([line, "\n"]),
            _ => parts.push((index + 2, String::new())),
        }
    }
    parts
}

fn states_a_result(part: &str) -> bool {
    let mut code = part.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.any(|line| line.contains("check.expect_") || line.contains("@check.eq"))
}

/// A check for each test under `folder` that states a result.
pub fn checks(folder: &Path) -> Result<Vec<Check>> {
    let cannot_read = |path: &Path| format!("cannot read {}", path.display());
    let root = folder.canonicalize().with_context(|| cannot_read(folder))?;
    let mut checks = Vec::new();
    for entry in WalkDir::new(&root).follow_links(true).sort_by_file_name() {
        let file = entry.with_context(|| cannot_read(folder))?.into_path();
        if file.extension().is_none_or(|extension| extension != "mlir") || !file.is_file() {
            continue;
        }
        let relative =
            file.strip_prefix(if file == root { root.parent().unwrap_or(&root) } else { &root })?;
        let stem = relative.with_extension("").display().to_string().replace('/', ".");
        let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        let bytes = std::fs::read(&file).with_context(|| cannot_read(&file))?;
        let parts = parts(&String::from_utf8_lossy(&bytes));
        for (part, (line, _)) in
            parts.iter().enumerate().filter(|(_, (_, text))| states_a_result(text))
        {
            let suffix = if parts.len() > 1 { format!(".{}", part + 1) } else { String::new() };
            checks.push(Check {
                id: format!("corpus.{stem}{suffix}"),
                rule: format!(
                    "The test at {}:{line} has the results it states.",
                    relative.display()
                ),
                level: Level::Required("StableHLO's tests".into()),
                optional: true,
                covers: &[],
                isolation: Isolation::Shared,
                task: Task::Corpus(Source { file: file.clone(), part }),
            });
        }
    }
    ensure!(!checks.is_empty(), "{} holds no .mlir file with check ops", folder.display());
    Ok(checks)
}

impl Source {
    pub fn run(&self, cx: &Context) -> Outcome {
        let text =
            String::from_utf8_lossy(&std::fs::read(&self.file).map_err(Failure::new)?).into_owned();
        if text.contains("// RUN-DISABLED") {
            return Err(Stop::Skipped("StableHLO has disabled this test".into()));
        }
        let (_, part) = parts(&text)
            .into_iter()
            .nth(self.part)
            .ok_or_else(|| Failure::new("the file changed"))?;
        // The test's own `main` makes way for one with parameters and results.
        let Test { program, arguments, expectations } =
            convert::convert(program::parse(&part.replace("@main(", "@tested_main("))?)?;

        let stated = expectations.iter().filter_map(|expectation| match &expectation.expected {
            Expected::Stated(array) => Some(array),
            Expected::Result(_) => None,
        });
        arguments[0]
            .iter()
            .chain(stated)
            .try_for_each(|array| cx.knows_type(array.shape.element))?;
        let results = execute(cx, &program, &cx.devices(arguments.len())?, 1, &arguments)?.concat();
        let result =
            |index: usize| results.get(index).ok_or_else(|| Failure::new("a result is missing"));
        for (number, expectation) in (1..).zip(&expectations) {
            let actual = result(expectation.result)?;
            let expected = match &expectation.expected {
                Expected::Stated(array) => array,
                Expected::Result(index) => result(*index)?,
            };
            if actual.matches(expected, expectation.tolerance).is_ok() {
                continue;
            }
            let has_subnormal = |position| {
                let aligned = |array: &&Array| array.shape.dims == expected.shape.dims;
                arguments[0].iter().filter(aligned).any(|array| array.is_subnormal_at(position))
                    || actual.lost_a_doubled_subnormal_at(expected, position)
            };
            actual.matches_except(expected, expectation.tolerance, has_subnormal).map_err(
                |failure| {
                    with_operands(failure, expected, &arguments[0]).about(format!("check {number}"))
                },
            )?;
            cx.note("it differs only where subnormals may have been flushed");
        }
        Ok(())
    }
}
