"""What the functions of a network cost, forward and backward together."""

import numpy as np
import pytest
from against_torch import normal

import brazen as bz
from brazen.nn import functional as F

SHAPE = (64, 40, 12, 12)


def kernels_of(function, *parameter_shapes, shape=SHAPE):
    inputs = [bz.asarray(normal(*each)) for each in (shape, *parameter_shapes)]
    y = function(*inputs)
    return bz.explain(y, *bz.grad(y * bz.asarray(normal(*y.shape)), inputs)).kernels


def passes(kernels):
    """The bytes moved, in inputs."""
    return sum(each.bytes_read + each.bytes_written for each in kernels) / (4 * np.prod(SHAPE))


@pytest.mark.parametrize(
    ("function", "parameter"),
    [
        (lambda x, w, b: F.batch_norm(x, None, None, w, b, True), (40,)),
        (lambda x, w, b: F.group_norm(x, 4, w, b), (40,)),
        (lambda x, w, b: F.layer_norm(x, (12, 12), w, b), (12, 12)),
    ],
)
def test_a_norm_stores_nothing_as_large_as_its_input(function, parameter):
    kernels = kernels_of(function, parameter, parameter)
    assert len(kernels) <= 2
    assert sum(each.bytes_written for each in kernels) < 2.1 * 4 * np.prod(SHAPE)


@pytest.mark.parametrize("ignore_index", [-100, 3])
def test_cross_entropy_reads_its_logits_once_and_writes_only_their_gradient(ignore_index):
    labels = bz.asarray(np.arange(64))
    kernels = kernels_of(
        lambda x: F.cross_entropy(x, labels, ignore_index=ignore_index), shape=(64, 5760)
    )
    assert len(kernels) == 2
    assert passes(kernels) < 2.1


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.max_pool2d(x, 2),
        lambda x: F.max_pool2d(x, 3, 2, 1),
        lambda x: F.avg_pool2d(x, 3, 2, 1),
        lambda x: F.adaptive_max_pool2d(x, 5),
        lambda x: F.interpolate(x, 17, mode="bicubic"),
    ],
)
def test_backward_does_not_scatter(function):
    assert "opaque" not in {each.schedule for each in kernels_of(function)}


def test_an_activation_with_its_own_gradient_still_fuses():
    assert len(kernels_of(lambda x: F.gelu(x + 1, "tanh") * 2)) == 1
