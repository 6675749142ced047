//! Spreads work over the invocations of a launch.

use super::index::Index;
use crate::kernel::{Builder, Expression, Type, Word};

/// Runs `body` in `count` invocations, each with its position.
pub(super) fn for_each_invocation<'k>(
    builder: &'k Builder<'k>,
    count: usize,
    body: impl FnOnce(Index),
) {
    let tuning = &builder.target.tuning;
    // Several groups for each core or multiprocessor even out their ends.
    let groups = (4 * tuning.parallelism / tuning.min_group_size.max(1)).max(1);
    let size =
        (1 << (count / groups).max(1).ilog2()).max(tuning.min_group_size).min(tuning.group_size);
    let size = size.min(builder.target.max_group_size).clamp(1, count.max(1));
    for_each_group(builder, count.div_ceil(size), size, |group, local| {
        let position = group * size as i64 + local;
        let word = position.to_word(builder);
        (word.below(count as u32) | count.is_multiple_of(size))
            .then(|| body(Index::of(word, count)));
    });
}

/// Runs `body` in `count` workgroups of `size`, with the group's position and the invocation's.
pub(super) fn for_each_group<'k>(
    builder: &'k Builder<'k>,
    count: usize,
    size: usize,
    body: impl FnOnce(Index, Index),
) {
    let rows = count.div_ceil(builder.target.max_groups).max(1);
    let columns = count.div_ceil(rows);
    builder.set_grid(size as u32, [columns as u32, rows as u32]);
    let word = |expression| Word { builder, value: builder.pure(Type::Word, expression) };
    let group = word(Expression::GroupId(1)) * (if rows > 1 { columns as u32 } else { 0 })
        + word(Expression::GroupId(0));
    let local = Index::of(word(Expression::LocalId), size);
    (group.below(count as u32) | (rows * columns == count))
        .then(|| body(Index::of(group, count), local));
}

/// Runs `body` for each position below `count`, one after another.
pub(super) fn for_each_turn<'k>(builder: &'k Builder<'k>, count: usize, body: impl FnOnce(Index)) {
    builder.word(count as u32).times(count, |turn| body(Index::of(turn, count)));
}

/// How many of `total` positions are left for a run of at most `length` that begins at `start`.
pub(super) fn run_length<'k>(
    builder: &'k Builder<'k>,
    start: &Index,
    length: usize,
    total: usize,
) -> Word<'k> {
    match start.range().1 as usize + length <= total {
        true => builder.word(length as u32),
        false => (-start.to_word(builder) + total as u32).min(length as u32),
    }
}
