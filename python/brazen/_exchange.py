"""DLPack and the CUDA array interface. Memory is copied, in and out, unless copy is False."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from operator import index
from typing import Any

import numpy as np

from brazen import _core
from brazen._core import Array, ExchangeError
from brazen._dtypes import DTYPES, DType

_VERSION = (1, 0)
_HOST = (1, 0)  # as a device of DLPack's
_NO_STREAM = -1
_DEFAULT_STREAM = 1
_BY_LAYOUT = {(d.kind, d.itemsize): d for d in DTYPES.values() if d.name != "bfloat16"}


def refuse_masked(kind: type) -> None:
    masked = sys.modules.get("numpy.ma")  # slow to import, and without it there are no masks
    if masked and issubclass(kind, masked.MaskedArray):
        raise TypeError("a masked array would lose its mask; pass x.filled(value)")


def from_numpy_dtype(dtype: np.dtype[Any]) -> DType:
    """In either byte order. NumPy has a bfloat16 once ml_dtypes has been imported."""
    own = _BY_LAYOUT.get((dtype.kind, dtype.itemsize)) or DTYPES.get(dtype.name)
    if own is None:
        raise TypeError(f"asarray: unsupported dtype {dtype}; use one of {', '.join(DTYPES)}")
    return own


def in_elements(shape: Sequence[int], strides: Sequence[int], dtype: DType) -> list[int]:
    """From strides in bytes."""
    pairs = zip(shape, strides, strict=True)
    if 0 not in shape and any(extent > 1 and step % dtype.itemsize for extent, step in pairs):
        raise ExchangeError(
            f"asarray: strides of {tuple(strides)} bytes are not whole elements of {dtype}; "
            "that needs a copy"
        )
    return [step // dtype.itemsize for step in strides]


def on_device(x: Array, device: Any, copy: bool | None, caller: str) -> Array:
    wanted = _core._parse_device(str(device))
    if wanted == x.device:
        return x
    if copy is False:
        raise ExchangeError(f"{caller}: going from {x.device} to {wanted} needs a copy")
    return x.to_device(wanted)


def copy_of(x: Array, dtype: DType | None = None) -> Array:
    """Of shared memory it is made now, so that the memory's owner need not sync first."""
    if not _core._is_shared(x):
        return x.astype(dtype or x.dtype)
    return _core._copy_shared(x).astype(dtype or x.dtype)


def _as_numbers(device: tuple[Any, int]) -> tuple[int, int]:
    """The type of a DLPack device may be any library's enum."""
    kind, number = device
    return index(getattr(kind, "value", kind)), number


def _from_producer(x: Any, device: str, **wishes: Any) -> Array:
    stream = {} if device == "cpu" else {"stream": _core._stream(device)}
    try:
        capsule = x.__dlpack__(max_version=_VERSION, **stream, **wishes)
    except TypeError:
        if "dl_device" in wishes:
            raise
        capsule = x.__dlpack__(**stream)  # from before version 1
    return _core._from_capsule(capsule, wishes.get("copy") is not False)


def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None) -> Array:
    """An array from another library's, on its device. It is copied unless copy is False."""
    refuse_masked(type(x))
    if getattr(x, "is_neg", bool)():  # PyTorch would export the memory without its sign.
        raise ExchangeError("from_dlpack: the tensor is negated lazily; pass x.resolve_neg()")
    copy = None if copy is None else bool(copy)
    if isinstance(x, Array):
        taken = x if copy is False else copy_of(x)
    else:
        kind, number = _as_numbers(x.__dlpack_device__())
        if kind != _HOST[0] and device == "cpu" and copy is not False:
            try:  # Its own library can fetch it, even from a device that brazen does not have.
                return _from_producer(x, "cpu", dl_device=_HOST)
            except (TypeError, BufferError):
                pass
        wishes = {"copy": False} if copy is False else {}
        taken = _from_producer(x, _core._from_dlpack_device(kind, number), **wishes)
    return taken if device is None else on_device(taken, device, copy, "from_dlpack")


def dlpack_device(x: Array) -> tuple[int, int]:
    """The array's device, as DLPack numbers it."""
    return _core._to_dlpack_device(x.device)


def to_dlpack(
    x: Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[Any, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule of a copy, or with copy=False of the array's own memory."""
    device = x.device
    if dl_device is not None:
        kind, number = _as_numbers(dl_device)
        device = _core._from_dlpack_device(kind, number)
        if kind != _core._to_dlpack_device(device)[0]:
            raise ExchangeError("__dlpack__: brazen has neither pinned nor managed memory")
    shares = copy is not None and not copy
    if shares and device != x.device:
        raise ExchangeError(f"__dlpack__: going from {x.device} to {device} needs a copy")
    if device == "cpu" and stream is not None:
        raise ValueError(f"__dlpack__: the CPU has no streams, got stream={stream!r}")
    if stream is not None and (index(stream) == 0 or stream < _NO_STREAM):
        raise ValueError(f"__dlpack__: a stream is -1, 1, 2 or an address, got {stream}")
    has_version = max_version is not None and max_version[0] >= _VERSION[0]
    capsule = _core._to_capsule(x, None if shares else device, has_version)
    if device != "cpu" and stream != _NO_STREAM:
        _core._order_streams(device, _core._stream(device), stream or _DEFAULT_STREAM)
    return capsule


def cuda_array_interface(x: Array) -> dict[str, Any]:
    """Where the array is on its GPU. That memory is shared from then on, as with copy=False."""
    if x.device == "cpu" or x.dtype.name == "bfloat16":
        raise AttributeError(f"a {x.dtype} array on {x.device} has no __cuda_array_interface__")
    address, strides, is_read_only = _core._lend_address(x)
    return {
        "version": 3,
        "shape": x.shape,
        "typestr": x.dtype.dtype.str,
        "data": (address, is_read_only),
        "strides": tuple(step * x.dtype.itemsize for step in strides),
        "stream": _core._stream(x.device),
    }


def _from_cuda_array_interface(source: Any, copies: bool) -> Array:
    interface = source.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError("asarray: a masked array would lose its mask")
    layout = np.dtype(interface["typestr"])
    dtype, shape = from_numpy_dtype(layout), interface["shape"]
    if not layout.isnative:
        raise TypeError(f"asarray: unsupported dtype {layout} on a GPU; swap its bytes first")
    address, is_read_only = interface["data"]
    device = _core._gpu_of(address) if address else "cuda"
    if stream := interface.get("stream"):
        _core._order_streams(device, stream, _core._stream(device))
    strides = interface.get("strides")
    steps = None if strides is None else in_elements(shape, strides, dtype)
    return _core._from_address(source, address, dtype, shape, steps, device, is_read_only, copies)


def is_beyond_numpy(values: Any, shares: bool) -> bool:
    """Whether this is an array that take_in can read, or share, and NumPy cannot."""
    if not hasattr(values, "__dlpack__"):
        return hasattr(values, "__cuda_array_interface__")
    is_bfloat16 = str(getattr(values, "dtype", "")).endswith("bfloat16")
    if shares or is_bfloat16 or not hasattr(values, "__array__"):
        return True
    return _as_numbers(values.__dlpack_device__())[0] != _HOST[0]


def take_in(values: Any, *, copies: bool) -> Array:
    if hasattr(values, "__dlpack__"):
        return from_dlpack(values, copy=None if copies else False)
    return _from_cuda_array_interface(values, copies)
