"""The SDK conforms whatever kind of backend is behind it."""

import json

import pytest
from plugins import BUILD, STREAM_ORDERED, SYNCHRONOUS, run


@pytest.mark.parametrize("library", [SYNCHRONOUS, STREAM_ORDERED], ids=lambda path: path.stem)
def test_a_test_backend_conforms(library, tmp_path):
    report = tmp_path / "report.json"
    groups = [word for group in ("abi.", "runtime.", "program.") for word in ("--filter", group)]
    run([BUILD / "pjrt-conformance", "run", library, *groups, "--json", report], library)
    statuses = {check["status"] for check in json.loads(report.read_text())["checks"]}
    assert "pass" in statuses and statuses <= {"pass", "unsupported", "skip"}
