"""Reverse-mode gradients, and what stops them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import overload

from brazen import _core
from brazen._core import Array
from brazen._flags import flag_scope


@overload
def grad(y: Array, targets: Array) -> Array: ...  # type: ignore[overload-overlap]
@overload
def grad(y: Array, targets: Iterable[Array]) -> list[Array]: ...
def grad(y: Array, targets: Array | Iterable[Array]) -> Array | list[Array]:
    """The gradient of the sum of y with respect to one array, or to each of several."""
    if isinstance(targets, Array):
        return _core._grad(y, [targets])[0]
    is_collection = isinstance(targets, Iterable) and not isinstance(targets, Mapping)
    return _core._grad(y, list(targets) if is_collection else [targets])


def no_grad() -> AbstractContextManager[None]:
    """No gradient passes through what this thread records in the block or decorated function."""
    return flag_scope(no_grad=True)


def stop_grad(x: Array) -> Array:
    """Make ops take x for a constant, whatever is assigned to it, and return it."""
    _core._stop_grad(x)
    return x


def start_grad(x: Array) -> Array:
    """Undo stop_grad for the ops that follow, and return x."""
    _core._start_grad(x)
    return x


def is_stop_grad(x: Array) -> bool:
    """Whether stop_grad is in force."""
    return _core._is_stopped(x)


def requires_grad(x: Array) -> bool:
    """Whether x can have a gradient: it is of floats and not stopped."""
    return x.dtype.kind in "fc" and not _core._is_stopped(x)


def requires_grad_(x: Array, requires_grad: bool = True) -> Array:
    """start_grad or stop_grad, as PyTorch spells them."""
    if requires_grad and x.dtype.kind not in "fc":
        raise TypeError(f"requires_grad: only floats have gradients, got {x.dtype}")
    return start_grad(x) if requires_grad else stop_grad(x)
