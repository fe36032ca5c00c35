"""Optimizers under mixed precision."""

import numpy as np
import pytest
from measuring import growth

import brazen as bz
from brazen import optim


def half_loss(weight, factor=1.0):
    """Its gradient is `factor`, and passes through float16."""
    with bz.flag_scope(amp_level=4):
        half = weight * 1
    return half.sum() * factor


@pytest.mark.any_device
def test_gradients_too_small_for_float16_survive_and_are_read_unscaled():
    for scaling, expected in ((None, 2.0**-30), (False, 0)):
        weight = bz.zeros(3)
        optimizer = optim.SGD([weight], 1, loss_scaling=scaling)
        optimizer.backward(half_loss(weight, 2.0**-30))
        assert optimizer.grad(weight).tolist() == [expected] * 3
        optimizer.step(half_loss(weight, 2.0**-30))
        assert weight.tolist() == [-2 * expected] * 3


def test_only_gradients_that_pass_through_float16_are_scaled():
    weight = bz.ones(3)
    optimizer = optim.SGD([weight])
    optimizer.step((weight * (bz.ones(3, dtype="float16") + 1).detach()).sum())
    optimizer.step(weight.astype("bfloat16").sum())
    assert optimizer.loss_scale is None
    optimizer.step(weight.astype("float16").sum())
    assert optimizer.loss_scale == 2**15


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        pytest.param("AdamW", {}, marks=pytest.mark.any_device),
        ("SGD", {"momentum": 0.9, "dampening": 0.5, "max_grad_value": 1}),
        ("RMSprop", {"momentum": 0.5, "max_grad_norm": 1}),
    ],
)
def test_a_step_that_overflows_is_as_if_it_had_not_been_taken(name, settings):
    weight, expected = bz.ones(3), bz.ones(3)
    optimizer = getattr(optim, name)([weight], 0.1, **settings)
    reference = getattr(optim, name)([expected], 0.1, **settings)
    for factor in (1e6, 0.5, float("nan"), 1e6, 0.25, -0.125):
        optimizer.step(half_loss(weight, factor))
        if factor < 1:
            reference.step(expected.sum() * factor)
        np.testing.assert_allclose(weight, expected, rtol=1e-6)
    assert optimizer.state_dict()["state.0.step"] == 3
    assert optimizer.loss_scale == 2**12


def test_the_scale_grows_and_backs_off():
    weight = bz.ones(3)
    scaling = optim.LossScaling(init_scale=2**14, growth_interval=2)
    optimizer = optim.SGD([weight], loss_scaling=scaling)
    scales = []
    with bz.flag_scope(check_nan=True):
        for _ in range(6):
            optimizer.step(half_loss(weight))
            scales.append(np.log2(optimizer.loss_scale.item()))
    assert scales == [14, 15, 15, 16, 15, 15]


def test_an_overflow_in_any_accumulated_batch_skips_the_step():
    weight = bz.ones(3)
    optimizer = optim.SGD([weight], 1)
    optimizer.backward(half_loss(weight, 1e6))
    optimizer.clip_grad_value(1)
    optimizer.step(half_loss(weight))
    assert weight.tolist() == [1, 1, 1]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_parameters_have_master_weights_that_yield_to_writes(dtype):
    weight = bz.ones(2, dtype=dtype)
    optimizer = optim.SGD([weight], 2.0**-13)
    for step in range(64):  # No one step would change a half.
        if step == 32:
            weight[1] = 0.25
        with bz.flag_scope(amp_level=5):
            optimizer.step(weight.sum())
    assert weight.dtype == dtype
    assert weight.tolist() == [1 - 2.0**-7, 0.25 - 2.0**-8]


def test_a_scaled_step_is_in_place():
    weight = bz.ones((256, 256))
    optimizer = optim.Adam([weight])
    for _ in range(3):
        optimizer.backward(half_loss(weight))
        with growth() as grown:
            optimizer.step()
    assert grown["peak_bytes"] < weight.nbytes / 2


def test_bad_scaling_is_refused():
    with pytest.raises(ValueError, match="init_scale"):
        optim.SGD([bz.ones(1)], loss_scaling=optim.LossScaling(init_scale=0))
