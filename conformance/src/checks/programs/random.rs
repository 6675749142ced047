//! The random ops, whose results can only be judged as a whole.

use std::collections::BTreeSet;

use crate::array::Array;
use crate::array::ElementType::{self, F32, F64, I32, I64, U8, U16, U32, U64};
use crate::checks::fixtures::evaluate;
use crate::context::Context;
use crate::execution::run_on;
use crate::outcome::{Outcome, require, same};
use crate::suite::Suite;

const COUNT: usize = 4096;

/// Fails unless `numbers` have about this mean and standard deviation. The margin is over ten
/// standard errors, so that chance never fails a plugin.
fn distributed(numbers: &[f64], mean: f64, deviation: f64) -> Outcome {
    same("the number of elements", numbers.len(), COUNT)?;
    let own_mean = numbers.iter().sum::<f64>() / COUNT as f64;
    let own_deviation =
        (numbers.iter().map(|x| (x - own_mean).powi(2)).sum::<f64>() / COUNT as f64).sqrt();
    require!(
        (own_mean - mean).abs() < 0.2 * deviation
            && (own_deviation - deviation).abs() < 0.2 * deviation,
        "(mean, deviation) is ({own_mean:.3}, {own_deviation:.3}), not ({mean:.3}, {deviation:.3})"
    );
    Ok(())
}

/// The numbers of `rng` with the parameters 3 and 23.
fn rng(cx: &Context, element: ElementType, distribution: &str) -> Outcome<Vec<f64>> {
    let ty = element.mlir_name();
    let program = format!(
        "func.func @main(%i: tensor<i32>, %j: tensor<i32>) -> tensor<{COUNT}x{ty}> {{
  %a = stablehlo.convert %i : (tensor<i32>) -> tensor<{ty}>
  %b = stablehlo.convert %j : (tensor<i32>) -> tensor<{ty}>
  %shape = stablehlo.constant dense<{COUNT}> : tensor<1xi64>
  %r = stablehlo.rng %a, %b, %shape, distribution = {distribution}
    : (tensor<{ty}>, tensor<{ty}>, tensor<1xi64>) -> tensor<{COUNT}x{ty}>
  return %r : tensor<{COUNT}x{ty}>
}}"
    );
    evaluate(cx, &program, vec![Array::i32(&[], [3]), Array::i32(&[], [23])])
}

fn bit_generator(cx: &Context, element: ElementType, algorithm: &str, state_words: i64) -> Outcome {
    let seed = Array::noise(U64, &[state_words], 5);
    let (state, bits) = (&seed.shape, format!("tensor<{COUNT}x{}>", element.name()));
    let loaded = cx.compile(&format!(
        "func.func @main(%state: {state}) -> ({state}, {bits}) {{
  %next, %bits = stablehlo.rng_bit_generator %state, algorithm = {algorithm}
    : ({state}) -> ({state}, {bits})
  return %next, %bits : {state}, {bits}
}}"
    ))?;
    let draw = |state: &Array| {
        let mut results = run_on(&loaded, &[cx.device()?], &[vec![state.clone()]])?.remove(0);
        same("the number of results", results.len(), 2)?;
        Outcome::Ok((results.remove(0), results.remove(0)))
    };
    let (next, first) = draw(&seed)?;
    let range = 2f64.powi(element.bits() as i32);
    distributed(&first.numbers(), range / 2.0, range / 12f64.sqrt())?;
    require!(draw(&seed)?.1.bytes == first.bytes, "one state gave different bits");
    require!(draw(&next)?.1.bytes != first.bytes, "the next state gave the same bits");
    let low_bytes: BTreeSet<_> = (0..COUNT).map(|position| first.element(position)[0]).collect();
    require!(low_bytes.len() > 240, "the lowest byte takes only {} values", low_bytes.len());
    Ok(())
}

pub fn register(suite: &mut Suite) {
    for (element, mean) in [(I32, 12.5), (I64, 12.5), (U32, 12.5), (F32, 13.0), (F64, 13.0)] {
        let id = format!("rng.{}.uniform", element.name());
        suite.spec(id, "Uniform numbers fill the range from a up to b.").optional().run(
            move |cx| {
                let numbers = rng(cx, element, "UNIFORM")?;
                let outside = numbers.iter().find(|x| !(3.0..23.0).contains(*x));
                require!(outside.is_none(), "{outside:?} is outside [3, 23)");
                distributed(&numbers, mean, 20.0 / 12f64.sqrt())
            },
        );
    }
    for element in [F32, F64] {
        suite
            .spec(
                format!("rng.{}.normal", element.name()),
                "Normal numbers have mean a and deviation b.",
            )
            .optional()
            .run(move |cx| distributed(&rng(cx, element, "NORMAL")?, 3.0, 23.0));
    }
    for element in [U8, U16, U32, U64] {
        for (algorithm, words) in [("DEFAULT", 2), ("THREE_FRY", 2), ("PHILOX", 3)] {
            let id = format!("rng_bit_generator.{}.{}", element.name(), algorithm.to_lowercase());
            let rule = "The bits are uniform, and depend on the state alone, which advances.";
            suite
                .spec(id, rule)
                .optional()
                .run(move |cx| bit_generator(cx, element, algorithm, words));
        }
    }
}
