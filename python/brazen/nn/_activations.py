"""Activations and dropout, with the signatures of torch.nn.functional."""

from __future__ import annotations

from numpy.typing import ArrayLike

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray


def written(input: ArrayLike, result: Array, inplace: bool) -> Array:
    """The result, or with `inplace` the input, once it has been assigned the result."""
    if not inplace:
        return result
    if not isinstance(input, Array):
        raise TypeError(f"inplace=True needs a brazen array, got {type(input).__name__}")
    return _core.positive(result, out=input)


def relu(input: ArrayLike, inplace: bool = False) -> Array:
    """max(x, 0)."""
    return written(input, _core.relu(input), inplace)


def relu6(input: ArrayLike, inplace: bool = False) -> Array:
    """min(max(x, 0), 6)."""
    return written(input, _core._relu6(input), inplace)


def leaky_relu(input: ArrayLike, negative_slope: float = 0.01, inplace: bool = False) -> Array:
    """x where it is positive, else negative_slope * x."""
    return written(input, _core._leaky_relu(input, negative_slope), inplace)


def prelu(input: ArrayLike, weight: ArrayLike) -> Array:
    """leaky_relu with one learnt slope, or one for each position along axis 1."""
    return _core._prelu(input, weight)


def elu(input: ArrayLike, alpha: float = 1.0, inplace: bool = False) -> Array:
    """x where it is positive, else alpha * (exp(x) - 1)."""
    return written(input, _core._elu(input, alpha), inplace)


def selu(input: ArrayLike, inplace: bool = False) -> Array:
    """elu with the constants that keep a mean of 0 and a variance of 1."""
    return written(input, _core._selu(input), inplace)


def gelu(input: ArrayLike, approximate: str = "none") -> Array:
    """x times the normal distribution function, or with approximate="tanh" an estimate of it."""
    return _core._gelu(input, approximate)


def silu(input: ArrayLike, inplace: bool = False) -> Array:
    """x * sigmoid(x)."""
    return written(input, _core._silu(input), inplace)


def mish(input: ArrayLike, inplace: bool = False) -> Array:
    """x * tanh(softplus(x))."""
    return written(input, _core._mish(input), inplace)


def hardtanh(
    input: ArrayLike, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Array:
    """x clipped to the bounds, at which its gradient is 0."""
    return written(input, _core._hardtanh(input, min_val, max_val), inplace)


def hardsigmoid(input: ArrayLike, inplace: bool = False) -> Array:
    """relu6(x + 3) / 6."""
    return written(input, _core._hardsigmoid(input), inplace)


def hardswish(input: ArrayLike, inplace: bool = False) -> Array:
    """x * hardsigmoid(x)."""
    return written(input, _core._hardswish(input), inplace)


def softplus(input: ArrayLike, beta: float = 1.0, threshold: float = 20.0) -> Array:
    """log(1 + exp(beta * x)) / beta, and x itself where beta * x is above the threshold."""
    return _core._softplus(input, beta, threshold)


def logsigmoid(input: ArrayLike) -> Array:
    """log(sigmoid(x)), with no overflow."""
    return _core._logsigmoid(input)


def softsign(input: ArrayLike) -> Array:
    """x / (1 + abs(x))."""
    return _core._softsign(input)


def glu(input: ArrayLike, dim: int = -1) -> Array:
    """The first half along an axis, times the sigmoid of the second."""
    return _core._glu(input, dim)


def dropout(
    input: ArrayLike, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Array:
    """In training, zeroes each element with probability p and divides the others by 1 - p."""
    return written(input, _core._dropout(input, 0, p, training), inplace)


def dropout1d(
    input: ArrayLike, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Array:
    """dropout of whole channels of (N, C, L) or (C, L)."""
    return written(input, _core._dropout(input, 1, p, training), inplace)


def dropout2d(
    input: ArrayLike, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Array:
    """dropout of whole channels of (N, C, H, W). As in PyTorch, three axes are (N, C, L)."""
    rank = asarray(input).ndim - 2
    return written(input, _core._dropout(input, rank, p, training), inplace)


def dropout3d(
    input: ArrayLike, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Array:
    """dropout of whole channels of (N, C, D, H, W) or (C, D, H, W)."""
    return written(input, _core._dropout(input, 3, p, training), inplace)
