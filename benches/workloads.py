"""The programs that are timed. Each has two sets of sizes, so that no tuning can fit just one."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import models
import numpy as np
from jax import Array, lax
from models import Tree, integers, normal

# A function and its arguments.
Program = tuple[Callable[..., Tree], tuple[Tree, ...]]


@dataclass(frozen=True)
class Workload:
    name: str
    build: Callable[..., Program]
    sizes: tuple[tuple[int, ...], tuple[int, ...]]

    @property
    def is_training(self) -> bool:
        return self.name.endswith("training")


def product(*sizes: int) -> Program:
    *batch, m, k, n = sizes
    return jnp.matmul, (normal(*batch, m, k), normal(*batch, k, n))


def gelu_chain(*shape: int) -> Program:
    def chain(x: Array, y: Array, bias: Array) -> Array:
        return jax.nn.gelu(x + bias) * jax.nn.sigmoid(y) + 0.5 * x

    return chain, (normal(*shape), normal(*shape), normal(shape[-1]))


def arithmetic_chain(*shape: int) -> Program:
    def chain(x: Array, y: Array, z: Array) -> Array:
        mixed = (0.9 * x + 0.1 * y) * (z - 2.0)
        return jnp.where(mixed > 0, mixed, 0.01 * mixed) / (1.0 + y * y) - x * z

    return chain, (normal(*shape), normal(*shape), normal(*shape))


def softmax(*shape: int) -> Program:
    return jax.nn.softmax, (normal(*shape),)


def layer_norm(*shape: int) -> Program:
    return models.layer_norm, (normal(*shape), normal(shape[-1]), normal(shape[-1]))


def mlp(batch: int, *widths: int) -> Program:
    state = models.adam_state(models.mlp_weights(*widths))
    data = normal(batch, widths[0]), integers(widths[-1], batch)
    return models.training_step(models.mlp), (state, *data)


def transformer(batch: int, length: int, layers: int, width: int, vocabulary: int) -> Program:
    state = models.adam_state(models.transformer_weights(layers, width, vocabulary))
    data = integers(vocabulary, batch, length), integers(vocabulary, batch, length)
    return models.training_step(models.transformer), (state, *data)


def cnn(batch: int, side: int, *channels: int) -> Program:
    state = models.adam_state(models.cnn_weights(*channels))
    data = normal(batch, side, side, channels[0]), integers(10, batch)
    return models.training_step(models.cnn), (state, *data)


def gpt2_token(layers: int, width: int, context: int) -> Program:
    """One step of the example's decoding, with random weights."""
    sys.path.append(str(Path(__file__).resolve().parents[1] / "examples" / "gpt2"))
    gpt2: Any = importlib.import_module("model")
    weights = {"wte.weight": normal(50257, width, scale=0.1), "wpe.weight": normal(1024, width)}
    shapes = {
        "attn.c_attn": (1, 3),
        "attn.c_proj": (1, 1),
        "mlp.c_fc": (1, 4),
        "mlp.c_proj": (4, 1),
    }
    norms = ["ln_f"] + [f"h.{layer}.ln_{n}" for layer in range(layers) for n in (1, 2)]
    for name in norms:
        weights |= {f"{name}.weight": 1 + normal(width, scale=0.1), f"{name}.bias": normal(width)}
    for layer in range(layers):
        for name, (inputs, outputs) in shapes.items():
            dense = models.dense(inputs * width, outputs * width)
            weights[f"h.{layer}.{name}.weight"] = dense["w"]
            weights[f"h.{layer}.{name}.bias"] = dense["b"]
    shape = (context, width // gpt2.HEAD_WIDTH, gpt2.HEAD_WIDTH)
    cache = [(normal(*shape), normal(*shape)) for _ in range(layers)]
    return gpt2.next_token.__wrapped__, (weights, integers(50257, 1), np.int32(context // 2), cache)


def scalar_loop(steps: int) -> Program:
    """A damped oscillator with a stiffening spring, which is not chaotic."""

    def step(i: Array, state: Tree) -> Tree:
        x, v, energy = state
        v = v + 1e-3 * (jnp.where(i % 3000 < 1000, 1.0, -0.5) - 0.3 * v - x - 0.1 * x * x * x)
        return x + 1e-3 * v, v, 0.999 * energy + v * v

    return lambda *state: lax.fori_loop(0, steps, step, state), tuple(normal(3))


def stencil(rows: int, columns: int, steps: int) -> Program:
    def step(_: Array, u: Array) -> Array:
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return u.at[1:-1, 1:-1].set(0.6 * u[1:-1, 1:-1] + 0.1 * around)

    return lambda u: lax.fori_loop(0, steps, step, u), (normal(rows, columns),)


def gather(count: int, *table: int) -> Program:
    return lambda x, indices: x[indices], (normal(*table), integers(table[0], count))


def scatter(count: int, *table: int) -> Program:
    arguments = normal(*table), integers(table[0], count), normal(count, *table[1:])
    return lambda x, indices, updates: x.at[indices].add(updates), arguments


def sort(*shape: int) -> Program:
    return jnp.sort, (normal(*shape),)


def random_normal(*shape: int) -> Program:
    return lambda seed: jax.random.normal(jax.random.key(seed), shape), (np.int32(7),)


def fft(*shape: int) -> Program:
    return jnp.fft.fft, (normal(*shape) + np.complex64(1j) * normal(*shape),)


WORKLOADS = [
    Workload("square product", product, ((512, 512, 512), (1000, 1000, 1000))),
    Workload("skinny product", product, ((8, 768, 3072), (4000, 500, 12))),
    Workload("batched product", product, ((32, 128, 64, 128), (500, 24, 40, 24))),
    Workload("GELU chain", gelu_chain, ((1024, 1024), (77, 30, 100))),
    Workload("arithmetic chain", arithmetic_chain, ((1024, 1024), (100_003,))),
    Workload("softmax", softmax, ((1024, 1024), (6, 500, 77))),
    Workload("layer norm", layer_norm, ((1024, 768), (9, 700, 96))),
    Workload("MLP training", mlp, ((128, 784, 512, 256, 10), (500, 100, 300, 300, 300, 20))),
    Workload("transformer training", transformer, ((8, 64, 4, 128, 1000), (4, 150, 2, 192, 3000))),
    Workload("CNN training", cnn, ((32, 32, 3, 32, 64), (20, 28, 1, 24, 40, 72))),
    Workload("GPT-2 decoding", gpt2_token, ((6, 768, 128), (4, 512, 500))),
    Workload("scalar loop", scalar_loop, ((200_000,), (1_000_000,))),
    Workload("stencil", stencil, ((512, 512, 20), (100, 150, 300))),
    Workload("gather", gather, ((16384, 50_000, 64), (500_000, 300_000))),
    Workload("scatter", scatter, ((16384, 10_000, 64), (500_000, 3000))),
    Workload("sort", sort, ((100_000,), (300, 500))),
    Workload("random numbers", random_normal, ((512, 512), (300_001,))),
    Workload("FFT", fft, ((256, 1024), (100, 1500))),
]
