from example_plugins import JAX_CHECKS, MINIMAL, read_report
from plugins import ROOT, run, run_script


def test_it_is_short():
    assert len((ROOT / "examples/minimal-plugin/src/lib.rs").read_text().splitlines()) <= 150


def test_it_passes_the_jax_checks_with_its_own_ops_on_the_device(tmp_path):
    run(JAX_CHECKS, MINIMAL, PJRT_FALLBACK_REPORT=str(tmp_path / "report"))
    host, device = read_report(tmp_path / "report")
    assert set(device) == {(f"stablehlo.{op}", "f32") for op in ("add", "multiply", "subtract")}
    assert ("stablehlo.dot_general", "f32") in host


def test_no_log_filter_hides_that_fallback_is_on():
    done = run_script(
        "print(jax.devices()[0].client.platform_version)", MINIMAL, PJRT_SDK_LOG="off"
    )
    assert "minimal: host fallback is on" in done.stderr
    assert "with host fallback" in done.stdout


def test_strict_mode_refuses_by_op_and_source_line():
    run_script(
        """
        x = jax.device_put(np.float32([1, 2]))
        assert (x * x).tolist() == [1, 4]
        with pytest.raises(jax.errors.JaxRuntimeError, match="(?s)UNIMPLEMENTED.*sine.*<string>:"):
            jax.jit(lambda x: jnp.sin(x + x))(x)
        """,
        MINIMAL,
        PJRT_FALLBACK_STRICT="1",
    )
