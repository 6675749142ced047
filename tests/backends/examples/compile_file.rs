//! `compile_file PLUGIN PROGRAM [PARTITIONS]` compiles a program through the C API. It prints `ok`
//! and the seconds taken, or else the plugin's error.

use std::path::Path;
use std::time::Instant;

use pjrt_conformance::host::{Activity, Api, Client, CompileOptions, Result};
use prost::Message;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().collect();
    let api = Api::load(Path::new(&arguments[1]), Activity::create(None).unwrap()).unwrap();
    let (client, code) = (Client::create(api, &[])?, std::fs::read(&arguments[2]).unwrap());
    let partitions = arguments.get(3).map_or(1, |count| count.parse().unwrap());
    let options = CompileOptions::new(&Vec::from_iter(0..partitions), partitions as usize);
    let start = Instant::now();
    match client.compile("mlir", &code, &options.encode_to_vec()) {
        Ok(_) => println!("ok {}", start.elapsed().as_secs_f64()),
        Err(error) => println!("{error}"),
    }
    Ok(())
}
