//! Whatever goes wrong in the backend fails that launch alone.

use std::sync::atomic::Ordering::SeqCst;

use pjrt_plugin_sdk::{Argument, Client, Code, Error, NamedValues};
use pjrt_test_backends::{Fault, StreamOrdered, Synchronous};

use crate::rig::{Rig, read, to_bytes};

const X: [f32; 4] = [1.0, -2.0, 3.0, -4.0];
const THERE_AND_BACK: &str = "
    func.func @main(%x: F) -> F {
      %0 = stablehlo.abs %x HOST : F
      %1 = stablehlo.add %0, %0 : F
      %2 = stablehlo.negate %1 HOST : F
      return %2 : F
    }";

fn calling(target: &str) -> String {
    format!(
        "func.func @main(%x: F) -> F {{
           %0 = stablehlo.custom_call @{target}(%x) : (F) -> F
           return %0 : F
         }}"
    )
}

fn survives_faults<C: Client>() {
    let rig = Rig::<C>::new(NamedValues::new()).unwrap();
    let executable = rig.compile(THERE_AND_BACK);
    for method in ["upload", "launch", "download"] {
        for (fault, message) in
            [(Fault::Error, "planted"), (Fault::Panic, "planted"), (Fault::Abandon, "the backend")]
        {
            if (method, fault) == ("upload", Fault::Abandon) {
                continue;
            }
            let x = rig.put(X);
            rig.probe.plant(method, fault);
            let error = rig.run(&executable, &[&x]).err().unwrap();
            assert!(error.message().contains(message), "{method} {fault:?}: {error}");
            assert_eq!(
                read(&rig.run(&executable, &[&x]).unwrap()),
                to_bytes([-2.0, -4.0, -6.0, -8.0])
            );
        }
    }
}

#[test]
fn a_fault_in_the_backend_fails_one_launch() {
    survives_faults::<Synchronous>();
    survives_faults::<StreamOrdered<false>>();
    survives_faults::<StreamOrdered>();
}

#[test]
fn the_host_never_reads_what_follows_a_failed_piece() {
    let rig = Rig::<StreamOrdered>::new(NamedValues::new()).unwrap();
    let mut value = rig.put(X);
    let mut events = Vec::new();
    for text in
        [&calling("test_hold"), &calling("test_fail"), &calling("test_hold"), THERE_AND_BACK]
    {
        let (mut results, done) = rig.start(&rig.compile(text), [Argument::Shared(value)], 1);
        value = results.remove(0);
        events.push(done);
    }
    rig.probe.release();
    let codes: Vec<_> =
        events.iter().map(|done| done.wait().err().map(|error| error.code())).collect();
    assert_eq!(codes[..2], [None, Some(Code::DataLoss)]);
    assert!(codes[2..].iter().all(Option::is_some), "{codes:?}");
}

#[test]
fn launches_are_queued_and_transfers_made_while_the_device_is_busy() {
    let rig = Rig::<StreamOrdered>::new(NamedValues::new()).unwrap();
    let hold = rig.compile(&calling("test_hold"));
    let (first, _) = rig.start(&hold, [Argument::Shared(rig.put(X))], 1);
    let (second, done) = rig.start(&hold, [Argument::Shared(first[0].clone())], 1);
    // It is behind both in the wrapper's queue, and needs no device.
    let on_host = rig.compile(&THERE_AND_BACK.replace("%0, %0", "%0, %0 HOST"));
    rig.run(&on_host, &[&rig.put(X)]).unwrap();
    assert_eq!(rig.probe.launches_with_dependencies.load(SeqCst), 1);
    assert!(!done.is_ready());
    rig.probe.release();
    done.wait().unwrap();
    assert_eq!(read(&second[0]), to_bytes(X));
}

#[test]
fn a_lost_device_ends_the_wait_for_its_piece() {
    let rig = Rig::<StreamOrdered<false>>::new(NamedValues::new()).unwrap();
    let (_, done) =
        rig.start(&rig.compile(&calling("test_hold")), [Argument::Shared(rig.put(X))], 1);
    rig.probe.health.mark_lost(Error::new(Code::Unavailable, "unplugged"));
    assert_eq!(done.wait().unwrap_err().message(), "unplugged");
    rig.probe.release();
}

#[test]
fn wrong_settings_are_refused_by_name() {
    for (name, value) in
        [("fallback_strict", "maybe"), ("fallback_tolerance", "-1"), ("fallback_tolerance", "nan")]
    {
        let error = Rig::<Synchronous>::new(NamedValues::new().with(name, value)).err().unwrap();
        assert!(error.message().contains(name), "{error}");
    }
    let folder = tempfile::tempdir().unwrap();
    let options = NamedValues::new().with("fallback_report", folder.path().to_str().unwrap());
    let error = Rig::<Synchronous>::new(options).err().unwrap();
    assert!(error.message().contains("cannot write the fallback report"), "{error}");
}
