"""NumPy's ways to spell ranges and grids of coordinates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import nan, prod
from typing import Any, Literal, overload

from brazen import _core
from brazen._core import Array
from brazen._dtypes import as_dtype
from brazen._numpy import as_indices, asarray
from brazen._spellings import weakly_promoted

__all__ = [
    "c_",
    "diag_indices",
    "fromfunction",
    "indices",
    "ix_",
    "linspace",
    "meshgrid",
    "mgrid",
    "ogrid",
    "r_",
    "ravel_multi_index",
    "tri",
    "tril_indices",
    "triu_indices",
    "unravel_index",
]


@overload
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: Any = None,
    *,
    device: str | None = None,
) -> Array: ...
@overload
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    *,
    retstep: Literal[True],
    dtype: Any = None,
    device: str | None = None,
) -> tuple[Array, Any]: ...
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    *,
    device: str | None = None,
) -> Array | tuple[Array, Any]:
    """num evenly spaced values from start to stop, and with retstep their spacing."""
    points = _core._linspace(start, stop, num, endpoint, dtype, device)
    if not retstep:
        return points
    gaps = num - 1 if endpoint else num
    first, last = (asarray(end) if isinstance(end, Sequence) else end for end in (start, stop))
    return points, (last - first) / gaps if gaps > 0 else nan


def meshgrid(
    *arrays: Any, indexing: str = "xy", sparse: bool = False, copy: bool = True
) -> tuple[Array, ...]:
    """Each array along an axis of its own, repeated along the others. "xy" swaps the first two."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing cannot be {indexing!r}; use 'xy' or 'ij'")
    lone = arrays[0] if len(arrays) == 1 and isinstance(arrays[0], list | tuple) else ()
    if any(isinstance(each, Array) and each.ndim > 0 for each in lone):
        raise TypeError("meshgrid: for Jittor's list of arrays, write meshgrid(*xs, indexing='ij')")
    return _core._meshgrid(arrays, indexing == "xy", sparse)


def indices(dimensions: Sequence[int], dtype: Any = int, sparse: bool = False) -> Any:
    """For each axis of a shape, every element's coordinate: stacked, or if sparse in a tuple."""
    lines = [_core.arange(extent, dtype=dtype) for extent in dimensions]
    grids = _core._meshgrid(lines, False, sparse)
    if sparse:
        return grids
    return _core.stack(grids) if grids else _core.empty(0, dtype)


def fromfunction(
    function: Callable[..., Any], shape: Sequence[int], *, dtype: Any = float, **keywords: Any
) -> Any:
    """What the function gives for the arrays of each element's coordinates."""
    lines = [_core.arange(extent, dtype=dtype) for extent in shape]
    return function(*_core._meshgrid(lines, False, False), **keywords)


def _line(key: slice) -> Array:
    start = 0 if key.start is None else key.start
    if isinstance(key.step, complex):
        return linspace(start, key.stop, int(abs(key.step)))
    return _core.arange(start, key.stop, key.step)


class Grid:
    """Coordinates from slices, as in grid[0:4, 0:1:5j]. An imaginary step is a number of points."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _line(key)
        lines = [_line(each) for each in key]
        dtype = as_dtype(float if any(line.dtype.kind == "f" for line in lines) else int)
        grids = _core._meshgrid([line.astype(dtype) for line in lines], False, self._sparse)
        return grids if self._sparse else _core.stack(grids)


mgrid = Grid(sparse=False)
ogrid = Grid(sparse=True)


class Joiner:
    """Joins numbers, arrays and the ranges of slices, as in r_[0, x, 1:4]."""

    def __init__(self, join: Callable[[list[Any]], Array]) -> None:
        self._join = join

    def __getitem__(self, key: Any) -> Array:
        given = key if isinstance(key, tuple) else (key,)
        parts = [_line(each) if isinstance(each, slice) else each for each in given]
        return self._join(weakly_promoted(parts))


r_ = Joiner(lambda parts: _core.concat([_core.atleast_1d(part) for part in parts]))
c_ = Joiner(
    lambda parts: _core.concat([x.reshape(x.size, 1) if x.ndim < 2 else x for x in parts], -1)
)


def ix_(*sequences: Any) -> tuple[Array, ...]:
    """Index arrays that pick every combination of these positions or masks, one for each axis."""
    lines = [as_indices(each) for each in sequences]
    if any(line.ndim != 1 for line in lines):
        raise ValueError(f"ix_: needs vectors, got shapes {[line.shape for line in lines]}")
    positions = [_core._nonzero(line)[0] if line.dtype.kind == "b" else line for line in lines]
    return _core._meshgrid(positions, False, True)


def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = None) -> Array:
    """A matrix with ones on and below diagonal k, and zeros above."""
    return _core.tril(_core.ones((N, N if M is None else M), dtype), k)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns of the elements on and below diagonal k."""
    return _core._nonzero(tri(n, m, k, bool))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns of the elements on and above diagonal k."""
    return _core._nonzero(~tri(n, m, k - 1, bool))


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The coordinates of the main diagonal."""
    return (_core.arange(n),) * ndim


def _positions(function: str, given: Sequence[Any], counts: Sequence[int]) -> list[Array]:
    """Each in the range of its count."""
    arrays = [as_indices(values) for values in given]
    faults = []
    for positions, count in zip(arrays, counts, strict=True):
        if positions.dtype.kind not in "iu":
            raise TypeError(f"{function}: needs integers, got {positions.dtype}")
        faults.append(_core.any(positions.uint64() >= count))  # A negative one wraps.
    _core.sync(faults)
    for is_outside, count in zip(faults, counts, strict=True):
        if is_outside:
            raise ValueError(f"{function}: an index is outside the range from 0 to {count - 1}")
    return [positions.int64() for positions in arrays]


def unravel_index(indices: Any, shape: int | Sequence[int]) -> tuple[Array, ...]:
    """The coordinates of row-major positions, which are evaluated to check them."""
    extents = _core._broadcast_shapes(shape)
    [flat] = _positions("unravel_index", [indices], [prod(extents)])
    return tuple(flat // prod(extents[axis + 1 :]) % extent for axis, extent in enumerate(extents))


def ravel_multi_index(multi_index: Sequence[Any], dims: int | Sequence[int]) -> Array:
    """The row-major positions of coordinates, which are evaluated to check them."""
    extents = _core._broadcast_shapes(dims)
    if len(multi_index) != len(extents) or prod(extents) >= 2**63:
        raise ValueError(f"ravel_multi_index: {len(multi_index)} coordinates do not fit {extents}")
    flat, *others = _positions("ravel_multi_index", multi_index, extents) or [_core.zeros((), int)]
    for along, extent in zip(others, extents[1:], strict=True):
        flat = flat * extent + along
    return flat
