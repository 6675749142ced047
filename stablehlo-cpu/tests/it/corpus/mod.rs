//! StableHLO's own test programs, from the folder that `PJRT_TEST_DATA` names.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use stablehlo_cpu::{BoxError, Environment, Evaluator, ExternalCall, Options, Tensor, Value};
use stablehlo_ir::op::CustomCall;
use stablehlo_ir::{Attribute, Literal, Module, Op};

use crate::checks::{Rule, check};
use crate::devices::run_parallel;

/// Runs the `check` and `interpreter` ops, which [`run_case`] turns into custom calls.
struct Checker<'a> {
    module: &'a Module,
    checks_made: Cell<usize>,
}

impl Environment for Checker<'_> {
    fn custom_call(
        &self,
        call: &ExternalCall,
        operands: Vec<Value>,
    ) -> Result<Vec<Value>, BoxError> {
        let attribute = |name: &str| call.attributes().get(name);
        if call.target() == "op:interpreter.run_parallel" {
            return self.run_parallel(attribute("programs").unwrap(), operands);
        }
        let ulps = |name, default| attribute(name).map_or(default, |n| n.as_i64().unwrap() as u64);
        let rule = match call.target().trim_end_matches("_const") {
            "check.expect_eq" | "op:check.expect_eq" => Rule::Equal,
            "check.expect_almost_eq" => Rule::Within(1e-3),
            "check.expect_close" => Rule::Ulps(0..=3),
            "op:check.expect_almost_eq" => {
                Rule::Within(attribute("tolerance").map_or(1e-4, |t| t.as_f64().unwrap()))
            }
            "op:check.expect_close" => {
                Rule::Ulps(ulps("min_ulp_difference", 0)..=ulps("max_ulp_difference", 1))
            }
            other => return Err(format!("{other} is not a check").into()),
        };
        let mut tensors =
            operands.into_iter().map(Value::into_tensor).collect::<Result<Vec<_>, _>>()?;
        tensors.extend(attribute("value").and_then(Attribute::as_literal).map(to_tensor));
        check(&tensors[0], &tensors[1], &rule)?;
        self.checks_made.set(self.checks_made.get() + 1);
        Ok(Vec::new())
    }
}

impl Checker<'_> {
    fn run_parallel(&self, grid: &Attribute, operands: Vec<Value>) -> Result<Vec<Value>, BoxError> {
        let replicas: Vec<_> =
            grid.as_array().unwrap().iter().map(|row| row.as_array().unwrap()).collect();
        let (mut operands, mut runs) = (operands.into_iter(), Vec::new());
        for name in replicas.concat().iter().map(|name| name.as_str().unwrap()) {
            let count = self.module[self.module[self.module.function(name)?].body()].params().len();
            let program = Evaluator::new(self.module, &Options::default().entry(name))?;
            runs.push((program, operands.by_ref().take(count).collect()));
        }
        Ok(run_parallel(replicas[0].len(), runs)?.concat())
    }
}

fn to_tensor(literal: &Literal) -> Tensor {
    let bytes: Vec<u8> = literal.elements().flatten().copied().collect();
    Tensor::from_slice(literal.ty().element(), literal.ty().dims(), &bytes).unwrap()
}

/// Returns how many checks the program made.
fn run_case(text: &str) -> Result<usize, BoxError> {
    let module = stablehlo_ir::load(text.as_bytes())?;
    let mut module = stablehlo_ir::normalize(&module)?.unwrap_or(module);
    let mut options = Options::default();
    for id in module.walk().collect::<Vec<_>>() {
        if let Op::Opaque(name) = module[id].op() {
            let call = CustomCall::default().call_target_name(format!("op:{name}"));
            *module[id].op_mut() = Op::CustomCall(call);
        }
        if let Op::CustomCall(call) = module[id].op() {
            options = options.custom_call_target(&call.call_target_name);
        }
    }
    let checker = Checker { module: &module, checks_made: Cell::new(0) };
    Evaluator::new(&module, &options)?.run(Vec::new(), &checker)?;
    Ok(checker.checks_made.get())
}

fn run_file(path: &Path) -> Result<(), BoxError> {
    let mut checks_made = 0;
    for case in fs::read_to_string(path)?.split("// -----") {
        checks_made += run_case(case)?;
    }
    if checks_made == 0 { Err("it checks nothing".into()) } else { Ok(()) }
}

/// The programs directly in a folder: those in `testdata`'s subfolders are dynamic or quantized.
fn programs(folder: &str) -> Vec<PathBuf> {
    let root = std::env::var_os("PJRT_TEST_DATA").expect("PJRT_TEST_DATA names the test data");
    let entries = fs::read_dir(Path::new(&root).join("stablehlo").join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    paths.sort();
    paths
}

/// Every file must pass but those in `exceptions.txt`, which must fail.
fn run_folder(folder: &str) {
    let lines = include_str!("exceptions.txt").lines();
    let exceptions: HashMap<_, _> = lines.filter_map(|line| line.split_once(": ")).collect();
    let (paths, mut passed, mut surprises) = (programs(folder), 0, Vec::new());
    for path in &paths {
        let name = format!("{folder}/{}", path.file_stem().unwrap().display());
        match (run_file(path), exceptions.contains_key(name.as_str())) {
            (Ok(()), false) => passed += 1,
            (Ok(()), true) => surprises.push(format!("{name}: passes, but is an exception")),
            (Err(error), false) => surprises.push(format!("{name}: {error}")),
            (Err(_), true) => {}
        }
    }
    println!("{folder}: {passed} of {} files pass", paths.len());
    assert!(passed > 0 && surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn testdata() {
    run_folder("testdata");
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn interpret() {
    run_folder("interpret");
    run_folder("interpret/chlo");
}

#[test]
#[ignore = "needs PJRT_TEST_DATA"]
fn math() {
    run_folder("math");
}
