"""What a user of the two plugins sees, apart from results."""

import re

import pytest
from drivers import OPENCL, WGPU, on
from plugins import ROOT


def start_error(driver, **variables):
    script = """
        with pytest.raises(RuntimeError) as raised:
            jax.devices("cpu_plugin")
        print(raised.value)
    """
    return driver.run(script, **variables).stdout


def test_no_driver_is_explained(tmp_path):
    assert "found no adapter" in start_error(WGPU, VK_ICD_FILENAMES=str(tmp_path / "none.json"))
    assert "install a driver" in start_error(OPENCL, OCL_ICD_VENDORS=str(tmp_path))


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("WGPU_DEVICE_COUNT", "0", "must be 1 to 64, not 0"),
        ("WGPU_DEVICE_COUNT", "many", "WGPU_DEVICE_COUNT"),
        ("WGPU_MEMORY_MB", "-1", "WGPU_MEMORY_MB must be"),
        ("WGPU_ADAPTER_NAME", "Voodoo", "there are ["),
    ],
)
def test_a_wrong_setting_is_named(variable, value, words):
    assert words in start_error(WGPU, **{variable: value})


def test_a_software_adapter_is_named_as_such():
    done = WGPU.run("print(jax.devices()[0].device_kind)", WGPU_ADAPTER_NAME="LLVMpipe")
    assert re.fullmatch(r"llvmpipe .* \(software, Vulkan\)\n", done.stdout)


def test_a_full_device_says_so_and_goes_on():
    WGPU.run(
        """
        kept = jnp.ones(10 << 20)
        for fill in [lambda: kept + 1, lambda: jax.device_put(np.ones(10 << 20, np.float32))]:
            with pytest.raises(Exception, match="RESOURCE_EXHAUSTED"):
                fill().block_until_ready()
        assert kept.sum() == 10 << 20
        del kept
        assert jnp.full(12 << 20, 2.0)[-1] == 2
        assert jax.devices()[0].memory_stats()["bytes_limit"] == 64 << 20
        """,
        WGPU_MEMORY_MB="64",
    )


@on(WGPU, OPENCL)
def test_double_precision_is_never_demoted(driver, tmp_path):
    script = """
        jax.config.update("jax_enable_x64", True)
        third = lambda: jax.jit(lambda x: x.astype(jnp.float64) / 3)(np.float32(1))
    """
    report = tmp_path / "report"
    lenient = {"PJRT_FALLBACK_STRICT": "0", "PJRT_FALLBACK_REPORT": str(report)}
    driver.run(script + "    assert float(third()) == 1 / 3", **lenient)
    assert re.search(r"stablehlo.divide +f64 .* f64 is not held", report.read_text())
    driver.run(script + "    pytest.raises(Exception, third).match('UNIMPLEMENTED(?s:.*)f64')")


@on(WGPU, OPENCL)
def test_only_a_loop_that_is_not_counted_reads_from_the_device(driver):
    done = driver.run(
        """
        import sys
        counted = jax.jit(lambda x: jax.lax.fori_loop(0, 100, lambda i, x: x * 0.5 + i, x))
        free = jax.jit(lambda x: jax.lax.while_loop(lambda x: x[0] < 8, lambda x: x * 2, x))
        x = jnp.ones(5).block_until_ready()
        results = []
        for loop in [counted, free]:
            print("== loop", file=sys.stderr, flush=True)
            results.append(loop(x).block_until_ready())
        print("== loop", file=sys.stderr, flush=True)
        np.testing.assert_array_equal(results, [[196] * 5, [8] * 5])
        """,
        PJRT_SDK_LOG="pjrt_kernel_backend=debug",
    )
    _, counted, free, _ = done.stderr.split("== loop")
    assert (counted.count("from the device"), free.count("from the device")) == (0, 4)


def test_a_kernel_is_built_once_for_all_programs():
    done = WGPU.run(
        """
        x = np.ones(7, np.float32)
        assert jax.jit(lambda x: x * x + 1)(x).tolist() == jax.jit(lambda y: y * y + 1)(x).tolist()
        """,
        PJRT_SDK_LOG="pjrt_kernel_backend=debug",
    )
    assert (done.stderr.count("make kernels"), done.stderr.count("build a kernel")) == (2, 1)


@pytest.mark.parametrize(
    ("driver", "extension", "words"), [(WGPU, "wgsl", "@compute"), (OPENCL, "cl", "kernel void")]
)
def test_a_dump_has_the_schedule_and_each_source(driver, extension, words, tmp_path):
    script = "jax.jit(lambda x: jnp.tanh(x @ x))(np.ones((4, 4), np.float32))"
    driver.run(script, PJRT_SDK_DUMP=str(tmp_path))
    (schedule,), (source,) = tmp_path.glob("*.schedule"), tmp_path.glob(f"*.k0.{extension}")
    assert re.search(r"launch k0\(.*\) for stablehlo.dot_general", schedule.read_text())
    assert words in source.read_text()


def test_the_opencl_example_is_short():
    files = (ROOT / "examples" / "opencl-plugin").glob("src/**/*.rs")
    assert 0 < sum(len(file.read_text().splitlines()) for file in files) <= 400
