//! A program that is split at random gives the bits that it gives whole.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use pjrt_host_fallback::{CustomCalls, HostBuffer, HostProgram};
use pjrt_plugin_sdk::{Argument, Client, LaunchContext, MemoryKind, NamedValues};
use pjrt_test_backends::{StreamOrdered, Synchronous};

use crate::random_programs::generate;
use crate::rig::{Rig, program, read, to_bytes, vector_type};

const INPUTS: [[f32; 4]; 3] =
    [[0.5, -1.0, 2.0, 0.0], [1.5, 0.25, -3.0, 1.0], [-0.75, 4.0, 1.0, 2.5]];

/// Runs each program on its own results, without waiting in between if the backend allows that.
fn check<C: Client>(rig: Rig<C>, seeds: Range<u64>) {
    for seed in seeds {
        let text = generate(seed);
        let whole =
            HostProgram::compile(program(&text).module().unwrap(), &CustomCalls::new()).unwrap();
        let inputs = INPUTS.map(|numbers| {
            HostBuffer::from_bytes(&vector_type(), to_bytes(numbers).into()).unwrap()
        });
        let first = whole.run(inputs.clone(), &LaunchContext::alone(0)).unwrap();
        let second = whole.run(first.clone(), &LaunchContext::alone(0)).unwrap();

        let (split, a, b) = (rig.compile(&text), rig.put(INPUTS[0]), rig.put(INPUTS[1]));
        let donated = Argument::Donated(rig.upload(INPUTS[2], MemoryKind::Device));
        let (once, done) = rig.start(
            &split,
            [Argument::Shared(a.clone()), Argument::Shared(b.clone()), donated],
            3,
        );
        if !C::STREAM_ORDERED {
            done.wait().unwrap();
        }
        let (twice, all_done) =
            rig.start(&split, once.iter().map(Arc::clone).map(Argument::Shared), 3);
        assert_eq!((done.wait(), all_done.wait()), (Ok(()), Ok(())), "seed {seed}:\n{text}");

        let actual: Vec<_> = [&a, &b].into_iter().chain(&once).chain(&twice).map(read).collect();
        let expected: Vec<_> =
            inputs[..2].iter().chain(&first).chain(&second).map(HostBuffer::bytes).collect();
        assert_eq!(actual, expected, "seed {seed}:\n{text}");
    }
    assert!(!rig.probe.called_on_driver_thread.load(SeqCst));
    assert!(rig.probe.donated_arguments.load(SeqCst) > 0);
}

fn plain<C: Client>() -> Rig<C> {
    Rig::new(NamedValues::new()).unwrap()
}

#[test]
fn over_a_synchronous_backend() {
    check(plain::<Synchronous>(), 0..60);
}

#[test]
fn over_a_queued_backend() {
    check(plain::<StreamOrdered<false>>(), 100..160);
}

#[test]
fn over_a_stream_ordered_backend() {
    check(plain::<StreamOrdered>(), 200..260);
}

#[test]
fn while_reporting() {
    check(Rig::<StreamOrdered>::reporting(), 300..330);
}

#[test]
fn while_checking() {
    check(
        Rig::<StreamOrdered>::new(NamedValues::new().with("fallback_check", true)).unwrap(),
        400..430,
    );
}
