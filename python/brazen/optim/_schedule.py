"""What all schedules share: the count of their steps, and how it is saved."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar

from brazen.optim._optimizer import Optimizer


class Schedule:
    """Sets the rates of an optimizer's groups, and can be saved and resumed."""

    # The attributes that change as it runs. The constructor's arguments are not saved.
    _progress: ClassVar[tuple[str, ...]] = ("last_epoch",)

    def __init__(self, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"a schedule needs an optimizer, got {type(optimizer).__name__}")
        self.optimizer = optimizer
        self.last_epoch = 0

    def get_last_lr(self) -> list[float]:
        """The rate that each group has now."""
        return [float(group["lr"]) for group in self.optimizer.param_groups]

    def state_dict(self) -> dict[str, Any]:
        """How far it has come, and the rates, as plain Python values."""
        state = {name: getattr(self, name) for name in self._progress}
        state = {name: list(x) if isinstance(x, list) else x for name, x in state.items()}
        return state | {"schedule": type(self).__name__, "last_lr": self.get_last_lr()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Continue from what state_dict gave. If that does not fit, nothing is changed."""
        path = getattr(state_dict, "path", None)
        _check_like(state_dict, self.state_dict(), "", f" in {os.fsdecode(path)}" if path else "")
        self._restore(state_dict)
        self._resume()

    def _restore(self, state: Mapping[str, Any]) -> None:
        for name in self._progress:
            value = state[name]
            setattr(self, name, list(value) if isinstance(value, Sequence) else value)
        self._set_rates(state["last_lr"])

    def _resume(self) -> None:
        """Sets what it controls besides the rates, once it has been restored."""

    def _set_rates(self, rates: Sequence[float]) -> None:
        groups = self.optimizer.param_groups
        self._require(
            len(rates) == len(groups),
            f"it has {len(rates)} rates for {len(groups)} groups; add groups before the schedule",
        )
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate

    def _require(self, holds: bool, message: str) -> None:
        if not holds:
            raise ValueError(f"{type(self).__name__}: {message}")

    def _for_each_group(self, name: str, value: Any) -> list[Any]:
        """From one value for all groups, or one for each."""
        count = len(self.optimizer.param_groups)
        values = list(value) if isinstance(value, Sequence) else [value] * count
        self._require(len(values) == count, f"{name} has {len(values)} values for {count} groups")
        return values


def _check_like(given: Any, own: Any, key: str, where: str) -> None:
    """Raises unless a saved state has the structure and the names of the schedule's own."""
    if isinstance(own, dict) and isinstance(given, Mapping):
        for name in sorted(own.keys() | given.keys(), key=lambda name: name != "schedule"):
            full = f"{key}.{name}".lstrip(".")
            if name not in own or name not in given:
                problem = "is missing" if name in own else "is no part of this schedule"
                raise ValueError(f"load_state_dict: {full!r}{where} {problem}")
            _check_like(given[name], own[name], full, where)
    elif isinstance(own, list) and isinstance(given, list | tuple) and len(given) == len(own):
        for number, pair in enumerate(zip(given, own, strict=True)):
            _check_like(*pair, f"{key}.{number}", where)
    elif not (isinstance(own, Real) and isinstance(given, Real)) and not (
        isinstance(given, str) and given == own
    ):
        raise ValueError(
            f"load_state_dict: {key!r}{where} is {given!r}, but this schedule has {own!r}"
        )


class LRScheduler(Schedule):
    """A schedule by the count of steps. A subclass defines `get_lr`."""

    _progress = ("last_epoch", "base_lrs")

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        super().__init__(optimizer)
        groups = optimizer.param_groups
        self._require(
            last_epoch == -1 or all("initial_lr" in group for group in groups),
            "last_epoch needs an optimizer whose state has been loaded from a scheduled run",
        )
        self.base_lrs = [float(group.setdefault("initial_lr", group["lr"])) for group in groups]
        self.last_epoch = last_epoch
        self.step()

    def get_lr(self) -> list[float]:
        """The rate of each group at `last_epoch`."""
        raise NotImplementedError(f"{type(self).__name__} must define get_lr")

    def step(self) -> None:
        """Go on to the next epoch, or batch, and set the rates for it."""
        self.last_epoch += 1
        self._set_rates(self.get_lr())

    def _restart(self) -> None:
        self._set_rates(self.base_lrs)
        self.last_epoch = -1
        self.step()
