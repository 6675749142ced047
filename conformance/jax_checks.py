"""Runs real JAX on a PJRT plugin, and prints what it did.

    PJRT_NAMES_AND_LIBRARY_PATHS=cpu_plugin:PLUGIN.so python jax_checks.py [CHECK ...]

`pjrt-conformance run --jax PYTHON` embeds this file. It takes each check's name from its
`def check_NAME` line and its rule from the one-line docstring below that.
"""

# Parts of JAX have no annotations.
# mypy: allow-untyped-calls

import argparse
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import xla_bridge
from jax.sharding import Mesh, NamedSharding, PartitionSpec

Layers = list[tuple[Any, Any]]


def plugin_name() -> str:
    return os.environ["PJRT_NAMES_AND_LIBRARY_PATHS"].split(":")[0]


def plugin_devices() -> list[Any]:
    return list(jax.devices(plugin_name()))


def show(source: str, value: object) -> None:
    print(f"  >>> {source}")
    for line in str(value).splitlines():
        print(f"  {line}")


def expect(source: str, actual: Any, expected: Any) -> None:
    show(source, actual)
    assert set(actual.devices()) <= set(plugin_devices()), f"ran on {actual.devices()}"
    assert actual.shape == np.shape(expected), f"the shape is {actual.shape}"
    np.testing.assert_array_equal(np.asarray(actual), expected)


def check_devices() -> None:
    """JAX lists the plugin's devices and learns its API version."""
    show("jax.devices()", jax.devices())
    assert jax.devices() == plugin_devices(), "the plugin is not the default backend"
    version = xla_bridge.backend_pjrt_c_api_version()
    show("xla_bridge.backend_pjrt_c_api_version()", version)
    assert version is not None, "JAX does not see a C API plugin"


def check_device_put() -> None:
    """An array, and its transpose, read back as they were put."""
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    expect("jax.device_put(x)", jax.device_put(x), x)
    expect("jax.device_put(x.T)", jax.device_put(x.T), x.T)


def check_as_text() -> None:
    """The text of a compiled function shows the real program."""
    lowered = jax.jit(lambda x: x * x).lower(jax.ShapeDtypeStruct((16, 16), "float32"))
    text = lowered.compile().as_text()
    assert text is not None, "as_text() gave None"
    telling = [line for line in text.splitlines() if "f32[16,16]" in line]
    show("jax.jit(lambda x: x * x).lower(f32[16, 16]).compile().as_text()", "\n".join(telling))
    assert any("multiply" in line for line in telling), f"no f32[16,16] multiply in:\n{text}"


def check_add() -> None:
    """One and one make two."""
    expect("jnp.add(1, 1)", jnp.add(1, 1), 2)


def check_jit() -> None:
    """A jitted function doubles its argument."""
    expect("jax.jit(lambda x: x * 2)(1.)", jax.jit(lambda x: x * 2)(1.0), 2.0)


def check_pmap() -> None:
    """A psum spans all devices, and its result can be indexed and added to."""
    count = len(plugin_devices())
    y = jax.pmap(lambda x: x + jax.lax.psum(x, "i"), axis_name="i")(jnp.arange(count))
    expected = np.arange(count) + np.arange(count).sum()
    source = f'jax.pmap(lambda x: x + jax.lax.psum(x, "i"), axis_name="i")(jnp.arange({count}))'
    expect(f"y = {source}", y, expected)
    expect(f"y[{count // 2}]", y[count // 2], expected[count // 2])
    expect("y + 1", y + 1, expected + 1)


def mlp_loss(layers: Layers, x: Any, y: Any) -> Any:
    for weights, bias in layers[:-1]:
        x = jnp.tanh(x @ weights + bias)
    weights, bias = layers[-1]
    return jnp.mean((x @ weights + bias - y) ** 2)


def mlp_step(layers: Layers, x: Any, y: Any) -> tuple[Layers, Any]:
    loss, gradients = jax.value_and_grad(mlp_loss)(layers, x, y)
    return jax.tree.map(lambda p, g: p - 0.1 * g, layers, gradients), loss


def train_mlp(devices: list[Any], batch: int) -> list[float]:
    """The loss at each step, with the batch split across `devices`."""
    with jax.default_device(devices[0]), jax.default_matmul_precision("highest"):
        widths = [8, 16, 16, 1]
        keys = jax.random.split(jax.random.PRNGKey(0), len(widths))
        layers = [
            (jax.random.normal(keys[i], (rows, columns)) / rows**0.5, jnp.zeros(columns))
            for i, (rows, columns) in enumerate(zip(widths, widths[1:], strict=False))
        ]
        x = jax.random.normal(keys[-1], (batch, widths[0]))
        y = jnp.sin(x[:, :1]) + x[:, 1:2] * x[:, 2:3]

        mesh = Mesh(np.array(devices), ("batch",))
        layers = jax.device_put(layers, NamedSharding(mesh, PartitionSpec()))
        x, y = jax.device_put((x, y), NamedSharding(mesh, PartitionSpec("batch")))
        step = jax.jit(mlp_step)
        losses = []
        for _ in range(20):
            layers, loss = step(layers, x, y)
            assert set(loss.devices()) == set(devices), f"ran on {loss.devices()}"
            losses.append(float(loss))
        return losses


def check_mlp() -> None:
    """An MLP trains data-parallel on all devices, with the losses of JAX's own CPU backend."""
    devices = plugin_devices()
    batch = 16 * len(devices)
    losses = train_mlp(devices, batch)
    control = train_mlp(jax.devices("cpu")[:1], batch)
    print(f"  step  loss on {len(devices)} devices  loss on JAX's CPU backend")
    for step in (0, 4, 9, 19):
        print(f"  {step + 1:4}  {losses[step]:17.6f}  {control[step]:25.6f}")
    np.testing.assert_allclose(losses, control, rtol=1e-4)
    assert losses[-1] < losses[0], "the loss did not fall"


CHECKS: dict[str, Callable[[], None]] = {
    name.removeprefix("check_"): function
    for name, function in list(globals().items())
    if name.startswith("check_")
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs real JAX on a PJRT plugin.")
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    parser.add_argument("--devices", type=int, help="fail unless the plugin has this many")
    options = parser.parse_args()
    if unknown := set(options.checks) - set(CHECKS):
        parser.error(f"no such check: {', '.join(sorted(unknown))}")
    if not os.environ.get("PJRT_NAMES_AND_LIBRARY_PATHS"):
        parser.error("set PJRT_NAMES_AND_LIBRARY_PATHS=cpu_plugin:PLUGIN.so")

    count = len(plugin_devices())
    print(f"jax {jax.__version__}, {count} devices")
    if options.devices not in (None, count):
        print(f"expected {options.devices} devices", file=sys.stderr)
        return 1
    failed = []
    for name in options.checks or CHECKS:
        print(f"\n{name}: {CHECKS[name].__doc__}", flush=True)
        try:
            CHECKS[name]()
        except Exception:
            traceback.print_exc()
            failed.append(name)
    print(f"\nfailed: {', '.join(failed)}" if failed else "\nall passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
