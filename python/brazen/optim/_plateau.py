"""The schedule that follows a metric."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import SupportsFloat

from brazen import _core, distributed
from brazen.optim._optimizer import Optimizer
from brazen.optim._schedule import Schedule


def _over_ranks(metric: float) -> float:
    """The mean, so that all ranks decide alike. One that had no samples has NaN."""
    if distributed.world_size() == 1:
        return metric
    every = distributed.all_gather(_core.full(1, metric, dtype="float64")).tolist()
    known = [each for each in every if not math.isnan(each)]
    return sum(known) / len(known) if known else math.nan


class ReduceLROnPlateau(Schedule):
    """Multiplies the rates by `factor` when a metric has not improved for `patience` steps."""

    _progress = ("last_epoch", "best", "num_bad_epochs", "cooldown_counter")

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float | Sequence[float] = 0.0,
        eps: float = 1e-8,
    ) -> None:
        super().__init__(optimizer)
        self._require(mode in ("min", "max"), f"mode must be 'min' or 'max', got {mode!r}")
        self._require(
            threshold_mode in ("rel", "abs"),
            f"threshold_mode must be 'rel' or 'abs', got {threshold_mode!r}",
        )
        self._require(0 <= factor < 1, f"factor must be at least 0 and below 1, got {factor}")
        self._for_each_group("min_lr", min_lr)
        self.mode, self.factor, self.patience, self.cooldown = mode, factor, patience, cooldown
        self.threshold, self.threshold_mode = threshold, threshold_mode
        self.min_lr, self.eps = min_lr, eps
        self.best = math.inf if mode == "min" else -math.inf
        self.num_bad_epochs = self.cooldown_counter = 0

    def _improves(self, metric: float) -> bool:
        margin = self.threshold if self.mode == "max" else -self.threshold
        bar = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        return metric > bar if self.mode == "max" else metric < bar

    def step(self, metrics: SupportsFloat) -> None:
        """Take this epoch's metric, and lower the rates if it has stalled."""
        metric = _over_ranks(float(metrics))
        self.last_epoch += 1
        self.num_bad_epochs += 1
        if self._improves(metric):
            self.best, self.num_bad_epochs = metric, 0
        if self.cooldown_counter > 0:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        if self.num_bad_epochs > self.patience:
            floors = self._for_each_group("min_lr", self.min_lr)
            for group, floor in zip(self.optimizer.param_groups, floors, strict=True):
                lowered = max(group["lr"] * self.factor, floor)
                if group["lr"] - lowered > self.eps:
                    group["lr"] = lowered
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
