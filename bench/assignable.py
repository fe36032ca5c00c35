"""Lets JAX run programs that assign in place, as its users would port them by hand.

`x[index] = y` becomes `x.at[index].set(y)`, and under a mask `where(mask, y, x)`. All of it happens
while the program is traced, so it costs the timed calls nothing. A slice is a copy, not a view.
"""

import operator
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from programs import Array, Function

ARITHMETIC = ["add", "sub", "mul", "truediv", "mod", "pow", "and", "or"]
OTHER_OPERATORS = ["lt", "le", "gt", "ge", "eq", "ne", "neg", "invert"]


def unwrapped(value: Any) -> Any:
    return value.array if isinstance(value, Assignable) else value


def call(function: Callable[..., Array], *arguments: Any, **options: Any) -> "Assignable":
    return Assignable(function(*map(unwrapped, arguments), **options))


class Assignable:
    def __init__(self, array: Array) -> None:
        self.array = array
        self.shape = array.shape

    # The only masks are whole indexes, and what they select goes back under the same mask.
    def __getitem__(self, index: Any) -> "Assignable":
        return Assignable(self.array if isinstance(index, Assignable) else self.array[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, Assignable):
            where = import_module("jax.numpy").where
            self.array = where(index.array, unwrapped(value), self.array)
        else:
            self.array = self.array.at[index].set(unwrapped(value))


def add_operator(name: str) -> None:
    function = getattr(operator, f"__{name}__")
    setattr(Assignable, f"__{name}__", lambda *operands: call(function, *operands))
    if name in ARITHMETIC:
        setattr(Assignable, f"__r{name}__", lambda self, other: call(function, other, self))


for each in ARITHMETIC + OTHER_OPERATORS:
    add_operator(each)


class Namespace:
    def __init__(self, xp: Any) -> None:
        self.xp = xp

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.xp, name)
        return member if isinstance(member, type) else partial(call, member)


def with_assignment(function: Function) -> Function:
    def run(xp: Any, *inputs: Array) -> tuple[Array, ...]:
        return tuple(map(unwrapped, function(Namespace(xp), *map(Assignable, inputs))))

    return run
