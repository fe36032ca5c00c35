"""Pickling and copying arrays.

Users store pickles, so the name and parameters of `restore` can never change.
"""

from __future__ import annotations

from pickle import PickleBuffer
from typing import Any

import numpy as np

from brazen import _core
from brazen._core import Array
from brazen._dtypes import as_dtype
from brazen._exchange import copy_of


def restore(dtype: str, shape: tuple[int, ...], data: Any) -> Array:
    """From the bytes of the elements, row-major and little-endian, on the device of the flags."""
    own = as_dtype(dtype)
    layout = np.dtype({"bfloat16": "uint16", "bool": "uint8"}.get(dtype, dtype))
    return _core._copy_from_numpy(np.frombuffer(data, layout.newbyteorder("<")).reshape(shape), own)


def reduce(x: Array, protocol: int) -> tuple[Any, ...]:
    """What pickle keeps: the values, without their history or device."""
    on_host = x if x.device == "cpu" else x.to_device("cpu")  # or x would keep the download
    data = _core._snapshot(on_host).reshape(-1).view(np.uint8).data
    return restore, (x.dtype.name, x.shape, PickleBuffer(data) if protocol >= 5 else data.tobytes())


def copy(x: Array) -> Array:
    """An array that later writes to x do not change. Gradients pass from it to x."""
    return copy_of(x)


def deepcopy(x: Array, memo: dict[int, Any]) -> Array:
    """The same without the history, and stopped if x is."""
    copied = copy_of(x).detach().copy()
    return copied.stop_grad() if _core._is_stopped(x) else copied
