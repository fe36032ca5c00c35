"""The gradients of code ops, and the history that they keep."""

import numpy as np
import pytest
from code_sources import sources

import brazen as bz


def with_gradients(statement, *gradients):
    given = sources(statement)
    for device in ("cpu", "cuda"):
        given[f"{device}_grad_src"] = [
            text and sources(text)[f"{device}_src"] for text in gradients
        ]
    return given


@pytest.mark.any_device
def test_gradient_sources():
    a, b = bz.asarray([1.0, 2.0]), bz.asarray([3.0, 5.0])
    given = with_gradients(
        "@out(i) = @in0(i) / @in1(i);",
        "@out(i) = @dout(i) / @in1(i);",
        "@out(i) = -@dout(i) * @pout(i) / @in1(i);",
    )
    y = bz.code([2], a.dtype, [a * 2, b], **given).sync()
    weights = bz.asarray([1.0, -4.0])
    for got, expected in zip(
        bz.grad(y * weights, [a, b]), bz.grad(a * 2 / b * weights, [a, b]), strict=True
    ):
        np.testing.assert_allclose(got.numpy(), expected.numpy(), rtol=1e-6)


def test_a_gradient_source_runs_for_each_output():
    x = bz.asarray([2.0, 3.0])
    given = with_gradients(
        "@out0(i) = 2 * @in0(i); @out1(i) = 5 * @in0(i); @out2(i) = 1;",
        "@out(i) = @dout(i) * @pout(i) * @pout2(i) / @in0(i);",
    )
    twice, five_times, _ = bz.code([[2]] * 3, ["float32", "float32", "int8"], [x], **given)
    assert bz.grad(twice + 10 * five_times, x).tolist() == [52, 52]
    assert bz.grad(twice, x).tolist() == [2, 2]


def test_gradients_through_capacities_and_writes():
    x = bz.asarray([2.0, 3.0, 4.0])
    head = bz.code(
        [-3],
        x.dtype,
        [x],
        cpu_src="@out(0) = 3 * @in0(0); out->set_shape({1});",
        cpu_grad_src=["memset(out_p, 0, out->size); @out(0) = 3 * @dout(0);"],
    )
    assert bz.grad(head, x).tolist() == [3, 0, 0]
    y = x + 1
    bz.code([y], [y], **with_gradients("@out(i) *= @in0(i);", "@out(i) = 2 * @dout(i) * @in0(i);"))
    assert y.tolist() == [9, 16, 25]
    assert bz.grad(y, x).tolist() == [6, 8, 10]


def test_a_gradient_with_no_source_raises():
    a, b = bz.asarray([1.0]), bz.asarray([2.0])
    y = bz.code(
        [1],
        a.dtype,
        [a, b],
        **with_gradients("@out(i) = @in0(i) * @in1(i);", "@out(i) = @dout(i) * @in1(i);"),
    )
    first = bz.grad(y, a)
    assert first.tolist() == [2]
    with pytest.raises(ValueError, match=r"gradients.py:\d+ has no cpu_grad_src for input 1"):
        bz.grad(y, b)
    with pytest.raises(ValueError, match="no second derivative"):
        bz.grad(first, b)
    written = a * 2
    bz.code([b], [written], cpu_src="@out(0) += 1;")
    with pytest.raises(ValueError, match="writes in place over values that need a gradient"):
        bz.grad(written, a)


def test_inside_a_function_with_a_saved_output():
    class Square(bz.Function):
        def execute(self, x):
            y, self.slope = bz.code(
                [x.shape] * 2,
                [x.dtype] * 2,
                [x],
                **sources("@out0(i) = @in0(i) * @in0(i); @out1(i) = 2 * @in0(i);"),
            )
            return y

        def grad(self, gradient):
            return gradient * self.slope

    x = bz.asarray([3.0, 4.0])
    y = Square()(x).sync()
    assert bz.grad(y, x).tolist() == bz.grad(y, x).tolist() == [6, 8]


def test_history_does_not_run_an_op_again():
    x = bz.asarray([1.0])
    y = bz.code([1], x.dtype, [], cpu_src="static int runs; @out(0) = ++runs;")
    product = (y * x).sync()
    del y
    assert bz.grad(product, x).tolist() == product.tolist() == [1]


def test_a_loop_that_never_syncs_has_bounded_memory():
    given = with_gradients("@out0(i) = @in0(i) + 1; @out1(i) = 0;", "@out(i) = @dout(i);")
    x = bz.zeros([1 << 15])
    bz.reset_peak_bytes()
    start = bz.stats()["peak_bytes"]
    with bz.flag_scope(history_budget=4 << 20):
        for _ in range(4000):
            x, _ = bz.code([x.shape] * 2, [x.dtype] * 2, [x], **given)
        assert x[0].item() == 4000
    assert bz.stats()["peak_bytes"] - start < 24 << 20
