"""Runs a script as a job of two processes with two devices each, on loopback."""

import socket
import subprocess
import sys
import textwrap
from pathlib import Path

from plugins import PRELUDE, REFERENCE, TIMEOUT_SECONDS, environment

PREFIX = Path(sys.prefix)

JOIN = """
import os, signal, sys, time
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P

rank = int(os.environ["PMI_RANK"])
jax.distributed.initialize(os.environ["COORDINATOR"], num_processes=2, process_id=rank,
                           coordinator_bind_address=os.environ["COORDINATOR"],
                           shutdown_timeout_seconds=20)

def spread(values, spec=P("i")):
    sharding = NamedSharding(Mesh(jax.devices(), "i"), spec)
    return jax.make_array_from_callback(values.shape, sharding, lambda index: values[index])

def psum(x, before=lambda x: x):
    body = lambda x: jax.lax.psum(before(x), "i")
    return jax.jit(jax.shard_map(body, mesh=x.sharding.mesh, in_specs=P("i"), out_specs=P(),
                                 check_vma=False))(x)

def report(text):
    os.write(1, f"{rank}: {text}\\n".encode())
"""


def prepare(source, library, variables):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        coordinator = f"127.0.0.1:{probe.getsockname()[1]}"
    defaults = {
        "COORDINATOR": coordinator,
        "JAX_PLATFORMS": "cpu_plugin",
        "PJRT_SDK_MPI_LIBRARY": str(PREFIX / "lib" / "libmpi_abi.so.1"),
        "REFCPU_DEVICE_COUNT": "2",
        "TEST_DEVICES": "2",
    }
    command = [sys.executable, "-c", PRELUDE + JOIN + textwrap.dedent(source)]
    return command, environment(library, **{**defaults, **variables})


def launch(source, library=REFERENCE, **variables):
    """Gives the job's exit status, what its processes reported, and its stderr."""
    command, env = prepare(source, library, variables)
    mpiexec = [PREFIX / "bin" / "mpiexec", "-launcher", "fork", "-hosts", "127.0.0.1", "-n", "2"]
    done = subprocess.run(
        [*mpiexec, *command], env=env, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )
    reports = sorted(line for line in done.stdout.splitlines() if line[:2] in ("0:", "1:"))
    return done.returncode, reports, done.stderr


def launch_without_mpiexec(source):
    """Gives each process's stderr."""
    command, env = prepare(source, REFERENCE, {})
    command[-1] = command[-1].replace('os.environ["PMI_RANK"]', "sys.argv[1]")
    processes = [
        subprocess.Popen([*command, rank], env=env, stderr=subprocess.PIPE, text=True)
        for rank in "01"
    ]
    try:
        return [process.communicate(timeout=TIMEOUT_SECONDS)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
