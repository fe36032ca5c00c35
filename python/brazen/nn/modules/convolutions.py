"""Convolutions and their transposes as layers."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

from brazen._convolution import conv, conv_transpose
from brazen._core import Array
from brazen._numpy import asarray
from brazen.nn import functional
from brazen.nn.modules.dense import initialise_affine
from brazen.nn.modules.module import Module
from brazen.nn.modules.parameters import blank

PerAxis: TypeAlias = int | Sequence[int]
_PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


class _Convolution(Module):
    _rank: ClassVar[int]

    def _per_axis(self, name: str, value: PerAxis, least: int = 1) -> tuple[int, ...]:
        numbers = tuple(map(operator.index, value if isinstance(value, Sequence) else [value]))
        if len(numbers) not in (1, self._rank) or min(numbers) < least:
            raise ValueError(
                f"{type(self).__name__}: {name} must be one integer or {self._rank}, "
                f"each at least {least}, got {value!r}"
            )
        return numbers * (self._rank // len(numbers))

    def _set_geometry(
        self,
        channels: tuple[int, int],
        groups: int,
        kernel: PerAxis,
        stride: PerAxis,
        dilation: PerAxis,
    ) -> None:
        self.in_channels, self.out_channels = channels
        if groups < 1 or any(count % groups for count in channels):
            raise ValueError(
                f"{type(self).__name__}: groups must divide the {self.in_channels} input and "
                f"{self.out_channels} output channels, got {groups}"
            )
        self.groups = groups
        self.kernel_size = self._per_axis("kernel_size", kernel)
        self.stride = self._per_axis("stride", stride)
        self.dilation = self._per_axis("dilation", dilation)

    def _make_parameters(
        self, channels: tuple[int, int], bias: bool, device: str | None, dtype: Any
    ) -> None:
        shape = (channels[0], channels[1] // self.groups, *self.kernel_size)
        self.weight = blank(shape, device, dtype)
        self.bias = blank((self.out_channels,), device, dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new values."""
        initialise_affine(self.weight, self.bias)


class _Conv(_Convolution):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis = 1,
        padding: PerAxis | str = 0,
        dilation: PerAxis = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        name = type(self).__name__
        self._set_geometry((in_channels, out_channels), groups, kernel_size, stride, dilation)
        if padding_mode not in _PADDING_MODES:
            raise ValueError(
                f"{name}: padding_mode cannot be {padding_mode!r}; use one of {_PADDING_MODES}"
            )
        if isinstance(padding, str) and padding not in ("same", "valid"):
            raise ValueError(
                f"{name}: padding cannot be {padding!r}; use numbers, 'same' or 'valid'"
            )
        if padding == "same" and set(self.stride) != {1}:
            raise ValueError(f"{name}: padding='same' needs a stride of 1, got {stride}")
        self.padding = (
            padding if isinstance(padding, str) else self._per_axis("padding", padding, 0)
        )
        self.padding_mode = padding_mode
        self._make_parameters((out_channels, in_channels), bias, device, dtype)

    def _pad_widths(self) -> list[int]:
        """Before and after each axis, from the last."""
        if isinstance(self.padding, str):
            pairs = zip(self.kernel_size, self.dilation, strict=True)
            totals = [(size - 1) * step if self.padding == "same" else 0 for size, step in pairs]
        else:
            totals = [2 * width for width in self.padding]
        return [width for total in reversed(totals) for width in (total // 2, total - total // 2)]

    def forward(self, x: Array) -> Array:
        if (x := asarray(x)).ndim == self._rank + 1:
            return _Conv.forward(self, x[None])[0]
        padding: PerAxis | str = self.padding
        if self.padding_mode != "zeros":
            x, padding = functional.pad(x, self._pad_widths(), self.padding_mode), 0
        return conv(x, self.weight, self.bias, self.stride, padding, self.dilation, self.groups)


class _ConvTranspose(_Convolution):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis = 1,
        padding: PerAxis = 0,
        output_padding: PerAxis = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: PerAxis = 1,
        *,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        self._set_geometry((in_channels, out_channels), groups, kernel_size, stride, dilation)
        self.padding = self._per_axis("padding", padding, 0)
        self.output_padding = self._per_axis("output_padding", output_padding, 0)
        self._make_parameters((in_channels, out_channels), bias, device, dtype)

    def _padding_for(self, x: Array, output_size: Sequence[int]) -> list[int]:
        axes = zip(
            x.shape[2:], self.stride, self.padding, self.dilation, self.kernel_size, strict=True
        )
        least = [
            (n - 1) * stride - 2 * pad + step * (k - 1) + 1 for n, stride, pad, step, k in axes
        ]
        most = [size + stride - 1 for size, stride in zip(least, self.stride, strict=True)]
        wanted = list(output_size)[-self._rank :]
        if len(wanted) < self._rank or not all(
            low <= size <= high for low, size, high in zip(least, wanted, most, strict=True)
        ):
            raise ValueError(
                f"{type(self).__name__}: output_size must be from {least} to {most}, got {wanted}"
            )
        return list(map(operator.sub, wanted, least))

    def forward(self, x: Array, output_size: Sequence[int] | None = None) -> Array:
        if (x := asarray(x)).ndim == self._rank + 1:
            return _ConvTranspose.forward(self, x[None], output_size)[0]
        extra = self.output_padding if output_size is None else self._padding_for(x, output_size)
        return conv_transpose(
            x, self.weight, self.bias, self.stride, self.padding, extra, self.groups, self.dilation
        )


class Conv1d(_Conv):
    """The convolution of (N, C, L), or of (C, L)."""

    _rank = 1


class Conv2d(_Conv):
    """The convolution of (N, C, H, W), or of (C, H, W)."""

    _rank = 2


class Conv3d(_Conv):
    """The convolution of (N, C, D, H, W), or of (C, D, H, W)."""

    _rank = 3


class ConvTranspose1d(_ConvTranspose):
    """The gradient of Conv1d with respect to its input, as a layer."""

    _rank = 1


class ConvTranspose2d(_ConvTranspose):
    """The gradient of Conv2d with respect to its input, as a layer."""

    _rank = 2


class ConvTranspose3d(_ConvTranspose):
    """The gradient of Conv3d with respect to its input, as a layer."""

    _rank = 3


Conv, ConvTranspose = Conv2d, ConvTranspose2d  # as in Jittor

__all__ = [
    "Conv",
    "Conv1d",
    "Conv2d",
    "Conv3d",
    "ConvTranspose",
    "ConvTranspose1d",
    "ConvTranspose2d",
    "ConvTranspose3d",
]
