"""Runs files of JAX's own test suite on a plugin, and scores it against JAX's CPU backend.

Run it with the Python of an environment whose JAX matches the checkout. Outcomes are logged as
they come, so an interrupted run resumes and the CPU baseline is measured only once.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import results

HERE = Path(__file__).resolve().parent
FILES = [
    "lax",
    "lax_numpy",
    "lax_numpy_indexing",
    "lax_numpy_operators",
    "lax_numpy_reducers",
    "lax_control_flow",
    "lax_autodiff",
    "random",
    "nn",
    "fft",
]
REQUIRED_RATE = 0.995
# XLA's optimisations take most of the baseline's time, and these tests are tiny.
BASELINE_ENVIRONMENT = {"JAX_PLATFORMS": "cpu", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of jax-ml/jax")
    parser.add_argument("--plugin", type=Path, help="without it, only the baseline is measured")
    parser.add_argument("--installed", action="store_true", help="test a wheel, not --plugin")
    parser.add_argument("--platform", default="refcpu", help="the name to register the plugin as")
    parser.add_argument("--results", type=Path, default=Path("target/jax-suite"), help="log folder")
    parser.add_argument("--files", nargs="+", default=FILES, help="names without `_test.py`")
    parser.add_argument("--cases", type=int, default=10, help="JAX_NUM_GENERATED_CASES")
    parser.add_argument("--sample", type=float, default=1, help="the fraction of tests to run")
    parser.add_argument("--known-failures", type=Path, help="a list of all tests that must fail")
    parser.add_argument(
        "--required-rate",
        type=float,
        help=f"for each file; {REQUIRED_RATE} unless --known-failures is given",
    )
    parser.add_argument("--timeout", type=float, default=300, help="seconds for one test")
    parser.add_argument("--rerun", choices=["failures", "all"], help="forget the plugin's outcomes")
    parser.add_argument("--no-baseline", action="store_true", help="use the baseline as it stands")
    arguments = parser.parse_args()
    if arguments.required_rate is None:
        arguments.required_rate = 0 if arguments.known_failures else REQUIRED_RATE
    return arguments


def forget(log: Path, keep: set[results.Status]) -> None:
    """Drops from a log all outcomes but those with a status in `keep`."""
    kept = [outcome for outcome in results.load(log).values() if outcome.status in keep]
    log.write_text("")
    for outcome in kept:
        results.append(log, outcome)


def run_file(test_file: Path, log: Path, environment: dict[str, str], timeout: float) -> None:
    """Runs a file to its end, starting a new worker after each crash or hang."""
    forget(log, keep={"pass", "fail", "skip", "crash", "timeout"})
    command = [sys.executable, str(HERE / "worker.py"), str(test_file), str(log), str(timeout)]
    while True:
        worker = subprocess.run(
            command, env=os.environ | environment, capture_output=True, text=True, errors="replace"
        )
        if worker.returncode == 0:
            return
        last_words = worker.stderr[-3000:]
        running = [outcome for outcome in results.load(log).values() if outcome.status == "running"]
        if not running:
            sys.exit(
                f"{test_file.name} ended with {worker.returncode} outside a test:\n{last_words}"
            )
        status: results.Status = "timeout" if "Timeout (" in worker.stderr else "crash"
        results.append(log, results.Outcome(running[0].test, status, last_words))


def judge(
    test_file: Path, baseline: Path, log: Path, arguments: argparse.Namespace
) -> tuple[results.Score, list[str]]:
    """Scores the sampled tests of a file. The logs may also hold others, from an earlier run."""

    def is_chosen(test: str) -> bool:
        return test.startswith(f"{test_file.name}::") and results.is_sampled(test, arguments.sample)

    on_cpu = {test: outcome for test, outcome in results.load(baseline).items() if is_chosen(test)}
    score = results.score(on_cpu, results.load(log), results.load_list(HERE / "exclusions.txt"))
    known = None
    if arguments.known_failures:
        known = set(filter(is_chosen, results.load_list(arguments.known_failures)))
    return score, results.objections(score, arguments.required_rate, known)


def report(name: str, score: results.Score, objections: list[str]) -> None:
    print(f"{name}: {score.passed}/{score.counted} ({score.rate:.2%}), {score.excluded} excluded")
    for failure in score.failures:
        last_line = failure.detail.strip().rpartition("\n")[2]
        print(f"  {failure.status} {failure.test}: {last_line[:160]}")
    for objection in objections:
        print(f"  error: {objection}")


def plugin_environment(arguments: argparse.Namespace) -> dict[str, str]:
    """What makes JAX use the plugin. A wheel unlocks enough to be tested as the CPU is."""
    platforms = {"JAX_PLATFORMS": f"{arguments.platform},cpu"}
    if arguments.installed:
        return platforms | {"JAX_SUITE_AS_CPU": "1"}
    library = f"{arguments.platform}:{arguments.plugin.resolve()}"
    return platforms | {"PJRT_NAMES_AND_LIBRARY_PATHS": library}


def main() -> int:
    arguments = parse_arguments()
    common = {
        "JAX_NUM_GENERATED_CASES": str(arguments.cases),
        "JAX_SUITE_SAMPLE": str(arguments.sample),
    }
    # A test's id says nothing of its parameters, which change with the number of cases.
    folder = arguments.results / f"{arguments.cases}-cases"
    folder.mkdir(parents=True, exist_ok=True)

    good = True
    for name in arguments.files:
        test_file = arguments.checkout / "tests" / f"{name}_test.py"
        baseline = folder / f"{name}.baseline.jsonl"
        if not arguments.no_baseline:
            run_file(test_file, baseline, common | BASELINE_ENVIRONMENT, arguments.timeout)
        if arguments.plugin is None and not arguments.installed:
            continue
        log = folder / f"{name}.{arguments.platform}.jsonl"
        if arguments.rerun:
            forget(log, keep={"pass"} if arguments.rerun == "failures" else set())
        run_file(test_file, log, common | plugin_environment(arguments), arguments.timeout)
        score, objections = judge(test_file, baseline, log, arguments)
        report(name, score, objections)
        good &= not objections
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
