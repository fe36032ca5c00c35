"""The methods of Array that spell an op as NumPy or Jittor does."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

from brazen import _core
from brazen._core import Array
from brazen._inspection import array_namespace
from brazen._numpy import asarray
from brazen._spellings import compress, fabs, ndim, rint


def _readings(x: Array, counts: tuple[Any, ...]) -> tuple[bool, bool]:
    """Whether NumPy's x.repeat(repeats, axis) and Jittor's x.repeat(*sizes) would take these."""
    first = counts[0]
    if len(counts) == 1 and isinstance(first, list | tuple):
        return len(first) in (1, x.size), True
    if ndim(first) > 0 or (len(counts) == 2 and (counts[1] is None or counts[1] <= 0)):
        return True, False
    return len(counts) == 1 or (len(counts) == 2 and counts[1] < x.ndim), True


def repeat(x: Array, *counts: Any, **keywords: Any) -> Array:
    """NumPy's x.repeat(repeats, axis=k) or Jittor's x.repeat(*sizes), which tiles.

    A call that both would take, for different results, raises TypeError.
    """
    repeats, tiles = _readings(x, counts) if counts and not keywords else (True, False)
    if not repeats:
        return x.tile(counts[0] if len(counts) == 1 else counts)
    agree = x.size == 1 and x.ndim <= 1 and len(counts) == 1
    if tiles and not agree:
        raise TypeError(
            f"repeat: NumPy and Jittor give x.repeat({', '.join(map(str, counts))}) different "
            "meanings; pass axis= (or None) to repeat each element, or use x.tile"
        )
    return _core.repeat(x, *counts, **keywords)


def fill(x: Array, value: Any) -> None:
    """Assign one value to every element."""
    if ndim(value) != 0:
        raise ValueError("fill: the value must be a scalar or 0-d; use x[...] = values")
    x[...] = value


def flat(x: Array) -> Array:
    """The elements in row-major order. Where no view has that order, a write to them raises."""
    try:
        return x.reshape(x.size, copy=False)
    except ValueError:
        return x.flatten().broadcast_to(x.size)


def _compress(x: Array, condition: Any, axis: int | None = None) -> Array:
    """As brazen.compress."""
    return compress(condition, x, axis)


def _round(x: Array, ndigits: int | None = None) -> Any:
    return round(x.item()) if ndigits is None else x.round(ndigits)


def numel(x: Array) -> int:
    """The same as x.size."""
    return x.size


def dim(x: Array) -> int:
    """The same as x.ndim."""
    return x.ndim


def t(x: Array) -> Array:
    """A view with the last two axes swapped; a vector stays as it is."""
    return x.mT if x.ndim > 1 else x


def contiguous(x: Array) -> Array:
    """x itself, since its layout never matters."""
    return x


def type_as(x: Array, other: Array) -> Array:
    """x in the dtype of another array."""
    return x.astype(other.dtype)


def view_as(x: Array, other: Array) -> Array:
    """x reshaped to the shape of another array."""
    return x.reshape(other.shape)


def expand_as(x: Array, other: Array) -> Array:
    """x broadcast to the shape of another array."""
    return x.broadcast_to(other.shape)


def masked_fill(x: Array, mask: Any, value: Any) -> Array:
    """A copy of x with the value where the mask is set."""
    return _core.where(mask, asarray(value, x.dtype), x)


def repeat_interleave(x: Array, repeats: Any, dim: int | None = None) -> Array:
    """As brazen.repeat."""
    return _core.repeat(x, repeats, dim)


_SAME_AS = {
    "cast": "astype",
    "clone": "copy",
    "double": "float64",
    "float": "float32",
    "half": "float16",
    "int": "int32",
    "long": "int64",
}


def install(aliases: ModuleType) -> None:
    """Add these to Array, and a method for each alias of a function that is one."""
    functions: list[Callable[..., Any]] = [
        repeat,
        fill,
        fabs,
        rint,
        numel,
        dim,
        t,
        contiguous,
        type_as,
        view_as,
        expand_as,
        masked_fill,
        repeat_interleave,
    ]
    members = {function.__name__: function for function in functions} | {
        "flat": property(flat),
        "compress": _compress,
        "__round__": _round,
        "__array_namespace__": array_namespace,
    }
    originals = {
        name: function.__name__
        for name, function in vars(aliases).items()
        if type(function) is type(_core.abs) and name not in members
    }
    for name, original in (originals | _SAME_AS).items():
        if original in vars(Array):
            members[name] = vars(Array)[original]
    for name, member in members.items():
        setattr(Array, name, member)
