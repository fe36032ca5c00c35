"""Element-wise functions and operators against NumPy. The kernels' own tests measure accuracy."""

import itertools
import math
import operator
from typing import Any

import numpy as np
import pytest
from comparing import (
    FLOATS,
    INTEGERS,
    NUMPY_DTYPES,
    SIGNED,
    assert_all_match,
    assert_matches,
    assert_same_programs,
    edge_values,
    floor_divide,
    numbered,
)

import brazen as bz

pytestmark = pytest.mark.any_device

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
EXACT_UNARY = (
    "negative positive abs sign square floor ceil trunc round isnan isinf isfinite signbit "
    "logical_not"
)
EXACT_BINARY = (
    "add subtract multiply equal not_equal less less_equal greater greater_equal logical_and "
    "logical_or logical_xor"
)
MATHS_UNARY = (
    "exp exp2 expm1 sinh cosh tanh log log2 log10 log1p asinh acosh atanh sin cos tan asin "
    "acos atan"
)
BITWISE = "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift"


def cases(names: str, *inputs: Any) -> Any:
    arrays = [bz.asarray(each) for each in inputs]
    for name in names.split():
        reference = floor_divide if name == "floor_divide" else getattr(np, name)
        yield name, getattr(bz, name)(*arrays), reference(*inputs)


