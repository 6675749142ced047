"""Shows that no op is accidentally quadratic: times each at two sizes, beside JAX's CPU backend.

    python benches/scaling.py target/release/libpjrt_reference_cpu.so

Ten times the elements should take about ten times as long; a quadratic op would take a hundred.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Workload = Callable[[jax.Array, jax.Array], jax.Array]


def update_in_a_loop(values: jax.Array, indices: jax.Array) -> jax.Array:
    """Quadratic unless the loop's state is updated in place."""

    def step(i: jax.Array, state: jax.Array) -> jax.Array:
        return state.at[indices[i]].add(1).at[i].set(2)

    return jnp.asarray(lax.fori_loop(0, len(values) // 100, step, values))


WORKLOADS: dict[str, Workload] = {
    "cumsum": lambda values, _: values.cumsum(),
    "cummax": lambda values, _: lax.cummax(values, reverse=True),
    "sort": lambda values, _: values.sort(),
    "argsort": lambda values, _: values.argsort(),
    "sort by two keys": lambda values, indices: lax.sort((indices % 9, values), num_keys=2)[1],
    "top_k": lambda values, _: lax.top_k(values, 100)[0],
    "gather": lambda values, indices: values[indices],
    "scatter": lambda values, indices: values.at[indices].add(values),
    "sum": lambda values, _: values.sum(),
    "argmax": lambda values, _: values.argmax(),
    "update in a loop": update_in_a_loop,
}


def measure(workload: Workload, device: Any, size: int) -> tuple[float, Any]:
    """The seconds that a second run takes, compilation and transfers aside, and its result."""
    random = np.random.default_rng(0)
    inputs = random.random(size, np.float32), random.integers(0, size, size, np.int32)
    arguments = [jax.device_put(array, device).block_until_ready() for array in inputs]
    compiled = jax.jit(workload).lower(*arguments).compile()
    # The first run in a process also waits for the system to give it memory.
    compiled(*arguments).block_until_ready()
    start = time.perf_counter()
    result = compiled(*arguments).block_until_ready()
    return time.perf_counter() - start, np.asarray(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", type=Path)
    parser.add_argument("--size", type=int, default=10_000_000)
    arguments = parser.parse_args()
    os.environ["PJRT_NAMES_AND_LIBRARY_PATHS"] = f"plugin:{arguments.plugin.resolve()}"
    plugin, xla = jax.devices("plugin")[0], jax.devices("cpu")[0]

    print(f"| Op on {arguments.size:,} elements | Seconds | Over a tenth the size | Over XLA |")
    print("|---|---|---|---|")
    for name, workload in WORKLOADS.items():
        tenth, _ = measure(workload, plugin, arguments.size // 10)
        ours, result = measure(workload, plugin, arguments.size)
        theirs, expected = measure(workload, xla, arguments.size)
        np.testing.assert_allclose(result, expected, rtol=1e-5, err_msg=name)
        print(f"| {name} | {ours:.2f} | {ours / tenth:.0f} | {ours / theirs:.2g} |")


if __name__ == "__main__":
    main()
