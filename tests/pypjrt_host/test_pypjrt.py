"""pypjrt is a host that shares no code with XLA, and has a conformance suite of its own."""

import re
import sys
from array import array
from pathlib import Path

import pypjrt
from plugins import REFERENCE
from wheels import run_plainly

F32 = 11
PROGRAM = """
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %square = stablehlo.multiply %x, %x : tensor<3xf32>
  return %square : tensor<3xf32>
}
"""


def test_a_text_program_runs():
    with pypjrt.Client.create(str(REFERENCE)) as client, client.devices() as devices:
        argument = client.buffer_from_host(array("f", [1, 2, 3]), F32, [3], devices[0])
        (result,) = client.compile(PROGRAM)(argument)
        assert array("f", result.to_host()).tolist() == [1, 4, 9]


def test_its_conformance_suite_reports_no_failure():
    report = run_plainly([Path(sys.executable).with_name("pypjrt-conform"), REFERENCE]).stdout
    passed, failed = re.search(r"(\d+) pass · .* · (\d+) FAIL", report).groups()
    assert (int(passed), int(failed)) == (55, 0), report
