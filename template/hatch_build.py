"""Uses the SDK's build hook, at the revision that `Cargo.lock` names."""

import json
import runpy
import subprocess
from pathlib import Path


def get_build_hook() -> object:
    command = ["cargo", "metadata", "--format-version=1"]
    packages = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))["packages"]
    sdk = next(package for package in packages if package["name"] == "pjrt-plugin-sdk")
    hook = Path(sdk["manifest_path"]).parent / "python" / "hatch_build.py"
    return runpy.run_path(str(hook))["PluginBuildHook"]
