"""What happens around the constructor of a module."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from brazen import _core
from brazen._core import Array
from brazen.nn.modules.members import Role, Tree, distinct
from brazen.nn.modules.parameters import replace_all, without_amp


def settling(constructor: Callable[..., None]) -> Callable[..., None]:
    """The same, with AMP off, and afterwards the arrays that it made are stored."""

    @wraps(constructor)
    def construct(self: Tree, /, *arguments: Any, **keywords: Any) -> None:
        start = _core._version(_core.zeros(()))
        with without_amp():
            constructor(self, *arguments, **keywords)
        # An older array has other readers, which must still find it, and memory that another
        # library shares is stored as it is.
        made = [
            array
            for _, array in distinct(self._arrays(Role.PARAMETER, Role.BUFFER, Role.UNSAVED_BUFFER))
            if _core._version(array) > start and not _core._is_shared(array)
        ]
        if any(type(each) is Array for each in (*arguments, *keywords.values())):
            _core.sync(made, wait=False)  # They may owe that argument a gradient.
        else:
            replace_all((array, array) for array in made)

    return construct


def settings_of(module: Tree) -> str:
    """The arguments that would make the module again, as far as attributes have their names."""
    texts = []
    for name, parameter in inspect.signature(type(module)).parameters.items():
        value = vars(module).get(name, parameter.default)
        if name == "bias" and isinstance(parameter.default, bool):
            value = value is not None and value is not False
        parts = value if isinstance(value, tuple) else (value,)  # one number becomes one an axis
        is_plain = all(each is None or isinstance(each, int | float | str) for each in parts)
        if is_plain and any(each != parameter.default for each in parts):
            texts.append(f"{name}={value!r}")
    return ", ".join(texts)
