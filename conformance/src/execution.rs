//! Running a program from arrays on the host to arrays on the host.

use crate::array::Array;
use crate::context::Context;
use crate::host::{self, Buffer, Device, Launch, Loaded};
use crate::outcome::Outcome;

pub fn upload_all<'c>(device: Device<'c>, arrays: &[Array]) -> host::Result<Vec<Buffer<'c>>> {
    arrays.iter().map(|array| device.upload(array)).collect()
}

/// Runs `loaded` with a list of arguments for each of `devices`, and reads back all results.
pub fn run_on(
    loaded: &Loaded,
    devices: &[Device],
    arguments: &[Vec<Array>],
) -> Outcome<Vec<Vec<Array>>> {
    let inputs = devices.iter().zip(arguments).map(|(device, list)| upload_all(*device, list));
    let inputs: Vec<_> = inputs.collect::<host::Result<_>>()?;
    let lists: Vec<_> = inputs.iter().map(|list| list.iter().collect()).collect();
    let outputs = loaded.launch(&lists, &Launch::default())?.finish()?;
    let download = |list: &Vec<Buffer>| list.iter().map(Buffer::download).collect();
    Ok(outputs.iter().map(download).collect::<host::Result<_>>()?)
}

/// Compiles `program` for `devices`, and does [`run_on`].
pub fn execute(
    cx: &Context,
    program: &str,
    devices: &[Device],
    partitions: usize,
    arguments: &[Vec<Array>],
) -> Outcome<Vec<Vec<Array>>> {
    cx.announce_arguments(arguments);
    let loaded = cx.compile_on(program, devices, partitions)?;
    cx.note_fallback(&loaded);
    run_on(&loaded, devices, arguments)
}
