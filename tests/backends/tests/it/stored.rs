//! Serialized executables.

use std::sync::atomic::Ordering::SeqCst;

use pjrt_conformance::host::{Code, CompileOptions, Launch, Result, Topology};
use prost::Message;

use crate::rig::{self, DOUBLE, Rig, assert_fails, read};
use crate::scripted::Script;

on_each_backend!(the_artifact_is_reused_on_another_device, damage_is_refused_by_its_kind);

fn serialized(rig: &Rig) -> Result<Vec<u8>> {
    rig.compile(DOUBLE)?.executable()?.serialize()
}

fn the_artifact_is_reused_on_another_device(rig: Rig) -> Result<()> {
    let bytes = serialized(&rig)?;
    let on_device_2 = CompileOptions::new(&[2], 1).encode_to_vec();
    let moved = rig.client.deserialize(&bytes, Some(&on_device_2))?;
    assert_eq!(read(&moved.run(&[&rig.upload(2, 4.0)?])?)?, 8.0);
    assert_eq!(rig.probe.restored.load(SeqCst), 1);

    // The backend compiled it for one replica, so for two it must compile again.
    rig.client.deserialize(&bytes, Some(&CompileOptions::new(&[0, 1], 1).encode_to_vec()))?;
    assert_eq!(rig.probe.restored.load(SeqCst), 1);
    Ok(())
}

fn damage_is_refused_by_its_kind(rig: Rig) -> Result<()> {
    let bytes = serialized(&rig)?;
    for position in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[position] ^= 2;
        let (code, words) = match position {
            0..8 => (Code::INVALID_ARGUMENT, "not a serialized executable"),
            8..12 => (Code::INVALID_ARGUMENT, "reads only up to version 1"),
            _ => (Code::DATA_LOSS, "checksum"),
        };
        assert_fails(rig.client.deserialize(&damaged, None), code, words);
        assert!(rig.client.deserialize(&bytes[..position], None).is_err());
    }
    Ok(())
}

#[test]
fn an_executable_of_another_platform_is_refused() -> Result<()> {
    let (ours, theirs) = (Rig::new(rig::synchronous), serialized(&Rig::new(rig::stream_ordered))?);
    assert_fails(
        ours.client.deserialize(&theirs, None),
        Code::INVALID_ARGUMENT,
        "platform streams",
    );
    Ok(())
}

/// The fixture names a version of the plugin that never existed, so its artifact is passed over.
#[test]
fn format_1_from_another_version_of_the_plugin_is_compiled_again() -> Result<()> {
    let rig = Rig::new(rig::synchronous);
    let double =
        rig.client.deserialize(include_bytes!("../fixtures/executable-format-1.bin"), None)?;
    assert_eq!(read(&double.run(&[&rig.upload(0, 4.0)?])?)?, 8.0);
    assert_eq!(rig.probe.restored.load(SeqCst), 0);
    Ok(())
}

#[test]
fn an_artifact_for_another_kind_of_device_is_compiled_again() -> Result<()> {
    let start = |kind| Script { kind, ..Script::default() }.start();
    let bytes = serialized(&start("chip v1").0)?;
    for (kind, restored) in [("chip v1", 1), ("chip v2", 0)] {
        let (rig, script) = start(kind);
        rig.client.deserialize(&bytes, None)?;
        assert_eq!(script.restored.load(SeqCst), restored, "{kind}");
    }
    Ok(())
}

#[test]
fn the_backend_describes_what_it_compiles_for_a_topology() -> Result<()> {
    let topology = Topology::create(Rig::new(rig::synchronous).api, "2")?;
    let options = CompileOptions::new(&[0], 1).encode_to_vec();
    let executable = topology.compile(b"func.func @main() { return }", &options)?;
    assert_eq!(executable.code_size()?, "observed".len() as i64);
    Ok(())
}

#[test]
fn a_topology_and_an_executable_for_it_of_format_1_open() -> Result<()> {
    let rig = Rig::new(rig::synchronous);
    let topology =
        Topology::deserialize(rig.api, include_bytes!("../fixtures/topology-format-1.bin"))?;
    let kinds = topology.descriptions()?.into_iter().map(|device| device.kind());
    assert_eq!(kinds.collect::<Result<Vec<_>>>()?, ["observed core"; 4]);

    let stored = include_bytes!("../fixtures/collective-format-1.bin");
    let inputs = [rig.upload(2, 1.0)?, rig.upload(1, 2.0)?];
    let rows = inputs.each_ref().map(|input| vec![input]);
    for outputs in
        rig.client.deserialize(stored, None)?.launch(&rows, &Launch::default())?.finish()?
    {
        assert_eq!(read(&outputs[0])?, 3.0);
    }
    Ok(())
}
