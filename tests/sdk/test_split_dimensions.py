"""Ops that act along a split dimension leave it split, and give the right values."""

import pytest
from plugins import BUILD, ROOT, run_script

EIGHT = {"REFCPU_DEVICE_COUNT": "8"}
ROWS = """
        from jax.sharding import Mesh, NamedSharding, PartitionSpec
        rows = NamedSharding(Mesh(np.array(jax.devices()), "d"), PartitionSpec("d"))
"""


def test_the_benchmarks_programs_agree_with_xla_and_send_and_hold_little_more():
    run_script(
        f"""
        import pathlib, traffic
        traffic.register(pathlib.Path("{BUILD}"))
        for name, build in traffic.PROGRAMS.items():
            program = build(8)
            ours, theirs = (traffic.prepare(program, backend) for backend in ("refcpu", "cpu"))
            traffic.check_agreement(name, ours.result, theirs.result)
            for cost, with_xla in zip(traffic.costs(ours, 8), traffic.costs(theirs, 8)):
                assert cost <= with_xla * 1.1, (name, cost, with_xla)
        """,
        PYTHONPATH=f"{ROOT / 'benches'}:{ROOT / 'python'}",
        PJRT_NAMES_AND_LIBRARY_PATHS="",
        JAX_NUM_CPU_DEVICES="8",
        **EIGHT,
    )


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "complex64", "int8", "bool"])
def test_masks_and_padding_change_no_value(dtype):
    source = f"""
        x = np.tile([-0.0, 3, np.inf, -2, 0, 1, np.nan, 5], (3, 5)).T
        x = np.nan_to_num(x, posinf=7) if "{dtype}" in ("int8", "bool") else x
        x = x.astype(jnp.{dtype})
        def moves(x, at):
            window = jax.lax.dynamic_slice_in_dim(x, at[1], 7)
            updated = jax.lax.dynamic_update_slice_in_dim(x, window[::-1], at[2], 0)
            uneven = jnp.roll(x[3:], 9, 0), (x[1:-1] != 0).all(0)
            return x[at], window, updated, x.at[at].set(x[1]), *uneven
        at = np.uint8([0, 12, 31, 39, 200])
        actual = jax.jit(moves)(jax.device_put(x, rows), at)
        expected = jax.jit(moves)(jax.device_put(x, jax.devices("cpu")[0]), at)
        for ours, theirs in zip(actual, expected, strict=True):
            assert np.asarray(ours).tobytes() == np.asarray(theirs).tobytes(), (ours, theirs)
    """
    run_script(ROWS + source, **EIGHT)


def test_an_all_reduce_of_any_size_adds_in_the_order_of_the_devices():
    source = """
        for count in (0, 1, 8191, 16_385, 50_001, 300_007):
            x = np.random.default_rng(0).normal(size=(8, count)).astype(np.float32)
            total = jax.jit(lambda x: x.sum(0))(jax.device_put(x, rows))
            for shard in total.addressable_shards:
                np.testing.assert_array_equal(shard.data, sum(x))
    """
    run_script(ROWS + source, **EIGHT)


def test_a_write_to_one_devices_total_changes_no_other():
    source = """
        import ctypes
        total = jax.jit(lambda x: x.sum(0))(jax.device_put(np.ones((8, 50_000), "f4"), rows))
        shards = [shard.data for shard in total.addressable_shards]
        ctypes.c_float.from_address(shards[0].unsafe_buffer_pointer()).value = 1
        doubled = jax.jit(lambda x: 2 * x, donate_argnums=0)(shards[1])
        assert (shards[0] + 0)[0] == 1 and (doubled == 16).all()
        assert all((np.asarray(shard) == 8).all() for shard in shards[2:])
        assert len({shard.unsafe_buffer_pointer() for shard in shards[2:]}) == 6
    """
    run_script(ROWS + source, **EIGHT)


@pytest.mark.parametrize(("taps", "stride"), [(3, 2), (3, 1), (5, 3)])
def test_the_gradient_of_overlapping_pooling_gathers_nothing(taps, stride):
    source = f"""
        def pooled(x):
            y = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, ({taps}, 3), ({stride}, 2), "SAME")
            return (y * y).sum()
        x = np.random.default_rng(0).integers(-9, 9, (96, 10)).astype(np.float32)
        gradient = jax.jit(jax.grad(pooled))
        compiled = gradient.lower(jax.device_put(x, rows)).compile()
        assert "all-gather" not in compiled.as_text()
        expected = gradient(jax.device_put(x, jax.devices("cpu")[0]))
        np.testing.assert_array_equal(compiled(jax.device_put(x, rows)), expected)
    """
    run_script(ROWS + source, **EIGHT)


def test_small_all_reduces_are_merged():
    source = """
        arrays = jax.device_put([np.ones((8, n), np.float32) for n in range(1, 6)], rows)
        compiled = jax.jit(lambda xs: [2 * x.sum(0) for x in xs]).lower(arrays).compile()
        assert compiled.as_text().count(" all-reduce(") == 1
        assert [list(total) for total in compiled(arrays)] == [[16] * n for n in range(1, 6)]
    """
    run_script(ROWS + source, **EIGHT)


@pytest.mark.parametrize(("count", "warns"), [(1 << 22, True), (1 << 10, False)])
def test_gathering_a_large_array_warns_with_the_source_line(count, warns):
    source = f"""
        x = jax.ShapeDtypeStruct(({count},), "f4", sharding=rows)
        jax.jit(lambda x: jnp.sort(x)).lower(x).compile()
    """
    log = run_script(ROWS + source, **EIGHT).stderr
    assert ("stablehlo.sort at <string>:" in log and "every device gathers it" in log) == warns, log
