//! The devices that run a program.

use stablehlo_ir::replica_groups::Grid;

/// One of the devices that run a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peer {
    /// `replica_id * partition_count + partition_id`, by which a [`Group`](crate::Group) names it.
    pub rank: usize,
    /// The id that the host shows, which is unique across the processes of a job.
    pub id: usize,
    /// The process that owns it.
    pub process: usize,
    /// An index into [`Client::devices`](crate::Client::devices) of that process.
    pub index: usize,
}

/// What all launches of an executable have in common.
pub(crate) struct Assignment {
    pub(crate) program_name: String,
    pub(crate) grid: Grid,
    /// By rank.
    pub(crate) peers: Vec<Peer>,
}

impl Assignment {
    pub(crate) fn alone(program_name: &str, peer: Peer) -> Self {
        let grid = Grid::new(1, 1).expect("one device makes a grid");
        Self { program_name: program_name.into(), grid, peers: vec![peer] }
    }
}
