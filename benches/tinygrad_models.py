"""The programs of `gpu.py` once more, for tinygrad. The weights are those of `models.py`."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from models import HEAD_WIDTH, Tree
from tinygrad import Device, GlobalCounters, Tensor, TinyJit


def linear(layer: Tree, x: Any) -> Any:
    return x @ layer["w"] + layer["b"]


def layer_norm(x: Any, scale: Any, shift: Any) -> Any:
    return x.layernorm(eps=1e-5) * scale + shift


def mlp(weights: Tree, x: Any) -> Any:
    for layer in weights[:-1]:
        x = linear(layer, x).relu()
    return linear(weights[-1], x)


def cnn(weights: Tree, x: Any) -> Any:
    x, places = x.permute(0, 3, 1, 2), (0, 2, 3)
    for kernel in weights["kernels"]:
        x = x.conv2d(kernel.permute(3, 2, 0, 1), padding=1)
        x = x.layernorm(places, eps=1e-5).relu().max_pool2d()
    return linear(weights["head"], x.mean((2, 3)))


def transformer(weights: Tree, tokens: Any) -> Any:
    x = weights["embed"][tokens]
    for block in weights["blocks"]:
        y = layer_norm(x, *block["norm1"])
        q, k, v = (
            linear(block[name], y).reshape(*tokens.shape, -1, HEAD_WIDTH).transpose(1, 2)
            for name in ("query", "key", "value")
        )
        mixed = q.scaled_dot_product_attention(k, v, is_causal=True)
        x = x + linear(block["mix"], mixed.transpose(1, 2).reshape(x.shape))
        y = layer_norm(x, *block["norm2"])
        x = x + linear(block["down"], linear(block["up"], y).gelu())
    return linear(weights["head"], x)


def training_step(model: Callable[[Tree, Any], Any]) -> Callable[..., Tree]:
    def step(state: Tree, x: Any, labels: Any) -> Tree:
        weights, means, squares = state
        loss = model(weights, x).sparse_categorical_crossentropy(labels)
        leaves, shape = jax.tree.flatten(weights)
        slopes = jax.tree.unflatten(shape, loss.gradient(*leaves))
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, slopes)
        squares = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, squares, slopes)
        weights = jax.tree.map(
            lambda w, m, s: w - 1e-3 * m / (s.sqrt() + 1e-8), weights, means, squares
        )
        return (weights, means, squares), loss

    return step


FUNCTIONS: dict[str, Callable[..., Tree]] = {
    "product": lambda x, y: x @ y,
    "softmax": lambda x: x.softmax(),
    "layer norm": layer_norm,
    "MLP step": training_step(mlp),
    "CNN step": training_step(cnn),
    "transformer step": training_step(transformer),
}


class Jitted:
    """One of `FUNCTIONS` under `TinyJit`, with its arguments on the device."""

    def __init__(self, name: str, arguments: Tree) -> None:
        leaves, shape = jax.tree.flatten(arguments)
        self.inputs = [Tensor(leaf).realize() for leaf in leaves]

        def run(*inputs: Any) -> list[Any]:
            results = jax.tree.leaves(FUNCTIONS[name](*jax.tree.unflatten(shape, inputs)))
            Tensor.realize(*results)
            return results

        self.function = TinyJit(run)
        self.kernels = 0

    def __call__(self) -> list[Any]:
        GlobalCounters.reset()
        results: list[Any] = self.function(*self.inputs)
        Device[Device.DEFAULT].synchronize()
        self.kernels = GlobalCounters.kernel_count
        return results

    def results(self) -> list[Any]:
        return [np.asarray(result.numpy()) for result in self()]
