"""Unlocks host callbacks, and the features that are built on them.

JAX has two ways to call Python from a program. The custom call is closed to plugins. The other,
`stablehlo.send` and `recv`, needs only the PJRT interface, but JAX takes it for `tpu` alone.
"""

import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

from .jax_private import private, set_rule


class _KeepingPrecision:
    """A client whose callbacks run with `enable_x64` as it was when they were lowered.

    The setting may be local to a thread. Without it JAX would round values on the device's thread.
    """

    def __init__(self, client: Any) -> None:
        self._client = client

    def make_python_callback_from_host_send_and_recv(self, callback: Any, *rest: Any) -> Any:
        enabled = private("config").enable_x64.value

        def call(*arrays: Any) -> Any:
            with private("config").enable_x64(enabled):
                return callback(*arrays)

        return self._client.make_python_callback_from_host_send_and_recv(call, *rest)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)


class _AsTpu:
    """A module's lowering context in all but the name of its platform."""

    platforms = ("tpu",)

    def __init__(self, context: Any) -> None:
        self._context = context
        # Old versions of JAX have the attribute, and new ones the method.
        is_new = hasattr(context, "get_backend")
        self.backend = _KeepingPrecision(context.get_backend() if is_new else context.backend)

    def get_backend(self) -> _KeepingPrecision:
        return self.backend

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def unlock_callbacks(platform: str) -> None:
    """Makes `pure_callback` and `io_callback` lower to host transfers."""
    # The function moved from one to the other in JAX 0.5.
    home = private("callback")
    if not hasattr(home, "emit_python_callback"):
        home = private("interpreters.mlir")
    emit = home.emit_python_callback

    @functools.wraps(emit)
    def emit_python_callback(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        if tuple(ctx.module_context.platforms) != (platform,):
            return emit(ctx, *args, **kwargs)
        ctx = ctx.replace(module_context=_AsTpu(ctx.module_context))
        # Per-device code, and code for one device, sees shards in any case.
        partitions = getattr(ctx.module_context.axis_context, "num_devices", 1)
        if kwargs.pop("partitioned", False) and partitions > 1:
            return emit(ctx, *_for_each_shard(partitions, *args), **kwargs)
        return emit(ctx, *args, **kwargs)

    home.emit_python_callback = emit_python_callback
    # Libraries outside JAX reach it by its public name.
    public = vars(importlib.import_module("jax.interpreters.mlir"))
    if public.get("emit_python_callback") is emit:
        public["emit_python_callback"] = emit_python_callback


def _for_each_shard(
    partitions: int,
    callback: Callable[..., object],
    token: object,
    operands: Sequence[object],
    avals: Sequence[Any],
    result_avals: Sequence[object],
) -> tuple[object, ...]:
    """Turns a callback on each device's shards into one on whole arrays.

    A transfer's shape is fixed before the plugin has chosen any sharding. So the whole arrays
    come to the host, with tables from the SDK's partitioner that say where to cut them.
    """
    mlir, ir, array = (
        private("interpreters.mlir"),
        private("lib.mlir").ir,
        private("core").ShapedArray,
    )
    tables, table_avals = [], []
    for operand, aval in zip(operands, avals, strict=True):
        shape = (partitions, 2, aval.ndim)
        table_type = ir.RankedTensorType.get(shape, ir.IntegerType.get_signless(64))
        call = mlir.custom_call("ShardBounds", result_types=[table_type], operands=[operand])
        tables.append(call.result)
        table_avals.append(array(shape, "int64"))

    def on_whole_arrays(*values: Any) -> tuple[()]:
        pairs = list(zip(values[: len(avals)], values[len(avals) :], strict=True))
        for index in range(partitions):
            callback(*(whole[(*map(slice, *table[index]), ...)] for whole, table in pairs))
        return ()

    return on_whole_arrays, token, [*operands, *tables], [*avals, *table_avals], result_avals


def unlock_debugging(platform: str) -> None:
    """Gives `jax.debug.callback`, `print` and `breakpoint` the rules that other platforms have."""
    debugging = private("debugging")
    set_rule(debugging.debug_callback_p, debugging.debug_callback_lowering, platform)
    # Before it had a primitive of its own, `print` was a callback.
    if hasattr(debugging, "debug_print_p"):
        set_rule(debugging.debug_print_p, debugging.debug_print_lowering_rule, platform)


def unlock_checkify(platform: str) -> None:
    """Lets a program hold a `checkify.check` or `debug_check` that was not functionalised."""
    checkify = private("checkify")
    set_rule(checkify.check_p, checkify.check_lowering_rule, platform)
