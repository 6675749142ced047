"""Collectives and host transfers that fall on either side, over a stream-ordered backend."""

import pytest
from example_plugins import SPLIT_AT_RANDOM, conform, read_report
from plugins import run_script

PROGRAM = """
from jax import lax

def step(_, x):
    x = (x + lax.psum(x * x, "i")) & 255
    turned = lax.ppermute(x, "i", [(i, (i + 1) % 4) for i in range(4)])
    gathered = lax.all_gather(turned ^ 5, "i").sum(0)
    return lax.cond(lax.pmax(x[0], "i") > 200, lambda: x - lax.pmin(gathered, "i"), lambda: turned)

def run(backend):
    f = jax.pmap(lambda x: lax.fori_loop(0, 5, step, x), "i", devices=jax.devices(backend))
    x = np.arange(12, dtype=np.int32).reshape(4, 3)
    for _ in range(4):
        x = f(x)
    return x

np.testing.assert_array_equal(run("cpu_plugin"), run("cpu"))
"""


def test_collectives_on_both_sides_of_one_loop(tmp_path):
    sides = set()
    for seed in range(3):
        variables = {"TEST_SPLIT_SEED": str(seed), "PJRT_FALLBACK_REPORT": str(tmp_path / "report")}
        run_script(PROGRAM, SPLIT_AT_RANDOM, JAX_NUM_CPU_DEVICES="4", **variables)
        host, device = read_report(tmp_path / "report")
        sides.add(tuple(any("all_" in op for op, _ in rows) for rows in (host, device)))
    assert (True, True) in sides


@pytest.mark.parametrize("seed", ["1", "2"])
def test_the_harness_finds_no_fault_at_run_time(tmp_path, seed):
    statuses = conform(SPLIT_AT_RANDOM, tmp_path, "--filter", "runtime", TEST_SPLIT_SEED=seed)
    assert "pass" in statuses.values()


def test_an_array_on_the_host_takes_no_device_memory():
    run_script(
        """
        in_use = lambda: jax.devices()[0].memory_stats()["bytes_in_use"]
        wide = jax.device_put(np.ones(1000_000)).block_until_ready()
        assert wide.dtype == np.float64 and in_use() == 0
        narrow = jax.device_put(np.ones(1000, "float32")).block_until_ready()
        assert in_use() == 4000
        """,
        SPLIT_AT_RANDOM,
        JAX_ENABLE_X64="1",
    )
