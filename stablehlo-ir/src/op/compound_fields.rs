//! The fields of ops that have a structure of their own.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::sdy::MeshAxes;

/// The groups of devices that run a collective together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplicaGroups {
    /// The ids in each group. No groups at all means one group of everyone.
    Ids(Vec<Vec<usize>>),
    /// Groups along axes of a mesh. Partitioning turns them into ids.
    MeshAxes(Arc<MeshAxes>),
}

impl ReplicaGroups {
    /// The ids in each group, as a partitioned module always has them.
    pub fn ids(&self) -> Result<&[Vec<usize>]> {
        match self {
            Self::Ids(groups) => Ok(groups),
            Self::MeshAxes(_) => Err(Error::unsupported(
                "the groups are given by mesh axes; partition the module first",
            )),
        }
    }
}

impl Default for ReplicaGroups {
    fn default() -> Self {
        Self::Ids(Vec::new())
    }
}

/// A result of a custom call that shares memory with an operand.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutputOperandAlias {
    /// The path to the result; empty if there is only one.
    pub output_tuple_indices: Vec<usize>,
    /// The position of the operand.
    pub operand_index: usize,
    /// The path within the operand, if it is a tuple.
    pub operand_tuple_indices: Vec<usize>,
}
