"""Programs on a line of devices. Each takes their number, and gives how its arguments are split."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import models
import numpy as np
from jax import Array, lax
from models import Tree, integers, normal

from programs import linear_algebra, networks

# The mesh axis, or None, for each leading axis of an array.
Axes = tuple[str | None, ...]
# A function, its arguments, and the axes of each array among them, given its path in the tree.
Sharded = tuple[Callable[..., Tree], Tree, Callable[[str], Axes]]

ROWS: Axes = ("d",)
COLUMNS: Axes = (None, "d")
LAYOUTS = ("NHWC", "HWIO", "NHWC")


def by_argument(*axes: Axes) -> Callable[[str], Axes]:
    return lambda path: axes[int(path[1])]


def split_by_row(x: Array) -> Tree:
    return vars(lax)["with_sharding_constraint"](x, vars(jax.sharding)["PartitionSpec"](*ROWS))


def by_feature(path: str) -> Axes:
    """Splits the heads and the hidden features, so that each half of a block sums once."""
    if any(name in path for name in ("query", "key", "value", "up")):
        return COLUMNS if path.endswith("['w']") else ROWS
    return ROWS if path.endswith(("['mix']['w']", "['down']['w']")) else ()


TRANSFORMER_STRATEGIES = {
    "data-parallel": by_argument((), ROWS, ROWS),
    "fully sharded": by_argument(ROWS, ROWS, ROWS),
    "tensor-parallel": by_feature,
}


def transformer(strategy: str) -> Callable[[int], Sharded]:
    def build(n: int) -> Sharded:
        by_heads = strategy == "tensor-parallel"
        sizes = (2, 16, 1, n * models.HEAD_WIDTH) if by_heads else (2 * n, 16, 2, 128)
        return *networks.transformer(*sizes, 512), TRANSFORMER_STRATEGIES[strategy]

    return build


def experts(n: int) -> Sharded:
    """A layer whose tokens go to one expert each, as in GShard."""

    def loss(weights: Tree, x: Array, routes: Array) -> Array:
        sent = jnp.einsum("gtec,gtw->egcw", routes, x)
        sent = split_by_row(sent)
        hidden = jax.nn.relu(jnp.einsum("egcw,ewh->egch", sent, weights[0]))
        answers = jnp.einsum("egch,ehw->egcw", hidden, weights[1])
        return jnp.square(x + jnp.einsum("gtec,egcw->gtw", routes, answers)).mean()

    routes = np.eye(2 * n, dtype=np.float32)[integers(2 * n, n, 64)].reshape(n, 64, n, 2)
    weights = normal(n, 64, 256, scale=0.1), normal(n, 256, 64, scale=0.1)
    return jax.grad(loss), (weights, normal(n, 64, 64), routes), lambda _: ROWS


def pipeline(n: int) -> Sharded:
    """Three ticks of a pipeline with one layer on each device, as in Praxis."""

    def loss(weights: Array, stages: Array, batches: Array) -> Array:
        for batch in batches:
            inputs = jnp.concatenate([batch[None], stages[:-1]])
            stages = jnp.tanh(jnp.einsum("stw,swh->sth", inputs, weights))
        return jnp.square(stages).mean()

    arguments = normal(n, 128, 128, scale=0.1), normal(n, 64, 128), normal(3, 64, 128)
    return jax.grad(loss), arguments, by_argument(ROWS, ROWS, ())


def spatial_cnn(n: int) -> Sharded:
    state = models.adam_state(models.cnn_weights(3, 8, 16))
    arguments = state, normal(2, 16 * n, 64, 3), integers(10, 2)
    return models.training_step(models.cnn), arguments, by_argument((), COLUMNS, ())


def stencil(u: Array) -> Array:
    around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return u.at[1:-1, 1:-1].set(0.6 * u[1:-1, 1:-1] + 0.1 * around)


def on_rows(function: Callable[[Array], Tree]) -> Callable[[int], Sharded]:
    return lambda n: (function, (normal(128 * n, 256),), lambda _: ROWS)


def cross_entropy(n: int) -> Sharded:
    def loss(scores: Array, labels: Array) -> Array:
        return -jax.nn.log_softmax(scores)[jnp.arange(len(labels)), labels].mean()

    arguments = normal(64 * n, 500), integers(500, 64 * n)
    return jax.value_and_grad(loss), arguments, lambda _: ROWS


def with_indices(function: Callable[[Array, Array], Tree], *shape: int) -> Callable[[int], Sharded]:
    """The table is split by row, and every device has the indices."""
    return lambda n: (
        function,
        (normal(512 * n, 64), integers(512 * n, *shape)),
        by_argument(ROWS, ()),
    )


def convolution(n: int) -> Sharded:
    def convolve(x: Array, kernel: Array) -> Array:
        return lax.conv_general_dilated(x, kernel, (1, 1), "SAME", None, None, LAYOUTS)

    return convolve, (normal(2, 32 * n, 32, 8), normal(3, 3, 8, 8)), by_argument(COLUMNS, ())


def depthwise_convolution(n: int) -> Sharded:
    return *networks.depthwise_convolution(2, 32, 8 * n), lambda _: (None, None, None, "d")


def batched(function: Callable[[Array], Tree]) -> Callable[[int], Sharded]:
    return lambda n: (function, (linear_algebra.well_conditioned(16 * n, 16),), lambda _: ROWS)


def pooling(x: Array) -> Tree:
    return lax.reduce_window(x, -jnp.inf, lax.max, (3, 3), (2, 2), "SAME")


def uneven(x: Array) -> Array:
    return jnp.tanh(split_by_row(x[:-3])).sum(0)


PROGRAMS: dict[str, Callable[[int], Sharded]] = {
    **{f"{name} transformer": transformer(name) for name in TRANSFORMER_STRATEGIES},
    "expert-parallel layer": experts,
    "pipelined layers": pipeline,
    "spatially split CNN": spatial_cnn,
    "stencil": on_rows(stencil),
    "cross-entropy": cross_entropy,
    "embedding lookup": with_indices(lambda table, ids: table[ids], 100),
    "embedding update": with_indices(lambda table, ids: table.at[ids].add(1.0), 100),
    "take_along_axis": with_indices(lambda x, at: jnp.take_along_axis(x, at, 0), 4, 64),
    "argmax": on_rows(lambda x: x.argmax(0)),
    "prod": on_rows(lambda x: (1 + x / 1000).prod(0)),
    "sort": on_rows(lambda x: jnp.sort(x, 0)),
    "roll": on_rows(lambda x: jnp.roll(x, 3, 0)),
    "flip": on_rows(lambda x: x[::-1]),
    "pad": on_rows(lambda x: jnp.pad(x, ((32, 32), (0, 0)))),
    "concatenate": on_rows(lambda x: jnp.concatenate([x, -x])),
    "slice": on_rows(lambda x: x[64:]),
    "dynamic_update_slice": with_indices(
        lambda x, at: lax.dynamic_update_slice(x, jnp.ones((4, 64)), (at[0], 0)), 1
    ),
    "convolution": convolution,
    "pooling": on_rows(pooling),
    "gradient of pooling": on_rows(jax.grad(lambda x: (pooling(x) ** 2).sum())),
    "depthwise convolution": depthwise_convolution,
    "batched QR": batched(lambda a: abs(jnp.linalg.qr(a, "r"))),
    "batched eigh": batched(jnp.linalg.eigvalsh),
    "uneven split": on_rows(uneven),
}
