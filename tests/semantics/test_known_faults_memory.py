"""Faults of ownership, threads and memory that other plugins shipped."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from backends import assert_same, on_plugin, on_xla, plugin_device
from jax import lax
from jax._src.interpreters import mlir


@pytest.fixture
def donation(monkeypatch):
    """JAX donates only on the platforms in a private list."""
    platforms = [*mlir._platforms_with_donation, plugin_device().platform]
    monkeypatch.setattr(mlir, "_platforms_with_donation", platforms)


@pytest.mark.usefixtures("donation")
def test_two_donating_steps():
    step = jax.jit(lambda state, change: state + change, donate_argnums=0)
    first, change = jax.device_put(np.int32([101, 11, 110])), jax.device_put(np.int32([10, 100, 1]))
    second = step(first, change)
    third = step(second, change)
    assert_same(third, [121, 211, 112])
    assert first.is_deleted() and second.is_deleted()
    assert_same(change, [10, 100, 1])


@pytest.mark.usefixtures("donation")
@pytest.mark.parametrize(
    "update",
    [lambda x: x.at[jnp.array([3])].set(-1), lambda x: lax.dynamic_update_slice(x, -x[1:2], [3])],
    ids=["scatter", "dynamic_update_slice"],
)
def test_an_update_in_place_is_not_seen_through_the_donor_s_source(update):
    host = np.arange(100)
    source = jax.device_put(host)
    donor = jax.jit(lambda x: x.reshape(10, 10).reshape(100))(source)
    result = jax.jit(update, donate_argnums=0)(donor)
    assert_same(result, np.where(host == 3, -1, host))
    assert donor.is_deleted()
    assert_same(source, np.arange(100))
    assert_same(host, np.arange(100))


def test_threads_read_fresh_arrays_at_once():
    scaled, threads = jax.jit(lambda k: jnp.arange(512, dtype=np.int32) * k), 8
    start = threading.Barrier(threads)

    def read_all(arrays):
        start.wait(timeout=60)
        return [int(np.asarray(array).sum()) for array in arrays]

    with ThreadPoolExecutor(threads) as pool:
        for _ in range(10):
            arrays = [scaled(np.int32(k)) for k in range(16)]
            for sums in pool.map(read_all, [arrays] * threads):
                assert sums == [130816 * k for k in range(16)]


def drawing_loop(generator, steps, size):
    def step(state, _):
        key, mixed = state
        key, subkey = jax.random.split(key)
        bits = jax.random.bits(subkey, (size,), np.uint32)
        return (key, mixed ^ bits), bits[0]

    def loop(seed):
        state = jax.random.key(seed, impl=generator), jnp.zeros(size, np.uint32)
        (_, mixed), firsts = lax.scan(step, state, length=steps)
        return mixed, firsts

    return loop


def peak_resident_bytes(action):
    """The most that resident memory rose above its starting level while `action` ran."""

    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    before = peak = resident()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(action)
        while not running.done():
            peak = max(peak, resident())
            threading.Event().wait(0.005)
        running.result()
    return peak - before


@pytest.mark.parametrize("generator", ["threefry2x32", "rbg"])
def test_drawing_in_a_long_loop_gives_the_bits_of_xla(generator):
    loop = drawing_loop(generator, steps=1500, size=5)
    jax.tree.map(assert_same, on_plugin(loop, 7), on_xla(loop, 7))


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="reads Linux's /proc")
def test_drawing_in_a_long_loop_keeps_memory_flat():
    steps, size = 1500, 16384
    loop = jax.jit(drawing_loop("rbg", steps, size)).lower(np.int32(7)).compile()
    growth = peak_resident_bytes(lambda: jax.block_until_ready(loop(np.int32(7))))
    all_draws = steps * size * 4
    assert growth < all_draws / 4
