"""Discrete Fourier transforms: the array API's extension, with NumPy's positional arguments.

`norm` names the direction that is divided by the length. With "ortho", each is divided by its root.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from brazen import _core
from brazen._core import Array

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

_Norm = Literal["backward", "ortho", "forward"] | None
_Integers = Sequence[int] | None


def fft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The discrete Fourier transform along an axis, which is cut or padded to n points."""
    return _core._fft(x, n, axis, norm)


def ifft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The inverse of fft."""
    return _core._ifft(x, n, axis, norm)


def rfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The transform of a real signal of n points: its n // 2 + 1 frequencies from 0 up."""
    return _core._rfft(x, n, axis, norm)


def irfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The inverse of rfft: a real signal of n points, by default an even number."""
    return _core._irfft(x, n, axis, norm)


def hfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The real spectrum, of n points, of the Hermitian signal whose first half is x."""
    return _core._hfft(x, n, axis, norm)


def ihfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The inverse of hfft."""
    return _core._ihfft(x, n, axis, norm)


def fftn(
    x: ArrayLike, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward"
) -> Array:
    """The transform over several axes, by default all, which are cut or padded to s."""
    return _core._fftn(x, s, axes, norm)


def ifftn(
    x: ArrayLike, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward"
) -> Array:
    """The inverse of fftn."""
    return _core._ifftn(x, s, axes, norm)


def rfftn(
    x: ArrayLike, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward"
) -> Array:
    """fftn of a real signal, with only the frequencies from 0 up along the last of the axes."""
    return _core._rfftn(x, s, axes, norm)


def irfftn(
    x: ArrayLike, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward"
) -> Array:
    """The inverse of rfftn: a real signal with the lengths s."""
    return _core._irfftn(x, s, axes, norm)


def fft2(
    x: ArrayLike, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward"
) -> Array:
    """fftn, by default over the last two axes."""
    return _core._fftn(x, s, axes, norm)


def ifft2(
    x: ArrayLike, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward"
) -> Array:
    """ifftn, by default over the last two axes."""
    return _core._ifftn(x, s, axes, norm)


def rfft2(
    x: ArrayLike, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward"
) -> Array:
    """rfftn, by default over the last two axes."""
    return _core._rfftn(x, s, axes, norm)


def irfft2(
    x: ArrayLike, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward"
) -> Array:
    """irfftn, by default over the last two axes."""
    return _core._irfftn(x, s, axes, norm)


def fftfreq(n: int, /, d: float = 1.0, *, dtype: Any = None, device: str | None = None) -> Array:
    """The frequency of each result of fft, for n samples that are d apart."""
    return _core._fftfreq(n, d, dtype, device)


def rfftfreq(n: int, /, d: float = 1.0, *, dtype: Any = None, device: str | None = None) -> Array:
    """The frequency of each result of rfft, for n samples that are d apart."""
    return _core._rfftfreq(n, d, dtype, device)


def fftshift(x: ArrayLike, /, axes: int | _Integers = None) -> Array:
    """x with the zero frequency moved to the middle of the axes, by default all."""
    return _core._fftshift(x, axes)


def ifftshift(x: ArrayLike, /, axes: int | _Integers = None) -> Array:
    """The inverse of fftshift."""
    return _core._ifftshift(x, axes)
