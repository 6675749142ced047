"""GPT-2 in plain JAX, over the weights of a Hugging Face checkpoint."""

import functools
from collections.abc import Mapping

import jax
import jax.numpy as jnp
from jax import Array

Weights = Mapping[str, Array]
# For each layer, the keys and the values so far, as (position, head, feature).
Cache = list[tuple[Array, Array]]

HEAD_WIDTH = 64


def layer_count(weights: Weights) -> int:
    return sum(name.endswith(".ln_1.weight") for name in weights)


def linear(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def layer_norm(weights: Weights, name: str, x: Array) -> Array:
    centred = x - x.mean(axis=-1, keepdims=True)
    normal = centred * jax.lax.rsqrt((centred**2).mean(axis=-1, keepdims=True) + 1e-5)
    return normal * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def attention(
    weights: Weights, name: str, x: Array, start: Array, past: tuple[Array, Array]
) -> tuple[Array, tuple[Array, Array]]:
    """Causal self-attention for the positions from `start`, which it adds to `past`."""
    projected = linear(weights, f"{name}.c_attn", x).reshape(len(x), 3, -1, HEAD_WIDTH)
    queries = projected[:, 0]
    keys = jax.lax.dynamic_update_slice_in_dim(past[0], projected[:, 1], start, axis=0)
    values = jax.lax.dynamic_update_slice_in_dim(past[1], projected[:, 2], start, axis=0)

    scores = jnp.einsum("qhf,khf->hqk", queries, keys) / HEAD_WIDTH**0.5
    visible = jnp.arange(len(keys)) <= start + jnp.arange(len(x))[:, None]
    shares = jax.nn.softmax(jnp.where(visible, scores, -jnp.inf))
    mixed = jnp.einsum("hqk,khf->qhf", shares, values).reshape(x.shape)
    return linear(weights, f"{name}.c_proj", mixed), (keys, values)


@functools.partial(jax.jit, donate_argnames="cache")
def next_token(weights: Weights, tokens: Array, start: Array, cache: Cache) -> tuple[Array, Cache]:
    """The likeliest token to follow `tokens`, which stand at the positions from `start`."""
    x = weights["wte.weight"][tokens] + weights["wpe.weight"][start + jnp.arange(len(tokens))]
    new_cache = []
    for index, past in enumerate(cache):
        layer = f"h.{index}"
        normal = layer_norm(weights, f"{layer}.ln_1", x)
        attended, past = attention(weights, f"{layer}.attn", normal, start, past)
        x += attended
        hidden = linear(weights, f"{layer}.mlp.c_fc", layer_norm(weights, f"{layer}.ln_2", x))
        x += linear(weights, f"{layer}.mlp.c_proj", jax.nn.gelu(hidden))
        new_cache.append(past)
    logits = weights["wte.weight"] @ layer_norm(weights, "ln_f", x[-1])
    return jnp.argmax(logits, keepdims=True), new_cache


def generate(weights: Weights, prompt: list[int], count: int) -> list[int]:
    """Greedily continues `prompt` by `count` tokens, on the default device."""
    context, width = weights["wpe.weight"].shape
    if not prompt or len(prompt) + count > context:
        raise ValueError(f"the prompt must have a token, and at most {context} with the new ones")
    shape = (len(prompt) + count, width // HEAD_WIDTH, HEAD_WIDTH)
    cache = [(jnp.zeros(shape), jnp.zeros(shape)) for _ in range(layer_count(weights))]
    tokens, start = jnp.asarray(prompt), 0
    generated = []
    for _ in range(count):
        start, (tokens, cache) = start + len(tokens), next_token(weights, tokens, start, cache)
        generated.append(tokens)
    return [token.item() for token in generated]
