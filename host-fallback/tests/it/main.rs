//! Drives the wrapper through the SDK's traits. `tests/examples/` drives it through real hosts.

mod failures;
mod pieces;
mod random_programs;
mod rig;
mod splitting;
mod traffic;
