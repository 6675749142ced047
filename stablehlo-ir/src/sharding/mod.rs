//! How a tensor is spread over partitions, whichever notation stated it.

pub(crate) mod attributes;
pub(crate) mod coordinate;
pub(crate) mod gspmd;

use std::fmt;

use self::coordinate::{Coordinate, check_order, overlapping_axes, partition_count};
use crate::display::joined;
use crate::error::{Error, Result};
use crate::sdy::{Mesh, TensorSharding};
use crate::types::TensorType;

/// Which part of a tensor each partition holds.
///
/// It parses from and displays as XLA's sharding strings. Partitions are positions in the device
/// assignment, not device ids.
///
/// ```
/// use stablehlo_ir::{ElementType, Sharding, TensorType};
///
/// let sharding: Sharding = "{devices=[2,1,2]<=[2,2]T(1,0) last_tile_dim_replicate}".parse()?;
/// let global = TensorType::new(ElementType::F32, [8, 3]);
/// assert_eq!(sharding.shard_type(&global)?.dims(), [4, 3]);
/// assert_eq!(sharding.shard_origin(&global, 1)?, [4, 0]);
/// assert_eq!(sharding.to_string(), "{devices=[2,1,2]0,2,1,3 last_tile_dim_replicate}");
/// # Ok::<(), stablehlo_ir::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sharding {
    /// Every partition has all of it.
    Replicated,
    /// This partition alone has it.
    Maximal(usize),
    /// Each partition has one tile.
    Tiled(Tiling),
}

/// A grid of equal tiles, each held by one or more partitions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tiling {
    tiles: Vec<usize>,
    unreduced: usize,
    replication: usize,
    partitions: Vec<usize>,
}

impl Tiling {
    /// The number of tiles along each dimension of the tensor.
    pub fn tiles(&self) -> &[usize] {
        &self.tiles
    }

    /// The number of partial values that add up to each tile; usually 1.
    pub fn unreduced(&self) -> usize {
        self.unreduced
    }

    /// The number of partitions that hold the same data.
    pub fn replication(&self) -> usize {
        self.replication
    }

    /// The shape of the array of [`partitions`](Self::partitions), which is `OpSharding`'s
    /// `tile_assignment_dimensions`: the tiles, then `unreduced` and `replication` where above 1.
    pub fn assignment_dims(&self) -> Vec<usize> {
        let subgroups = [self.unreduced, self.replication].into_iter().filter(|&size| size > 1);
        self.tiles.iter().copied().chain(subgroups).collect()
    }

    /// The partitions in row-major order, which is `OpSharding`'s `tile_assignment_devices`.
    pub fn partitions(&self) -> &[usize] {
        &self.partitions
    }

    /// Each partition's tile along every dimension, and its place among the partial values.
    pub(crate) fn coordinates(&self) -> (Vec<Coordinate>, Coordinate) {
        let mut stride = self.partitions.len();
        let mut next = |size: usize| {
            stride /= size;
            Coordinate::along(&self.partitions, stride, size)
        };
        (self.tiles.iter().map(|&size| next(size)).collect(), next(self.unreduced))
    }
}

impl Sharding {
    /// A grid with `tiles` along each dimension. `partitions` lists the holders of each tile in
    /// turn, in row-major order; if there are more than tiles, each tile has several.
    pub fn tiled(tiles: Vec<usize>, partitions: Vec<usize>) -> Result<Self> {
        let tile_count = partition_count(tiles.iter().copied())?;
        check_order(&partitions, partition_count([partitions.len()])?)?;
        if !partitions.len().is_multiple_of(tile_count) {
            return Err(Error::invalid(format!(
                "{} partitions cannot share {tile_count} tiles equally",
                partitions.len()
            )));
        }
        let tiling =
            Tiling { tiles, unreduced: 1, replication: partitions.len() / tile_count, partitions };
        let (dims, unreduced) = tiling.coordinates();
        Self::from_coordinates(&dims, &unreduced)
    }

    /// The one canonical form: holders of a tile ascend, and a single tile is `Replicated`.
    pub(crate) fn from_coordinates(dims: &[Coordinate], unreduced: &Coordinate) -> Result<Self> {
        let count = unreduced.of.len();
        let all = Coordinate::combine(count, dims.iter().chain([unreduced]))?;
        if !all.is_even() {
            return Err(overlapping_axes());
        }
        if all.size == 1 {
            return Ok(Self::Replicated);
        }
        let tiles = dims.iter().map(|dim| dim.size).collect();
        Ok(Self::Tiled(Tiling {
            tiles,
            unreduced: unreduced.size,
            replication: count / all.size,
            partitions: all.order(),
        }))
    }

    /// A Shardy sharding over `mesh`, with its open dimensions left as they are.
    pub fn from_sdy(sharding: &TensorSharding, mesh: &Mesh) -> Result<Self> {
        if let Some(partition) = mesh.maximal() {
            return Ok(Self::Maximal(partition));
        }
        let dims: Vec<_> =
            sharding.dims.iter().map(|dim| mesh.combined(&dim.axes)).collect::<Result<_>>()?;
        Self::from_coordinates(&dims, &mesh.combined(&sharding.unreduced)?)
    }

    /// The type of each partition's part. Where tiles do not divide a dimension, its size is
    /// rounded up and the last parts are padded.
    pub fn shard_type(&self, global: &TensorType) -> Result<TensorType> {
        let Self::Tiled(tiling) = self else { return Ok(global.clone()) };
        if tiling.tiles.len() != global.rank() {
            return Err(Error::invalid(format!(
                "sharding {self} does not have the rank of {global}"
            )));
        }
        global.with_dims(
            global
                .dims()
                .iter()
                .zip(&tiling.tiles)
                .map(|(dim, &tiles)| dim.div_ceil(tiles))
                .collect::<Vec<_>>(),
        )
    }

    /// The index in the global tensor at which a partition's part starts.
    pub fn shard_origin(&self, global: &TensorType, partition: usize) -> Result<Vec<usize>> {
        let Self::Tiled(tiling) = self else { return Ok(vec![0; global.rank()]) };
        if partition >= tiling.partitions.len() {
            return Err(Error::invalid(format!("sharding {self} has no partition {partition}")));
        }
        let shard = self.shard_type(global)?;
        Ok(tiling
            .coordinates()
            .0
            .iter()
            .zip(shard.dims())
            .map(|(tile, size)| tile.of[partition] * size)
            .collect())
    }
}

impl fmt::Display for Sharding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tiling = match self {
            Self::Replicated => return f.write_str("{replicated}"),
            Self::Maximal(partition) => return write!(f, "{{maximal device={partition}}}"),
            Self::Tiled(tiling) => tiling,
        };
        write!(f, "{{devices=[{}]", joined(&tiling.assignment_dims(), ","))?;
        if tiling.partitions.is_sorted() {
            write!(f, "<=[{}]", tiling.partitions.len())?;
        } else {
            write!(f, "{}", joined(&tiling.partitions, ","))?;
        }
        f.write_str(match (tiling.unreduced > 1, tiling.replication > 1) {
            (false, false) => "}",
            (false, true) => " last_tile_dim_replicate}",
            (true, false) => " last_tile_dims={unreduced}}",
            (true, true) => " last_tile_dims={unreduced, replicated}}",
        })
    }
}
