"""Ops that combine or order elements by a region."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .case import EXACT_ANY_ZERO, Case, cell, combiner, comparator, i64_table, i64s, region
from .element_types import COMMON, I32, Array, Type, edges, of_kinds, small, varied, wide
from .elementwise import total_order
from .movement import pad


def lowest(t: Type) -> Array:
    return t.cast(-np.inf if t.kind == "f" else t.range[0])


def reduce(
    name: str, t: Type, x: Array, start: Array, op: str, axes: list[int], result: Array, does: str
) -> Case:
    attributes, body = f"dimensions = {i64s(axes)}", [combiner(op, t)]
    return cell(
        name, t, [x, start], [t.cast(result)], attributes, body, does=does, tolerance=EXACT_ANY_ZERO
    )


def sum_cases(t: Type) -> Iterator[Case]:
    zero, one = t.cast(0), t.cast(1)
    x = small(t, 2, 3, 4)
    yield reduce("reduce", t, x, zero, "add", [0, 2], wide(x).sum((0, 2)), "sums over two axes")
    yield reduce(
        "reduce.product",
        t,
        x,
        one,
        "multiply",
        [1],
        wide(x).prod(1),
        "multiplies along an inner axis",
    )
    x = small(t, 2, 1, 3, 2, 2, 3)
    yield reduce(
        "reduce.rank_6", t, x, zero, "add", [0, 2, 5], wide(x).sum((0, 2, 5)), "sums a rank-6 array"
    )
    yield reduce(
        "reduce.empty",
        t,
        small(t, 2, 0),
        one,
        "multiply",
        [1],
        np.ones(2),
        "gives the initial value for nothing",
    )
    if t.bits >= 32:
        x = small(t, 1031)
        yield reduce("reduce.long", t, x, zero, "add", [0], wide(x).sum(), "sums 1031 elements")

    x = small(t, 7)
    attributes = f"window_dimensions = {i64s([7])}, padding = {i64_table([[6, 0]])}"
    running, body = t.cast(np.cumsum(wide(x))), [combiner("add", t)]
    does = "gives a running sum"
    yield cell(
        "reduce_window.cumulative",
        t,
        [x, zero],
        [running],
        attributes,
        body,
        does=does,
        tolerance=EXACT_ANY_ZERO,
    )

    x = small(t, 4, 5)
    windows = sliding_window_view(wide(pad(x, zero, [1, 0], [0, 2], [1, 0])), (2, 3))[
        ::2, :, :, ::2
    ]
    attributes = (
        f"window_dimensions = {i64s([2, 2])}, window_strides = {i64s([2, 1])}, "
        f"base_dilations = {i64s([2, 1])}, window_dilations = {i64s([1, 2])}, "
        f"padding = {i64_table([[1, 0], [0, 2]])}"
    )
    total, does = t.cast(windows.sum((2, 3))), "dilates and pads"
    yield cell(
        "reduce_window.dilated",
        t,
        [x, zero],
        [total],
        attributes,
        body,
        does=does,
        tolerance=EXACT_ANY_ZERO,
    )

    y = small(t, 4, 5, seed=1)
    product, attributes, body = (
        t.cast(wide(x) * wide(y)),
        f"dimensions = {i64s([0, 1])}",
        [combiner("multiply", t)],
    )
    yield cell(
        "map",
        t,
        [x, y],
        [product],
        attributes,
        body,
        does="applies its region",
        tolerance=EXACT_ANY_ZERO,
    )


def argmax_body(t: Type) -> str:
    value, index, flag = f"tensor<{t.mlir}>", "tensor<i32>", "tensor<i1>"
    lines = [
        f"%above = stablehlo.compare GT, %x, %y : ({value}, {value}) -> {flag}",
        f"%tied = stablehlo.compare EQ, %x, %y : ({value}, {value}) -> {flag}",
        f"%earlier = stablehlo.compare LT, %i, %j : ({index}, {index}) -> {flag}",
        f"%wins_tie = stablehlo.and %tied, %earlier : {flag}",
        f"%wins = stablehlo.or %above, %wins_tie : {flag}",
        f"%z = stablehlo.select %wins, %x, %y : {flag}, {value}",
        f"%k = stablehlo.select %wins, %i, %j : {flag}, {index}",
    ]
    return region(
        {"%x": value, "%i": index, "%y": value, "%j": index}, lines, {"%z": value, "%k": index}
    )


def order_cases(t: Type) -> Iterator[Case]:
    x = varied(t, 6, 4)
    yield reduce(
        "reduce.maximum",
        t,
        x,
        lowest(t),
        "maximum",
        [1],
        wide(x).max(1),
        "finds the maximum, or a NaN",
    )

    x, positions = small(t, 4, 6), I32.cast(np.indices((4, 6))[1])
    results = [t.cast(wide(x).max(1)), I32.cast(wide(x).argmax(1))]
    arguments, attributes = [x, positions, lowest(t), I32.cast(99)], f"dimensions = {i64s([1])}"
    yield cell(
        "reduce.argmax",
        t,
        arguments,
        results,
        attributes,
        [argmax_body(t)],
        does="reduces two operands together",
    )

    order = np.argsort(-wide(x), axis=1, kind="stable")
    results, body = [np.take_along_axis(x, order, 1), I32.cast(order)], [comparator("GT", [t, I32])]
    attributes = "dimension = 1 : i64, is_stable = true"
    yield cell(
        "sort.stable", t, [x, positions], results, attributes, body, does="keeps ties in order"
    )

    keys = np.stack([edges(t), edges(t)[::-1]], axis=1)
    order = np.argsort(total_order(keys) if t.kind == "f" else wide(keys), axis=0)
    body = [comparator("LT", [t], "TOTALORDER" if t.kind == "f" else "")]
    result = np.take_along_axis(keys, order, 0)
    yield cell(
        "sort",
        t,
        [keys],
        [result],
        "dimension = 0 : i64",
        body,
        does="orders edge values along an outer axis",
    )

    attributes = f"window_dimensions = {i64s([2, 3])}, window_strides = {i64s([2, 2])}"
    windows = sliding_window_view(wide(x), (2, 3))[::2, ::2]
    pooled, body = t.cast(windows.max((2, 3))), [combiner("maximum", t)]
    yield cell(
        "reduce_window",
        t,
        [x, lowest(t)],
        [pooled],
        attributes,
        body,
        does="pools overlapping windows",
    )

    source = small(t, 2, 2, seed=1)
    spread = wide(t.cast(np.zeros(x.shape)))
    for i, j in np.ndindex(2, 2):
        row, column = divmod(int(windows[i, j].argmax()), 3)
        spread[2 * i + row, 2 * j + column] += wide(source)[i, j]
    bodies, does = (
        [comparator("GE", [t]), combiner("add", t)],
        "adds to each window's first maximum",
    )
    yield cell(
        "select_and_scatter",
        t,
        [x, source, t.cast(0)],
        [t.cast(spread)],
        attributes,
        bodies,
        does=does,
    )


def cases() -> Iterator[Case]:
    for t in COMMON:
        yield from sum_cases(t)
    for t in of_kinds("biuf", COMMON):
        yield from order_cases(t)
