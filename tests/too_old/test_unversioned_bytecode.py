"""Runs on jax 0.4.26, which sends bytecode that is not versioned."""

from plugins import run_script


def test_the_program_is_refused_with_what_to_do():
    source = """
        assert jax.__version__ == "0.4.26"
        with pytest.raises(Exception, match="UNIMPLEMENTED.*[Uu]pgrade"):
            jax.jit(lambda x: x + 1)(1.0)
        np.testing.assert_array_equal(jax.device_put(np.arange(3)), [0, 1, 2])
    """
    # Without it, this JAX itself refuses any plugin of another version.
    run_script(source, ENABLE_PJRT_COMPATIBILITY="1")
