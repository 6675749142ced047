"""In `conformance/`: `python -m generator` writes the cases; `--check` fails if they are stale."""

import argparse
import gzip
import json
import sys
from pathlib import Path

import numpy as np

from . import collectives, control, conversions, elementwise, indexing, linalg, movement, reductions

OUTPUT = Path(__file__).parent.parent / "cases.jsonl.gz"
MODULES = [collectives, elementwise, conversions, movement, indexing, reductions, control, linalg]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()

    with np.errstate(all="ignore"):
        cases = [case for module in MODULES for case in module.cases()]
    # Programs first; then the matrix op by op, each in the order of its types.
    cases.sort(key=lambda case: case["id"].split(".")[1] if case["id"].startswith("op.") else "")
    lines = "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases).encode()
    if not options.check:
        OUTPUT.write_bytes(gzip.compress(lines, mtime=0))
    elif gzip.decompress(OUTPUT.read_bytes()) != lines:
        print(f"{OUTPUT.name} is stale; run `python -m generator`", file=sys.stderr)
        return 1
    print(f"{OUTPUT.name}: {len(cases)} cases")
    return 0


if __name__ == "__main__":
    sys.exit(main())
