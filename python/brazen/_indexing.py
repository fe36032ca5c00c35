"""The indexing functions that do not give one array."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from brazen import _core
from brazen._core import Array


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """For each axis, the coordinates of the elements that are not zero. It evaluates x."""
    return tuple(_core._nonzero(x))


def add_at(x: Array, indices: Any, values: ArrayLike, /) -> None:
    """As x[indices] += values, but an index that repeats adds each of its values, in order."""
    _core._add_at(x, indices, values)


def put_along_axis(x: Array, indices: ArrayLike, values: ArrayLike, axis: int) -> None:
    """Assign the values to x where take_along_axis would read."""
    _core._put_along_axis(x, indices, values, axis)
