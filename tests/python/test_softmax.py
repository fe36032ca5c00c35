import numpy as np
import pytest
from comparing import assert_matches
from measuring import normal

import brazen as bz

pytestmark = pytest.mark.any_device


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_gradients_are_right_on_masked_and_extreme_rows(dtype):
    top = np.finfo(dtype).max
    rows = [[0, -np.inf, 0], [top, -top, top], [-top, -np.inf, -top], [1e4, 0, 1e4]]
    x = bz.asarray(np.array(rows, dtype))
    for output, row in [
        (bz.softmax(x)[:, 0], [0.25, 0, -0.25]),
        (bz.log_softmax(x)[:, 0], [0.5, 0, -0.5]),
        (bz.logsumexp(x, -1), [0.5, 0, 0.5]),
    ]:
        np.testing.assert_array_equal(bz.grad(output, x), [row] * 4)


def test_logsumexp():
    values = normal(3, 40) + np.float32(500)
    expected = np.logaddexp.reduce(values.astype(np.float64), 1, keepdims=True).astype(np.float32)
    assert_matches(bz.logsumexp(values, 1, keepdims=True), expected, ulps=1)
    assert_matches(bz.logsumexp([0, 0]), np.log(np.float32(2)), ulps=1)
    assert bz.logsumexp(bz.zeros((2, 0)), 1).tolist() == [-np.inf] * 2


def test_logsumexp_of_a_row_with_no_finite_maximum_has_no_gradient():
    x = bz.asarray([[-np.inf, -np.inf], [np.inf, 1]])
    y = bz.logsumexp(x, 1)
    assert (y.tolist(), bz.grad(y, x).tolist()) == ([-np.inf, np.inf], [[0, 0], [0, 0]])
