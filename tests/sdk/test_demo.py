"""The demo, on each kind of backend."""

import sys

import pytest
from plugins import REFERENCE, ROOT, STREAM_ORDERED, SYNCHRONOUS, run, run_script


@pytest.mark.parametrize("library", [REFERENCE, SYNCHRONOUS, STREAM_ORDERED], ids=lambda p: p.stem)
def test_the_demo_passes(library):
    done = run([sys.executable, ROOT / "conformance" / "jax_checks.py", "--devices", "4"], library)
    assert done.stdout.splitlines()[-1] == "all passed"


def test_inferred_shardings_and_the_per_device_program_are_reported():
    run_script("""
        from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
        mesh = Mesh(np.array(jax.devices())[[2, 0, 3, 1]].reshape(2, 2), ("a", "b"))
        values = np.arange(48, dtype="float32").reshape(8, 6)
        x = jax.device_put(values, NamedSharding(mesh, P("b", "a")))
        f = jax.jit(lambda x: (jnp.sin(x), x.sum()))

        sines, total = f(x)
        assert sines.sharding.is_equivalent_to(x.sharding, 2)
        assert total.sharding.is_fully_replicated
        np.testing.assert_allclose(sines, np.sin(values), atol=1e-6)
        assert total == values.sum()
        text = f.lower(x).compile().as_text()
        assert "f32[4,3]" in text and "sine" in text and "all-reduce" in text, text

        assert jax.jit(lambda x: None, keep_unused=True)(x) is None
        assert "f32[4,3]" in jax.jit(lambda x: None, keep_unused=True).lower(x).compile().as_text()
    """)
