"""What a vendor adds to a plugin: custom calls, attributes, options, and lost devices."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from any_jax import ffi
from numpy.testing import assert_array_equal
from wheels import run_with_wheels

VALUES = np.arange(8, dtype=np.float32)


def call(target, array, **attributes):
    return ffi.ffi_call(target, jax.ShapeDtypeStruct(array.shape, array.dtype))(array, **attributes)


@pytest.fixture
def array():
    return jax.device_put(VALUES, jax.devices("streams")[1])


def test_ffi_call_reaches_a_rust_function_with_its_attributes(array):
    scaled = jax.jit(lambda x: call("test_scale", x + 1, factor=np.float32(2.5)))(array)
    assert_array_equal(scaled, (VALUES + 1) * 2.5)


def test_the_error_of_a_rust_function_reaches_all_that_depends_on_it(array):
    with pytest.raises(Exception, match="@test_fail: a planted failure"):
        np.asarray(jax.device_put(jnp.sin(call("test_fail", array)), jax.devices("streams")[2]))


def test_an_unknown_target_is_named(array):
    with pytest.raises(jax.errors.JaxRuntimeError, match="@nobody_home"):
        call("nobody_home", array)


def test_attributes_and_statistics_are_the_vendors():
    device = jax.devices("streams")[0]
    assert (device.device_kind, device.maker) == ("observed card", "test")
    assert (device.lanes, list(device.coords)) == (128, [2, 3])
    assert device.memory_stats()["bytes_limit"] == 1 << 40


@pytest.mark.skipif(jax.__version_info__ < (0, 8), reason="JAX shows no plugin's attributes")
def test_the_plugins_attributes_are_the_vendors():
    assert jax.devices("streams")[0].client.observed


def test_an_option_override_reaches_the_vendor_who_loses_a_device():
    run_with_wheels("""
        import os
        ffi = getattr(jax, "ffi", None) or __import__("jax.extend").extend.ffi
        lost, sound = (jax.device_put(np.ones(4), device) for device in jax.devices("streams")[:2])
        pending = jax.jit(lambda x: ffi.ffi_call("test_hold", x)(x))(lost)
        jax.jit(jnp.sin).lower(sound).compile({"test_lose_device": "it caught fire"})
        for work in [lambda: pending, lambda: lost + 1]:
            with pytest.raises(Exception, match="it caught fire"):
                work().block_until_ready()
        assert (sound + 1).tolist() == [2] * 4
        # The held kernel never ends, and JAX would wait for it at exit.
        os._exit(0)
    """)
