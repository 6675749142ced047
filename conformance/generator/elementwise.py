"""Elementwise ops, on edge values and on all pairs of them."""

import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from .case import EXACT, Case, Tolerance, cell
from .element_types import ALL, BOOL, BY_NAME, Array, Type, edges, of_kinds, varied, wide

Function = Callable[..., Any]


def operands(t: Type, count: int) -> list[Array]:
    values = edges(t, few=count > 1)
    return [values[index.ravel()] for index in np.indices([len(values)] * count)]


def integer_ops(t: Type) -> Iterator[tuple[str, str, int, Function]]:
    """Name, kinds, operand count, and the function, which gives None where nothing is specified."""
    mask, low = (1 << t.bits) - 1, t.range[0]

    def signed(x: int) -> int:
        return (x & mask) - ((x >> (t.bits - 1) & 1) << t.bits)

    def defined(x: int, y: int) -> bool:
        return y != 0 and (x, y) != (low, -1)

    yield "abs", "i", 1, abs
    yield "negate", "iu", 1, operator.neg
    yield "sign", "i", 1, lambda x: (x > 0) - (x < 0)
    yield "not", "biu", 1, lambda x: ~x & mask
    yield "popcnt", "iu", 1, lambda x: (x & mask).bit_count()
    yield "count_leading_zeros", "iu", 1, lambda x: t.bits - (x & mask).bit_length()
    yield "add", "biu", 2, operator.add
    yield "subtract", "iu", 2, operator.sub
    yield "multiply", "biu", 2, operator.mul
    yield "divide", "iu", 2, lambda x, y: int(Fraction(x, y)) if defined(x, y) else None
    yield "remainder", "iu", 2, lambda x, y: x - y * int(Fraction(x, y)) if defined(x, y) else None
    yield "power", "iu", 2, lambda x, y: x**y if 0 <= y < 64 else None
    yield "maximum", "biu", 2, max
    yield "minimum", "biu", 2, min
    yield "and", "biu", 2, operator.and_
    yield "or", "biu", 2, operator.or_
    yield "xor", "biu", 2, operator.xor
    yield "shift_left", "iu", 2, operator.lshift
    yield "shift_right_logical", "iu", 2, lambda x, y: (x & mask) >> y
    yield "shift_right_arithmetic", "iu", 2, lambda x, y: signed(x) >> y


def integer_cases() -> Iterator[Case]:
    for t in of_kinds("biu"):
        for op, kinds, count, function in integer_ops(t):
            if t.kind not in kinds:
                continue
            inputs = operands(t, count)
            if op.startswith("shift"):
                inputs[1] = t.cast(np.arange(len(inputs[1])) * 7 % t.bits)
            exact = [function(*row) for row in zip(*map(wide, inputs), strict=True)]
            defined = np.array([x is not None for x in exact])
            result = t.cast([x for x in exact if x is not None])
            yield cell(op, t, [x[defined] for x in inputs], [result], does="is exact, and wraps")


def maximum(x: Array, y: Array) -> Any:
    """IEEE 754's: NaN wins, and +0 is above -0. Complex numbers are ordered by their real part."""
    return np.where((x == 0) & (y == 0), x + y, np.maximum(x, y))


def round_half_away(x: Array) -> Any:
    return np.where(np.abs(x - np.trunc(x)) >= 0.5, np.trunc(x) + np.sign(x), np.trunc(x))


# Name, kinds, operand count and function.
EXACT_OPS: list[tuple[str, str, int, Function]] = [
    ("abs", "f", 1, np.abs),
    ("negate", "fc", 1, np.negative),
    ("sign", "f", 1, lambda x: np.where(x == 0, x, np.sign(x))),
    ("ceil", "f", 1, np.ceil),
    ("floor", "f", 1, np.floor),
    ("round_nearest_even", "f", 1, np.rint),
    ("round_nearest_afz", "f", 1, round_half_away),
    ("add", "fc", 2, np.add),
    ("subtract", "fc", 2, np.subtract),
    ("multiply", "f", 2, np.multiply),
    ("remainder", "f", 2, np.fmod),
    ("maximum", "fc", 2, maximum),
    ("minimum", "fc", 2, lambda x, y: -maximum(-x, -y)),
]
INEXACT_OPS: list[tuple[str, str, int, Function]] = [
    ("sign", "c", 1, lambda z: z / np.abs(z)),
    ("multiply", "c", 2, np.multiply),
    ("divide", "fc", 2, np.divide),
    ("power", "fc", 2, np.power),
    ("atan2", "f", 2, np.arctan2),
    ("sqrt", "fc", 1, np.sqrt),
    ("rsqrt", "fc", 1, lambda x: 1 / np.sqrt(x)),
    ("cbrt", "f", 1, np.cbrt),
    ("exponential", "fc", 1, np.exp),
    ("exponential_minus_one", "fc", 1, np.expm1),
    ("exp2", "f", 1, np.exp2),
    ("log", "fc", 1, np.log),
    ("log_plus_one", "fc", 1, np.log1p),
    ("log2", "f", 1, np.log2),
    ("logistic", "fc", 1, lambda x: 1 / (1 + np.exp(-x))),
    ("sine", "fc", 1, np.sin),
    ("cosine", "fc", 1, np.cos),
    ("tan", "fc", 1, np.tan),
    ("tanh", "fc", 1, np.tanh),
]


