"""Losses, with the signatures of torch.nn.functional less its deprecated parameters.

`reduction` is "mean", "sum" or "none". The result is float32 or wider.
"""

from __future__ import annotations

from numpy.typing import ArrayLike

from brazen import _core
from brazen._core import Array


def cross_entropy(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    ignore_index: int | None = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Array:
    """Of logits with classes along axis 1, against integer labels or probabilities."""
    return _core._cross_entropy(input, target, weight, ignore_index, reduction, label_smoothing)


def nll_loss(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    ignore_index: int | None = -100,
    reduction: str = "mean",
) -> Array:
    """Minus the log-probability of each label, with classes along axis 1."""
    return _core._nll_loss(input, target, weight, ignore_index, reduction, 0)


def mse_loss(input: ArrayLike, target: ArrayLike, reduction: str = "mean") -> Array:
    """The squared differences."""
    return _core._mse_loss(input, target, reduction)


def l1_loss(input: ArrayLike, target: ArrayLike, reduction: str = "mean") -> Array:
    """The absolute differences."""
    return _core._l1_loss(input, target, reduction)


def smooth_l1_loss(
    input: ArrayLike, target: ArrayLike, reduction: str = "mean", beta: float = 1.0
) -> Array:
    """0.5 * d**2 / beta for a difference d below beta, else abs(d) - 0.5 * beta."""
    return _core._smooth_l1_loss(input, target, reduction, beta)


def huber_loss(
    input: ArrayLike, target: ArrayLike, reduction: str = "mean", delta: float = 1.0
) -> Array:
    """0.5 * d**2 for a difference d below delta, else delta * (abs(d) - 0.5 * delta)."""
    return _core._huber_loss(input, target, reduction, delta)


def binary_cross_entropy(
    input: ArrayLike, target: ArrayLike, weight: ArrayLike | None = None, *, reduction: str = "mean"
) -> Array:
    """Of probabilities. Each logarithm is at least -100, and NaN outside [0, 1]."""
    return _core._binary_cross_entropy(input, target, weight, reduction)


def binary_cross_entropy_with_logits(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    reduction: str = "mean",
    pos_weight: ArrayLike | None = None,
) -> Array:
    """binary_cross_entropy of sigmoid(input), with no overflow."""
    return _core._binary_cross_entropy_with_logits(input, target, weight, reduction, pos_weight)


def kl_div(
    input: ArrayLike, target: ArrayLike, *, reduction: str = "mean", log_target: bool = False
) -> Array:
    """target * (log(target) - input). The reduction "batchmean" gives the divergence itself."""
    return _core._kl_div(input, target, reduction, log_target)


def cosine_similarity(x1: ArrayLike, x2: ArrayLike, dim: int = 1, eps: float = 1e-8) -> Array:
    """The cosine of the angle between vectors along an axis. The two broadcast."""
    return _core._cosine_similarity(x1, x2, dim, eps)


def cross_entropy_loss(
    output: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> Array:
    """Jittor's spelling of cross_entropy."""
    return _core._cross_entropy(output, target, weight, ignore_index, reduction, 0)


def bce_loss(
    output: ArrayLike, target: ArrayLike, weight: ArrayLike | None = None, size_average: bool = True
) -> Array:
    """Jittor's spelling of binary_cross_entropy: the mean, or else the sum."""
    return _core._binary_cross_entropy(output, target, weight, "mean" if size_average else "sum")
