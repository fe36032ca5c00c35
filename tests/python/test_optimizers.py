"""The update rules against PyTorch's, and what an optimizer does around them."""

import copy

import numpy as np
import pytest
import torch
from measuring import growth, normal
from targets import run_python

import brazen as bz
from brazen import optim

X, Y = normal(8, 5, seed=1), normal(8, 3, seed=2)
START = [normal(5, 3), normal(3, seed=3)]


def new_params(dtype="float32"):
    return [bz.array(values.astype(dtype)) for values in START]


def torch_params(dtype="float32"):
    return [torch.tensor(values.astype(dtype), requires_grad=True) for values in START]


def loss_of(params, rows=slice(None)):
    weight, bias = params
    xp = torch if isinstance(weight, torch.Tensor) else bz
    x, y = (xp.asarray(values[rows], dtype=weight.dtype) for values in (X, Y))
    error = x @ weight + bias - y
    return (error * error).mean()


def torch_step(optimizer, params, clip=lambda: None):
    optimizer.zero_grad()
    loss_of(params).backward()
    clip()
    optimizer.step()


def assert_close(ours, theirs, tolerance=2e-6):
    for mine, reference in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(mine, reference.detach(), rtol=tolerance, atol=tolerance)


def assert_identical(first, second):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


RULES = [
    ("SGD", {}),
    pytest.param("SGD", {"momentum": 0.9, "weight_decay": 0.1}, marks=pytest.mark.any_device),
    ("SGD", {"momentum": 0.8, "dampening": 0.3, "maximize": True}),
    ("SGD", {"momentum": 0.9, "nesterov": True}),
    pytest.param("Adam", {}, marks=pytest.mark.any_device),
    ("Adam", {"betas": (0.5, 0.3), "eps": 1e-2, "weight_decay": 0.2, "amsgrad": True}),
    ("AdamW", {}),
    ("AdamW", {"weight_decay": 0.5, "maximize": True}),
    ("RMSprop", {}),
    ("RMSprop", {"alpha": 0.8, "eps": 1e-3, "momentum": 0.5, "centered": True, "weight_decay": 1}),
]


@pytest.mark.parametrize(("name", "settings"), RULES, ids=str)
def test_rules_match_pytorch(name, settings):
    ours, theirs = new_params(), torch_params()
    optimizer = getattr(optim, name)(ours, lr=0.05, **settings)
    reference = getattr(torch.optim, name)(theirs, lr=0.05, **settings)
    for _ in range(6):
        optimizer.step(loss_of(ours))
        torch_step(reference, theirs)
    assert_close(ours, theirs)


def test_defaults_are_pytorchs():
    for name in ("SGD", "Adam", "AdamW", "RMSprop"):
        ours = getattr(bz.nn, name)(new_params()).defaults
        assert ours.items() <= getattr(torch.optim, name)(torch_params()).defaults.items()


def test_float64_keeps_its_precision():
    ours, theirs = new_params("float64"), torch_params("float64")
    optimizer, reference = optim.AdamW(ours, 0.1), torch.optim.AdamW(theirs, 0.1)
    for _ in range(4):
        optimizer.step(loss_of(ours))
        torch_step(reference, theirs)
    assert_close(ours, theirs, 1e-13)


def test_groups_can_be_added_and_written():
    ours, theirs = new_params(), torch_params()
    optimizer = optim.SGD([{"params": ours[0], "weight_decay": 0.1, "name": "w"}], lr=0.1)
    reference = torch.optim.SGD([{"params": theirs[0], "weight_decay": 0.1}], lr=0.1)
    for step in range(5):
        for each, params in ((optimizer, ours), (reference, theirs)):
            if step == 1:
                each.add_param_group({"params": params[1:], "lr": 0.3, "momentum": 0.5})
            if step == 3:
                each.param_groups[0].update(lr=0.02, momentum=0.7)
        optimizer.step(loss_of(ours))
        torch_step(reference, theirs)
    assert_close(ours, theirs)
    optimizer.lr = 0.5
    assert [group["lr"] for group in optimizer.param_groups] == [0.5, 0.3]
    assert (optimizer.lr, optimizer.param_groups[0]["name"]) == (0.5, "w")


