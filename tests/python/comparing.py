"""Holding brazen's results to NumPy's. Results are synced in batches, since compiling is slow."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import brazen as bz

SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
FLOATS = ("float16", "float32", "float64")
NUMPY_DTYPES = ("bool", *INTEGERS, *FLOATS)

Case = tuple[object, bz.Array, Any]  # a label, the result and what it should be


def assert_matches(actual: bz.Array, expected: Any, ulps: float = 0, label: object = "") -> None:
    """The same shape, dtype and values. With no ulps allowed, real zeros must agree in sign."""
    values, expected, message = np.asarray(actual), np.asarray(expected), str(label)
    assert (values.shape, values.dtype) == (expected.shape, expected.dtype), message
    if expected.dtype.kind in "fc" and ulps:
        limits, wide = np.finfo(expected.dtype), np.result_type(expected, np.float64)
        np.testing.assert_allclose(
            values.astype(wide),
            expected.astype(wide),
            rtol=ulps * float(limits.eps),
            atol=ulps * float(limits.smallest_subnormal),
            err_msg=message,
        )
        return
    np.testing.assert_array_equal(values, expected, err_msg=message)
    if expected.dtype.kind == "c":
        return
    zeros = expected == 0
    np.testing.assert_array_equal(np.signbit(values[zeros]), np.signbit(expected[zeros]), message)


def assert_all_match(cases: Iterable[Case], ulps: float = 0) -> None:
    with np.errstate(all="ignore"):
        batch = list(cases)
    assert batch
    bz.sync([actual for _, actual, _ in batch])
    for label, actual, expected in batch:
        assert_matches(actual, expected, ulps, label)


def assert_same_programs(
    programs: Iterable[Callable[..., Any]], *inputs: NDArray[Any], ulps: float = 0
) -> None:
    """Each program takes a namespace and the inputs, and must give in brazen what NumPy gives."""
    arrays = [bz.asarray(each) for each in inputs]
    assert_all_match(
        (
            (f"line {program.__code__.co_firstlineno}", program(bz, *arrays), program(np, *inputs))
            for program in programs
        ),
        ulps,
    )


def floor_divide(x: Any, y: Any) -> Any:
    """NumPy's, but with an infinite operand the quotient itself, as the standard prefers."""
    floored = np.floor_divide(x, y)
    if floored.dtype.kind != "f":
        return floored
    return np.where(np.isinf(x) | np.isinf(y), np.divide(x, y), floored)


def edge_values(dtype: str) -> NDArray[Any]:
    """Ordinary values of the dtype, and those at its edges."""
    if dtype == "bool":
        return np.array([False, True])
    if dtype in INTEGERS:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([0, 1, 2, 7, 100, high, low, *([-1, -7] if low else [high - 1])], dtype)
    limits = np.finfo(dtype)
    positive = [0, 0.3, 0.5, 1, 2.5, 7, limits.smallest_subnormal, limits.max, np.inf]
    return np.array([*positive, *(-each for each in positive), np.nan], dtype)


def numbered(*shape: int, dtype: str = "int32") -> NDArray[Any]:
    """Distinct small values in no order, so that any misplaced element shows."""
    return np.random.default_rng(0).permutation(int(np.prod(shape))).reshape(shape).astype(dtype)
