"""JAX's primitive harnesses, on the plugin beside JAX's CPU backend.

`HARNESS_SAMPLE` is the size of a seeded sample, or `all`. Every factorisation runs regardless.
"""

import os
import random

import extended_precision
import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from backends import on_plugin, on_xla

with jax.enable_x64(True):
    from jax._src.internal_test_util import test_harnesses

pytestmark = pytest.mark.filterwarnings("ignore")

# The error allowed in a float, in units of its type's epsilon and of the larger of the element
# and the typical size of the result, since sums in another order cancel differently.
TOLERANCE = {2: 4, 4: 64, 8: 64}

FACTORISATIONS = {"cholesky", "qr"}
# Some elements of these miss the tolerance, so only the norm of their error is within it.
ROUNDING_DIFFERENCES = {
    # The matrix is ill-conditioned, and there is no wider type to factorise it in.
    "cholesky_shape_float64_200_200_",
    "cholesky_shape_complex128_200_200_",
    # The small elements of R are differences of large numbers, and there is no wider type either.
    "qr_multi_array_shape_float64_2_10_5_fullmatrices_True",
    "qr_multi_array_shape_float64_2_200_100_fullmatrices_False",
    "qr_multi_array_shape_float64_2_200_100_fullmatrices_True",
    "qr_multi_array_shape_complex128_2_200_100_fullmatrices_True",
}


def harnesses(*, factorisations):
    ordered = sorted(test_harnesses.all_harnesses, key=lambda harness: harness.fullname)
    return [each for each in ordered if (each.group_name in FACTORISATIONS) == factorisations]


def sample(harnesses):
    size = os.environ.get("HARNESS_SAMPLE", "400")
    return harnesses if size == "all" else random.Random(0).sample(harnesses, int(size))


def as_data(leaf):
    is_key = jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)
    return jax.random.key_data(leaf) if is_key else leaf


def specified_part(harness, arguments, results):
    """Leaves out the order of ties, and the triangle that a factorisation does not define."""
    group, parameters = harness.group_name, harness.params
    if group == "approx_top_k":
        return results[0], jnp.take_along_axis(arguments[0], results[1], axis=-1)
    if group == "sort" and not parameters["is_stable"]:
        rows = jax.lax.sort(results, parameters["dimension"], num_keys=len(results))
        return results[: parameters["num_keys"]], rows
    if group == "cholesky":
        return jnp.tril(results)
    return jax.tree.map(as_data, results)


def tolerance(dtype):
    limits = ml_dtypes.finfo(dtype)
    return float(limits.eps) * TOLERANCE.get(limits.bits // 8, 0)


def assert_agrees(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if not jax.dtypes.issubdtype(actual.dtype, np.inexact):
        np.testing.assert_array_equal(actual, expected)
        return
    relative = tolerance(actual.dtype)
    actual, expected = actual.astype(np.complex128), expected.astype(np.complex128)
    sizes = abs(expected[np.isfinite(expected)])
    typical = np.median(sizes) if sizes.size else 0
    np.testing.assert_allclose(actual, expected, rtol=relative, atol=relative * typical)


def assert_agrees_in_norm(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert np.linalg.norm(actual - expected) <= tolerance(actual.dtype) * np.linalg.norm(expected)


def function_and_arguments(harness):
    if not harness.filter("cpu"):
        pytest.skip("JAX does not implement it on its CPU backend")

    def function(*arguments):
        return specified_part(harness, arguments, harness.dyn_fun(*arguments))

    with jax.default_device(jax.devices("cpu")[0]):
        arguments = jax.device_get(harness.dyn_args_maker(np.random.RandomState(0)))
    try:
        jax.jit(function).lower(*arguments)
    except NotImplementedError as error:
        pytest.skip(f"it does not lower for this platform: {error}")
    return function, arguments


@pytest.mark.parametrize("harness", sample(harnesses(factorisations=False)), ids=str)
def test_harness(harness):
    function, arguments = function_and_arguments(harness)
    actual = on_plugin(function, *arguments)
    is_convolution = harness.group_name == "conv_general_dilated"
    if is_convolution and harness.params["preferred_element_type"] == np.complex128:
        # XLA would sum `complex64` operands in single precision.
        arguments = [argument.astype(np.complex128) for argument in arguments]
    jax.tree.map(assert_agrees, actual, on_xla(function, *arguments))


def precise_factors(harness, matrices):
    """Computed in extended precision, and rounded once to the type of `matrices`."""
    if harness.group_name == "cholesky":
        factors = extended_precision.cholesky(matrices)
    else:
        factors = extended_precision.qr(matrices, harness.params["full_matrices"])
    part = np.asarray if np.iscomplexobj(matrices) else np.real
    return [part(factor).astype(matrices.dtype) for factor in jax.tree.leaves(factors)]


@pytest.mark.parametrize("harness", harnesses(factorisations=True), ids=str)
def test_factorisation(harness):
    """XLA's own factors miss the tolerance, by amounts that depend on the CPU's LAPACK kernels."""
    function, [matrices] = function_and_arguments(harness)
    expected = precise_factors(harness, matrices)
    # This ties the reference, with its choice of signs, to XLA.
    jax.tree.map(assert_agrees_in_norm, jax.tree.leaves(on_xla(function, matrices)), expected)

    actual = jax.tree.leaves(on_plugin(function, matrices))
    if harness.fullname in ROUNDING_DIFFERENCES:
        jax.tree.map(assert_agrees_in_norm, actual, expected)
        with pytest.raises(AssertionError):
            jax.tree.map(assert_agrees, actual, expected)
    else:
        jax.tree.map(assert_agrees, actual, expected)


def test_each_rounding_difference_names_a_harness():
    assert {each.fullname for each in harnesses(factorisations=True)} >= ROUNDING_DIFFERENCES
