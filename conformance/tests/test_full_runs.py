"""The long runs that `docs/conformance.md` reports. They need XLA_PLUGIN and PJRT_TEST_DATA.

The harness's exit status is not enough here: it is also 0 when a known failure has gone, and when
every test of the corpus is unsupported.
"""

import os
from pathlib import Path

from harness import BUILD, HERE, REFERENCE, run

XLA_BASELINE = HERE.parent / "baselines" / "xla-cpu-pjrt-0.0.1.txt"

# It expects each product to be rounded, where the engine fuses a convolution's with their sums.
ROUNDED_OTHERWISE = {"corpus.testdata.conv_general_dilated_float32_2_3_9_float32_12_1_3"}


def test_xla_fails_exactly_the_checks_of_its_baseline():
    page = BUILD / "xla-cpu-pjrt.html"
    result = run(os.environ["XLA_PLUGIN"], "--jobs", 2, "--baseline", XLA_BASELINE, "--html", page)
    lines = XLA_BASELINE.read_text().splitlines()
    listed = {line for line in lines if line and not line.startswith("#")}
    assert result.having("fail", "crash", "timeout") == listed, result.text
    assert result.status == 0, result.text


def test_the_reference_plugin_passes_the_corpus():
    corpus = Path(os.environ["PJRT_TEST_DATA"], "stablehlo")
    result = run(REFERENCE, "--jobs", 2, "--corpus", corpus, "--filter", "corpus.")
    assert result.having("fail") == ROUNDED_OTHERWISE, result.text
    assert result.report["counts"] == {"pass": 2545, "fail": 1, "skip": 39}, result.text
