"""Control flow, calls, tuples and tokens."""

from collections.abc import Iterator

import numpy as np

from .case import Case, apply, cell, main, region, tensor, tensors
from .element_types import COMMON, F32, I32, Array, Type, varied


def flipped(name: str, source: str, x: Array) -> str:
    return f"{name} = stablehlo.reverse {source}, dims = [0] : {tensor(x)}"


def branch_cases(t: Type, x: Array, y: Array) -> Iterator[Case]:
    ty = tensor(x)
    branches = [
        region({}, [], {"%a1": ty}),
        region({}, [flipped("%v", "%a1", x)], {"%v": ty}),
        region({}, [], {"%a2": ty}),
    ]
    for name, selector, result, does in [
        ("if", np.array(True), x[::-1], "runs its first branch for true"),
        ("if.false", np.array(False), y, "runs its second branch for false"),
        ("case", I32.cast(1), x[::-1], "runs the branch of its index"),
        ("case.negative", I32.cast(-1), y, "runs the last branch for a negative index"),
        ("case.beyond", I32.cast(3), y, "runs the last branch for too large an index"),
    ]:
        op = name.partition(".")[0]
        line = apply(
            op, "%a0", tensor(selector), ty, regions=branches[1:] if op == "if" else branches
        )
        arguments = [selector, x, y]
        yield cell(
            name, t, arguments, [result], does=does, program=main(arguments, [line], [result])
        )


def loop_cases(t: Type, x: Array, y: Array) -> Iterator[Case]:
    ty, counter = tensor(x), "tensor<i32>"
    carried = {"%i": counter, "%x": ty, "%y": ty}
    more = f"%more = stablehlo.compare LT, %i, %a3 : ({counter}, {counter}) -> tensor<i1>"
    step = [
        f"%one = stablehlo.constant dense<1> : {counter}",
        f"%next = stablehlo.add %i, %one : {counter}",
        flipped("%v", "%x", x),
    ]
    regions = [
        region(carried, [more], {"%more": "tensor<i1>"}),
        region(carried, step, {"%next": counter, "%y": ty, "%v": ty}),
    ]
    for name, trips, does in [
        ("while", 7, "carries and swaps values"),
        ("while.never", 0, "may run no times"),
    ]:
        first, second = x, y
        for _ in range(trips):
            first, second = second, first[::-1]
        arguments, results = [I32.cast(0), x, y, I32.cast(trips)], [I32.cast(trips), first, second]
        line = apply("while", "%a0, %a1, %a2", tensors(results), tensors(results), regions=regions)
        yield cell(name, t, arguments, results, does=does, program=main(arguments, [line], results))


def structure_cases(t: Type, x: Array, y: Array) -> Iterator[Case]:
    ty = tensor(x)
    body = f"  {flipped('%v', '%x', x)}\n  return %v : {ty}\n"
    helper = f"func.func private @flip(%x: {ty}) -> {ty} {{\n{body}}}\n"
    for op, line in [
        ("call", f"func.call @flip(%a0) : ({ty}) -> {ty}"),
        (
            "composite",
            apply("composite", "%a0", ty, ty, 'name = "test.flip", decomposition = @flip'),
        ),
    ]:
        yield cell(
            op, t, [x], [x[::-1]], does="runs its function", program=main([x], [line], [x]) + helper
        )

    pair = f"tuple<{ty}, {ty}>"
    lines = [
        "%pair = " + apply("tuple", "%a0, %a1", tensors([x, y]), pair),
        apply("get_tuple_element", "%pair", pair, ty, "index = 1 : i32"),
    ]
    yield cell(
        "tuple",
        t,
        [x, y],
        [y],
        does="and get_tuple_element undo each other",
        program=main([x, y], lines, [y]),
    )


def token_case() -> Case:
    x, token = varied(F32, 5), "!stablehlo.token"
    lines = [
        f"%start = stablehlo.create_token : {token}",
        "%joined = " + apply("after_all", "%start, %start", f"{token}, {token}", token),
        "%both:2 = "
        + apply("optimization_barrier", "%a0, %joined", *[f"{tensor(x)}, {token}"] * 2),
        f"stablehlo.reverse %both#0, dims = [0] : {tensor(x)}",
    ]
    return cell(
        "after_all",
        F32,
        [x],
        [x[::-1]],
        does="joins tokens beside values",
        program=main([x], lines, [x]),
    )


def cases() -> Iterator[Case]:
    for t in COMMON:
        for group in (branch_cases, loop_cases, structure_cases):
            yield from group(t, varied(t, 5), varied(t, 5, seed=1))
    yield token_case()
