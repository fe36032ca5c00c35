"""Ops whose gradient the user writes."""

import gc
import types
import weakref

import numpy as np
import pytest
from differences import check_differences
from targets import output_of

import brazen as bz


class Exp(bz.Function):
    def execute(self, x):
        self.result = bz.exp(x)
        return self.result

    def grad(self, gradient):
        return gradient * self.result


class Product(bz.Function):
    def execute(self, x, y):
        self.saved = {"operands": [x, y]}
        return x * y

    def grad(self, gradient):
        x, y = self.saved["operands"]
        return gradient * y, gradient * x


def with_rule(rule, execute=lambda x: x * 2):
    class Custom(bz.Function):
        def execute(self, *arguments, **keywords):
            return execute(*arguments, **keywords)

        def grad(self, *gradients):
            return rule(*gradients)

    return Custom.apply


@pytest.fixture
def x():
    return bz.asarray([1.0, 2.0])


@pytest.mark.any_device
def test_the_rule_replaces_the_gradient_of_execute(x):
    y = with_rule(lambda gradient: gradient * 7)(x).sync()
    assert y.tolist() == [2, 4]
    assert bz.grad(y * y + x, x).tolist() == [29, 57]


def test_execute_may_return_its_argument_or_leave_brazen(x):
    for execute in (lambda x: x, lambda x: bz.asarray(x.numpy())):
        y = with_rule(lambda gradient: -gradient, execute)(x)
        assert bz.grad(y * 3 + x, x).tolist() == [-2, -2]


def test_saved_inputs_and_results_give_a_second_order():
    check_differences(lambda x, y: Product.apply(Exp.apply(x), y) + Product.apply(x, x), 3, 3)


def test_several_results_call_the_rule_once_with_zeros_for_the_unused(x):
    calls = []

    def rule(first, label, second, third):
        calls.append((first.tolist(), label, second.tolist(), third.tolist()))
        return first + second

    first, label, _, third = with_rule(rule, lambda x: (x * 2, "label", x * 3, x.sum()))(x)
    assert label == "label"
    assert bz.grad((first * 5).sum() + third, x).tolist() == [5, 5]
    assert calls == [([5, 5], None, [0, 0], 1)]


def test_integer_results_and_arguments(x):
    function = with_rule(lambda g, _: (g * 4, None), lambda x, order: (x[order], order + 1))
    y, order = function(x, bz.asarray([1, 0]))
    assert (y.tolist(), order.tolist(), bz.grad(y, x).tolist()) == ([2, 1], [2, 1], [4, 4])


@pytest.mark.parametrize("rule", [lambda g: (None, g * 3, None), lambda g: (g * 3, None)])
def test_other_arguments_and_none(rule, x):
    other = x + 1
    y = with_rule(rule, lambda n, a, b, *, shift: n * a + b + shift)(2, x, other, shift=10)
    assert y.tolist() == [14, 17]
    assert [each.tolist() for each in bz.grad(y, [x, other])] == [[3, 3], [0, 0]]


def test_each_call_of_an_instance_has_its_own_state(x):
    product, other = Product(), bz.asarray([5.0, 7.0])
    first, second = product(x, other), product(x, other * 2)
    other[0] = 0
    assert [bz.grad(y, x).tolist() for y in (first, second, first)] == [[5, 7], [10, 14], [5, 7]]


def test_calls_do_not_share_the_instance_s_containers(x):
    class Square(bz.Function):
        def __init__(self):
            self.saved = []

        def execute(self, x):
            self.saved.append(x)
            return x * x

        def grad(self, gradient):
            return 2 * gradient * self.saved[0]

    square, other = Square(), x * 3
    square(x)
    assert bz.grad(square(other), other).tolist() == [6, 12]


def test_a_write_to_a_result_does_not_reach_what_was_saved(x):
    y = Exp.apply(x)
    y *= 3
    np.testing.assert_allclose(bz.grad(y, x), 3 * np.exp([1, 2]), rtol=1e-6)