def test_a_parameter_keeps_its_moments_when_the_lists_are_edited():
    ours, expected = new_params(), new_params()
    optimizer, reference = optim.Adam(ours, 0.1), optim.Adam(expected, 0.1)
    for _ in range(3):
        optimizer.step(loss_of(ours))
        reference.step(loss_of(expected))
        optimizer.param_groups[0]["params"].reverse()
    assert_identical(ours, expected)


def test_frozen_and_unreached_parameters_keep_their_values_and_counts():
    ours, theirs = new_params(), torch_params()
    unused, whole = bz.ones(2), bz.arange(3)
    optimizer = optim.AdamW([*ours, unused, whole], 0.1)
    reference = torch.optim.AdamW(theirs, 0.1)
    for is_frozen in (False, True, True, False):
        ours[1].stop_grad() if is_frozen else ours[1].start_grad()
        theirs[1].requires_grad_(not is_frozen)
        optimizer.step(loss_of(ours))
        torch_step(reference, theirs)
    assert_close(ours, theirs)
    assert (unused.tolist(), whole.tolist(), optimizer.grad(unused)) == ([1, 1], [0, 1, 2], None)


@pytest.mark.own_tiers
def test_the_first_loss_that_trains_nothing_logs_a_warning():
    script = """import brazen as bz
weight = bz.ones(2)
optimizer = bz.optim.SGD([weight])
optimizer.step(weight.sum())
optimizer.step(weight.detach().sum())
optimizer.step(weight.detach().sum())
"""
    (line,) = run_python("-c", script).stderr.splitlines()
    assert "<string>:5 trains none of the optimizer's parameters" in line


def test_a_tied_parameter_counts_once():
    weight = bz.array([1.0, 2.0])
    optim.SGD([weight, weight], 0.25).step((weight * weight).sum())
    assert weight.tolist() == [0.5, 1]
    with pytest.raises(ValueError, match="also in group 0"):
        optim.SGD([{"params": [weight]}, {"params": [weight]}])


def test_parameters_that_are_views_or_shared_write_through():
    base, memory = bz.ones(6), np.ones(2, np.float32)
    params = [base[:2], base[2:].reshape(2, 2).T, bz.asarray(memory, copy=False)]
    optimizer = optim.SGD(params, 0.25)
    for _ in range(2):
        optimizer.step(sum((number + 1) * each.sum() for number, each in enumerate(params)))
    assert (base.tolist(), memory.tolist()) == ([0.5, 0.5, 0, 0, 0, 0], [-0.5, -0.5])


def test_backward_accumulates_until_a_step_or_zero_grad():
    ours, theirs = new_params(), torch_params()
    optimizer, reference = optim.SGD(ours, 0.1), torch.optim.SGD(theirs, 0.1)
    optimizer.backward(loss_of(ours))
    optimizer.zero_grad()
    assert optimizer.grad(ours[0]) is None
    for _ in range(2):
        reference.zero_grad()
        for rows in (slice(4), slice(4, 8)):
            optimizer.backward(loss_of(ours, rows))
            loss_of(theirs, rows).backward()
        assert_close([each.opt_grad(optimizer) for each in ours], [each.grad for each in theirs])
        optimizer.step()
        optimizer.step()  # The gradients have been used.
        reference.step()
        assert_close(ours, theirs)
    assert_close([optimizer.grad(ours[0])], [theirs[0].grad])


def test_a_write_to_a_gradient_reaches_the_step():
    weight = bz.zeros(2)
    optimizer = optim.SGD([weight], 1)
    optimizer.backward(weight.sum())
    optimizer.grad(weight)[0] = 5
    optimizer.step()
    assert weight.tolist() == [-5, -1]


