//! Events and their callbacks.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::Mutex;

use crate::checks::fixtures::{Slow, bytes_match, eventually, holds, in_parallel, linger, sample};
use crate::context::Context;
use crate::failure::Failure;
use crate::host::{self, Event, HostMemory, Status, Upload};
use crate::outcome::{Outcome, refused, require, same};
use crate::suite::Suite;

/// One event from each common source; those of a program are likely to be pending.
fn events_of_each_kind(cx: &Context) -> Outcome<Vec<Event>> {
    let (uploaded, sent) = Upload::new(&sample(), cx.device()?).start()?;
    let (output, executed) = Slow::new(cx)?.start()?;
    let read = output.start_download(&HostMemory::blank(Slow::BYTES), Some(&[0]))?;
    Ok(vec![read, output.ready_event()?, executed, uploaded.ready_event()?, sent])
}

/// The one failed event that the header promises: that of a deleted buffer.
fn failed_event(cx: &Context) -> Outcome<Event> {
    let buffer = cx.device()?.upload(&sample())?;
    buffer.delete()?;
    Ok(buffer.ready_event()?)
}

/// Registers `count` callbacks on each event, runs `then`, and fails unless each is called once.
fn each_fires_once(
    mut events: Vec<Event>,
    count: usize,
    then: impl FnOnce(&mut Vec<Event>),
) -> Outcome {
    let calls: Arc<[_]> = (0..events.len() * count).map(|_| AtomicUsize::new(0)).collect();
    let subscribe = |index: usize| {
        let calls = calls.clone();
        events[index / count].on_ready(move |_| _ = calls[index].fetch_add(1, Ordering::SeqCst))
    };
    let _subscriptions = (0..calls.len()).map(subscribe).collect::<Result<Vec<_>, _>>()?;
    then(&mut events);
    let counts = || calls.iter().map(|calls| calls.load(Ordering::SeqCst)).collect::<Vec<_>>();
    eventually(|| Ok(!counts().contains(&0)))?;
    linger();
    drop(events);
    same("the number of calls to each callback", counts(), vec![1; calls.len()])
}

pub fn register(suite: &mut Suite) {
    waiting(suite);
    callbacks(suite);
    reentry(suite);
    failures(suite);
}

fn waiting(suite: &mut Suite) {
    suite
        .header("await", "After PJRT_Event_Await returns, the event is ready and has no error.")
        .covers(&[
            "Event_Await",
            "Event_IsReady",
            "Event_Error",
            "Event_Destroy",
            "Buffer_ReadyEvent",
        ])
        .run(|cx| {
            for event in events_of_each_kind(cx)? {
                event.block()?;
                require!(event.is_ready()?, "the event is not ready after PJRT_Event_Await");
                event.error()?;
                event.block()?;
                event.destroy()?;
            }
            Ok(())
        });
    suite.header("poll", "An event becomes ready without being awaited, and stays so.").run(|cx| {
        for event in events_of_each_kind(cx)? {
            require!(eventually(|| event.is_ready())?, "PJRT_Event_IsReady stays false");
            require!(event.is_ready()?, "PJRT_Event_IsReady went back to false");
            event.error()?;
        }
        Ok(())
    });
    type Wait = fn(&Event) -> host::Result<()>;
    let ways: [(_, _, Wait); 2] = [
        ("await_means_done", "PJRT_Event_Await returns", Event::block),
        ("ready_means_done", "PJRT_Event_IsReady is true", |event| {
            eventually(|| event.is_ready()).map(drop)
        }),
    ];
    for (name, moment, wait) in ways {
        suite.header(name, format!("When {moment} for a download, its data is there.")).run(
            move |cx| {
                let (slow, destination) = (Slow::new(cx)?, HostMemory::blank(Slow::BYTES));
                let (output, _executed) = slow.start_chain(2)?;
                wait(&output.start_download(&destination, Some(&[0]))?)?;
                bytes_match("the destination", destination.read()?, &slow.result(2))
            },
        );
    }
    suite.header("many_waiters", "Several threads can wait for one event.").run(|cx| {
        let (_output, done) = Slow::new(cx)?.start()?;
        in_parallel(6, |number| Ok(if number % 2 == 0 { done.block() } else { done.wait() }?))
            .map(drop)
    });
    suite.header("destroy_pending", "Destroying an event does not cancel its work.").run(|cx| {
        let slow = Slow::new(cx)?;
        let (output, done) = slow.start()?;
        done.destroy()?;
        output.ready_event()?.destroy()?;
        holds(&output, &slow.result(1))
    });
}

