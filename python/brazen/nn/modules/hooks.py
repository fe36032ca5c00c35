"""Functions that run before and after each call of a module."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self


class Hooks:
    """Those of one module, in order."""

    def __init__(self) -> None:
        self.entries: list[RemovableHandle] = []

    def call(self, module: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        entries = list(self.entries)  # A hook may remove itself.
        for entry in entries:
            if entry.runs_first and (changed := entry.hook(module, arguments)) is not None:
                arguments = changed if isinstance(changed, tuple) else (changed,)
        result = module.forward(*arguments, **keywords)
        for entry in entries:
            if (
                not entry.runs_first
                and (changed := entry.hook(module, arguments, result)) is not None
            ):
                result = changed
        return result


class RemovableHandle:
    """A registered hook. As a context manager, it is removed at the end of the block."""

    def __init__(self, hooks: Hooks, hook: Callable[..., Any], runs_first: bool) -> None:
        self.hooks, self.hook, self.runs_first = hooks, hook, runs_first
        hooks.entries.append(self)

    def remove(self) -> None:
        """Stop calling the hook."""
        if self in self.hooks.entries:
            self.hooks.entries.remove(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()
