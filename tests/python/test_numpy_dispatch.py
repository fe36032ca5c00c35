"""NumPy's functions on brazen's arrays."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pytest
from comparing import assert_matches, numbered

import brazen as bz
from brazen._namesakes import namesake_of, ufunc_namesake

_random = np.random.default_rng(0)
MATRIX, OTHER = _random.uniform(-2, 2, (2, 3, 3))
SQUARE = MATRIX @ MATRIX.T + np.eye(3)
BLOCK, ROW = _random.uniform(0.1, 0.9, (2, 3, 4)), np.array([0.5, -1.5, 2.5])
WHOLE, PLACES = numbered(3, 3, dtype="int64") % 5 - 1, np.array([2, 0, 2])
COMPLEX = MATRIX + 1j * OTHER
GAPS = np.where(MATRIX > 1, np.nan, MATRIX)
MASK = MATRIX > 0  # NumPy has no bool loop for some functions, and then changes its dtype.

# Every function is called with each of these that NumPy takes. The dicts are keywords.
CALLS: list[tuple[Any, ...]] = [
    *[(each,) for each in (SQUARE, BLOCK, ROW, WHOLE, PLACES, COMPLEX, GAPS, MASK)],
    *[(MATRIX, second) for second in (OTHER, ROW, PLACES, 0, 1, 3, 0.25, (1, 0), [1, 2], None)],
    *[(BLOCK, *rest) for rest in [(2,), (-1,), (0, 1), (1, 2), (2, 0, 1), ((2, 0, 1),)]],
    *[(ROW, second) for second in (ROW[::-1], 2, PLACES, (2, 3))],
    (np.sort(ROW), MATRIX),
    (WHOLE, PLACES),
    (PLACES, (2, 3)),
    ([PLACES, PLACES], (3, 3)),
    (np.array(1.0), 8, 4),
    (COMPLEX, COMPLEX.T),
    (MASK, OTHER > 0),
    (MASK, MATRIX, OTHER),
    (MATRIX, -1, 1),
    (MATRIX, 1, np.float32),
    (MATRIX, float),
    (MATRIX, PLACES, 1),
    (MATRIX, WHOLE % 3, 1),
    (ROW, np.sort(ROW), ROW),
    (PLACES > 0, MATRIX),
    ("ij,kj", MATRIX, OTHER),
    ([MATRIX, OTHER],),
    ([MATRIX, OTHER], 1),
    ([MATRIX > 0], [OTHER]),
    (BLOCK, {"axis": 1}),
    (BLOCK, {"axis": None}),
    (BLOCK, {"axis": (0, 2), "keepdims": True}),
    (BLOCK, {"ddof": 1}),
    (BLOCK, {"order": "F"}),
    (WHOLE, {"dtype": float}),
    (BLOCK, 2, {"axis": 1}),
]
# Their values are not unique, or not set.
ONLY_SHAPES = {"argpartition", "eigh", "empty_like", "partition", "qr", "svd", "unique_values"}
# These give no array, or never see one.
NOT_LAZY = {"can_cast", "copyto", "fill_diagonal", "iscomplexobj", "isrealobj", "ndim", "put"}
NOT_LAZY |= {"put_along_axis", "result_type", "shape", "size", "allclose", "array_equal"}


def is_senseless(function: Any, call: tuple[Any, ...]) -> bool:
    """Calls that NumPy takes, though they have no right answer."""
    if function in (np.less, np.less_equal, np.greater, np.greater_equal):
        return any(each is COMPLEX for each in call)
    if function in (np.trapezoid, np.quantile, np.nanquantile):
        return call[0] is MASK
    if function is np.gradient:  # A coordinate repeats.
        return any(each is PLACES for each in call[1:])
    if function is np.linalg.pinv:  # It is told that a matrix is Hermitian.
        return len(call) == 3
    return function is np.linalg.slogdet and call[0] is GAPS


def with_namesakes() -> Iterator[Any]:
    for module in (np, np.linalg, np.fft, np.lib.stride_tricks):
        for function in dict.fromkeys(filter(callable, vars(module).values())):
            if isinstance(function, np.ufunc):
                if ufunc_namesake(function):
                    yield function
            elif hasattr(function, "_implementation") and namesake_of(function).exists:
                yield function


def called(function: Any, call: tuple[Any, ...], convert: Callable[[Any], Any]) -> Any:
    def converted(each: Any) -> Any:
        if isinstance(each, list):
            return [converted(item) for item in each]
        return convert(each) if isinstance(each, np.ndarray) else each

    keywords = call[-1] if isinstance(call[-1], dict) else {}
    arguments = [converted(each) for each in (call[:-1] if keywords else call)]
    return [function(*arguments, **keywords), *arguments]  # which it may have written to


def leaves(result: Any) -> list[Any]:
    if isinstance(result, list | tuple):
        return [leaf for each in result for leaf in leaves(each)]
    return [result]


@pytest.mark.own_tiers
@pytest.mark.parametrize(
    "function", list(with_namesakes()), ids=lambda f: f"{f.__module__}.{f.__name__}"
)
def test_every_namesake_gives_what_numpy_does(function: Any) -> None:
    is_lazy = function.__name__ in NOT_LAZY
    with bz.flag_scope(tier="interpreted", default_float="float64"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for number, call in enumerate(CALLS):
            if is_senseless(function, call):
                continue
            try:
                expected = leaves(called(function, call, np.copy))
            except Exception:
                continue
            actual = leaves(called(function, call, bz.asarray))
            is_lazy |= isinstance(actual[0], bz.Array)
            assert len(actual) == len(expected), number
            for found, wanted in zip(
                map(np.asarray, actual), map(np.asarray, expected), strict=True
            ):
                assert found.shape == wanted.shape, number
                assert found.dtype.kind == wanted.dtype.kind or call[0] is MASK, number
                if wanted.dtype.kind in "biufc" and function.__name__ not in ONLY_SHAPES:
                    precision = np.finfo(np.result_type(wanted, np.float16)).eps
                    error = max(1e-9, 4 * float(precision)) if wanted.dtype.kind in "fc" else 0
                    np.testing.assert_allclose(
                        found, wanted, error, error, err_msg=f"call {number}"
                    )
    assert is_lazy


@pytest.mark.any_device
def test_functions_and_ufunc_methods_stay_lazy() -> None:
    values = numbered(2, 3, dtype="float32")
    x = bz.asarray(values)
    programs: list[Callable[[Any], Any]] = [
        lambda a: np.sum(np.abs(values - a), axis=1, keepdims=True),
        lambda a: np.concatenate([a, values], axis=None),
        lambda a: np.mean(a=a, axis=0, out=None),
        lambda a: np.where(a > 2, np.clip(a, a_min=3, a_max=4), 0),
        lambda a: np.var(a[:, :2], 1, ddof=1),
        lambda a: np.add.reduce(a),
        lambda a: np.maximum.reduce(a, axis=None),
        lambda a: np.multiply.accumulate(a, 1),
        lambda a: np.subtract.outer(values[0], a),
        lambda a: np.multiply(a, 2, out=a + 0),
        lambda a: np.sum(a, 0, None, a[0] + 0),
        lambda a: a + np.shape(a + 1)[0] + np.result_type(a + 1, np.int8).itemsize,
    ]
    launched = bz.stats()["kernels_launched"]
    results = [program(x) for program in programs]
    assert bz.stats()["kernels_launched"] == launched
    for program, result in zip(programs, results, strict=True):
        assert isinstance(result, bz.Array)
        assert_matches(result, program(values), label=program.__code__.co_firstlineno)
    assert_matches(bz.grad(np.sum(np.square(x)), x), 2 * values)


def test_what_brazen_lacks_works_on_the_values() -> None:
    values = numbered(2, 3, dtype="float64")
    programs: list[Callable[[Any], Any]] = [
        lambda a: np.unwrap(a),
        lambda a: np.spacing(a),
        lambda a: np.emath.sqrt(-a),
        lambda a: np.subtract.reduce(a),
        lambda a: np.add.reduceat(a, [0, 2], axis=1),
        lambda a: np.add(a, 1, dtype=np.float32),
        lambda a: np.sqrt(a, order="F"),
        lambda a: np.apply_along_axis(lambda row: row.strides[0] > 0, 0, a),
        lambda a: np.array([2], "timedelta64[s]") * a,
    ]
    for program in programs:
        result = program(bz.asarray(values))
        assert isinstance(result, np.ndarray)
        np.testing.assert_array_equal(result, program(values), strict=True)
    masked = np.ma.array(values, mask=values > 2)
    assert np.add(masked, bz.asarray(values)).tolist() == (masked * 2).tolist()


def test_errors_are_raised() -> None:
    with pytest.raises(ValueError, match=r"add: .*\(3,\)"):
        np.ones(3) + bz.ones(2)
    with pytest.raises(np.exceptions.AxisError):
        np.sum(bz.ones(2), axis=1)
    with pytest.raises(TypeError, match="same_kind"):
        np.add(bz.ones(2), 0.5, out=bz.zeros(2, "int32"))


@pytest.mark.parametrize(
    "write",
    [
        lambda a: np.add(np.ones(3), 1, out=a),
        lambda a: np.add(a, 1, out=a, where=a > 2),
        lambda a: np.divide(np.arange(3), 3, out=a[1]),
        lambda a: np.modf(a / 2, out=(a, None)),
        lambda a: np.cumsum(a, 1, None, a),
        lambda a: np.nancumsum(a, axis=1, out=a),
        lambda a: np.add.at(a, ([0, 0], [1, 1]), 2),
        lambda a: np.maximum.at(a.T, [0, 0], 4),
        lambda a: np.copyto(a, 7, where=a < 3),
        lambda a: np.put(a, [0, 4], -1),
        lambda a: np.putmask(a, a > 1, 0),
        lambda a: np.place(arr=a, mask=a > 1, vals=[8, 9]),
        lambda a: np.fill_diagonal(a, 9),
        lambda a: np.nan_to_num(np.multiply(a, np.inf, out=a), copy=False),
    ],
)
def test_writes_land(write: Any) -> None:
    expected = numbered(3, 3, dtype="float64") + 1
    x = bz.asarray(expected)
    view = x[1]
    write(x)
    write(expected)
    assert_matches(x, expected)
    assert_matches(view, expected[1])


def test_out_is_returned() -> None:
    x = bz.ones(2)
    assert np.add(x, 1, out=x) is np.spacing(x, out=x) is np.cumsum(x, out=x) is x


def test_other_writes_raise() -> None:
    x = bz.asarray(numbered(2, 2))
    with pytest.raises(ValueError, match="read-only"):
        np.real_if_close(x)[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        np.random.default_rng(0).shuffle(np.asarray(x))


def test_a_gradient_through_a_write_by_numpy_raises():
    x = bz.asarray([[1.0, 2.0], [3.0, 4.0]])
    w = x * 2
    np.fill_diagonal(w, 0)
    assert w.tolist() == [[0, 4], [6, 0]]
    with pytest.raises(NotImplementedError, match="fill_diagonal"):
        bz.grad(w.sum(), x)


def test_hermitian_reads_the_lower_triangle():
    x = np.array([[2, 7], [1j, 3]])
    for function in (np.linalg.pinv, partial(np.linalg.svd, compute_uv=False)):
        np.testing.assert_allclose(
            function(bz.array(x), hermitian=True), function(x, hermitian=True)
        )
