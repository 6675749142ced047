"""What installing a wheel does to JAX, and what it leaves alone."""

import filecmp
import importlib.util
from pathlib import Path

import jax
import pytest
from plugins import REFERENCE, ROOT, SYNCHRONOUS
from wheels import run_with_wheels

CALLS_BACK = """
        def calls_back(device):
            one = jax.device_put(np.float32(1), device)
            return jax.jit(lambda x: jax.pure_callback(np.negative, x, x))(one) == -1

        def donates(device):
            array = jax.device_put(np.ones(4), device) + 1
            jax.jit(jnp.sin, donate_argnums=0)(array)
            return array.is_deleted()
"""


@pytest.mark.parametrize("package", ["pjrt_reference_cpu", "streams_pjrt"])
def test_each_wheel_has_its_own_copy_of_the_helper(package):
    copy = Path(importlib.util.find_spec(package).origin).with_name("_hosts")
    comparison = filecmp.dircmp(copy, ROOT / "python/pjrt_hosts")
    assert not copy.is_symlink()
    assert comparison.same_files == comparison.left_list == comparison.right_list != []


def test_create_options_reach_the_plugin():
    assert len(jax.devices("streams")) == 5


def test_the_default_backend_stays_even_if_a_plugin_cannot_start():
    script = """
        assert jax.default_backend() == "cpu"
        assert len(jax.devices("refcpu")) == 4
        with pytest.raises(RuntimeError, match="planted in create"):
            jax.devices("streams")
    """
    assert run_with_wheels(script, TEST_FAULT="create:error").stderr == ""


def test_the_environment_may_name_the_same_plugin_and_others():
    script = """
        assert jax.default_backend() == "refcpu"
        uses_cache = jax._src.compilation_cache.is_cache_used
        assert uses_cache(jax.devices()[0].client)
        assert not uses_cache(jax.devices("synchronous")[0].client)
        for name in ["refcpu", "again"]:
            assert calls_back(jax.devices(name)[0]) and donates(jax.devices(name)[0])
        assert calls_back(jax.devices("cpu")[0])

        stranger = jax.devices("synchronous")[0]
        with pytest.warns(UserWarning, match="[Dd]onat"):
            assert not donates(stranger)
        with pytest.raises(ValueError, match="not supported on synchronous"):
            calls_back(stranger)
    """
    names = f"refcpu:{REFERENCE},again:{REFERENCE},synchronous:{SYNCHRONOUS}"
    done = run_with_wheels(
        CALLS_BACK + script,
        PJRT_NAMES_AND_LIBRARY_PATHS=names,
        JAX_PLATFORMS="refcpu,again,synchronous,cpu",
    )
    assert "error" not in done.stderr.lower()


def test_a_missing_private_name_costs_one_feature_and_a_warning():
    script = """
        import jax._src.checkify, jax._src.lax.linalg
        del jax._src.checkify.check_lowering_rule, jax._src.lax.linalg.schur_p
        with pytest.warns(RuntimeWarning) as warned:
            device = jax.devices("refcpu")[0]
        features = [str(warning.message).partition(" in this JAX")[0] for warning in warned]
        assert [feature for feature in features if feature.startswith("refcpu")] == [
            "refcpu: cannot unlock checkify",
            "refcpu: cannot unlock schur",
        ]
        assert calls_back(device) and donates(device)
        assert jnp.linalg.eigvals(jax.device_put(np.eye(1), device)) == 1
    """
    run_with_wheels(CALLS_BACK + script)


def test_no_unlock_is_missing_from_this_jax():
    assert run_with_wheels("jax.devices()").stderr == ""
