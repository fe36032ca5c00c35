"""What each op must give, from NumPy and the semantics contract.

Each op is modelled on brazen's own operands, so errors do not pile up. Only the maths functions
have a tolerance; everything else, float sums included, must match to the bit.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from comparing import floor_divide

from .data import FLOATS, HALVES, rounded, same_bits, storage
from .order import ordered_reduce

MATHS_ULPS = 4
UNARY_MATHS = [
    *("exp", "exp2", "expm1", "sinh", "cosh", "tanh", "log", "log2", "log10", "log1p", "asinh"),
    *("acosh", "atanh", "sin", "cos", "tan", "asin", "acos", "atan", "erf"),
]
BINARY_MATHS = ["hypot", "atan2", "logaddexp"]
ROUNDINGS = ["floor", "ceil", "trunc", "round"]
CLASSIFIERS = ["isnan", "isinf", "isfinite", "signbit"]
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
BIT_OPS = ["bitwise_and", "bitwise_or", "bitwise_xor"]
SHIFTS = ["bitwise_left_shift", "bitwise_right_shift"]


@dataclass
class Value:
    values: np.ndarray
    dtype: str
    tolerance: Any = None  # None asks for the same bits, and 0 lets the sign of a zero differ
    is_specified: Any = True

    def __getitem__(self, key: Any) -> Value:
        return Value(np.asarray(self.values[key]), self.dtype)

    def accepts(self, actual: np.ndarray) -> np.ndarray:
        if self.tolerance is None or self.dtype not in FLOATS:
            agrees = same_bits(actual, self.values)
        else:
            agrees = same_bits(actual, rounded(self.values, self.dtype))
            agrees |= np.abs(actual - self.values) <= self.tolerance
        return agrees | np.logical_not(self.is_specified)


def _widened(dtype: str) -> str:
    return "float32" if dtype in HALVES else dtype


def _floating(dtype: str) -> str:
    return dtype if dtype in FLOATS else "float32"


def _promoted(operands: tuple[Any, ...]) -> str:
    """Scalars are weak, and a float's dtype wins over an integer's."""
    dtypes = {each.dtype for each in operands if isinstance(each, Value)}
    dtypes = dtypes & set(FLOATS) or dtypes
    if len(dtypes) == 1:
        return dtypes.pop()
    return np.result_type(*map(storage, dtypes)).name


def _as(operand: Any, dtype: str) -> np.ndarray:
    return rounded(operand.values if isinstance(operand, Value) else operand, dtype)


def _exact(name: str, *operands: Any) -> Value:
    dtype = _promoted(operands)
    if name in ("sqrt", "divide", "copysign"):
        dtype = _floating(dtype)
    function = floor_divide if name == "floor_divide" else getattr(np, name)
    result = function(*(_as(_as(each, dtype), _widened(dtype)) for each in operands))
    if result.dtype == bool:
        return Value(np.asarray(result), "bool")
    return Value(rounded(result, dtype), dtype, 0 if name in ("maximum", "minimum") else None)


def _unit_in_last_place(magnitude: np.ndarray, dtype: str) -> np.ndarray:
    limits = np.finfo(storage(dtype))
    fraction_bits = 7 if dtype == "bfloat16" else limits.nmant
    exponent = np.frexp(np.clip(magnitude, limits.smallest_normal, limits.max))[1]
    return np.ldexp(np.ones_like(magnitude), exponent - 1 - fraction_bits)


def _maths(name: str, *operands: Any) -> Value:
    dtype = _floating(_promoted(operands))
    if name in ("exp", "pow"):
        dtype = _widened(dtype)
    precise = np.longdouble if dtype == "float64" else np.float64
    arguments = [_as(each, dtype).astype(precise) for each in operands]
    function = np.vectorize(math.erf, [precise]) if name == "erf" else getattr(np, name)
    result = np.asarray(function(*arguments))
    magnitude = np.abs(result)
    if name == "logaddexp":  # it cancels near 0, so its error is that of the larger operand
        magnitude = np.maximum(magnitude, np.abs(np.maximum(*arguments)))
    ulps = 1 if dtype in HALVES else MATHS_ULPS
    return Value(result, dtype, ulps * _unit_in_last_place(magnitude, dtype))


def _power(base: Value, exponent: Any) -> Value:
    dtype = _promoted((base, exponent))
    if dtype in FLOATS:
        return _maths("pow", base, exponent)
    counts = _as(exponent, dtype)
    powers = np.power(_as(base, dtype), np.maximum(counts, 0))
    return Value(np.asarray(powers), dtype, is_specified=counts >= 0)


def _astype(x: Value, dtype: str) -> Value:
    if x.dtype not in FLOATS or dtype in (*FLOATS, "bool"):
        return Value(_as(x, dtype), dtype)
    whole, limits = np.trunc(x.values.astype(np.float64)), np.iinfo(dtype)
    fits = (whole >= limits.min) & (whole < float(limits.max + 1))
    return Value(rounded(np.where(fits, whole, 0), dtype), dtype, is_specified=fits)


def _where(condition: Value, *choices: Any) -> Value:
    dtype = _promoted(choices)
    return Value(np.where(condition.values, *(_as(each, dtype) for each in choices)), dtype)


def _accumulate(combine: np.ufunc, x: Value, axis: tuple[int, ...], keepdims: bool) -> Value:
    if x.dtype not in FLOATS:
        return _numpy(combine.reduce, x, axis=axis, keepdims=keepdims)
    total = ordered_reduce(combine, _as(x, _widened(x.dtype)), axis)
    return Value(np.expand_dims(total, axis) if keepdims else total, total.dtype.name)


def _statistic(name: str, x: Value, axis: tuple[int, ...], keepdims: bool) -> Value:
    def mean(terms: np.ndarray) -> np.ndarray:
        count = math.prod(terms.shape[each] for each in axis)
        return np.expand_dims(ordered_reduce(np.add, terms, axis) / terms.dtype.type(count), axis)

    values = _as(x, _widened(x.dtype) if x.dtype in FLOATS else "float64")
    result = mean(values)
    if name != "mean":
        result = mean(np.asarray(np.square(values - result)))
    result = np.sqrt(result) if name == "std" else result
    dtype = _widened(_floating(x.dtype))
    return Value(rounded(result if keepdims else np.squeeze(result, axis), dtype), dtype)


def _numpy(function: Callable[..., Any], x: Value, *arguments: Any, **keywords: Any) -> Value:
    """An op whose dtype follows NumPy."""
    plain = [each.values if isinstance(each, Value) else each for each in arguments]
    result = np.asarray(function(x.values, *plain, **keywords))
    dtype = x.dtype if result.dtype == x.values.dtype else result.dtype.name
    return Value(result, dtype, 0 if function in (np.max, np.min) else None)


def _join(function: Callable[..., Any], pieces: list[Value], axis: int) -> Value:
    dtype = _promoted(tuple(pieces))
    return Value(function([_as(each, dtype) for each in pieces], axis=axis), dtype)


def _pad(x: Value, widths: Any, constant_values: Any) -> Value:
    return _numpy(np.pad, x, widths, constant_values=_as(constant_values, x.dtype))


_EXACT = [
    *("negative", "abs", "sign", "bitwise_invert", "sqrt", "add", "subtract", "multiply"),
    *("divide", "floor_divide", "remainder", "maximum", "minimum", "copysign"),
    *(*ROUNDINGS, *CLASSIFIERS, *COMPARISONS, *BIT_OPS, *SHIFTS),
]
_AS_NUMPY = [
    *("reshape", "permute_dims", "broadcast_to", "take", "max", "min", "argmax", "argmin"),
    *("any", "all"),
]

# Stands in for the brazen module.
NAMESPACE = SimpleNamespace(
    **{name: partial(_exact, name) for name in _EXACT},
    **{name: partial(_maths, name) for name in UNARY_MATHS + BINARY_MATHS},
    **{name: partial(_numpy, getattr(np, name)) for name in _AS_NUMPY},
    **{name: partial(_statistic, name) for name in ("mean", "var", "std")},
    sum=partial(_accumulate, np.add),
    prod=partial(_accumulate, np.multiply),
    concat=partial(_join, np.concatenate),
    stack=partial(_join, np.stack),
    pow=_power,
    astype=_astype,
    where=_where,
    pad=_pad,
    arange=lambda count: Value(np.arange(count), "int64"),
    full=lambda shape, value, dtype: Value(np.full(shape, _as(value, dtype)), dtype),
)
