//! Executions on three devices, under a model checker.

use std::sync::Arc;
use std::time::Duration;

use shuttle::thread::spawn;

use super::{DeviceSet, Exchange, ProgramIdentity, Router};
use crate::sync::check;
use crate::{Error, Result, Topology};

const DEVICES: [usize; 3] = [0, 1, 2];

/// One launch on one device, which is given the means to send and to receive.
type Launch = fn(usize, &dyn Fn(usize, u8), &dyn Fn(usize) -> Result<u8>) -> Result<u8>;

fn run(launches: &'static [Launch]) -> [Vec<Result<u8>>; 3] {
    run_programs(launches, |_, _| 1)
}

/// Runs the launches in turn on each device by itself, and gives each device's outcomes.
/// `fingerprint` gives the program of a device's n-th launch.
fn run_programs(
    launches: &'static [Launch],
    fingerprint: fn(usize, usize) -> u64,
) -> [Vec<Result<u8>>; 3] {
    let router = Arc::new(Router::new(&Topology::from_device_count("3", "model").unwrap()));
    let exchange = Arc::new(Exchange {
        router,
        transport: None,
        collectives: None,
        store: None,
        timeout: Duration::from_secs(3600),
    });
    let devices = Arc::new(DeviceSet::new(DEVICES.into(), DEVICES.into()));
    let threads = DEVICES.map(|device| {
        let (exchange, devices) = (exchange.clone(), devices.clone());
        let one = move |(index, launch): (usize, &Launch)| {
            let collectives = fingerprint(device, index);
            let program = ProgramIdentity { collectives, ..ProgramIdentity::any("f") };
            let participant = exchange.join(&devices, &program, &[device]).remove(0);
            participant.start();
            let outcome = launch(
                device,
                &|to, byte| participant.send(to, vec![byte].into()).unwrap(),
                &|from| participant.receive(from).map(|message| message[0]),
            );
            participant.leave(outcome.clone().map(drop));
            outcome
        };
        spawn(move || launches.iter().enumerate().map(one).collect())
    });
    let outcomes = threads.map(|thread| thread.join().unwrap());
    assert_eq!(exchange.router.open_count(), 0);
    outcomes
}

fn pass_on<const BASE: u8>(
    device: usize,
    send: &dyn Fn(usize, u8),
    receive: &dyn Fn(usize) -> Result<u8>,
) -> Result<u8> {
    send((device + 1) % 3, BASE + device as u8);
    receive((device + 2) % 3)
}

#[test]
fn messages_stay_within_their_launch() {
    check(|| {
        assert_eq!(
            run(&[pass_on::<10>, pass_on::<20>]),
            [[12, 22], [10, 20], [11, 21]].map(|x| x.map(Ok))
        )
    });
}

#[test]
fn a_failure_reaches_those_who_wait_and_spares_the_next_launch() {
    check(|| {
        let chain: &[Launch] = &[
            |device, _, receive| {
                if device == 0 { Err(Error::internal("broken")) } else { receive(device - 1) }
            },
            pass_on::<0>,
        ];
        for (device, outcomes) in run(chain).iter().enumerate() {
            assert!(outcomes[0].as_ref().unwrap_err().message().contains("broken"));
            assert_eq!(outcomes[1], Ok((device as u8 + 2) % 3));
        }
    });
}

#[test]
fn waiting_in_a_cycle_or_for_one_that_has_finished_is_an_error() {
    check(|| {
        let [_, second, third] = run(&[
            |device, _, receive| receive((device + 1) % 3),
            |device, _, receive| if device == 0 { Ok(0) } else { receive(0) },
        ]);
        for outcomes in [second, third] {
            let messages: Vec<_> =
                outcomes.into_iter().map(|x| x.unwrap_err().message().to_owned()).collect();
            assert!(
                messages[0].contains("waiting in another")
                    && messages[1].contains("without joining")
            );
        }
    });
}

#[test]
fn nothing_comes_from_a_device_that_runs_another_program() {
    check(|| {
        let strays = |device, launch| if (device, launch) == (0, 0) { 2 } else { 1 };
        let [first, second, _] = run_programs(&[pass_on::<10>, pass_on::<20>], strays);
        for outcome in first.into_iter().chain(second) {
            assert!(outcome.unwrap_err().message().contains("out of step"));
        }
    });
}
