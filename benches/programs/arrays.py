"""Elementwise chains, reductions, indexing and moves, as in any NumPy code."""

import jax
import jax.numpy as jnp
import models
import numpy as np
from jax import Array, lax
from models import Program, Tree, integers, normal, positive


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


def gather(count: int, *table: int) -> Program:
    return lambda x, indices: x[indices], (normal(*table), integers(table[0], count))


def scatter(count: int, *table: int) -> Program:
    arguments = normal(*table), integers(table[0], count), normal(count, *table[1:])
    return lambda x, indices, updates: x.at[indices].add(updates), arguments


def sort(*shape: int) -> Program:
    return jnp.sort, (normal(*shape),)


def fft(*shape: int) -> Program:
    return jnp.fft.fft, (normal(*shape) + np.complex64(1j) * normal(*shape),)


def transpose(*shape: int) -> Program:
    return lambda x: jnp.moveaxis(x, -1, 0), (normal(*shape),)


def polar_chain(*shape: int) -> Program:
    def warp(x: Array, y: Array, power: Array) -> Array:
        angle, radius = jnp.arctan2(y, x), jnp.hypot(x, y) ** power
        return radius * jnp.cos(3 * angle) + jnp.sin(radius)

    return warp, (normal(*shape), normal(*shape), positive(*shape) / 2)


def complex_chain(*shape: int) -> Program:
    def propagate(field: Array, phase: Array, medium: Array) -> Array:
        return field * jnp.exp(1j * phase) / (2 + medium * medium.conj())

    field, medium = (normal(*shape) + np.complex64(1j) * normal(*shape) for _ in range(2))
    return propagate, (field, normal(*shape), medium)


def integer_hash(count: int, buckets: int) -> Program:
    def mix(x: Array, sizes: Array) -> Array:
        for multiplier in (0x45D9F3B, 0x119DE1F3):
            x = (x ^ (x >> 16)) * multiplier
        return (x // 7 + x % buckets) % sizes

    return mix, (integers(2**31 - 1, count), 1 + integers(buckets, count))


def image_bytes(batch: int, side: int) -> Program:
    def adjust(pixels: Array, gain: Array) -> Array:
        light = (pixels[:, :, ::-1] / 255 - 0.5) * gain + 0.5
        return jnp.clip(jnp.floor(light * 64) * 4, 0, 255).astype(np.uint8)

    pixels = integers(256, batch, side, side, 3).astype(np.uint8)
    return adjust, (pixels, np.array([1, 2, 0.5], np.float32))


def column_statistics(rows: int, columns: int) -> Program:
    def statistics(x: Array, y: Array) -> Tree:
        return (x * y).sum(0), x.var(0), jnp.abs(y).max(0)

    return statistics, (normal(rows, columns), normal(rows, columns))


def running_sum(*shape: int) -> Program:
    return lambda x: jnp.cumsum(x * x, -1), (normal(*shape),)


def histogram(count: int, bins: int) -> Program:
    return lambda x: jnp.bincount(x, length=bins), (integers(bins, count),)


def top_k(rows: int, columns: int, k: int) -> Program:
    return lambda x: lax.top_k(x, k), (normal(rows, columns),)


def interpolation(count: int, knots: int) -> Program:
    grid = np.linspace(-4, 4, knots, dtype=np.float32)
    return jnp.interp, (normal(count), grid, np.sin(grid))


def image_warp(side: int) -> Program:
    def sample(image: Array, places: Array) -> Tree:
        return jax.scipy.ndimage.map_coordinates(image, list(places), order=1, mode="nearest")

    grid = np.mgrid[:side, :side].astype(np.float32)
    return sample, (normal(side, side), grid + normal(2, side, side))


def signal_filter(length: int, taps: int) -> Program:
    return jnp.convolve, (normal(length), normal(taps))


def cross_products(count: int) -> Program:
    return jnp.cross, (normal(count, 3), normal(count, 3))


def segment_maximum(count: int, width: int, segments: int) -> Program:
    def largest(x: Array, ids: Array) -> Array:
        return jnp.maximum(jax.ops.segment_max(x, ids, segments), 0)

    return largest, (normal(count, width), integers(segments, count))


def complex_sums(*shape: int) -> Program:
    return lambda z: (z * z).sum(0), (normal(*shape) + np.complex64(1j) * normal(*shape),)
