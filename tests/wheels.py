"""Runs a script in a process that has plugins only through the wheels on its path."""

import os
import subprocess
import sys
import textwrap

from plugins import PRELUDE, TIMEOUT_SECONDS

CHOSEN_BY_TESTS = {"JAX_PLATFORMS", "PJRT_NAMES_AND_LIBRARY_PATHS"}


def run_plainly(command, cwd=None, timeout=TIMEOUT_SECONDS, **variables):
    """Runs a command that must succeed, with no plugin named in its environment."""
    inherited = {name: value for name, value in os.environ.items() if name not in CHOSEN_BY_TESTS}
    done = subprocess.run(
        command, env=inherited | variables, cwd=cwd, capture_output=True, text=True, timeout=timeout
    )
    assert done.returncode == 0, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def run_with_wheels(source, **variables):
    return run_plainly([sys.executable, "-c", PRELUDE + textwrap.dedent(source)], **variables)
