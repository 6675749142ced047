"""Products, convolutions, factorisations, transforms and batch normalisation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .case import EXACT_ANY_ZERO, Case, Tolerance, apply, cell, i64_table, i64s, main, tensor
from .element_types import BY_NAME, COMMON, F32, F64, I32, I64, Array, Type, of_kinds, small, wide
from .movement import pad

ROUNDING: Tolerance = {"of_array": 32}
HIGHEST = "precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]"


def dot(
    name: str, t: Type, formula: str, x: Array, y: Array, does: str, result: Type | None = None
) -> Case:
    """`formula` is einsum's, with its output in the order that `dot_general` gives."""
    left, right, output = formula.replace("->", ",").split(",")
    shared = [axis for axis in left if axis in right]
    numbers = [
        f"{side}_{role}_dimensions = {[labels.index(axis) for axis in axes]}"
        for role, axes in [
            ("batching", [axis for axis in shared if axis in output]),
            ("contracting", [axis for axis in shared if axis not in output]),
        ]
        for side, labels in [("lhs", left), ("rhs", right)]
        if axes
    ]
    attributes = f"dot_dimension_numbers = #stablehlo.dot<{', '.join(numbers)}>, {HIGHEST}"
    product = (result or t).cast(np.einsum(formula, wide(x), wide(y)))
    return cell(name, t, [x, y], [product], attributes, does=does, tolerance=EXACT_ANY_ZERO)


def dot_cases() -> Iterator[Case]:
    for t in COMMON:
        yield dot(
            "dot_general",
            t,
            "ik,kj->ij",
            small(t, 3, 5),
            small(t, 5, 4, seed=1),
            "multiplies matrices",
        )
        x, y = small(t, 2, 3, 2, 4), small(t, 2, 5, 3, 2, seed=1)
        yield dot(
            "dot_general.batched",
            t,
            "kbli,ljbk->bij",
            x,
            y,
            "takes scattered batch and summed axes",
        )
        yield dot(
            "dot_general.outer",
            t,
            "i,j->ij",
            small(t, 3),
            small(t, 4, seed=1),
            "may sum over no axis",
        )
        yield dot(
            "dot_general.empty",
            t,
            "ik,jk->ij",
            small(t, 2, 0),
            small(t, 3, 0),
            "gives zero for an empty sum",
        )
    x, y = small(F32, 33, 67), small(F32, 67, 35, seed=1)
    yield dot("dot_general.odd_sizes", F32, "ik,kj->ij", x, y, "computes the edges of its tiles")
    for t, big in [(I32, 40_001), (I64, 3_000_000_001), (F32, 2049), (F64, 2**25 + 1)]:
        x, y = t.cast([[big, 1], [1, -big]]), t.cast([[big, 2], [3, 1]])
        yield dot("dot_general.every_bit", t, "ik,kj->ij", x, y, "uses every bit of its operands")
    for source, target in [
        ("i8", "i32"),
        ("bf16", "f32"),
        ("f16", "f32"),
        ("f8E4M3FN", "f32"),
        ("f8E5M2", "f32"),
    ]:
        t = BY_NAME[source]
        x, y = t.cast([[112, 96, 1, 112] * 2]), t.cast([[112], [112], [1], [96]] * 2)
        yield dot(
            f"dot_general.to_{target}", t, "ik,kj->ij", x, y, f"sums in {target}", BY_NAME[target]
        )


def convolve(
    x: Array, kernel: Array, strides: Any, padding: Any, dilation: Any, spacing: Any, groups: int
) -> Array:
    """Of `x` in batch, height, width, feature and `kernel` in height, width, input, output."""
    (top, bottom), (left, right) = padding
    gaps = [0, dilation[0] - 1, dilation[1] - 1, 0]
    x = pad(x, np.zeros((), x.dtype), [0, top, left, 0], [0, bottom, right, 0], gaps)
    kernel = pad(
        kernel, np.zeros((), x.dtype), [0] * 4, [0] * 4, [spacing[0] - 1, spacing[1] - 1, 0, 0]
    )
    windows = np.lib.stride_tricks.sliding_window_view(x, kernel.shape[:2], axis=(1, 2))
    windows = windows[:, :: strides[0], :: strides[1]]
    parts = zip(np.split(windows, groups, axis=3), np.split(kernel, groups, axis=3), strict=True)
    return np.concatenate([np.einsum("bhwiyx,yxio->bhwo", *part) for part in parts], axis=3)


