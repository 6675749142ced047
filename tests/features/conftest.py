"""These tests find two plugins as a user's JAX does, through wheels; `make wheels` installs them.

`refcpu` shares the host's memory. `streams` has its own, and fences, and a vendor's additions.
"""

import os

import numpy as np
import pytest

del os.environ["PJRT_NAMES_AND_LIBRARY_PATHS"]
os.environ["JAX_PLATFORMS"] = "refcpu,streams,cpu"


@pytest.fixture(params=["refcpu", "streams"])
def devices(request):
    """Four devices of one plugin, the first of which is the default for the test."""
    import jax

    devices = jax.devices(request.param)[:4]
    with jax.default_device(devices[0]):
        yield devices


@pytest.fixture
def rows(devices):
    """The sharding that splits an array's first axis, named `i`, over the four devices."""
    from jax.sharding import Mesh, NamedSharding, PartitionSpec

    return NamedSharding(Mesh(np.array(devices), ("i",)), PartitionSpec("i"))
