"""Each operator that is right on PyTorch/XLA's own CPU device is right on the plugin."""

import os
import random
import subprocess
import sys
from pathlib import Path

from plugins import TIMEOUT_SECONDS

HERE = Path(__file__).parent
# How many to try; all of them by default.
SAMPLE = int(os.environ.get("TORCH_OPERATORS") or sys.maxsize)


def run(names, device):
    environment = {**os.environ, "PJRT_DEVICE": device}
    environment.pop("XLA_STABLEHLO_COMPILE", None)
    done = subprocess.run(
        [sys.executable, HERE / "operators.py"],
        input=" ".join(names),
        env=environment,
        capture_output=True,
        text=True,
        timeout=4 * TIMEOUT_SECONDS,
    )
    outcomes = {}
    for kind, _, rest in (line.partition(" ") for line in done.stdout.splitlines()):
        if kind == "operator":
            name, outcomes[rest] = rest, f"crash: {done.stderr[-300:]!r}"
        elif kind == "outcome":
            outcomes[name] = rest
    assert outcomes, done.stderr
    return outcomes


def outcomes_on(device, names):
    outcomes = {}
    while left := [name for name in names if name not in outcomes]:
        outcomes |= run(left, device)
    return outcomes


def test_operators_and_their_gradients():
    names = sorted(run([], "CPU"))
    names = sorted(random.Random(0).sample(names, min(SAMPLE, len(names))))
    ours = outcomes_on(os.environ["PJRT_DEVICE"], names)
    failed = [name for name in names if not ours[name].startswith("pass")]
    ours_alone = {
        name: ours[name]
        for name, said in outcomes_on("CPU", failed).items()
        if said.startswith("pass")
    }
    with_gradients = list(ours.values()).count("pass with gradients")
    print(f"{len(names) - len(failed)} of {len(names)} pass, {with_gradients} with gradients")

    assert not ours_alone
    assert with_gradients >= min(200, len(names) // 2)
