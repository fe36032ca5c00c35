"""Samples into batches, which are arrays in tuples, lists and dicts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from brazen import _core
from brazen._core import Array
from brazen._dtypes import DTYPES
from brazen._flags import flags
from brazen._numpy import asarray

_NUMBERS = (bool, int, float, complex)
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__")


def _like(sequence: Sequence[Any], items: list[Any]) -> Any:
    if hasattr(sequence, "_fields"):
        return type(sequence)(*items)
    return items if isinstance(sequence, list) else tuple(items)


def _check_alike(what: str, values: list[Any]) -> None:
    for value in values:
        if value != values[0]:
            raise ValueError(
                f"the samples of a batch must have the same {what}, got {values[0]} and {value}; "
                "make them alike, or give the loader a collate_fn"
            )


def default_collate(samples: Sequence[Any]) -> Any:
    """Stack arrays and numbers along a new first axis, field by field. Strings stay in a list."""
    if len(samples) == 0:
        raise ValueError("default_collate: needs at least one sample")
    first = samples[0]
    if isinstance(first, str | bytes):
        return list(samples)
    if isinstance(first, Mapping):
        _check_alike("keys", [set(each) for each in samples])
        return {key: default_collate([each[key] for each in samples]) for key in first}
    if isinstance(first, list | tuple):
        _check_alike("length", [len(each) for each in samples])
        return _like(first, [default_collate(field) for field in zip(*samples, strict=True)])
    if type(first) in _NUMBERS or isinstance(first, int):
        return asarray(samples)
    if isinstance(first, Array) and first.dtype is DTYPES["bfloat16"]:  # which NumPy lacks
        return _core.stack(samples).detach()
    if not any(hasattr(first, protocol) for protocol in _ARRAY_PROTOCOLS):
        raise TypeError(
            f"samples must be made of arrays, numbers and strings, got a {type(first).__name__}; "
            "convert it, or give the loader a collate_fn"
        )
    arrays = [np.asarray(each) for each in samples]
    _check_alike("shape", [each.shape for each in arrays])
    stacked = np.array(arrays)
    return stacked.tolist() if stacked.dtype.kind in "US" else asarray(stacked, stacked.dtype)


def _map_arrays(batch: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(batch, dict):
        changed = batch.copy()
        changed.update({key: _map_arrays(value, change) for key, value in batch.items()})
        return changed
    if isinstance(batch, list | tuple):
        return _like(batch, [_map_arrays(each, change) for each in batch])
    return change(batch) if isinstance(batch, Array | np.ndarray) else batch


def on_current_device(batch: Any) -> Any:
    """The batch with brazen's arrays for NumPy's, all on the device of the flags."""

    def place(x: Any) -> Any:
        if isinstance(x, np.ndarray):
            return x if x.dtype.kind in "USOMm" else asarray(x, x.dtype)
        return x.to_device("cuda") if x.device == "cpu" and flags.use_cuda else x

    return _map_arrays(batch, place)


def emptied(batch: Any) -> Any:
    """A batch of no samples, from one of one sample."""
    if isinstance(batch, Mapping):
        return {key: emptied(value) for key, value in batch.items()}
    if isinstance(batch, list) and len(batch) == 1 and not isinstance(batch[0], Array | np.ndarray):
        return []
    if isinstance(batch, list | tuple):
        return _like(batch, [emptied(each) for each in batch])
    return batch[:0] if getattr(batch, "ndim", 0) else batch
