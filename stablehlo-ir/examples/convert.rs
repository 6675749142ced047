//! Converts a program between text and bytecode, and optionally partitions it.
//!
//! ```text
//! convert [--partitions N] [--target VERSION] < INPUT > OUTPUT
//! ```
//!
//! The input is text or bytecode. The output is bytecode if a target is given, and otherwise text.

use std::error::Error;
use std::io::{Read, Write, stdin, stdout};
use std::process::ExitCode;

use stablehlo_ir::{PartitionOptions, bytecode, partition};

fn convert() -> Result<(), Box<dyn Error>> {
    let (mut partitions, mut target) = (None, None);
    let mut arguments = std::env::args().skip(1);
    while let Some(option) = arguments.next() {
        match (option.as_str(), arguments.next()) {
            ("--partitions", Some(count)) => partitions = Some(count.parse()?),
            ("--target", Some(version)) => target = Some(version.parse()?),
            _ => {
                return Err(
                    "usage: convert [--partitions N] [--target VERSION] < INPUT > OUTPUT".into()
                );
            }
        }
    }
    let mut input = Vec::new();
    stdin().read_to_end(&mut input)?;
    let module = match partitions {
        Some(count) => {
            partition(&stablehlo_ir::load(&input)?, &PartitionOptions::new(1, count))?.into_module()
        }
        None => stablehlo_ir::read(&input)?,
    };
    let output = match target {
        Some(target) => bytecode::write(&module, target)?,
        None => module.to_string().into_bytes(),
    };
    Ok(stdout().write_all(&output)?)
}

fn main() -> ExitCode {
    convert()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