fn callbacks(suite: &mut Suite) {
    suite
        .header("callback_once", "A callback is called exactly once.")
        .covers(&["Event_OnReady"])
        .run(|cx| each_fires_once(events_of_each_kind(cx)?, 1, |_| ()));
    suite.header("callback_when_ready", "A callback on a ready event is called once.").run(|cx| {
        let events = events_of_each_kind(cx)?;
        events.iter().try_for_each(|event| eventually(|| event.is_ready()).map(drop))?;
        each_fires_once(events, 1, |_| ())
    });
    suite
        .header("many_callbacks", "Each of several callbacks on one event is called once.")
        .run(|cx| each_fires_once(events_of_each_kind(cx)?, 3, |_| ()));
    suite
        .header("callback_outlives_event", "A callback is called even if its event is destroyed.")
        .run(|cx| each_fires_once(events_of_each_kind(cx)?, 1, Vec::clear));
}

fn reentry(suite: &mut Suite) {
    suite.jax("destroy_in_callback", "A callback may destroy its own event.").run(|cx| {
        for event in events_of_each_kind(cx)? {
            event.hand_to_callback()??;
        }
        Ok(())
    });
    suite.jax("reentrant", "A callback may call the plugin, on its own event too.").run(|cx| {
        let device = cx.device()?;
        for event in events_of_each_kind(cx)? {
            let event = Arc::new(event);
            let own = event.clone();
            let work = move || {
                require!(own.is_ready()?, "the event is not ready inside its own callback");
                own.error()?;
                drop(own.on_ready(|_| ())?);
                Outcome::Ok(Upload::new(&sample(), device).start()?.0.destroy()?)
            };
            let (sender, receiver) = mpsc::channel();
            let _subscription = event.on_ready(move |_| _ = sender.send(work()))?;
            receiver.recv().map_err(Failure::new)??;
        }
        Ok(())
    });
    suite
        .jax("blocked_callback", "While a callback waits for a lock, its holder may call in.")
        .run(|cx| {
            let (slow, device) = (Slow::new(cx)?, cx.device()?);
            let (output, done) = slow.start()?;
            let (lock, (entered, inside)) = (Arc::new(Mutex::new(())), mpsc::channel());
            let _held = lock.lock();
            let (wanted, registering) = (lock.clone(), thread::current().id());
            let _subscription = done.on_ready(move |_| {
                _ = entered.send(());
                // Python's lock is re-entrant for the thread that holds it.
                if thread::current().id() != registering {
                    drop(wanted.lock());
                }
            })?;
            inside.recv().map_err(Failure::new)?;
            done.is_ready()?;
            output.is_deleted()?;
            output.destroy()?;
            Upload::new(&sample(), device).start()?.0.destroy()?;
            drop(slow);
            Ok(())
        });
}

fn failures(suite: &mut Suite) {
    suite.header("error_everywhere", "Await, Error and callbacks all report one failure.").run(
        |cx| {
            let event = failed_event(cx)?;
            let status = refused("awaiting a deleted buffer", event.block())?;
            require!(event.is_ready()?, "a failed event is not ready");
            for (way, outcome) in [
                ("PJRT_Event_Error", event.error()),
                ("a second wait", event.block()),
                ("a callback", event.wait()),
            ] {
                same(&format!("the error of {way}"), &refused(way, outcome)?, &status)?;
            }
            Ok(())
        },
    );
    suite.header("errors_are_copies", "Each error of an event is a separate object.").run(|cx| {
        let event = failed_event(cx)?;
        refused("awaiting a deleted buffer", event.block())?;
        let (Some(first), Some(second)) = (event.error_object()?, event.error_object()?) else {
            return Err(Failure::new("PJRT_Event_Error gave no error").into());
        };
        if first.address() == second.address() {
            std::mem::forget(second);
            return Err(Failure::new("two calls gave one object, which hosts free twice").into());
        }
        let status = first.status()?;
        drop((first, event));
        same("the remaining error", second.status()?, status)
    });
    suite
        .header("host_made", "An event that the host creates is pending, then has what was set.")
        .covers(&["Event_Create", "Event_Set"])
        .optional()
        .run(|cx| {
            let (good, bad) = (Event::create(cx.api)?, Event::create(cx.api)?);
            require!(!good.is_ready()?, "a new event is already ready");
            bad.set(Some(&Status::planted()))?;
            same("the error", refused("a failed event", bad.wait())?, Status::planted())?;
            each_fires_once(vec![good], 2, |events| _ = events[0].set(None))
        });
}
