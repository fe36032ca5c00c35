"""Losses as layers. Each is called with a prediction and a target."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, ClassVar

from brazen._core import Array
from brazen.nn import functional
from brazen.nn.modules.configured import Configured
from brazen.nn.modules.parameters import taken_in


class _Loss(Configured):
    """Its settings have the names of its function's parameters."""

    _function: ClassVar[str]

    def _keep(self, name: str, value: Any) -> None:
        if name.endswith("weight"):
            self.register_buffer(name, None if value is None else taken_in(value))
        else:
            super()._keep(name, value)

    def forward(self, input: Array, target: Any) -> Array:
        loss: Array = getattr(functional, self._function)(input, target, **self._settings())
        return loss


class L1Loss(_Loss):
    """The absolute error."""

    _function = "l1_loss"
    _: KW_ONLY
    reduction: str = "mean"


class MSELoss(_Loss):
    """The squared error."""

    _function = "mse_loss"
    _: KW_ONLY
    reduction: str = "mean"


class SmoothL1Loss(_Loss):
    """The absolute error, with a parabola within beta of 0."""

    _function = "smooth_l1_loss"
    _: KW_ONLY
    reduction: str = "mean"
    beta: float = 1.0


class HuberLoss(_Loss):
    """Half the squared error, continued as a line past delta."""

    _function = "huber_loss"
    reduction: str = "mean"
    delta: float = 1.0


class CrossEntropyLoss(_Loss):
    """Of logits, against labels or probabilities."""

    _function = "cross_entropy"
    weight: Array | None = None
    _: KW_ONLY
    ignore_index: int = -100
    reduction: str = "mean"
    label_smoothing: float = 0.0


class NLLLoss(_Loss):
    """Minus the log-probability of each label."""

    _function = "nll_loss"
    weight: Array | None = None
    _: KW_ONLY
    ignore_index: int = -100
    reduction: str = "mean"


class BCELoss(_Loss):
    """The binary cross-entropy of probabilities."""

    _function = "binary_cross_entropy"
    weight: Array | None = None
    _: KW_ONLY
    reduction: str = "mean"


class BCEWithLogitsLoss(_Loss):
    """The binary cross-entropy of logits."""

    _function = "binary_cross_entropy_with_logits"
    weight: Array | None = None
    _: KW_ONLY
    reduction: str = "mean"
    pos_weight: Array | None = None


class KLDivLoss(_Loss):
    """The Kullback-Leibler divergence of the target from log-probabilities."""

    _function = "kl_div"
    _: KW_ONLY
    reduction: str = "mean"
    log_target: bool = False


__all__ = [
    "BCELoss",
    "BCEWithLogitsLoss",
    "CrossEntropyLoss",
    "HuberLoss",
    "KLDivLoss",
    "L1Loss",
    "MSELoss",
    "NLLLoss",
    "SmoothL1Loss",
]
