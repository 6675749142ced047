//! How the devices of an execution exchange bytes, within a process and between processes.

mod exchange;
mod frame;
mod group;
mod identity;
pub(crate) mod mpi;
mod rendezvous;
mod router;
#[cfg(test)]
mod tests;
mod transport;

pub(crate) use exchange::{DeviceSet, Exchange};
pub use group::Group;
pub(crate) use identity::ProgramIdentity;
pub(crate) use router::Router;
pub use transport::{Inbox, NoTransport, Transport};
