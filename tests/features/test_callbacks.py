"""Host callbacks, and what JAX builds on them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from any_jax import on_each_device, since
from jax.experimental import checkify, io_callback
from numpy.testing import assert_array_equal

VALUES = np.arange(8, dtype=np.float32)


class Log(list):
    """A callback that records its argument and doubles it."""

    def __call__(self, value):
        self.append(np.asarray(value).tolist())
        return np.asarray(value) * 2

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    def settled(self):
        jax.effects_barrier()
        return list(self)


def test_debug_print_keeps_its_order_across_launches(devices, capsys):
    @jax.jit
    def count(start):
        step = lambda i, _: jax.debug.print("step {}", start + i, ordered=True)  # noqa: E731
        jax.lax.fori_loop(0, 3, step, None)

    for start in [0, 3, 6]:
        count(start)
    jax.effects_barrier()
    assert capsys.readouterr().out == "".join(f"step {i}\n" for i in range(9))


@pytest.mark.parametrize("callback", [jax.pure_callback, io_callback])
def test_a_callback_in_a_loop_is_called_once_a_step(devices, callback):
    log = Log()
    double = jax.jit(
        lambda x: jax.lax.while_loop(lambda x: x < 20, lambda x: callback(log, x, x), x)
    )
    assert double(np.float32(1)) == 32
    assert log.settled() == [1, 2, 4, 8, 16]


def test_a_callback_in_a_branch_not_taken_is_not_called(devices):
    log = Log()
    maybe = jax.jit(lambda x: jax.lax.cond(x > 0, lambda: io_callback(log, x, x), lambda: x))
    assert [maybe(np.float32(x)) for x in [-1, 3]] == [-1, 6]
    assert log.settled() == [3]


@pytest.mark.parametrize("callback", [jax.pure_callback, io_callback])
def test_a_callback_on_a_sharded_array_is_called_once_with_all_of_it(rows, callback):
    log = Log()
    result = jax.jit(lambda x: callback(log, x, x) + x)(jax.device_put(VALUES, rows))
    assert_array_equal(result, 3 * VALUES)
    assert log.settled() == [VALUES.tolist()]


def test_a_callback_under_shard_map_is_called_on_each_device_at_each_step(rows):
    log = Log()

    def steps(shard):
        return jax.lax.fori_loop(0, 2, lambda _, x: io_callback(log, x, x), shard)

    result = jax.jit(on_each_device(steps, rows))(jax.device_put(VALUES, rows))
    assert_array_equal(result, 4 * VALUES)
    shards = VALUES.reshape(4, 2)
    assert sorted(log.settled()) == sorted([*shards.tolist(), *(2 * shards).tolist()])


@since(0, 6)
def test_a_partitioned_callback_gets_each_devices_shards(devices, rows):
    def function(x):
        record = lambda shard, total: seen.append((shard.tolist(), total.item()))  # noqa: E731
        jax.debug.callback(record, x + 1, x.sum(), partitioned=True)

    seen = []
    for place in [rows, devices[0]]:
        jax.jit(function)(jax.device_put(VALUES, place))
        jax.effects_barrier()
    shards = [*(VALUES + 1).reshape(4, 2).tolist(), (VALUES + 1).tolist()]
    assert seen == [(shard, 28) for shard in shards]


def test_debug_callback_under_pmap_is_called_on_each_device(devices):
    log = Log()
    jax.pmap(lambda x: jax.debug.callback(log, x) or x, devices=devices)(VALUES[:4])
    assert sorted(log.settled()) == [0, 1, 2, 3]


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, jnp.bfloat16, np.complex64])
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_arrays_of_any_type_go_both_ways(devices, dtype, shape):
    value = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    transposed = jax.ShapeDtypeStruct(shape[::-1], dtype)
    assert_array_equal(jax.pure_callback(lambda x: np.asarray(x).T, transposed, value), value.T)


def test_a_python_exception_fails_the_computation_and_no_other(rows):
    def refuse_four(shard):
        if 4 in np.asarray(shard):
            raise ValueError("four is unlucky")
        return shard

    def body(shard):
        return shard + jax.lax.psum(jax.pure_callback(refuse_four, shard, shard), "i")

    function = jax.jit(on_each_device(body, rows))
    with pytest.raises(Exception, match="four is unlucky"):
        np.asarray(function(jax.device_put(VALUES, rows)))
    assert_array_equal(function(jax.device_put(np.ones(8, np.float32), rows)), np.full(8, 5))


def test_checkify_reports_errors(devices):
    def root(x):
        checkify.debug_check(x >= 0, "{x} is negative", x=x)
        return jnp.sqrt(x)

    assert jax.jit(root)(4.0) == 2
    error, _ = jax.jit(checkify.checkify(root))(-1.0)
    assert "-1.0 is negative" in error.get()


def test_a_check_fails_the_computation_when_runtime_errors_are_on(devices):
    @jax.jit
    def root(x):
        checkify.check(x >= 0, "{x} is negative", x=x)
        return jnp.sqrt(x)

    jax.config.update("jax_experimental_unsafe_xla_runtime_errors", True)
    try:
        assert root(4.0) == 2
        with pytest.raises(Exception, match="-1.0 is negative"):
            root(-1.0).block_until_ready()
    finally:
        jax.config.update("jax_experimental_unsafe_xla_runtime_errors", False)
        # The failure would otherwise be raised again by the next `effects_barrier`.
        jax._src.dispatch.runtime_tokens.clear()
