"""Reductions that leave NaN out, weighted means and covariances."""

import numpy as np
import pytest
from comparing import assert_matches, assert_same_programs, numbered
from differences import check_differences

import brazen as bz

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, for slices of NaN

REDUCTIONS = ("nansum", "nanprod", "nanmean", "nanvar", "nanstd", "nanmax", "nanmin")
HOLES = np.array([[1, 1, 1, 1, 1], [1, 0, 1, 1, 1], [0, 1, 0, 0, 1]], bool)


def with_holes(dtype):
    """The first row is all NaN, and the second has one number."""
    return np.where(HOLES, np.nan, numbered(3, 5) / 4 - 1).astype(dtype)


def calls(names, *arguments, **keywords):
    return [lambda xp, x, n=name: getattr(xp, n)(x, *arguments, **keywords) for name in names]


@pytest.mark.any_device
def test_reductions_leave_nan_out():
    assert_same_programs(calls(REDUCTIONS, 1), with_holes("float32"), ulps=4)


def test_axes_corrections_and_dtypes():
    programs = [
        *calls((*REDUCTIONS, "nanargmax", "nanargmin", "nancumsum")),
        *calls(REDUCTIONS, (0,), keepdims=True),
        *calls(("nanvar", "nanstd"), -1, ddof=1),
        *calls(("nansum", "nancumsum", "nancumprod"), 1, dtype="float32"),
    ]
    assert_same_programs(programs, with_holes("float64"), ulps=4)


def test_integers_half_types_and_complex_numbers():
    exact = ("nansum", "nanmax", "nanmin", "nanargmax", "nancumsum", "ptp")
    assert_same_programs(calls(exact, 1), numbered(3, 4, dtype="int8"))
    assert_matches(bz.nanvar([1, 2]), np.float32(0.25))
    half = bz.asarray(np.float16([60000, np.nan, 60000]))
    assert_matches(half.nanmean(), np.float32(60000))
    assert_matches(half.nanmax(), np.float16(60000))
    z = np.array([1 + 2j, complex(3, np.nan), -1j])
    for name in REDUCTIONS[:5]:
        np.testing.assert_allclose(getattr(bz, name)(z), getattr(np, name)(z), rtol=1e-15)


def test_empty_axes():
    assert_same_programs(calls(REDUCTIONS[:5], 1), np.zeros((2, 0)))
    for function in (bz.nanmax, bz.nanargmin, bz.ptp):
        with pytest.raises(ValueError, match="empty axis"):
            function(bz.zeros(0))


def test_an_infinity_is_not_mistaken_for_nan():
    x = bz.asarray([[np.nan, -np.inf, -np.inf], [np.nan, np.inf, 2]])
    assert x.nanmax(1).tolist() == [-np.inf, np.inf]
    assert x.nanargmax(1).tolist() == [1, 1]
    assert (-x).nanargmin(1, keepdims=True).tolist() == [[1], [1]]
    with pytest.raises(ValueError, match="nanargmax: a slice has only NaN"):
        x.nanargmax(0)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_nan_gets_no_gradient_and_spoils_no_other(name):
    x = bz.asarray(with_holes("float64"))
    gradient = bz.grad(getattr(bz, name)(x, 1), x).numpy()
    assert not gradient[HOLES].any()
    assert np.isfinite(gradient).all()
    check_differences(lambda x: getattr(bz, name)(bz.where(HOLES[2], np.nan, x)), (5,))


def test_average():
    programs = [
        lambda xp, x, w: xp.average(x, (0, 2)),
        lambda xp, x, w: xp.average(x, weights=x + 1),
        lambda xp, x, w: xp.average(x, 0, w[0], keepdims=True),
        lambda xp, x, w: xp.average(x, (2, 0), w),
        lambda xp, x, w: xp.average(x, (2, 0), w, True)[1],
        lambda xp, x, w: xp.average(x, 1, returned=True)[1],
    ]
    assert_same_programs(programs, numbered(2, 3, 4, dtype="float64"), numbered(4, 2) + 1.0, ulps=4)
    assert_matches(bz.asarray(np.int8([100, 50])).average(0, np.int8([100, 100])), np.float32(75))


def test_covariances():
    values = np.random.default_rng(0).normal(1e3, 1, (3, 6))
    counts, weights = np.array([1, 2, 0, 3, 1, 1]), np.linspace(0.5, 2, 6)
    z = values + 1j * values[::-1, ::-1]
    for program in [
        lambda xp: xp.cov(values),
        lambda xp: xp.cov(values.astype("float32"), rowvar=False, bias=True),
        lambda xp: xp.cov(counts),
        lambda xp: xp.cov(values[0], values[1:], ddof=2),
        lambda xp: xp.cov(values, fweights=counts),
        lambda xp: xp.cov(z, None, True, False, None, counts, weights),
        lambda xp: xp.cov(values[:, :1]),
        lambda xp: xp.cov(values[:0]),
        lambda xp: xp.corrcoef(values.T, weights, False),
        lambda xp: xp.corrcoef(z),
        lambda xp: xp.corrcoef(weights),
        lambda xp: xp.corrcoef(weights, np.ones(6)),
    ]:
        np.testing.assert_allclose(program(bz).numpy(), program(np), 1e-11, strict=True)
    assert bz.cov(values, dtype="float32").dtype == bz.float32
    assert bz.abs(bz.corrcoef(weights * np.arange(1, 30)[:, None] / 7)).max() == 1


def test_derivatives_of_weighted_statistics():
    check_differences(lambda x, w: bz.average(x, 1, w), (2, 4), (4,))
    check_differences(lambda x, w: bz.cov(x, aweights=w) + bz.corrcoef(x)[0, 1], (2, 4), (4,))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: bz.average(x, weights=[1, 2, 3]), TypeError, "need an axis"),
        (lambda x: bz.average(x, 0, [1, 2, 3]), ValueError, r"\(2, 3\) or \(2,\), got \(3,\)"),
        (lambda x: bz.cov(x[None]), ValueError, "cov: needs at most 2 axes"),
        (lambda x: bz.cov(x, fweights=[1, 2]), ValueError, "3 observations need as many fweights"),
        (lambda x: bz.cov(x, fweights=[1, 2, 0.5]), TypeError, "must be integers"),
        (lambda x: bz.cov(x, aweights=[1, 2, -1]), ValueError, "aweights cannot be negative"),
        (lambda x: bz.corrcoef(x, dtype="int32"), TypeError, "inexact"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(bz.ones((2, 3)))
