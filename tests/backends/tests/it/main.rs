//! The SDK's guarantees, tested through the C API on each kind of backend.
//!
//! What any plugin must do is left to the conformance harness: see `tests/sdk/test_harness.py`.

/// Makes a test of each named function for each backend.
macro_rules! on_each_backend {
    ($($test:ident),* $(,)?) => {
        on_each_backend!(@module synchronous, $($test)*);
        on_each_backend!(@module stream_ordered, $($test)*);
    };
    (@module $backend:ident, $($test:ident)*) => {
        mod $backend {
            $(#[test]
            fn $test() -> pjrt_conformance::host::Result<()> {
                $crate::rig::fail_on_hang(|| super::$test($crate::rig::Rig::new($crate::rig::$backend)))
            })*
        }
    };
}

mod back_pressure;
mod collectives;
mod every_method;
mod faults;
mod host_facts;
mod interconnect;
mod lifetimes;
mod memory_safety;
mod out_of_step;
mod own_transport;
mod random_calls;
mod rig;
mod scheduling;
mod scripted;
mod stored;
mod transfers;
mod two_processes;
