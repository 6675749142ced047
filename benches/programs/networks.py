"""Neural networks and their parts, as in Flax, Optax and Jraph."""

import importlib
import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import models
import numpy as np
from jax import Array, lax
from models import Program, Tree, integers, normal, positive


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
    sys.path.append(str(Path(__file__).resolve().parents[2] / "examples" / "gpt2"))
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


def half_transformer(batch: int, length: int, layers: int, width: int, vocabulary: int) -> Program:
    weights = models.transformer_weights(layers, width, vocabulary)
    halves = jax.tree.map(lambda w: w.astype(jnp.bfloat16), weights)
    return models.transformer, (halves, integers(vocabulary, batch, length))


def attention(*shape: int) -> Program:
    def attend(q: Array, k: Array, v: Array) -> Array:
        return jax.nn.dot_product_attention(q, k, v, is_causal=True)

    return attend, (normal(*shape), normal(*shape), normal(*shape))


def rotary_embedding(batch: int, length: int, heads: int, width: int) -> Program:
    def rotate(x: Array, positions: Array) -> Array:
        angles = positions[:, None, None] * 1e4 ** -jnp.linspace(0, 1, width // 2)
        a, b = jnp.split(x, 2, -1)
        sine, cosine = jnp.sin(angles), jnp.cos(angles)
        return jnp.concatenate([a * cosine - b * sine, b * cosine + a * sine], -1)

    return rotate, (normal(batch, length, heads, width), np.arange(length, dtype=np.float32))


def lstm(steps: int, batch: int, width: int) -> Program:
    def run(layer: Tree, inputs: Array) -> Tree:
        def step(state: Tree, x: Array) -> Tree:
            cell, hidden = state
            gates = models.linear(layer, jnp.concatenate([x, hidden], -1))
            forget, admit, show, new = jnp.split(gates, 4, -1)
            cell = jax.nn.sigmoid(forget) * cell + jax.nn.sigmoid(admit) * jnp.tanh(new)
            hidden = jax.nn.sigmoid(show) * jnp.tanh(cell)
            return (cell, hidden), hidden

        return lax.scan(step, (jnp.zeros((batch, width)),) * 2, inputs)[1]

    return run, (models.dense(2 * width, 4 * width), normal(steps, batch, width))


def complex_recurrence(steps: int, width: int) -> Program:
    def run(decay: Array, inputs: Array) -> Tree:
        return lax.scan(lambda h, x: (decay * h + x, h.real), jnp.zeros_like(decay), inputs)

    decay = (0.9 * np.exp(1j * normal(width))).astype(np.complex64)
    return run, (decay, normal(steps, width))


def parallel_scan(steps: int, width: int) -> Program:
    def run(decay: Array, inputs: Array) -> Tree:
        return lax.associative_scan(lambda a, b: (a[0] * b[0], b[0] * a[1] + b[1]), (decay, inputs))

    return run, (1 / (1 + positive(steps, width)), normal(steps, width))


def depthwise_convolution(batch: int, side: int, channels: int) -> Program:
    def convolve(x: Array, kernel: Array) -> Array:
        layouts = ("NHWC", "HWIO", "NHWC")
        return lax.conv_general_dilated(x, kernel, (1, 1), "SAME", None, None, layouts, channels)

    return convolve, (normal(batch, side, side, channels), normal(3, 3, 1, channels))


def message_passing(nodes: int, edges: int, width: int) -> Program:
    def propagate(x: Array, senders: Array, receivers: Array, weights: Array) -> Array:
        return jax.ops.segment_sum(x[senders] * weights[:, None], receivers, nodes)

    ends = integers(nodes, edges), integers(nodes, edges)
    return propagate, (normal(nodes, width), *ends, normal(edges))


def cross_entropy(rows: int, classes: int) -> Program:
    def loss(scores: Array, labels: Array) -> Array:
        return -(jax.nn.one_hot(labels, classes) * jax.nn.log_softmax(scores)).sum(-1).mean()

    return jax.value_and_grad(loss), (normal(rows, classes), integers(classes, rows))


def transposed_convolution(batch: int, side: int, channels: int) -> Program:
    def upsample(x: Array, kernel: Array) -> Array:
        return lax.conv_transpose(x, kernel, (2, 2), "SAME")

    return upsample, (normal(batch, side, side, channels), normal(4, 4, channels, channels // 2))


def upsampling(*shape: int) -> Program:
    return lambda x: x.repeat(2, 1).repeat(2, 2), (normal(*shape),)


def quantised_layer(batch: int, width: int) -> Program:
    """Activations in 8-bit floats, and weights in 4-bit integers."""

    def layer(x: Array, weights: Array) -> Array:
        return x.astype("float8_e4m3fn").astype("f4") @ weights.astype("int4").astype("f4")

    return layer, (normal(batch, width), integers(8, width, width).astype(np.int8))


def embedding_gradient(words: int, tokens: int, width: int) -> Program:
    table, updates = (normal(rows, width).astype(jnp.bfloat16) for rows in (words, tokens))
    return lambda x, ids, rows: x.at[ids].add(rows), (table, integers(words, tokens), updates)
