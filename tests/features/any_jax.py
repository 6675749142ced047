"""What differs between the versions of JAX that these tests run on."""

import importlib

import jax
import pytest

ffi = jax.ffi if hasattr(jax, "ffi") else importlib.import_module("jax.extend.ffi")


def since(*version):
    reason = f"new in JAX {'.'.join(map(str, version))}"
    return pytest.mark.skipif(jax.__version_info__ < version, reason=reason)


def on_each_device(function, sharding):
    """`function` under `shard_map`, with every argument and result split by `sharding`."""
    specs = {"mesh": sharding.mesh, "in_specs": sharding.spec, "out_specs": sharding.spec}
    if hasattr(jax, "shard_map"):
        return jax.shard_map(function, **specs, check_vma=False)
    old = importlib.import_module("jax.experimental.shard_map")
    return old.shard_map(function, **specs, check_rep=False)


def costs(compiled):
    analysis = compiled.cost_analysis()
    return analysis[0] if isinstance(analysis, list) else analysis
