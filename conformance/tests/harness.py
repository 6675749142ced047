"""Runs the built harness as a user would."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parents[1] / "target")) / "release"
HARNESS = BUILD / "pjrt-conformance"
REFERENCE = BUILD / "libpjrt_reference_cpu.so"
FAULTY = BUILD / "libpjrt_conformance_defects.so"
CORPUS = HERE / "corpus"


def environment(defect=None, **variables):
    planted = {"DEFECT": defect} if defect else {}
    return {**os.environ, "DEFECT_PLUGIN": str(REFERENCE), **planted, **variables}


def harness(*arguments, defect=None, **variables):
    command, env = [HARNESS, *map(str, arguments)], environment(defect, **variables)
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)


@dataclass
class Run:
    status: int
    text: str
    report: dict

    @property
    def checks(self):
        return {check["id"]: check for check in self.report["checks"]}

    def having(self, *statuses):
        return {id for id, check in self.checks.items() if check["status"] in statuses}


def run(plugin, *arguments, defect=None, **variables):
    with tempfile.NamedTemporaryFile("r") as report:
        done = harness("run", plugin, "--json", report.name, *arguments, defect=defect, **variables)
        return Run(done.returncode, done.stdout + done.stderr, json.load(report))


def run_defect(defect, *arguments, **variables):
    return run(FAULTY, *arguments, defect=defect, **variables)
