"""The append-only log of test outcomes, and how two logs are scored."""

import json
import random
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

Status = Literal["running", "pass", "fail", "skip", "crash", "timeout"]


@dataclass(frozen=True)
class Outcome:
    """What became of one test, named `file::Class::method`."""

    test: str
    status: Status
    detail: str = ""
    seconds: float = 0.0


def append(log: Path, outcome: Outcome) -> None:
    """Adds an outcome to a log; it replaces any earlier one for the same test."""
    with log.open("a") as file:
        file.write(json.dumps(asdict(outcome)) + "\n")


def load(log: Path) -> dict[str, Outcome]:
    """The latest outcome of each test in a log."""
    lines = log.read_text().splitlines() if log.exists() else []
    outcomes = (Outcome(**json.loads(line)) for line in lines)
    return {outcome.test: outcome for outcome in outcomes}


def load_list(path: Path) -> set[str]:
    """The test ids of a list, whose `#` lines give the reasons."""
    lines = (line.strip() for line in path.read_text().splitlines())
    return {line for line in lines if line and not line.startswith("#")}


def is_sampled(test: str, fraction: float) -> bool:
    """Whether a test is in the seeded sample. That depends on its name alone."""
    return random.Random(test).random() < fraction


@dataclass(frozen=True)
class Score:
    """A plugin's result over the tests that pass on JAX's CPU backend."""

    counted: int
    excluded: int
    failures: list[Outcome]

    @property
    def passed(self) -> int:
        return self.counted - len(self.failures)

    @property
    def rate(self) -> float:
        return self.passed / self.counted if self.counted else 0.0


def score(
    baseline: Mapping[str, Outcome], plugin: Mapping[str, Outcome], exclusions: set[str]
) -> Score:
    """Counts whatever is not a pass on the plugin, a skip or a missing run included, against it."""
    passing = [test for test, outcome in baseline.items() if outcome.status == "pass"]
    counted = [test for test in passing if test not in exclusions]
    outcomes = (plugin.get(test, Outcome(test, "fail", "not run")) for test in counted)
    failures = [outcome for outcome in outcomes if outcome.status != "pass"]
    return Score(len(counted), len(passing) - len(counted), failures)


def objections(score: Score, required_rate: float, known_failures: set[str] | None) -> list[str]:
    """Why a score is not good enough. With `known_failures`, exactly those tests must fail."""
    found = [f"{each.test} crashed" for each in score.failures if each.status == "crash"]
    if not score.counted:
        found.append("no test was counted")
    elif score.rate < required_rate:
        found.append(f"the rate is below {required_rate:.2%}")
    if known_failures is not None:
        failed = {failure.test for failure in score.failures}
        found += [f"{test} is a new failure" for test in sorted(failed - known_failures)]
        found += [f"{test} is listed, but did not fail" for test in sorted(known_failures - failed)]
    return found
