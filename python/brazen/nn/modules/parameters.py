"""Making parameters, and giving them other values while everything that holds them keeps up."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from brazen import _core
from brazen._core import Array
from brazen._exchange import copy_of
from brazen._flags import flag_scope, flags
from brazen._numpy import asarray

# An array has no room for a mark, so the versions of the latest from Parameter stand for one.
_declared: deque[int] = deque(maxlen=256)


def is_declared(x: Array) -> bool:
    return _core._version(x) in _declared


def without_amp() -> AbstractContextManager[None]:
    return flag_scope(amp_reg=0) if flags.amp_reg else nullcontext()


def taken_in(values: Any) -> Array:
    """From any library's array, in its own dtype, and safe from later writes to that."""
    if isinstance(values, Array):
        return copy_of(values)
    with without_amp():
        # PyTorch exports nothing that takes part in its gradients.
        return asarray(values.detach() if getattr(values, "requires_grad", False) else values)


def Parameter(data: Any, requires_grad: bool = True) -> Array:
    """A stored copy with no history, which is a parameter under any name that a module gives it.

    It is a plain array. A half type becomes float32 under AMP.
    """
    values = taken_in(data)
    if flags.amp_reg and values.dtype.kind == "f" and values.itemsize < 4:
        values = values.astype("float32")
    parameter = _core._settled(values, values).requires_grad_(requires_grad)
    _declared.append(_core._version(parameter))
    return parameter


def blank(shape: Sequence[int], device: str | None, dtype: Any, value: float = 0) -> Array:
    """A layer's array, before it is initialised."""
    return _core.full(shape, float(value), dtype=dtype, device=device)


def replace_all(changes: Iterable[tuple[Array, Array]], *, moves: bool = False) -> None:
    """Give each array the values beside it, in their dtype, and with `moves` on their device.

    All are computed before the first is changed.
    """
    ready = [(array, _core._settled(new, new if moves else array)) for array, new in changes]
    for array, values in ready:
        if _core._is_shared(array):
            array.update(values)
        else:
            _core._replace_values(array, values)
