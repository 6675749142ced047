"""Shows that reading and compiling take time and memory in proportion to a program's size.

    python benches/program_size.py target/release

It goes up to a million ops and a constant of 1 GB, and needs 8 GB of memory. Peak memory is as
Linux reports it, and includes the host's own copy of the program.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


def chain(ops: int) -> Iterator[str]:
    ty = "tensor<8xf32>"
    yield f"func.func @main(%v0: {ty}) -> {ty} {{\n"
    for n in range(ops):
        yield f"%v{n + 1} = stablehlo.{('add', 'multiply')[n % 2]} %v{n}, %v{n // 2} : {ty}\n"
    yield f"return %v{ops} : {ty} }}"


def constant(megabytes: int) -> Iterator[str]:
    ty = f"tensor<{megabytes * 1_000_000}xi8>"
    yield f'func.func @main() -> {ty} {{ %c = stablehlo.constant dense<"0x'
    yield from ["0102" * 500_000] * megabytes
    yield f'"> : {ty} return %c : {ty} }}'


def cost(build: Path, program: Path) -> tuple[float, int]:
    """The seconds and the peak bytes that compiling takes."""
    command = [build / "examples/compile_file", build / "libpjrt_reference_cpu.so", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        usage = os.wait4(child.pid, 0)[2]
        answer = child.communicate()[0]
    if not answer.startswith("ok "):
        sys.exit(answer)
    return float(answer.split()[1]), usage.ru_maxrss * 1024


def main() -> None:
    build = Path(sys.argv[1])
    programs = [("op", count, chain(count)) for count in (10_000, 100_000, 1_000_000)]
    programs += [("MB", count, constant(count)) for count in (10, 100, 1000)]
    with tempfile.TemporaryDirectory() as folder:
        text, bytecode = Path(folder, "text"), Path(folder, "bytecode")
        for unit, count, parts in programs:
            with text.open("w") as file:
                file.writelines(parts)
            with text.open() as source, bytecode.open("wb") as target:
                convert = [str(build / "examples/convert"), "--target", "1.0.0"]
                subprocess.run(convert, stdin=source, stdout=target, check=True)
            for form in (bytecode, text):
                seconds, peak = cost(build, form)
                each = (
                    f"{seconds / count * 1e6:8.1f} µs and {peak / count / 1e3:8.1f} kB per {unit}"
                )
                print(f"{count:>9,} {unit} as {form.name:8} {seconds:6.2f} s: {each}")


if __name__ == "__main__":
    main()
