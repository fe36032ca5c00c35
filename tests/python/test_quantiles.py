"""median, quantile and percentile, and those that skip NaN."""

import numpy as np
import pytest
from comparing import assert_matches, assert_same_programs, numbered
from differences import check_differences

import brazen as bz

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN slice")

PICKING = ("lower", "higher", "nearest", "inverted_cdf", "closest_observation")
BLENDING = (
    "linear",
    "midpoint",
    "averaged_inverted_cdf",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
)


def sample(*shape, holes=0.0, dtype="float64"):
    generator = np.random.default_rng(0)
    values = generator.uniform(1, 2, shape).astype(dtype)
    values[generator.random(shape) < holes] = np.nan
    return values


@pytest.mark.parametrize("method", PICKING + BLENDING)
def test_methods(method):
    q = np.arange(41) / 40
    values = sample(30, 10, holes=0.2)
    values[0], values[1, 1:] = np.nan, np.nan
    assert_same_programs(
        [
            lambda xp, x: xp.quantile(x, q, axis=1, method=method),
            lambda xp, x: xp.nanpercentile(x, 100 * q, axis=1, method=method),
        ],
        values,
    )


def test_axes_and_shapes():
    assert_same_programs(
        [
            lambda xp, x: xp.median(x),
            lambda xp, x: xp.median(x, axis=0, keepdims=True),
            lambda xp, x: xp.nanmedian(x, (0, 2)),
            lambda xp, x: xp.nanmedian(x[:1], (1, 2)),
            lambda xp, x: xp.median(x[0, 0, 0]),
            lambda xp, x: xp.percentile(x, 10, axis=-1),
            lambda xp, x: xp.quantile(x, [[0.1, 0.2], [1, 0]], axis=(2, 1), keepdims=True),
            lambda xp, x: xp.nanquantile(x, [0.3, 0.9]),
            lambda xp, x: xp.quantile(x, [], axis=1),
        ],
        sample(3, 4, 5, holes=0.04),
    )


@pytest.mark.any_device
def test_on_any_device():
    assert_same_programs(
        [
            lambda xp, x: xp.median(x[:, :9], axis=1),
            lambda xp, x: xp.nanquantile(x, [0.9, 0.1], axis=1),
        ],
        sample(4, 2100, holes=0.05),
    )


@pytest.mark.parametrize("shape", [(200_001,), (300, 700)])
def test_rows_that_are_selected_from_and_not_sorted(shape):
    q = [0.99, 0, 0.5, 0.25]
    assert_same_programs(
        [lambda xp, x: xp.median(x, -1), lambda xp, x: xp.quantile(x, q, -1)], sample(*shape)
    )
    assert_same_programs([lambda xp, x: xp.nanquantile(x, q, -1)], sample(*shape, holes=0.3))


def test_dtypes():
    for dtype in ("float16", "float32"):
        values = sample(10, dtype=dtype)
        assert_matches(bz.asarray(values).median(), np.median(values))
        expected = np.quantile(values.astype("float64"), 0.3).astype(dtype)
        assert_matches(bz.asarray(values).quantile(0.3), expected, ulps=1)
    assert bz.median(bz.ones(4, "bfloat16")).dtype == "bfloat16"
    assert_matches(bz.median(bz.asarray([-128, 127], "int8")), np.float32(-0.5))
    assert_matches(bz.nanmedian([True, False]), np.float32(0.5))
    large = bz.asarray(numbered(5, dtype="int64") + 2**60)
    assert_matches(bz.quantile(large, 0.5, method="lower"), np.int64(2**60 + 2))


def test_infinities_and_the_largest_numbers():
    top = np.finfo("float32").max.item()
    assert bz.median([top, top]).item() == top
    assert bz.quantile([-top, top], [0, 0.5, 1]).tolist() == [-top, 0, top]
    assert bz.quantile([1, np.inf], [0, 0.2, 1]).tolist() == [1, np.inf, np.inf]
    assert np.isnan(bz.median([-np.inf, np.inf]).item())


def test_no_elements():
    assert_matches(bz.median(bz.zeros((2, 0)), 1), np.full(2, np.nan, "float32"))
    assert_matches(bz.nanquantile(bz.zeros(0, "int8"), 0.5), np.float32(np.nan))
    assert_matches(bz.nanmedian(bz.zeros((2, 0)), 0), np.zeros(0, "float32"))


def test_gradients():
    check_differences(lambda x: bz.median(x, 0), (4, 3))
    check_differences(lambda x, q: bz.quantile(x, q, 1), (2, 5), (3,))
    x = bz.asarray([[4, np.nan, 1, 2], [3, 1, np.nan, np.nan]])
    assert bz.grad(bz.nanmedian(x, 1), x).tolist() == [[0, 0, 0, 1], [0.5, 0.5, 0, 0]]
    half = bz.asarray([3, 1, 2], "float16")
    assert bz.grad(bz.median(half), half).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: bz.quantile([1], 1.5), ValueError, "q must be from 0 to 1, got 1.5"),
        (lambda: bz.nanpercentile([1], [5, np.nan]), ValueError, "from 0 to 100, got nan"),
        (lambda: bz.quantile([1], 1, method="best"), ValueError, "no method 'best'"),
        (lambda: bz.median([1j]), TypeError, "median: complex64 has no order"),
        (lambda: bz.median([1], 1), bz.AxisError, "median: "),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()
