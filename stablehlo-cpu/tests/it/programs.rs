//! Runs programs written as text, with values written as literals.

use stablehlo_cpu::{Evaluator, LoneDevice, Options, Result, Tensor, Value};

use crate::checks::{Rule, check};

pub fn prepare(text: &str, options: &Options) -> Result<Evaluator> {
    Evaluator::new(&stablehlo_ir::load(text.as_bytes())?, options)
}

/// `"[1, 2] : 2xi32"` as the literal and its full type.
fn split(literal: &str) -> (&str, String) {
    let (elements, ty) = literal.rsplit_once(" : ").unwrap();
    (elements, format!("tensor<{ty}>"))
}

/// The tensor written as in `"[1, 2] : 2xi32"`.
pub fn tensor(literal: &str) -> Tensor {
    let (elements, ty) = split(literal);
    let text = format!(
        "func.func @main() -> {ty} {{ %0 = stablehlo.constant dense<{elements}> : {ty} return %0 : {ty} }}"
    );
    let program = prepare(&text, &Options::default()).unwrap();
    program.run(Vec::new(), &LoneDevice).unwrap().remove(0).into_tensor().unwrap()
}

pub fn values(literals: &[&str]) -> Vec<Value> {
    literals.iter().map(|literal| tensor(literal).into()).collect()
}

/// A program of one op, given its name and what follows its operands in the generic form. Only the
/// types of the literals are used.
pub fn one_op(name: &str, rest: &str, operands: &[&str], results: &[&str]) -> String {
    let list = |literals: &[&str], item: fn(usize, String) -> String| {
        let items = literals.iter().enumerate().map(|(n, literal)| item(n, split(literal).1));
        items.collect::<Vec<_>>().join(", ")
    };
    let parameters = list(operands, |n, ty| format!("%x{n}: {ty}"));
    let (names, types) = (list(operands, |n, _| format!("%x{n}")), list(operands, |_, ty| ty));
    let (returned, result_types) =
        (list(results, |n, _| format!("%y{n}")), list(results, |_, ty| ty));
    format!(
        "func.func @main({parameters}) -> ({result_types}) {{
           {returned} = \"stablehlo.{name}\"({names}) {rest} : ({types}) -> ({result_types})
           return {returned} : {result_types}
         }}"
    )
}

/// A region that takes `%a` and `%b`, two scalars of one type, and returns the `%c` of `body`.
pub fn region(element: &str, body: &str, result: &str) -> String {
    let ty = format!("tensor<{element}>");
    format!("({{ ^bb0(%a: {ty}, %b: {ty}): {body} stablehlo.return %c : tensor<{result}> }})")
}

/// A region that applies one binary op.
pub fn combiner(op: &str, element: &str) -> String {
    region(element, &format!("%c = stablehlo.{op} %a, %b : tensor<{element}>"), element)
}

pub fn run_op(name: &str, rest: &str, operands: &[&str], results: &[&str]) -> Result<Vec<Value>> {
    prepare(&one_op(name, rest, operands, results), &Options::default())?
        .run(values(operands), &LoneDevice)
}

/// Integers must be exact, and floats within a millionth.
#[track_caller]
pub fn assert_op(name: &str, rest: &str, operands: &[&str], expected: &[&str]) {
    for (actual, literal) in
        run_op(name, rest, operands, expected).unwrap().into_iter().zip(expected)
    {
        let outcome = check(&actual.into_tensor().unwrap(), &tensor(literal), &Rule::Within(1e-6));
        assert_eq!(outcome, Ok(()), "{name} of {operands:?} should give {literal}");
    }
}
