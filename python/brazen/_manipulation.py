"""The functions whose arguments are easier to sort out in Python."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray


def broadcast_shapes(*shapes: int | Sequence[int]) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    return _core._broadcast_shapes(*shapes)


def broadcast_arrays(*arrays: Any) -> tuple[Array, ...]:
    """Views of the arrays, all in the shape that they broadcast to."""
    converted = [asarray(x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in converted))
    return tuple(x.broadcast_to(shape) for x in converted)


def einsum(subscripts: str, *operands: Any, optimize: object = True) -> Array:
    """Sums of products in Einstein's notation. Pairs are always taken smallest result first."""
    if not isinstance(subscripts, str):
        raise TypeError(f"einsum: the subscripts must be a string, got {type(subscripts).__name__}")
    return _core._einsum(subscripts, operands)


def nonzero(x: Any, /) -> tuple[Array, ...]:
    """For each axis, the coordinates of the elements that are not zero. It evaluates x."""
    return _core._nonzero(x)


def pad(x: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    """x inside a border of one value.

    pad_width is one width, one (before, after) pair, or such a pair for each axis.
    """
    if mode != "constant":
        raise NotImplementedError(f"pad: the only mode is 'constant', got {mode!r}")
    source = asarray(x)
    try:
        before, after = np.broadcast_to(pad_width, (source.ndim, 2)).T.tolist()
    except ValueError:
        raise ValueError(
            f"pad: for shape {source.shape}, give one width, one (before, after) pair or "
            f"{source.ndim} pairs; got {pad_width!r}"
        ) from None
    return _core._pad(source, before, after, constant_values)
