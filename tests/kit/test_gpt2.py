"""It needs the packages of `examples/gpt2/requirements.txt`, and downloads the model."""

from drivers import OPENCL, WGPU, on
from plugins import ROOT, run


@on(WGPU, OPENCL)
def test_the_tokens_are_the_cpus(driver):
    command = [ROOT / ".envs/gpt2/bin/python", ROOT / "examples/gpt2/generate.py"]
    done = run([*command, "--platform=cpu_plugin"], driver.library, PJRT_FALLBACK_STRICT="1")
    assert "the 20 tokens are the same" in done.stdout
