"""Convolutions as neural networks mean them: the kernel is not flipped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray

_PerAxis: TypeAlias = int | Sequence[int]

_SPATIAL_AXES = ("HW", "W", "L", "DHW")
_HAS_CHANNELS_LAST = {f"NC{axes}": False for axes in _SPATIAL_AXES} | {
    f"N{axes}C": True for axes in _SPATIAL_AXES
}


def _has_channels_last(layout: str) -> bool:
    if layout not in _HAS_CHANNELS_LAST:
        raise ValueError(
            f"conv: layout cannot be {layout!r}; use one of {', '.join(_HAS_CHANNELS_LAST)}"
        )
    return _HAS_CHANNELS_LAST[layout]


def _padding(padding: _PerAxis | str) -> _PerAxis | None:
    """None stands for "same"."""
    if padding is None or (isinstance(padding, str) and padding not in ("same", "valid")):
        raise ValueError(f"conv: padding cannot be {padding!r}; use numbers, 'same' or 'valid'")
    return {"same": None, "valid": 0}[padding] if isinstance(padding, str) else padding


def conv(
    x: ArrayLike,
    w: ArrayLike,
    bias: ArrayLike | None = None,
    stride: _PerAxis = 1,
    padding: _PerAxis | str = 0,
    dilation: _PerAxis = 1,
    groups: int = 1,
    *,
    layout: str = "NCHW",
    out_dtype: Any = None,
) -> Array:
    """The convolution of NCHW with OIHW, or NHWC with OHWI. Narrow integers give int32."""
    is_last = _has_channels_last(layout)
    return _core._conv(
        x, w, bias, stride, _padding(padding), dilation, groups, is_last, out_dtype, 0
    )


def conv_transpose(
    x: ArrayLike,
    w: ArrayLike,
    bias: ArrayLike | None = None,
    stride: _PerAxis = 1,
    padding: _PerAxis | str = 0,
    output_padding: _PerAxis = 0,
    groups: int = 1,
    dilation: _PerAxis = 1,
    *,
    layout: str = "NCHW",
    out_dtype: Any = None,
) -> Array:
    """The gradient of conv with respect to its input, so the first axis of w has x's channels."""
    is_last = _has_channels_last(layout)
    return _core._conv_transpose(
        x, w, bias, stride, _padding(padding), dilation, groups, is_last, out_dtype, output_padding
    )


def of_rank(function: Callable[..., Array], rank: int) -> Callable[..., Array]:
    """The same, for just this many spatial axes."""
    name = f"{function.__name__}{rank}d"

    @wraps(function)
    def checked(x: ArrayLike, w: ArrayLike, *arguments: Any, **keywords: Any) -> Array:
        if len(shape := getattr(w, "shape", None) or asarray(w).shape) != rank + 2:
            raise ValueError(f"{name}: the weights must have {rank + 2} axes, got shape {shape}")
        return function(x, w, *arguments, **keywords)

    checked.__name__ = checked.__qualname__ = name
    return checked
