//! A check that is data: a program, its arguments and its results.

use serde::{Deserialize, Serialize};

use crate::array::{Array, Tolerance};
use crate::context::Context;
use crate::execution::execute;
use crate::failure::Failure;
use crate::outcome::{Outcome, same};

#[derive(Serialize, Deserialize)]
pub struct Case {
    program: String,
    pub partitions: usize,
    /// A list for each device, replica by replica.
    arguments: Vec<Vec<Array>>,
    results: Vec<Vec<Array>>,
    tolerance: Tolerance,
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
