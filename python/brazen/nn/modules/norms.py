"""Normalisation layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray
from brazen.nn import functional
from brazen.nn.modules.module import Module
from brazen.nn.modules.parameters import blank


class _Norm(Module):
    def _make_affine(
        self, shape: Sequence[int], affine: bool, bias: bool, device: str | None, dtype: Any
    ) -> None:
        self.weight = blank(shape, device, dtype, 1) if affine else None
        self.bias = blank(shape, device, dtype) if affine and bias else None

    def reset_parameters(self) -> None:
        """Start again from a scale of 1 and a shift of 0."""
        for array, value in ((self.weight, 1), (self.bias, 0)):
            if array is not None:
                array.update(_core.full_like(array, value))


class _Tracking(_Norm):
    """A norm for each channel, which may keep running statistics."""

    _ranks: ClassVar[Sequence[int]]
    running_mean: Array | None
    running_var: Array | None
    # Batches are counted here, and added to the buffer when it is read. Adding at each step would
    # launch a kernel, or grow a chain of nodes that nothing evaluates.
    _uncounted = 0

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: str | None = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        self._make_affine((num_features,), affine, bias, device, dtype)
        buffers = {
            "running_mean": blank((num_features,), device, dtype),
            "running_var": blank((num_features,), device, dtype, 1),
            "num_batches_tracked": blank((), device, "int64"),
        }
        for name, array in buffers.items():
            self.register_buffer(name, array if track_running_stats else None)

    @property
    def num_batches_tracked(self) -> Array | None:
        """How many batches the running statistics have seen."""
        count: Array | None = vars(self)["num_batches_tracked"]
        if count is not None and self._uncounted:
            count.update(count + self._uncounted).sync(wait=False)
            self._uncounted = 0
        return count

    @num_batches_tracked.setter
    def num_batches_tracked(self, count: Array | None) -> None:
        vars(self).update(num_batches_tracked=count, _uncounted=0)

    def reset_running_stats(self) -> None:
        """Forget every batch."""
        starts = ((self.running_mean, 0), (self.running_var, 1), (self.num_batches_tracked, 0))
        for array, value in starts:
            if array is not None:
                array.update(_core.full_like(array, value))

    def reset_parameters(self) -> None:
        """Start again from a scale of 1 and a shift of 0, and forget every batch."""
        super().reset_parameters()
        self.reset_running_stats()

    def _checked(self, given: Array) -> Array:
        if (x := asarray(given)).ndim not in self._ranks:
            ranks = " or ".join(map(str, self._ranks))
            raise ValueError(
                f"{type(self).__name__}: the input must have {ranks} axes, got shape {x.shape}"
            )
        return x


class _BatchNorm(_Tracking):
    def forward(self, x: Array) -> Array:
        mean, variance, momentum = self.running_mean, self.running_var, self.momentum
        tracks = self.training and self.track_running_stats and mean is not None
        if self.training and not tracks:
            mean = variance = None
        if momentum is None:  # the plain average of all batches
            momentum = 1 / (int(self.num_batches_tracked or 0) + 1) if tracks else 0
        uses_batch = self.training or mean is None
        result = functional.batch_norm(
            self._checked(x), mean, variance, self.weight, self.bias, uses_batch, momentum, self.eps
        )
        if tracks:
            self.__dict__["_uncounted"] += 1
        return result


class BatchNorm(_BatchNorm):
    """Jittor's batch norm, for channels on axis 1 of any rank."""

    _ranks = (2, 3, 4, 5)


class BatchNorm1d(_BatchNorm):
    """Normalises each channel of (N, C) or (N, C, L) over the batch."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Normalises each channel of (N, C, H, W) over the batch."""

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """Normalises each channel of (N, C, D, H, W) over the batch."""

    _ranks = (5,)


class _InstanceNorm(_Tracking):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: str | None = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias
        )

    def forward(self, x: Array) -> Array:
        if (x := self._checked(x)).ndim == self._ranks[0]:
            return self._of_batch(x[None])[0]
        return self._of_batch(x)

    def _of_batch(self, x: Array) -> Array:
        uses_input = self.training or not self.track_running_stats
        statistics = (self.running_mean, self.running_var)
        return functional.instance_norm(
            x, *statistics, self.weight, self.bias, uses_input, self.momentum or 0, self.eps
        )


class InstanceNorm(_InstanceNorm):
    """Jittor's instance norm, which takes a batch of any rank and by default has parameters."""

    def __init__(
        self, num_features: int, eps: float = 1e-5, momentum: float = 0.1, affine: bool = True
    ) -> None:
        super().__init__(num_features, eps, momentum, affine)

    def forward(self, x: Array) -> Array:
        return self._of_batch(x)


class InstanceNorm1d(_InstanceNorm):
    """Normalises each channel of each sample of (N, C, L), or of (C, L)."""

    _ranks = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    """Normalises each channel of each sample of (N, C, H, W), or of (C, H, W)."""

    _ranks = (3, 4)


class InstanceNorm3d(_InstanceNorm):
    """Normalises each channel of each sample of (N, C, D, H, W), or of (C, D, H, W)."""

    _ranks = (4, 5)


def _as_shape(shape: int | Sequence[int]) -> tuple[int, ...]:
    return tuple(shape) if isinstance(shape, Sequence) else (shape,)


class LayerNorm(_Norm):
    """Normalises over the last axes, which have this shape."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        self.normalized_shape = _as_shape(normalized_shape)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self._make_affine(self.normalized_shape, elementwise_affine, bias, device, dtype)

    def forward(self, x: Array) -> Array:
        return functional.layer_norm(x, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(_Norm):
    """Divides by the root mean square of the last axes, which have this shape."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        self.normalized_shape = _as_shape(normalized_shape)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self._make_affine(self.normalized_shape, elementwise_affine, False, device, dtype)

    def forward(self, x: Array) -> Array:
        return functional.rms_norm(x, self.normalized_shape, self.weight, self.eps)


class GroupNorm(_Norm):
    """Normalises each group of channels of each sample."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: str | None = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        if num_groups < 1 or num_channels % num_groups:
            raise ValueError(
                f"GroupNorm: num_groups must divide the {num_channels} channels, got {num_groups}"
            )
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine
        self._make_affine((num_channels,), affine, bias, device, dtype)

    def forward(self, x: Array) -> Array:
        return functional.group_norm(x, self.num_groups, self.weight, self.bias, self.eps)


__all__ = [
    "BatchNorm",
    "BatchNorm1d",
    "BatchNorm2d",
    "BatchNorm3d",
    "GroupNorm",
    "InstanceNorm",
    "InstanceNorm1d",
    "InstanceNorm2d",
    "InstanceNorm3d",
    "LayerNorm",
    "RMSNorm",
]
