from example_plugins import OWN_COMPILER
from plugins import run_script


def test_it_runs_and_restores_what_its_compiler_takes():
    run_script(
        """
        from jax.experimental.serialize_executable import deserialize_and_load, serialize

        def f(x, y, scale):
            return (x - y) * scale + 1.5, x / y

        x = np.arange(1, 7, dtype=np.float32).reshape(2, 3)
        arguments = (x, x.T.copy().T[::-1], np.float32(3))
        compiled = jax.jit(f).lower(*arguments).compile()
        restored = deserialize_and_load(*serialize(compiled))
        for executable in (compiled, restored):
            results = executable(*arguments)
            assert results[0].device.device_kind == "vector processor"
            np.testing.assert_array_equal(results, f(*arguments))
        assert "driver 1.0" in jax.devices()[0].client.platform_version
        """,
        OWN_COMPILER,
    )


def test_what_its_compiler_lacks_is_refused_by_name():
    run_script(
        """
        with pytest.raises(jax.errors.JaxRuntimeError, match="UNIMPLEMENTED.*stablehlo.sine"):
            jnp.sin(np.float32([1, 2]))
        with pytest.raises(jax.errors.JaxRuntimeError, match="UNIMPLEMENTED.*tensor<2xi32>"):
            jnp.add(np.int32([1, 2]), np.int32([1, 2]))
        """,
        OWN_COMPILER,
    )
