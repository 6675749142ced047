//! Checks that are data: a program, its arguments and its results. `generator/` makes them.

use std::io::Read;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fixtures::execute;
use crate::array::{Array, Tolerance};
use crate::check::{Check, Failure, Isolation, Level, Outcome, Task, same};
use crate::context::Context;

const CASES: &[u8] = include_bytes!("../../cases.jsonl.gz");

#[derive(Serialize, Deserialize)]
pub struct Case {
    program: String,
    partitions: usize,
    /// A list for each device, replica by replica.
    arguments: Vec<Vec<Array>>,
    results: Vec<Vec<Array>>,
    tolerance: Tolerance,
}

pub fn checks() -> Vec<Check> {
    #[derive(Deserialize)]
    struct Entry {
        id: String,
        rule: String,
        essential: bool,
        case: Arc<Case>,
    }
    let mut lines = String::new();
    flate2::read::GzDecoder::new(CASES).read_to_string(&mut lines).expect("the cases are intact");
    let check = |line| {
        let Entry { id, rule, essential, case } =
            serde_json::from_str(line).expect("the cases are intact");
        let level =
            if case.partitions > 1 { Level::Host("JAX".into()) } else { Level::stablehlo() };
        let (optional, isolation) = (!essential, Isolation::Shared);
        Check { id, rule, level, optional, covers: &[], isolation, task: Task::Case(case) }
    };
    lines.lines().map(check).collect()
}

impl Case {
    pub fn run(&self, cx: &Context) -> Outcome {
        for array in self.arguments[0].iter().chain(&self.results[0]) {
            cx.knows_type(array.shape.element)?;
        }
        let devices = cx.devices(self.arguments.len())?;
        let results = execute(cx, &self.program, &devices, self.partitions, &self.arguments)?;
        for (device, (actual, expected)) in results.iter().zip(&self.results).enumerate() {
            same("the number of results", actual.len(), expected.len())?;
            for (index, (actual, wanted)) in actual.iter().zip(expected).enumerate() {
                actual.matches(wanted, self.tolerance).map_err(|failure| {
                    let mut failure = with_operands(failure, wanted, &self.arguments[device]);
                    if expected.len() > 1 {
                        failure = failure.about(format!("result {index}"));
                    }
                    if devices.len() > 1 {
                        failure.about(format!("device {device}"))
                    } else {
                        failure
                    }
                })?;
            }
        }
        Ok(())
    }
}

/// Adds the arguments' elements at the place of the wrong one, if all have the result's dimensions.
pub fn with_operands(mut failure: Failure, result: &Array, arguments: &[Array]) -> Failure {
    let aligned = !arguments.is_empty()
        && arguments.iter().all(|array| array.shape.dims == result.shape.dims);
    if let Some(position) = failure.position.filter(|_| aligned) {
        let operands: Vec<_> = arguments.iter().map(|array| array.show(position)).collect();
        failure.message += &format!(" (the arguments there: {})", operands.join(", "));
    }
    failure
}
