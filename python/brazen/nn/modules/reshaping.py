"""Layers that rearrange, resize or drop values, and have no parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from brazen import _core
from brazen._core import Array
from brazen._errors import AxisError
from brazen.nn import functional
from brazen.nn.modules.configured import Configured
from brazen.nn.modules.module import Module


class Identity(Module):
    """Returns its input. It takes any settings, so that it can stand in for another layer."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def forward(self, x: Any) -> Any:
        return x


class Flatten(Configured):
    """Makes one axis of those from start_dim to end_dim."""

    start_dim: int = 1
    end_dim: int = -1

    def forward(self, x: Array) -> Array:
        return _core.flatten(x, self.start_dim, self.end_dim)


class Unflatten(Configured):
    """Makes several axes of one. One of their sizes may be -1."""

    dim: int
    unflattened_size: Sequence[int]

    def forward(self, x: Array) -> Array:
        if not -x.ndim <= self.dim < x.ndim:
            raise AxisError(f"Unflatten: dim {self.dim} is out of range for shape {x.shape}")
        axis = self.dim % x.ndim
        # Tried on the one axis, where an empty batch cannot hide a wrong size or the value of -1.
        sizes = _core.zeros(x.shape[axis]).reshape(self.unflattened_size).shape
        return x.reshape((*x.shape[:axis], *sizes, *x.shape[axis + 1 :]))


class Upsample(Configured):
    """brazen.nn.interpolate as a layer."""

    size: int | Sequence[int] | None = None
    scale_factor: float | Sequence[float] | None = None
    mode: str = "nearest"
    align_corners: bool | None = None
    recompute_scale_factor: bool | None = None

    def forward(self, x: Array) -> Array:
        return functional.interpolate(
            x,
            self.size,
            self.scale_factor,
            self.mode,
            self.align_corners,
            self.recompute_scale_factor,
        )


class PixelShuffle(Configured):
    """Turns channels into blocks of pixels."""

    upscale_factor: int

    def forward(self, x: Array) -> Array:
        return functional.pixel_shuffle(x, self.upscale_factor)


class PixelUnshuffle(Configured):
    """Turns blocks of pixels into channels."""

    downscale_factor: int

    def forward(self, x: Array) -> Array:
        return functional.pixel_unshuffle(x, self.downscale_factor)


class _Pad2d(Configured):
    _mode: ClassVar[str]
    padding: int | Sequence[int]  # left, right, top and bottom

    def forward(self, x: Array) -> Array:
        widths = self.padding if isinstance(self.padding, Sequence) else [self.padding] * 4
        return functional.pad(x, widths, self._mode)


class ZeroPad2d(_Pad2d):
    """Puts zeros around the last two axes."""

    _mode = "constant"


class ReflectionPad2d(_Pad2d):
    """Extends the last two axes with their mirror image."""

    _mode = "reflect"


class ReplicationPad2d(_Pad2d):
    """Extends the last two axes with their edges."""

    _mode = "replicate"


class _Dropout(Configured):
    _function: ClassVar[str]
    p: float = 0.5
    inplace: bool = False

    def _keep(self, name: str, value: Any) -> None:
        if name == "p" and not 0 <= value <= 1:
            raise ValueError(f"{type(self).__name__}: p must be from 0 to 1, got {value}")
        super()._keep(name, value)

    def forward(self, x: Array) -> Array:
        if not self.training or self.p == 0:
            return x
        dropped: Array = getattr(functional, self._function)(x, self.p, True, self.inplace)
        return dropped


class Dropout(_Dropout):
    """In training, zeroes each element with probability p and scales the rest by 1 / (1 - p)."""

    _function = "dropout"


class Dropout1d(_Dropout):
    """Dropout of whole channels of (N, C, L)."""

    _function = "dropout1d"


class Dropout2d(_Dropout):
    """Dropout of whole channels of (N, C, H, W)."""

    _function = "dropout2d"


class Dropout3d(_Dropout):
    """Dropout of whole channels of (N, C, D, H, W)."""

    _function = "dropout3d"


__all__ = [
    "Dropout",
    "Dropout1d",
    "Dropout2d",
    "Dropout3d",
    "Flatten",
    "Identity",
    "PixelShuffle",
    "PixelUnshuffle",
    "ReflectionPad2d",
    "ReplicationPad2d",
    "Unflatten",
    "Upsample",
    "ZeroPad2d",
]
