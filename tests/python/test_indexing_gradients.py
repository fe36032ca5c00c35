"""Gradients of indexing, writes and scans."""

import numpy as np
import pytest
from comparing import assert_matches
from differences import check_differences
from measuring import normal

import brazen as bz

any_device = pytest.mark.any_device
INDEX = np.array([[3, 0, 3], [1, 1, -2]])


def assigned(x, key, values):
    x = x.copy()
    x[key] = values
    return x


def added(x, key, values):
    x = x.copy()
    bz.add_at(x, key, values)
    return x


def put_along(x, y):
    x = x.copy()
    bz.put_along_axis(x[:2], INDEX, y[:3], 1)
    return x


def through_views(x, y):
    x = x * x
    column = x.T[1]
    column *= y[1:]
    x.reshape(-1)[::5] += column
    return x * column[:, None]


def masked(x, y):
    x = x.copy()
    x[x > 0.5] = bz.log(x[x > 0.5] - 0.45) * y[0]
    return x


FUNCTIONS = {
    "take": lambda x, y: bz.take(x, INDEX, 1) * y[INDEX],
    "index arrays": lambda x, y: x[[[0], [2]], INDEX] + bz.gather(x, 1, INDEX),
    "along an axis": lambda x, y: bz.take_along_axis(x, INDEX[:1], 1),
    "mask": lambda x, y: x[x > 0.5] * y[0],
    "roll": lambda x, y: bz.roll(x, (1, -2), (0, 1)) * bz.roll(y, 1),
    "cumsum": lambda x, y: x.cumsum(0) * bz.cumulative_sum(y[1:], include_initial=True),
    "cumprod": lambda x, y: x.cumprod(0) + y.cumprod(),
    "select": lambda x, y: assigned(x, np.s_[1:], y),
    "put": lambda x, y: assigned(x, np.s_[::-2, 1], y[:2]),
    "duplicates": lambda x, y: assigned(x, [2, 0, 2], x * y),
    "add_at": lambda x, y: added(x, [2, 0, 2], y),
    "scatter": lambda x, y: bz.scatter(x, 1, INDEX, x * y) * bz.scatter_add(x, 1, INDEX, x * y),
    "put_along_axis": put_along,
    "views": through_views,
    "masked write": masked,
}


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=any_device) if n in ("duplicates", "cumprod") else n for n in FUNCTIONS],
)
def test_against_differences(name):
    check_differences(FUNCTIONS[name], (3, 4), (4,))


def test_planes_against_differences():
    def sweep(x):
        x = x.copy()
        for plane in (1, 2):
            x[plane] *= x[plane - 1]
        return x.mean(axis=1)

    check_differences(sweep, (3, 4096))


def test_zeros_in_a_cumulative_product():
    x = bz.asarray([[2.0, 0, 3, 4], [2, 0, 0, 4], [0, 2, 3, 4]])
    assert bz.grad(x.cumprod(1), x).tolist() == [[1, 32, 0, 0], [1, 2, 0, 0], [33, 0, 0, 0]]


@any_device
def test_only_the_last_duplicate_gets_the_gradient():
    x, values = bz.ones(3), bz.ones(4)
    y = assigned(x, [0, 2, 0, -1], values) * bz.asarray([2.0, 3, 5])
    assert [each.tolist() for each in bz.grad(y, [x, values])] == [[0, 3, 0], [0, 0, 2, 5]]


def test_a_half_gradient_of_a_repeated_index_accumulates_in_float32():
    table = bz.ones(2, "float16")
    assert_matches(bz.grad(table[np.zeros(4096, int)], table), np.float16([4096, 0]))


@any_device
def test_an_unselected_nan_reaches_no_gradient():
    x, scale = bz.asarray([-1.0, 0, 4, np.nan, -np.inf]), bz.asarray(3.0)
    y = x.copy()
    y[x > 0] = bz.sqrt(x[x > 0]) * scale + 0 * bz.log(x[x > 0] - 2)
    of_x, of_scale = bz.grad(y, [x, scale])
    assert (of_x.tolist(), of_scale.item()) == ([1, 1, 0.75, 1, 1], 2)


