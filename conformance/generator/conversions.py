"""Ops that change an element's type or precision."""

from collections.abc import Iterator

import numpy as np

from .case import Case, cell, main
from .element_types import ALL, BY_NAME, COMMON, F32, SCALE, Array, Type, edges, of_kinds, wide


def convert(source: Type, target: Type) -> tuple[Array, Array]:
    """Operands for which the result is defined, and the results."""
    x = edges(source)
    if source == F32:
        # Halfway between two numbers of bf16, and of f16.
        x = np.append(x, F32.cast([1 + odd * 2.0**-bits for bits in (8, 11) for odd in (1, 3)]))
    if target == SCALE:
        x = source.cast(wide(edges(SCALE)))
    if source.kind == "c" and target.kind == "b":
        x = x[x.real != 0]
    numbers = wide(x).real if source.kind == "c" and target.kind != "c" else wide(x)
    defined = np.full(len(x), True)
    if target.kind in "iu" and source.kind in "fc":
        low, high = target.range
        defined = np.array([np.isfinite(n) and low <= int(n) <= high for n in numbers])
    elif target.kind == "f":
        defined = target.holds(numbers)
    elif target.kind == "c":
        defined = ~np.isnan(numbers.astype(np.complex128))
    return x[defined], target.cast(numbers[defined])


def conversion_cases() -> Iterator[Case]:
    widely_used = [*COMMON, *(BY_NAME[name] for name in ("i4", "ui4", "f8E4M3FN", "f8E5M2"))]
    for source in ALL:
        for target in ALL:
            both_used = source in widely_used and target in widely_used
            if source != target and (both_used or F32 in (source, target)):
                x, result = convert(source, target)
                does = f"to {target.name} " + (
                    "truncates" if target.kind in "iu" else "rounds to nearest"
                )
                yield cell(f"convert.to_{target.name}", source, [x], [result], does=does)


def bitcast_cases() -> Iterator[Case]:
    # Whatever they are cut into, these bytes make no NaN and no subnormal.
    data = np.array([0x41 + 7 * i % 0x2F + (i % 3 == 0) * 0x80 for i in range(32)], np.uint8)
    types = [*of_kinds("iuf", COMMON), BY_NAME["f8E4M3FN"], BY_NAME["f8E5M2"]]
    for source in types:
        for target in types:
            if source == target or (source.bits != target.bits and target.kind != "u"):
                continue
            x, result = data.view(source.dtype), data.view(target.dtype)
            if source.bits < target.bits:
                x = x.reshape(len(result), -1)
            elif source.bits > target.bits:
                result = result.reshape(len(x), -1)
            does = f"to {target.name} keeps the bits, lowest part first"
            yield cell(f"bitcast_convert.to_{target.name}", source, [x], [result], does=does)


def reduce_precision_cases() -> Iterator[Case]:
    for source, narrow, exponent, mantissa in [
        ("f64", "f32", 8, 23),
        ("f64", "f16", 5, 10),
        ("f32", "bf16", 8, 7),
        ("f32", "f16", 5, 10),
        ("f16", "f8E5M2", 5, 2),
        ("bf16", "f8E5M2", 5, 2),
    ]:
        t, like = BY_NAME[source], BY_NAME[narrow]
        x = edges(t)
        x = x[~((np.abs(wide(x)) > 0) & (np.abs(wide(x)) < like.least_normal))]
        attributes = f"exponent_bits = {exponent} : i32, mantissa_bits = {mantissa} : i32"
        result = t.cast(wide(like.cast(wide(x))))
        yield cell(
            f"reduce_precision.as_{narrow}",
            t,
            [x],
            [result],
            attributes,
            does=f"rounds as {narrow} does",
        )


def quantization_cases() -> Iterator[Case]:
    x = F32.cast([0, 0.2, 0.3, -1.1, 7.6, 100, -100])
    result = F32.cast((np.clip(np.rint(x / 0.5 + 3), -128, 127) - 3) * 0.5)
    floats, quantized = "tensor<7xf32>", "tensor<7x!quant.uniform<i8:f32, 0.5:3>>"
    lines = [
        f"%q = stablehlo.uniform_quantize %a0 : ({floats}) -> {quantized}",
        f"stablehlo.uniform_dequantize %q : ({quantized}) -> {floats}",
    ]
    does = "rounds and saturates, and uniform_dequantize undoes the scaling"
    yield cell(
        "uniform_quantize", F32, [x], [result], does=does, program=main([x], lines, [result])
    )


def cases() -> Iterator[Case]:
    for group in (conversion_cases, bitcast_cases, reduce_precision_cases, quantization_cases):
        yield from group()
