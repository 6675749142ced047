//! Jobs of several processes.

mod cluster;
pub(crate) mod mpi;
mod transport;

pub use cluster::Cluster;
pub(crate) use cluster::KeyValueStore;
pub use transport::{Inbox, Transport};
