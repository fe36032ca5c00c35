"""Pooling, with the signatures of torch.nn.functional. Each is made once for every rank."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from numpy.typing import ArrayLike

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray

_PerAxis: TypeAlias = int | Sequence[int]
_OutputSize: TypeAlias = int | Sequence[int | None]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _named(function: _Function, rank: int) -> _Function:
    function.__name__ = function.__qualname__ = f"{function.__name__}{rank}d"
    return function


def _whole_size(input: ArrayLike, size: _OutputSize, rank: int) -> Sequence[int | None]:
    """With a number for each axis, where None stood for the input's own."""
    if not isinstance(size, Sequence):
        return (size,) * rank
    if len(size) != rank:
        raise ValueError(f"adaptive pooling of {rank} axes cannot give the size {tuple(size)}")
    if None not in size:
        return size
    extents = ((1,) * rank + asarray(input).shape)[-rank:]
    return [own if given is None else given for own, given in zip(extents, size, strict=True)]


def _max_pool(rank: int) -> Callable[..., Any]:
    def max_pool(
        input: ArrayLike,
        kernel_size: _PerAxis,
        stride: _PerAxis | None = None,
        padding: _PerAxis = 0,
        dilation: _PerAxis = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Array | tuple[Array, Array]:
        """The maximum of each window, and if asked its flat position among the pooled axes."""
        arguments = input, rank, kernel_size, stride, padding, dilation, ceil_mode
        maxima = _core._max_pool(*arguments)
        return (maxima, _core._max_pool_indices(*arguments)) if return_indices else maxima

    return _named(max_pool, rank)


def _avg_pool(rank: int) -> Callable[..., Array]:
    def avg_pool(
        input: ArrayLike,
        kernel_size: _PerAxis,
        stride: _PerAxis | None = None,
        padding: _PerAxis = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Array:
        """The mean of each window."""
        windows = rank, kernel_size, stride, padding, 1, ceil_mode
        return _core._avg_pool(input, *windows, count_include_pad, divisor_override)

    return _named(avg_pool, rank)


def _adaptive_max_pool(rank: int) -> Callable[..., Any]:
    def adaptive_max_pool(
        input: ArrayLike, output_size: _OutputSize, return_indices: bool = False
    ) -> Array | tuple[Array, Array]:
        """The maxima of windows that cover the input evenly. A size of None keeps an extent."""
        size = _whole_size(input, output_size, rank)
        maxima = _core._adaptive_max_pool(input, size)
        return (maxima, _core._adaptive_max_pool_indices(input, size)) if return_indices else maxima

    return _named(adaptive_max_pool, rank)


def _adaptive_avg_pool(rank: int) -> Callable[..., Array]:
    def adaptive_avg_pool(input: ArrayLike, output_size: _OutputSize) -> Array:
        """The means of windows that cover the input evenly. A size of None keeps an extent."""
        return _core._adaptive_avg_pool(input, _whole_size(input, output_size, rank))

    return _named(adaptive_avg_pool, rank)


_RANKS = (1, 2, 3)
max_pool1d, max_pool2d, max_pool3d = map(_max_pool, _RANKS)
avg_pool1d, avg_pool2d, avg_pool3d = map(_avg_pool, _RANKS)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_adaptive_max_pool, _RANKS)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_avg_pool, _RANKS)
