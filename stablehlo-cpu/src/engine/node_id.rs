//! How the nodes of a graph are named.

use smallvec::SmallVec;

/// A node's position, which is after those of its inputs.
pub(super) type Id = usize;
pub(super) type Inputs = SmallVec<[Id; 3]>;