def closeness(t: Type) -> tuple[Tolerance, str]:
    """StableHLO sets no accuracy; these bounds let sound approximations through."""
    if t.kind == "c":
        return {"of_element": 16}, "is within 16 epsilons of the result's magnitude"
    ulps = 8 if t.bits >= 32 else 2 if t.bits == 16 else 1
    return {"ulps": ulps}, f"is within {ulps} ULP, with IEEE 754's special values"


def float_case(
    op: str, t: Type, inputs: list[Array], exact: Array, does: str, tolerance: Tolerance
) -> Case:
    defined = t.holds(exact) if t.kind == "f" else np.isfinite(exact)
    return cell(
        op,
        t,
        [x[defined] for x in inputs],
        [t.cast(exact[defined])],
        does=does,
        tolerance=tolerance,
    )


def float_cases() -> Iterator[Case]:
    for op, kinds, count, function in EXACT_OPS:
        for t in of_kinds(kinds):
            inputs = operands(t, count)
            yield float_case(
                op, t, inputs, function(*map(wide, inputs)), "is as in IEEE 754", EXACT
            )
    for op, kinds, count, function in INEXACT_OPS:
        for t in of_kinds(kinds):
            inputs = operands(t, count)
            # Extended precision keeps the results independent of the machine's vector library.
            extended = [
                wide(x).astype(np.clongdouble if t.kind == "c" else np.longdouble) for x in inputs
            ]
            tolerance, does = closeness(t)
            yield float_case(op, t, inputs, function(*extended), does, tolerance)
    for t in of_kinds("f"):
        x = edges(t)
        yield cell(
            "is_finite", t, [x], [np.isfinite(wide(x))], does="is false for infinity and NaN"
        )
        yield cell("real", t, [x], [x], does="is the identity")
        yield cell("imag", t, [x], [np.zeros_like(x)], does="is zero")
        a, b, c = (t.cast(row) for row in ([1.5, -2, 0.5, 1], [2, 1.5, 3, -1], [1, 4, -3, 1]))
        yield cell("fma", t, [a, b, c], [t.cast(wide(a) * wide(b) + wide(c))], does="is a * b + c")


def complex_cases() -> Iterator[Case]:
    for t in of_kinds("c"):
        part, z = BY_NAME[f"f{t.bits // 2}"], edges(t)
        yield cell("real", t, [z], [z.real], does="takes the real part")
        yield cell("imag", t, [z], [z.imag], does="takes the imaginary part")
        yield cell("complex", part, [z.real, z.imag], [z], does="joins two parts")
        # The squares of the last two overflow and underflow.
        z = np.append(z, t.cast(np.array([part.largest / 8, part.least_normal * 8]) * (3 + 4j)))
        tolerance, does = closeness(part)
        yield cell(
            "abs",
            t,
            [z],
            [part.cast(np.abs(z.astype(np.clongdouble)))],
            does=does,
            tolerance=tolerance,
        )


def total_order(array: Array) -> Array:
    """Keys that sort floats as IEEE 754's totalOrder does."""
    x = wide(array)
    magnitude = np.abs(x).view(np.int64)
    return np.where(np.signbit(x), -1 - magnitude, magnitude)


def choice_cases() -> Iterator[Case]:
    for t in of_kinds("biufc"):
        x, y = operands(t, 2)
        for direction in ["eq", "ne"] if t.kind == "c" else ["eq", "ne", "lt", "le", "gt", "ge"]:
            attribute = (
                f"comparison_direction = #stablehlo<comparison_direction {direction.upper()}>"
            )
            result = getattr(operator, direction)(wide(x), wide(y)).astype(bool)
            name = "compare" if direction == "eq" else f"compare.{direction}"
            yield cell(name, t, [x, y], [result], attribute, does=f"{direction.upper()} is exact")
            if direction == "lt" and t.kind == "f" and t.bits > 8:
                attribute += ", compare_type = #stablehlo<comparison_type TOTALORDER>"
                result = total_order(x) < total_order(y)
                yield cell(
                    "compare.total_order",
                    t,
                    [x, y],
                    [result],
                    attribute,
                    does="orders zeros and NaN",
                )
        if t.kind != "c":
            low, high, x = (
                t.cast(0 if t.kind == "b" else 1),
                t.cast(1 if t.bits <= 2 else 3),
                edges(t),
            )
            bounded = t.cast(np.minimum(np.maximum(wide(x), wide(low)), wide(high)))
            yield cell(
                "clamp", t, [low, x, high], [bounded], does="keeps values within scalar bounds"
            )
    for t in ALL:
        x, y, flags = varied(t, 3, 5), varied(t, 3, 5, seed=1), varied(BOOL, 3, 5, seed=2)
        yield cell("select", t, [flags, x, y], [np.where(flags, x, y)], does="chooses each element")
        yield cell("select.scalar", t, [np.False_, x, y], [y], does="takes a scalar predicate")


def cases() -> Iterator[Case]:
    for group in (integer_cases, float_cases, complex_cases, choice_cases):
        yield from group()
