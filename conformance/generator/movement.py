"""Ops that make or rearrange elements without computing."""

from collections.abc import Iterator, Sequence

import numpy as np

from .case import Case, cell, dense, i64s
from .element_types import ALL, COMMON, I32, I64, Array, Type, edges, of_kinds, varied


def pad(
    x: Array, fill: Array, low: Sequence[int], high: Sequence[int], interior: Sequence[int]
) -> Array:
    shape = [
        a + n + (n - 1) * gap + b for n, a, b, gap in zip(x.shape, low, high, interior, strict=True)
    ]
    result = np.full(shape, fill, x.dtype)
    for index in np.ndindex(x.shape):
        place = np.array(low) + np.array(index) * (np.array(interior) + 1)
        if ((place >= 0) & (place < shape)).all():
            result[tuple(place)] = x[index]
    return result


def for_every_type(t: Type) -> Iterator[Case]:
    x, y, fill = varied(t, 2, 3, 4), varied(t, 2, 1, 4, seed=1), varied(t, seed=2)
    yield cell("constant", t, [], [edges(t)], f"value = {dense(edges(t))}", does="keeps each value")
    yield cell("reshape", t, [x], [x.reshape(6, 4)], does="keeps the row-major order")
    yield cell(
        "transpose",
        t,
        [x],
        [x.transpose(2, 0, 1)],
        f"permutation = {i64s([2, 0, 1])}",
        does="permutes axes",
    )
    yield cell(
        "reverse",
        t,
        [x],
        [x[::-1, :, ::-1]],
        f"dimensions = {i64s([0, 2])}",
        does="flips the given axes",
    )
    joined = np.concatenate([x, y, x], axis=1)
    yield cell(
        "concatenate",
        t,
        [x, y, x],
        [joined],
        "dimension = 1 : i64",
        does="joins along an inner axis",
    )
    attributes = f"start_indices = {i64s([1, 0, 1])}, limit_indices = {i64s([2, 3, 4])}"
    attributes += f", strides = {i64s([1, 2, 2])}"
    yield cell("slice", t, [x], [x[1:, ::2, 1::2]], attributes, does="takes a strided part")
    spread = np.broadcast_to(y.transpose(2, 1, 0)[:, :, None, :], (4, 3, 2, 2))
    attributes = f"broadcast_dimensions = {i64s([3, 1, 0])}"
    yield cell("broadcast_in_dim", t, [y], [spread], attributes, does="repeats and reorders axes")
    for name, low, high, interior, does in [
        ("pad", [1, 0, 2], [0, 1, 1], [0, 1, 0], "adds edge and interior padding"),
        ("pad.negative", [0, -1, -2], [-1, 0, 1], [0, 0, 1], "crops where padding is negative"),
    ]:
        attributes = f"edge_padding_low = {i64s(low)}, edge_padding_high = {i64s(high)}"
        attributes += f", interior_padding = {i64s(interior)}"
        yield cell(name, t, [x, fill], [pad(x, fill, low, high, interior)], attributes, does=does)
    yield cell("optimization_barrier", t, [x, y], [x, y], does="is the identity")


def for_common_type(t: Type) -> Iterator[Case]:
    x, row, fill = varied(t, 3, 4), varied(t, 4, seed=1), varied(t, seed=2)
    yield cell(
        "get_dimension_size",
        t,
        [x],
        [I32.cast(4)],
        "dimension = 1 : i64",
        does="gives an axis's length",
    )
    empty = varied(t, 0, 4)
    yield cell(
        "concatenate.empty",
        t,
        [empty, x],
        [x],
        "dimension = 0 : i64",
        does="takes an empty operand",
    )
    yield cell(
        "transpose.empty",
        t,
        [empty],
        [empty.T],
        f"permutation = {i64s([1, 0])}",
        does="keeps an empty shape",
    )
    attributes = f"broadcast_dimensions = {i64s([])}"
    yield cell(
        "broadcast_in_dim.scalar",
        t,
        [fill],
        [np.full((5, 7), fill)],
        attributes,
        does="repeats a scalar",
    )

    does = "works with a constant shape"
    yield cell(
        "dynamic_reshape", t, [x], [x.reshape(2, 6)], constants=[I64.cast([2, 6])], does=does
    )
    attributes, rows = f"broadcast_dimensions = {i64s([1])}", np.broadcast_to(row, (3, 4))
    yield cell(
        "dynamic_broadcast_in_dim",
        t,
        [row],
        [rows],
        attributes,
        constants=[I64.cast([3, 4])],
        does=does,
    )
    amounts = [[1, 0], [0, 2], [0, 1]]
    constants = [I64.cast(amount) for amount in amounts]
    yield cell(
        "dynamic_pad", t, [x, fill], [pad(x, fill, *amounts)], constants=constants, does=does
    )


def iota_cases() -> Iterator[Case]:
    for t in of_kinds("iufc"):
        length = 2 if t.bits == 2 else 5
        counts = t.cast(np.broadcast_to(np.arange(length)[:, None], (2, length, 3)))
        attributes = "iota_dimension = 1 : i64"
        yield cell("iota", t, [], [counts], attributes, does="counts along its axis")
        if t in COMMON:
            shape = [I64.cast(counts.shape)]
            yield cell(
                "dynamic_iota",
                t,
                [],
                [counts],
                attributes,
                constants=shape,
                does="works with a constant shape",
            )


def cases() -> Iterator[Case]:
    for t in ALL:
        yield from for_every_type(t)
    for t in COMMON:
        yield from for_common_type(t)
    yield from iota_cases()
