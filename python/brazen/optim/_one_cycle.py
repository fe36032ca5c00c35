"""The schedule that raises the rates once and lowers them again, against the momentum."""

from __future__ import annotations

import math
from collections.abc import Sequence

from brazen.optim._optimizer import Optimizer
from brazen.optim._schedule import LRScheduler


class OneCycleLR(LRScheduler):
    """Rises to `max_lr`, then falls far below the start. It takes a step after every batch."""

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: float | Sequence[float],
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: float | Sequence[float] = 0.85,
        max_momentum: float | Sequence[float] = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        if total_steps is None:
            total_steps = (epochs or 0) * (steps_per_epoch or 0)
        self._require(total_steps >= 1, "it needs total_steps, or epochs and steps_per_epoch")
        self._require(0 <= pct_start <= 1, f"pct_start must be from 0 to 1, got {pct_start}")
        self._require(
            anneal_strategy in ("cos", "linear"),
            f"anneal_strategy must be 'cos' or 'linear', got {anneal_strategy!r}",
        )
        self._require(
            not cycle_momentum or not optimizer.defaults.keys().isdisjoint(["momentum", "betas"]),
            "cycle_momentum needs an optimizer that has momentum or betas",
        )
        self.optimizer, self.total_steps = optimizer, total_steps
        self._is_linear = anneal_strategy == "linear"
        rise = pct_start * total_steps
        self._ends = [rise - 1, *[2 * rise - 2] * three_phase, total_steps - 1]

        # For each group, the values at the start and at the end of each phase.
        self._rates = []
        for peak in self._for_each_group("max_lr", max_lr):
            first = peak / div_factor
            self._rates.append([first, peak, *[first] * three_phase, first / final_div_factor])
        lows = self._for_each_group("base_momentum", base_momentum)
        highs = self._for_each_group("max_momentum", max_momentum)
        pairs = zip(lows, highs, strict=True) if cycle_momentum else ()
        self._momenta = [[high, low, *[high] * three_phase, high] for low, high in pairs]
        for group, rates in zip(optimizer.param_groups, self._rates, strict=True):
            group["initial_lr"] = rates[0]
        super().__init__(optimizer, last_epoch)

    def _along(self, values: Sequence[float]) -> float:
        epoch, ends = self.last_epoch, self._ends
        phase = next((at for at, end in enumerate(ends) if epoch <= end), len(ends) - 1)
        start = ends[phase - 1] if phase else 0
        done = (epoch - start) / (ends[phase] - start) if ends[phase] != start else 1
        if not self._is_linear:
            done = (1 - math.cos(math.pi * done)) / 2
        # The step after the last batch goes past the end, where a line would be negative.
        return max(values[phase] * (1 - done) + values[phase + 1] * done, 0.0)

    def get_lr(self) -> list[float]:
        return [self._along(rates) for rates in self._rates]

    def step(self) -> None:
        self._require(
            self.last_epoch < self.total_steps, f"all {self.total_steps} steps have been taken"
        )
        super().step()
        self._resume()

    def _resume(self) -> None:
        for group, momenta in zip(self.optimizer.param_groups, self._momenta, strict=False):
            if "betas" in group:
                group["betas"] = (self._along(momenta), group["betas"][1])
            else:
                group["momentum"] = self._along(momenta)
