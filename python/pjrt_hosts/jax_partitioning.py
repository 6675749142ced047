"""Unlocks `jax.debug.inspect_array_sharding` on several devices.

JAX puts the address of a callback into the program, for XLA's partitioner to call. A plugin must
not call an address that it reads in a program, so here it is only the key to a table of callbacks.
"""

import importlib
import weakref
from pathlib import Path
from typing import Any

from .jax_private import private, set_rule
from .plugin_api import capsule


def unlock_inspection(library: Path, platform: str) -> None:
    client, debugging = private("lib").xla_client, private("debugging")
    callbacks: weakref.WeakValueDictionary[bytes, Any] = weakref.WeakValueDictionary()
    encode = client.encode_inspect_sharding_callback

    def remember(callback: Any) -> bytes:
        key: bytes = encode(callback)
        callbacks[key] = callback
        return key

    def inspect(_shapes: Any, shardings: Any, _result: Any, key: bytes) -> Any:
        if callback := callbacks.get(key):
            callback(shardings[0])
        return shardings[0]

    def rule(ctx: Any, value: Any, *, callback: Any) -> Any:
        axes = ctx.module_context.axis_context
        manual = getattr(axes, "manual_axes", None)
        if not manual or set(manual) != set(axes.mesh.axis_names):
            return debugging._inspect_sharding_lowering_rule(ctx, value, callback=callback)
        # The partitioner does not look into per-device code.
        sharding = importlib.import_module("jax.sharding")
        callback(sharding.NamedSharding(axes.mesh, sharding.PartitionSpec()))
        return []

    client.encode_inspect_sharding_callback = remember
    unused = lambda *_: None  # noqa: E731
    table = capsule(library)
    client.register_custom_call_partitioner("InspectSharding", unused, unused, inspect, True, table)
    set_rule(debugging.inspect_sharding_p, rule, platform)
