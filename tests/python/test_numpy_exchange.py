"""Values into and out of brazen."""

import ctypes
import gc
import operator
from typing import Any

import numpy as np
import pytest
from comparing import NUMPY_DTYPES, assert_all_match, assert_matches, edge_values, numbered
from numpy.typing import NDArray

import brazen as bz


def awkward_layouts(values: NDArray[Any]) -> dict[str, NDArray[Any]]:
    unaligned = np.ndarray(values.shape, values.dtype, bytearray(values.nbytes + 1), offset=1)
    unaligned[...] = values
    return {
        "clean": values,
        "strided": np.repeat(values, 2, axis=1)[:, ::2],
        "reversed": values[::-1].copy()[::-1],
        "fortran": np.asfortranarray(values),
        "swapped": values.astype(values.dtype.newbyteorder()),
        "unaligned": unaligned,
        "read-only": np.frombuffer(values.tobytes(), values.dtype).reshape(values.shape),
    }


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_every_layout_gives_the_same_values(dtype: str) -> None:
    values = np.stack([edge_values(dtype), edge_values(dtype)[::-1], edge_values(dtype)])[:, 1:]
    for layout, source in awkward_layouts(values).items():
        assert_matches(bz.asarray(source), values, label=layout)
    for other in (np.broadcast_to(values[0], (2, *values[0].shape)), values[:0], values[0, 0]):
        assert_matches(bz.asarray(other), other)


def test_bool_bytes_other_than_0_and_1() -> None:
    x = bz.asarray(np.array([0, 1, 2, 255], np.uint8).view(bool))
    assert x.data.view(np.uint8).tolist() == [0, 1, 1, 1]
    assert x.sum().item() == 3


def test_input_is_copied() -> None:
    host = np.ones(5000, np.float32)
    results = [bz.asarray(host), bz.array(host), bz.zeros(5000) + host]
    host[:] = 9
    assert_all_match((number, x, np.ones(5000, np.float32)) for number, x in enumerate(results))


def test_asarray_keeps_an_array_and_array_copies_it() -> None:
    x = bz.asarray([1, 2])
    assert bz.asarray(x) is bz.asarray(x, "int64", copy=False) is x
    copied = bz.array(x)
    x += 1
    assert (copied.tolist(), x.tolist()) == ([1, 2], [2, 3])
    assert bz.asarray(x, device=x.device, copy=False) is x
    with pytest.raises(ValueError, match="a cast from int64 to int8 needs a copy"):
        bz.asarray(x, "int8", copy=False)
    with pytest.raises(ValueError, match="'tpu' is not a device"):
        bz.asarray([1], device="tpu")


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (True, None, np.True_),
        ([1, 2j], None, np.array([1, 2j], np.complex64)),
        ([[True, 2], (3, 4)], None, np.array([[1, 2], [3, 4]])),
        ([[2**62 + 1], (-3,)], None, np.array([[2**62 + 1], [-3]])),
        ([2**70, 1], "float64", np.array([2.0**70, 1])),
        (range(3), None, np.arange(3)),
        ([[], []], None, np.zeros((2, 0), np.float32)),
        ([1, 0.1, 1e300], None, np.array([1, 0.1, np.inf], np.float32)),
        ([1, np.float64(0.1), 1e300], None, np.array([1, 0.1, 1e300])),
        ([np.uint64(2**64 - 1)], None, np.array([2**64 - 1], np.uint64)),
        (np.float64(0.1), None, np.float64(0.1)),
        ([np.array([0.1]), [0.2]], None, np.array([[0.1], [0.2]])),
        ([bz.asarray(1, "int8"), bz.asarray(2, "int8")], None, np.array([1, 2], np.int8)),
        (memoryview(b"ab"), None, np.array([97, 98], np.uint8)),
        ([0.1], "float64", np.array([0.1])),
        ([2**64 - 1], "uint64", np.array([2**64 - 1], np.uint64)),
        ([-1.9, 0], "int8", np.array([-1, 0], np.int8)),
        ([0.5, 0], bool, np.array([True, False])),
        (np.array([257, -1]), "uint8", np.array([1, 255], np.uint8)),
        (np.array([2.5]), "int32", np.array([2], np.int32)),
        ([1.0, 259.0], "bfloat16", np.array([1, 260], np.float32)),
    ],
)
def test_python_values(values: Any, dtype: Any, expected: Any) -> None:
    assert_matches(bz.asarray(values, dtype), expected)


