"""Pooling layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from brazen._core import Array
from brazen.nn import functional
from brazen.nn.modules.configured import Configured
from brazen.nn.modules.convolutions import PerAxis


class _Pool(Configured):
    """Its settings have the names of its function's parameters."""

    _function: ClassVar[str]

    def forward(self, x: Array) -> Any:
        return getattr(functional, self._function)(x, **self._settings())


class _MaxPool(_Pool):
    kernel_size: PerAxis
    stride: PerAxis | None = None
    padding: PerAxis = 0
    dilation: PerAxis = 1
    return_indices: bool = False
    ceil_mode: bool = False


class _AvgPool(_Pool):
    kernel_size: PerAxis
    stride: PerAxis | None = None
    padding: PerAxis = 0
    ceil_mode: bool = False
    count_include_pad: bool = True


class _DividedPool(_AvgPool):
    divisor_override: int | None = None


class _AdaptivePool(_Pool):
    output_size: int | Sequence[int | None]


class _AdaptiveMaxPool(_AdaptivePool):
    return_indices: bool = False


class MaxPool1d(_MaxPool):
    """The largest value in each window over the last axis."""

    _function = "max_pool1d"


class MaxPool2d(_MaxPool):
    """The largest value in each window over the last two axes."""

    _function = "max_pool2d"


class MaxPool3d(_MaxPool):
    """The largest value in each window over the last three axes."""

    _function = "max_pool3d"


class AvgPool1d(_AvgPool):
    """The mean of each window over the last axis."""

    _function = "avg_pool1d"


class AvgPool2d(_DividedPool):
    """The mean of each window over the last two axes."""

    _function = "avg_pool2d"


class AvgPool3d(_DividedPool):
    """The mean of each window over the last three axes."""

    _function = "avg_pool3d"


class AdaptiveMaxPool1d(_AdaptiveMaxPool):
    """Max pooling that gives the last axis this size."""

    _function = "adaptive_max_pool1d"


class AdaptiveMaxPool2d(_AdaptiveMaxPool):
    """Max pooling that gives the last two axes this size."""

    _function = "adaptive_max_pool2d"


class AdaptiveMaxPool3d(_AdaptiveMaxPool):
    """Max pooling that gives the last three axes this size."""

    _function = "adaptive_max_pool3d"


class AdaptiveAvgPool1d(_AdaptivePool):
    """Average pooling that gives the last axis this size."""

    _function = "adaptive_avg_pool1d"


class AdaptiveAvgPool2d(_AdaptivePool):
    """Average pooling that gives the last two axes this size."""

    _function = "adaptive_avg_pool2d"


class AdaptiveAvgPool3d(_AdaptivePool):
    """Average pooling that gives the last three axes this size."""

    _function = "adaptive_avg_pool3d"


class Pool(Configured):
    """Jittor's pooling over the last two axes, where `op` is "maximum", "minimum" or "mean"."""

    kernel_size: PerAxis
    stride: PerAxis | None = None
    padding: PerAxis = 0
    dilation: PerAxis | None = None
    return_indices: bool | None = None
    ceil_mode: bool = False
    count_include_pad: bool = True
    op: str = "maximum"

    def forward(self, x: Array) -> Any:
        window = (self.kernel_size, self.stride, self.padding)
        if self.op == "mean":
            if self.return_indices or self.dilation not in (None, 1):
                raise ValueError("Pool: a mean has neither dilation nor return_indices")
            return functional.avg_pool2d(x, *window, self.ceil_mode, self.count_include_pad)
        if self.op not in ("maximum", "minimum"):
            raise ValueError(f"Pool: op cannot be {self.op!r}; use 'maximum', 'minimum' or 'mean'")
        rest = (self.dilation or 1, self.ceil_mode, bool(self.return_indices))
        if self.op == "maximum":
            return functional.max_pool2d(x, *window, *rest)
        result: Any = functional.max_pool2d(-x, *window, *rest)
        return (-result[0], result[1]) if self.return_indices else -result


__all__ = [
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveAvgPool3d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
    "AvgPool1d",
    "AvgPool2d",
    "AvgPool3d",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
    "Pool",
]