def test_a_rule_may_write_to_its_gradient_and_take_gradients(x):
    def rule(gradient):
        inner = gradient.detach()
        gradient[0] = 0
        return gradient + bz.grad(inner * inner, inner)

    assert bz.grad(with_rule(rule)(x) + x, x).tolist() == [3, 4]


def test_a_gradient_has_its_target_s_dtype():
    x = bz.ones(2, "float16")
    gradient = bz.grad(with_rule(lambda _: np.array([3.0, 4.0]))(x), x)
    assert (gradient.dtype, gradient.tolist()) == ("float16", [3, 4])


def test_no_grad_records_no_rule(x):
    with bz.no_grad():
        y = Exp.apply(x)
    assert bz.grad(y + x, x).tolist() == [1, 1]


def test_an_error_in_the_rule_reaches_the_caller_and_spoils_nothing(x):
    errors = [KeyError("from the rule")]

    def rule(gradient):
        if errors:
            raise errors.pop()
        return gradient

    y = with_rule(rule)(x)
    with bz.flag_scope(amp_level=5):
        before = bz.flags.amp_reg
        with pytest.raises(KeyError, match="from the rule"):
            bz.grad(y, x)
        assert bz.flags.amp_reg == before
    assert bz.grad(y, x).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("rule", "message"), [(lambda g: (g, g), "2"), (lambda g: bz.ones(3), r"shape \(3,\)")]
)
def test_a_rule_s_results_are_checked(rule, message, x):
    with pytest.raises(ValueError, match=message):
        bz.grad(with_rule(rule)(x), x)


def test_refusals(x):
    with pytest.raises(NotImplementedError, match="no execute"):
        bz.Function.apply(x)
    with pytest.raises(TypeError, match="must return brazen arrays, got ndarray"):
        with_rule(None, lambda x: x.numpy())(x)
    for arguments, keywords in [([[x]], {}), ([], {"x": x})]:
        with pytest.raises(TypeError, match="would get no gradient"):
            Exp.apply(*arguments, **keywords)


def test_a_call_s_state_goes_with_its_result(x):
    class Holder(Exp):
        def execute(self, x, state):
            self.state = state
            return super().execute(x)

    state = np.ones(1)
    reference = weakref.ref(state)
    y = Holder.apply(x, state).sync()
    del state
    gc.collect()
    assert reference() is not None
    del y
    gc.collect()
    assert reference() is None


def test_a_long_loop_is_bounded_and_leaks_nothing():
    script = """
import brazen as bz, gc
from test_function import Exp
gc.disable()
bz.flags.history_budget = 1 << 20
x, nodes = bz.ones(256), []
for step in range(40_000):
    x = Exp.apply(-x)
    nodes.append(bz.stats()["live_nodes"])
assert abs(x[0].item() - 0.567143) < 1e-5
assert max(nodes[20_000:]) < 1.1 * max(nodes[:20_000])
assert bz.stats()["peak_bytes"] < 1 << 20, bz.stats()
assert sum(isinstance(each, Exp) for each in gc.get_objects()) < bz.stats()["live_nodes"]
del x
bz.empty_cache()
assert bz.stats()["live_nodes"] == bz.stats()["bytes_in_use"] == 0, bz.stats()
assert not any(isinstance(each, Exp) for each in gc.get_objects())
"""
    output_of("-c", script)


def test_a_later_write_reaches_no_saved_argument_and_one_by_execute_reaches_the_caller():
    class Square(bz.Function):
        def execute(self, x, calls):
            self.context = types.SimpleNamespace(x=x)
            calls += 1
            return x * x

        def grad(self, g):
            return 2 * g * self.context.x, None

    w, calls = bz.asarray([1.0, 2.0]), bz.zeros(1, int)
    x = w * 1
    y = Square.apply(x, calls)
    x += 10
    assert (bz.grad(y, w).tolist(), calls.tolist()) == ([2, 4], [1])
