"""Activations and dropout."""

import numpy as np
import pytest
import torch
from against_torch import assert_close, assert_function_like_torch, normal

import brazen as bz
from brazen.nn import functional as F

CORNERS = [0, 1, -1, 3, -3, 6, 0.5, 25, -25]
ACTIVATIONS = [
    *((name, {}) for name in ("relu", "relu6", "selu", "gelu", "silu", "mish", "tanh", "glu")),
    *((name, {}) for name in ("hardsigmoid", "hardswish", "softplus", "logsigmoid", "softsign")),
    ("gelu", {"approximate": "tanh"}),
    ("elu", {"alpha": 0.7}),
    ("leaky_relu", {"negative_slope": 0.2}),
    ("hardtanh", {"min_val": -1.0, "max_val": 0.5}),
    ("softplus", {"beta": 2.0, "threshold": 3.0}),
]
each_activation = pytest.mark.parametrize(("name", "options"), ACTIVATIONS)


@each_activation
def test_values_and_gradients_at_corners_too(name, options):
    x = np.append(4 * normal(41), np.float32(CORNERS))
    assert_function_like_torch(name, x, **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [("gelu", {}), ("gelu", {"approximate": "tanh"}), ("silu", {}), ("mish", {}), ("elu", {})],
)
def test_second_derivatives_in_float64(name, options):
    assert_function_like_torch(name, 3 * normal(50, dtype="float64"), order=2, **options)


@each_activation
def test_extreme_inputs_have_finite_gradients_and_nan_stays(name, options):
    extremes = [1e38, -1e38, 1e20, -1e20, 200, -200, 90, -90]
    x = bz.asarray(np.float32([np.nan, *extremes, np.nan, *extremes]))
    y = getattr(F, name)(x, **options)
    slopes = bz.grad(y, x).numpy()
    assert np.isnan(y.numpy()[0])
    assert np.isfinite(y.numpy()[1:9]).all()
    assert np.isfinite(slopes[1:9]).all()


@pytest.mark.any_device
def test_half_types_are_rounded_once():
    x = normal(50, dtype="float16")
    half, wide = bz.asarray(x), bz.asarray(x.astype("float32"))
    for function in (F.gelu, F.elu):
        ours, exact = function(half), function(wide)
        np.testing.assert_array_equal(ours, exact.astype("float16"), strict=True)
        np.testing.assert_array_equal(
            bz.grad(ours, half), bz.grad(exact, wide).astype("float16"), strict=True
        )


def test_dtypes_follow_amp():
    x = bz.asarray(normal(5))
    assert F.silu([1, 2]).dtype == "float32"
    with bz.flag_scope(amp_level=5):
        assert F.gelu(x).dtype == F.elu(x).dtype == "float16"
        assert bz.grad(F.gelu(x), x).dtype == "float32"
    with bz.flag_scope(amp_reg=1):
        assert F.gelu(x.astype("float16")).dtype == "float32"


@pytest.mark.parametrize("slopes", [1, 3])
def test_prelu(slopes):
    assert_function_like_torch("prelu", normal(2, 3, 4), normal(slopes))


def test_inplace_writes_the_input_and_passes_gradients():
    source = bz.asarray([-1.0, 2.0])
    x = source * 3
    assert F.relu(x, inplace=True) is x
    assert x.tolist() == [0, 6]
    assert bz.grad(x, source).tolist() == [0, 3]
    with pytest.raises(TypeError, match="needs a brazen array"):
        F.silu(np.ones(2), inplace=True)


@pytest.mark.any_device
def test_dropout_keeps_the_mean_and_backward_has_the_same_mask():
    bz.seed(0)
    x = bz.ones((100, 100))
    y = F.dropout(x, 0.25)
    values = y.numpy()
    assert set(np.unique(values)) == {0, np.float32(1 / 0.75)}
    assert abs((values == 0).mean() - 0.25) < 0.02
    np.testing.assert_array_equal(bz.grad(y, x), values)
    assert not np.array_equal(F.dropout(x, 0.25), values)
    bz.seed(0)
    np.testing.assert_array_equal(F.dropout(x, 0.25), values)


def test_dropout_at_its_limits():
    x = normal(20, dtype="float16")
    assert_close(F.dropout(x, 0.5, training=False), x)
    assert_close(F.dropout(x, 0.0), x)
    assert_close(F.dropout(x, 1.0), np.zeros_like(x))


@pytest.mark.parametrize(
    ("name", "rank"),
    [("dropout1d", 2), ("dropout1d", 3), ("dropout2d", 4), ("dropout3d", 4), ("dropout3d", 5)],
)
def test_channel_dropout_varies_along_the_axes_that_torch_does(name, rank):
    def varied_axes(y):
        return [axis for axis in range(rank) if np.ptp(np.asarray(y), axis).any()]

    bz.seed(0)
    torch.manual_seed(0)
    shape = (12, 12, 3, 3, 3)[:rank]
    expected = varied_axes(getattr(torch.nn.functional, name)(torch.ones(shape)))
    assert varied_axes(getattr(F, name)(bz.ones(shape))) == expected


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: F.gelu(x, "erf"), ValueError, "gelu: approximate cannot be 'erf'"),
        (lambda x: F.silu(x * 1j), TypeError, "silu: needs real numbers"),
        (lambda x: F.glu(x), ValueError, "must have an even extent"),
        (lambda x: F.prelu(x, [1.0, 2.0]), ValueError, "needs one slope or 3"),
        (lambda x: F.hardtanh(x, 1, 0), ValueError, "out of order"),
        (lambda x: F.dropout(x, 1.5, False), ValueError, "from 0 to 1, got 1.5"),
        (lambda x: F.dropout3d(x), ValueError, "no channels of 3 axes"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(bz.ones((2, 3)))
