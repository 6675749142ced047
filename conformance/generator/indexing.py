"""Ops with indices that are known only at run time."""

from collections.abc import Iterator

import numpy as np

from .case import EXACT_ANY_ZERO, Case, cell, combiner, i64s, region
from .element_types import ALL, COMMON, F32, I32, I64, Type, of_kinds, small, varied, wide

ROWS = "offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1"
INTO_ROWS = (
    "update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], "
    "index_vector_dim = 1"
)


def gather(numbers: str, sizes: list[int]) -> str:
    return f"dimension_numbers = #stablehlo.gather<{numbers}>, slice_sizes = {i64s(sizes)}"


def scatter(numbers: str) -> str:
    return f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}>"


def slice_cases(t: Type) -> Iterator[Case]:
    x, block = varied(t, 4, 5), varied(t, 2, 3, seed=1)
    for variant, given, (row, column), does in [
        ("", (1, 1), (1, 1), "starts where it is told"),
        (".clamped", (-3, 4), (0, 2), "moves a start that is out of bounds"),
    ]:
        starts, window = (
            [I32.cast(start) for start in given],
            np.s_[row : row + 2, column : column + 3],
        )
        yield cell(
            f"dynamic_slice{variant}",
            t,
            [x, *starts],
            [x[window]],
            f"slice_sizes = {i64s([2, 3])}",
            does=does,
        )
        updated = x.copy()
        updated[window] = block
        yield cell(f"dynamic_update_slice{variant}", t, [x, block, *starts], [updated], does=does)


def row_cases(t: Type) -> Iterator[Case]:
    x, rows = varied(t, 5, 3), I32.cast([[2], [5], [9000], [-7], [1], [2]])
    taken = x[np.clip(rows[:, 0], 0, 4)]
    yield cell(
        "gather",
        t,
        [x, rows],
        [taken],
        gather(ROWS, [1, 3]),
        does="takes rows, and clamps their indices",
    )

    rows, updates = I32.cast([[3], [5], [0], [-1]]), varied(t, 4, 3, seed=1)
    result, scalar = x.copy(), f"tensor<{t.mlir}>"
    result[[3, 0]] = updates[[0, 2]]
    overwrite = region({"%x": scalar, "%y": scalar}, [], {"%y": scalar})
    does = "sets rows, and drops those out of bounds"
    yield cell(
        "scatter", t, [x, rows, updates], [result], scatter(INTO_ROWS), [overwrite], does=does
    )


def general_cases(t: Type) -> Iterator[Case]:
    x, corners = varied(t, 4, 5), I32.cast([[3, 0, 4], [1, 2, 9]])
    blocks = np.stack([x[min(r, 2) :, min(c, 3) :][:2, :2] for c, r in corners.T], axis=1)
    attributes = gather(
        "offset_dims = [0, 2], start_index_map = [1, 0], index_vector_dim = 0", [2, 2]
    )
    yield cell(
        "gather.windows",
        t,
        [x, corners],
        [blocks],
        attributes,
        does="takes blocks by swapped indices",
    )

    picks = I32.cast([[4, 0], [1, 1], [3, 2], [0, 4]])
    numbers = (
        "collapsed_slice_dims = [1], operand_batching_dims = [0], "
        "start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2"
    )
    taken = np.take_along_axis(x, picks, 1)
    yield cell(
        "gather.batched", t, [x, picks], [taken], gather(numbers, [1, 1]), does="pairs batch axes"
    )

    rows = I32.cast([[3], [0]])
    attributes, sizes = f"dimension_numbers = #stablehlo.gather<{ROWS}>", [I64.cast([1, 5])]
    yield cell(
        "dynamic_gather",
        t,
        [x, rows],
        [x[[3, 0]]],
        attributes,
        constants=sizes,
        does="takes constant sizes",
    )

    x, updates = small(t, 4, 5), small(t, 4, 2, seed=1)
    total = wide(x)
    np.add.at(total, (np.arange(4)[:, None], picks), wide(updates))
    numbers = (
        "inserted_window_dims = [1], input_batching_dims = [0], "
        "scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], "
        "index_vector_dim = 2"
    )
    yield cell(
        "scatter.batched_add",
        t,
        [x, picks, updates],
        [t.cast(total)],
        scatter(numbers),
        [combiner("add", t)],
        does="pairs batch axes, and adds up repeated indices",
        tolerance=EXACT_ANY_ZERO,
    )


def index_type_cases() -> Iterator[Case]:
    x = varied(F32, 5, 3)
    for t in of_kinds("iu", COMMON):
        low, high = t.range
        does = "takes indices over the type's whole range"
        rows = t.cast([[low], [high], [3]])
        yield cell("gather.as_index", t, [x, rows], [x[[0, 4, 3]]], gather(ROWS, [1, 3]), does=does)
        starts, sizes = [t.cast(high), t.cast(low)], f"slice_sizes = {i64s([2, 2])}"
        yield cell("dynamic_slice.as_index", t, [x, *starts], [x[3:, :2]], sizes, does=does)


def cases() -> Iterator[Case]:
    for t in ALL:
        yield from slice_cases(t)
        yield from row_cases(t)
    for t in COMMON:
        yield from general_cases(t)
    yield from index_type_cases()
