"""The decompositions that JAX has no generic lowering for. `streams` runs all on the host."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from any_jax import since
from jax.lax import linalg
from numpy.testing import assert_allclose

MATRICES = np.random.default_rng(0).normal(size=(4, 5, 5)).astype(np.float32)
SYMMETRIC = MATRICES + MATRICES.mT


def assert_close(actual, expected):
    assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("lower", [True, False])
def test_eigh_reads_one_triangle(devices, lower):
    triangle = np.tril(SYMMETRIC) if lower else np.triu(SYMMETRIC)
    vectors, values = linalg.eigh(triangle, lower=lower, symmetrize_input=False)
    assert_close(values, np.linalg.eigvalsh(SYMMETRIC))
    assert_close(SYMMETRIC @ vectors, vectors * values[:, None])


def test_eigh_gives_a_subset():
    _, values = linalg.eigh(SYMMETRIC, subset_by_index=(1, 3))
    assert_close(values, np.linalg.eigvalsh(SYMMETRIC)[:, 1:3])


def test_svd(devices):
    u, s, vt = jnp.linalg.svd(MATRICES)
    assert_close(s, np.linalg.svd(MATRICES, compute_uv=False))
    assert_close((u * s[:, None]) @ vt, MATRICES)


@pytest.mark.parametrize("function", [jnp.linalg.eigh, jnp.linalg.svd])
def test_the_custom_call_is_used_only_where_the_vendor_opted_in(devices, function):
    text = jax.jit(function).lower(jax.device_put(SYMMETRIC, devices[0])).as_text()
    opted_in = devices[0].platform == "refcpu"
    assert ("@Eigh" in text, "stablehlo.send" in text) == (opted_in, not opted_in)


@pytest.mark.parametrize(
    "function",
    [
        linalg.eig,
        linalg.schur,
        linalg.hessenberg,
        linalg.tridiagonal,
        jax.grad(lambda x: jnp.abs(jnp.linalg.eigvals(x)).sum()),
        pytest.param(lambda x: linalg.qr(x, pivoting=True), marks=since(0, 5, 1)),
    ],
    ids=["eig", "schur", "hessenberg", "tridiagonal", "gradient", "pivoted QR"],
)
def test_a_decomposition_of_a_sharded_batch_agrees_with_the_cpu(rows, function):
    actual = jax.jit(function)(jax.device_put(MATRICES, rows))
    expected = jax.jit(function)(jax.device_put(MATRICES, jax.devices("cpu")[0]))
    jax.tree.map(assert_close, actual, expected)


def test_double_precision_reaches_the_host_when_enabled_for_one_thread(devices):
    enable_x64 = jax.enable_x64 if hasattr(jax, "enable_x64") else jax.experimental.enable_x64
    with enable_x64(True):
        values = jnp.linalg.eigvals(np.diag([1 + 1e-12, 2]))
        assert sorted(np.asarray(values).real) == [1 + 1e-12, 2]


@since(0, 7)
def test_solve_and_inverse_work_on_shards(devices):
    spec = jax.sharding.PartitionSpec("x")
    mesh = jax.make_mesh((4,), ("x",), (jax.sharding.AxisType.Explicit,), devices=devices)
    with jax.set_mesh(mesh):
        matrices = jax.device_put(SYMMETRIC, spec)
        inverses = jax.jit(jax.shard_map(jnp.linalg.inv, out_specs=spec))(matrices)
        quotients = jnp.linalg.solve(matrices, 2 * matrices)
    assert_close(np.asarray(inverses) @ SYMMETRIC, np.broadcast_to(np.eye(5), SYMMETRIC.shape))
    assert_close(quotients, np.broadcast_to(2 * np.eye(5), SYMMETRIC.shape))


@since(0, 7)
def test_a_tridiagonal_solve_pivots():
    lower, diagonal, upper = np.array([[0, 1], [0, 0], [1, 0]], np.float32)
    assert_close(
        linalg.tridiagonal_solve(lower, diagonal, upper, jnp.array([[2.0], [3.0]])), [[3], [2]]
    )
