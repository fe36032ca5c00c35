"""Inputs for products, and what NumPy makes of them in a wide dtype."""

import itertools

import numpy as np

import brazen as bz


def sample(shape, dtype="float32", seed=0):
    """Signed floats, or integers over their whole range, as brazen's array and its wide values."""
    generator = np.random.default_rng([seed, *shape])
    if "float" in dtype:
        x = bz.asarray(generator.uniform(-1, 1, shape)).astype(dtype).sync()
        return x, x.numpy().astype(np.float64)
    limits = np.iinfo(dtype)
    values = generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return bz.asarray(values), values.astype(np.int64)


def assert_close(actual, expected, depth, dtype):
    """Exact for integers. Floats may err as a sum of `depth` terms does, and by one rounding."""
    assert (actual.shape, actual.dtype) == (expected.shape, dtype)
    if "float" not in dtype:
        np.testing.assert_array_equal(actual.numpy(), expected.astype(dtype))
        return
    summing = np.finfo("float64" if dtype == "float64" else "float32").eps
    atol = 2 * float(summing) * max(depth, 1)
    np.testing.assert_allclose(actual.numpy(), expected, rtol=bz.finfo(dtype).eps, atol=atol)


def convolved(x, w, stride=1, padding=0, dilation=1, groups=1):
    """With channels first, one tap at a time."""
    rank = x.ndim - 2
    stride, padding, dilation = (np.broadcast_to(v, rank) for v in (stride, padding, dilation))
    x = np.pad(x, [(0, 0), (0, 0), *((each, each) for each in padding)])
    extents = (np.array(x.shape[2:]) - (np.array(w.shape[2:]) - 1) * dilation - 1) // stride + 1
    total = 0
    for tap in itertools.product(*map(range, w.shape[2:])):
        starts = tap * dilation
        window = x[(..., *map(slice, starts, starts + (extents - 1) * stride + 1, stride))]
        pixels = window.reshape(len(x), groups, w.shape[1], -1)
        total = total + w[(..., *tap)].reshape(groups, -1, w.shape[1]) @ pixels
    return total.reshape(len(x), len(w), *extents)


def transposed(x, w, stride=1, padding=0, output_padding=0, groups=1, dilation=1):
    """Each tap adds its products at every position that a convolution would read."""
    rank = x.ndim - 2
    stride, padding, dilation = (np.broadcast_to(v, rank) for v in (stride, padding, dilation))
    spread = (np.array(x.shape[2:]) - 1) * stride + 1
    extents = spread + (np.array(w.shape[2:]) - 1) * dilation + output_padding
    total = np.zeros((len(x), groups * w.shape[1], *extents), x.dtype)
    for tap in itertools.product(*map(range, w.shape[2:])):
        weights = w[(..., *tap)].reshape(groups, -1, w.shape[1]).mT
        term = weights @ x.reshape(len(x), groups, len(w) // groups, -1)
        window = (..., *map(slice, tap * dilation, tap * dilation + spread, stride))
        total[window] += term.reshape(len(x), -1, *x.shape[2:])
    return total[(..., *map(slice, padding, extents - padding))]
