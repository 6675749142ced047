"""Each way to install the reference plugin, into a clean environment outside the checkout."""

import sys
import venv
import zipfile

import pytest
from plugins import BUILD, ROOT
from wheels import run_plainly

# Enough for a release build from clean.
BUILD_SECONDS = 3600

USE = """
import os, sys, jax, jax.numpy as jnp, numpy as np, pjrt_reference_cpu
assert pjrt_reference_cpu.__file__.startswith(sys.prefix)
assert jax.default_backend() == "cpu"
x = jax.device_put(np.eye(2), jax.devices("refcpu")[3])
assert jnp.linalg.eigvalsh(jax.pure_callback(np.negative, x, x)).tolist() == [-1, -1]
"""
MPI_LIBRARY = """
import pjrt_reference_cpu
print(pjrt_reference_cpu.plugin._create_options().get("mpi_library"))
"""


def pip(python, *arguments, **variables):
    command = [ROOT / ".envs/pip/bin/pip", "--python", python, *arguments]
    run_plainly(command, timeout=BUILD_SECONDS, **variables)


@pytest.fixture
def python(tmp_path):
    venv.create(tmp_path / "env")
    return tmp_path / "env/bin/python"


def check_installed(python):
    done = run_plainly([python, "-I", "-c", USE], cwd=python.parent)
    assert done.stderr == ""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    pip(sys.executable, "wheel", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.iterdir()
    return wheel


def test_one_wheel_serves_every_python_and_needs_nothing(wheel):
    assert wheel.name.startswith("pjrt_reference_cpu-") and "-py3-none-linux_" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (name for name in archive.namelist() if name.endswith("/METADATA"))
        lines = archive.read(metadata).decode().splitlines()
    assert all("extra ==" in line for line in lines if line.startswith("Requires-Dist"))


def test_a_built_wheel_installs_with_its_extras(wheel, python):
    pip(python, "install", "--no-compile", f"{wheel}[jax,mpich]")
    check_installed(python)
    ask = [python, "-I", "-c", MPI_LIBRARY]
    assert run_plainly(ask).stdout == f"{python.parents[1]}/lib/libmpi_abi.so.1\n"
    assert run_plainly(ask, PJRT_SDK_MPI_LIBRARY="mine.so").stdout == "None\n"


@pytest.mark.parametrize("source", [ROOT, f"git+{ROOT.as_uri()}"], ids=["folder", "git"])
def test_installing_from_source(source, python):
    # The git route builds what is committed. It may at least reuse the built dependencies.
    pip(python, "install", "--no-compile", source, "jax", CARGO_TARGET_DIR=str(BUILD.parent))
    check_installed(python)
