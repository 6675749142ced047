"""Runs a function or a StableHLO program on the plugin and on JAX's own CPU backend."""

import jax
import ml_dtypes
import numpy as np

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
SUB_BYTE_INTEGERS = [ml_dtypes.int2, ml_dtypes.int4, ml_dtypes.uint2, ml_dtypes.uint4]
FLOATS = [ml_dtypes.bfloat16, np.float16, np.float32, np.float64]
SMALL_FLOATS = [
    ml_dtypes.float4_e2m1fn,
    ml_dtypes.float8_e3m4,
    ml_dtypes.float8_e4m3,
    ml_dtypes.float8_e4m3b11fnuz,
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e5m2fnuz,
    ml_dtypes.float8_e8m0fnu,
]
COMPLEX = [np.complex64, np.complex128]
# One type of each width in memory, for the ops that only move elements.
EVERY_WIDTH = [np.int8, ml_dtypes.bfloat16, np.int32, np.float64, np.complex128]


def plugin_device():
    device = jax.devices()[0]
    assert device.platform != "cpu", "the plugin is not JAX's default backend"
    return device


def run_on(device, function, *arguments, **compiler_options):
    with jax.default_device(device):
        return jax.device_get(jax.jit(function, compiler_options=compiler_options)(*arguments))


def on_plugin(function, *arguments):
    """The arguments arrive at run time, so JAX cannot work the answer out while it traces."""
    return run_on(plugin_device(), function, *arguments)


def on_xla(function, *arguments):
    # Optimising would take most of the time of these tests.
    return run_on(jax.devices("cpu")[0], function, *arguments, xla_backend_optimization_level=0)


def assert_same(actual, expected):
    """Equal shapes and values, where NaN equals NaN and the two zeros differ."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.dtype in FLOATS + SMALL_FLOATS:
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        zeros = (actual == 0) & (expected == 0) if actual.shape == expected.shape else False
        np.testing.assert_array_equal(np.signbit(actual) & zeros, np.signbit(expected) & zeros)
    assert actual.shape == expected.shape
    np.testing.assert_array_equal(actual, expected)


def assert_same_as_xla(function, *arguments):
    jax.tree.map(assert_same, on_plugin(function, *arguments), on_xla(function, *arguments))
