"""The dtypes as NumPy holds them, and seeded inputs."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

import brazen as bz

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
HALVES = ["float16", "bfloat16"]
FLOATS = [*HALVES, "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]


def storage(dtype: str) -> np.dtype:
    return np.dtype("float32" if dtype == "bfloat16" else dtype)


def rounded(values: ArrayLike, dtype: str) -> np.ndarray:
    """The nearest values of the dtype, rounded once."""
    if dtype != "bfloat16":
        return np.asarray(values).astype(dtype)
    exact = np.asarray(values)
    exact = exact.astype(np.longdouble if exact.dtype.kind in "iu" else np.float64)
    unit = np.maximum(np.frexp(exact)[1] - 8, -133)
    return np.asarray(np.ldexp(np.rint(np.ldexp(exact, -unit)), unit)).astype(np.float32)


def same_bits(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Element by element, counting all NaNs as one."""
    if first.dtype.kind != "f":
        return first == second
    same_number = (first == second) & (np.signbit(first) == np.signbit(second))
    return same_number | (np.isnan(first) & np.isnan(second))


def _floats(random: np.random.Generator, count: int, dtype: str) -> np.ndarray:
    values = random.standard_normal(count)
    style = random.random()
    if style < 0.2:
        return np.round(values * 2)  # ties, and zeros of both signs
    if style < 0.35:
        limits = np.finfo(storage(dtype))
        specials = [np.nan, np.inf, -np.inf, -0.0, limits.max, limits.smallest_subnormal]
        places = random.integers(0, max(count, 1), min(count, 4))
        values[places] = random.choice(specials, len(places))
    return values


def sample(shape: tuple[int, ...], dtype: str, seed: int, bound: int | None = None) -> bz.Array:
    """A stored array. With a bound, its elements are indices into an axis of that extent."""
    random = np.random.default_rng(seed)
    count = int(np.prod(shape))
    if bound is not None:
        values = random.integers(-bound, bound, count)
    elif dtype == "bool":
        values = random.random(count) < random.choice([0.01, 0.5, 0.99])
    elif dtype in FLOATS:
        values = _floats(random, count, dtype)
    elif random.random() < 0.3:
        limits = np.iinfo(dtype)
        values = random.integers(limits.min, limits.max, count, dtype, endpoint=True)
    else:
        values = random.integers(0 if dtype.startswith("u") else -9, 10, count)
    with np.errstate(over="ignore"):
        return bz.array(rounded(values, dtype).reshape(shape), dtype).sync()
