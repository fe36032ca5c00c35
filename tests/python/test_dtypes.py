"""Spellings of dtypes, and promotion. Recording alone decides these, so little is evaluated."""

import copy
import itertools
from typing import Any

import numpy as np
import pytest
from comparing import FLOATS, INTEGERS, NUMPY_DTYPES

import brazen as bz

HALVES = ("float16", "bfloat16")


@pytest.mark.parametrize("name", NUMPY_DTYPES)
def test_every_spelling_gives_the_one_dtype(name: str) -> None:
    dtype = getattr(bz, name)
    for spelling in (dtype, name, np.dtype(name), np.dtype(name).type):
        assert bz.zeros(1, dtype=spelling).dtype is dtype
        assert dtype == spelling
        assert spelling == dtype
        assert bz.bfloat16 != spelling
    assert {name: 1}[dtype] == 1
    assert copy.deepcopy(dtype) is dtype
    assert (str(dtype), dtype.itemsize) == (name, np.dtype(name).itemsize)


def test_python_types_are_the_default_dtypes() -> None:
    assert [bz.zeros(1, t).dtype for t in (bool, int, float)] == ["bool", "int64", "float32"]
    with bz.flag_scope(default_float="float64"):
        assert bz.zeros(1, float).dtype == "float64"


@pytest.mark.parametrize(
    "spelling", [np.clongdouble, np.longdouble, "float33", object, str, 3, np.float32(1)]
)
def test_unsupported_dtypes_are_refused(spelling: Any) -> None:
    with pytest.raises(TypeError, match=r"unsupported dtype.*use one of bool, int8"):
        bz.zeros(2, dtype=spelling)


def test_casts_as_jittor_spells_them() -> None:
    x = bz.ones(2)
    for name in (*NUMPY_DTYPES, "bfloat16"):
        assert getattr(x, name)().dtype == name
        assert getattr(bz, name)(x).dtype == name


def test_arrays_promote_as_in_numpy_except_that_floats_win() -> None:
    for first, second in itertools.product(NUMPY_DTYPES, repeat=2):
        floats = [name for name in (first, second) if name in FLOATS]
        expected = np.result_type(*(floats or (first, second)))
        assert (bz.ones(1, first) + bz.ones(1, second)).dtype == expected, (first, second)
        assert bz.result_type(first, bz.ones(1, second)) == expected


def test_bfloat16_promotes_as_a_half_type() -> None:
    others = ("bool", "int64", "bfloat16", "float16", "float32", "float64")
    expected = ["bfloat16", "bfloat16", "bfloat16", "float32", "float32", "float64"]
    assert [bz.result_type(bz.bfloat16, other) for other in others] == expected


def test_promoting_many_does_not_depend_on_their_order() -> None:
    for names in itertools.permutations(["int64", "uint64", "float16"]):
        assert bz.result_type(*names) == "float16"
        assert bz.concat([bz.ones(1, name) for name in names]).dtype == "float16"


@pytest.mark.parametrize("name", [*NUMPY_DTYPES, "bfloat16"])
def test_scalars_are_weak(name: str) -> None:
    x = bz.ones(2, name)
    with_integer = "int64" if name == "bool" else name
    with_float = name if "float" in name else "float32"
    for scalars, expected in [
        ((True, np.True_), name),
        ((2, np.int64(2), np.uint8(2)), with_integer),
        ((2.5, np.float64(2.5), np.float16(2.5), np.longdouble(2.5)), with_float),
    ]:
        for scalar in scalars:
            assert (x * scalar).dtype == (scalar * x).dtype == expected, repr(scalar)
            assert bz.where(True, scalar, x).dtype == expected


@pytest.mark.parametrize("name", INTEGERS)
def test_scalars_out_of_range_overflow(name: str) -> None:
    x, limits = bz.ones(2, name), bz.iinfo(name)
    assert (x + limits.max + limits.min).dtype == name
    for scalar in (limits.max + 1, limits.min - 1, 10**30):
        with pytest.raises(OverflowError, match=f"add: .* out of range for {name}"):
            x + scalar
        assert (x / scalar).dtype == "float32"
    with pytest.raises(OverflowError, match="too large"):
        x / 10**400


@pytest.mark.parametrize("name", HALVES)
def test_half_types_widen_in_sums_exp_and_powers(name: str) -> None:
    x = bz.ones(3, name)
    widened = (x.sum(), x.mean(), x.prod(), x.var(), x.exp(), x**2, x**3, x**x, 2**x, x[:1].sum())
    assert {result.dtype for result in widened} == {bz.float32}
    kept = (x + x, x / 3, x.max(), x.log(), x.square(), x.softmax(), x.relu(), x.sum(dtype=name))
    assert {result.dtype for result in kept} == {name}


@pytest.mark.parametrize("default", ["float32", "float64"])
def test_default_float(default: str) -> None:
    with bz.flag_scope(default_float=default):
        n = bz.arange(3)
        results = [n / n, n * 0.5, n**0.5, bz.sqrt(n), n.mean(), n.std(), n.softmax(), bz.exp(1)]
        results += [bz.zeros(1), bz.eye(1), bz.linspace(0, 1), bz.arange(1.0), bz.full(1, 1.0)]
        results += [bz.asarray(1.0), bz.asarray([1, 2.0]), bz.asarray([]), bz.where(n, 1, 0.0)]
    assert {result.dtype for result in results} == {default}


def test_limits() -> None:
    for name in FLOATS:
        for field in ("bits", "eps", "max", "min", "smallest_normal"):
            assert getattr(bz.finfo(name), field) == getattr(np.finfo(name), field)
    assert (bz.finfo(bz.bfloat16).eps, bz.finfo(bz.bfloat16).max) == (2**-7, 2.0**128 - 2.0**120)
    assert bz.iinfo(bz.ones(1, "uint64")).max == 2**64 - 1
    with pytest.raises(ValueError, match="needs a float dtype"):
        bz.finfo("int8")
    with pytest.raises(ValueError, match="needs an integer dtype"):
        bz.iinfo("bool")


def test_a_dtype_equals_the_python_type_that_spells_it() -> None:
    for kind in (bool, int, float):
        assert [other for other in (bool, int, float) if bz.ones(1, kind).dtype == other] == [kind]
