"""The state of a program while it is being generated.

Two random streams make it. `structure` depends on the seed alone and picks ops, operands and axes.
`detail` depends on the variation too and picks extents, starts, steps and scalars. Variations of
one seed therefore meet each other's cached plans, which is what exposes a missing guard.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from random import Random
from typing import Any

import brazen as bz

from .data import DTYPES, FLOATS
from .program import Statement

# Primes, and the neighbours of vector widths and of the schedules' thresholds.
SHORT = [2, 3, 4, 5, 7, 8, 9, 13, 16, 17, 31, 32]
MEDIUM = [33, 47, 64, 65, 127, 129, 256, 511, 512]
LONG = [513, 1024, 1031, 1537, 2048, 2563, 4096, 4099]
VERY_LONG = [8209, 16384, 32771, 65537, 131101]
EXTENTS = SHORT + MEDIUM + LONG + VERY_LONG


@dataclass(frozen=True, eq=False)
class Factor:
    """An extent. Two axes are known to match, in every variation, if they have the same factors."""

    extent: int
    limit: int  # over all variations


Axis = tuple[Factor, ...]  # with no factors, an axis of extent 1
Axes = tuple[Axis, ...]


def extent_of(axis: Axis) -> int:
    return math.prod(factor.extent for factor in axis)


def limit_of(*axes: Axis) -> int:
    return math.prod(factor.limit for axis in axes for factor in axis)


def shape_of(axes: Axes) -> tuple[int, ...]:
    return tuple(map(extent_of, axes))


@dataclass(frozen=True)
class Variable:
    name: str
    axes: Axes
    dtype: str

    def __repr__(self) -> str:
        return self.name


class StepDoesNotFitError(Exception):
    """The step does not apply to the operands that it drew. Another is tried."""


@dataclass
class Builder:
    structure: Random
    detail: Random
    element_limit: int
    dtypes: list[str]
    base_axes: list[Axis] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    # Recording, with zeros for the inputs, tells each statement's dtype.
    recorded: dict[str, Any] = field(
        default_factory=lambda: {"bz": bz, "sample": lambda *how: bz.zeros(*how[:2])}
    )

    def chance(self, probability: float) -> bool:
        return self.structure.random() < probability

    def new_axis(self, extents: list[int]) -> Axis:
        limit = self.structure.choice(extents)
        roll = self.detail.random()
        if roll < 0.03:
            extents = [0, 1, 1]
        elif roll < 0.12:
            extents = EXTENTS
        return (Factor(self.detail.choice([e for e in extents if e <= limit]), limit),)

    def scalar(self, dtype: str) -> Any:
        if dtype in FLOATS:
            return self.detail.choice([0.1, -1.5, 3.0, 0.75, 1.0, -0.0])
        return self.detail.random() < 0.5 if dtype == "bool" else self.detail.randint(1, 7)

    def dtype(self) -> str:
        return self.structure.choice(DTYPES if self.chance(0.1) else self.dtypes)

    def add(self, expression: str, axes: Axes) -> Variable:
        if limit_of(*axes) > self.element_limit or len(axes) > 5:
            raise StepDoesNotFitError
        name = f"v{len(self.variables)}"
        array = self.recorded[name] = eval(expression, self.recorded)
        assert array.shape == shape_of(axes), f"{expression} has shape {array.shape}"
        self.variables.append(Variable(name, axes, array.dtype.name))
        self.statements.append(Statement(name, expression, array.shape, array.dtype.name))
        return self.variables[-1]

    def call(self, axes: Axes, function: str, *arguments: Any, **keywords: Any) -> Variable:
        texts = [*map(repr, arguments), *(f"{key}={value!r}" for key, value in keywords.items())]
        return self.add(f"bz.{function}({', '.join(texts)})", axes)

    def input(self, axes: Axes, dtype: str, bound: int | None = None) -> Variable:
        seed = self.detail.randrange(1000)
        last = "" if bound is None else f", {bound}"
        return self.add(f"sample({shape_of(axes)}, {dtype!r}, {seed}{last})", axes)

    def cast(self, x: Variable, dtype: str) -> Variable:
        return x if x.dtype == dtype else self.call(x.axes, "astype", x, dtype)

    def pick(self) -> Variable:
        """Mostly the latest value, so that chains form, and sometimes one that is then shared."""
        return self.variables[-1] if self.chance(0.75) else self.structure.choice(self.variables)

    def pick_axis(self, x: Variable) -> int:
        if not x.axes:
            raise StepDoesNotFitError
        return self.structure.randrange(len(x.axes))
