"""The methods of Array that are off the hot path, and what NumPy asks of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brazen import _core, _meta
from brazen._core import Array
from brazen._gradients import start_grad, stop_grad
from brazen._manipulation import nonzero
from brazen._numpy import snapshot

# NumPy turns `ndarray + x` into a call of one of these.
_OPERATOR_UFUNCS: dict[np.ufunc, Callable[..., Array]] = {
    np.add: _core.add,
    np.subtract: _core.subtract,
    np.multiply: _core.multiply,
    np.divide: _core.divide,
    np.floor_divide: _core.floor_divide,
    np.remainder: _core.remainder,
    np.matmul: _core.matmul,
    np.power: _core.pow,
    np.bitwise_and: _core.bitwise_and,
    np.bitwise_or: _core.bitwise_or,
    np.bitwise_xor: _core.bitwise_xor,
    np.left_shift: _core.bitwise_left_shift,
    np.right_shift: _core.bitwise_right_shift,
}
_COMPARISON_UFUNCS: dict[np.ufunc, Callable[..., Array]] = {
    np.equal: _core.equal,
    np.not_equal: _core.not_equal,
    np.less: _core.less,
    np.less_equal: _core.less_equal,
    np.greater: _core.greater,
    np.greater_equal: _core.greater_equal,
}


def numpy(x: Array) -> NDArray[Any]:
    """The values as a writable NumPy copy. bfloat16 becomes float32."""
    return snapshot(x if x.device == "cpu" else x.to_device("cpu")).copy()


def tolist(x: Array) -> Any:
    """The values as nested lists of Python numbers."""
    return snapshot(x).tolist()


def _to_array(x: Array, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
    if copy is False and x.dtype == "bfloat16":
        raise ValueError("bfloat16 reaches NumPy as a float32 copy, but copy is False")
    return np.array(snapshot(x), dtype, copy=copy)


def _values_in(argument: Any) -> Any:
    if isinstance(argument, Array):
        return snapshot(argument)  # read-only, so NumPy raises where it would write
    if isinstance(argument, list | tuple):
        return (list if isinstance(argument, list) else tuple)(map(_values_in, argument))
    return argument


def _on_values(function: Callable[..., Any], arguments: Any, keywords: dict[str, Any]) -> Any:
    return function(*_values_in(arguments), **{k: _values_in(v) for k, v in keywords.items()})


def _unwrap_0d(operand: Any) -> Any:
    return operand[()] if type(operand) is np.ndarray and operand.ndim == 0 else operand


def _array_ufunc(x: Array, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
    is_plain_call = method == "__call__" and not keywords
    if is_plain_call and ufunc in _OPERATOR_UFUNCS:
        return _OPERATOR_UFUNCS[ufunc](*inputs)
    if is_plain_call and ufunc in _COMPARISON_UFUNCS:
        # NumPy makes its scalars 0-d arrays before it compares them, and they must stay weak.
        return _COMPARISON_UFUNCS[ufunc](*map(_unwrap_0d, inputs))
    if method == "at" and isinstance(inputs[0], Array):  # it would write even to a read-only array
        if ufunc is not np.add:
            raise NotImplementedError(f"{ufunc.__name__}.at cannot write to an array; add.at can")
        return _core.add_at(*inputs)
    return _on_values(getattr(ufunc, method), inputs, keywords)


def _array_function(x: Array, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
    # The undispatched form, so that an array in a container not converted here cannot loop back.
    return _on_values(getattr(function, "_implementation", function), arguments, keywords)


def _iterate(x: Array) -> Iterator[Array]:
    return map(x.__getitem__, range(len(x)))


def _iterate_backwards(x: Array) -> Iterator[Array]:
    return map(x.__getitem__, reversed(range(len(x))))


def _contains(x: Array, value: Any) -> bool:
    return bool(_core.any(x == value))


def _format(x: Array, specification: str) -> str:
    return format(x.item(), specification) if specification else str(x)


def install() -> None:
    """Add these to Array."""
    members = {
        "data": property(snapshot),
        "numpy": numpy,
        "tolist": tolist,
        "nonzero": nonzero,
        "stop_grad": stop_grad,
        "start_grad": start_grad,
        "__array__": _to_array,
        "__array_ufunc__": _array_ufunc,
        "__array_function__": _array_function,
        "__iter__": _iterate,
        "__reversed__": _iterate_backwards,
        "__contains__": _contains,
        "__format__": _format,
        "broadcast": _meta.broadcast,
        "broadcast_var": _meta.broadcast_var,
        "index": _meta.index,
        "index_var": _meta.index_var,
        "reindex": _meta.reindex,
        "reindex_reduce": _meta.reindex_reduce,
        "reindex_var": _meta.reindex_var,
    }
    for name, member in members.items():
        setattr(Array, name, member)
