"""What all optimizers share: parameter groups, gradients and state."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Set
from typing import Any, ClassVar, NamedTuple, TypeAlias

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray

Parameters: TypeAlias = Iterable[Array] | Iterable[Mapping[str, Any]] | Iterable[tuple[str, Array]]


class LossScaling(NamedTuple):
    """How a loss is scaled. By default only one whose gradients pass through float16 is."""

    enabled: bool | None = None
    init_scale: float = 2.0**15
    growth_factor: float = 2.0
    backoff_factor: float = 0.5
    growth_interval: int = 2000


def _listed(params: Any) -> list[Any]:
    """A list of what was given, without the names of named_parameters()."""
    if isinstance(params, Array | Mapping | Set | str) or not isinstance(params, Iterable):
        raise TypeError(
            "an optimizer needs its parameters in order, as from model.parameters(), but got "
            f"{type(params).__name__}"
        )
    return [item[-1] if isinstance(item, tuple) and len(item) == 2 else item for item in params]


class Optimizer:
    """The base of the optimizers. A subclass may have a `step` of its own, which reads `grad`."""

    _rule: ClassVar[str | None] = None

    def __init__(
        self,
        params: Parameters,
        defaults: Mapping[str, Any],
        *,
        max_grad_norm: float | None = None,
        max_grad_value: float | None = None,
        loss_scaling: LossScaling | bool | None = None,
    ) -> None:
        if not isinstance(loss_scaling, LossScaling):
            loss_scaling = LossScaling(loss_scaling)
        if self._rule is None:
            if loss_scaling.enabled or (max_grad_norm, max_grad_value) != (None, None):
                raise ValueError("an optimizer with its own step must scale and clip for itself")
            loss_scaling = LossScaling(False)
        self.defaults = dict(defaults)
        self.param_groups: list[dict[str, Any]] = []
        self._with_own_lr: list[dict[str, Any]] = []
        self._loss_scaling = loss_scaling
        self._native = _core._Optimizer(self._rule, *loss_scaling)
        self.max_grad_norm = max_grad_norm
        self.max_grad_value = max_grad_value
        listed = _listed(params)
        has_groups = any(isinstance(item, Mapping) for item in listed)
        for group in listed if has_groups else [{"params": listed}]:
            self.add_param_group(group)
        if not any(group["params"] for group in self.param_groups):
            raise ValueError(f"{type(self).__name__}: there are no parameters to optimize")

    def add_param_group(self, param_group: Mapping[str, Any]) -> None:
        """Add the arrays under "params". Other keys replace the defaults, for them alone."""
        if not isinstance(param_group, Mapping) or "params" not in param_group:
            raise TypeError('a parameter group must be a dict that has the key "params"')
        params = param_group["params"]
        group = self.defaults | dict(param_group)
        group["params"] = [params] if isinstance(params, Array) else _listed(params)
        self._native.add_group(self.param_groups, group)
        self.param_groups.append(group)
        if "lr" in param_group:
            self._with_own_lr.append(group)

    def _groups_on_default_lr(self) -> list[dict[str, Any]]:
        own = set(map(id, self._with_own_lr))
        return [group for group in self.param_groups if id(group) not in own] or self.param_groups

    @property
    def lr(self) -> float:
        """The rate of the groups that named none of their own; if all did, of all of them."""
        return float(self._groups_on_default_lr()[0]["lr"])

    @lr.setter
    def lr(self, value: float) -> None:
        self.defaults["lr"] = value
        for group in self._groups_on_default_lr():
            group["lr"] = value

    @property
    def max_grad_norm(self) -> float | None:
        """Each step clips the joint 2-norm of the gradients to this."""
        return self._native.max_grad_norm

    @max_grad_norm.setter
    def max_grad_norm(self, value: float | None) -> None:
        self._native.max_grad_norm = value

    @property
    def max_grad_value(self) -> float | None:
        """Each step first clips every element of the gradients to this."""
        return self._native.max_grad_value

    @max_grad_value.setter
    def max_grad_value(self, value: float | None) -> None:
        self._native.max_grad_value = value

    @property
    def loss_scale(self) -> Array | None:
        """What the next loss is multiplied by, or None until loss scaling has been used."""
        return self._native.loss_scale()

    def backward(self, loss: Array, retain_graph: bool = False) -> None:
        """Add the gradients of the loss to those since the last step."""
        self._native.backward(self.param_groups, loss, retain_graph)

    def step(self, loss: Array | None = None, retain_graph: bool = False) -> None:
        """Update the parameters by the gradients so far, with those of `loss` if it is given."""
        if self._rule is None:
            raise NotImplementedError(f"{type(self).__name__} must define step")
        self._native.step(self.param_groups, loss, retain_graph)

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the gradients. After a step there is no need to."""
        if not set_to_none:
            raise NotImplementedError("zero_grad: gradients are dropped, never set to zeros")
        self._native.zero_grad()

    def grad(self, parameter: Array) -> Array | None:
        """The gradient so far, or else the one that the last step used. None if it has none."""
        return self._native.grad(self.param_groups, parameter)

    def clip_grad_norm(self, max_norm: float, norm_type: float = 2.0) -> Array:
        """Scale the gradients so far down to this joint norm, and return the norm that they had."""
        return self._native.clip_grad_norm(max_norm, float(norm_type))

    def clip_grad_value(self, clip_value: float) -> None:
        """Clip each element of the gradients so far to within this of 0."""
        self._native.clip_grad_value(clip_value)

    def state_dict(self) -> dict[str, Array]:
        """A snapshot of the settings, the moments, the loss scale and any unused gradients."""
        state = self._native.state_dict(self.param_groups)
        for number, group in enumerate(self.param_groups):
            if "initial_lr" in group:
                state[_initial_lr_key(number)] = asarray(group["initial_lr"], dtype="float64")
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Continue from what state_dict gave. If that does not fit, nothing is changed."""
        path = os.fsdecode(getattr(state_dict, "path", None) or "")
        state = {key: _as_array(key, value, path) for key, value in state_dict.items()}
        initial = {}
        for number in range(len(self.param_groups)):
            key = _initial_lr_key(number)
            if key in state and state[key].shape == ():
                initial[number] = float(state.pop(key))
        self._native.load_state_dict(self.param_groups, state, os.fsencode(path))
        for number, rate in initial.items():
            self.param_groups[number]["initial_lr"] = rate

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": self._native.state_dict(self.param_groups)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._native = _core._Optimizer(self._rule, *self._loss_scaling)
        self._native.load_state_dict(self.param_groups, state["_native"], b"")

    def __repr__(self) -> str:
        groups = (group | {"params": len(group["params"])} for group in self.param_groups)
        return f"{type(self).__name__}({', '.join(map(str, groups))})"


def _initial_lr_key(group: int) -> str:
    """Schedules put this in a group."""
    return f"param_groups.{group}.initial_lr"


def _as_array(key: str, value: Any, path: str) -> Array:
    if isinstance(value, Array):
        return value
    if not hasattr(value, "dtype"):
        where = f" in {path}" if path else ""
        raise ValueError(f"load_state_dict: {key!r}{where} is {type(value).__name__}, not an array")
    return asarray(value, dtype=str(value.dtype).removeprefix("torch."))
