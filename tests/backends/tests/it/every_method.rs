//! A panic, an error and a dropped promise in each trait method in turn.

use std::sync::atomic::AtomicUsize;

use pjrt_conformance::host::{Api, Code, CompileOptions, Result, Topology};
use pjrt_plugin_sdk::abi::PJRT_Api;
use pjrt_plugin_sdk::api_table;
use pjrt_test_backends::{Fault, Unreliable};
use prost::Message;

use crate::rig::{DOUBLE, Rig, assert_fails, fail_on_hang, read, scalar};

const WITH_EVENTS: &[&str] = &["allocate", "copy", "download", "launch", "upload", "view"];
const FALLIBLE: &[&str] =
    &["compile", "compile_ahead", "create", "deserialize", "load", "serialize", "topology"];
const INFALLIBLE: &[&str] = &[
    "address",
    "attributes",
    "clear_memory_stats",
    "describe",
    "describe_ahead",
    "devices",
    "driver_version",
    "health",
    "in_flight_limit",
    "kind",
    "memory_kinds",
    "memory_stats",
    "on_ready",
];

extern "C" fn unreliable() -> *const PJRT_Api {
    api_table!(Unreliable)
}

extern "C" fn spoiled() -> *const PJRT_Api {
    api_table!(Unreliable)
}

fn use_everything(api: &'static Api) -> Result<()> {
    static RELEASED: AtomicUsize = AtomicUsize::new(0);
    let rig = Rig::try_new(api, &[])?;
    let (devices, uploaded) = (rig.client.devices()?, rig.upload(0, 0.0)?);
    devices[0].memory_stats()?;
    devices[0].clear_memory_stats()?;
    let restored =
        rig.client.deserialize(&rig.compile(DOUBLE)?.executable()?.serialize()?, None)?;
    let copy = restored.run(&[&uploaded])?.copy_to_device(devices[1])?;
    assert_eq!((read(&copy)?, copy.unsafe_pointer()?, copy.is_on_cpu()?), (0.0, 64, false));
    devices[0].default_memory()?.uninitialized_buffer(&scalar(0.0).shape)?.ready_event()?.wait()?;
    uploaded.pin()?.view(&RELEASED)?.ready_event()?.wait()?;
    let program = b"func.func @main() { return }";
    Topology::create(api, "one")?
        .compile(program, &CompileOptions::new(&[0], 1).encode_to_vec())
        .map(drop)
}

#[test]
fn the_host_gets_an_error_and_keeps_working() -> Result<()> {
    fail_on_hang(|| {
        let probe = Unreliable::probe();
        // It is called once for a table, before there is a way to report, so no client can start.
        probe.plant("plugin attributes", Fault::Panic);
        // SAFETY: both give a table of the SDK's.
        let (spoiled, api) = unsafe { (Api::from_entry(spoiled), Api::from_entry(unreliable)) };
        assert_fails(use_everything(spoiled), Code::INTERNAL, "planted in plugin attributes");

        // Hosts abort if `IsOnCpu` fails, so it answers "no" instead.
        probe.plant("host_view", Fault::Panic);
        use_everything(api)?;
        assert!(probe.has_fired());

        let cases = [
            (Fault::Panic, [WITH_EVENTS, FALLIBLE, INFALLIBLE].concat(), Code::INTERNAL),
            (Fault::Error, [WITH_EVENTS, FALLIBLE].concat(), Code::DATA_LOSS),
            (Fault::Abandon, WITH_EVENTS.into(), Code::INTERNAL),
        ];
        for (fault, methods, code) in cases {
            for method in methods {
                let words = if fault == Fault::Abandon {
                    "dropped a promise"
                } else {
                    &format!("planted in {method}")
                };
                probe.plant(method, fault);
                assert_fails(use_everything(api), code, words);
                use_everything(api)?;
            }
        }
        Ok(())
    })
}
