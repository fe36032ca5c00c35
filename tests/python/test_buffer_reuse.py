"""A kernel writes over an input only when nothing can ever read that again."""

import numpy as np
import pytest
from measuring import growth, normal

import brazen as bz

pytestmark = pytest.mark.any_device

COUNT = 50_000
BYTES = 4 * COUNT


def arrays(count: int) -> tuple[list[np.ndarray], list[bz.Array]]:
    values = [normal(COUNT, seed=seed) for seed in range(count)]
    return values, [bz.array(each).sync() for each in values]


def test_several_arrays_are_updated_in_place_by_one_kernel() -> None:
    (w, m, v, g), (weight, mean, square, gradient) = arrays(4)
    with bz.no_grad(), growth() as grown:
        mean.update(mean * 0.5 + gradient)
        square.update(square * square + gradient * gradient)
        weight.update(weight - mean / square)
        bz.sync(weight, mean, square)
    assert grown["kernels_launched"] == 1
    assert grown["peak_bytes"] < BYTES
    m, v = m * 0.5 + g, v * v + g * g
    for array, expected in [(mean, m), (square, v), (weight, w - m / v), (gradient, g)]:
        np.testing.assert_array_equal(array, expected)


def test_results_that_each_read_both_old_values() -> None:
    (a, b), (x, y) = arrays(2)
    with bz.no_grad():
        for _ in range(3):
            x, y = x + y, x * y - x
            a, b = a + b, a * b - a
            bz.sync(x, y)
    np.testing.assert_array_equal([x, y], [a, b])


@pytest.mark.parametrize("keep", [lambda x: x * 2, lambda x: x.detach(), np.asarray])
def test_what_still_has_the_old_values_keeps_them(keep) -> None:
    (a,), (x,) = arrays(1)
    with bz.no_grad():
        kept = keep(x)
        x += 1
        x.sync()
    np.testing.assert_array_equal(kept, keep(bz.array(a)))


def test_a_named_step_of_the_expression_keeps_the_old_values() -> None:
    (a,), (x,) = arrays(1)
    with bz.no_grad():
        half = x * 0.5
        x = (half + 1).sync()
    np.testing.assert_array_equal(half, a * 0.5)


def test_history_keeps_the_old_values() -> None:
    (a, _), (x, w) = arrays(2)
    loss = (x * w).sum().sync()
    with bz.no_grad():
        x += 1
        x.sync()
    np.testing.assert_array_equal(bz.grad(loss, w), a)

    x = bz.array(a).sync()
    x = (x * w).sync()
    np.testing.assert_array_equal(bz.grad(x, w), a)


def test_a_failure_later_in_the_plan_neither_loses_nor_repeats_the_update() -> None:
    (a,), (x,) = arrays(1)
    with bz.no_grad():
        x += 1
        taken = bz.ones(5)[(x.sum() * 0 + bz.asarray([9.0, 1.0])).astype("int64")]
        with pytest.raises(IndexError):
            bz.sync(x, taken)
    np.testing.assert_array_equal(x, a + 1)


def test_a_product_is_kept_for_an_array_that_stays_pending() -> None:
    a, b = normal(40, 300), normal(300, 50, seed=1)
    with bz.no_grad():
        scores = bz.asarray(a) @ bz.asarray(b) + 1
        scores.sum().sync()
        assert [kernel.schedule for kernel in bz.explain(scores).kernels] == ["map"]
    np.testing.assert_allclose(scores, a @ b + 1, atol=1e-4)
