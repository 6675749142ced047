"""Unlocks two ways in which other libraries reach the memory of an array."""

import importlib
from collections.abc import Sequence
from typing import Any

from .jax_private import private, set_rule

_DLPACK_CPU = 1


def unlock_dlpack(platform: str) -> None:
    """Exports an array as a copy in the host's memory, since DLPack cannot name the device."""
    jax, array_type = importlib.import_module("jax"), private("array").ArrayImpl
    export, device_of = array_type.__dlpack__, array_type.__dlpack_device__

    def is_ours(array: Any) -> bool:
        return [device.platform for device in array.devices()] == [platform]

    def dlpack(self: Any, **options: Any) -> Any:
        if not is_ours(self):
            return export(self, **options)
        if options.get("copy") is False:
            raise BufferError(f"an array on {platform} can be exported only as a copy")
        copy = importlib.import_module("numpy").array(self)
        # NumPy cannot export the types that it lacks, such as bfloat16.
        source = copy if copy.dtype.isbuiltin == 1 else jax.device_put(copy, jax.devices("cpu")[0])
        return source.__dlpack__(**{name: x for name, x in options.items() if x is not None})

    def dlpack_device(self: Any) -> Any:
        return (_DLPACK_CPU, 0) if is_ours(self) else device_of(self)

    array_type.__dlpack__, array_type.__dlpack_device__ = dlpack, dlpack_device


def unlock_buffer_callback(platform: str) -> None:
    """Makes it a host callback on NumPy arrays, whose results the callback fills in."""
    jax, numpy = importlib.import_module("jax"), importlib.import_module("numpy")
    # JAX has had it since then.
    if jax.__version_info__ < (0, 6, 1):
        return
    home = private("buffer_callback")

    class Buffer(numpy.ndarray):  # type: ignore[misc, name-defined]
        writeable = property(lambda self: self.flags.writeable)

    class Context:
        stage = home.ExecutionStage.EXECUTE

        @property
        def stream(self) -> int:
            # As on JAX's CPU backend.
            raise jax.errors.JaxRuntimeError("XLA FFI GPU context is not available")

    def rule(
        ctx: Any,
        *operands: Any,
        callback: Any,
        in_tree: Any,
        out_tree: Any,
        has_side_effect: bool,
        input_output_aliases: Sequence[tuple[int, int]],
        **_: Any,
    ) -> Any:
        avals = list(ctx.avals_out)

        def call(*arrays: Any) -> tuple[Any, ...]:
            inputs = [numpy.asarray(array).view(Buffer) for array in arrays]
            results = [numpy.zeros(aval.shape, aval.dtype) for aval in avals]
            for operand, result in input_output_aliases:
                results[result][...] = inputs[operand]
                inputs[operand] = results[result].view(Buffer)
            for array in inputs:
                array.flags.writeable = False
            args, kwargs = in_tree.unflatten(inputs)
            outputs = out_tree.unflatten([result.view(Buffer) for result in results])
            if callback(Context(), outputs, *args, **kwargs) is not None:
                raise ValueError("buffer_callback callback must not return any values.")
            return tuple(results)

        emit = private("callback").emit_python_callback
        options = {"has_side_effect": has_side_effect, "returns_token": False}
        return emit(ctx, call, None, list(operands), ctx.avals_in, avals, **options)[0]

    set_rule(home.buffer_callback_p, rule, platform)