def test_two_optimizers_share_a_loss_with_retain_graph():
    ours, expected = new_params(), new_params()
    loss = loss_of(ours)
    optim.SGD(ours[:1], 0.1).step(loss, retain_graph=True)
    optim.SGD(ours[1:], 0.1).step(loss)
    optim.SGD(expected, 0.1).step(loss_of(expected))
    assert_identical(ours, expected)


@pytest.mark.parametrize("norm_type", [1, 2, float("inf")])
def test_clipping_by_norm(norm_type):
    ours, theirs = new_params(), torch_params()
    optimizer = optim.SGD(ours)
    optimizer.backward(loss_of(ours))
    loss_of(theirs).backward()
    for limit in (100, 0.5):
        norm = optimizer.clip_grad_norm(limit, norm_type)
        assert_close([norm], [torch.nn.utils.clip_grad_norm_(theirs, limit, norm_type)])
        assert_close(map(optimizer.grad, ours), [each.grad for each in theirs])


def test_clipping_as_an_option():
    ours, theirs = new_params(), torch_params()
    optimizer = optim.SGD(ours, 0.1, max_grad_norm=1.0, max_grad_value=0.4)
    reference = torch.optim.SGD(theirs, 0.1)

    def clip():
        torch.nn.utils.clip_grad_value_(theirs, 0.4)
        assert torch.nn.utils.clip_grad_norm_(theirs, 1.0) > 1

    for _ in range(3):
        optimizer.step(loss_of(ours))
        torch_step(reference, theirs, clip)
    assert_close(ours, theirs)


def test_a_subclass_can_have_its_own_step():
    class Sign(optim.Optimizer):
        def step(self, loss):
            self.backward(loss)
            for weight in self.param_groups[0]["params"]:
                weight.update(weight - self.lr * bz.sign(self.grad(weight)))
            self.zero_grad()

    weight = bz.array([3.0, -3.0])
    Sign([weight], {"lr": 1}).step((weight * weight).sum())
    assert weight.tolist() == [2, -2]


def test_a_deep_copy_trains_its_own_parameters():
    params = new_params()
    optimizer = optim.Adam(params, 0.1, max_grad_norm=1)
    optimizer.step(loss_of(params))
    copies, second = copy.deepcopy((params, optimizer))
    optimizer.step(loss_of(params))
    second.step(loss_of(copies))
    assert_identical(copies, params)


def test_a_failed_backward_changes_nothing():
    params = new_params()
    optimizer = optim.Adam(params)
    optimizer.step(loss_of(params))
    optimizer.backward(loss_of(params))
    before, state = copy.deepcopy(params), optimizer.state_dict()
    with pytest.raises(IndexError):
        optimizer.step(params[0][bz.arange(2) * 9].sum())
    assert_identical(params, before)
    assert_identical(optimizer.state_dict().values(), state.values())


def test_bad_arguments_are_named():
    params = new_params()
    for make, error, message in [
        (lambda: optim.SGD([]), ValueError, "no parameters"),
        (lambda: optim.SGD(params[0]), TypeError, "in order"),
        (lambda: optim.SGD([START[0]]), TypeError, "ndarray"),
        (lambda: optim.SGD([bz.ones(2, dtype="complex64")]), TypeError, "complex"),
        (lambda: optim.SGD([{"lr": 1}]), TypeError, "params"),
        (lambda: optim.SGD(params, -1), ValueError, "lr must be"),
        (lambda: optim.SGD(params, nesterov=True), ValueError, "nesterov"),
        (lambda: optim.SGD(params, 0.1, 0.9, 1e-4), TypeError, "positional"),
        (lambda: optim.SGD(params, max_grad_norm=-1), ValueError, "max_grad_norm"),
        (lambda: optim.Adam(params, 0.1, 1e-8), TypeError, "betas must be a pair"),
        (lambda: optim.Adam(params, betas=(0.9, 1)), ValueError, "betas"),
        (lambda: optim.RMSprop(params, alpha=float("nan")), ValueError, "alpha"),
        (lambda: optim.SGD(params).grad(bz.ones(1)), ValueError, "not a parameter"),
        (lambda: optim.SGD(params).step(loss_of(params).detach()), ValueError, "no history"),
        (lambda: optim.SGD(params).step(1.0), TypeError, "float"),
        (lambda: loss_of(params).backward(), AttributeError, r"optimizer\.backward\(loss\)"),
        (lambda: params[0].grad, AttributeError, r"optimizer\.grad\(parameter\)"),
    ]:
        with pytest.raises(error, match=message):
            make()


