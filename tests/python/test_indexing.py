import itertools
import sys
from typing import Any

import numpy as np
import pytest
from comparing import INTEGERS, assert_all_match, assert_matches, assert_same_programs, numbered

import brazen as bz

pytestmark = pytest.mark.any_device


def test_every_slice_of_a_short_axis() -> None:
    bounds = [None, -(10**30), -6, -5, -2, 0, 1, 4, 5, 10**30]
    steps = [None, 1, 2, 7, -1, -3, 10**30, -(10**30)]
    for extent in (0, 1, 5):
        values = numbered(extent)
        x = bz.asarray(values)
        for parts in itertools.product(bounds, bounds, steps):
            assert x[slice(*parts)].tolist() == values[slice(*parts)].tolist(), parts


def test_basic_indices_together() -> None:
    at = np.s_
    keys = [at[1], at[-1, 2, 0], at[..., 1], at[None, ..., None], at[()], at[:, None, ::-2, 1:]]
    keys += [at[0, ..., 1, 2], at[1:1, 2], at[np.int8(1), :, np.uint64(3)]]
    values = numbered(2, 3, 4)
    x = bz.asarray(values)
    assert_all_match((key, x[key], values[key]) for key in keys)
    assert x[bz.asarray(1), bz.asarray(2)].tolist() == values[1, 2].tolist()


def test_iteration_and_length() -> None:
    values = numbered(3, 2)
    x = bz.asarray(values)
    assert len(x) == 3
    assert [row.tolist() for row in x] == values.tolist()
    assert [row.tolist() for row in reversed(x)] == values[::-1].tolist()
    assert 5 in x
    assert 6 not in x
    for use in (len, iter):
        with pytest.raises(TypeError, match="0-d"):
            use(x[0, 0])


def test_take() -> None:
    assert_same_programs(
        [
            lambda xp, x, n: x[n],
            lambda xp, x, n: x[n[0, 1]],
            lambda xp, x, n: x[[2, -3]],
            lambda xp, x, n: x[np.array([1, 1], np.uint8)],
            lambda xp, x, n: x[[]],
            lambda xp, x, n: xp.take(x.T, n),
            lambda xp, x, n: xp.take(x + 1, n - 1, axis=1),
            lambda xp, x, n: x.take(3, axis=-1),
            lambda xp, x, n: x[:, :0][n * 1],
            lambda xp, x, n: x[:0][n[:0]],
            lambda xp, x, n: x[xp.argmin(x, axis=0)],
        ],
        numbered(3, 4, 5),
        np.array([[0, 2], [-1, 1]]),
    )


@pytest.mark.parametrize("dtype", INTEGERS)
def test_indices_of_every_dtype_are_checked(dtype: str) -> None:
    values = numbered(5)
    x, good = bz.asarray(values), bz.asarray([4, 0, 1], dtype)
    assert_all_match(
        [("stored", x[good], values[[4, 0, 1]]), ("lazy", x[good ^ 0], values[[4, 0, 1]])]
    )
    limits = np.iinfo(dtype)
    for index in (5, limits.max, *([-6, limits.min] if limits.min else [])):
        bad = bz.asarray([0, index, 1], dtype)
        with pytest.raises(
            IndexError, match=f"indexing: index {index} is out of range .* extent 5"
        ):
            x[bad]
        late = x[bad ^ 0]
        with pytest.raises(IndexError, match="out of range"):
            late.sync()


def test_a_late_index_error_names_its_line_and_sticks() -> None:
    x = bz.asarray([10, 20, 30])
    bad, line = x[bz.arange(40) // 13], sys._getframe().f_lineno
    for dependant in (bad[:1], bad, bad.sum()):
        with pytest.raises(IndexError, match=f"test_indexing.py:{line}"):
            dependant.sync()
    assert_matches(x + 1, [11, 21, 31])


def test_indices_into_an_empty_array_are_checked() -> None:
    for shape in [(0,), (2, 0)]:
        with pytest.raises(IndexError, match="index 2 is out of range"):
            bz.zeros(shape)[bz.arange(3)]


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        (2, IndexError, "index 2 is out of range for axis 0 of extent 2"),
        ((0, -4), IndexError, "index -4 is out of range for axis 1 of extent 3"),
        (10**30, IndexError, "cannot fit"),
        ((0, 0, 0), IndexError, r"3 indices are too many for shape \(2, 3\)"),
        ((None,) * 99, IndexError, "too many"),
        ((..., ...), IndexError, "only one ellipsis"),
        (1.0, IndexError, "not float"),
        ("a", IndexError, "not str"),
        ([1.0], IndexError, "integer or bool dtype"),
        (slice(None, None, 0), ValueError, "step cannot be zero"),
        (slice(0.5, None), TypeError, "slice indices must be integers"),
    ],
)
def test_bad_indices(key: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        bz.zeros((2, 3))[key]


def test_a_0d_numpy_array_is_an_integer_beside_other_indices() -> None:
    assert bz.arange(6).reshape(2, 3)[np.array(1), 0].item() == 3
