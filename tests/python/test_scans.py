"""Cumulative sums and products, nonzero and roll."""

import numpy as np
import pytest
from comparing import (
    NUMPY_DTYPES,
    assert_all_match,
    assert_matches,
    assert_same_programs,
    edge_values,
    numbered,
)
from measuring import growth, normal

import brazen as bz

any_device = pytest.mark.any_device
SHAPES = [(0,), (1,), (63,), (4097,), (300_007,), (3, 0), (1031, 3), (3, 70_001), (5, 67, 130)]


@any_device
def test_long_and_ragged_scans():
    def cases(shape):
        host = 2 * numbered(*shape, dtype="int64") + 1
        for axis in range(len(shape)):
            yield (shape, axis), bz.cumsum(host, axis), np.cumsum(host, axis)
            yield (shape, axis), bz.cumprod(host, axis), np.cumprod(host, axis)

    assert_all_match(case for shape in SHAPES for case in cases(shape))


def test_scans_of_every_dtype():
    def cases(dtype):
        host = np.array([1, 3, 2, 100, 100, 0, 1]).astype(dtype)
        wide = "float32" if dtype == "float16" else None
        yield dtype, bz.cumsum(host), np.cumsum(host, dtype=wide)
        yield dtype, bz.cumprod(host), np.cumprod(host, dtype=wide)

    assert_all_match(case for dtype in NUMPY_DTYPES for case in cases(dtype))


def test_the_options_of_a_scan():
    programs = [
        lambda xp, x: xp.cumsum(x.T),
        lambda xp, x: x[::-1].cumsum(-2),
        lambda xp, x: x.cumprod(1, dtype="int8"),
        lambda xp, x: xp.cumsum(x[0, 0]),
        lambda xp, x: xp.cumulative_sum(x[0], dtype="float64"),
        lambda xp, x: xp.cumulative_sum(x, axis=0, include_initial=True),
        lambda xp, x: xp.cumulative_prod(x, axis=1, include_initial=True),
        lambda xp, x: xp.cumulative_prod(x[:0], axis=0, include_initial=True),
    ]
    assert_same_programs(programs, numbered(3, 4))
    with pytest.raises(ValueError, match="axis"):
        bz.cumulative_sum(bz.ones((2, 2)))
    with pytest.raises(np.exceptions.AxisError):
        bz.cumsum(bz.ones(2), 1)


@any_device
def test_special_values_spread_only_forwards():
    host = np.array([[-0.0, -0.0, 1, np.inf, 2, -np.inf, 3], [2, -1, 0, 5, np.nan, 1, 1]], "f4")
    assert_same_programs([lambda xp, x: x.cumsum(1), lambda xp, x: x.cumprod(1)], host)


@any_device
def test_a_float_scan_does_not_depend_on_the_layout():
    host = normal(3, 70_001)
    along_rows = bz.cumsum(host, 1).numpy()
    assert_matches(bz.cumsum(np.ascontiguousarray(host.T), 0), along_rows.T)
    np.testing.assert_allclose(along_rows, np.cumsum(host, 1, float), atol=0.01)


@any_device
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 1])
def test_long_and_ragged_nonzero(share):
    for shape in SHAPES:
        mask = np.random.default_rng(0).random(shape) < share
        assert_all_match(zip([shape] * len(shape), bz.nonzero(mask), mask.nonzero(), strict=True))


def test_nonzero_of_every_dtype():
    hosts = {dtype: edge_values(dtype) for dtype in NUMPY_DTYPES}
    assert_all_match((name, bz.nonzero(x)[0], x.nonzero()[0]) for name, x in hosts.items())
    with pytest.raises(ValueError, match="nonzero"):
        bz.nonzero(bz.ones(()))


def test_roll():
    programs = [
        lambda xp, x: xp.roll(x, 7),
        lambda xp, x: xp.roll(x, -1, 0),
        lambda xp, x: xp.roll(x, 5, -1),
        lambda xp, x: xp.roll(x, 2**40 + 1, 1),
        lambda xp, x: xp.roll(x, (1, -2), (0, 2)),
        lambda xp, x: xp.roll(x, 1, (0, 1)),
        lambda xp, x: xp.roll(x, (1, 2), 2),
        lambda xp, x: xp.roll(x, (1, 2), (1, 1)),
        lambda xp, x: xp.roll(x.T[::-1], 1, 0),
        lambda xp, x: xp.roll(x[:0], 1, 0),
        lambda xp, x: xp.roll(x[0, 0, 0], 1),
    ]
    assert_same_programs(programs, numbered(3, 4, 5))
    with pytest.raises(ValueError, match="roll"):
        bz.roll(bz.ones((2, 2)), (1, 2, 3), (0, 1))


@any_device
def test_rolls_fuse_with_their_neighbours():
    def laplacian(xp, x):
        return sum(xp.roll(x, shift, axis) for shift in (1, -1) for axis in (0, 1)) - 4 * x

    host = normal(70, 90)
    x = bz.asarray(host).sync()
    with growth() as grown:
        result = laplacian(bz, x).sync()
    assert grown["kernels_launched"] == 1
    assert_matches(result, laplacian(np, host))
