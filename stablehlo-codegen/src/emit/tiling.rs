//! Chooses how a product is divided among invocations.

use super::operands::Shape;
use crate::Target;

/// The side of a workgroup that shares its operands, and the depth that it loads at a time.
pub(super) const GROUP_SIDE: usize = 16;
/// A shorter run is not worth its partial sums.
const SHORTEST_RUN: usize = 128;
/// The multiplications that pay for compiling one more accumulator.
const WORK_FOR_AN_ACCUMULATOR: usize = 1 << 13;

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// The results of one invocation.
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// The columns in a vector.
    pub(super) lanes: usize,
    /// Whether a workgroup loads operands together, into its shared memory.
    pub(super) is_shared: bool,
    /// The depth is split into so many runs, each with its own partial sums.
    pub(super) runs: usize,
}

impl Tiling {
    pub(super) fn choose(target: &Target, shape: Shape, is_float: bool) -> Self {
        let (tuning, Shape { batch, rows, columns, depth }) = (&target.tuning, shape);
        let (outputs, most_runs) = (batch * rows * columns, (depth / SHORTEST_RUN).max(1));
        let budget = (if is_float { tuning.accumulators } else { tuning.accumulators.min(16) })
            .min(outputs.saturating_mul(depth) / WORK_FOR_AN_ACCUMULATOR)
            .min(outputs * most_runs / tuning.parallelism.max(1))
            .max(1);
        let can_share =
            tuning.invocations_cooperate && target.max_group_size >= GROUP_SIDE * GROUP_SIDE;
        let tile = if can_share
            && is_float
            && rows.min(columns) >= GROUP_SIDE
            && depth >= GROUP_SIDE
        {
            let side = |size: usize| budget.isqrt().min(8).min(size.div_ceil(GROUP_SIDE));
            Self { rows: side(rows), columns: side(columns), lanes: 1, is_shared: true, runs: 1 }
        } else {
            let lanes = if is_float {
                tuning.vector_lanes.min(1 << columns.min(budget).ilog2()).max(1)
            } else {
                1
            };
            Self::in_registers(shape, budget, lanes, tuning.memory_cost)
        };
        let invocations = batch * rows.div_ceil(tile.rows) * columns.div_ceil(tile.columns);
        let useful = (tuning.parallelism / invocations)
            .min(most_runs)
            .min(target.max_binding_bytes / 8 / outputs);
        let runs = useful.max(depth.div_ceil(target.longest_loop())).max(1);
        Self { runs: depth.div_ceil(depth.div_ceil(runs).max(1)).max(1), ..tile }
    }

    /// The tile with the fewest loads and multiplications over all.
    fn in_registers(shape: Shape, budget: usize, lanes: usize, memory_cost: usize) -> Self {
        let sizes = (1..=shape.rows.min(16)).flat_map(|rows| {
            (1..=(shape.columns / lanes).min(16)).map(move |vectors| (rows, vectors))
        });
        let cost = |&(rows, vectors): &(usize, usize)| {
            let tiles = shape.rows.div_ceil(rows) * shape.columns.div_ceil(vectors * lanes);
            // Of two equal tiles, the wider reads more neighbours.
            (tiles * (2 * rows * vectors + memory_cost * (rows + vectors)), rows)
        };
        let best =
            sizes.filter(|(rows, vectors)| rows * vectors * lanes <= budget).min_by_key(cost);
        let (rows, vectors) = best.unwrap_or((1, 1));
        Self { rows, columns: vectors * lanes, lanes, is_shared: false, runs: 1 }
    }
}
