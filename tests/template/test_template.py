"""A vendor's first day: from `cargo generate` to an installed wheel, outside the checkout."""

import importlib.metadata
import os
import shutil
import subprocess
import sys

import pytest
from plugins import BUILD, ROOT

NAME = "my-chip"
PLATFORM = "my_chip"


def run(*command, cwd=None, **variables):
    foreign = ("CARGO_TARGET_DIR", "JAX_PLATFORMS", "PJRT_", "PYTHONPATH")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    subprocess.run(command, cwd=cwd, env={**inherited, **variables}, check=True)


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    """The working tree, as a repository of its own."""
    folder = tmp_path_factory.mktemp("sdk")
    files = subprocess.check_output(
        ["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in files.splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", *author, "commit", "--quiet", "--message", "Snapshot", cwd=folder)
    return folder.as_uri()


@pytest.fixture(scope="module")
def project(tmp_path_factory, sdk):
    folder = tmp_path_factory.mktemp("vendor")
    answers = ["--name", NAME, "--define", f"sdk_git={sdk}", "--silent"]
    run("cargo", "generate", "--git", sdk, "template", *answers, cwd=folder, USER="test")
    return folder / NAME


def pip(*arguments, cwd):
    run(ROOT / ".envs/pip/bin/pip", "--python", sys.executable, *arguments, "--no-deps", cwd=cwd)


@pytest.fixture(scope="module")
def wheel(project):
    pip("wheel", "--wheel-dir", "dist", ".", cwd=project)
    [built] = (project / "dist").iterdir()
    return built


@pytest.fixture(scope="module")
def site(tmp_path_factory, wheel):
    folder = tmp_path_factory.mktemp("site")
    pip("install", "--target", folder, wheel, cwd=folder)
    return folder


def test_the_project_is_filled_in_and_formatted(project):
    for file in (".github/workflows/ci.yml", "README.md", "Cargo.toml", "pyproject.toml"):
        assert "{{" not in (project / file).read_text()
    run("cargo", "fmt", "--check", cwd=project)


def test_the_wheel_has_both_entry_points(site):
    [installed] = importlib.metadata.distributions(path=[str(site)])
    points = {(point.group, point.name) for point in installed.entry_points}
    assert points == {("jax_plugins", PLATFORM), ("torch_xla.plugins", PLATFORM)}


def test_installing_it_is_all_that_jax_needs(site):
    script = f"""if True:
        import jax, jax.numpy as jnp
        seen, x = [], jnp.arange(3.0)
        y = jax.jit(lambda x: jax.debug.callback(seen.append, x + x) or x * x, donate_argnums=0)(x)
        assert y.device.platform == "{PLATFORM}" and y.tolist() == [0, 1, 4] and x.is_deleted()
        jax.effects_barrier()
        assert seen[0].tolist() == [0, 2, 4]
    """
    run(sys.executable, "-c", script, PYTHONPATH=str(site))


def test_it_passes_the_jax_checks(site):
    library = f"{PLATFORM}:{site / f'{PLATFORM}_pjrt' / 'pjrt_plugin.so'}"
    checks = ROOT / "conformance" / "jax_checks.py"
    run(sys.executable, checks, PYTHONPATH=str(site), PJRT_NAMES_AND_LIBRARY_PATHS=library)


def test_it_passes_the_harness_with_an_empty_baseline(project, wheel):
    baseline = project / "conformance-baseline.txt"
    run(BUILD / "pjrt-conformance", "run", wheel, "--jobs", "2", "--baseline", baseline)
