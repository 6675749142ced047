"""The plugins that the compiler kit makes, on drivers that need no GPU."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from plugins import BUILD, ROOT, run_script

EVALUATOR = BUILD / "examples" / "libevaluating.so"
# The share of each slow suite to run, chosen by a seed.
SAMPLE = float(os.environ.get("KIT_SAMPLE", "1"))


@dataclass
class Driver:
    name: str
    library: Path
    settings: dict = field(default_factory=dict)

    def run(self, source, **variables):
        """Runs a script with the plugin as JAX's default, and with nothing falling back."""
        paths = os.pathsep.join(str(ROOT / folder) for folder in ("benches", "tests/kit"))
        defaults = {"PJRT_FALLBACK_STRICT": "1", "PYTHONPATH": paths}
        return run_script(source, self.library, **defaults | self.settings | variables)


WGPU = Driver("wgpu", BUILD / "libpjrt_wgpu.so")
# It has the least limits of any GPU, and the kernels that a GPU gets.
PORTABLE = Driver("portable", WGPU.library, {"WGPU_PORTABLE": "1"})
OPENCL = Driver("opencl", BUILD / "libpjrt_opencl.so")


def on(*drivers):
    return pytest.mark.parametrize("driver", drivers, ids=lambda driver: driver.name)
