"""Small networks with dropout and integer labels, and Adam from its first step."""

import jax
import jax.numpy as jnp
import models
import numpy as np
from models import integers, normal

STEPS = 8


def network(name):
    """The model, its weights, its inputs and its labels."""
    if name == "mlp":
        return models.mlp, models.mlp_weights(20, 48, 33, 10), normal(24, 20), integers(10, 24)
    if name == "cnn":
        return models.cnn, models.cnn_weights(3, 8, 12), normal(6, 12, 12, 3), integers(10, 6)
    weights = models.transformer_weights(1, 64, 40)
    return models.transformer, weights, integers(40, 4, 12), integers(40, 4, 12)


def make_step(model, dtype):
    """The weights and the moments are `float32`, and the model computes in `dtype`."""

    def lowered(x):
        return x.astype(dtype) if jnp.issubdtype(x.dtype, jnp.floating) else x

    def loss(weights, key, x, labels):
        logits = model(jax.tree.map(lowered, weights), lowered(x))
        logits = jnp.where(jax.random.bernoulli(key, 0.9, logits.shape), logits / 0.9, 0)
        scores = jax.nn.log_softmax(logits.astype(jnp.float32))
        return -jnp.take_along_axis(scores, labels[..., None], axis=-1).mean()

    def step(state, x, labels):
        weights, means, squares, count, key = state
        count, (key, dropout) = count + 1, jax.random.split(key)
        value, slopes = jax.value_and_grad(loss)(weights, dropout, x, labels)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, slopes)
        squares = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, squares, slopes)
        rate = 3e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        weights = jax.tree.map(
            lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-6), weights, means, squares
        )
        return (weights, means, squares, count, key), value

    return jax.jit(step)


def first_state(weights):
    zeros = jax.tree.map(np.zeros_like, weights)
    return weights, zeros, zeros, np.int32(0), np.array([0, 7], np.uint32)


def train(step, state, data, steps=STEPS):
    """The last state, and the losses, all still on the device."""
    losses = []
    for _ in range(steps):
        state, loss = step(state, *data)
        losses.append(loss)
    return jax.block_until_ready((state, losses))
