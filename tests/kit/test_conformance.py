"""The harness, with fallback forbidden."""

import json
import random
import re
import subprocess

from drivers import OPENCL, PORTABLE, SAMPLE, WGPU, on
from plugins import BUILD, environment

HARNESS = BUILD / "pjrt-conformance"


def conform(driver, folder, *options, **variables):
    report = folder / "report.json"
    command = [HARNESS, "run", driver.library, "--jobs=2", "--timeout=120", "--json", report]
    done = subprocess.run(
        [*command, *options],
        env=environment(driver.library, **driver.settings, **variables),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(report.read_text())


def sampled_checks():
    if SAMPLE == 1:
        return []
    lines = subprocess.check_output([HARNESS, "list"], text=True).splitlines()
    ids = [line.split("\t")[0] for line in lines]
    chosen = random.Random(0).sample(ids, round(SAMPLE * len(ids)))
    return ["--exact", *(f"--filter={id}" for id in chosen)]


@on(WGPU, PORTABLE, OPENCL)
def test_nothing_fails_and_nearly_every_op_runs_on_the_device(driver, tmp_path):
    devices = {"WGPU_DEVICE_COUNT": "4", "POCL_DEVICES": "pthread " * 4}
    report = conform(driver, tmp_path, *sampled_checks(), PJRT_FALLBACK_STRICT="1", **devices)
    ops = [check for check in report["checks"] if check["id"].startswith("op.")]
    single = [check for check in ops if not re.search(r"f64|c128", check["id"])]
    passed = sum(check["status"] == "pass" for check in single)
    print(f"{driver.name}: {passed} of {len(single)} op checks pass; {report['counts']}")
    assert passed >= 0.95 * len(single) > 0


def test_the_report_says_what_fell_back(tmp_path):
    report = conform(WGPU, tmp_path, "--exact", "--filter=op.add.f32", "--filter=op.add.f64")
    fell_back = {check["id"]: check.get("fell_back", False) for check in report["checks"]}
    assert fell_back == {"op.add.f32": False, "op.add.f64": True}
    assert "1 ran wholly on the device and 1 fell back" in report["summary"]
