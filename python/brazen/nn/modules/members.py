"""Which attributes of a module are its parameters, buffers and children."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from functools import cached_property
from typing import Any, Self, TypeVar

from brazen._core import Array

_Item = TypeVar("_Item")
_PLAIN_CONTAINERS = (list, tuple, dict)


class Role(Enum):
    PARAMETER = "parameter"
    BUFFER = "buffer"
    UNSAVED_BUFFER = "unsaved buffer"
    NONE = "none"


class Listing(list[_Item]):
    """A list, as in Jittor, that `next` takes too, as in PyTorch."""

    _position = 0

    def __next__(self) -> _Item:
        if self._position >= len(self):
            raise StopIteration
        self._position += 1
        return self[self._position - 1]


def joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def distinct(named: Iterable[tuple[str, _Item]]) -> Listing[tuple[str, _Item]]:
    """Each thing under the first of its names."""
    first: dict[int, tuple[str, _Item]] = {}
    for pair in named:
        first.setdefault(id(pair[1]), pair)
    return Listing(first.values())


def _listed(prefix: str, holder: Any, outer: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """The modules in nested lists, tuples and dicts."""
    kinds = set(map(type, holder.values() if isinstance(holder, dict) else holder))
    if id(holder) in outer or not any(issubclass(k, (Tree, *_PLAIN_CONTAINERS)) for k in kinds):
        return  # A vocabulary is passed over at the speed of C.
    for key, item in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(item, Tree):
            yield f"{prefix}.{key}", item
        elif isinstance(item, _PLAIN_CONTAINERS):
            yield from _listed(f"{prefix}.{key}", item, (*outer, id(holder)))


class Tree:
    """The part of Module that finds things. It reads plain attributes, so it needs no set-up."""

    # Where the role does not follow from the name and dtype. Replaced and never changed, since
    # shallow copies share it.
    _roles: Mapping[str, Role] = {}

    def _set_role(self, name: str, role: Role) -> None:
        vars(self)["_roles"] = {**self._roles, name: role}

    def _role(self, name: str, array: Array) -> Role:
        if name in self._roles or name.startswith("_"):
            return self._roles.get(name, Role.NONE)
        if isinstance(getattr(type(self), name, None), cached_property):
            return Role.NONE
        return Role.PARAMETER if array.dtype.kind in "fc" else Role.BUFFER

    def _own_arrays(self, *roles: Role) -> list[tuple[str, Array]]:
        """Those of the first role come first."""
        arrays = [(name, each) for name, each in vars(self).items() if type(each) is Array]
        found = [(name, self._role(name, array)) for name, array in arrays]
        return [(name, getattr(self, name)) for role in roles for name, own in found if own is role]

    def _attached(self) -> set[int]:
        """The identities of the modules that attributes alone lead to."""
        reached, waiting = {id(self)}, [self]
        while waiting:
            for each in vars(waiting.pop()).values():
                if isinstance(each, Tree) and id(each) not in reached:
                    reached.add(id(each))
                    waiting.append(each)
        return reached

    def _children(self) -> list[tuple[str, Any]]:
        """With repeats. A module in a plain container counts if it has no other name."""
        children: list[tuple[str, Any]] = []
        for name, value in vars(self).items():
            if isinstance(value, Tree):
                children.append((name, value))
            elif isinstance(value, _PLAIN_CONTAINERS) and not name.startswith("_"):
                listed = list(_listed(name, value))
                attached = self._attached() if listed else set()
                children += [pair for pair in listed if id(pair[1]) not in attached]
        return children

    def _walk(self, prefix: str = "", outer: tuple[int, ...] = ()) -> Iterator[tuple[str, Self]]:
        """Every path from here that passes no module twice, parents first."""
        yield prefix, self
        outer = (*outer, id(self))
        for name, child in self._children():
            if id(child) not in outer:
                yield from child._walk(joined(prefix, name), outer)

    def _arrays(
        self, *roles: Role, prefix: str = "", recurse: bool = True
    ) -> Listing[tuple[str, Array]]:
        """With repeats."""
        return Listing(
            (joined(path, name), array)
            for path, module in (self._walk(prefix) if recurse else [(prefix, self)])
            for name, array in module._own_arrays(*roles)
        )
