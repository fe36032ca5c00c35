"""Batch, instance, group, layer and RMS norm, and normalize."""

import numpy as np
import pytest
import torch
from against_torch import assert_close, assert_function_like_torch, normal
from measuring import growth

import brazen as bz
from brazen.nn import functional as F


def parameters(*shape, dtype="float32"):
    return normal(*shape, seed=1, dtype=dtype), normal(*shape, seed=2, dtype=dtype)


def statistics(channels):
    return normal(channels, seed=3), np.exp(normal(channels, seed=4))


@pytest.mark.any_device
def test_batch_norm_in_training():
    x = 3 * normal(4, 3, 5, 8) + 2
    assert_function_like_torch("batch_norm", x, None, None, *parameters(3), True)


@pytest.mark.parametrize("name", ["batch_norm", "instance_norm"])
@pytest.mark.parametrize("training", [False, True])
def test_with_running_statistics(name, training):
    inputs = normal(4, 3, 6), *statistics(3), *parameters(3), training, 0.3, 1e-2
    assert_function_like_torch(name, *inputs, constants=(1, 2))
    ours, theirs = ([make(each) for each in statistics(3)] for make in (bz.asarray, torch.tensor))
    for seed in range(2):
        x = normal(4, 3, 6, seed=seed)
        getattr(F, name)(x, *ours, None, None, training, 0.3)
        getattr(torch.nn.functional, name)(torch.tensor(x), *theirs, None, None, training, 0.3)
    for own, other in zip(ours, theirs, strict=True):
        assert_close(own, other)


def test_running_statistics_are_lazy_and_have_no_history():
    x, mean, variance = bz.asarray(normal(4, 3)), bz.zeros(3), bz.ones(3)
    bz.sync(mean, variance)
    before = bz.stats()["kernels_launched"]
    F.batch_norm(x, mean, variance, training=True)
    assert bz.stats()["kernels_launched"] == before
    assert not bz.grad(mean + variance, x).numpy().any()


@pytest.mark.parametrize(
    ("name", "shape", "arguments"),
    [
        ("batch_norm", (5, 4), (None, None, *parameters(4, dtype="float64"), True)),
        ("instance_norm", (2, 4, 5), ()),
        ("group_norm", (2, 4, 3, 2), (2, *parameters(4, dtype="float64"))),
        ("layer_norm", (3, 4, 5), ((4, 5), *parameters(4, 5, dtype="float64"))),
        ("rms_norm", (3, 5), ((5,), normal(5, dtype="float64"))),
        ("normalize", (3, 5), ()),
    ],
)
def test_second_derivatives_in_float64(name, shape, arguments):
    assert_function_like_torch(name, normal(*shape, dtype="float64") + 1, *arguments, order=2)


@pytest.mark.any_device
def test_layer_norm():
    assert_function_like_torch("layer_norm", normal(3, 7, 70), (70,), *parameters(70))


def test_options():
    x = normal(3, 6)
    assert_function_like_torch("layer_norm", x, (6,), None, normal(6), eps=0.5)
    assert_function_like_torch("group_norm", x, 2, eps=0.5)
    assert_function_like_torch("rms_norm", x, (6,), eps=0.5)
    assert_function_like_torch("rms_norm", x * 1e-4, (6,))
    assert_function_like_torch("normalize", x, p=1.0, dim=0)
    assert_function_like_torch("normalize", x * np.float32([[0], [1], [0.01]]), eps=0.1)


def test_a_large_mean_does_not_cancel():
    x = normal(4, 256) + np.float32(4096)
    exact = torch.nn.functional.layer_norm(torch.tensor(x).double(), (256,)).numpy()
    np.testing.assert_allclose(F.layer_norm(x, 256), exact, atol=2e-3)


def test_half_input_keeps_its_dtype_and_does_not_overflow():
    x = 300 * normal(4, 3, 6, dtype="float16")
    mean, variance = bz.zeros(3), bz.ones(3)
    with bz.flag_scope(amp_level=6):
        y = F.batch_norm(x, mean, variance, *parameters(3), True, 1.0)
    wide = F.batch_norm(x.astype("float32"), None, None, *parameters(3), True)
    assert_close(y, wide.numpy().astype("float16"))
    assert_close(variance, x.astype("float32").var((0, 2), ddof=1))


def test_an_empty_batch_leaves_the_statistics_and_has_zero_gradients():
    x, mean, variance, weight = bz.zeros((0, 4, 2)), bz.zeros(4), bz.ones(4), bz.ones(4)
    for y in (
        F.batch_norm(x, mean, variance, weight, training=True),
        F.instance_norm(x, mean, variance, weight),
        F.group_norm(x, 2, weight),
        F.layer_norm(x.mT, 4, weight).mT,
    ):
        assert y.shape == x.shape
        assert bz.grad(y, weight).tolist() == [0] * 4
    assert (mean.tolist(), variance.tolist()) == ([0] * 4, [1] * 4)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, m, v: F.batch_norm(x[:1], m, v, training=True), ValueError, "more than one"),
        (lambda x, m, v: F.batch_norm(x, None, None), ValueError, "needs running statistics"),
        (lambda x, m, v: F.batch_norm(x, m, None), ValueError, "both running_mean and"),
        (lambda x, m, v: F.batch_norm(x, m, v[:2], training=True), ValueError, r"\(3,\), got \(2,"),
        (lambda x, m, v: F.batch_norm(x, m, v, x, training=True), ValueError, "weight of shape"),
        (lambda x, m, v: F.batch_norm(x, m, v, training=True, eps=-1), ValueError, "eps cannot"),
        (lambda x, m, v: F.batch_norm(x, m, np.ones(3), training=True), TypeError, "ndarray"),
        (lambda x, m, v: F.batch_norm(x, m, v > 0, training=True), TypeError, "must be floats"),
        (lambda x, m, v: F.instance_norm(x, m, v), ValueError, "at least 3 axes"),
        (lambda x, m, v: F.group_norm(x, 2), ValueError, "3 channels cannot be shared among 2"),
        (lambda x, m, v: F.layer_norm(x, 2), ValueError, r"must end in .* \(2,\), got shape"),
        (lambda x, m, v: F.rms_norm(x, 3, x), ValueError, "rms_norm: the input needs a weight"),
    ],
)
def test_bad_arguments_change_nothing(call, error, message):
    mean, variance = bz.zeros(3), bz.ones(3)
    with pytest.raises(error, match=message):
        call(bz.ones((2, 3)), mean, variance)
    assert (mean.tolist(), variance.tolist()) == ([0] * 3, [1] * 3)


def test_running_statistics_that_no_backward_pass_launches_keep_no_old_batches():
    batch = normal(512, 8).astype(np.float32)
    ours, theirs = (bz.zeros(8), bz.ones(8)), (torch.zeros(8), torch.ones(8))
    with growth() as grown, bz.no_grad():
        for step in range(20):
            F.batch_norm(bz.array(batch + step), *ours, training=True).sync()
            torch.nn.functional.batch_norm(torch.tensor(batch + step), *theirs, training=True)
    assert grown["bytes_in_use"] < 2 * batch.nbytes
    for own, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own.numpy(), expected.numpy(), 1e-5)
