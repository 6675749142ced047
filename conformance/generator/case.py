"""Writing a case, and the StableHLO text in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .element_types import Array, Type, type_of

Case = dict[str, Any]
Tolerance = dict[str, float]

EXACT: Tolerance = {"ulps": 0}
# For sums, in which the sign of a zero depends on the order of the terms.
EXACT_ANY_ZERO: Tolerance = {"ulps_any_zero": 0}

# No host gets through its first steps without these ops on f32 and i32.
ESSENTIAL_OPS = {
    "add", "broadcast_in_dim", "compare", "constant", "multiply", "reduce", "reshape", "select",
    "slice", "subtract", "transpose",
}  # fmt: skip


def tensor(array: Array) -> str:
    return f"tensor<{''.join(f'{dim}x' for dim in array.shape)}{type_of(array).mlir}>"


def tensors(arrays: Sequence[Array]) -> str:
    return ", ".join(map(tensor, arrays))


def i64s(values: Sequence[int]) -> str:
    return f"array<i64: {', '.join(map(str, values))}>" if len(values) else "array<i64>"


def dense(array: Array) -> str:
    """The attribute that holds `array`."""
    t = type_of(array)
    if t.kind in "biu":
        numbers = array if t.kind == "b" else array.astype(np.int64 if t.kind == "i" else np.uint64)
        return f"dense<{str(numbers.tolist()).lower()}> : {tensor(array)}"
    return f'dense<"0x{_encode(array)["bytes"]}"> : {tensor(array)}'


def i64_table(rows: Any) -> str:
    return dense(np.array(rows, np.int64))


def apply(
    op: str,
    operands: str,
    inputs: str,
    outputs: str,
    attributes: str = "",
    regions: Sequence[str] = (),
) -> str:
    """An op in the generic form."""
    bodies = f" ({', '.join(regions)})" if regions else ""
    return f'"stablehlo.{op}"({operands}){bodies} {{{attributes}}} : ({inputs}) -> ({outputs})'


def region(parameters: dict[str, str], lines: Sequence[str], results: dict[str, str]) -> str:
    """A region with one block; `parameters` and `results` map names to types."""
    declared = ", ".join(f"{name}: {ty}" for name, ty in parameters.items())
    head = [f"^bb0({declared}):"] if parameters else []
    last = f"stablehlo.return {', '.join(results)} : {', '.join(results.values())}"
    return "{\n    " + "\n    ".join([*head, *lines, last]) + "\n  }"


def combiner(op: str, t: Type) -> str:
    scalar = f"tensor<{t.mlir}>"
    line = f"%z = stablehlo.{op} %x, %y : {scalar}"
    return region({"%x": scalar, "%y": scalar}, [line], {"%z": scalar})


def comparator(direction: str, types: Sequence[Type], order: str = "") -> str:
    """Compares the first of several pairs."""
    scalars = [f"tensor<{t.mlir}>" for t in types]
    parameters = {f"%{side}{i}": ty for i, ty in enumerate(scalars) for side in "xy"}
    operands = f"%x0, %y0, {order}" if order else "%x0, %y0"
    signature = f"({scalars[0]}, {scalars[0]}) -> tensor<i1>"
    line = f"%z = stablehlo.compare {direction}, {operands} : {signature}"
    return region(parameters, [line], {"%z": "tensor<i1>"})


def main(arguments: Sequence[Array], lines: Sequence[str], results: Sequence[Array]) -> str:
    """A `main` from `%a0`, `%a1`, ... to `%r#0`, `%r#1`, ..., where `%r` is the last line."""
    parameters = ", ".join(f"%a{i}: {tensor(array)}" for i, array in enumerate(arguments))
    returned = ", ".join(f"%r#{i}" for i in range(len(results)))
    body = [
        *lines[:-1],
        f"%r:{len(results)} = {lines[-1]}",
        f"return {returned} : {tensors(results)}",
    ]
    return (
        f"func.func @main({parameters}) -> ({tensors(results)}) {{\n  "
        + "\n  ".join(body)
        + "\n}\n"
    )


def one_op(
    op: str,
    arguments: Sequence[Array],
    results: Sequence[Array],
    attributes: str = "",
    regions: Sequence[str] = (),
    constants: Sequence[Array] = (),
) -> str:
    """A `main` that applies `op` to its parameters, followed by `constants`."""
    lines = [f"%c{i} = stablehlo.constant {dense(array)}" for i, array in enumerate(constants)]
    names = [f"%a{i}" for i in range(len(arguments))] + [f"%c{i}" for i in range(len(constants))]
    inputs = tensors([*arguments, *constants])
    lines.append(apply(op, ", ".join(names), inputs, tensors(results), attributes, regions))
    return main(arguments, lines, results)


def _encode(array: Array) -> dict[str, Any]:
    t, array = type_of(array), np.array(array, order="C")
    if t.kind == "f":
        # Which NaN an invalid operation gives depends on the machine.
        array[np.isnan(array.astype(np.float64))] = t.cast(np.nan)
    mask = (1 << min(t.bits, 8)) - 1
    data = bytes(byte & mask for byte in array.tobytes())
    return {"type": t.name, "dims": list(array.shape), "bytes": data.hex()}


def case(
    id: str,
    rule: str,
    program: str,
    arguments: Sequence[Sequence[Array]],
    results: Sequence[Sequence[Array]],
    tolerance: Tolerance = EXACT,
    partitions: int = 1,
    essential: bool = False,
) -> Case:
    """`arguments` and `results` have a list for each device."""
    body = {
        "program": program,
        "partitions": partitions,
        "arguments": [[_encode(array) for array in arrays] for arrays in arguments],
        "results": [[_encode(array) for array in arrays] for arrays in results],
        "tolerance": tolerance,
    }
    return {"id": id, "rule": rule, "essential": essential, "case": body}


def cell(
    name: str,
    t: Type,
    arguments: Sequence[Any],
    results: Sequence[Any],
    attributes: str = "",
    regions: Sequence[str] = (),
    constants: Sequence[Array] = (),
    *,
    does: str,
    tolerance: Tolerance = EXACT,
    program: str = "",
) -> Case:
    """A case of the op-by-type matrix. `name` is `op` or `op.variant`; `does` ends the rule."""
    op, _, variant = name.partition(".")
    arguments, results = [np.asarray(x) for x in arguments], [np.asarray(x) for x in results]
    return case(
        ".".join(filter(None, ["op", op, t.name, variant])),
        f"On {t.name}, {op} {does}.",
        program or one_op(op, arguments, results, attributes, regions, constants),
        [arguments],
        [results],
        tolerance,
        essential=op in ESSENTIAL_OPS and t.name in ("f32", "i32") and not variant,
    )
