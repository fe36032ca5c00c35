"""What a gradient is taken of, what stops it, and what it refuses."""

import threading

import numpy as np
import pytest
from measuring import growth, normal

import brazen as bz


@pytest.fixture
def x():
    return bz.asarray([1.0, 2.0])


@pytest.mark.any_device
def test_any_order_after_syncs_have_dropped_the_steps(x):
    y = x
    for _ in range(3):
        y = (y * x).sync()
    for expected in ([4, 32], [12, 48], [24, 48], [24, 24], [0, 0]):
        y = bz.grad(y, x).sync()
        assert y.tolist() == expected


@pytest.mark.any_device
def test_dropped_data_masks_and_random_values_are_remembered():
    weight = bz.ones(100)
    y = (weight * bz.rand(100) * (bz.asarray(normal(100)) > 0).sync() * normal(100)).sync()
    np.testing.assert_allclose(bz.grad(y, weight), y, rtol=1e-6)


@pytest.mark.any_device
def test_a_gradient_follows_a_copy_to_another_device(x):
    gradient = bz.grad((x * x).to_device("cpu").sync() * 3, x)
    assert (gradient.tolist(), gradient.device) == ([6, 12], x.device)


def test_lists_intermediates_and_unrelated_targets(x):
    unrelated, empty, middle = bz.ones((1, 2), "float64"), bz.ones(0), x * 2
    gradients = bz.grad(middle * x + empty.sum(), (x, middle, unrelated, empty, x))
    assert [each.tolist() for each in gradients] == [[4, 8], [1, 2], [[0, 0]], [], [4, 8]]
    assert bz.grad(x, []) == []


@pytest.mark.parametrize(
    "same",
    [bz.array, bz.positive, bz.floor, lambda x: x.copy(), lambda x: x[:], lambda x: x.sum(axis=())],
)
def test_an_op_that_changes_nothing_makes_a_target_of_its_own(same, x):
    other = same(x)
    assert bz.grad(x * 3 + other, other).tolist() == [1, 1]


def test_arrays_in_lists_keep_their_history(x):
    nested = bz.array([[x[0], 5], x * x])
    assert nested.tolist() == [[1, 5], [1, 4]]
    assert bz.grad(nested, x).tolist() == [3, 4]
    assert bz.grad(bz.ones(2) * [x[1], x[1]], x).tolist() == [0, 2]
    assert bz.grad(bz.concat([x, [x[0]]]), x).tolist() == [2, 1]


def test_a_step_of_a_recurrence_does_not_compute_the_earlier_ones_again():
    weight, state = bz.ones(100), bz.zeros(100)
    for _ in range(60):
        with growth() as grown:
            state = bz.tanh(state * weight + 0.1).sync()
            weight.update(weight - 0.1 * bz.grad(state, weight)).sync()
    assert (grown["kernels_launched"], grown["plan_misses"]) == (2, 0)


def test_equal_gradients_are_separate_targets(x):
    other = x.detach()
    first, second = bz.grad(bz.square(x + other), [x, other])
    assert bz.grad(first + 2 * second, first).tolist() == [1, 1]


def test_detach_and_no_grad(x):
    assert bz.grad(x * x.detach(), x).tolist() == [1, 2]
    with bz.no_grad():
        constants = x * 1, x[:]
    assert bz.grad(x * sum(constants), x).tolist() == [2, 4]


def test_stop_grad_survives_assignment_until_start_grad(x):
    stopped = (x * 2).stop_grad()
    stopped += x
    assert bz.grad(stopped * x, x).tolist() == [3, 6]
    with pytest.raises(ValueError, match="start_grad"):
        bz.grad(stopped * x, stopped)
    stopped.start_grad()
    assert bz.grad(stopped * x, stopped).tolist() == [1, 2]
    assert bz.grad((x * 2).stop_grad().start_grad(), x).tolist() == [2, 2]


def test_update_takes_values_and_no_history(x):
    alias = weight = bz.zeros(2, "float16")
    weight.update(x * 2)
    assert (alias.tolist(), alias.dtype) == ([2, 4], "float16")
    assert [g.tolist() for g in bz.grad(weight * x, [x, weight])] == [[2, 4], [1, 2]]
    with pytest.raises(ValueError, match=r"update: .*\(3,\)"):
        weight.update(bz.ones(3))
    with pytest.raises(TypeError, match=r"update: .*int64"):
        bz.arange(2).update(x)


def test_refusals(x):
    integers, y = bz.arange(2), x * x
    with pytest.raises(TypeError, match="output has dtype bool"):
        bz.grad(x > 0, x)
    with pytest.raises(TypeError, match="target 1 has dtype int64"):
        bz.grad(x * integers, [x, integers])
    for foreign in (np.ones(2), 1.0, {"x": x}):
        with pytest.raises(TypeError, match="grad: expected a brazen array"):
            bz.grad(y, foreign)
    with pytest.raises(ValueError, match="made or written"):
        bz.grad(y, x[0])
    x += 1
    with pytest.raises(ValueError, match=r"made or written \(at .*test_gradients"):
        bz.grad(y, x)


def test_forward_and_backward_fuse():
    logits, labels = bz.asarray(normal(64, 100)), bz.asarray(np.arange(64))
    losses = -bz.where(labels[:, None] == bz.arange(100), bz.log_softmax(logits), 0).sum(axis=1)
    gradient = bz.grad(losses, logits)
    with growth() as grown:
        bz.sync(gradient)
    assert grown["kernels_launched"] == 1
    np.testing.assert_allclose(gradient, bz.softmax(logits).numpy() - np.eye(64, 100), atol=1e-6)


def test_a_long_chain_needs_no_recursion(x):
    y = x
    with bz.flag_scope(history_budget=2**30):
        for _ in range(50_000):
            y = -y
        assert bz.grad(y.sync(), x).tolist() == [1, 1]


def test_threads_differentiate_while_others_evaluate_and_cut(x):
    shared, outcomes = [x * 1], []

    def work():
        with bz.flag_scope(history_budget=20_000):
            for _ in range(400):
                shared[0] = (shared[0] + x.detach()).sync()
                try:
                    outcomes.append(bz.grad(shared[0], x).tolist())
                except ValueError as error:
                    outcomes.append("was cut" in str(error))
                    shared[0] = x * 1

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(outcomes) == 1200
    assert set(map(str, outcomes)) == {"True", "[1.0, 1.0]"}
