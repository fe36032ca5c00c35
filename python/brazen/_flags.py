"""Settings that are read when an op is recorded, for the process and in scopes of one thread."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from brazen import _core
from brazen._devices import device_name
from brazen._dtypes import DTYPES, DType, as_dtype


def _one_of(name: str, value: Any, valid: dict[Any, Any]) -> Any:
    try:
        return valid[value]
    except (KeyError, TypeError):
        choices = ", ".join(map(repr, valid))
        raise ValueError(f"{name} cannot be {value!r}; use one of {choices}") from None


def _switch(name: str, value: Any) -> Any:
    return _one_of(name, value, {0: False, 1: True})


def _tier(name: str, value: Any) -> Any:
    return _one_of(name, value, {tier: tier for tier in ("auto", "compiled", "interpreted")})


def _float_dtype(name: str, value: Any) -> Any:
    floats = {dtype.name: dtype for dtype in DTYPES.values() if dtype.kind == "f"}
    # Python's float stands for default_float, so it cannot say what that is.
    with suppress(TypeError):
        value = value if value in (float, "float") else as_dtype(value).name
    return _one_of(name, value, floats)


def _index(name: str, value: Any) -> Any:
    with suppress(TypeError):
        if 0 <= operator.index(value) < _core._MAX_GPUS:
            return operator.index(value)
    raise ValueError(f"{name} cannot be {value!r}; use a GPU's index, from 0")


def _bytes(name: str, value: Any) -> Any:
    with suppress(TypeError):
        if value is None or 0 <= (value := operator.index(value)) < 2**63:
            return value
    raise ValueError(f"{name} cannot be {value!r}; use a number of bytes, or None")


def _amp_bits(name: str, value: Any) -> Any:
    with suppress(TypeError):
        if 0 <= operator.index(value) < 32:
            return operator.index(value)
    raise ValueError(f"{name} cannot be {value!r}; use a sum of some of 1, 2, 4, 8 and 16")


def _amp_level(name: str, value: Any) -> Any:
    return _one_of(name, value, {level: level for level in range(7)})


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "lazy_execution": _switch,
    "no_fuse": _switch,
    "tier": _tier,
    "default_float": _float_dtype,
    "use_cuda": _switch,
    "device_id": _index,
    "no_grad": _switch,
    "allow_tf32": _switch,
    "history_budget": _bytes,
    "amp_reg": _amp_bits,
    "amp_level": _amp_level,
    "check_nan": _switch,
    "check_bounds": _switch,
}
_ALIASES = {"auto_mixed_precision_level": "amp_level"}

_process_values: dict[str, Any] = {
    "lazy_execution": True,
    "no_fuse": False,
    "tier": "auto",
    "default_float": DTYPES["float32"],
    "use_cuda": False,
    "device_id": 0,
    "no_grad": False,
    "allow_tf32": False,
    "history_budget": None,
    "amp_reg": 0,
    "amp_level": 0,
    "check_nan": False,
    "check_bounds": False,
}


class _Scopes(threading.local):
    """This thread's open scopes, outermost first, over the values that the first one found."""

    def __init__(self) -> None:
        self.open: dict[object, dict[str, Any]] = {}
        self.base: dict[str, Any] = {}

    def values(self) -> dict[str, Any]:
        values = dict(self.base if self.open else _process_values)
        for settings in self.open.values():
            values.update(settings)
        return values

    def apply(self) -> None:
        _core._set_flags(self.values(), bool(self.open))


_scopes = _Scopes()


def _unknown(name: str) -> AttributeError:
    names = ", ".join([*_CHECKS, *_ALIASES])
    return AttributeError(f"there is no flag {name!r}; the flags are {names}")


def _implied(name: str, value: Any) -> dict[str, Any]:
    """The flags that one setting changes."""
    flag = _ALIASES.get(name, name)
    if flag not in _CHECKS:
        raise _unknown(name)
    value = _CHECKS[flag](name, value)
    return {flag: value} | ({"amp_reg": _core._amp_level(value)} if flag == "amp_level" else {})


def _checked(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings in their usual spelling. Opens the GPU that they choose, if they choose one."""
    checked: dict[str, Any] = {}
    for setting in settings.items():
        for name, value in _implied(*setting).items():
            if checked.setdefault(name, value) != value:
                raise ValueError(f"these flags set {name} to both {checked[name]} and {value}")
    values = _scopes.values() | checked
    if values["use_cuda"] and checked.keys() & {"use_cuda", "device_id"}:
        device_name(f"cuda:{values['device_id']}")
    return checked


class Flags:
    """The current flags. Setting one lasts until the innermost flag_scope ends, if there is one."""

    lazy_execution: bool
    no_fuse: bool
    tier: str
    default_float: DType
    use_cuda: bool
    device_id: int
    no_grad: bool
    allow_tf32: bool
    history_budget: int | None
    amp_reg: int
    amp_level: int
    auto_mixed_precision_level: int
    check_nan: bool
    check_bounds: bool

    def __getattr__(self, name: str) -> Any:
        name = _ALIASES.get(name, name)
        if name not in _CHECKS:
            raise _unknown(name)
        return _scopes.values()[name]

    def __setattr__(self, name: str, value: Any) -> None:
        innermost = next(reversed(_scopes.open.values()), _process_values)
        innermost.update(_checked({name: value}))
        _scopes.apply()

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in _scopes.values().items())
        return f"Flags({settings})"


flags = Flags()


@contextmanager
def flag_scope(**settings: Any) -> Iterator[None]:
    """Set flags for this thread within a `with` block or a decorated function."""
    checked = _checked(settings)
    scopes, key = _scopes.open, object()
    if not scopes:
        _scopes.base = dict(_process_values)
    scopes[key] = checked
    _scopes.apply()
    try:
        yield
    finally:
        if scopes is not _scopes.open:
            raise RuntimeError("a flag_scope must end on the thread that entered it")
        del scopes[key]
        _scopes.apply()
