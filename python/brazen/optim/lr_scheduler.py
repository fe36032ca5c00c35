"""Schedules for the learning rate, with PyTorch's names and arguments."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from brazen.optim._one_cycle import OneCycleLR
from brazen.optim._optimizer import Optimizer
from brazen.optim._plateau import ReduceLROnPlateau
from brazen.optim._schedule import LRScheduler

__all__ = [
    "ConstantLR",
    "CosineAnnealingLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "OneCycleLR",
    "ReduceLROnPlateau",
    "SequentialLR",
    "StepLR",
]


class _Multiplying(LRScheduler):
    """Multiplies the rates that it finds, so it combines with other schedules and with writes."""

    def _factor(self, epoch: int) -> float:
        raise NotImplementedError

    def get_lr(self) -> list[float]:
        return [rate * self._factor(self.last_epoch) for rate in self.get_last_lr()]


class StepLR(_Multiplying):
    """Multiplies the rates by `gamma` every `step_size` steps."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self._require(step_size >= 1, f"step_size must be at least 1, got {step_size}")
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma if epoch > 0 and epoch % self.step_size == 0 else 1.0


class MultiStepLR(_Multiplying):
    """Multiplies the rates by `gamma` at each milestone."""

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = list(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma ** self.milestones.count(epoch)


class ExponentialLR(_Multiplying):
    """Multiplies the rates by `gamma` at every step."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma if epoch > 0 else 1.0


class ConstantLR(_Multiplying):
    """Keeps the rates at `factor` times their own for the first `total_iters` steps."""

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self._require(0 < factor <= 1, f"factor must be above 0 and at most 1, got {factor}")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.factor ** ((epoch == 0) - (epoch == self.total_iters))


class LinearLR(_Multiplying):
    """Takes the rates in a line from one multiple of their own to another, as for a warm-up."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        self._require(
            0 < start_factor <= 1 and 0 <= end_factor <= 1,
            f"the factors must be from 0 to 1, and the first above 0; got {start_factor} and "
            f"{end_factor}",
        )
        self._require(total_iters >= 1, f"total_iters must be at least 1, got {total_iters}")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _level(self, epoch: int) -> float:
        done = epoch / self.total_iters
        return 1.0 if epoch < 0 else self.start_factor * (1 - done) + self.end_factor * done

    def _factor(self, epoch: int) -> float:
        return 1.0 if epoch > self.total_iters else self._level(epoch) / self._level(epoch - 1)


class CosineAnnealingLR(LRScheduler):
    """Takes the rates down to `eta_min` along half a cosine of `T_max` steps."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self._require(T_max >= 1, f"T_max must be at least 1, got {T_max}")
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def _height(self, epoch: int) -> float:
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2

    def get_lr(self) -> list[float]:
        epoch = self.last_epoch
        if epoch == 0:
            return self.get_last_lr()
        # Like the others it scales the rates that it finds, except from the very bottom.
        is_at_bottom = (epoch - 1) % (2 * self.T_max) == self.T_max
        rates = self.base_lrs if is_at_bottom else self.get_last_lr()
        factor = self._height(epoch) / (1 if is_at_bottom else self._height(epoch - 1))
        return [self.eta_min + (rate - self.eta_min) * factor for rate in rates]


class LambdaLR(LRScheduler):
    """Multiplies the first rates by a function of the count of steps, or by one for each group."""

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Sequence[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None:
        self.optimizer = optimizer
        self.lr_lambdas = self._for_each_group("lr_lambda", lr_lambda)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        pairs = zip(self.base_lrs, self.lr_lambdas, strict=True)
        return [rate * float(factor(self.last_epoch)) for rate, factor in pairs]


class SequentialLR(LRScheduler):
    """Runs one schedule after another. At each milestone the next starts from the first rates."""

    def __init__(
        self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int]
    ) -> None:
        self._require(
            all(isinstance(one, LRScheduler) and one.optimizer is optimizer for one in schedulers),
            "each schedule must be of this optimizer, and go by the count of steps",
        )
        self._require(
            len(milestones) == len(schedulers) - 1
            and all(first <= second for first, second in pairwise([0, *milestones])),
            f"{len(schedulers)} schedules need a rising milestone between each two, got "
            f"{list(milestones)}",
        )
        self.schedulers, self.milestones = list(schedulers), list(milestones)
        super().__init__(optimizer)

    def step(self) -> None:
        self.last_epoch += 1
        current = self.schedulers[bisect_right(self.milestones, self.last_epoch)]
        if self.last_epoch == 0 or self.last_epoch in self.milestones:
            current._restart()
        else:
            current.step()

    def state_dict(self) -> dict[str, Any]:
        inner = {str(number): one.state_dict() for number, one in enumerate(self.schedulers)}
        return super().state_dict() | {"schedulers": inner}

    def _restore(self, state: Mapping[str, Any]) -> None:
        for number, one in enumerate(self.schedulers):
            one._restore(state["schedulers"][str(number)])
        super()._restore(state)

    def _resume(self) -> None:
        self.schedulers[bisect_right(self.milestones, self.last_epoch)]._resume()
