import numpy as np
import pytest

import brazen as bz

pytestmark = pytest.mark.any_device


@pytest.fixture(autouse=True)
def checking():
    with bz.flag_scope(check_nan=True):
        yield


def site(function):
    return f"{__file__}:{function.__code__.co_firstlineno}"


@pytest.mark.parametrize(
    ("program", "op", "what"),
    [
        (lambda x: bz.tanh(bz.sqrt(x - 1)).sum(), "sqrt", "a NaN"),
        (lambda x: 1 / bz.log(x), "log", "an infinity"),
        (lambda x: (x * 1e5).float16(), "astype", "an infinity"),
        (lambda x: bz.full_like(x, 3e38).sum(), "sum", "an infinity"),
        (lambda x: x * bz.inf, "multiply", "a NaN"),
        (lambda x: bz.softmax(x - bz.inf), "softmax", "a NaN"),
        (lambda x: bz.sqrt(bz.where(x == 0, bz.nan, -x)), "sqrt", "a NaN"),
    ],
)
def test_the_first_op_and_its_line_are_named(program, op, what):
    with pytest.raises(FloatingPointError) as caught:
        program(bz.asarray([0.0, 2.0]))
    assert f"{op} at {site(program)} made {what}" in str(caught.value)


def test_an_overflow_under_amp_is_the_ops_and_writes_nothing():
    x = bz.asarray([300.0])
    with bz.flag_scope(amp_level=4), pytest.raises(FloatingPointError, match=r"multiply.*float16"):
        x * x
    with pytest.raises(FloatingPointError, match="divide"):
        x /= 0
    assert x.tolist() == [300]


def test_what_was_given_or_asked_for_raises_no_alarm():
    data = bz.asarray([[1.0, bz.nan], [bz.inf, 2.0]])
    assert np.isnan((data * 2 + 1).T.sum().item())
    assert bz.full(2, bz.inf).min().item() == bz.inf
    x = bz.asarray([1.0, 2.0])
    masked = bz.where(x > 1, x, -bz.inf)
    assert bz.softmax(masked).tolist() == [0, 1]
    assert bz.log_softmax(masked).tolist() == [-bz.inf, 0]
    assert bz.grad(bz.log_softmax(masked)[1], x).tolist() == [0, 0]
    assert bz.logsumexp(x - bz.inf).item() == -bz.inf  # which has inf - inf inside it


def test_a_gradient_names_the_forward_op():
    x = bz.asarray([0.0, 4.0])
    root = lambda v: bz.sqrt(v)  # noqa: E731
    y = (root(x * 2) + 1).sum()
    with pytest.raises(FloatingPointError, match="grad at") as caught:
        bz.grad(y, x)
    assert f"the gradient of the sqrt at {site(root)}" in str(caught.value)
    # The same infinity is harmless once it is masked.
    assert bz.grad(root(bz.where(x > 0, x, 0)), x).tolist() == [0, 0.25]


def test_a_write_through_a_view_is_judged_by_what_it_writes_and_does_not_land():
    x = bz.asarray([1, 0, np.inf])
    with bz.flag_scope(check_nan=True), pytest.raises(FloatingPointError, match="an infinity"):
        x[:1] /= 0
    assert x.tolist() == [1, 0, np.inf]
