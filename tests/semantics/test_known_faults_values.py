"""Wrong values that other plugins shipped: the reported case, and then its whole kind."""

import itertools

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from backends import FLOATS, INTEGERS, SUB_BYTE_INTEGERS, assert_same, on_plugin
from jax import lax


def test_an_empty_buffer():
    empty = np.zeros((2, 0), np.float32)
    assert_same(jax.device_put(empty), empty)
    assert_same(on_plugin(lambda x: x.prod(axis=1), empty), [1, 1])
    assert_same(on_plugin(lambda x: x @ x.T, empty), np.zeros((2, 2)))


ON_EMPTY = {
    "elementwise": lambda np, x: np.exp(x) + x,
    "sum": lambda np, x: x.sum(axis=1),
    "cumsum": lambda np, x: x.cumsum(axis=1),
    "sort": lambda np, x: np.sort(x, axis=1),
    "flip": lambda np, x: np.flip(x).T,
    "pad": lambda np, x: np.pad(x, 1, constant_values=7),
    "concatenate": lambda np, x: np.concatenate([x, np.ones_like(x)], axis=1),
    "contract": lambda np, x: np.tensordot(x, x, ((1,), (1,))),
}


@pytest.mark.parametrize("shape", [(0, 2, 3), (2, 0, 3), (2, 3, 0)])
@pytest.mark.parametrize("function", ON_EMPTY.values(), ids=ON_EMPTY)
def test_ops_on_empty_arrays(shape, function):
    empty = np.zeros(shape)
    assert_same(on_plugin(lambda x: function(jnp, x), empty), function(np, empty))


@pytest.mark.parametrize("dtype", FLOATS)
def test_top_k_puts_nan_first_and_keeps_ties_in_order(dtype):
    operand = np.array([2, np.inf, -3, np.nan, 2, -np.inf], dtype)
    for k in [4, 1, 6]:
        values, indices = on_plugin(lambda x, k=k: lax.top_k(x, k), operand)
        assert_same(indices, [3, 1, 0, 4, 2, 5][:k])
        assert_same(values, operand[indices])
    assert_same(on_plugin(jnp.argsort, operand), [5, 2, 0, 4, 1, 3])
    assert on_plugin(jnp.argmax, operand) == 3


@pytest.mark.parametrize(
    "dtype, large",
    [(np.int32, 2**24), (np.uint32, 2**31), (np.int64, 2**53), (np.uint64, 2**63 - 1)]
    + [(np.float32, 2**24 - 1), (np.float64, 2**53 - 1)],
)
def test_sort_keys_are_not_rounded(dtype, large):
    keys = np.array([large + 1, 1026, 1025, large, 1024], dtype)
    assert_same(on_plugin(jnp.argsort, keys), [4, 2, 1, 3, 0])
    assert_same(on_plugin(lambda x: jnp.lexsort((x, x * 0)), keys), [4, 2, 1, 3, 0])
    assert_same(on_plugin(lambda x: lax.top_k(x, 5)[1], keys), [0, 3, 1, 2, 4])


def divide(a, b):
    return lax.div(a, b), lax.rem(a, b)


