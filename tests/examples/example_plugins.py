"""The built example plugins, the harness, and what a fallback report says."""

import json
import re
import sys

from plugins import BUILD, ROOT, run

LINKED = BUILD / "liblinked_devices.so"
MINIMAL = BUILD / "libminimal_plugin.so"
OWN_COMPILER = BUILD / "libown_compiler.so"
SIMULATED = BUILD / "libsimulated_accelerator.so"
SPLIT_AT_RANDOM = BUILD / "examples" / "libsplit_at_random.so"
HARNESS = BUILD / "pjrt-conformance"
JAX_CHECKS = [sys.executable, ROOT / "conformance" / "jax_checks.py"]


def conform(plugin, folder, *options, **variables):
    """Runs the harness, which must find no failure, and gives the status of each check."""
    report = folder / "conformance.json"
    run([HARNESS, "run", plugin, "--json", report, *options], plugin, **variables)
    return {check["id"]: check["status"] for check in json.loads(report.read_text())["checks"]}


def read_report(path):
    """The rows for the host and for the device, each by its op and types."""

    def rows(section):
        _title, heads, *lines = (re.split(r"  +", line) for line in section.splitlines())
        return {(line[0], line[1]): dict(zip(heads, line, strict=True)) for line in lines}

    _totals, host, device = path.read_text().split("\n\n")
    return rows(host), rows(device)