@pytest.mark.parametrize("key", [np.s_[:1], np.s_[::3], [0], [True, False, False]], ids=str)
def test_a_write_under_no_grad_detaches_only_what_it_wrote(key):
    x, scale = bz.ones(3), bz.asarray(5.0)
    y = x * 2
    with bz.no_grad():
        y[key] *= scale
    assert y.tolist() == [10, 2, 2]
    assert [each.tolist() for each in bz.grad(y, [x, scale])] == [[0, 2, 2], 0]


def test_assigning_a_view_to_itself_under_no_grad_detaches_it():
    x = bz.ones(3)
    y = x * 2
    with bz.no_grad():
        y[1:] = y[1:]
    assert bz.grad(y, x).tolist() == [2, 0, 0]


def test_a_selection_can_be_the_target():
    x = bz.asarray([1.0, -2, 3])
    chosen = x[x > 0]
    y = assigned(x, x > 0, chosen * chosen)
    assert [each.tolist() for each in bz.grad(y, [chosen, x])] == [[2, 6], [2, 1, 6]]


def test_stop_grad_survives_assignment():
    x, values = bz.ones(3), bz.ones(2)
    y = (x * 2).stop_grad()
    y[1:] = values * 3
    assert [each.tolist() for each in bz.grad(y * 1, [x, values])] == [[0, 0, 0], [0, 0]]
    y.start_grad()
    assert [each.tolist() for each in bz.grad(y * 1, [x, values])] == [[2, 0, 0], [3, 3]]


def test_a_target_written_since_is_refused():
    x = bz.ones((2, 2))
    row = x[0]
    y = row * row
    x[0, 1] = 5
    for target in (x, row):
        with pytest.raises(ValueError, match="made or written"):
            bz.grad(y, target)


@pytest.mark.parametrize("shape", [(4, 5), (4, 4100), (100, 100)])
def test_a_view_can_be_the_target_after_a_write(shape):
    x = bz.ones(shape).sync()
    row = x[1]
    row *= 3
    of_row, of_x = bz.grad(row * row, [row, x])
    assert_matches(of_row, np.full(shape[1], 6, np.float32))
    assert of_x.sum(axis=1).tolist()[:3] == [0, 6 * shape[1], 0]


@any_device
@pytest.mark.parametrize("budget", [64 << 20, 1 << 20])
def test_a_write_in_place_spares_what_a_gradient_needs(budget):
    host = normal(300, 300)
    with bz.flag_scope(history_budget=budget):
        x, weight = bz.asarray(host), bz.ones(300)
        y = (x * weight).sum().sync()
        x[3] = 1e6
        x.sync()
        np.testing.assert_allclose(bz.grad(y, weight), host.sum(0), atol=1e-4)


@pytest.mark.parametrize("period", [1, 7, 1000])
def test_a_recurrence_down_the_rows(period):
    start, scale = bz.ones(200, "float64"), bz.asarray(1.01, "float64")
    x = bz.zeros((40, 200), "float64")
    x[0] = start
    for row in range(1, 40):
        x[row] = x[row - 1] * scale
        if row % period == 0:
            x.sync()
    of_start, of_scale = bz.grad(x[-1], [start, scale])
    np.testing.assert_allclose(of_start, 1.01**39, rtol=1e-12)
    np.testing.assert_allclose(of_scale, 200 * 39 * 1.01**38, rtol=1e-12)


@pytest.mark.parametrize("steps", [3, 40])
def test_two_arrays_from_outside_are_written_in_turn(steps):
    def loss(xp, k):
        x, v = (xp.asarray(np.ones((1000, 100), np.asarray(k).dtype)) for _ in range(2))
        for i in range(steps):
            v[i + 1] = v[i] - k * x[i]
            x[i + 1] = x[i] + k * v[i + 1]
        return (x * v).sum()

    k = bz.asarray(0.1, "float64")
    expected = loss(np, 0.1 + 1e-30j).imag / 1e-30
    assert bz.grad(loss(bz, k).sync(), k).item() == pytest.approx(expected, rel=1e-10)


def test_a_selection_that_was_stopped_for_a_while_keeps_its_gradient():
    x = bz.asarray([1.0, -2, 3, -4])
    y = x[x > 0]
    z = y * 2
    y.stop_grad().start_grad()
    assert bz.grad(z, y).tolist() == [2, 2]
