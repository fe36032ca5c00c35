"""Searches, sets, histograms and interpolation."""

import numpy as np
import pytest
from comparing import NUMPY_DTYPES, assert_matches, edge_values, numbered
from differences import check_differences

import brazen as bz


def drawn(dtype, *shape, seed=0):
    return np.random.default_rng(seed).choice(edge_values(dtype), shape)


def normal(*shape, dtype="float64", seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def assert_each_matches(results, expected, ulps=0):
    for result, wanted in zip(results, expected, strict=True):
        assert_matches(result, wanted, ulps)


def check_searches(among, queries):
    ordered, x = np.sort(among), bz.asarray(queries)
    for side in ("left", "right"):
        result = bz.searchsorted(bz.asarray(ordered), x, side=side)
        assert_matches(result, np.searchsorted(ordered, queries, side))
    assert_matches(bz.isin(x, bz.asarray(among)), np.isin(queries, among))


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_searches_of_every_dtype(dtype):
    for length, shape in [(0, (3,)), (1, (20,)), (6, (4, 9)), (9000, (5,)), (9, (40_000,))]:
        check_searches(drawn(dtype, length), drawn(dtype, *shape, seed=1))


@pytest.mark.any_device
def test_searches_on_any_device():
    for length in (0, 8, 2500):
        check_searches(drawn("float32", length), drawn("float32", 300, seed=1))
    check_searches(numbered(500, dtype="int64")[:200], numbered(30, 20, dtype="int64") - 50)


def test_queries_that_are_close_together():
    check_searches(numbered(300) // 2, np.arange(-700, 5000, dtype="int32") // 30)
    check_searches(normal(40_000), np.sort(normal(3000, seed=1)))


def test_an_array_that_is_not_sorted_gives_places_in_range():
    places = bz.searchsorted(normal(100), np.sort(normal(5000, seed=1))).numpy()
    assert 0 <= places.min() <= places.max() <= 100


def test_unlike_dtypes_and_scalars_compare_exactly():
    x = bz.asarray([2**24, 2**24 + 1, 2**24 + 2])
    assert bz.searchsorted(x, 2**24 + 0.5).item() == 1
    assert x.searchsorted([2**24 + 1.5]).tolist() == [2]
    assert bz.isin(x, bz.asarray([2.0**24], "float32")).tolist() == [True, False, False]
    small = bz.asarray([0, 255], "uint8")
    assert [bz.searchsorted(small, each).item() for each in (-1, 255, 256)] == [0, 1, 2]
    assert bz.isin(bz.asarray([2**63 - 1]), 2**63).tolist() == [False]
    signed = bz.asarray([-1, 2**62 + 1, 5])
    unsigned = bz.asarray(np.array([2**64 - 1, 2**62, 5], "uint64"))
    assert bz.isin(signed, unsigned).tolist() == [False, False, True]
    assert bz.isin(unsigned, signed, invert=True).tolist() == [True, True, False]
    assert bz.isin(5, signed).item() is True


def test_a_sorter():
    values = numbered(9)
    result = bz.searchsorted(bz.asarray(values), [4, 20], side="right", sorter=values.argsort())
    assert result.tolist() == [5, 9]


def test_digitize():
    values = np.array([[-1, 0, 0.5, 1], [2, 4, 5, np.nan]])
    for edges in ([0, 1, 1, 4], [4.0, 1, 0], [1.0], [], [0, 1, np.nan]):
        for right in (False, True):
            expected = np.digitize(values, edges, right)
            assert_matches(bz.digitize(bz.asarray(values), edges, right), expected)


def check_sets(values):
    x, expected = bz.asarray(values), np.unique(values, True, True, True, equal_nan=False)
    result = bz.unique_all(x)
    assert result._fields == ("values", "indices", "inverse_indices", "counts")
    assert_each_matches(result, expected)
    assert_matches(bz.unique_values(x), expected[0])
    assert_each_matches(bz.unique_counts(x), (expected[0], expected[3]))
    assert_each_matches(bz.unique_inverse(x), (expected[0], expected[2]))
    assert_each_matches(bz.unique(x, True, True, True), np.unique(values, True, True, True))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32"])
def test_sets(dtype):
    for shape in [(), (0, 2), (5, 30)]:
        check_sets(np.asarray(drawn(dtype, *shape)))


@pytest.mark.any_device
def test_sets_on_any_device():
    check_sets(drawn("float64", 2100))


def test_complex_sets():
    values = (numbered(40) % 3 + 1j * (numbered(40) % 4)).astype("complex64")
    values[[3, 9]] = complex(0, np.nan), complex(np.nan, 1)
    x = bz.asarray(values)
    expected = np.unique(values, True, True, True, equal_nan=False)
    for result, wanted in zip(bz.unique_all(x), expected, strict=True):
        np.testing.assert_array_equal(np.asarray(result), wanted, strict=True)
    assert bz.unique(x, return_counts=True)[1].tolist()[-2:] == [expected[3][-3], 2]
    assert_matches(bz.isin(x.reshape(4, 10), x[:5]), np.isin(values.reshape(4, 10), values[:5]))


def test_distinct_slices():
    values = numbered(30, 2, 2) % 2
    for axis in (0, 1, -1):
        expected = np.unique(values, True, True, True, axis)
        assert_each_matches(bz.unique(bz.asarray(values), True, True, True, axis), expected)
    for shape in [(0, 2), (3, 0)]:
        assert (
            bz.zeros(shape).unique(axis=0).sync().shape == np.unique(np.zeros(shape), axis=0).shape
        )


@pytest.mark.any_device
def test_bincount():
    values, weights = numbered(20_000) % 3000 * 2, normal(20_000, dtype="float32")
    x = bz.asarray(values)
    assert_matches(bz.bincount(x), np.bincount(values))
    assert_matches(bz.bincount(x[:300], weights[:300]), np.bincount(values[:300], weights[:300]))
    assert_matches(bz.bincount([], minlength=2), np.zeros(2, "int64"))


def test_bincount_of_other_dtypes_and_many_elements():
    for dtype in ("bool", "uint8", "int64", "uint64"):
        values = (numbered(300_000) % 11).astype(dtype)
        expected = np.bincount(values.astype("int64"), minlength=5)
        assert_matches(bz.bincount(bz.asarray(values), minlength=5), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_histograms(dtype):
    values = normal(50, 40, dtype=dtype).round(1)  # Many lie on an edge.
    for keywords in [
        {},
        {"bins": 20, "range": (-1, 1)},
        {"bins": np.array([-np.inf, -0.3, 0, 0, 0.7]), "weights": normal(50, 40, seed=1)},
        {"bins": "sturges"},
    ]:
        expected = np.histogram(values, **keywords)
        counts, edges = bz.histogram(bz.asarray(values), **keywords)
        assert_matches(edges, expected[1])
        np.testing.assert_allclose(counts.numpy(), expected[0], rtol=1e-12, strict=True)
    density, _ = bz.histogram(bz.asarray(values), 7, density=True)
    np.testing.assert_allclose(density.numpy(), np.histogram(values, 7, density=True)[0], 1e-6)


def test_histograms_of_integers_and_of_little():
    large = np.array([0, 1, 1, 4]) + 2**60
    assert bz.histogram(bz.asarray(large), bz.asarray(large[[0, 1, 3]]))[0].tolist() == [1, 3]
    assert bz.histogram([0.5, np.nan, 1, 2], 2, (0, 1))[0].tolist() == [0, 2]
    with bz.flag_scope(default_float="float64"):
        for values in (np.zeros(0), np.full(3, 2.0), numbered(100) * 3**15):
            assert_each_matches(bz.histogram(bz.asarray(values), 4), np.histogram(values, 4))


@pytest.mark.any_device
def test_interp():
    points, heights = np.sort(normal(30)), normal(30, seed=1)
    at = np.concat([normal(99, seed=2) * 2, points, [np.nan, np.inf, -np.inf]]).reshape(4, -1)
    assert_matches(bz.interp(bz.asarray(at), points, heights), np.interp(at, points, heights), 4)


@pytest.mark.any_device
def test_interp_at_the_edges():
    at = np.array([-1, 0, 0.25, 1, 1.5, 2, 3, 7])
    for points, heights, keywords in [
        ([0, 1, 2], [3, 5, 0.1], {"left": -1, "right": 0.1}),
        ([1], [0.1], {"right": 2}),
        ([0, 1, 1, 2], [0, 1, 5, 6], {}),
        ([0, 1, 2, 3], [np.inf, 1, -np.inf, -np.inf], {}),
        ([-np.inf, 1, np.inf], [0, 1, 2], {}),
        ([5, -1, 2], [1, 2, 4], {"period": -4}),
        ([0, 2], [1j, 2], {}),
    ]:
        result = bz.interp(bz.asarray(at), points, heights, **keywords)
        expected = np.interp(at, points, heights, **keywords)
        np.testing.assert_allclose(result.numpy(), expected, rtol=1e-15, strict=True)
    assert bz.interp(0.1, [0, 1], [0, 1]).item() == 0.1


def test_gradients():
    check_differences(lambda weights: bz.bincount([2, 0, 2, 3], weights), (4,))
    check_differences(
        lambda x, points, heights: bz.interp(9 * x - 2, points + bz.arange(4), heights),
        (9,),
        (4,),
        (4,),
    )
    x = bz.asarray([0.0, 1, 2], "float64")
    assert bz.grad(bz.interp(x, [0, 1, 2], [0, 3, 8]), x).tolist() == [3, 5, 0]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: bz.searchsorted([[1]], 1), ValueError, "must have one axis"),
        (lambda: bz.searchsorted([1], 1, side="up"), ValueError, "side must be"),
        (lambda: bz.searchsorted([1], 1j), TypeError, "has no order"),
        (lambda: bz.searchsorted([1, 2], 1, sorter=[0]), ValueError, "the sorter has shape"),
        (lambda: bz.searchsorted([1, 2], 1, sorter=[0, 2]), IndexError, "out of range"),
        (lambda: bz.digitize([1], [0, 2, 1]), ValueError, "ascend or descend"),
        (lambda: bz.unique([1], axis=1), bz.AxisError, "unique: "),
        (lambda: bz.bincount([1, -2]), ValueError, "cannot be negative, got -2"),
        (lambda: bz.bincount([0.5]), TypeError, "must hold integers"),
        (lambda: bz.bincount([2**63 - 1]), ValueError, "that many bins"),
        (lambda: bz.bincount([1, 2], [1.0]), ValueError, "the weights have shape"),
        (lambda: bz.histogram([1, np.nan]), ValueError, "must be finite"),
        (lambda: bz.histogram([1], 0), ValueError, "must be positive"),
        (lambda: bz.histogram([1], 2**62), ValueError, "histogram|too large"),
        (lambda: bz.histogram([1], [2, 1]), ValueError, "must ascend"),
        (lambda: bz.histogram([1], 2, (1, 0)), ValueError, "must be finite and ascend"),
        (lambda: bz.histogram(bz.asarray([1e8, 1e8 + 8])), ValueError, "cannot tell 10 bins"),
        (lambda: bz.interp(1, [], []), ValueError, "nonzero length"),
        (lambda: bz.interp(1, [1, 2], [1]), ValueError, "same, nonzero length"),
        (lambda: bz.interp(1, [1], [1], period=0), ValueError, "the period"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()
