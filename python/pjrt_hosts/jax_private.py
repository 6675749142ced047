"""Access to JAX's private modules, which are looked up only when an unlock needs them."""

import importlib
from collections.abc import Callable
from typing import Any

LoweringRule = Callable[..., Any]


def private(module: str) -> Any:
    """The module `jax._src.<module>`."""
    return importlib.import_module(f"jax._src.{module}")


def set_rule(primitive: object, rule: LoweringRule, platform: str) -> None:
    """Gives a primitive its lowering rule on one platform."""
    private("interpreters.mlir").register_lowering(primitive, rule, platform=platform)


def generic_rule(primitive: object) -> Any:
    """The rule that a primitive has on any platform without one of its own."""
    entry = private("interpreters.mlir")._lowerings[primitive]
    return getattr(entry, "rule", entry)
