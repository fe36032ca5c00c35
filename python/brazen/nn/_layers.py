"""Norms, embeddings and resizing, with the signatures of torch.nn.functional."""

from __future__ import annotations

from collections.abc import Sequence

from numpy.typing import ArrayLike

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray

# For each mode that is only for some ranks of input: its general form, and that rank.
_MODES_OF_ONE_RANK = {
    "linear": ("linear", 3),
    "bilinear": ("linear", 4),
    "trilinear": ("linear", 5),
    "bicubic": ("cubic", 4),
}
_MODES = ("nearest", "nearest-exact", "area", *_MODES_OF_ONE_RANK)


def batch_norm(
    input: ArrayLike,
    running_mean: ArrayLike | None,
    running_var: ArrayLike | None,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Array:
    """Normalises each channel by the running statistics, or in training by its own.

    Those then update the running ones in place, with an unbiased variance.
    """
    return _core._batch_norm(
        input, running_mean, running_var, weight, bias, training, momentum, eps
    )


def instance_norm(
    input: ArrayLike,
    running_mean: ArrayLike | None = None,
    running_var: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Array:
    """batch_norm with statistics for each sample, whose mean updates the running ones."""
    return _core._instance_norm(
        input, running_mean, running_var, weight, bias, use_input_stats, momentum, eps
    )


def group_norm(
    input: ArrayLike,
    num_groups: int,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
) -> Array:
    """Normalises each group of channels of each sample. The parameters are for each channel."""
    return _core._group_norm(input, num_groups, weight, bias, eps)


def layer_norm(
    input: ArrayLike,
    normalized_shape: int | Sequence[int],
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
) -> Array:
    """Normalises over the last axes, which have this shape, as the parameters do."""
    return _core._layer_norm(input, normalized_shape, weight, bias, eps)


def rms_norm(
    input: ArrayLike,
    normalized_shape: int | Sequence[int],
    weight: ArrayLike | None = None,
    eps: float | None = None,
) -> Array:
    """Divides by the root of the mean square over the last axes, which have this shape."""
    return _core._rms_norm(input, normalized_shape, weight, eps)


def normalize(
    input: ArrayLike, p: float = 2.0, dim: int | Sequence[int] = 1, eps: float = 1e-12
) -> Array:
    """Divides by the p-norm along an axis, or by eps if that is larger."""
    return _core._normalize(input, p, dim, eps)


def embedding(input: ArrayLike, weight: ArrayLike, padding_idx: int | None = None) -> Array:
    """The rows of weight at integers, which cannot be negative. padding_idx gets no gradient."""
    return _core._embedding(input, weight, padding_idx)


def one_hot(tensor: ArrayLike, num_classes: int = -1) -> Array:
    """Labels as int64 rows with one 1. Without num_classes, it evaluates them for the largest."""
    return _core._one_hot(tensor, None if num_classes == -1 else num_classes)


def interpolate(
    input: ArrayLike,
    size: int | Sequence[int] | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Array:
    """Resizes the axes after the first two, to a size or by a factor.

    The modes are nearest, nearest-exact, area, linear, bilinear, trilinear and bicubic.
    """
    if mode not in _MODES:
        raise ValueError(f"interpolate: mode cannot be {mode!r}; use one of {', '.join(_MODES)}")
    form, rank = _MODES_OF_ONE_RANK.get(mode, (mode, None))
    if rank is not None and len(shape := asarray(input).shape) != rank:
        raise ValueError(f"interpolate: mode {mode!r} needs {rank} axes, got shape {shape}")
    if not isinstance(scale_factor, Sequence):
        scale_factor = () if scale_factor is None else (scale_factor,)
    size = () if size is None else size
    return _core._interpolate(
        input, size, scale_factor, form, align_corners, recompute_scale_factor
    )


def pad(
    input: ArrayLike, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Array:
    """Pads by (before, after) of the last axis, then of the one before it, and so on.

    A negative width crops. The modes are constant, reflect, replicate and circular.
    """
    if mode == "constant":
        return _core._pad_last_axes(input, pad, None, 0 if value is None else value)
    if value:
        raise ValueError(f"pad: mode {mode!r} takes no value, got {value}")
    return _core._pad_last_axes(input, pad, mode, 0)


def pixel_shuffle(input: ArrayLike, upscale_factor: int) -> Array:
    """From (..., C * r * r, H, W) to (..., C, H * r, W * r)."""
    return _core._pixel_shuffle(input, upscale_factor)


def pixel_unshuffle(input: ArrayLike, downscale_factor: int) -> Array:
    """From (..., C, H * r, W * r) to (..., C * r * r, H, W)."""
    return _core._pixel_unshuffle(input, downscale_factor)
