"""Initialisers."""

import numpy as np
import pytest
import torch
from scipy import stats

import brazen as bz
from brazen.nn import init

SHAPE = (60, 15, 5)
FAN_IN, FAN_OUT = 75, 300


def assert_drawn_from(x, distribution):
    """Against a distribution function, or another sample."""
    assert stats.kstest(x.numpy().ravel(), distribution).pvalue > 1e-3


@pytest.fixture(autouse=True)
def seeded():
    bz.seed(0)
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("uniform_", {"a": -2, "b": 5}),
        ("normal_", {"mean": 3, "std": 0.1}),
        ("trunc_normal_", {"std": 0.02}),
        ("xavier_uniform_", {"gain": 2}),
        ("xavier_normal_", {}),
        ("kaiming_uniform_", {"a": 5**0.5}),
        ("kaiming_normal_", {"mode": "fan_out", "nonlinearity": "tanh"}),
        ("orthogonal_", {"gain": 3}),
    ],
)
def test_distributions_are_torchs(name, options):
    x = bz.zeros(SHAPE)
    assert getattr(init, name)(x, **options) is x
    assert_drawn_from(
        x, getattr(torch.nn.init, name)(torch.empty(SHAPE), **options).numpy().ravel()
    )


def test_jittors_spellings():
    bound = FAN_OUT**-0.5
    assert_drawn_from(
        init.invariant_uniform(SHAPE, mode="fan_out"), stats.uniform(-bound, 2 * bound).cdf
    )
    assert_drawn_from(init.relu_invariant_gauss(SHAPE), stats.norm(0, (2 / FAN_IN) ** 0.5).cdf)
    assert_drawn_from(init.xavier_gauss(SHAPE), stats.norm(0, (2 / (FAN_IN + FAN_OUT)) ** 0.5).cdf)
    assert_drawn_from(init.gauss(SHAPE, "float64", 1, 2), stats.norm(1, 2).cdf)
    assert_drawn_from(init.uniform(SHAPE, "float32", 1, 3), stats.uniform(1, 2).cdf)
    assert init.constant((2,), "int32", 7).tolist() == [7, 7]


@pytest.mark.parametrize(("low", "high"), [(-2, 2), (0, np.inf), (4, 5)])
def test_trunc_normal_inverts_the_distribution_function(low, high):
    shares = bz.rand(1000, dtype="float64").numpy()
    bz.seed(0)
    x = init.trunc_normal_(bz.zeros(1000, dtype="float64"), a=low, b=high)
    np.testing.assert_allclose(x, stats.truncnorm(low, high).ppf(shares), atol=1e-8)


@pytest.mark.parametrize("shape", [(3, 7), (7, 3), (4, 2, 3)])
def test_orthogonal(shape):
    x = init.orthogonal_(bz.zeros(shape), 2).numpy().reshape(shape[0], -1)
    np.testing.assert_allclose(np.linalg.svdvals(x), 2, rtol=1e-5)


@pytest.mark.any_device
def test_they_write_views_keep_dtypes_and_leave_no_history():
    source = bz.ones((2, 3), dtype="float16")
    x = source * 2
    init.uniform_(x, 5, 6)
    assert not bz.grad(x, source).numpy().any()
    init.zeros_(x[0])
    assert x.dtype == "float16"
    assert x[0].tolist() == [0, 0, 0]
    assert x[1].min() >= 5
    assert init.eye_(x).tolist() == [[1, 0, 0], [0, 1, 0]]


def test_amp_does_not_round_them_and_empty_arrays_pass():
    x = bz.zeros(3)
    with bz.flag_scope(amp_level=5):
        init.normal_(x, 1e-10, 0)
    assert x.tolist() == [np.float32(1e-10)] * 3
    assert init.kaiming_uniform_(bz.zeros((3, 0))).shape == (3, 0)


def test_gains():
    for name in ("linear", "conv2d", "sigmoid", "tanh", "relu", "leaky_relu", "selu"):
        assert init.calculate_gain(name) == pytest.approx(torch.nn.init.calculate_gain(name))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: init.uniform_(x, 1, 0), ValueError, "out of order"),
        (lambda x: init.normal_(x, 0, -1), ValueError, "std cannot be negative"),
        (lambda x: init.normal_(x > 0), TypeError, "needs a float array"),
        (lambda x: init.normal_(x.numpy()), TypeError, "ndarray"),
        (lambda x: init.normal_(x.data), TypeError, r"^normal_: needs .* not its \.data"),
        (lambda x: init.trunc_normal_(x, 50), ValueError, "too far from the mean"),
        (lambda x: init.xavier_uniform_(x[0]), ValueError, "at least 2 axes"),
        (lambda x: init.kaiming_normal_(x, mode="in"), ValueError, "mode cannot be 'in'"),
        (lambda x: init.kaiming_normal_(x, nonlinearity="gelu"), ValueError, "no gain is known"),
    ],
)
def test_bad_arguments_change_nothing(call, error, message):
    x = bz.ones((2, 2))
    with pytest.raises(error, match=message):
        call(x)
    assert x.tolist() == [[1, 1], [1, 1]]
