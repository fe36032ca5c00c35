"""Each error has the usual type, names its cause, and leaves other arrays usable."""

from typing import Any

import numpy as np
import pytest

import brazen as bz

HUGE = 2**31

CASES = [
    (lambda x: x + bz.ones(2), ValueError, r"add: shapes \(2, 3\) and \(2,\) do not broadcast"),
    (lambda x: bz.where(x, x, x.T), ValueError, "where: shapes"),
    (lambda x: x.reshape(4, -1), ValueError, r"reshape: the 6 elements .* \(4, -1\)"),
    (lambda x: x.reshape(-1, -1), ValueError, "one extent of -1"),
    (lambda x: x[:0].reshape(0, -1), ValueError, "do not fit"),
    (lambda x: x.broadcast_to((1, 3)), ValueError, r"does not broadcast to \(1, 3\)"),
    (lambda x: x.squeeze(0), ValueError, "squeeze: axis 0 .* has extent 2"),
    (lambda x: x[0].mT, ValueError, "at least 2 axes"),
    (lambda x: bz.permute_dims(x, [1]), ValueError, "must name each of the 2 axes"),
    (lambda x: bz.moveaxis(x, (0, 1), 0), ValueError, "same length"),
    (lambda x: bz.concat([x, x.T]), ValueError, r"concat: .* \(3, 2\) .* except along axis 0"),
    (lambda x: bz.concat([x, x[0]]), ValueError, "concat: shapes"),
    (lambda x: bz.stack([x, x[:1]]), ValueError, "stack: shapes"),
    (lambda x: bz.stack([]), ValueError, "stack: needs at least one array"),
    (lambda x: bz.pad(x, -1), ValueError, "cannot be negative"),
    (lambda x: bz.pad(x, (1, 2, 3)), ValueError, "pad: .* 2 pairs"),
    (lambda x: bz.pad(x, 1, constant_values=(1, 2, 3)), ValueError, "give one value"),
    (lambda x: bz.pad(x, 1, "median"), NotImplementedError, "the modes are"),
    # Axes
    (lambda x: x.sum(2), np.exceptions.AxisError, "sum: axis 2 is out of range .* use -2 to 1"),
    (lambda x: x.var(axis=-3), IndexError, "var: axis -3"),
    (lambda x: x.softmax(2**32), ValueError, "softmax: axis 4294967296"),
    (lambda x: x[:0].softmax(2), bz.AxisError, "softmax: axis 2"),
    (lambda x: x[0, 0].argmax(0), bz.AxisError, "0-d array has no axes"),
    (lambda x: x.max((1, -1)), ValueError, "axis 1 is repeated"),
    (lambda x: x.expand_dims(3), bz.AxisError, "expand_dims: axis 3"),
    (lambda x: x.take([0], axis=2), bz.AxisError, "take: axis 2"),
    (lambda x: x.sum(1.0), TypeError, "expected an integer, got float"),
    (lambda x: x.argmax((0, 1)), TypeError, "expected an integer, got tuple"),
    # Dtypes
    (lambda x: x.astype("clongdouble"), TypeError, "unsupported dtype 'clongdouble'"),
    (lambda x: x.float32() << 1, TypeError, "bitwise_left_shift: .* promote to float32"),
    (lambda x: x ^ x.uint64(), TypeError, "promote to float64"),
    (lambda x: x < 1j, TypeError, "complex64 is not supported"),
    (lambda x: x + "1", TypeError, "unsupported operand"),
    (lambda x: pow(x, 2, 3), TypeError, "unsupported operand"),
    (lambda x: bz.exp(None), TypeError, "got NoneType"),
    (lambda x: x.take([0.0]), TypeError, "take: indices must have an integer dtype"),
    (lambda x: x + [[1], [2, 3]], ValueError, "ragged"),  # noqa: RUF005
    # Sizes
    (lambda x: bz.zeros((HUGE, HUGE, HUGE)), ValueError, "element count overflows"),
    (lambda x: bz.zeros(2**70), ValueError, "overflows 64 bits"),
    (lambda x: bz.ones((HUGE, 1)) * bz.ones(HUGE), ValueError, "element count overflows"),
    (lambda x: x.reshape(2**63 - 1, 2**63 - 1, 6), ValueError, "element count overflows"),
    (lambda x: bz.concat([bz.ones(2**62, bool)] * 4), ValueError, "element count overflows"),
    (lambda x: bz.pad(x, 2**63 - 1), ValueError, "element count overflows"),
    (lambda x: bz.arange(1e30), ValueError, "element count overflows"),
    (lambda x: bz.sync(x + 1, bz.ones(2**56)), MemoryError, "bytes"),
    (lambda x: bz.asarray(np.broadcast_to(1.0, 2**56)), MemoryError, "bytes"),
    # Calls
    (lambda x: bz.add(x), TypeError, "add: 'x2' is missing"),
    (lambda x: x.sum(0, True), TypeError, "at most 2 positional"),
    (lambda x: x.sum(axes=0), TypeError, "no parameter 'axes'; the parameters are x, axis"),
    (lambda x: x.sum(0, dim=1), TypeError, "'axis' is given twice"),
    (lambda x: bz.sync(x, 1), TypeError, "expected brazen arrays, got int"),
    (lambda x: bz.explain([np.ones(1)]), TypeError, "got numpy.ndarray"),
    (lambda x: bz.Array(), TypeError, "cannot create"),
    (hash, TypeError, "unhashable"),
]


@pytest.mark.parametrize(("program", "error", "message"), CASES)
def test_bad_input(program: Any, error: type[Exception], message: str) -> None:
    x = bz.asarray([[1, 2, 3], [4, 5, 6]])
    pending = x * 2
    with pytest.raises(error, match=message):
        program(x)
    assert pending.tolist() == [[2, 4, 6], [8, 10, 12]]


def test_unrelated_objects_keep_their_own_operators() -> None:
    class Other:
        def __radd__(self, other: object) -> str:
            return "reflected"

    x = bz.zeros(2)
    assert x + Other() == "reflected"
    assert (x == "text") is False


def test_an_argument_of_the_wrong_type_names_the_function() -> None:
    with pytest.raises(TypeError, match=r"^sum: expected an integer, got float$"):
        bz.ones(3).sum(axis=0.0)


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99", "CPU", 0])
def test_what_is_not_a_device(device: object) -> None:
    with pytest.raises((ValueError, TypeError), match=r"'cuda:N'|a GPU's index"):
        bz.ones(1).to_device(device)
