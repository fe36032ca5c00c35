"""Each rule against finite differences in float64, and its values at ties and edges."""

import numpy as np
import pytest
from comparing import assert_matches
from differences import check_differences

import brazen as bz

pytestmark = pytest.mark.any_device

INF, NAN = np.inf, np.nan


@pytest.mark.parametrize(
    "names",
    [
        "negative abs sign floor ceil trunc round positive",
        "sqrt square reciprocal exp exp2 expm1 erf lgamma",
        "log log2 log10 log1p asinh atanh",
        "sin cos tan sinh cosh tanh",
        "asin acos atan",
    ],
)
def test_unary(names):
    functions = [getattr(bz, name) for name in names.split()]
    check_differences(lambda x: bz.stack([each(x) for each in functions]), (5,))


@pytest.mark.parametrize(
    "names",
    [
        "add subtract multiply divide floor_divide",
        "remainder maximum minimum copysign pow",
        "hypot atan2 logaddexp",
    ],
)
def test_binary_with_broadcasting(names):
    functions = [getattr(bz, name) for name in names.split()]
    check_differences(lambda x, y: bz.stack([each(x, y) for each in functions]), (3, 1), (4,))


def test_other_domains_and_choices():
    def mixed(x, y):
        signed = x - 0.5
        choices = bz.where(x < y, x * x, y), bz.relu(signed), bz.clip(x, 0.4, y)
        return bz.stack([bz.acosh(x + 1), abs(signed), bz.copysign(signed, y - 0.5), *choices])

    check_differences(mixed, (9,), (9,))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.sum(axis=1) + x.mean(axis=(0, 1)),
        lambda x: x.prod(axis=2) + x.prod(axis=0, keepdims=True).prod(axis=2),
        lambda x: x.max(axis=(0, 2)) + x.min(),
        lambda x: x.std(axis=0),
        lambda x: bz.softmax(x, 1) + bz.log_softmax(x),
        lambda x: bz.broadcast_to(x.transpose((2, 0, 1)).reshape(5, 1, 6), (2, 5, 3, 6)),
        lambda x: x[1, ::-1, 1::3] + x[0, :, 3::-2] + x[:, None, 2, 2:4].sum(axis=0),
        lambda x: bz.pad(x[0], ((1, 0), (2, 3)), constant_values=x[1, 1, 1]),
        lambda x: bz.concat([x[0], bz.ones((1, 5), "float64"), x[1, :2], x[1, :0]]),
    ],
)
def test_reductions_and_rearrangements(function):
    check_differences(function, (2, 3, 5))


def gradients_at(function, *values):
    inputs = [bz.asarray(np.array(each, np.float64)) for each in values]
    return [each.tolist() for each in bz.grad(function(*inputs), inputs)]


def test_ties():
    assert gradients_at(bz.maximum, [1, 2, 3], [2, 2, 2]) == [[0, 0.5, 1], [1, 0.5, 0]]
    assert gradients_at(bz.minimum, [1, 2, 3], [2, 2, 2]) == [[1, 0.5, 0], [0, 0.5, 1]]
    assert gradients_at(bz.relu, [-1, 0, 1]) == [[0, 0, 1]]
    assert gradients_at(lambda x: x.clip(0, 1), [-1, 0, 1, 2]) == [[0, 1, 1, 0]]
    assert gradients_at(bz.max, [[7, 7, 7], [7, 0, 1]]) == [[[0.25, 0.25, 0.25], [0.25, 0, 0]]]
    assert gradients_at(bz.min, [1, NAN, 0]) == [[0, 1, 0]]


def test_zeros_in_a_product():
    rows = [[2, 0, 3], [0, 0, 3], [2, 5, 3]]
    assert gradients_at(lambda x: x.prod(axis=1), rows) == [[[0, 6, 0], [0, 0, 0], [15, 6, 10]]]
    assert gradients_at(lambda x: bz.grad(x.prod(), x)[0], [0, 0, 3]) == [[0, 3, 0]]


def test_edges_of_pow_abs_and_where():
    assert gradients_at(bz.pow, [0, 0, 0, 1], [0, 1, 3, 0]) == [[0, 1, 0, 0], [0, 0, 0, 0]]
    assert gradients_at(abs, [-2, 0, 2, NAN]) == [[-1, 0, 1, 0]]
    assert gradients_at(bz.std, [1, 1, 1]) == [[0, 0, 0]]
    assert gradients_at(bz.atan2, [0], [0]) == [[0], [0]]
    assert gradients_at(lambda x: bz.where(bz.isfinite(x), x, 0), [INF, NAN, 1]) == [[0, 0, 1]]
    assert gradients_at(bz.logaddexp, [1e30, -INF], [1e30, 0]) == [[0.5, 0], [0.5, 1]]


@pytest.mark.parametrize("function", [bz.softmax, bz.log_softmax])
def test_masked_and_extreme_rows_stay_finite(function):
    x = bz.asarray([[0, -INF, 0], [3e38, -3e38, 0], [-1e4, -1e4, 1e4]])
    gradient = bz.grad(function(x)[:, 0], x).numpy()
    assert np.isfinite(gradient).all()
    share = 0.25 if function is bz.softmax else 0.5
    np.testing.assert_array_equal(gradient[0], [share, 0, -share])


def test_half_gradients_accumulate_in_float32_and_keep_their_dtype():
    weight, wide = bz.ones(1, "float16"), bz.ones(1)
    y = weight * bz.ones(5000, "float16") + wide.astype("float16")
    of_weight, of_wide = bz.grad(y, [weight, wide])
    assert_matches(of_weight, np.float16([5000]))
    assert_matches(of_wide, np.float32([5000]))


def test_lgamma_of_negative_numbers():
    check_differences(lambda x: bz.lgamma(x - 3), (5,))
