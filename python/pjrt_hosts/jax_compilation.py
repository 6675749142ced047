"""Unlocks the two features of compilation that JAX keeps to a list of platform names."""

from typing import Any

from .jax_private import private


def unlock_donation(platform: str) -> None:
    """Makes JAX mark donated arguments in the platform's programs."""
    private("interpreters.mlir")._platforms_with_donation.append(platform)


def unlock_persistent_cache(platform: str) -> None:
    """Makes JAX use `jax_compilation_cache_dir` for the platform's executables."""
    cache = private("compilation_cache")
    is_used_elsewhere, is_enabled = cache.is_cache_used, cache._is_cache_enabled

    # JAX remembers its first answer for all backends, so ours must not go through it.
    def is_cache_used(backend: Any) -> bool:
        return bool(is_enabled() if backend.platform == platform else is_used_elsewhere(backend))

    cache.is_cache_used = is_cache_used
