from example_plugins import JAX_CHECKS, LINKED, read_report
from plugins import run, run_script


def test_it_passes_the_jax_checks():
    run(JAX_CHECKS, LINKED)


def test_its_devices_sum_within_their_groups(tmp_path):
    run_script(
        """
        from jax.sharding import Mesh, PartitionSpec as P
        mesh = Mesh(np.array(jax.devices())[[2, 0, 3, 1]].reshape(2, 2), ("a", "b"))
        x = np.arange(24, dtype="float32").reshape(2, 2, 6)
        for axes, names in [(0, "a"), (1, "b"), ((0, 1), ("a", "b"))]:
            specs = dict(in_specs=P("a", "b"), out_specs=P("a", "b"), check_vma=False)
            psum = jax.jit(jax.shard_map(lambda x: jax.lax.psum(x, names), mesh=mesh, **specs))
            once = np.broadcast_to(x.sum(axes, keepdims=True), x.shape)
            twice = np.broadcast_to(once.sum(axes, keepdims=True), x.shape)
            np.testing.assert_array_equal(psum(psum(x)), twice)
        """,
        LINKED,
        PJRT_FALLBACK_REPORT=str(tmp_path / "report"),
    )
    host, device = read_report(tmp_path / "report")
    assert ("stablehlo.all_reduce", "f32") in device and ("stablehlo.all_reduce", "f32") not in host
