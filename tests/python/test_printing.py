from typing import Any

import numpy as np
import pytest

import brazen as bz


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (3, "Array(3, dtype=int64)"),
        ([True, False], "Array([ True, False], dtype=bool)"),
        ([0.1, -2.25], "Array([ 0.10, -2.25], dtype=float32)"),
        ([1.0, bz.nan, -bz.inf], "Array([ 1.0,  nan, -inf], dtype=float32)"),
        ([1e-9, 2.5], "Array([1.0e-09, 2.5e+00], dtype=float32)"),
        (np.float64(1 / 3), "Array(0.3333333333333333, dtype=float64)"),
        (np.array([1 / 3, 1]), "Array([0.33333333, 1.00000000], dtype=float64)"),
        (np.float16(0.1), "Array(0.1, dtype=float16)"),
        (np.uint64(2**64 - 1), "Array(18446744073709551615, dtype=uint64)"),
        ([], "Array([], dtype=float32)"),
        ([[]], "Array([], shape=(1, 0), dtype=float32)"),
        ([[1, 20], [3, 4]], "Array([[ 1, 20],\n       [ 3,  4]], dtype=int64)"),
        (
            range(1001),
            "Array([   0,    1,    2, ...,  998,  999, 1000], shape=(1001,), dtype=int64)",
        ),
    ],
)
def test_repr(values: Any, expected: str) -> None:
    assert repr(bz.asarray(values)) == expected


@pytest.mark.parametrize("shape", [(100,), (2, 2, 3), (40, 50), (7, 2, 99)])
def test_str_wraps_and_elides_as_numpy_does(shape: tuple[int, ...]) -> None:
    values = np.arange(np.prod(shape)).reshape(shape)
    assert str(bz.asarray(values)) == np.array2string(values, separator=", ")
