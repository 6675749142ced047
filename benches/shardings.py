"""Three ways to spread the transformer's training step over devices."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from models import Tree

# The mesh axis, or None, for each leading axis of an array.
Axes = tuple[str | None, ...]
# The axes of a weight, given its path in the tree, and those of the data.
Strategy = tuple[Callable[[str], Axes], Axes]


def by_feature(path: str) -> Axes:
    """Splits the heads and the hidden features, so that each half of a block sums once."""
    if any(name in path for name in ("query", "key", "value", "up")):
        return (None, "d") if path.endswith("['w']") else ("d",)
    return ("d",) if path.endswith(("['mix']['w']", "['down']['w']")) else ()


STRATEGIES: dict[str, Strategy] = {
    "data-parallel": (lambda _: (), ("d",)),
    "fully sharded": (lambda _: ("d",), ("d",)),
    "tensor-parallel": (by_feature, ()),
}


def place(strategy: Strategy, arguments: Tree, devices: Sequence[Any]) -> Tree:
    """The sharding of each of a step's arguments."""
    (weight_axes, data_axes), (state, *data) = strategy, arguments
    mesh, spec = Mesh(np.array(devices), ("d",)), vars(jax.sharding)["PartitionSpec"]

    def of_weight(path: Any, _: Any) -> NamedSharding:
        return NamedSharding(mesh, spec(*weight_axes(jax.tree_util.keystr(path))))

    weights = jax.tree_util.tree_map_with_path(of_weight, state)
    return weights, *(NamedSharding(mesh, spec(*data_axes)) for _ in data)