def holding_itself() -> list[Any]:
    nested: list[Any] = []
    nested += [nested, nested]
    return nested


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ([[1, 2], [3]], ValueError, "ragged"),
        ([1.0, [2.0]], ValueError, "ragged"),
        ([np.zeros(2), np.zeros(3)], ValueError, "ragged"),
        (holding_itself(), ValueError, "nested too deeply"),
        ([1, None], TypeError, "got NoneType"),
        (["1"], TypeError, "got str"),
        ([np.timedelta64(1, "s")], TypeError, "got timedelta64"),
        ("text", TypeError, "unsupported dtype <U4"),
        ({1: 2}, TypeError, "unsupported dtype object"),
        (np.zeros(2, np.clongdouble), TypeError, "unsupported dtype complex256"),
        (np.array([1], object), TypeError, "unsupported dtype object"),
        (np.zeros(2, "datetime64[s]"), TypeError, "unsupported dtype datetime64"),
        (np.zeros(2, "i4,i4"), TypeError, "unsupported dtype"),
        (np.ma.array([1, 2], mask=[0, 1]), TypeError, "masked array"),
        ([np.ma.array([1, 2], mask=[0, 1])], TypeError, "masked array"),
        ([-1, 2**63], OverflowError, "too large"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_an_array(values: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        bz.asarray(values)


def test_snapshots_are_read_only_and_never_change() -> None:
    x = bz.asarray([1, 2])
    snapshot = np.asarray(x)
    assert np.shares_memory(snapshot, x.data)
    with pytest.raises(ValueError, match="read-only"):
        snapshot[0] = 5
    with pytest.raises(ValueError, match="WRITEABLE"):
        snapshot.setflags(write=True)
    x += 1
    x.sync()
    del x
    gc.collect()
    assert bz.asarray([7, 7]).tolist() == [7, 7]
    assert snapshot.tolist() == [1, 2]


def test_copies_are_writable_and_separate() -> None:
    x = bz.asarray([1, 2])
    for copied in (x.numpy(), x.to_numpy(), np.array(x), np.asarray(x, np.float32)):
        copied[0] = 5
    assert x.tolist() == [1, 2]


def test_bfloat16_arrives_as_float32() -> None:
    x = bz.asarray(-1.5, "bfloat16")
    assert_matches(x, np.float32(-1.5))
    assert (x.item(), x.data.flags.writeable, x.numpy().flags.writeable) == (-1.5, False, True)


def test_operators_with_numpy_on_the_left_stay_lazy() -> None:
    values = numbered(4) + 1
    x = bz.asarray(values)
    names = [
        "add",
        "sub",
        "mul",
        "floordiv",
        "mod",
        "pow",
        "and_",
        "or_",
        "xor",
        "lshift",
        "rshift",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
    ]
    results = [
        (
            name,
            getattr(operator, name)(values[::-1], x),
            getattr(operator, name)(values[::-1], values),
        )
        for name in names
    ]
    assert all(isinstance(result, bz.Array) for _, result, _ in results)
    assert_all_match(results)
    assert (np.float64(0.1) == bz.asarray([0.1])).tolist() == [True]


def test_numpy_writes_land() -> None:
    host, x = np.ones(2), bz.asarray([1.0, 4.0])
    alias = host
    host += x
    assert alias.tolist() == [2, 5]
    np.add.at(x, [0, 0], 1)
    assert x.tolist() == [3, 4]


def test_an_array_is_a_sequence_to_other_libraries() -> None:
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.c_ssize_t)
    row_of = signature(("PySequence_GetItem", ctypes.pythonapi))
    x = bz.asarray([[1], [2]])
    assert [row_of(x, at).item() for at in (0, 1, -1, -2)] == [1, 2, 2, 1]
    for outside in (2, -3):
        with pytest.raises(IndexError):
            row_of(x, outside)


def test_python_scalars() -> None:
    assert [type(bz.asarray(value).item()) for value in (True, 1, 1.0)] == [bool, int, float]
    assert bz.asarray([[2**64 - 1]], "uint64").item() == 2**64 - 1
    assert (int(bz.asarray(-2.5)), float(bz.asarray(3)), int(bz.asarray(True))) == (-2, 3.0, 1)
    assert [bool(bz.asarray(value)) for value in (0.0, [2], bz.nan)] == [False, True, True]
    assert "abc"[bz.asarray(1)] == "b"
    assert f"{bz.asarray(0.5):.2f}" == "0.50"
    for convert, error in [(bool, ValueError), (float, TypeError), (bz.Array.item, ValueError)]:
        with pytest.raises(error, match=r"one element, got shape \(2,\)"):
            convert(bz.zeros(2))
    with pytest.raises(TypeError, match="0-d integer array"):
        operator.index(bz.asarray(1.0))


def test_python_floats_reach_float64_unrounded() -> None:
    values = np.array([0.1, 1e300])
    x, listed = bz.asarray(values), values.tolist()
    results = [
        bz.full((2,), listed, dtype="float64"),
        bz.sum([listed], axis=0, dtype=bz.float64),
        x * 0 + listed,
        listed - x * 0,
        bz.add(np.zeros(2), listed),
        bz.where(x == listed, x, 0),
        bz.stack([x[0], 1e300]),
        bz.concat([x[:1], [1e300]]),
    ]
    for result in results:
        assert_matches(result, values)
    assert (x.float32() + listed).dtype == bz.float32
