"""The call forms of the meta-operators. See docs/meta-operators.md."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex, overload

import numpy as np

from brazen import _core
from brazen._core import Array
from brazen._dtypes import DType
from brazen._numpy import asarray

Shape = SupportsIndex | Sequence[SupportsIndex]


def _holds_index_arrays(argument: Any) -> bool:
    """A shape may hold arrays too, but those are 0-d."""
    return isinstance(argument, list | tuple) and any(
        isinstance(each, Array | np.ndarray) and each.ndim > 0 for each in argument
    )


def _reindex_by_expressions(
    x: Any,
    shape: Shape,
    indexes: Sequence[str],
    overflow_value: Any = 0,
    overflow_conditions: Sequence[str] = (),
    extras: Sequence[Any] = (),
) -> Array:
    return _core._reindex(x, shape, indexes, overflow_conditions, extras, overflow_value)


_reindex_by_expressions.__qualname__ = "reindex"  # for Python's own errors about arguments


@overload
def reindex(
    x: Any,
    shape: Shape,
    indexes: Sequence[str],
    overflow_value: Any = 0,
    overflow_conditions: Sequence[str] = (),
    extras: Sequence[Any] = (),
) -> Array: ...
@overload
def reindex(
    x: Any,
    indexes: Sequence[Array],
    overflow_value: Any = 0,
    overflow_conditions: Sequence[str] = (),
) -> Array: ...
def reindex(x: Any, *arguments: Any, **keywords: Any) -> Array:
    """reindex(x, shape, indexes, overflow_value=0, overflow_conditions=(), extras=())

    An array of the shape, whose element (i0, i1, ...) is that of x at the indexes: one C integer
    expression for each axis of x. It is overflow_value where an index is out of range or a
    condition holds. With arrays for indexes and no shape, this is reindex_var.
    """
    by_arrays = _holds_index_arrays(arguments[0] if arguments else keywords.get("indexes"))
    return (reindex_var if by_arrays else _reindex_by_expressions)(x, *arguments, **keywords)


def reindex_var(
    x: Any, indexes: Sequence[Any], overflow_value: Any = 0, overflow_conditions: Sequence[str] = ()
) -> Array:
    """As reindex, with an array of indices for each axis of x. All have the result's shape."""
    arrays = [asarray(each) for each in indexes]
    shapes = [each.shape for each in arrays]
    if len(set(shapes)) != 1:
        raise ValueError(f"reindex: the index arrays must have one shape, got {shapes}")
    position = ",".join(f"i{axis}" for axis in range(arrays[0].ndim))
    reads = [f"@e{number}({position})" for number in range(len(arrays))]
    return _core._reindex(x, shapes[0], reads, overflow_conditions, arrays, overflow_value)


def reindex_reduce(
    y: Any,
    op: str,
    shape: Shape,
    indexes: Sequence[str],
    overflow_conditions: Sequence[str] = (),
    extras: Sequence[Any] = (),
) -> Array:
    """An array of the shape, into which element (i0, i1, ...) of y is combined at the indexes.

    op is "add", "multiply", "maximum" or "minimum". An element is dropped where an index is out of
    range or a condition holds.
    """
    return _core._reindex_reduce(y, shape, indexes, overflow_conditions, extras, op)


@overload
def index(shape: Shape | Array, dim: SupportsIndex, dtype: Any = None) -> Array: ...
@overload
def index(
    shape: Shape | Array, dim: DType | str | None = None, dtype: Any = None
) -> tuple[Array, ...]: ...
def index(shape: Any, dim: Any = None, dtype: Any = None) -> Array | tuple[Array, ...]:
    """Each element's coordinate along dim, in a shape or that of an array. int64 by default.

    Without dim there is one array for each axis, and the dtype may come second.
    """
    if dtype is None and isinstance(dim, DType | str | type | np.dtype):
        dim, dtype = None, dim
    if dim is not None:
        return _core._index(shape, dim, dtype)
    rank = shape.ndim if isinstance(shape, Array) else np.size(shape)
    return tuple(_core._index(shape, axis, dtype) for axis in range(rank))


def broadcast(x: Any, shape: Shape | Array, dims: Shape = ()) -> Array:
    """x with new axes at dims of the result, broadcast against a shape or that of an array."""
    return _core._broadcast(x, shape.shape if isinstance(shape, Array) else shape, dims)


def broadcast_var(x: Any, y: Any, dims: Shape = ()) -> Array:
    """As broadcast, against the shape of y."""
    return broadcast(x, asarray(y), dims)


index_var = index