def convolution(name: str, t: Type, does: str, **options: Any) -> Case:
    strides, padding = options.get("strides", [1, 1]), options.get("padding", [[0, 0], [0, 0]])
    dilation, spacing = options.get("dilation", [1, 1]), options.get("spacing", [1, 1])
    groups, batch_groups = options.get("groups", 1), options.get("batch_groups", 1)
    x, kernel = small(t, 2, 4, 5, 2), small(t, 2, 3, 2 // groups, 4, seed=1)
    parts = zip(
        np.split(wide(x), batch_groups), np.split(wide(kernel), batch_groups, axis=3), strict=True
    )
    outputs = [convolve(a, b, strides, padding, dilation, spacing, groups) for a, b in parts]
    result, layout = (
        t.cast(np.concatenate(outputs, axis=3)),
        "[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]",
    )
    if options.get("features_first"):
        x, kernel, result = (
            x.transpose(0, 3, 1, 2),
            kernel.transpose(3, 2, 0, 1),
            result.transpose(0, 3, 1, 2),
        )
        layout = "[b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]"
    attributes = (
        f"dimension_numbers = #stablehlo.conv<{layout}>, window_strides = {i64s(strides)}, "
        f"lhs_dilation = {i64s(dilation)}, rhs_dilation = {i64s(spacing)}, {HIGHEST}, "
        f"feature_group_count = {groups} : i64, batch_group_count = {batch_groups} : i64"
    )
    constants = [I64.cast(padding)] if name == "dynamic_conv" else []
    attributes += "" if constants else f", padding = {i64_table(padding)}"
    return cell(
        name,
        t,
        [x, kernel],
        [result],
        attributes,
        (),
        constants,
        does=does,
        tolerance=EXACT_ANY_ZERO,
    )


def convolution_cases() -> Iterator[Case]:
    for t in of_kinds("iufc", COMMON):
        yield convolution(
            "convolution", t, "strides and pads", strides=[2, 1], padding=[[1, 0], [2, -1]]
        )
        yield convolution(
            "convolution.dilated", t, "dilates both operands", dilation=[3, 1], spacing=[1, 2]
        )
        yield convolution(
            "convolution.grouped",
            t,
            "groups features, in any layout",
            groups=2,
            features_first=True,
        )
        yield convolution("convolution.batch_grouped", t, "groups the batch", batch_groups=2)
    yield convolution("dynamic_conv", F32, "works with constant padding", padding=[[1, 1], [0, 2]])


def triangular_cases(t: Type) -> Iterator[Case]:
    """Both ops are built from their answers, in small integers."""
    lower = np.tril(wide(small(t, 2, 4, 4)), -1) + 4 * np.eye(4)
    adjoint, does = lower.conj().swapaxes(1, 2), "factors a batch of matrices"
    square = t.cast(lower @ adjoint)
    for name, factor, flag in [("cholesky", lower, "true"), ("cholesky.upper", adjoint, "false")]:
        # The other triangle of the result is left to the implementation.
        ty, keep = tensor(square), np.broadcast_to(np.tri(4, dtype=bool), square.shape)
        keep, zeros = keep if flag == "true" else keep.swapaxes(1, 2), np.zeros_like(square)
        lines = [
            "%factor = " + apply("cholesky", "%a0", ty, ty, f"lower = {flag}"),
            f"stablehlo.select %a1, %factor, %a2 : {tensor(keep)}, {ty}",
        ]
        arguments = [square, keep, zeros]
        program = main(arguments, lines, [square])
        yield cell(
            name, t, arguments, [t.cast(factor)], does=does, tolerance=ROUNDING, program=program
        )

    x, junk = wide(small(t, 2, 4, 4, seed=1)), np.triu(np.full((4, 4), 9), 1)
    for name, left, is_lower, unit, transpose, a, b in [
        ("", True, True, False, "NO_TRANSPOSE", lower + junk, lower @ x),
        (".right_upper", False, False, False, "NO_TRANSPOSE", adjoint + junk.T, x @ adjoint),
        (".adjoint", True, True, False, "ADJOINT", lower + junk, adjoint @ x),
        (".unit", True, True, True, "TRANSPOSE", lower, (lower - 3 * np.eye(4)).swapaxes(1, 2) @ x),
    ]:
        attributes = f"left_side = {left}, lower = {is_lower}, unit_diagonal = {unit}".lower()
        attributes += f", transpose_a = #stablehlo<transpose {transpose}>"
        arguments, does = [t.cast(a), t.cast(b)], "solves, and reads only its triangle"
        yield cell(
            f"triangular_solve{name}",
            t,
            arguments,
            [t.cast(x)],
            attributes,
            does=does,
            tolerance=ROUNDING,
        )


def fft_cases(t: Type) -> Iterator[Case]:
    real = BY_NAME[f"f{t.bits // 2}"]
    for lengths in ([8], [7], [3, 6]):
        axes, suffix = list(range(1, len(lengths) + 1)), "x".join(map(str, lengths))
        z, x = small(t, 2, *lengths), small(real, 2, *lengths)
        # Rounding to a grid keeps the results independent of the machine's FFT.
        full, half = (
            t.cast(np.round(transform(wide(array).astype(extended), axes=axes), 15))
            for transform, array, extended in [
                (np.fft.fftn, z, np.clongdouble),
                (np.fft.rfftn, x, np.longdouble),
            ]
        )
        for kind, operand, result in [
            ("fft", z, full),
            ("ifft", full, z),
            ("rfft", x, half),
            ("irfft", half, x),
        ]:
            attributes = (
                f"fft_type = #stablehlo<fft_type {kind.upper()}>, fft_length = {i64s(lengths)}"
            )
            does = f"{kind.upper()} of length {suffix} is NumPy's"
            column = real if kind == "rfft" else t
            yield cell(
                f"fft.{kind}_{suffix}",
                column,
                [operand],
                [result],
                attributes,
                does=does,
                tolerance=ROUNDING,
            )


def batch_norm_cases(t: Type) -> Iterator[Case]:
    x, slope = wide(small(t, 2, 4, 3)), wide(small(t, 2, 4, 3, seed=1))
    scale, offset, axes = np.array([1, -2, 0.5]), np.array([0, 1, -3.0]), (0, 1)
    mean, variance = x.mean(axes), x.var(axes)
    spread = np.sqrt(variance + 0.25)
    unit = (x - mean) / spread
    x_slope = scale / spread * (slope - slope.mean(axes) - unit * (slope * unit).mean(axes))
    attributes = "epsilon = 0.25 : f32, feature_index = 2 : i64"
    for op, arguments, results in [
        ("inference", [x, scale, offset, mean, variance], [unit * scale + offset]),
        ("training", [x, scale, offset], [unit * scale + offset, mean, variance]),
        (
            "grad",
            [x, scale, mean, variance, slope],
            [x_slope, (slope * unit).sum(axes), slope.sum(axes)],
        ),
    ]:
        inputs, outputs = [t.cast(a) for a in arguments], [t.cast(r) for r in results]
        tolerance = ROUNDING if t.bits > 16 else {"of_array": 4.0}
        yield cell(
            f"batch_norm_{op}",
            t,
            inputs,
            outputs,
            attributes,
            does="follows its formula",
            tolerance=tolerance,
        )


def cases() -> Iterator[Case]:
    yield from dot_cases()
    yield from convolution_cases()
    for t in [F32, F64, *of_kinds("c")]:
        yield from triangular_cases(t)
    for t in of_kinds("c"):
        yield from fft_cases(t)
    for t in of_kinds("f", COMMON):
        yield from batch_norm_cases(t)
