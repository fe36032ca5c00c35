"""Large values that the fuser stores though they are cheap to compute."""

import numpy as np
import pytest
from measuring import normal

import brazen as bz


def reasons(*arrays: bz.Array) -> str:
    return " ".join(merge.reason for merge in bz.explain(*arrays).refused_merges)


def test_a_reduction_across_a_broadcast_reads_a_stored_copy() -> None:
    small, large = normal(90, 14, 14), normal(90, 28, 28, seed=1)

    def program(xp, x, y):
        doubled = xp.broadcast_to(x[:, :, None, :, None], (90, 14, 2, 14, 2)).reshape(y.shape)
        return (doubled * y).reshape(90, -1).sum(axis=1)

    total = program(bz, bz.asarray(small), bz.asarray(large))
    assert "an address for each" in reasons(total)
    np.testing.assert_allclose(total, program(np, small, large), atol=1e-4)


def test_a_reduction_across_whole_axes_is_one_kernel() -> None:
    x, scale = bz.asarray(normal(90, 28, 28)), bz.asarray(normal(90, 1, 1))
    assert len(bz.explain((x * scale).reshape(90, -1).sum(axis=1)).kernels) == 1


def test_a_sum_of_many_arrays_is_stored_for_several_kernels() -> None:
    terms = [normal(300, 301, seed=seed) for seed in range(4)]

    def program(a, b, c, d):
        total = a + b + c + d
        return total.sum(axis=0), total.max(axis=1)

    results = program(*map(bz.asarray, terms))
    assert "several kernels would each read" in reasons(*results)
    bz.sync(*results)
    for result, expected in zip(results, program(*terms), strict=True):
        np.testing.assert_allclose(result, expected, atol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_every_other_element_of_rows_of_any_length(dtype: str) -> None:
    for length in range(1, 35):
        values = (normal(2 * length - 1) * 100).astype(dtype)
        np.testing.assert_array_equal(bz.asarray(values)[::2] * 2, values[::2] * 2)
