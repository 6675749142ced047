"""The SDK conforms whatever kind of backend is behind it."""

import json
import subprocess

import pytest
from plugins import BUILD, REFERENCE, STREAM_ORDERED, SYNCHRONOUS, run


@pytest.mark.parametrize("library", [SYNCHRONOUS, STREAM_ORDERED], ids=lambda path: path.stem)
def test_a_test_backend_conforms(library, tmp_path):
    report = tmp_path / "report.json"
    groups = [word for group in ("abi.", "runtime.", "program.") for word in ("--filter", group)]
    run([BUILD / "pjrt-conformance", "run", library, *groups, "--json", report], library)
    statuses = {check["status"] for check in json.loads(report.read_text())["checks"]}
    assert "pass" in statuses and statuses <= {"pass", "unsupported", "skip"}


@pytest.mark.parametrize(
    ("value", "cause"),
    [("0", "1 to 4096, not 0"), ("-1", "1 to 4096, not -1"), ("[4]", "must be an integer")],
)
def test_a_wrong_create_option_is_named(value, cause):
    option = f"cpu_device_count={value}"
    command = [BUILD / "pjrt-conformance", "inspect", REFERENCE, "--option", option]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "cpu_device_count" in done.stdout + done.stderr and cause in done.stdout + done.stderr
