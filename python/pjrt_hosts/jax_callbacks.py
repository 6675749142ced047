"""Unlocks host callbacks, and the features that are built on them.

JAX has two ways to call Python from a program. The custom call is closed to plugins. The other,
`stablehlo.send` and `recv`, needs only the PJRT interface, but JAX takes it for `tpu` alone.
"""

import functools
import importlib
from typing import Any

from .jax_private import private, set_rule


class _AsTpu:
    """A module's lowering context in all but the name of its platform."""

    platforms = ("tpu",)

    def __init__(self, context: object) -> None:
        self._context = context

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
        if tuple(ctx.module_context.platforms) == (platform,):
            ctx = ctx.replace(module_context=_AsTpu(ctx.module_context))
        return emit(ctx, *args, **kwargs)

    home.emit_python_callback = emit_python_callback
    # Libraries outside JAX reach it by its public name.
    public = vars(importlib.import_module("jax.interpreters.mlir"))
    if public.get("emit_python_callback") is emit:
        public["emit_python_callback"] = emit_python_callback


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
