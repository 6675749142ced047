"""It needs the packages of `examples/gpt2/requirements.txt`, and downloads the model."""

import os

from example_plugins import SIMULATED, read_report
from plugins import ROOT, run

LAYERS = 6
TOKENS = 4


def test_every_matrix_product_runs_on_the_device(tmp_path):
    python = os.environ.get("GPT2_PYTHON", ROOT / ".envs/gpt2/bin/python")
    command = [python, ROOT / "examples/gpt2/generate.py", "--platform", "cpu_plugin"]
    report = tmp_path / "report"
    run([*command, "--tokens", str(TOKENS)], SIMULATED, PJRT_FALLBACK_REPORT=str(report))

    print(report.read_text())
    host, device = read_report(report)
    assert not [op for op, _ in host if "dot" in op]
    # Four linear maps and the two products of attention in each layer, and then the logits.
    assert int(device["stablehlo.dot_general", "f32"]["runs"]) == TOKENS * (6 * LAYERS + 1)
