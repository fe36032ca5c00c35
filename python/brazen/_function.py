"""Ops whose gradient the user writes."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray


@dataclass(frozen=True)
class _Saved:
    """Stands for an array among a Function's attributes, while history has the array."""

    number: int


def _replace(value: Any, kind: type, replacement: Callable[[Any], Any]) -> Any:
    """A copy of nested lists, tuples and dicts, with each thing of one kind replaced."""
    if isinstance(value, kind):
        return replacement(value)
    if isinstance(value, tuple) and hasattr(value, "_make"):  # a named tuple
        return value._make(_replace(item, kind, replacement) for item in value)
    if type(value) in (list, tuple):
        return type(value)(_replace(item, kind, replacement) for item in value)
    if type(value) is dict:
        return {key: _replace(item, kind, replacement) for key, item in value.items()}
    return value


def _copy_with(function: Function, kind: type, replacement: Callable[[Any], Any]) -> Function:
    """A copy that shares no list or dict with the function."""
    copied = copy.copy(function)
    vars(copied).update(_replace(vars(function), kind, replacement))
    return copied


def _refuse_float(x: Array) -> None:
    if x.dtype.kind == "f":
        raise TypeError(
            "Function: a float array in a keyword or a container would get no gradient; "
            "pass it as a positional argument"
        )


def _as_sequence(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]


def _execute_on_copies(call: Function, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Wherever execute keeps an argument, the caller's later writes do not reach it."""
    copies = {id(x): (x, x.copy()) for x in arguments if isinstance(x, Array)}
    versions = [_core._version(own) for _, own in copies.values()]
    given = [copies[id(each)][1] if isinstance(each, Array) else each for each in arguments]
    returned = call.execute(*given, **keywords)
    for (original, own), version in zip(copies.values(), versions, strict=True):
        if _core._version(own) != version:
            original[...] = own
    return returned


class Function:
    """An op with its own gradient: subclass it, write execute and grad, and call apply."""

    def execute(self, *arguments: Any, **keywords: Any) -> Any:
        """An array or several. What it sets on self belongs to this one call."""
        raise NotImplementedError(f"{type(self).__name__} has no execute method")

    def grad(self, *gradients: Any) -> Any:
        """From a gradient for each result, one or None for each positional argument."""
        raise NotImplementedError(f"{type(self).__name__} has no grad method")

    @classmethod
    def apply(cls, *arguments: Any, **keywords: Any) -> Any:
        """Call a new instance."""
        return cls()(*arguments, **keywords)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """What execute gives, with grad as its gradient."""
        is_input = [isinstance(each, Array) for each in arguments]
        others = [each for each in arguments if not isinstance(each, Array)]
        _replace([others, keywords], Array, _refuse_float)
        inputs = [each.copy() for each in arguments if isinstance(each, Array)]
        call = _copy_with(self, Array, lambda x: x)
        returned = _execute_on_copies(call, arguments, keywords)
        results = _as_sequence(returned)
        is_output = [isinstance(each, Array) for each in results]
        if not any(is_output):
            name = type(self).__name__
            raise TypeError(
                f"{name}.execute must return brazen arrays, got {type(returned).__name__}"
            )
        saved: list[Array] = []

        def save(x: Array) -> _Saved:
            saved.append(x)
            return _Saved(len(saved) - 1)

        rule = _Rule(_copy_with(call, Array, save), is_input, is_output)
        outputs = [each for each in results if isinstance(each, Array)]
        wrapped = iter(_core._with_gradient(outputs, inputs, saved, rule))
        results = [next(wrapped) if isinstance(each, Array) else each for each in results]
        return tuple(results) if isinstance(returned, list | tuple) else results[0]


@dataclass(frozen=True)
class _Rule:
    """Calls grad for one call of a Function. It holds no array."""

    call: Function
    is_input: list[bool]  # by argument
    is_output: list[bool]  # by result

    def __call__(self, gradients: list[Array], saved: list[Array]) -> list[Array | None]:
        call = _copy_with(self.call, _Saved, lambda each: saved[each.number])
        given = iter(gradients)
        parts = _as_sequence(call.grad(*(next(given) if has else None for has in self.is_output)))
        if len(parts) == len(self.is_input):
            parts = [part for part, has in zip(parts, self.is_input, strict=True) if has]
        return [None if part is None else asarray(part) for part in parts]
