"""The element types, their spellings and their limits."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from brazen import _core


class DType:
    """An element type. It equals its name and NumPy's dtype, and calling it converts to it."""

    __slots__ = ("itemsize", "kind", "name")

    def __init__(self, name: str, kind: str, itemsize: int) -> None:
        self.name = name
        self.kind = kind  # as in NumPy: "b", "i", "u", "f" or "c"
        self.itemsize = itemsize

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's dtype of this name. NumPy takes an object that has this as a dtype."""
        return np.dtype(self.name)

    def __call__(self, values: Any) -> _core.Array:
        from brazen._numpy import array  # which needs this module first

        return array(values, self)

    def __eq__(self, other: object) -> bool:
        if other is bool or other is int or other is float or other is complex:
            other = as_dtype(other).name
        elif isinstance(other, type) and issubclass(other, np.generic):
            other = other.__name__
        elif isinstance(other, DType | np.dtype):
            other = other.name
        return self.name == other if isinstance(other, str) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"brazen.{self.name}"

    def __str__(self) -> str:
        return self.name


DTYPES = {name: DType(name, kind, itemsize) for name, kind, itemsize in _core._dtype_table()}


def as_dtype(spelling: Any) -> DType:
    """The dtype for one of brazen's, a name, one of NumPy's, or a Python number type."""
    if isinstance(spelling, DType):
        return spelling
    if spelling is float or (isinstance(spelling, str) and spelling == "float"):
        return _core._promote(DTYPES["bool"], 0.0)
    if spelling is complex or (isinstance(spelling, str) and spelling == "complex"):
        return _core._promote(DTYPES["bool"], 0j)
    if isinstance(spelling, str) and spelling in DTYPES:
        return DTYPES[spelling]
    # NumPy would also read None, a scalar or anything with a dtype as a dtype.
    if isinstance(spelling, str | type | np.dtype):
        try:
            return DTYPES[np.dtype(spelling).name]
        except (KeyError, TypeError):
            pass
    raise TypeError(f"unsupported dtype {spelling!r}; use one of {', '.join(DTYPES)}")


def _dtype_of(source: Any) -> DType:
    return as_dtype(source.dtype if isinstance(source, _core.Array | np.ndarray) else source)


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype that arrays, dtypes and weak scalars are promoted to."""
    given = [each.item() if isinstance(each, np.generic) else each for each in arrays_and_dtypes]
    scalars = [each for each in given if isinstance(each, int | float | complex)]
    dtypes = [_dtype_of(each) for each in given if not isinstance(each, int | float | complex)]
    if not dtypes:
        raise ValueError("result_type: needs at least one array or dtype")
    # Floats go first: they win over int64 and uint64, which would otherwise meet in float64.
    dtypes.sort(key=lambda dtype: dtype.kind not in "fc")
    return reduce(_core._promote, [*dtypes[1:], *scalars], dtypes[0])


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a float dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def finfo(source: Any, /) -> FloatInfo:
    """The limits of a float dtype, or of an array's."""
    dtype = _dtype_of(source)
    if dtype.kind == "c":
        dtype = DTYPES[f"float{4 * dtype.itemsize}"]
    if dtype.kind != "f":
        raise ValueError(f"finfo: needs a float dtype, got {dtype}")
    epsilon, largest, smallest_normal = _core._float_limits(dtype)
    return FloatInfo(8 * dtype.itemsize, epsilon, largest, -largest, smallest_normal, dtype)


def iinfo(source: Any, /) -> IntegerInfo:
    """The limits of an integer dtype, or of an array's."""
    dtype = _dtype_of(source)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo: needs an integer dtype, got {dtype}")
    limits = np.iinfo(dtype.dtype)
    return IntegerInfo(limits.bits, limits.max, limits.min, dtype)