def test_integer_division_truncates():
    quotients, remainders = on_plugin(divide, np.int32([-7, 2**31 - 1]), np.int32([2, 3]))
    assert_same(quotients, [-3, 715827882])
    assert_same(remainders, [-1, 1])


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_division_is_exact_over_the_whole_range(dtype):
    limits = np.iinfo(dtype)
    numbers = [
        n for n in [limits.min + 1, -7, -2, 2, 3, 7, limits.max - 1, limits.max] if n > limits.min
    ]
    pairs = list(itertools.product(numbers, repeat=2))
    quotients, remainders = on_plugin(divide, *np.array(pairs, dtype).T)
    expected = [abs(a) // abs(b) * (1 if a * b > 0 else -1) for a, b in pairs]
    assert quotients.tolist() == expected
    assert remainders.tolist() == [a - q * b for (a, b), q in zip(pairs, expected, strict=True)]


def test_a_constant_true_counts_as_one():
    def running_sum(tail):
        return jnp.concatenate([np.ones(3, bool), tail]).astype(np.int32).cumsum()

    assert_same(on_plugin(running_sum, np.array([False, True])), [1, 2, 3, 3, 4])


@pytest.mark.parametrize("length", [1, 2, 7, 8, 9, 17])
def test_boolean_constants_of_every_packing(length):
    for mask in [np.ones(length, bool), np.zeros(length, bool), np.arange(length) % 3 == 0]:
        product = on_plugin(
            lambda x, m=mask: x * lax.convert_element_type(m, np.uint8), np.uint8(3)
        )
        assert_same(product, 3 * mask)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
@pytest.mark.parametrize("method", ["compare_all", "binary_search", "sort"])
def test_membership(dtype, method):
    elements, among = np.array([5, 6, 7, 8], dtype), np.array([8, 0, 6], dtype)
    found = on_plugin(lambda a, b: jnp.isin(a, b, method=method), elements, among)
    assert_same(found, [False, True, False, True])


def test_five_int4_values():
    values = np.array([-8, -1, 0, 3, 7], ml_dtypes.int4)
    assert np.asarray(jax.device_put(values)).tolist() == [-8, -1, 0, 3, 7]
    assert_same(on_plugin(lambda x: x.astype(np.int32), values), [-8, -1, 0, 3, 7])


@pytest.mark.parametrize("dtype", SUB_BYTE_INTEGERS)
def test_sub_byte_integers_round_trip_and_widen(dtype):
    limits = ml_dtypes.iinfo(dtype)
    numbers = [*range(limits.min, limits.max + 1), limits.min]
    values = np.array(numbers, dtype)
    assert np.asarray(jax.device_put(values)).tolist() == numbers
    assert on_plugin(lambda: jnp.asarray(values)).tolist() == numbers
    for wide in [np.int8, np.int64, np.float32]:
        assert on_plugin(lambda x, wide=wide: x.astype(wide), values).tolist() == numbers


def test_reductions_of_a_rank_six_array():
    operand = np.random.default_rng(0).integers(-99, 99, (2, 3, 4, 1, 3, 2))
    assert_same(on_plugin(lambda x: x.sum((0, 2, 5)), operand), operand.sum((0, 2, 5)))
    subsets = [axes for count in range(7) for axes in itertools.combinations(range(6), count)]
    results = on_plugin(lambda x: [x.sum(axes) for axes in subsets], operand)
    for axes, result in zip(subsets, results, strict=True):
        assert_same(result, operand.sum(axes))


@pytest.mark.parametrize("real, integer", [*zip(FLOATS, INTEGERS[:4], strict=True)])
def test_variadic_reductions_of_mixed_types(real, integer):
    def body(a, b):
        return lax.max(a[0], b[0]), a[1] * b[1]

    initial = real(-np.inf), integer(1)
    operands = np.array([3, 8, -1], real), np.array([2, 3, 7], integer)
    assert on_plugin(lambda *x: lax.reduce(x, initial, body, (0,)), *operands) == (8, 42)
    pairs = on_plugin(
        lambda *x: lax.reduce_window(x, initial, body, (2,), (1,), "VALID"), *operands
    )
    assert [pair.tolist() for pair in pairs] == [[8, 8], [6, 21]]


def input_gradient(taps, length, stride, dilation=1):
    def total(x):
        arguments = x[None, None], taps[None, None], (stride,), "VALID"
        return lax.conv_general_dilated(*arguments, rhs_dilation=(dilation,)).sum()

    return jax.grad(total)(jnp.zeros(length))


def test_the_input_gradient_of_a_strided_convolution():
    def gradient(taps):
        # One more window starts on the last element and hangs over the end.
        return input_gradient(taps, 8, 3)[:7]

    assert_same(on_plugin(gradient, np.float64([1, 10])), [1, 10, 0, 1, 10, 0, 1])


@pytest.mark.parametrize("stride, dilation", [*itertools.product([1, 2, 4], [1, 3])])
def test_input_gradients_for_every_stride_and_dilation(stride, dilation):
    taps, expected = np.float64([1, 10, 100]), np.zeros(14)
    for start in range(0, 14 - 2 * dilation, stride):
        expected[start::dilation][:3] += taps
    assert_same(on_plugin(lambda t: input_gradient(t, 14, stride, dilation), taps), expected)
