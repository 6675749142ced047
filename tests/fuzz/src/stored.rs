//! Compile options and serialized executables and topologies, given to a plugin's C API.

use std::sync::LazyLock;

use pjrt_conformance::host::{Api, Client, Code, CompileOptions, Error, Loaded, Result, Topology};
use pjrt_plugin_sdk::abi::PJRT_Api;
use pjrt_test_backends::Synchronous;
use prost::Message;
use stablehlo_ir::{Version, bytecode};
use xxhash_rust::xxh3::xxh3_64;

const PROGRAM: &str = r#"func.func @main(%x: tensor<8x4xf32> {tf.aliasing_output = 0 : i32}, %t: !stablehlo.token)
    -> (tensor<8x4xf32> {mhlo.memory_kind = "device"}, !stablehlo.token) {
  %y = stablehlo.add %x, %x : tensor<8x4xf32>
  return %y, %t : tensor<8x4xf32>, !stablehlo.token
}"#;

extern "C" fn table() -> *const PJRT_Api {
    pjrt_plugin_sdk::api_table!(Synchronous)
}

// SAFETY: the table is the SDK's.
static API: LazyLock<&Api> = LazyLock::new(|| unsafe { Api::from_entry(table) });
static CLIENT: LazyLock<Client> = LazyLock::new(|| Client::create(&API, &[]).unwrap());

pub fn options(input: &[u8]) -> bool {
    accepted(CLIENT.compile("mlir", PROGRAM.as_bytes(), input)).inspect(describe).is_some()
}

/// The checksum is put right first, as it would stop nearly every mutant.
pub fn executable(input: &[u8]) -> bool {
    let mut bytes = input.to_vec();
    if let Some((head, body)) = bytes.split_at_mut_checked(20) {
        head[12..].copy_from_slice(&xxh3_64(body).to_le_bytes());
    }
    let topology = accepted(Topology::deserialize(&API, &bytes));
    topology.iter().for_each(|topology| {
        drop((topology.serialize().unwrap(), topology.descriptions().unwrap()))
    });
    accepted(CLIENT.deserialize(&bytes, None)).inspect(describe).is_some() || topology.is_some()
}

pub fn serialized() -> Vec<Vec<u8>> {
    let module = stablehlo_ir::load(PROGRAM.as_bytes()).unwrap();
    let sharded = PROGRAM
        .replace("tf.aliasing_output = 0 : i32", r#"mhlo.sharding = "{devices=[2,2]<=[4]}""#);
    let compilations = [
        (PROGRAM.as_bytes(), CompileOptions::new(&[1, 0], 1)),
        (&bytecode::write(&module, Version::CURRENT).unwrap(), CompileOptions::new(&[2], 1)),
        (sharded.as_bytes(), CompileOptions::new(&[0, 1, 2, 3], 4)),
    ];
    let executables = compilations.iter().map(|(code, options)| {
        CLIENT.compile("mlir", code, &options.encode_to_vec())?.executable()?.serialize()
    });
    let topology = CLIENT.topology().and_then(|topology| topology.serialize());
    executables.chain([topology]).collect::<Result<_>>().unwrap()
}

/// The SDK turns a panic into INTERNAL, which bad input never deserves.
fn accepted<T>(outcome: Result<T>) -> Option<T> {
    match outcome {
        Ok(value) => Some(value),
        Err(Error::Plugin { status, .. }) if status.code != Code::INTERNAL => None,
        Err(error) => panic!("{error}"),
    }
}

/// Asks what hosts ask of a new executable. Where they would abort on an error, so does this.
fn describe(loaded: &Loaded) {
    let executable = loaded.executable().unwrap();
    loaded.devices().unwrap();
    loaded.device_assignment().unwrap();
    // The harness has no shape for a token.
    assert!(!matches!(executable.output_shapes(), Err(Error::Plugin { .. })));
    executable.output_memory_kinds().unwrap();
    accepted(executable.cost_analysis());
    accepted(executable.memory_stats());
    accepted(executable.optimized_program());
    CLIENT.deserialize(&executable.serialize().unwrap(), None).unwrap();
}