def test_steps_are_in_place_in_few_kernels_and_plan_nothing_new():
    weight = bz.array(normal(256, 256))
    optimizer = optim.Adam([weight])
    for _ in range(3):
        optimizer.step((weight * weight).sum())
    optimizer.backward((weight * weight).sum())
    optimizer.lr = 0.5
    with growth() as grown:
        optimizer.step()
    assert grown["kernels_launched"] == 1
    assert grown["plan_misses"] == 0
    assert grown["peak_bytes"] < weight.nbytes / 2


def test_memory_is_flat():
    params = new_params()
    optimizer = optim.Adam(params, max_grad_norm=1)
    for steps in (10, 200):
        with growth() as grown:
            for _ in range(steps):
                optimizer.step(loss_of(params))
    assert grown["live_nodes"] == grown["bytes_in_use"] == grown["history_bytes"] == 0


def train(optimizer, params, batches, amp_level):
    """A step after every other batch, so that a run can stop with gradients in hand."""
    for batch in batches:
        with bz.flag_scope(amp_level=amp_level):
            optimizer.backward(loss_of(params, slice(batch % 4, batch % 4 + 4)))
        if batch % 2:
            optimizer.step()


@pytest.mark.parametrize(
    ("name", "dtype", "amp_level"),
    [("SGD", "float32", 0), ("RMSprop", "float32", 0), ("AdamW", "float16", 4)],
)
def test_a_resumed_run_continues_bit_for_bit(tmp_path, name, dtype, amp_level):
    own = {"amsgrad": True} if name == "AdamW" else {"momentum": 0.9}
    scaling = optim.LossScaling(growth_interval=2)
    params = new_params(dtype)
    first = getattr(optim, name)(params, 0.01, max_grad_norm=2, loss_scaling=scaling, **own)
    train(first, params, range(13), amp_level)
    state, resumed = first.state_dict(), copy.deepcopy(params)
    train(first, params, range(13, 22), amp_level)
    bz.save(state, tmp_path / "optimizer.safetensors")
    second = getattr(optim, name)(resumed, loss_scaling=scaling)
    second.load_state_dict(bz.load(tmp_path / "optimizer.safetensors"))
    train(second, resumed, range(13, 22), amp_level)
    assert_identical(resumed, params)
    assert_identical(second.state_dict().values(), first.state_dict().values())
    assert second.state_dict()["state.0.step"] > state["state.0.step"] > 0


@pytest.mark.parametrize(
    ("key", "value", "problem"),
    [
        ("state.1.exp_avg", None, "is missing"),
        ("state.1.exp_avg", np.zeros(4, np.float32), r"is float32 of shape \(4,\)"),
        ("state.1.step", np.int64(-1), "is negative"),
        ("state.2.step", np.int64(1), "is no part"),
        ("param_groups.0.size", np.int64(3), "is 3, but"),
        ("optimizer", np.frombuffer(b"SGD", np.uint8), 'is "SGD"'),
        ("epoch", 3, "is int"),
    ],
)
def test_a_state_that_does_not_fit_changes_nothing(key, value, problem):
    class Loaded(dict):
        path = "run/last.safetensors"

    params = new_params()
    optimizer = optim.Adam(params)
    optimizer.step(loss_of(params))
    state = Loaded(optimizer.state_dict() | {key: value})
    if value is None:
        del state[key]
    optimizer.lr = 0.5
    optimizer.step(loss_of(params))
    before = optimizer.state_dict()
    with pytest.raises(ValueError, match=f"'{key}' in run/last.safetensors {problem}"):
        optimizer.load_state_dict(state)
    assert_identical(optimizer.state_dict().values(), before.values())
