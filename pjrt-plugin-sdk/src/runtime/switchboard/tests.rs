//! Meetings of three devices under a model checker.

use std::time::Duration;

use shuttle::thread::spawn;

use super::*;
use crate::sync::check;

const DEVICES: [usize; 3] = [0, 1, 2];

/// One launch on one device, which is given the means to send and to receive.
type Launch = fn(usize, &dyn Fn(usize, u8), &dyn Fn(usize) -> Result<u8>) -> Result<u8>;

/// Runs the launches in turn on each device by itself, and gives each device's outcomes.
fn run(launches: &'static [Launch]) -> [Vec<Result<u8>>; 3] {
    let switchboard =
        Arc::new(Switchboard::new(&Topology::from_device_count("3", "model").unwrap()));
    let threads = DEVICES.map(|device| {
        let switchboard = switchboard.clone();
        let one = move |launch: &Launch| {
            let series = Series { device_set: 0, one_by_one: true };
            let (key, meeting) = switchboard.arrive(series, &[device], &DEVICES).remove(0);
            let receive = |from| match meeting.collect(from, device, Duration::from_secs(3600)) {
                Ok(message) => Ok(message[0]),
                Err(silence) => Err(silence.blame(format_args!("device {from}"))),
            };
            let outcome =
                launch(device, &|to, byte| meeting.post(device, to, vec![byte].into()), &receive);
            switchboard.leave(key, device, outcome.clone().map(drop), &DEVICES);
            outcome
        };
        spawn(move || launches.iter().map(one).collect())
    });
    let outcomes = threads.map(|thread| thread.join().unwrap());
    assert!(switchboard.state.lock().meetings.is_empty());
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
