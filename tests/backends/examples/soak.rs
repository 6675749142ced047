//! Checks that a plugin's memory and threads level off over a million executions and 10,000
//! compiles. It takes the plugin's path, and reads Linux's `/proc`.

use std::path::PathBuf;

use pjrt_conformance::array::Array;
use pjrt_conformance::host::{Activity, Api, Client, CompileOptions, Result};
use prost::Message;

const ROUNDS: usize = 10;
const ALLOWED_GROWTH_KB: usize = 2048;

/// With a loop it goes through the device's queue, and gets hot enough to be compiled.
fn program(iterations: usize) -> String {
    format!(
        "func.func @main(%x: tensor<f32>) -> tensor<f32> {{
           %y = stablehlo.while(%sum = %x) : tensor<f32> cond {{
             %limit = stablehlo.constant dense<{iterations}.0> : tensor<f32>
             %more = stablehlo.compare LT, %sum, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
             stablehlo.return %more : tensor<i1>
           }} do {{
             %next = stablehlo.add %sum, %x : tensor<f32>
             stablehlo.return %next : tensor<f32>
           }}
           return %y : tensor<f32>
         }}"
    )
}

fn status(field: &str) -> usize {
    let text = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

fn main() -> Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).expect("the path of a plugin"));
    let client = Client::create(Api::load(&path, Activity::create(None).unwrap()).unwrap(), &[])?;
    let one = client.first_device()?.upload(&Array::f32(&[], [1.0]))?;
    let options = CompileOptions::new(&[0], 1).encode_to_vec();
    let mut history = Vec::new();
    for round in 0..ROUNDS {
        for compiled in 0..10_000 / ROUNDS {
            let iterations = if compiled % 10 == 0 { 20 + round } else { 2 };
            let loaded = client.compile("mlir", program(iterations).as_bytes(), &options)?;
            (0..99).try_for_each(|_| loaded.start(&[&one]).map(drop))?;
            assert_eq!(loaded.run(&[&one])?.download()?.numbers(), [iterations as f64]);
        }
        history.push((status("VmRSS:"), status("Threads:")));
    }
    println!("(resident kB, threads) after each tenth: {history:?}");
    let (early, late) = history.split_at(ROUNDS / 2);
    let least =
        |part: &[(usize, usize)]| part.iter().fold(part[0], |a, b| (a.0.min(b.0), a.1.min(b.1)));
    let most = early.iter().fold(early[0], |a, b| (a.0.max(b.0), a.1.max(b.1)));
    assert!(late[late.len() - 1].0 <= most.0 + ALLOWED_GROWTH_KB && least(late).1 <= most.1);
    Ok(())
}
