"""Prints how far a training step raises a fresh process's resident memory. Linux only.

python benches/memory.py BACKEND WORKLOAD SIZES
"""

import ctypes
import re
import sys
from pathlib import Path

import jax
from timing import ready
from workloads import WORKLOADS


def status(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def main(backend: str, name: str, sizes: int) -> None:
    workload = next(workload for workload in WORKLOADS if workload.name == name)
    step, arguments = workload.build(*workload.sizes[sizes])
    with jax.default_device(jax.devices(backend)[0]):
        compiled = jax.jit(step).lower(*arguments).compile()
        # What the compiler freed must not count as room that the steps got for nothing.
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = status("VmRSS")
        state, *data = arguments
        for _ in range(5):
            state, _ = ready(compiled(state, *data))
    print(status("VmHWM") - before)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
