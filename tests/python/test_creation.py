from typing import Any

import numpy as np
import pytest
from comparing import NUMPY_DTYPES, assert_all_match, assert_same_programs, numbered

import brazen as bz

pytestmark = pytest.mark.any_device


def test_constants_of_every_dtype() -> None:
    assert_all_match(
        ((name, dtype), getattr(bz, name)(5, *value, dtype), getattr(np, name)(5, *value, dtype))
        for dtype in NUMPY_DTYPES
        for name, value in [("zeros", ()), ("ones", ()), ("full", (7.5,))]
    )


def test_shapes_and_likes() -> None:
    assert_same_programs(
        [
            lambda xp, x: xp.ones((), dtype=int),
            lambda xp, x: xp.ones([2, 0], dtype=int),
            lambda xp, x: xp.ones(np.array([1, 2]), dtype=int),
            lambda xp, x: xp.full(np.int8(2), True),
            lambda xp, x: xp.full((2, 2, 3), x),
            lambda xp, x: xp.full(2, 2**64 - 1, dtype="uint64"),
            lambda xp, x: xp.full(2, -0.0, dtype="float16"),
            lambda xp, x: xp.zeros_like(x),
            lambda xp, x: xp.ones_like(x, dtype="float64"),
            lambda xp, x: xp.full_like(x, 2.9),
            lambda xp, x: xp.empty_like(x) * 0,
            lambda xp, x: xp.empty((3, 1), dtype="uint8") * 0,
        ],
        numbered(2, 3),
    )


def test_creation_takes_no_memory_until_it_is_stored() -> None:
    before = bz.stats()["bytes_in_use"]
    huge = bz.arange(2**40) * 3 + bz.ones(2**40, int)
    assert bz.stats()["bytes_in_use"] == before
    assert huge[-2:].tolist() == [3 * 2**40 - 5, 3 * 2**40 - 2]


def test_integer_ranges_are_exact() -> None:
    ranges = [(5,), (0,), (-3,), (2, 9, 3), (2, 8, 3), (9, 2, -3), (2, 9, -1), (3, 2, 5)]
    ranges += [(2**62 + 1, 2**62 + 4), (-(2**63), 2**63 - 1, 2**62 + 1)]
    assert_all_match((r, bz.arange(*r), np.array(range(*r), np.int64)) for r in ranges)
    assert bz.arange(2**64 - 3, 2**64 - 1, dtype="uint64").tolist() == [2**64 - 3, 2**64 - 2]
    assert bz.arange(256, dtype="uint8")[-1].item() == 255


def test_float_ranges_and_eye() -> None:
    assert_same_programs(
        [
            lambda xp: xp.arange(0.5, 3, 0.25, dtype="float64"),
            lambda xp: xp.arange(1.0, -1, -0.5, dtype="float32"),
            lambda xp: xp.arange(2.5, dtype="float32"),
            lambda xp: xp.arange(4, dtype="float16"),
            lambda xp: xp.linspace(0.1, 0.7, 7, dtype="float64"),
            lambda xp: xp.linspace(1, -1, dtype="float32"),
            lambda xp: xp.linspace(0, 1, 4, endpoint=False, dtype="float64"),
            lambda xp: xp.linspace(-3, 3, 5, dtype="int32"),
            lambda xp: xp.linspace(2, 3, 1, dtype="float64"),
            lambda xp: xp.linspace(2, 3, 0, dtype="float64"),
            lambda xp: xp.eye(3, dtype=bool),
            lambda xp: xp.eye(2, 4, k=1, dtype=int),
            lambda xp: xp.eye(4, 2, k=-3, dtype=int),
            lambda xp: xp.eye(0, 2, dtype=int),
        ]
    )


@pytest.mark.parametrize(
    ("create", "error", "message"),
    [
        (lambda: bz.zeros((2, -1)), ValueError, "negative extent"),
        (lambda: bz.zeros(2.0), TypeError, "expected an integer, got float"),
        (lambda: bz.zeros((1,) * 17), ValueError, "at most 16 axes"),
        (lambda: bz.full(2, 300, "int8"), OverflowError, "full: 300 is out of range for int8"),
        (lambda: bz.full(2, bz.nan, "int8"), ValueError, "nan cannot be converted to int8"),
        (lambda: bz.full(2, [1, 2, 3]), ValueError, "do not broadcast"),
        (lambda: bz.arange(0, 5, 0), ValueError, "step cannot be 0"),
        (lambda: bz.arange(bz.nan), ValueError, "not a number"),
        (lambda: bz.arange(257, dtype="uint8"), OverflowError, "256 is out of range for uint8"),
        (lambda: bz.arange(2**63 - 1, 2**63 + 1), OverflowError, "out of range for int64"),
        (lambda: bz.arange(2**70), OverflowError, "must fit in 64 bits"),
        (lambda: bz.linspace(0, 1, -1), ValueError, "cannot be negative"),
        (lambda: bz.eye(-1), ValueError, "negative extent"),
    ],
)
def test_bad_parameters(create: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        create()
