"""Max, average and adaptive pooling."""

import numpy as np
import pytest
import torch
from against_torch import assert_close, assert_function_like_torch, assert_like_torch, normal

import brazen as bz
from brazen.nn import functional as F


def with_ties(*shape, dtype="float32"):
    return np.maximum(np.round(normal(*shape, dtype=dtype)), 0)


def pooled(kind, shape):
    """The function for a batch of this shape."""
    return f"{kind}_pool{len(shape) - 2}d"


@pytest.mark.any_device
@pytest.mark.parametrize("window", [(2, 2, 0), (3, 2, 1)])
def test_the_first_maximum_gets_the_gradient(window):
    assert_function_like_torch("max_pool2d", with_ties(2, 3, 10, 36), *window)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((2, 3, 11), {"kernel_size": 3, "stride": 1, "padding": 1}),
        ((2, 3, 11), {"kernel_size": 2, "stride": 4, "ceil_mode": True}),
        ((2, 3, 5), {"kernel_size": 2, "stride": 2, "padding": 1, "ceil_mode": True}),
        ((1, 2, 2), {"kernel_size": 3, "stride": 2, "ceil_mode": True}),
        ((2, 2, 7, 9), {"kernel_size": 2}),
        ((2, 2, 8, 9), {"kernel_size": (3, 2), "stride": (2, 1), "ceil_mode": True}),
        ((1, 2, 9, 8), {"kernel_size": 7, "stride": 3, "padding": (3, 2), "ceil_mode": True}),
        ((1, 2, 4, 5, 6), {"kernel_size": (2, 3, 2), "stride": 2, "padding": (0, 1, 1)}),
    ],
)
def test_windows(shape, options):
    assert_function_like_torch(
        pooled("max", shape), with_ties(*shape), return_indices=True, **options
    )
    for counts in (False, True) if "padding" in options else (True,):
        assert_function_like_torch(
            pooled("avg", shape), normal(*shape), count_include_pad=counts, **options
        )


def test_dilation_a_divisor_and_no_batch_axis():
    x = with_ties(2, 9, 10)
    assert_function_like_torch("max_pool2d", x, 3, 2, 1, (2, 3), return_indices=True)
    assert_function_like_torch("avg_pool2d", x, 3, 2, 1, divisor_override=5)


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((2, 3, 7, 7), 1),
        ((2, 3, 6, 8), (3, None)),
        ((2, 3, 7, 8), (5, 4)),
        ((2, 3, 3), 7),
        ((1, 2, 5, 4, 7), (2, 2, 3)),
    ],
)
def test_adaptive(shape, size):
    assert_function_like_torch(pooled("adaptive_avg", shape), normal(*shape), size)
    assert_function_like_torch(
        pooled("adaptive_max", shape), with_ties(*shape), size, return_indices=True
    )


def test_padding_never_wins_and_nan_does():
    x = normal(1, 2, 6, 6)
    x[0, 0] = -np.inf
    x[0, 1, 3, 3] = np.nan
    assert_function_like_torch("max_pool2d", x, 3, 2, 1, return_indices=True)
    assert_function_like_torch("adaptive_avg_pool2d", x, 4)


@pytest.mark.parametrize(("name", "size"), [("max_pool2d", 2), ("adaptive_avg_pool2d", 3)])
def test_second_derivatives_in_float64(name, size):
    def cubed(module):
        return lambda x: getattr(module, name)(x, size) ** 3

    assert_like_torch(
        cubed(F), cubed(torch.nn.functional), normal(1, 2, 4, 5, dtype="float64"), order=2
    )


def test_other_dtypes_and_an_empty_batch():
    assert_function_like_torch("max_pool2d", with_ties(1, 2, 4, 6, dtype="float16"), 3, 2, 1)
    assert_close(F.max_pool1d(np.int8([[-5, -7, -128]]), 2, 2, 1), np.int8([[-5, -7]]))
    assert_close(F.avg_pool1d(np.float16([[6e4, 6e4]]), 2), np.float16([[6e4]]))
    x = bz.zeros((0, 3, 5, 5))
    for y in (F.max_pool2d(x, 2), F.avg_pool2d(x, 3, 3, 1), F.adaptive_max_pool2d(x, 2)):
        assert (y.shape, bz.grad(y, x).numpy().shape) == ((0, 3, 2, 2), x.shape)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: F.max_pool1d(x, 2), "must have 2 or 3 axes"),
        (lambda x: F.max_pool2d(x, 5), "a window of 5 does not fit axis 2"),
        (lambda x: F.max_pool2d(x, 0), "kernel size must be from 1"),
        (lambda x: F.max_pool2d(x, 2, (1, 1, 1)), "stride must be one number or 2"),
        (lambda x: F.max_pool2d(x, 2, 2, 2), "at most half"),
        (lambda x: F.avg_pool2d(x, 2, divisor_override=0), "divisor cannot be 0"),
        (lambda x: F.adaptive_avg_pool2d(x, (1, 2, 3)), "cannot give the size"),
        (lambda x: F.adaptive_avg_pool2d(x, 0), "output size must be from 1"),
        (lambda x: F.adaptive_max_pool2d(x[..., :0], 1), "empty axis 3"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(bz.ones((1, 2, 4, 4)))
