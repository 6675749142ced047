//! A case whose arrays are made when it runs.

use std::fmt::Write;

use crate::array::{Array, ElementType, Shape, Tolerance};
use crate::context::Context;
use crate::execution::execute;
use crate::outcome::{Outcome, Stop, same};
use crate::suite::Suite;

/// Longer than a loop may be on some drivers, and a multiple of no tile.
pub const LONG: usize = 200_003;

pub struct Large {
    /// Ops from `%a0`, `%a1`, ... to `%r0`, `%r1`, ..., whose types are `!a0` and `!r0`.
    body: String,
    arguments: Vec<Array>,
    results: Vec<Array>,
    tolerance: Tolerance,
}

impl Large {
    pub fn new(body: impl Into<String>, arguments: Vec<Array>, results: Vec<Array>) -> Self {
        Self { body: body.into(), arguments, results, tolerance: Tolerance::UlpsAnyZero(0) }
    }

    pub fn rounded(self) -> Self {
        Self { tolerance: Tolerance::OfArray(32.0), ..self }
    }

    fn program(&self) -> String {
        let mut text = String::new();
        let [arguments, results] =
            [("a", &self.arguments), ("r", &self.results)].map(|(letter, arrays)| {
                let names = (0..).map(|position| format!("{letter}{position}")).zip(arrays);
                let names =
                    names.inspect(|(name, array)| _ = writeln!(text, "!{name} = {}", array.shape));
                names.map(|(name, _)| name).collect::<Vec<_>>()
            });
        let list = |names: &[String], form: &str| {
            names.iter().map(|name| form.replace('_', name)).collect::<Vec<_>>().join(", ")
        };
        let (params, values, types) =
            (list(&arguments, "%_: !_"), list(&results, "%_"), list(&results, "!_"));
        let program = format!(
            "func.func @main({params}) -> ({types}) {{\n{}\nreturn {values} : {types}\n}}",
            self.body
        );
        text + &program
    }

    fn run(self, cx: &Context) -> Outcome {
        let (program, Self { arguments, results, tolerance, .. }) = (self.program(), self);
        let actual = match execute(cx, &program, &[cx.device()?], 1, &[arguments]) {
            Err(Stop::Failed(failure)) if failure.is_out_of_memory => {
                return Err(Stop::Skipped("the device has too little memory".into()));
            }
            outcome => outcome?.remove(0),
        };
        same("the number of results", actual.len(), results.len())?;
        for (index, (actual, wanted)) in actual.iter().zip(&results).enumerate() {
            actual
                .matches(wanted, tolerance)
                .map_err(|failure| failure.about(format!("result {index}")))?;
        }
        Ok(())
    }
}

pub fn declare(
    suite: &mut Suite,
    name: &str,
    what: &str,
    make: impl Fn() -> Large + Send + Sync + 'static,
) {
    suite.spec(name, format!("{what} is right.")).optional().run(move |cx| make().run(cx));
}

/// A number from -2 to 5 that seldom repeats with any stride.
pub fn noise(position: usize) -> i32 {
    ((position as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 61) as i32 - 2
}

/// An array of `f32` or an integer type, with the element for each row-major position.
pub fn array(element: ElementType, dims: &[usize], at: impl Fn(usize) -> i32) -> Array {
    let shape = Shape::new(element, &dims.iter().map(|&size| size as i64).collect::<Vec<_>>());
    let mut bytes = vec![0; shape.byte_size()];
    for (position, to) in bytes.chunks_mut(element.byte_size()).enumerate() {
        let word = if element == ElementType::F32 {
            (at(position) as f32).to_le_bytes()
        } else {
            at(position).to_le_bytes()
        };
        to.copy_from_slice(&word[..to.len()]);
    }
    Array { shape, bytes }
}

pub fn floats(dims: &[usize], at: impl Fn(usize) -> i32) -> Array {
    array(ElementType::F32, dims, at)
}

pub fn integers(dims: &[usize], at: impl Fn(usize) -> i32) -> Array {
    array(ElementType::I32, dims, at)
}

/// The region of a sum of `f32`.
pub const ADD: &str = "{
^bb0(%x: tensor<f32>, %y: tensor<f32>):
  %sum = stablehlo.add %x, %y : tensor<f32>
  stablehlo.return %sum : tensor<f32>
}";

pub const ZERO: &str = "%zero = stablehlo.constant dense<0.0> : tensor<f32>";
