"""Modules that hold others, or parameters, by position or by key."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from brazen._core import Array
from brazen.nn.modules.module import Module
from brazen.nn.modules.parameters import Parameter


class _Container(Module):
    """Its items are attributes, under the keys in `_keys`."""

    _keys: tuple[str, ...] = ()

    def _put(self, key: str, item: Any) -> None:
        if not callable(item):
            raise TypeError(
                f"{type(self).__name__} holds modules and functions, got {type(item).__name__}"
            )
        if isinstance(item, type) and issubclass(item, Module):
            raise TypeError(
                f"{type(self).__name__} got the class {item.__name__}; call it to make a module"
            )
        self._register(key, item, object)
        self._note_key(key)

    def _note_key(self, key: str) -> None:
        self._keys += () if key in self._keys else (key,)

    def _items(self) -> list[Any]:
        return list(map(vars(self).__getitem__, self._keys))

    def _shown(self) -> list[tuple[str, Any]]:
        items = dict(zip(self._keys, self._items(), strict=True)) | dict(self._children())
        return [
            (key, each.shape if isinstance(each, Array) else each) for key, each in items.items()
        ]

    def add_module(self, name: str, module: Module | None) -> None:
        """Add an item under this name, or replace it."""
        self._put(name, module)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        self._keys = tuple(key for key in self._keys if key != name)

    def __len__(self) -> int:
        return len(self._keys)


class _OfParameters(_Container):
    def _put(self, key: str, item: Any) -> None:
        self.register_parameter(key, item if isinstance(item, Array) else Parameter(item))
        self._note_key(key)


class _List(_Container):
    def __iter__(self) -> Iterator[Any]:
        return iter(self._items())

    def _key(self, index: int) -> str:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"index {index} is out of range for {len(self)} items")
        return self._keys[index]

    def _refill(self, items: list[Any]) -> None:
        for key in self._keys:
            delattr(self, key)
        self.extend(items)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._part(self._keys[index])
        return getattr(self, self._key(index))

    def _part(self, keys: tuple[str, ...]) -> _List:
        kind = ParameterList if isinstance(self, ParameterList) else ModuleList
        return kind([getattr(self, key) for key in keys])

    def __setitem__(self, index: int, item: Any) -> None:
        self._put(self._key(index), item)

    def __delitem__(self, index: int | slice) -> None:
        items = self._items()
        del items[index]
        self._refill(items)

    def __iadd__(self, items: Iterable[Any]) -> Self:
        return self.extend(items)

    def append(self, item: Any) -> Self:
        """Add an item at the end."""
        number = len(self)
        while str(number) in self._keys:  # A slice of a Sequential keeps its numbers.
            number += 1
        self._put(str(number), item)
        return self

    def extend(self, items: Iterable[Any]) -> Self:
        """Add items at the end."""
        for item in list(items):
            self.append(item)
        return self

    def insert(self, index: int, item: Any) -> Self:
        """Add an item before this position, and number all of them again."""
        *items, last = self.append(item)._items()
        items.insert(index, last)
        self._refill(items)
        return self

    def pop(self, index: int = -1) -> Any:
        """Remove an item and return it, and number the rest again."""
        item = self[index]
        del self[index]
        return item


class Sequential(_List):
    """Calls modules or functions one after another. They may come in a list, or a dict of names."""

    def __init__(self, *modules: Callable[..., Any] | Iterable[Any] | Mapping[str, Any]) -> None:
        for each in modules:
            if isinstance(each, Mapping):
                for name, module in each.items():
                    self._put(name, module)
            else:
                self.extend(each if isinstance(each, list | tuple) else [each])

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if isinstance(value, Module):  # As in PyTorch, every child is a step.
            self._note_key(name)

    def __getitem__(self, index: int | slice | str) -> Any:
        if isinstance(index, str):
            return dict(zip(self._keys, self, strict=True))[index]
        return super().__getitem__(index)

    def _part(self, keys: tuple[str, ...]) -> Sequential:
        return Sequential({key: getattr(self, key) for key in keys})

    def __add__(self, other: Sequential) -> Sequential:
        return Sequential(*self, *other)

    def forward(self, x: Any) -> Any:
        members = self.__dict__
        for key in self._keys:
            x = members[key](x)
        return x


class ModuleList(_List):
    """A list of modules. As in Jittor, calling it calls them one after another."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        self.extend(modules or ())

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return ModuleList([*self, *other])

    forward = Sequential.forward


class ParameterList(_OfParameters, _List):
    """A list of parameters."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        self.extend(() if values is None else values)


class _Dict(_Container):
    def __init__(self, items: Mapping[str, Any] | Iterable[tuple[str, Any]] | None = None) -> None:
        self.update(items or {})

    def __getitem__(self, key: str) -> Any:
        if key not in self._keys:
            raise KeyError(key)
        return getattr(self, key)

    def __setitem__(self, key: str, item: Any) -> None:
        self._put(key, item)

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def keys(self) -> list[str]:
        """In the order of insertion."""
        return list(self._keys)

    def values(self) -> list[Any]:
        """In the order of insertion."""
        return self._items()

    def items(self) -> list[tuple[str, Any]]:
        """In the order of insertion."""
        return list(zip(self._keys, self._items(), strict=True))

    def update(self, items: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> None:
        """Add or replace items."""
        for key, item in dict(items).items():
            self._put(key, item)

    def pop(self, key: str) -> Any:
        """Remove an item and return it."""
        item = self[key]
        delattr(self, key)
        return item

    def clear(self) -> None:
        """Remove every item."""
        for key in self._keys:
            delattr(self, key)


class ModuleDict(_Dict):
    """Modules by name."""


class ParameterDict(_OfParameters, _Dict):
    """Parameters by name."""


__all__ = ["ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"]
