"""Sliding windows, 1-d convolutions, finite differences and integrals."""

import numpy as np
import pytest
from comparing import assert_all_match, assert_matches, assert_same_programs, numbered
from differences import check_differences
from measuring import growth

import brazen as bz

MODES = ("full", "same", "valid")


def windows(*arguments):
    return lambda xp, x: xp.lib.stride_tricks.sliding_window_view(x, *arguments)


@pytest.mark.any_device
def test_windows():
    cases = [((2, 3),), (3, 0), (5, -1), (1, 1), ((2, 3), (1, 1)), (0, 0), ((), ())]
    assert_same_programs([windows(*arguments) for arguments in cases], numbered(4, 5))


def test_windows_alias_their_base_and_cannot_be_written():
    x = bz.arange(5)
    pairs = bz.sliding_window_view(x[1:], 2)
    flat = pairs.reshape(-1)  # a copy, as in NumPy
    x[2] = -1
    assert pairs.tolist() == [[1, -1], [-1, 3], [3, 4]]
    assert flat.tolist() == [1, 2, 2, 3, 3, 4]
    for view in (pairs, pairs[0], bz.sliding_window_view(x, 5)):
        with pytest.raises(ValueError, match=r"a window .* cannot be written"):
            view[0] = 7
    assert x.tolist() == [0, 1, -1, 3, 4]


def test_a_moving_mean_stores_no_windows():
    x = bz.asarray(np.ones(20_000, "float32")).sync()
    with growth() as grown:
        bz.sliding_window_view(x, 50).mean(-1).sync()
    assert grown["peak_bytes"] < 3 * 4 * x.size


@pytest.mark.parametrize(
    "lengths", [(7, 3), (7, 4), (4, 7), (3, 7), (4, 4), (1, 2), (50, 36), (300, 290)]
)
def test_convolve_and_correlate(lengths):
    programs = [
        lambda xp, a, v, name=name, mode=mode: getattr(xp, name)(a, v, mode)
        for name in ("convolve", "correlate")
        for mode in MODES
    ]
    assert_same_programs(
        programs, *(numbered(length, dtype="float32") % 50 + 1 for length in lengths)
    )


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
def test_long_convolutions(dtype):
    a, v = (np.random.default_rng(n).integers(-9, 9, n).astype(dtype) for n in (6001, 4200))
    assert_matches(bz.convolve(a, v), np.convolve(a, v) + a.dtype.type(0))


def test_convolutions_of_other_dtypes():
    programs = [lambda xp, a, v: xp.convolve(a, v), lambda xp, a, v: xp.correlate(a, v)]
    assert_same_programs(programs, np.int8([100, 3, -7]), np.int8([2, 90]))
    assert_same_programs(programs, np.array([True, False, False]), np.array([True, True]))
    assert_same_programs(programs, np.float16([1, 2, 3]), np.float16([0.5, 2]))
    a, v = np.array([1 + 2j, 3]), np.array([2j, 1, -1j])
    assert bz.correlate(a, v, "full").tolist() == np.correlate(a, v, "full").tolist()


@pytest.mark.any_device
def test_an_infinite_tap_reaches_only_what_it_overlaps():
    programs = [lambda xp, a, v: xp.convolve(a, v)]
    assert_same_programs(programs, np.array([1.0, 2, 3, 4]), np.array([np.inf, 1, 2]))


def test_gradient():
    values, places = numbered(4, 5, dtype="float64"), np.array([0, 1, 1.5, 4, 8])
    for arguments, keywords in [
        ((), {}),
        ((0.5,), {"edge_order": 2}),
        ((2, places), {}),
        ((places,), {"axis": -1, "edge_order": 2}),
        ((places, 3), {"axis": (1, 0)}),
    ]:
        actual, expected = (xp.gradient(values, *arguments, **keywords) for xp in (bz, np))
        assert isinstance(actual, tuple) == isinstance(expected, tuple)
        np.testing.assert_allclose(np.array(actual), expected, 1e-14, 1e-14)
    assert_matches(bz.gradient(np.uint8([5, 1])), np.float32([-4, -4]))
    assert_matches(bz.gradient(np.float32([1, 2, 4]), places[:3]), np.float32([1, 3, 4]))


def test_trapezoid():
    programs = [
        lambda xp, y, x: xp.trapezoid(y),
        lambda xp, y, x: xp.trapezoid(y, dx=0.25, axis=0),
        lambda xp, y, x: xp.trapezoid(y, x),
        lambda xp, y, x: xp.trapezoid(y, x[:, 0], axis=0),
        lambda xp, y, x: xp.trapezoid(y[:, :1]),
        lambda xp, y, x: xp.trapezoid(y[:, :0]),
    ]
    assert_same_programs(programs, numbered(3, 4, dtype="float32"), numbered(4, 3).T * 0.5)
    assert_all_match([("no wrapping", bz.trapezoid(np.uint8([200, 200])), np.float32(200))])


@pytest.mark.parametrize(
    "function",
    [
        lambda a, v: bz.convolve(a, v),
        lambda a, v: bz.correlate(v, a, "same"),
        lambda a, v: bz.sliding_window_view(a, 3) * v,
        lambda a, v: bz.gradient(a[:3], v + np.arange(3.0), edge_order=2) + bz.trapezoid(a[2:], v),
    ],
)
def test_derivatives(function):
    check_differences(function, (5,), (3,))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: bz.sliding_window_view(x, 4, 1), ValueError, "0 to 3 elements, got 4"),
        (lambda x: bz.sliding_window_view(x, -1, 1), ValueError, "got -1"),
        (lambda x: bz.sliding_window_view(x, 2), ValueError, "one length for each"),
        (lambda x: bz.sliding_window_view(x, 1, 2), bz.AxisError, "axis 2"),
        (lambda x: bz.convolve(x, [1]), ValueError, "convolve: needs 1-d"),
        (lambda x: bz.correlate(x[0], []), ValueError, "not empty"),
        (lambda x: bz.convolve(x[0], [1], "wrap"), ValueError, "the mode must be"),
        (lambda x: bz.gradient(x, edge_order=2), ValueError, "at least 3 samples along axis 0"),
        (lambda x: bz.gradient(x, edge_order=3), ValueError, "1 or 2"),
        (lambda x: bz.gradient(x, [1, 2]), TypeError, "as many spacings"),
        (lambda x: bz.gradient(x, [1, 2], axis=1), ValueError, "needs 3 coordinates"),
        (lambda x: bz.trapezoid(x, [1, 2]), ValueError, "needs 3 coordinates"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(bz.ones((2, 3)))