def pairs(first: str, second: str = "") -> tuple[Any, Any]:
    return tuple(np.meshgrid(edge_values(first), edge_values(second or first)))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_functions(dtype: str) -> None:
    x, y = pairs(dtype)
    binary = f"{EXACT_BINARY} {BITWISE} maximum minimum floor_divide remainder"
    assert_all_match(cases(f"{EXACT_UNARY} bitwise_invert", x))
    assert_all_match(itertools.chain(cases(binary, x, y), cases("pow", x, y & 63)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_exact_float_functions(dtype: str) -> None:
    x, y = pairs(dtype)
    assert_all_match(cases(f"{EXACT_UNARY} sqrt reciprocal", x))
    assert_all_match(cases(f"{EXACT_BINARY} divide copysign", x, y))
    # Which zero is the larger is not specified.
    assert_all_match(cases("maximum minimum floor_divide remainder", x, y), ulps=0.25)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_maths_functions(dtype: str) -> None:
    x, y = pairs(dtype)
    wide = [each.astype(np.longdouble) for each in (x, y)]
    arrays = [bz.asarray(x), bz.asarray(y)]
    counts = dict.fromkeys(MATHS_UNARY.split(), 1) | dict.fromkeys(["pow", "hypot", "atan2"], 2)
    assert_all_match(
        (
            (name, getattr(bz, name)(*arrays[:n]), getattr(np, name)(*wide[:n]).astype(dtype))
            for name, n in counts.items()
        ),
        ulps=4,
    )
    assert_matches(bz.erf(x), np.vectorize(math.erf)(x).astype(dtype), ulps=4)


def test_logaddexp() -> None:
    x, y = pairs("float32")
    with np.errstate(all="ignore"):
        expected = np.logaddexp(x.astype(np.float64), y.astype(np.float64)).astype(np.float32)
    actual, larger = bz.logaddexp(x, y), np.maximum(x, y)
    # Between -log(2) and 0 the sum cancels, and is documented to be as accurate as the operand.
    cancels = (larger > -math.log(2)) & (larger < 0)
    assert_matches(actual.data[~cancels], expected[~cancels], ulps=4)
    error = np.abs(actual.data[cancels] - expected[cancels])
    assert np.all(error <= 4 * np.spacing(np.maximum(-larger, np.abs(expected))[cancels]))


def test_bool_functions() -> None:
    x, y = pairs("bool")
    binary = EXACT_BINARY.replace("subtract", "maximum minimum floor_divide remainder pow")
    assert_all_match(cases("abs bitwise_invert logical_not square floor isnan isfinite", x))
    assert_all_match(cases(f"{binary} {BITWISE}", x, y))
    for refused in (operator.neg, operator.pos, bz.sign, lambda flags: flags - flags):
        with pytest.raises(TypeError, match="bool is not supported"):
            refused(bz.asarray(x))


def test_operators_from_both_sides_and_in_place() -> None:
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
    ]
    values = np.array([1, 2, 5], np.int32)
    x, results = bz.asarray(values), []
    for name in names:
        function, in_place = getattr(operator, name), getattr(operator, f"i{name.rstrip('_')}")
        expected = function(values, 3)
        results += [(name, function(x, 3), expected), (name, function(3, x), function(3, values))]
        results += [(name, in_place(x.copy(), 3), expected)]
    results += [("unary", abs(-x) + ~(+x), abs(-values) + ~values)]
    results += [("truediv", 3 / x, np.float32(3) / values.astype(np.float32))]
    results += [(compare, compare(2, x), compare(2, values)) for compare in COMPARISONS]
    assert_all_match(results)


def test_broadcasting_with_0d_and_empty_arrays() -> None:
    shapes = [(), (1,), (3,), (2, 1), (4, 1, 3), (0, 1, 1, 1)]
    assert_all_match(
        ((x.shape, y.shape), bz.asarray(x) - bz.asarray(y), x - y)
        for x, y in itertools.combinations([numbered(*shape) for shape in shapes], 2)
    )


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int64", "uint64"])
def test_integers_compare_exactly_with_any_scalar(dtype: str) -> None:
    values = edge_values(dtype)
    x = bz.asarray(values)
    scalars = [-1, 256, 2**63 - 1, 2**63, 2**64, -(2**63) - 1, 10**400, -(10**400), 7.00000001]
    assert_all_match(
        ((compare, scalar), compare(x, scalar), [compare(v, scalar) for v in values.tolist()])
        for compare in (operator.eq, operator.lt, operator.ge)
        for scalar in scalars
    )


@pytest.mark.parametrize("signed", [SIGNED[0], SIGNED[-1]])
def test_signed_integers_compare_exactly_with_uint64(signed: str) -> None:
    first = edge_values(signed)[:, None]
    second = np.array([0, 7, 2**63 - 2, 2**63 - 1, 2**63, 2**64 - 1], np.uint64)
    x, y = bz.asarray(first), bz.asarray(second)
    assert_all_match(
        case
        for compare in COMPARISONS
        for case in [
            (compare, compare(x, y), compare(first, second)),
            (compare, compare(y, x), compare(second, first)),
        ]
    )


def test_special_exponents_are_exact() -> None:
    assert_same_programs(
        [lambda xp, x: x**2, lambda xp, x: x**0.5, lambda xp, x: x**-1, lambda xp, x: x**2.0],
        edge_values("float32"),
    )
    with pytest.raises(ValueError, match="pow: int64 cannot be raised to the negative power -1"):
        bz.arange(3) ** -1


@pytest.mark.parametrize("dtype", [*FLOATS, "bfloat16"])
def test_nextafter_in_every_binade(dtype: str) -> None:
    # Neighbours are one apart in their bits, which holds for bfloat16 as the top of a float32.
    host = np.dtype("float32" if dtype == "bfloat16" else dtype)
    unit = 1 << (16 if dtype == "bfloat16" else 0)
    binade = 1 << np.finfo(host).nmant
    starts = np.arange(np.array(np.inf, host).view(f"i{host.itemsize}") // binade) * binade
    offsets = [0, unit, binade // 2, binade - unit]
    bits = np.add.outer(starts, offsets).ravel().astype(f"i{host.itemsize}")
    low, high = bits.view(host), (bits + unit).view(host)
    start = bz.asarray(np.concat([low, high, -low, -high]), dtype)
    toward = bz.asarray(np.repeat([np.inf, -np.inf, -np.inf, np.inf], low.size), dtype)
    assert_matches(bz.nextafter(start, toward), np.concat([high, low, -high, -low]))


def test_nextafter_at_the_edges() -> None:
    assert_all_match(cases("nextafter", *pairs("float32")))


def test_where_and_clip() -> None:
    assert_same_programs(
        [
            lambda xp, x, n: xp.where(x > 0, x, -1),
            lambda xp, x, n: xp.where(x, 1, 0),
            lambda xp, x, n: xp.where(n[:, None] > 2, x, x[::-1]),
            lambda xp, x, n: xp.clip(x, -1, 2),
            lambda xp, x, n: xp.clip(x, min=0.5),
            lambda xp, x, n: xp.clip(x, max=x[::-1] + 4),
            lambda xp, x, n: xp.clip(x, 2, 1),
            lambda xp, x, n: xp.clip(n, -1000, 1000),
            lambda xp, x, n: n.clip(None, 7),
        ],
        edge_values("float32"),
        edge_values("uint8"),
    )


@pytest.mark.parametrize("source", NUMPY_DTYPES)
def test_casts(source: str) -> None:
    values = np.array([0, 1, 2.75, 100.5], source) if source in FLOATS else edge_values(source)
    x = bz.asarray(values)
    assert_all_match((target, x.astype(target), values.astype(target)) for target in NUMPY_DTYPES)


def test_half_arithmetic_rounds_at_every_op() -> None:
    assert (bz.asarray([2048], "float16") + 1 + 1).tolist() == [2048]
    assert (bz.asarray([256], "bfloat16") + 1 + 1).tolist() == [256]
    assert bz.asarray([4098.0, -1e5]).float16().float32().tolist() == [4096, -math.inf]


def test_fusion_keeps_ieee_results() -> None:
    assert_same_programs(
        [
            lambda xp, x: 1 / (x + 0),
            lambda xp, x: 1 / (0 - x),
            lambda xp, x: x * 0,
            lambda xp, x: x - x,
            lambda xp, x: x / x,
            lambda xp, x: x * 0.7 - x * 0.7,
            lambda xp, x: x * x + x,
            lambda xp, x: x / 3,
            lambda xp, x: (x + 1e8) - 1e8,
        ],
        edge_values("float32"),
    )


def test_a_sum_of_hundreds_of_arrays() -> None:
    arrays = [np.array([k, -k, 1], np.float32) for k in range(300)]
    assert_matches(sum(map(bz.asarray, arrays)), sum(arrays))


@pytest.mark.parametrize("dtype", [*FLOATS, "bfloat16"])
def test_the_sign_of_a_nan_is_kept(dtype: str) -> None:
    host = "float32" if dtype == "bfloat16" else dtype
    signs = bz.asarray([1, -1], dtype)
    x = bz.copysign(bz.asarray(np.full(2, np.nan, host), dtype), signs)
    for _ in ("fused", "stored"):
        results = [x.signbit(), (-x).signbit(), abs(x).signbit(), bz.copysign(signs[0], x) < 0]
        assert [each.tolist() for each in results] == [[0, 1], [1, 0], [0, 0], [0, 1]]
        x.sync()


def test_positions_compare_exactly_with_any_int64():
    values = np.array([0, 2, -1, 2**31, 2**32 + 1, -(2**31) - 1, -(2**32) + 2, 2**63 - 1] * 5)
    assert_same_programs(
        [lambda xp, x: x[:, None] == xp.arange(40), lambda xp, x: xp.arange(40)[:, None] < x],
        values,
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_lgamma(dtype: str) -> None:
    x = np.array([1e-20, 0.5, 1, 2, 7.25, 1e30, -0.5, -7.25], dtype)
    assert_matches(bz.lgamma(x), np.vectorize(math.lgamma)(x).astype(dtype), ulps=4)
    assert bz.lgamma(np.array([0, -3, np.inf], dtype)).tolist() == [np.inf] * 3


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exponents_that_are_recorded_as_products(dtype: str) -> None:
    limits = np.finfo(dtype)
    binades = np.random.default_rng(0).uniform(
        limits.minexp - limits.nmant, limits.maxexp - 1, 9999
    )
    values = np.concatenate([edge_values(dtype), np.exp2(binades).astype(dtype)])
    values = np.concatenate([values, -values])
    x, wide = bz.asarray(values), values.astype(np.longdouble)
    for exponent in (3, 4, 5, -2, -0.5, -1.5):
        with np.errstate(all="ignore"):
            expected = np.power(wide, np.full_like(wide, exponent)).astype(dtype)
        result = x**exponent
        assert_matches(result, expected, ulps=2, label=exponent)
        numbers = ~np.isnan(expected)
        assert (np.signbit(result.numpy()) == np.signbit(expected))[numbers].all(), exponent


def test_gradients_of_those_exponents() -> None:
    values = np.array([0, 0.25, 1, 9, np.inf], np.float32)
    for exponent in (3, 4, 5, -2, -0.5, 1.5, -1.5):
        x = bz.asarray(values)
        with np.errstate(all="ignore"):
            expected = exponent * values ** (exponent - 1)
        assert_matches(bz.grad((x**exponent).sum(), x), expected, ulps=4, label=exponent)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_by_powers_of_two_and_to_small_powers(dtype: str) -> None:
    largest = (np.iinfo(dtype).max >> 1) + 1
    assert_same_programs(
        [
            *(lambda xp, x, y=y: x // y for y in (1, 8, largest)),
            *(lambda xp, x, y=y: x % y for y in (1, 8, largest)),
            *(lambda xp, x, y=y: x**y for y in (3, 4, 5)),
        ],
        edge_values(dtype),
    )
