"""Collectives finish or raise, and never hang."""

import pytest
from plugins import REFERENCE, STREAM_ORDERED, SYNCHRONOUS, run_script

MESH = """
        import threading
        from jax.sharding import Mesh, NamedSharding, PartitionSpec as P

        devices = jax.devices()

        def psum_over(order):
            mesh = Mesh(np.array(devices)[order], "i")
            psum = jax.shard_map(lambda x: jax.lax.psum(x, "i"), mesh=mesh, in_specs=P("i"),
                                 out_specs=P())
            return jax.jit(psum), NamedSharding(mesh, P("i"))

        psum, sharding = psum_over([0, 1, 2, 3])
        shards = [jax.device_put(np.float32([i + 1]), device) for i, device in enumerate(devices)]

        def join(shards):
            return jax.make_array_from_single_device_arrays((4,), sharding, shards)
"""

backends = pytest.mark.parametrize(
    "library", [REFERENCE, SYNCHRONOUS, STREAM_ORDERED], ids=lambda path: path.stem
)


@backends
def test_threads_launch_psums_at_once_on_overlapping_devices(library):
    source = """
        def work(order, totals):
            psum, sharding = psum_over(order)
            values = np.arange(len(order), dtype="float32")
            pending = [psum(jax.device_put(values + step, sharding)) for step in range(100)]
            totals.extend(total.item() for total in pending)

        orders = [[0, 1, 2, 3], [3, 2, 1, 0], [1, 2]]
        totals = [[] for _ in orders]
        threads = [threading.Thread(target=work, args=pair) for pair in zip(orders, totals)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        for order, seen in zip(orders, totals):
            n = len(order)
            assert seen == [n * (n - 1) / 2 + n * step for step in range(100)]
    """
    run_script(MESH + source, library)


@backends
def test_a_psum_waits_for_an_input_that_another_of_its_devices_still_computes(library):
    source = """
        count_to = jax.jit(lambda x, n: jax.lax.fori_loop(0, n, lambda _, x: x + 1, x))
        late = count_to(count_to(shards[0], 50_000), 50_000)
        shards[3] = jax.device_put(late, devices[3])
        assert psum(join(shards)).item() == 1 + 2 + 3 + 100_001
    """
    run_script(MESH + source, library)


@pytest.mark.parametrize("library", [SYNCHRONOUS, STREAM_ORDERED], ids=lambda path: path.stem)
def test_a_failed_input_on_one_device_fails_the_psum_on_all(library):
    source = """
        fail = jax.jit(lambda x: jax.ffi.ffi_call("test_fail", x)(x))
        total = psum(join([*shards[:2], fail(shards[2]), shards[3]]))
        for shard in total.addressable_shards:
            with pytest.raises(Exception, match="DATA_LOSS.*a planted failure"):
                np.asarray(shard.data)
        assert psum(join(shards)).item() == 10
    """
    run_script(MESH + source, library)
