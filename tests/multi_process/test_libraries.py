"""Under each launcher of `MPI_LAUNCHERS`, a job finds its MPI and its processes by itself."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from jobs import MPICH, PREFIX, launch_by_wheel, reports, run
from plugins import BUILD, REFERENCE

COLLECTIVES = """
    assert jax.process_count() == 3
    rng, lax = np.random.default_rng(0), jax.lax
    mesh = Mesh(np.reshape(jax.devices(), (3, 2)), ("process", "device"))
    everyone = ("process", "device")

    def results(body, values, mesh=mesh):
        return multihost_utils.process_allgather(on_each(body, values, mesh), tiled=True)

    def whole_numbers(dtype, size=300_001):
        return rng.integers(-20, 20, (6, size)).astype(dtype)

    for dtype in (np.float32, np.int32, np.uint32, np.complex64, jnp.bfloat16, np.int8):
        x = whole_numbers(dtype, 1_100_000 // np.dtype(dtype).itemsize)
        totals = results(lambda x: lax.psum(x, everyone), x)
        np.testing.assert_array_equal(totals, [x.sum(0, dtype)] * 6)
    x = whole_numbers(np.int32)
    np.testing.assert_array_equal(results(lambda x: lax.pmin(x, everyone), x), [x.min(0)] * 6)
    np.testing.assert_array_equal(results(lambda x: lax.pmax(x, everyone), x), [x.max(0)] * 6)

    # Two groups at once, over the same processes.
    totals = results(lambda x: lax.psum(x, "process"), x)
    np.testing.assert_array_equal(totals, np.tile(x.reshape(3, 2, -1).sum(0), (3, 1)))
    # Groups of two processes each, which overlap.
    ring = Mesh(np.roll(jax.devices(), 1).reshape(3, 2), ("pair", "member"))
    totals = results(lambda x: lax.psum(x, "member"), x, ring)
    np.testing.assert_array_equal(totals, x.reshape(3, 2, -1).sum(1).repeat(2, 0))

    x = whole_numbers(np.int16, 1_800_000)
    for axes, count in [(everyone, 6), ("process", 3)]:
        groups = x.reshape(count, 6 // count, count, -1)
        gathered = results(lambda x: lax.all_gather(x[:, :200_000], axes, axis=1, tiled=True), x)
        expected = x[:, :200_000].reshape(count, 6 // count, -1).swapaxes(0, 1)
        expected = np.tile(expected.reshape(6 // count, -1), (count, 1))
        np.testing.assert_array_equal(gathered, expected)
        totals = results(lambda x: lax.psum_scatter(x, axes, scatter_dimension=1, tiled=True), x)
        np.testing.assert_array_equal(totals, groups.sum(0).swapaxes(0, 1).reshape(6, -1))
        swapped = results(lambda x: lax.all_to_all(x, axes, 1, 1, tiled=True), x)
        np.testing.assert_array_equal(swapped, groups.swapaxes(0, 2).reshape(6, -1))

    x = rng.normal(size=(6, 300_001)).astype(np.float32)
    x.view(np.uint32)[:, :9] = 0x7FC00001 + np.arange(6)[:, None]
    sum_as_bits = lambda x: lax.bitcast_convert_type(lax.psum(x, everyone), np.uint32)
    bits = results(sum_as_bits, x)
    assert (bits == bits[0]).all()
    np.testing.assert_allclose(bits[0].view(np.float32), x.sum(0), atol=1e-5)
    x[1:, :9] = 1
    np.testing.assert_array_equal(results(lambda x: lax.pmax(x, everyone), x), [x.max(0)] * 6)
    report("done")
"""


@pytest.mark.parametrize("mpiexec", os.environ["MPI_LAUNCHERS"].split())
def test_collectives_are_right_with_each_library(mpiexec, tmp_path):
    version = subprocess.run([mpiexec, "--version"], capture_output=True, text=True).stdout
    flags = ["-launcher", "fork", "-hosts", "127.0.0.1"]
    if "HYDRA" not in version:
        flags = ["--allow-run-as-root", "--oversubscribe"]
    variables = {"PATH": f"{Path(mpiexec).parent}:/usr/bin:/bin", "PJRT_SDK_LOG": "debug"}
    if Path(mpiexec).parents[1] != PREFIX:
        # Otherwise the wheel would choose the MPICH of this Python environment.
        variables["PJRT_SDK_MPI_LIBRARY"] = ""
    # A launcher would mix the lines of the processes' logs.
    logging = ["sh", "-c", 'exec "$@" 2>"$0/$$"', tmp_path]
    done = launch_by_wheel([mpiexec, *flags, "-n", "3", *logging], COLLECTIVES, **variables)
    logs = "".join(file.read_text() for file in tmp_path.iterdir())
    assert (done.returncode, reports(done)) == (0, ["0: done", "1: done", "2: done"]), logs[-5000:]
    # Debian's are where the loader finds them, by name. So is any that is open already.
    paths = {Path(path) for path in re.findall(r"opened the MPI library (/\S+)", logs)}
    prefix = Path(mpiexec).parents[1]
    assert [path.is_relative_to(prefix) for path in paths] == [True] * (prefix != Path("/usr"))
    by_mpi = set(re.findall(r"MPI all-reduce among devices (\[.*?\])", logs))
    assert by_mpi >= {"[0, 2, 4]", "[1, 3, 5]", "[5, 0]", "[1, 2]", "[3, 4]"}
    # Each process logs two all-gathers, two reduce-scatters and the all-to-all along one axis.
    for devices in ("[0, 2, 4]", "[1, 3, 5]"):
        assert logs.count(f"MPI all-gather among devices {devices}") >= 3 * 2
        assert logs.count(f"MPI all-to-all among devices {devices}") == 3 * 3


def test_a_plugin_from_outside_the_wheel_uses_the_mpi_that_the_wheel_started():
    source = "report(psum(spread(np.int32([1, 2, 3, 4]))).addressable_data(0).item())"
    variables = {"PJRT_NAMES_AND_LIBRARY_PATHS": f"refcpu:{REFERENCE}", "PATH": "/usr/bin:/bin"}
    done = launch_by_wheel(MPICH, source, **variables)
    assert (done.returncode, reports(done)) == (0, ["0: 10", "1: 10"]), done.stderr


def test_a_process_that_never_joins_is_not_waited_for():
    source = f"""
import os, site, time
site.addsitedir({str(BUILD.parent / "site")!r})
import jax
if os.environ["PMI_RANK"] == "1":
    time.sleep(3600)
jax.distributed.initialize(initialization_timeout=2)
"""
    done = run([*MPICH, sys.executable, "-c", source], os.environ)
    assert done.returncode != 0 and "not all 2 processes joined within 2 seconds" in done.stderr
