"""jaxlib must read what the writer emits as the program that it wrote itself."""

import os
import re
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
from jax._src.interpreters import mlir
from jax.sharding import AbstractMesh, NamedSharding
from jax.sharding import PartitionSpec as P
from jaxlib import _jax
from jaxlib.mlir.dialects import stablehlo

CRATE = Path(__file__).resolve().parents[2]
CONVERT = (
    Path(os.environ.get("CARGO_TARGET_DIR", CRATE.parent / "target")) / "debug/examples/convert"
)
MESH = AbstractMesh((2, 2), ("a", "b"), axis_types=(jax.sharding.AxisType.Auto,) * 2)


@pytest.fixture(scope="module", autouse=True)
def _converter():
    subprocess.run(["cargo", "build", "--quiet", "--example", "convert"], cwd=CRATE, check=True)


def rewrite(artifact, target):
    done = subprocess.run([CONVERT, "--target", target], input=artifact, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def as_jaxlib_reads(artifact):
    with mlir.make_ir_context() as context:
        context.allow_unregistered_dialects = True
        module = stablehlo.deserialize_portable_artifact(context, artifact)
        assert module.operation.verify()
        # Functions are public unless they say otherwise, and only newer JAX restates its meshes.
        return re.sub(r"(?<=func\.func )public | \{stablehlo\.mesh = .*", "", str(module))


def control_flow(x):
    def step(carry, row):
        return jax.lax.cond(row[0] > 0, jnp.sort, jnp.cumsum, carry + row), row[jnp.argmax(row)]

    return jax.lax.scan(step, x[0], x)


def indexing(x):
    mask = jnp.array([True, False, True, True, False, False, False, True] * 2).reshape(4, 4)
    return x.at[jnp.array([1, 3])].add(x[:2] @ x)[::-1], jnp.where(mask, x, -1.5), jnp.fft.rfft(x)


def narrow_types(x):
    types = [jnp.int4, jnp.uint8, jnp.bfloat16, jnp.float8_e4m3fn, jnp.complex64]
    return [jnp.pad(x.astype(dtype), 1, constant_values=1) for dtype in types]


def sharded(x):
    x = jax.lax.with_sharding_constraint(x.astype(jnp.float8_e5m2), NamedSharding(MESH, P("b")))
    summed = jax.shard_map(
        lambda shard: jax.lax.psum(shard.astype(jnp.float32), "a"),
        mesh=MESH,
        in_specs=P("a", "b"),
        out_specs=P(None, "b"),
    )
    return summed(x)


@pytest.mark.parametrize(
    ("function", "target"),
    [
        *((control_flow, target) for target in ["0.9.0", "0.11.0", "0.13.0", "0.14.0", "1.13.3"]),
        (indexing, "1.0.0"),
        (narrow_types, "1.13.3"),
        (sharded, "1.13.3"),
    ],
)
def test_programs_from_jax_survive(function, target):
    traced = jax.jit(function).trace(jax.ShapeDtypeStruct((4, 4), jnp.float32))
    text = traced.lower(lowering_platforms=("tpu",)).as_text()
    original = _jax.mlir.serialize_portable_artifact(text, "1.13.3", True)
    assert as_jaxlib_reads(rewrite(original, target)) == as_jaxlib_reads(original)


@pytest.mark.skipif("PJRT_TEST_DATA" not in os.environ, reason="needs PJRT_TEST_DATA")
def test_published_bytecode_survives():
    data = Path(os.environ["PJRT_TEST_DATA"])
    newest = tuple(map(int, stablehlo.get_current_version().split(".")))
    checked = 0
    for path in [*data.glob("stablehlo/vhlo/*.bc"), *data.glob("captures/*/*.mlirbc")]:
        original = path.read_bytes()
        version = re.search(rb"StableHLO_v([\d.]+)", original)[1].decode()
        if tuple(map(int, version.split("."))) <= newest:
            target = min(version, "1.24.0", key=lambda text: tuple(map(int, text.split("."))))
            assert as_jaxlib_reads(rewrite(original, target)) == as_jaxlib_reads(original), path
            checked += 1
    assert checked > 60


def test_unversioned_bytecode_reads_as_its_text_does():
    def as_we_print(program):
        done = subprocess.run([CONVERT], input=program, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    x = jax.ShapeDtypeStruct((4, 4), jnp.float32)
    lowered = [jax.jit(f).lower(x).as_text() for f in (control_flow, indexing, narrow_types)]
    every_form = as_we_print((CRATE / "tests/it/programs/every_form.mlir").read_bytes())
    for text in [every_form, *lowered]:
        with mlir.make_ir_context() as context:
            context.allow_unregistered_dialects = True
            module = mlir.ir.Module.parse(text)
            assert as_we_print(mlir.module_to_bytecode(module)) == as_we_print(text.encode())
