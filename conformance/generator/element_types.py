"""Element types, and values to test them with."""

import math
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_finfo: Any = ml_dtypes.finfo


@dataclass(frozen=True)
class Type:
    name: str
    dtype: Any
    kind: str  # b(oolean), i(nteger), u(nsigned), f(loat) or c(omplex)
    bits: int

    @property
    def mlir(self) -> str:
        return f"complex<f{self.bits // 2}>" if self.kind == "c" else self.name

    @property
    def range(self) -> tuple[int, int]:
        """The least and greatest value of a boolean or integer type."""
        half = 1 << (self.bits - 1)
        return (-half, half - 1) if self.kind == "i" else (0, 2 * half - 1)

    @property
    def largest(self) -> float:
        return float(_finfo(self.dtype).max)

    @property
    def least_normal(self) -> float:
        return float(_finfo(self.dtype).smallest_normal)

    def cast(self, values: Any) -> Array:
        """`values` in this type: integers wrap, and floats round to nearest."""
        if self.kind in "iu":
            low = self.range[0]
            wrap = np.frompyfunc(lambda x: (int(x) - low) % (1 << self.bits) + low, 1, 1)
            wrapped = wrap(np.array(values, dtype=object))
            return np.array(wrapped, np.int64 if low else np.uint64).astype(self.dtype)
        return (
            np.asarray(values)
            .astype(np.complex128 if self.kind == "c" else np.float64)
            .astype(self.dtype)
        )

    def holds(self, values: Any) -> Array:
        """Which real `values` this type rounds in a way that the specification defines."""
        values = np.asarray(values).astype(np.float64)
        has_infinity = np.isinf(wide(self.cast(np.inf)))
        has_nan = np.isnan(wide(self.cast(np.nan)))
        in_range = has_infinity | (np.abs(values) <= self.largest)
        return np.where(np.isnan(values), has_nan, in_range)


def _integers(kind: str, prefix: str, numpy_prefix: str) -> list[Type]:
    def dtype(bits: int) -> Any:
        return getattr(np if bits >= 8 else ml_dtypes, f"{numpy_prefix}{bits}")

    return [Type(f"{prefix}{bits}", dtype(bits), kind, bits) for bits in (2, 4, 8, 16, 32, 64)]


def _narrow_float(name: str) -> Type:
    return Type(name, getattr(ml_dtypes, f"float{name[1]}_{name[2:].lower()}"), "f", int(name[1]))


_NARROW = "f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E4M3 f8E4M3FN f8E4M3FNUZ f8E4M3B11FNUZ f8E5M2"
ALL = [
    Type("i1", np.bool_, "b", 1),
    *_integers("i", "i", "int"),
    *_integers("u", "ui", "uint"),
    *map(_narrow_float, [*_NARROW.split(), "f8E5M2FNUZ", "f8E8M0FNU"]),
    Type("bf16", ml_dtypes.bfloat16, "f", 16),
    Type("f16", np.float16, "f", 16),
    Type("f32", np.float32, "f", 32),
    Type("f64", np.float64, "f", 64),
    Type("c64", np.complex64, "c", 64),
    Type("c128", np.complex128, "c", 128),
]
BY_NAME = {t.name: t for t in ALL}
BOOL, I32, I64, U32, F32, F64 = (
    BY_NAME[name] for name in ["i1", "i32", "i64", "ui32", "f32", "f64"]
)

# A scale factor with no zero and no sign: it is stored and converted, and not computed with.
SCALE = BY_NAME["f8E8M0FNU"]
# The types that every framework has.
COMMON = [t for t in ALL if t.kind == "b" or t.bits > 8 or (t.bits == 8 and t.kind != "f")]


def of_kinds(kinds: str, among: list[Type] = ALL) -> list[Type]:
    return [t for t in among if t.kind in kinds and t != SCALE]


def type_of(array: Array) -> Type:
    return next(t for t in ALL if t.dtype == array.dtype)


def wide(array: Array) -> Array:
    """The same numbers in a type that NumPy computes with; for integers, Python's own."""
    t = type_of(array)
    if t.kind in "biu":
        return array.astype(np.int64 if t.kind == "i" else np.uint64).astype(object)
    return array.astype(np.complex128 if t.kind == "c" else np.float64)


def edges(t: Type, few: bool = False) -> Array:
    """Values at which implementations go wrong. None is subnormal where hardware may flush."""
    numbers: list[Any]
    if t.kind in "biu":
        low, high = t.range
        numbers = [0, 1, -1, 2, 3, -7, low, high, high - 1, 100, (1 << 24) + 1, (1 << 53) + 1]
        numbers += [] if few else [-2, 5, 7, low + 1, high // 2, high // 3, -128, 255, 1 << 31]
        return t.cast(list(dict.fromkeys(x for x in numbers if low <= x <= high)))
    if t.kind == "c":
        numbers = [1 + 2j, -1.5 + 0.5j, 0.25 - 3j, -2 - 0.75j, 3, 1j, 0.125 + 0.0625j, 1 - 1j]
        return t.cast(numbers)
    if t == SCALE:
        return t.cast([2.0**exponent for exponent in (0, 1, -1, 5, -20, 127, -126)])
    numbers = [0.0, -0.0, 1, -1, 0.1, 2.5, -7.25, 3, t.largest, np.inf, -np.inf, np.nan]
    if not few:
        below_half = 0.5 - float(_finfo(t.dtype).eps) / 4
        numbers += [0.5, -0.5, 1.5, -2.5, below_half, 1e-3, -1e-5, 20, -60, 100, 2.0**23 + 1]
        numbers += [-t.largest, t.least_normal, -t.least_normal]
    rounded = t.cast(np.array(numbers)[t.holds(numbers)])
    rounded = rounded[~is_flushable(rounded)]
    return np.array(list({x.tobytes(): x for x in rounded}.values()), t.dtype)


def is_flushable(array: Array) -> Array:
    t, magnitude = type_of(array), np.abs(wide(array))
    return np.asarray((t.bits > 8) & (magnitude > 0) & (magnitude < t.least_normal))


def _scrambled(shape: tuple[int, ...], seed: int) -> Array:
    """Arbitrary numbers that, unlike NumPy's random ones, no release of NumPy can change."""
    positions = range(seed * 1000, seed * 1000 + math.prod(shape))
    return np.array([pow(7, 1001 + x * x, 65_537) for x in positions], np.int64).reshape(shape)


def varied(t: Type, *shape: int, seed: int = 0) -> Array:
    """Edge values and others, for ops that only move elements."""
    pool = np.concatenate([edges(t), t.cast(np.arange(1, 7) * (1 + 1j if t.kind == "c" else 1))])
    return np.asarray(pool[_scrambled(shape, seed) % len(pool)])


def small(t: Type, *shape: int, seed: int = 0) -> Array:
    """Small integers, whose sums and products are exact in any order."""
    numbers = _scrambled(shape, seed)
    if t.kind == "b":
        return np.asarray(numbers % 3 == 0)
    real = numbers % 6 - (0 if t.kind == "u" else 2)
    return t.cast(real + 1j * (numbers // 6 % 5 - 2) if t.kind == "c" else real)
