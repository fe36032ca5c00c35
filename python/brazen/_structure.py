"""Nested state as named arrays and a JSON structure, and back. See docs/checkpoints.md."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from brazen._core import Array
from brazen._flags import flag_scope
from brazen._numpy import asarray

_MAX_DEPTH = 64


class LoadedDict(dict[Any, Any]):
    """A dict that knows which file it came from, so that errors can name it."""

    path: str


def loaded_dict(items: Any, path: str) -> LoadedDict:
    loaded = LoadedDict(items)
    loaded.path = path
    return loaded


def exact_array(values: Any) -> Array:
    """Any library's array, in its own dtype whatever AMP says."""
    if isinstance(values, Array):
        return values
    if hasattr(values, "requires_grad"):  # PyTorch lets go of no tensor that has a history.
        values = values.detach()
    with flag_scope(amp_reg=0):
        return asarray(values)


def flatten(state: Any) -> tuple[dict[str, Array], Any]:
    """The arrays by their paths, and what JSON can hold of the rest."""
    arrays: dict[str, Array] = {}

    def describe(value: Any, keys: tuple[Any, ...]) -> Any:
        if isinstance(value, np.bool | np.integer | np.floating):
            value = float(value) if isinstance(value, np.floating) else value.item()
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": repr(value)}
        if isinstance(value, int):
            return value if -(2**63) <= value < 2**63 else {"int": str(value)}
        if value is None or isinstance(value, str):
            return value
        name = "/".join(map(str, keys)) if keys else "array"
        if len(keys) >= _MAX_DEPTH:
            raise ValueError(f"save: {keys[0]!r} holds itself, or is nested too deeply")
        if isinstance(value, Mapping):
            return {"dict": [[_key(k, keys), describe(v, (*keys, k))] for k, v in value.items()]}
        if isinstance(value, list | tuple):
            items = [describe(each, (*keys, place)) for place, each in enumerate(value)]
            return items if isinstance(value, list) else {"tuple": items}
        array = _array(value, repr(name) if keys else "the state")
        while name in arrays or name == "__metadata__":
            name += "~"
        arrays[name] = array
        return {"array": name}

    return arrays, describe(state, ())


def _key(key: Any, keys: tuple[Any, ...]) -> str | int:
    if isinstance(key, str | int):
        return key
    if isinstance(key, np.integer):
        return int(key)
    where = f" in {'/'.join(map(str, keys))!r}" if keys else ""
    raise TypeError(f"save: keys must be strings or integers, got {key!r}{where}")


def _array(value: Any, label: str) -> Array:
    if not hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        advice = (
            "save its state_dict()"
            if hasattr(value, "state_dict")
            else "use arrays, numbers, strings, None, dicts, lists and tuples"
        )
        raise TypeError(f"save: {label} is of type {type(value).__name__}; {advice}")
    try:
        return exact_array(value)
    except TypeError as error:
        raise TypeError(f"save: {label}: {error}") from None


def unflatten(arrays: dict[str, Array], structure: Any, path: str) -> Any:
    """Raises ValueError, without the path, unless the structure uses exactly these arrays."""
    unused = dict(arrays)

    def build(node: Any) -> Any:
        match node:
            case list():
                return [build(each) for each in node]
            case {"dict": list(items)} if all(map(_is_item, items)):
                return loaded_dict([(key, build(value)) for key, value in items], path)
            case {"tuple": list(items)}:
                return tuple(map(build, items))
            case {"float": str(text)}:
                return float(text)
            case {"int": str(text)}:
                return int(text)
            case {"array": str(name)}:
                if name not in unused:
                    raise ValueError(f"the array {name!r} is missing")
                return unused.pop(name)
            case dict():
                raise ValueError(f"{str(node)[:80]} is no value")
        return node

    state = build(structure)
    if unused:
        raise ValueError(f"it has no place for the array {next(iter(unused))!r}")
    return state


def _is_item(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and isinstance(item[0], str | int)
