"""Makes a plugin one of JAX's backends."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from .jax_private import private


def register(name: str, library: Path, options: Mapping[str, object], priority: int) -> None:
    """Registers the plugin, unless the environment names a library for the same platform."""
    bridge = private("xla_bridge")
    if name in _names_in_environment():
        # JAX loads that library next, and would refuse to load the name twice. Until then a
        # placeholder makes the platform known, which lowering rules need.
        bridge.register_backend_factory(name, lambda: None)
        return
    # JAX drops the user's create options under `jax.distributed` if these are None.
    bridge.register_plugin(name, library_path=str(library), options=options, priority=priority)
    if priority < 0:
        # JAX starts every backend. One that nobody asked for should neither warn nor stop JAX;
        # if these names go, all that is lost is the quiet.
        with contextlib.suppress(AttributeError):
            registration = bridge._backend_factories[name]
            registration.fail_quietly, registration.experimental = True, False


def _names_in_environment() -> set[str]:
    entries = os.environ.get("PJRT_NAMES_AND_LIBRARY_PATHS", "").split(",")
    return {entry.partition(os.pathsep)[0] for entry in entries}
