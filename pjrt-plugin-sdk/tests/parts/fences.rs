use std::sync::OnceLock;

use pjrt_plugin_sdk::parts::{FencePoller, FenceWaiter};
use pjrt_plugin_sdk::{Error, Event, Result};

/// Set by the device to what the driver is to say of it.
type Fence = OnceLock<&'static str>;

fn outcome(word: &str) -> Result<()> {
    match word {
        "done" => Ok(()),
        "panic" => panic!("in the driver"),
        other => Err(Error::internal(other)),
    }
}

#[test]
fn polled_fences_end_in_any_order_and_fail_alone() {
    let is_done =
        |fence: &Fence| fence.get().map_or(Ok(false), |word| outcome(word).map(|()| true));
    let poller = FencePoller::new("poller", is_done).unwrap();
    let [slow, failing, panicking, quick] = [(); 4].map(|()| poller.watch(Fence::new()));
    drop(poller);

    quick.set("done").unwrap();
    quick.completion().wait().unwrap();
    failing.set("hung").unwrap();
    assert_eq!(failing.completion().wait().unwrap_err().message(), "hung");
    panicking.set("panic").unwrap();
    assert!(panicking.completion().wait().unwrap_err().message().contains("in the driver"));
    assert!(!slow.completion().is_ready());
    slow.set("done").unwrap();
    slow.completion().wait().unwrap();
}

#[test]
fn awaited_fences_end_in_turn_and_fail_alone() {
    let waiter = FenceWaiter::new("waiter", |fence: &Fence| outcome(fence.wait())).unwrap();
    let [first, second, third] = [(); 3].map(|()| waiter.watch(Fence::new()));
    drop(waiter);

    third.set("done").unwrap();
    second.set("panic").unwrap();
    assert!(!third.completion().is_ready());
    first.set("hung").unwrap();
    third.completion().wait().unwrap();
    assert_eq!(first.completion().outcome().unwrap().unwrap_err().message(), "hung");
    assert!(second.completion().outcome().unwrap().is_err());
}
