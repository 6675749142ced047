//! Each file in `files/` is a program. Its first line names a stage and a target, and the comment at
//! its end is what that stage gives. `UPDATE_EXPECTED=1` writes that comment anew.

use std::fs;
use std::path::Path;

use stablehlo_codegen::passes::{DecomposeOptions, decompose, inline};
use stablehlo_codegen::{Options, Target, Tuning, compile, render};
use stablehlo_ir::replica_groups::Grid;
use stablehlo_ir::{Module, Op, Operation, Result};

const SEPARATOR: &str = "\n// Expected:\n";

fn target(name: &str) -> Target {
    let mut target = Target::default();
    match name {
        "gpu" => {}
        "cpu" => {
            (target.narrow_access, target.strict_floats) = (true, true);
            target.tuning = Tuning::cpu(2, 4);
        }
        "plain" => target.atomics = false,
        "cramped" => {
            (target.max_binding_bytes, target.max_groups, target.max_loop_turns) = (256, 4, 64);
            target.max_group_size = 8;
        }
        _ => panic!("there is no target {name}"),
    }
    target
}

fn output(program: &str) -> Result<String> {
    let header: Vec<_> = program.lines().next().unwrap().split(' ').collect();
    let ["//", stage, "for", name] = header[..] else { panic!("{header:?} is no header") };
    let (mut module, target) = (stablehlo_ir::load(program.as_bytes())?, target(name));
    if matches!(stage, "simplify" | "decompose") {
        inline(&mut module, &|_, _| true)?;
        if stage == "decompose" {
            decompose(&mut module, &DecomposeOptions::new(Grid::new(2, 1)?), &|_, _| true)?;
        }
        stablehlo_cpu::simplify(&mut module, false)?;
        stablehlo_ir::verify(&module)?;
        return Ok(module.to_string());
    }
    let is_product = |_: &Module, op: &Operation| matches!(op.op(), Op::DotGeneral(_));
    let mut options = Options::new(&target);
    if stage == "library" {
        options.is_claimed = &is_product;
    }
    let schedule = compile(&module, &options)?;
    let kernels = schedule.kernels.iter();
    Ok(match stage {
        "schedule" | "library" => schedule.to_string(),
        "kernels" => kernels.map(ToString::to_string).collect(),
        "wgsl" => kernels.map(|kernel| render::WGSL.render(kernel)).collect(),
        "opencl" => kernels.map(|kernel| render::OPENCL_C.render(kernel)).collect(),
        _ => panic!("there is no stage {stage}"),
    })
}

#[test]
fn each_file_gives_what_it_expects() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files")).unwrap();
    let paths: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let (program, expected) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
        let output = output(program).unwrap_or_else(|error| format!("error: {error}"));
        let actual: String =
            output.lines().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect();
        if std::env::var_os("UPDATE_EXPECTED").is_some() {
            fs::write(&path, [program, SEPARATOR, &actual].concat()).unwrap();
        } else {
            assert!(actual == expected, "{} now gives:\n{actual}", path.display());
        }
    }
}
