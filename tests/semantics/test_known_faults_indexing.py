"""Indexing faults that other plugins shipped: the reported case, and then its whole kind."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from backends import EVERY_WIDTH, INTEGERS, assert_same, on_plugin
from jax import lax


def counting(shape, dtype=np.int32):
    return (np.arange(np.prod(shape, dtype=int)) + 1).reshape(shape).astype(dtype)


def bare_gather(operand, starts, size=1):
    dimensions = lax.GatherDimensionNumbers((1,), (), (0,))
    # In this mode JAX adds no clamping of its own.
    return lax.gather(operand, starts[:, None], dimensions, (size,), mode="promise_in_bounds")


def test_gather_clamps_its_indices():
    taken = on_plugin(bare_gather, np.int32([11, 22, 33, 44, 55]), np.int32([2, 5, 9000, -7]))
    assert_same(taken[:, 0], [33, 55, 55, 11])


@pytest.mark.parametrize("index_type", INTEGERS)
@pytest.mark.parametrize("size", [1, 3, 5])
def test_gather_clamps_whole_slices_for_every_index_type(index_type, size):
    operand, limits = counting((5,)), np.iinfo(index_type)
    starts = [limits.min, 0, 1, 4, 5, limits.max]
    expected = [operand[min(max(start, 0), 5 - size) :][:size] for start in starts]
    gather = lambda x, i: bare_gather(x, i, size)  # noqa: E731
    assert_same(on_plugin(gather, operand, np.array(starts, index_type)), expected)


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
def test_moving_integers_keeps_every_bit(dtype):
    top = np.iinfo(dtype).max
    values = np.array([2**24 + 1, 2**24 + 3, top, top - 1, top // 3], dtype)
    order = np.int32([3, 0, 4, 2, 1])
    assert_same(on_plugin(lambda x, i: x[i], values, order), values[order])
    scattered = on_plugin(lambda x, i: jnp.zeros_like(x).at[i].set(x), values, order)
    assert_same(scattered, values[np.argsort(order)])


def test_a_column_update_writes_the_column():
    updated = on_plugin(lambda x, v: x.at[:, 1].set(v), np.zeros((3, 3)), np.float64([4, 5, 6]))
    assert_same(updated, [[0, 4, 0], [0, 5, 0], [0, 6, 0]])


@pytest.mark.parametrize("dtype", EVERY_WIDTH)
@pytest.mark.parametrize("axis", range(3))
def test_an_update_along_any_axis_writes_only_there(dtype, axis):
    def where(positions):
        return (slice(None),) * axis + (positions,)

    operand, positions = np.zeros((3, 3, 3), dtype), np.int32([2, 0])
    expected = operand.copy()
    expected[where(positions)] = update = counting(operand[where(positions)].shape, dtype)
    assert_same(
        on_plugin(lambda x, i, v: x.at[where(i)].set(v), operand, positions, update), expected
    )


def test_scatter_with_batching_dimensions():
    row_minimum = jax.vmap(lambda row, i, v: row.at[i].min(v))
    indices, values = np.int32([[0, 0, 0], [1, 2, 1]]), np.int32([[9, 4, 7], [3, 8, 6]])
    result = on_plugin(row_minimum, np.full((2, 3), 50, np.int32), indices, values)
    assert_same(result, [[4, 50, 50], [50, 3, 8]])


@pytest.mark.parametrize(
    "method, ufunc",
    [("min", np.minimum), ("max", np.maximum), ("add", np.add), ("mul", np.multiply)],
)
@pytest.mark.parametrize("axis", [0, 1])
def test_batched_scatters_combine_repeated_indices(method, ufunc, axis):
    random = np.random.default_rng(0)
    operand, values = random.integers(1, 9, (3, 4)), random.integers(1, 9, (3, 6))
    indices, expected = random.integers(0, 4, (3, 6)), operand.copy()
    ufunc.at(expected, (np.arange(3)[:, None], indices), values)
    scatter = jax.vmap(lambda row, i, v: getattr(row.at[i], method)(v), in_axes=axis)
    arguments = [np.moveaxis(array, 0, axis) for array in (operand, indices, values)]
    assert_same(on_plugin(scatter, *arguments), expected)


def test_a_slice_start_is_clamped():
    last = on_plugin(lambda x, i: lax.dynamic_slice(x, [i], [3]), counting((6,)), np.int32(5))
    assert_same(last, [4, 5, 6])


def test_an_update_is_shifted_to_fit():
    update = lambda x, v, i, j: lax.dynamic_update_slice(x, v, [i, j])  # noqa: E731
    result = on_plugin(update, np.zeros((3, 4), np.int32), counting((2, 3)), 2, 3)
    assert_same(result, [[0, 0, 0, 0], [0, 1, 2, 3], [0, 4, 5, 6]])


@pytest.mark.parametrize("index_type", INTEGERS)
def test_dynamic_blocks_are_clamped_on_each_axis(index_type):
    def read_and_write(x, block, i, j):
        options = {"allow_negative_indices": False}
        return (
            lax.dynamic_slice(x, [i, j], block.shape, **options),
            lax.dynamic_update_slice(x, block, [i, j], **options),
        )

    operand, block, limits = counting((3, 5)), -counting((2, 3)), np.iinfo(index_type)
    for i, j in itertools.product([limits.min, 1, 4, limits.max], repeat=2):
        read, written = on_plugin(read_and_write, operand, block, index_type(i), index_type(j))
        top, left = min(max(i, 0), 1), min(max(j, 0), 2)
        assert_same(read, operand[top : top + 2, left : left + 3])
        expected = operand.copy()
        expected[top : top + 2, left : left + 3] = block
        assert_same(written, expected)


def test_negative_padding_removes_elements():
    padded = on_plugin(lambda x: lax.pad(x, np.int32(-1), [(-2, 1, 1)]), counting((4,)))
    assert_same(padded, [2, -1, 3, -1, 4, -1])


@pytest.mark.parametrize("interior", range(3))
def test_every_mix_of_padding(interior):
    operand, margin = counting((4, 2)), 6
    spread = np.full((2 * margin + 4 + 3 * interior, 2), -1)
    spread[margin : -margin : interior + 1] = operand
    ends = itertools.product(range(-5, 6), repeat=2)
    ends = [(low, high) for low, high in ends if 4 + 3 * interior + low + high >= 0]

    def pad_all(x):
        return [lax.pad(x, np.int32(-1), [(*pair, interior), (0, 0, 0)]) for pair in ends]

    for (low, high), padded in zip(ends, on_plugin(pad_all, operand), strict=True):
        assert_same(padded, spread[margin - low : high - margin])


def test_a_loop_indexes_a_carried_array():
    def fold(digits):
        step = lambda i, state: (state[0], state[1] * 10 + state[0][i])  # noqa: E731
        return lax.fori_loop(0, 4, step, (digits, np.int32(0)))[1]

    assert on_plugin(fold, np.int32([4, 0, 9, 6])) == 4096


def test_updating_a_carried_array_leaves_its_other_readers_alone():
    def running_sum(x):
        def step(i, state):
            current, _ = state
            return current.at[i].add(current[i - 1] + 0 * x[i]), current

        return *lax.fori_loop(1, 8, step, (x, x)), x

    operand = counting((8,))
    last, before_last, original = on_plugin(running_sum, operand)
    assert_same(last, operand.cumsum())
    assert_same(before_last, [*operand.cumsum()[:7], 8])
    assert_same(original, counting((8,)))


def test_a_reversed_array_meets_a_scalar():
    assert_same(
        on_plugin(lambda x: x[:, ::-1] - 10, counting((2, 3))), [[-7, -8, -9], [-4, -5, -6]]
    )


VIEWS = {
    "reversed": lambda np, x: x[::-1, :, ::-1],
    "transposed": lambda np, x: x.transpose(2, 0, 1),
    "stepped": lambda np, x: x[:, ::2, 3:0:-2],
    "broadcast": lambda np, x: np.broadcast_to(x[:, :1], (2, 5, 4)),
}


@pytest.mark.parametrize("dtype", EVERY_WIDTH)
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_mean_the_same_on_the_device_and_from_the_host(dtype, view):
    operand = counting((2, 3, 4), dtype)
    assert_same(on_plugin(lambda x: view(jnp, x) - 10, operand), view(np, operand) - 10)
    assert_same(jax.device_put(view(np, operand)), view(np, operand))
