"""JAX's primitive harnesses, on the plugin beside JAX's CPU backend.

A seeded sample runs by default; `HARNESS_SAMPLE=all` runs every one.
"""

import os
import random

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


def chosen_harnesses():
    harnesses = sorted(test_harnesses.all_harnesses, key=lambda harness: harness.fullname)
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


def assert_agrees(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if not jax.dtypes.issubdtype(actual.dtype, np.inexact):
        np.testing.assert_array_equal(actual, expected)
        return
    limits = ml_dtypes.finfo(actual.dtype)
    relative = float(limits.eps) * TOLERANCE.get(limits.bits // 8, 0)
    actual, expected = actual.astype(np.complex128), expected.astype(np.complex128)
    sizes = abs(expected[np.isfinite(expected)])
    typical = np.median(sizes) if sizes.size else 0
    np.testing.assert_allclose(actual, expected, rtol=relative, atol=relative * typical)


@pytest.mark.parametrize("harness", chosen_harnesses(), ids=str)
def test_harness(harness):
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
    jax.tree.map(assert_agrees, on_plugin(function, *arguments), on_xla(function, *arguments))
